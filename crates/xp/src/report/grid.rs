//! Results, laid out along the axes of a table or a chart.
//!
//! The runs that an output selects become a long frame, with a row for each run, measure and group of
//! probes. Grouping that by the axes gives the cells, and aggregating each group gives their values.

use anyhow::Result;
use itertools::Itertools;
use perifuse::metrics::Interval;
use perifuse::wording::suggest;
use polars::prelude::*;
use rayon::prelude::*;

use super::axis::Axis;
use super::frame::{RUN, RunFrame, groups, index_column, indices};
use super::measures::{Divided, Measured, in_percent, side_of};
use super::published::Attached;
use super::results::Results;
use crate::limits::CELLS;
use crate::problem::usage;
use crate::spec::breakdown::{Breakdown, Group};
use crate::spec::measure::Measure;
use crate::spec::outputs::Output;
use crate::spec::select::Facet;

const CELL: &str = "cell index";
const VALUE: &str = "value";

pub struct Cell {
    /// Its place along each axis.
    pub at: Vec<usize>,
    /// They differ in nothing but the seed.
    pub runs: Vec<usize>,
    pub measure: Measure,
    /// Which probes count.
    group: Group,
}

impl Measurement {
    fn of(runs: &[Measured], measure: Measure, with_interval: bool) -> Self {
        Self {
            values: runs.iter().map(|run| run.value(measure)).collect::<Option<_>>().unwrap_or_default(),
            interval: with_interval.then(|| side_of(runs, measure)).flatten().map(|side| in_percent(side.interval())),
            lacks_data: runs.iter().any(|run| run.lack_of_data(measure).is_some()),
        }
    }
}

struct Measurement {
    /// One for each of a cell's runs, or none unless all have one.
    values: Vec<f64>,
    interval: Option<Interval>,
    lacks_data: bool,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Statistic {
    pub mean: Option<f64>,
    /// Over seeds.
    pub deviation: Option<f64>,
    pub interval: Option<Interval>,
    pub published: Option<f64>,
    /// Whether the value is withheld for too little data.
    pub lacks_data: bool,
}

pub struct Grid<'a> {
    pub axes: Vec<Axis<'a>>,
    /// In the order of their places.
    pub cells: Vec<Cell>,
    breakdown: Breakdown,
}

/// What one row of the long frame is about, besides its run.
#[derive(Clone)]
struct Question {
    measure: Measure,
    group: Group,
}

/// A column of text for each facet, and the run.
struct Long {
    rows: DataFrame,
    questions: Vec<Question>,
}

impl Long {
    /// Without `results`, all probes are taken as one group.
    fn new(selected: &DataFrame, results: Option<&Results>, output: &Output, facets: &[Facet]) -> Result<Self> {
        let (breakdown, mut sources, mut questions) = (output.breakdown(facets), Vec::new(), Vec::new());
        for (row, run) in indices(selected, RUN)?.into_iter().enumerate() {
            for (group, &measure) in
                probe_groups(results, run, &breakdown)?.into_iter().cartesian_product(&output.measures)
            {
                sources.push(row as IdxSize);
                questions.push(Question { measure, group });
            }
        }
        let of_runs = facets.iter().filter(|facet| !matches!(facet, Facet::Measure | Facet::Probe(_)));
        let kept = selected.select(of_runs.map(Facet::to_string).chain([RUN.into()]))?;
        let mut rows = kept.take(&IdxCa::from_vec("sources".into(), sources))?;
        let measures = questions.iter().map(|question| question.measure.to_string()).collect_vec();
        rows.with_column(Column::new(Facet::Measure.to_string().into(), measures))?;
        for (index, &column) in breakdown.columns.iter().enumerate() {
            let values = questions.iter().map(|question| question.group[index].as_str());
            let shown = values.map(|value| if value.is_empty() { "(empty)" } else { value }).collect_vec();
            rows.with_column(Column::new(Facet::Probe(column).to_string().into(), shown))?;
        }
        Ok(Self { rows, questions })
    }

    /// Leaves out the rows that have no value at all along some axis.
    fn on_axes(self, axes: &[&[Facet]]) -> Result<Self> {
        let all = |value| BooleanChunked::full("has a place".into(), value, self.rows.height());
        let mut has_places = all(true);
        for facets in axes.iter().filter(|facets| !facets.is_empty()) {
            let mut has_value = all(false);
            for facet in *facets {
                has_value = has_value | self.rows.column(&facet.to_string())?.str()?.not_equal("");
            }
            has_places = has_places & has_value;
        }
        let questions = self.questions.into_iter().zip(has_places.iter()).filter(|(_, kept)| *kept == Some(true));
        Ok(Self {
            rows: self.rows.filter_seq(&has_places)?,
            questions: questions.map(|(question, _)| question).collect(),
        })
    }

