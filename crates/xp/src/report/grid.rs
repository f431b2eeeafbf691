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

use super::axis::{Axis, as_number};
use super::frame::{RUN, RunFrame, groups, index_column, indices};
use super::measures::{Condition, Measured, in_percent, side_of};
use super::published::Attached;
use super::results::Results;
use crate::limits::CELLS;
use crate::problem::usage;
use crate::spec::measure::Measure;
use crate::spec::node::Text;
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
    probes: Vec<Condition>,
}

impl Cell {
    /// None if one of its runs failed.
    pub fn load(&self, results: &Results) -> Result<Option<Vec<Measured>>> {
        Ok(results.all(&self.runs)?.map(|runs| runs.into_iter().map(|run| run.within(&self.probes)).collect()))
    }

    fn measure(&self, results: &Results, with_interval: bool) -> Result<Measurement> {
        let runs = self.load(results)?.unwrap_or_default();
        Ok(Measurement {
            values: runs.iter().map(|run| run.value(self.measure)).collect::<Option<_>>().unwrap_or_default(),
            interval: with_interval
                .then(|| side_of(&runs, self.measure))
                .flatten()
                .map(|side| in_percent(side.interval())),
            lacks_data: runs.iter().any(|run| run.lack_of_data(self.measure).is_some()),
        })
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
}

/// What one row of the long frame is about, besides its run.
#[derive(Clone)]
struct Question {
    measure: Measure,
    probes: Vec<Condition>,
}

/// A column of text for each facet, and the run.
struct Long {
    rows: DataFrame,
    questions: Vec<Question>,
}

impl Long {
    /// Without `results`, all probes are taken as one group.
    fn new(selected: &RunFrame, results: Option<&Results>, output: &Output, facets: &[Facet]) -> Result<Self> {
        let columns = facets.iter().filter_map(|facet| facet.probe_column()).collect_vec();
        let (mut sources, mut questions) = (Vec::new(), Vec::new());
        for (row, run) in indices(&selected.rows, RUN)?.into_iter().enumerate() {
            for (probes, &measure) in
                probe_groups(results, run, &columns)?.into_iter().cartesian_product(&output.measures)
            {
                sources.push(row as IdxSize);
                questions.push(Question { measure, probes });
            }
        }
        let of_runs = facets.iter().filter(|facet| matches!(facet, Facet::Parameter(_) | Facet::Label));
        let kept = selected.rows.select(of_runs.map(Facet::to_string).chain([RUN.into()]))?;
        let mut rows = kept.take(&IdxCa::from_vec("sources".into(), sources))?;
        let measures = questions.iter().map(|question| question.measure.to_string()).collect_vec();
        rows.with_column(Column::new(Facet::Measure.to_string().into(), measures))?;
        for (index, &column) in columns.iter().enumerate() {
            let values = questions.iter().map(|question| question.probes[index].shown()).collect_vec();
            rows.with_column(Column::new(Facet::Probe(column).to_string().into(), values))?;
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

    /// The axis of some facets, and each row's place along it. Numbers rise, and anything else keeps its order.
    fn axis<'a>(&self, facets: &'a [Facet]) -> Result<(Axis<'a>, Vec<usize>)> {
        let names = facets.iter().map(Facet::to_string).collect_vec();
        let columns = names.iter().map(|name| self.rows.column(name)?.str()).collect::<PolarsResult<Vec<_>>>()?;
        let values = |row: usize| columns.iter().map(|column| column.get(row).unwrap_or("").to_owned()).collect_vec();
        let mut members = groups(&self.rows, &names)?;
        if members.iter().all(|rows| as_number(&values(rows[0])).is_some()) {
            let number = |rows: &Vec<usize>| as_number(&values(rows[0])).unwrap_or(0.0);
            members.sort_by(|a, b| number(a).total_cmp(&number(b)));
        }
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
        let (selected, facets, name) = (frame.filter(&output.selector)?, axes.concat(), output.name);
        check_facets(output, &facets)?;
        let long = Long::new(&selected, results, output, &facets)?.on_axes(axes)?;
        if long.questions.is_empty() && results.is_none() {
            let axes = facets.iter().map(|facet| format!("`{facet}`")).join(", ");
            let message = format!("`{name}` is empty: no run passes its `where` and has a value for its axes {axes}");
            return Err(output.at.error(message));
        }
        let (axes, places): (Vec<_>, Vec<_>) = axes.iter().map(|facets| long.axis(facets)).collect::<Result<_>>()?;
        if axes.iter().fold(1, |cells: usize, axis: &Axis| cells.saturating_mul(axis.places.len())) > CELLS {
            return Err(output.at.error(format_args!("`{name}` has more cells than the limit of {CELLS}")));
        }

        let (runs, mut cells) = (indices(&long.rows, RUN)?, Vec::new());
        for rows in groups(&long.rows, &facets.iter().map(Facet::to_string).collect_vec())? {
            let Question { measure, probes } = long.questions[rows[0]].clone();
            let at = places.iter().map(|places| places[rows[0]]).collect();
            cells.push(Cell { at, runs: rows.iter().map(|&row| runs[row]).unique().collect(), measure, probes });
        }
        cells.sort_by(|a, b| a.at.cmp(&b.at));
        match cells.iter().find_map(|cell| frame.plan.free_key(&cell.runs)) {
            Some(key) => Err(output.at.error(format_args!(
                "`{name}` would mix runs that differ in `{key}`; put it on an axis, or fix it in `where`"
            ))),
            None => Ok(Self { axes, cells }),
        }
    }

    /// One for each cell.
    pub fn statistics(&self, results: &Results, published: &[Attached], intervals: bool) -> Result<Vec<Statistic>> {
        let measurements: Vec<_> =
            self.cells.par_iter().map(|cell| cell.measure(results, intervals)).collect::<Result<_>>()?;
        let mut statistics = Vec::new();
        for (cell, &Measurement { interval, lacks_data, .. }) in self.cells.iter().zip(&measurements) {
            let is_beside =
                |own: &&Attached| own.entry.measure == cell.measure && own.runs == cell.runs && cell.probes.is_empty();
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

fn check_facets(output: &Output, facets: &[Facet]) -> Result<()> {
    if let Some(twice) = facets.iter().duplicates_by(|facet| facet.to_string()).next() {
        return Err(output.at.error(format_args!("`{}` has `{twice}` on two axes", output.name)));
    }
    let by_probes = facets.iter().any(|facet| facet.probe_column().is_some());
    match output.measures.iter().find(|measure| by_probes && matches!(measure, Measure::Eer | Measure::Dir(_))) {
        Some(measure) => Err(output
            .at
            .error(format_args!("`{measure}` cannot be broken down by `probe.` columns; sweep `probe.where` instead"))),
        None => Ok(()),
    }
}

/// The combinations of values that a run's probes have in these metadata columns.
fn probe_groups(results: Option<&Results>, run: usize, columns: &[Text]) -> Result<Vec<Vec<Condition>>> {
    let Some(results) = results.filter(|_| !columns.is_empty()) else {
        return Ok(vec![columns.iter().map(|&column| Condition { column, value: "any".into() }).collect()]);
    };
    let Ok(Measured { record, listing, .. }) = results.outcome(run)? else { return Ok(Vec::new()) };
    let condition = |sample: usize, column: Text| match listing.metadata(sample, column) {
        Some(value) => Ok(Condition { column, value: value.into() }),
        None => Err(usage!("`probe.{column}`: the data set has no such column{}", suggest(column, &listing.columns))),
    };
    let mut groups = std::collections::BTreeSet::new();
    for probe in &record.probes {
        groups.insert(columns.iter().map(|column| condition(probe.sample, column)).collect::<Result<Vec<_>>>()?);
    }
    Ok(groups.into_iter().collect())
}
