//! Charts: from stored results to a figure, from the figure to a page, and from the page to files.

pub mod board;
mod canvas;
mod curves;
pub mod figure;
mod font;
mod marks;
mod page;
mod pdf;
mod png;
mod ruler;
pub mod style;
mod svg;
mod values;
mod verdicts;

use anyhow::Result;
use itertools::Itertools;

use super::claims::Judged;
use super::frame::RunFrame;
use super::grid::Grid;
use super::published::Attached;
use super::results::Results;
use crate::limits::{CATEGORIES, PANELS, SERIES};
use crate::problem::notice;
use crate::spec::outputs::{Chart, ChartKind};
use crate::sweep::ledger::Ledger;
use figure::{Axis, Figure, Mark, Panel};
use style::Style;

pub const ENDINGS: [&str; 3] = ["svg", "png", "pdf"];

/// The grid's axes are the panels, the series and x.
pub fn layout<'a>(frame: &RunFrame, results: Option<&Results>, chart: &'a Chart) -> Result<Grid<'a>> {
    let grid = Grid::new(frame, results, &chart.output, &chart.facets())?;
    let series = if chart.kind == ChartKind::Heatmap { ("rows", CATEGORIES) } else { ("`series`", SERIES) };
    let is_numeric = chart.kind == ChartKind::Line && grid.axes[2].numbers().is_some();
    // What the probes' metadata holds is not known until there are results.
    let is_known = results.is_some() || chart.x.iter().all(|facet| facet.probe_column().is_none());
    if chart.kind == ChartKind::Line && chart.shared_x == Some(false) && is_known && !is_numeric {
        return Err(chart.output.at.error("`shared_x = false` needs numbers along x"));
    }
    let along = if is_numeric { usize::MAX } else { CATEGORIES };
    for (axis, (what, limit)) in grid.axes.iter().zip([("`panels`", PANELS), series, ("values of `x`", along)]) {
        if axis.places.len() > limit {
            let (name, count) = (chart.output.name, axis.places.len());
            return Err(chart.output.at.error(format_args!(
                "`{name}` has {count} {what}, over the limit of {limit}; narrow it with `where`"
            )));
        }
    }
    Ok(grid)
}

/// Where something is drawn.
#[derive(Clone, Copy, PartialEq)]
struct Place {
    panel: usize,
    series: usize,
}

struct Line {
    place: Place,
    points: Vec<figure::Point>,
}

impl Line {
    fn coincides_with(&self, other: &Self) -> bool {
        let is_same = |(&(x, y), &(other_x, other_y)): (&figure::Point, &figure::Point)| {
            x == other_x && (y - other_y).abs() < 1e-9
        };
        self.points.len() > 1
            && self.points.len() == other.points.len()
            && self.points.iter().zip(&other.points).all(is_same)
    }
}

/// Series that have the same line, and the panels in which they do.
struct Coincidence {
    series: Vec<usize>,
    panels: Vec<usize>,
}

/// `lines` are in the order of their panels.
fn coincidences(lines: &[Line]) -> Vec<Coincidence> {
    let mut found: Vec<Coincidence> = Vec::new();
    for lines in lines.chunk_by(|a, b| a.place.panel == b.place.panel) {
        let alike = |line: &Line| {
            lines.iter().filter(|other| line.coincides_with(other)).map(|other| other.place.series).collect_vec()
        };
        let panel = lines[0].place.panel;
        for series in lines.iter().map(alike).filter(|series| series.len() > 1).unique() {
            match found.iter_mut().find(|earlier| earlier.series == series) {
                Some(earlier) => earlier.panels.push(panel),
                None => found.push(Coincidence { series, panels: vec![panel] }),
            }
        }
    }
    found
}

/// A chart's figure while its marks are being added.
struct Draft<'a> {
    chart: &'a Chart,
    grid: Grid<'a>,
    published: &'a [Attached<'a>],
    figure: Figure,
}

