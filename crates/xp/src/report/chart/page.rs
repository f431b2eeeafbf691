//! Laying a figure out on a page: heading, panels, legend and caption, none over another.

use anyhow::{Result, bail};
use itertools::Itertools;
use plotters::prelude::{ChartBuilder, Color, IntoDrawingArea};
use plotters::style::text_anchor::{HPos, VPos};

use super::canvas::Page;
use super::figure::{Axis, Figure, Mark, Panel, Point, Scale};
use super::font;
use super::marks::{Pen, Spot, rgb, text_style, upwards};
use super::ruler::{Ruler, TICK_TEXT};
use super::style::{BLACK, Colour, VERMILION, WHITE};
use crate::report::sheet::SYNTHETIC;

/// 3.4 and 7 inches, the usual single and double columns.
const WIDTHS: [i32; 2] = [2448, 5040];
const UNITS_PER_INCH: f64 = 720.0;
/// A panel cannot be read if it is lower than this.
const LOWEST_PANEL: i32 = 300;
const MARGIN: i32 = 40;
const GAP: i32 = 50;
const TICK: i32 = 22;
const TEXT: i32 = 78;
const HEADING: i32 = 88;
/// The length of a legend's sample line.
const SAMPLE: i32 = 200;

/// The panels' places and rulers.
struct Plots {
    columns: usize,
    /// Of the data's area.
    size: (i32, i32),
    /// Room left of the first column, and of each later one.
    left: [i32; 2],
    /// Room above and below each row.
    above: i32,
    below: i32,
    titles: [String; 2],
    rulers: Vec<[Ruler; 2]>,
}

impl Plots {
    /// `fixed_height` is that of each panel's data, if the page's height decides it.
    fn new(figure: &Figure, width: i32, fixed_height: Option<i32>) -> Self {
        let (count, lying) = (figure.panels.len().max(1), figure.y.has_names());
        let widest = match (&figure.x.scale, figure.single_column) {
            (_, true) => 1,
            (Scale::Names(names), _) if names.len() * figure.x.bars > 8 => 2,
            _ if lying => 4,
            _ => 3,
        };
        let columns = count.div_ceil(count.div_ceil(widest));
        let ruler = |axis: &Axis, panel: &Panel, upright: bool, length: i32| match &axis.scale {
            Scale::Names(names) if upright => Ruler::rows(names, width * 2 / 5),
            Scale::Names(names) => Ruler::columns(names, length),
            _ => {
                let marks = || {
                    if axis.shared { &figure.panels[..] } else { std::slice::from_ref(panel) }
                        .iter()
                        .flat_map(|panel| &panel.marks)
                };
                let labelled = marks().any(|mark| matches!(mark, Mark::EndLabel(..)));
                let headroom = if labelled {
                    f64::from(if upright { 120 } else { 280 }) / f64::from(length)
                } else {
                    f64::from(!axis.shared && upright) / 20.0
                };
                let own = Axis { ticks: panel.x_ticks.clone(), ..axis.clone() };
                Ruler::numeric(
                    if axis.shared || upright { axis } else { &own },
                    marks().flat_map(Mark::points).map(|point| if upright { point.1 } else { point.0 }),
                    headroom,
                    length,
                    upright,
                )
            }
        };
        let rulers = |axis: &Axis, upright, length| {
            let distinct = figure.panels.iter().take(if axis.shared { 1 } else { count });
            distinct
                .map(|panel| ruler(axis, panel, upright, length))
                .collect_vec()
                .into_iter()
                .cycle()
                .take(count)
                .collect_vec()
        };
        let largest =
            |rulers: &[Ruler]| rulers.iter().map(Ruler::extent).fold((0, 0), |a, b| (a.0.max(b.0), a.1.max(b.1)));

        let mut height = fixed_height.unwrap_or((width / columns as i32 * 18 / 25).clamp(1150, 2200));
        let down = rulers(&figure.y, true, height);
        if let (Scale::Names(names), None) = (&figure.y.scale, fixed_height) {
            height = (names.len() as i32 * (largest(&down).1 + 30).max(figure.y.bars as i32 * 85 + 40)).max(400);
        }
        let y_title = font::wrap(&figure.y.title, TEXT, height);
        let numbers = largest(&down).0 + 2 * TICK;
        let left = [
            font::height(&y_title, TEXT) + GAP / 2 + numbers,
            if figure.y.shared { 3 * GAP } else { numbers + 2 * GAP },
        ];
        let length = ((width - left[0] - (columns as i32 - 1) * left[1] - 2 * GAP) / columns as i32).max(200);
        let (across, x_title) = (rulers(&figure.x, false, length), font::wrap(&figure.x.title, TEXT, length));
        Self {
            columns,
            size: (length, height),
            left,
            above: figure
                .panels
                .iter()
                .map(|panel| font::height(&font::wrap(&panel.title, TEXT, length), TEXT))
                .max()
                .unwrap_or(0)
                + GAP,
            below: 2 * TICK + largest(&across).1 + GAP / 3 + font::height(&x_title, TEXT),
            titles: [x_title, y_title],
            rulers: across.into_iter().zip(down).map(Into::into).collect(),
        }
    }

