//! The tables that a spec declares.

use std::collections::HashSet;

use anyhow::Result;
use itertools::Itertools;

use super::axis::facet_name;
use super::frame::RunFrame;
use super::grid::{Cell, Grid, Statistic};
use super::published::Attached;
use super::results::Results;
use super::sheet::{Cells, Heading, Sheet};
use crate::spec::measure::Measure;
use crate::spec::outputs::{Line, Table};
use crate::spec::select::Facet;
use crate::text::{fixed, plain, signed};

pub const INTERVAL_NOTE: &str = "95% intervals come from resampling subjects.";

/// In a table's CSV file, the columns of one thing that its cells have.
struct Block {
    suffix: &'static str,
    value: fn(&Statistic) -> Option<f64>,
}

/// The values come first. Each other block is there only if some cell has it.
const BLOCKS: [Block; 6] = [
    Block { suffix: "", value: |statistic| statistic.mean },
    Block { suffix: "_sd", value: |statistic| statistic.deviation },
    Block { suffix: "_low", value: |statistic| Some(statistic.interval?.low) },
    Block { suffix: "_high", value: |statistic| Some(statistic.interval?.high) },
    Block { suffix: "_published", value: |statistic| statistic.published },
    Block { suffix: "_difference", value: |statistic| Some(statistic.mean? - statistic.published?) },
];

pub fn decimals(measure: Measure) -> usize {
    match measure.plain() {
        _ if measure.is_count() => 0,
        Measure::Eer | Measure::FalseMatch | Measure::Hter | Measure::Accuracy | Measure::AccuracyError => 2,
        _ => 1,
    }
}

pub fn layout<'a>(frame: &RunFrame, results: Option<&Results>, table: &'a Table) -> Result<Grid<'a>> {
    Grid::new(frame, results, &table.output, &[&table.rows, &table.columns])
}

fn show(statistic: &Statistic, measure: Measure) -> String {
    let Some(mean) = statistic.mean else {
        return if statistic.lacks_data { "too little data".into() } else { String::new() };
    };
    let digits = decimals(measure).max(usize::from(statistic.deviation.is_some()));
    let extras = [
        statistic.deviation.map(|deviation| format!("± {}", fixed(deviation, digits))),
        statistic
            .interval
            .map(|interval| format!("[{}, {}]", fixed(interval.low, digits), fixed(interval.high, digits))),
        statistic
            .published
            .map(|published| format!("({}, {})", fixed(published, digits), signed(mean - published, digits))),
    ];
    [fixed(mean, digits)].into_iter().chain(extras.into_iter().flatten()).join(" ")
}

/// The places of the cells that show the best rate of their row or column, among those with their measure.
fn best_cells(grid: &Grid, statistics: &[Statistic], line: Line) -> HashSet<[usize; 2]> {
    let merit = |(cell, statistic): (&Cell, &Statistic)| {
        let shown: f64 = fixed(statistic.mean?, decimals(cell.measure)).parse().ok()?;
        let merit = if cell.measure.rate()?.lower_is_better() { -shown } else { shown };
        Some((
            (cell.at[usize::from(line == Line::Column)], cell.measure.to_string()),
            ([cell.at[0], cell.at[1]], merit),
        ))
    };
    let lines = grid.cells.iter().zip(statistics).filter_map(merit).into_group_map().into_values();
    lines.flat_map(|cells| cells.into_iter().max_set_by(|a, b| a.1.total_cmp(&b.1))).map(|(place, _)| place).collect()
}

pub fn build(frame: &RunFrame, results: &Results, published: &[Attached], table: &Table) -> Result<Sheet> {
    let output = &table.output;
    let grid = layout(frame, Some(results), table)?;
    // A DIR rests on a few false alarms, and says little without its interval.
    let has_dir = output.measures.iter().any(|measure| matches!(measure, Measure::Dir(_)));
    let statistics = grid.statistics(results, published, output.intervals.unwrap_or(has_dir))?;
    let (rows, columns) = (&grid.axes[0], &grid.axes[1]);
    let blocks = BLOCKS
        .iter()
        .filter(|block| block.suffix.is_empty() || statistics.iter().any(|own| (block.value)(own).is_some()));
    let blocks = blocks.collect_vec();
    let has = |suffix: &str| blocks.iter().any(|block| block.suffix == suffix);
    let heading = |(block, place): (&&Block, &Vec<String>)| {
        place.iter().filter(|value| !value.is_empty()).join(" ") + block.suffix
    };
    let headings = blocks.iter().cartesian_product(&columns.places).map(heading);
    let mut data = Cells::new(table.rows.iter().map(Facet::to_string).chain(headings));
    let row_headings = table.rows.iter().map(|&facet| facet_name(facet, output));
    let mut shown =
        Cells::new(row_headings.chain((0..columns.places.len()).map(|column| columns.name(column, output, false))));
    for (row, cells) in grid.pivot(&statistics).into_iter().enumerate() {
        let numbers = blocks.iter().cartesian_product(&cells).map(|(block, cell)| cell.and_then(block.value));
        data.push(rows.places[row].iter().cloned().chain(numbers.map(|number| number.map(plain).unwrap_or_default())));
    }
    let texts = grid.cells.iter().zip(&statistics).map(|(cell, statistic)| show(statistic, cell.measure));
    for (row, cells) in grid.pivot(texts).into_iter().enumerate() {
        let words = (0..table.rows.len()).map(|facet| rows.word(row, facet, output));
        shown.push(words.chain(cells.into_iter().map(Option::unwrap_or_default)));
    }

    let by_measure = table.rows.iter().chain(&table.columns).any(|facet| *facet == Facet::Measure);
    let notes = [
        output.note.map(String::from),
        (!by_measure).then(|| {
            format!(
                "{} by {}.",
                output.measures[0].title(),
                [rows.title(output), columns.title(output)].iter().filter(|title| !title.is_empty()).join(" and ")
            )
            .replace(" by .", ".")
        }),
        has("_sd").then(|| "Mean ± standard deviation over seeds.".into()),
        has("_low").then(|| INTERVAL_NOTE.into()),
        has("_published").then(|| "In parentheses: the published value, and ours minus it.".into()),
    ];
    let grouped = |column: usize| {
        let parts = columns.parts(column, output, false);
        Heading { group: parts[0].clone(), own: parts[1..].iter().filter(|part| !part.is_empty()).join(", ") }
    };
    Ok(Sheet {
        name: output.name.into(),
        title: output.title.unwrap_or(results.plan.spec.title).into(),
        notes: notes.into_iter().flatten().collect(),
        caption: output.caption.map(String::from),
        bold: table.bold.map(|line| best_cells(&grid, &statistics, line)).unwrap_or_default(),
        grouped: (0..columns.places.len()).filter(|_| table.columns.len() > 1).map(grouped).collect(),
        data,
        shown,
        word_columns: table.rows.len(),
        synthetic: results.plan.is_synthetic(),
    })
}