impl Draft<'_> {
    fn names(&self, axis: usize, alone: bool) -> Vec<String> {
        (0..self.grid.axes[axis].places.len())
            .map(|place| self.grid.axes[axis].name(place, &self.chart.output, alone))
            .collect()
    }

    fn set_axes(&mut self, x: Axis, y: Axis) {
        let x = Axis { shared: self.chart.shared_x.unwrap_or(x.shared), ..x };
        (self.figure.x, self.figure.y) = (x.set(self.chart.axes[0]), y.set(self.chart.axes[1]));
    }

    /// Adds a line for each panel and series. Of series that coincide, the earlier is drawn wide
    /// beneath the later, and the caption names them.
    fn add_lines(&mut self, lines: Vec<Line>, dodge: impl Fn(Place, f64) -> f64) -> Vec<Style> {
        let names = self.names(1, true);
        let mut styles = (0..names.len()).map(Style::series).collect_vec();
        for Coincidence { series: twins, panels } in coincidences(&lines) {
            styles[twins[0]].wide = true;
            let place = if panels.len() < self.figure.panels.len() {
                format!(" for {}", panels.iter().map(|&panel| &self.figure.panels[panel].title).join("; "))
            } else {
                String::new()
            };
            let listed = if twins.len() > 3 {
                format!("{} and {} others", names[twins[0]], twins.len() - 1)
            } else {
                twins.iter().map(|&series| &names[series]).join(" and ")
            };
            self.figure.notes.push(format!("{listed} coincide{place}."));
        }
        for Line { place: Place { panel, series }, points } in lines {
            let points = points.into_iter().map(|(x, y)| (dodge(Place { panel, series }, x), y)).collect();
            self.figure.panels[panel].marks.push(Mark::Line(points, styles[series]));
        }
        self.figure.legend.extend(names.into_iter().zip(styles.clone()).filter(|(name, _)| !name.is_empty()));
        styles
    }
}

pub fn build(
    frame: &RunFrame,
    results: &Results,
    published: &[Attached],
    chart: &Chart,
    judged: &[Judged],
) -> Result<Figure> {
    let output = &chart.output;
    let blank =
        Figure::new(output.name, output.title.unwrap_or(results.plan.spec.title), Axis::linear(""), Axis::linear(""));
    let figure = Figure {
        notes: Vec::from_iter(output.note.map(String::from)),
        caption: output.caption.map(String::from),
        height: chart.height,
        single_column: chart.single_column,
        ..blank
    };
    if chart.kind == ChartKind::Claims {
        return Ok(verdicts::draw(figure, chart, judged));
    }
    let mut draft = Draft { chart, grid: layout(frame, Some(results), chart)?, published, figure };
    draft.figure.panels = draft.names(0, true).into_iter().map(|title| Panel::new(title, Vec::new())).collect();
    match chart.kind {
        ChartKind::Line => values::lines(&mut draft, results)?,
        ChartKind::Bar => values::bars(&mut draft, results)?,
        ChartKind::Heatmap => values::heat_map(&mut draft, results)?,
        ChartKind::Cmc => curves::cmc(&mut draft, results)?,
        ChartKind::Scores => curves::distributions(&mut draft, results)?,
        _ => curves::trade_off(&mut draft, results)?,
    }
    if draft.grid.cells.iter().any(|cell| cell.runs.len() > 1) {
        draft.figure.notes.push("Means over seeds.".into());
    }
    Ok(draft.figure)
}

pub fn save(figure: &Figure, ledger: &Ledger) -> Result<()> {
    let page = page::draw(figure)?;
    let texts = page
        .shapes
        .iter()
        .filter_map(|(shape, _)| if let canvas::Shape::Text(text) = shape { Some(text.text.chars()) } else { None });
    if let Some(absent) = texts.flatten().find(|&c| font::glyph(c).0 == 0) {
        notice(format!("{}: the chart font lacks `{absent}`, so only the SVG shows it", figure.name));
    }
    let put = |ending: &str, bytes: &[u8]| ledger.put(&format!("{}.{ending}", figure.name), bytes);
    let (raster, vectors) = rayon::join(
        || put("png", &png::write(&page, &[])?),
        || put("svg", svg::write(&page).as_bytes()).and(put("pdf", &pdf::write(&page)?)),
    );
    raster.and(vectors)
}