    fn row_height(&self) -> i32 {
        self.above + self.size.1 + self.below + GAP
    }

    fn rows(&self) -> i32 {
        self.rulers.len().div_ceil(self.columns) as i32
    }

    fn height(&self) -> i32 {
        self.rows() * self.row_height()
    }

    /// With the panels as high as makes all of them `room` high.
    fn fitted(mut self, figure: &Figure, width: i32, room: i32) -> Result<Self> {
        // Lower panels may wrap the title of the y axis, which narrows them and may wrap other text.
        for _ in 0..3 {
            let height = self.size.1 + (room - self.height()).div_euclid(self.rows().max(1));
            let names = if let Scale::Names(names) = &figure.y.scale { names.len() as i32 } else { 0 };
            let lowest = LOWEST_PANEL.max(names * self.rulers.first().map_or(0, |[_, down]| down.extent().1));
            if height < lowest {
                let more = f64::from((lowest - height) * self.rows()) / UNITS_PER_INCH;
                bail!("`{}`: its `height` leaves the panels no room; add {:.1} inches", figure.name, more + 0.05);
            }
            self = Self::new(figure, width, Some(height));
        }
        Ok(self)
    }

    fn draw(&self, pen: &Pen, figure: &Figure, top: i32) -> Result<()> {
        for (index, (panel, [across, down])) in figure.panels.iter().zip(&self.rulers).enumerate() {
            let (row, column, (length, height)) =
                ((index / self.columns) as i32, (index % self.columns) as i32, self.size);
            let (x, y) =
                (MARGIN + self.left[0] + column * (length + self.left[1]), top + row * self.row_height() + self.above);
            let left = self.left[usize::from(column > 0)];
            let area = pen.0.clone().shrink((x - left, y), (left + length, height + self.below));
            let mut chart = ChartBuilder::on(&area)
                .x_label_area_size(self.below)
                .y_label_area_size(left)
                .build_cartesian_2d(across.clone(), down.clone())?;
            let x_label = |place: &f64| if across.turned { String::new() } else { across.label(*place) };
            let y_label = |place: &f64| if column > 0 && figure.y.shared { String::new() } else { down.label(*place) };
            let mut mesh = chart.configure_mesh();
            mesh.x_label_formatter(&x_label)
                .y_label_formatter(&y_label)
                .label_style(("sans-serif", TICK_TEXT))
                .set_all_tick_mark_size(TICK);
            mesh.axis_style(rgb(BLACK).stroke_width(6)).bold_line_style(rgb([226; 3]).stroke_width(4));
            mesh.x_desc(&self.titles[0])
                .y_desc(if column == 0 { &self.titles[1] } else { "" })
                .axis_desc_style(("sans-serif", TEXT));
            if figure.x.has_names() {
                mesh.disable_x_mesh();
            }
            if figure.y.has_names() {
                mesh.disable_y_mesh();
            }
            mesh.draw()?;
            for (place, name) in across.ticks.iter().filter(|_| across.turned) {
                let at = (chart.backend_coord(&(*place, 0.0)).0, y + height + 2 * TICK);
                pen.text(name, &upwards(text_style(TICK_TEXT, BLACK, HPos::Right, VPos::Center)), at)?;
            }
            pen.text(
                &font::wrap(&panel.title, TEXT, length),
                &text_style(TEXT, BLACK, HPos::Center, VPos::Bottom),
                (x + length / 2, y - GAP / 2),
            )?;
            let corners = [(across.range.start, down.range.start), (across.range.end, down.range.end)]
                .map(|corner| chart.backend_coord(&corner));
            let share = |(x, y): Point| (across.share(figure.x.scale.place(x)), down.share(figure.y.scale.place(y)));
            pen.marks(&panel.marks, corners, share, figure.y.has_names())?;
        }
        Ok(())
    }
}

