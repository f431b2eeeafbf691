//! `runs.csv` and `predictions.csv`, written a batch of runs at a time.

use std::fmt::Write as _;
use std::io::Write;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::csv::CsvFile;
use super::measures::{Measured, in_percent};
use super::notices::{self, Notices};
use super::results::Results;
use crate::spec::measure::Measure;
use crate::spec::plan::Plan;
use crate::spec::run::Division;
use crate::text::{csv_cell, plain};

const WITH_INTERVALS: [Measure; 4] = [Measure::Rank(1), Measure::Eer, Measure::Dir(0), Measure::Dir(1)];
const PREDICTION_COLUMNS: [&str; 10] =
    ["run", "probe", "subject", "predicted", "match", "distance", "rank", "correct", "under_theta", "ties_won"];

/// These follow where some run has development subjects.
const DECISION_COLUMNS: [&str; 3] = ["fold", "rejected", "false_matches"];

fn is_developed(plan: &Plan) -> bool {
    plan.runs.iter().any(|run| run.division != Division::None)
}

/// What there is to say of the runs besides their numbers.
#[derive(Default)]
pub struct Remarks {
    /// A message for each run that failed.
    pub failures: Vec<String>,
    pub notices: Notices,
}

/// One run's cells, and its notices.
struct Row {
    cells: Vec<String>,
    notices: Vec<String>,
}

/// Writes `runs.csv`.
pub fn write_runs(results: &Results, file: &mut dyn Write) -> Result<Remarks> {
    const BATCH: usize = 1024;
    let plan = results.plan;
    let labels = plan.members.iter().filter_map(|member| Some((member.run, member.label?))).into_group_map();
    let (mut measures, mut with_intervals) = (Measure::COLUMNS.to_vec(), WITH_INTERVALS.to_vec());
    let is_developed = is_developed(plan);
    if is_developed {
        measures.extend(Measure::DEVELOPED);
        with_intervals.extend([Measure::FalseMatch, Measure::FalseNonMatch, Measure::Hter, Measure::Accuracy]);
    }
    let bounds = with_intervals.iter().flat_map(|measure| ["low", "high"].map(|bound| format!("{measure}_{bound}")));
    let header = (["run", "label"].map(String::from).into_iter().chain(plan.keys.iter().map(ToString::to_string)))
        .chain(measures.iter().map(ToString::to_string))
        .chain(bounds)
        .chain(is_developed.then(|| "threshold_distance".into()))
        .chain(["error".into()])
        .collect_vec();
    let row = |&index: &usize| -> Result<Row> {
        let (run, outcome) = (&plan.runs[index], results.outcome(index)?);
        let measured = outcome.as_ref().ok();
        let intervals = with_intervals.iter().map(|&measure| Some(in_percent(measured?.estimate(measure)?.interval())));
        let threshold =
            measured.and_then(|run| run.record.thresholds.iter().exactly_one().ok()).map(|&only| only.into());
        let numbers = measures
            .iter()
            .map(|&measure| measured?.value(measure))
            .chain(intervals.flat_map(|interval| [interval.map(|i| i.low), interval.map(|i| i.high)]))
            .chain(is_developed.then_some(threshold));
        let mut row = vec![run.id.clone(), labels.get(&index).into_iter().flatten().unique().join("; ")];
        row.extend(plan.keys.iter().map(|&key| run.value(key).unwrap_or("").into()));
        row.extend(numbers.map(|number| number.map(plain).unwrap_or_default()));
        let notices = measured.map(|measured| notices::of_run(run, measured)).unwrap_or_default();
        row.push(outcome.err().unwrap_or_default());
        Ok(Row { cells: row, notices })
    };
    let mut remarks = Remarks::default();
    let mut table = CsvFile::start(file, header.iter().map(String::as_str))?;
    for batch in Vec::from_iter(0..plan.runs.len()).chunks(BATCH) {
        let rows = batch.par_iter().map(row).collect::<Result<Vec<_>>>()?;
        for (&run, row) in batch.iter().zip(&rows) {
            let error = row.cells.last().filter(|error| !error.is_empty());
            remarks.failures.extend(error.map(|error| plan.runs[run].failure(error)));
            remarks.notices.add(run, &row.notices);
            table.push(row.cells.iter().map(String::as_str))?;
        }
    }
    table.finish()?;
    Ok(remarks)
}

/// Six significant digits, which is all that single precision holds.
fn distance(value: f32) -> String {
    format!("{value:.*}", (5 - value.abs().max(1e-9).log10().floor() as i32).max(0) as usize)
}

fn predictions(
    id: &str,
    Measured { record, listing, .. }: &Measured,
    columns: &[String],
    is_developed: bool,
) -> String {
    let mut text = String::with_capacity(100 * record.probes.len());
    for probe in &record.probes {
        text += id;
        let found = [listing.subject(probe.matched), listing.name(probe.matched), &distance(probe.distance)];
        let found = match probe.is_faceless() {
            true if record.is_paired => [found[0], found[1], ""],
            true => [""; 3],
            false => found,
        };
        [listing.name(probe.sample), listing.subject(probe.sample), found[0], found[1]]
            .into_iter()
            .for_each(|name| text.extend([",", &csv_cell(name)]));
        let _ = match probe.rank {
            rank if rank == 0 || record.is_paired => write!(text, ",{},,,", found[2]),
            _ if probe.has_failed() => write!(text, ",{},,0,", found[2]),
            rank => write!(text, ",{},{rank},{},", found[2], u8::from(rank == 1)),
        };
        let _ = write!(
            text,
            "{},{}",
            record.theta.map_or("", |theta| if probe.distance < theta { "1" } else { "0" }),
            probe.ties_won
        );
        match &probe.decision {
            Some(own) => text += &format!(",{},{},{}", own.fold + 1, u8::from(own.is_rejected), own.false_matches),
            None if is_developed => text += ",,,",
            None => {}
        }
        columns
            .iter()
            .for_each(|column| text.extend([",", &csv_cell(listing.metadata(probe.sample, column).unwrap_or(""))]));
        text.push('\n');
    }
    text
}

pub fn write_predictions(results: &Results, file: &mut dyn Write) -> Result<()> {
    let runs = &results.plan.runs;
    let mut columns = Vec::new();
    for source in (0..runs.len()).into_group_map_by(|&run| runs[run].selection.source.name()).into_values().sorted() {
        let finished =
            source.into_iter().find_map(|run| results.outcome(run).map(Result::ok).transpose()).transpose()?;
        columns.extend(finished.iter().flat_map(|measured| measured.listing.columns.clone()));
    }
    let columns = columns.into_iter().unique().collect_vec();
    let is_developed = is_developed(results.plan);
    let own_columns = [&PREDICTION_COLUMNS[..], if is_developed { &DECISION_COLUMNS } else { &[] }].concat();
    let heading = |column: &String| {
        if own_columns.contains(&column.as_str()) {
            format!(",probe.{column}")
        } else {
            format!(",{}", csv_cell(column))
        }
    };
    writeln!(file, "{}{}", own_columns.join(","), columns.iter().map(heading).join(""))?;
    let rows = |&run: &usize| {
        Ok(results
            .outcome(run)?
            .map_or(String::new(), |measured| predictions(&runs[run].id, &measured, &columns, is_developed)))
    };
    for batch in Vec::from_iter(0..runs.len()).chunks(16 * rayon::current_num_threads()) {
        batch
            .par_iter()
            .map(rows)
            .collect::<Result<Vec<_>>>()?
            .iter()
            .try_for_each(|rows| file.write_all(rows.as_bytes()))?;
    }
    Ok(())
}