    /// The axis of some facets, and each row's place along it.
    fn axis<'a>(&self, facets: &'a [Facet], output: &Output) -> Result<(Axis<'a>, Vec<usize>)> {
        let names = facets.iter().map(Facet::to_string).collect_vec();
        let columns = names.iter().map(|name| self.rows.column(name)?.str()).collect::<PolarsResult<Vec<_>>>()?;
        let values = |row: usize| columns.iter().map(|column| column.get(row).unwrap_or("").to_owned()).collect_vec();
        let found = groups(&self.rows, &names)?;
        let order = Axis { facets, places: found.iter().map(|rows| values(rows[0])).collect() }.order(output);
        let members = order.into_iter().map(|place| &found[place]).collect_vec();
        let mut places = vec![0; self.rows.height()];
        for (place, rows) in members.iter().enumerate() {
            rows.iter().for_each(|&row| places[row] = place);
        }
        Ok((Axis { facets, places: members.iter().map(|rows| values(rows[0])).collect() }, places))
    }
}

impl<'a> Grid<'a> {
    /// Without `results`, this only checks the layout.
    pub fn new(frame: &RunFrame, results: Option<&Results>, output: &Output, axes: &[&'a [Facet]]) -> Result<Self> {
        let (facets, name) = (axes.concat(), output.name);
        let selected = frame.filter(&output.selector)?.rows(facets.contains(&Facet::Label))?;
        check(frame, &indices(&selected, RUN)?, output, &facets)?;
        let long = Long::new(&selected, results, output, &facets)?.on_axes(axes)?;
        if long.questions.is_empty() && results.is_none() {
            let axes = facets.iter().map(|facet| format!("`{facet}`")).join(", ");
            let message = format!("`{name}` is empty: no run passes its `where` and has a value for its axes {axes}");
            return Err(output.at.error(message));
        }
        let (axes, places): (Vec<_>, Vec<_>) =
            axes.iter().map(|facets| long.axis(facets, output)).collect::<Result<_>>()?;
        if axes.iter().fold(1, |cells: usize, axis: &Axis| cells.saturating_mul(axis.places.len())) > CELLS {
            return Err(output.at.error(format_args!("`{name}` has more cells than the limit of {CELLS}")));
        }

        let (runs, mut cells) = (indices(&long.rows, RUN)?, Vec::new());
        for rows in groups(&long.rows, &facets.iter().map(Facet::to_string).collect_vec())? {
            let Question { measure, group } = long.questions[rows[0]].clone();
            let at = places.iter().map(|places| places[rows[0]]).collect();
            cells.push(Cell { at, runs: rows.iter().map(|&row| runs[row]).unique().collect(), measure, group });
        }
        cells.sort_by(|a, b| a.at.cmp(&b.at));
        match cells.iter().find_map(|cell| frame.free_key(&cell.runs)) {
            Some(key) => Err(output.at.error(format_args!(
                "`{name}` would mix runs that differ in `{key}`; put it on an axis, or fix it in `where`"
            ))),
            None => Ok(Self { axes, cells, breakdown: output.breakdown(&facets) }),
        }
    }

    /// Something for each cell, from its probes in each of its runs. There are none of those if a run failed.
    pub fn map_cells<T: Send>(
        &self,
        results: &Results,
        map: impl Fn(&Cell, &[Measured]) -> T + Sync,
    ) -> Result<Vec<T>> {
        // Runs are read and divided once for all their cells, of which there may be thousands.
        let of_runs = |(runs, places): (&Vec<usize>, Vec<usize>)| {
            let divided =
                results.all(runs)?.into_iter().flatten().map(|run| Divided::new(run, &self.breakdown)).collect_vec();
            let of_cell = |place: usize| {
                let cell = &self.cells[place];
                let parts: Vec<_> = divided.iter().map(|run| run.part(&cell.group, cell.measure)).try_collect()?;
                Ok((place, map(cell, &parts)))
            };
            places.into_par_iter().map(of_cell).collect::<Result<Vec<_>>>()
        };
        let by_runs = (0..self.cells.len())
            .into_group_map_by(|&place| &self.cells[place].runs)
            .into_iter()
            .sorted()
            .collect_vec();
        let mapped = by_runs.into_par_iter().map(of_runs).collect::<Result<Vec<_>>>()?;
        Ok(mapped.into_iter().flatten().sorted_by_key(|&(place, _)| place).map(|(_, value)| value).collect())
    }

    /// One for each cell.
    pub fn statistics(&self, results: &Results, published: &[Attached], intervals: bool) -> Result<Vec<Statistic>> {
        let measurements = self.map_cells(results, |cell, runs| Measurement::of(runs, cell.measure, intervals))?;
        let mut statistics = Vec::new();
        for (cell, &Measurement { interval, lacks_data, .. }) in self.cells.iter().zip(&measurements) {
            let is_beside = |own: &&Attached| {
                own.entry.measure == cell.measure && own.runs == cell.runs && self.breakdown.is_whole()
            };
            let published = published.iter().find(is_beside).map(|attached| attached.entry.value);
            statistics.push(Statistic { interval, lacks_data, published, ..Statistic::default() });
        }
        aggregate(&measurements, &mut statistics)?;
        Ok(statistics)
    }

    /// For a grid of rows and columns, what each cell has, row by row. A place without a cell has nothing.
    pub fn pivot<T: Clone>(&self, of_cells: impl IntoIterator<Item = T>) -> Vec<Vec<Option<T>>> {
        let mut rows = vec![vec![None; self.axes[1].places.len()]; self.axes[0].places.len()];
        for (cell, value) in self.cells.iter().zip(of_cells) {
            rows[cell.at[0]][cell.at[1]] = Some(value);
        }
        rows
    }
}

/// Fills in each cell's mean and sample deviation. A cell with a single value has no deviation.
fn aggregate(measurements: &[Measurement], statistics: &mut [Statistic]) -> Result<()> {
    let cells = measurements.iter().enumerate().flat_map(|(cell, own)| std::iter::repeat_n(cell, own.values.len()));
    let values = measurements.iter().flat_map(|own| own.values.iter().copied()).collect_vec();
    if values.is_empty() {
        return Ok(());
    }
    let frame = DataFrame::new_infer_height(vec![index_column(CELL, cells), Column::new(VALUE.into(), values)])?;
    let grouped = frame.group_by_stable([CELL])?.select([VALUE]);
    #[expect(deprecated, reason = "the replacement is the lazy engine, which would double the build")]
    let (means, deviations) = (grouped.mean()?, grouped.std(1)?);
    let (mean, deviation) = (means.columns()[1].f64()?, deviations.columns()[1].f64()?);
    for (row, cell) in indices(&means, CELL)?.into_iter().enumerate() {
        statistics[cell].mean = mean.get(row);
        statistics[cell].deviation = deviation.get(row).filter(|deviation| deviation.is_finite());
    }
    Ok(())
}

/// Refuses an axis that is there twice, and a measure that none of the runs can have.
fn check(frame: &RunFrame, runs: &[usize], output: &Output, facets: &[Facet]) -> Result<()> {
    if let Some(twice) = facets.iter().duplicates_by(|facet| facet.to_string()).next() {
        return Err(output.at.error(format_args!("`{}` has `{twice}` on two axes", output.name)));
    }
    for measure in &output.measures {
        let objections: Option<Vec<_>> = runs.iter().map(|&run| measure.objection(frame.run(run))).collect();
        if let Some(cause) = objections.iter().flatten().next() {
            return Err(output.at.error(format_args!("`{}`: `{measure}` {cause}", output.name)));
        }
    }
    Ok(())
}

/// The groups that a run has probes in.
fn probe_groups(results: Option<&Results>, run: usize, breakdown: &Breakdown) -> Result<Vec<Group>> {
    let Some(results) = results.filter(|_| !breakdown.is_whole()) else {
        return Ok(vec![vec!["any".into(); breakdown.columns.len()]]);
    };
    let Ok(measured) = results.outcome(run)? else { return Ok(Vec::new()) };
    let mut columns = breakdown.filters.iter().map(|filter| &filter.column).chain(&breakdown.columns);
    if let Some(column) = columns.find(|column| measured.listing.metadata(0, column).is_none()) {
        return Err(usage!(
            "`probe.{column}`: the data set has no such column{}",
            suggest(column, &measured.listing.columns)
        ));
    }
    Ok(Divided::new(measured, breakdown).groups.into_keys().collect())
}