/// Each entry's place and text, in as few rows as fit, and the height of them all.
fn arrange_legend(figure: &Figure, width: i32) -> (Vec<(Spot, String)>, i32) {
    // A long legend is not left in one column for the sake of a few long names.
    let room = if figure.legend.len() > 10 { WIDTHS[1] / 3 - 2 * GAP } else { width } - SAMPLE - GAP;
    let names = figure.legend.iter().map(|(name, _)| font::wrap(name, TICK_TEXT, room)).collect_vec();
    let slot = names.iter().map(|name| font::width(name, TICK_TEXT)).max().unwrap_or(0) + SAMPLE + 3 * GAP;
    let rows = names.len().div_ceil(((width + 2 * GAP) / slot).max(1) as usize);
    let columns = names.len().div_ceil(rows.max(1)).max(1);
    let left = MARGIN + (width + 2 * GAP - slot * columns as i32).max(0) / 2;
    let (mut placed, mut top) = (Vec::new(), 0);
    for row in names.chunks(columns) {
        let height = row.iter().map(|name| font::height(name, TICK_TEXT)).max().unwrap_or(0) + 25;
        placed
            .extend(row.iter().zip(0..).map(|(name, column)| ((left + column * slot, top + height / 2), name.clone())));
        top += height;
    }
    (placed, top)
}

pub fn draw(figure: &Figure) -> Result<Page> {
    let full_width = WIDTHS[usize::from(!figure.single_column)];
    let width = full_width - 2 * MARGIN;
    let paragraph = |text: &str, size: i32, colour: Colour| (font::wrap(text, size, width), size, colour);
    let headings = [
        paragraph(&figure.title, HEADING, BLACK),
        paragraph(if figure.synthetic { SYNTHETIC } else { "" }, HEADING, VERMILION),
    ];
    let caption = font::wrap(figure.caption.as_ref().unwrap_or(&figure.notes.join(" ")), TICK_TEXT, width);
    let (mut plots, (legend, legend_height)) = (Plots::new(figure, width, None), arrange_legend(figure, width));
    let plots_top = MARGIN + headings.iter().map(|(text, size, _)| font::height(text, *size)).sum::<i32>();
    let above_caption = legend_height + if legend.is_empty() || caption.is_empty() { 0 } else { GAP };
    let around_plots = plots_top + above_caption + font::height(&caption, TICK_TEXT) + MARGIN;
    let height = figure.height.map(|inches| (inches * UNITS_PER_INCH).round() as i32);
    if let Some(height) = height {
        plots = plots.fitted(figure, width, height - around_plots)?;
    }
    let legend_top = plots_top + plots.height();
    let caption_top = legend_top + above_caption;

    let size = (full_width, height.unwrap_or(around_plots + plots.height()));
    let mut page = Page { size, title: figure.title.clone(), shapes: Vec::new() };
    let pen = Pen((&mut page).into_drawing_area());
    pen.0.fill(&rgb(WHITE))?;
    let mut top = MARGIN;
    for (text, size, colour) in &headings {
        pen.text(text, &text_style(*size, *colour, HPos::Center, VPos::Top), (full_width / 2, top))?;
        top += font::height(text, *size);
    }
    plots.draw(&pen, figure, plots_top)?;
    for (((x, y), name), &(_, style)) in legend.iter().zip(&figure.legend) {
        let (x, y) = (*x, legend_top + y);
        if style.line {
            pen.line(vec![(x, y), (x + SAMPLE, y)], style)?;
        }
        if style.area.is_some() {
            pen.block([(x + GAP, y - 36), (x + SAMPLE, y + 36)], style, false)?;
        } else {
            pen.marker((x + SAMPLE / 2, y), style)?;
        }
        pen.text(name, &text_style(TICK_TEXT, BLACK, HPos::Left, VPos::Center), (x + SAMPLE + GAP * 2 / 3, y))?;
    }
    pen.text(&caption, &text_style(TICK_TEXT, BLACK, HPos::Left, VPos::Top), (MARGIN, caption_top))?;
    drop(pen);
    Ok(page)
}
