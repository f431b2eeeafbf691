//! The claims and the published values, across every combination of `[readings]`.

mod ranges;
mod shares;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::chart::figure::{Figure, Mark, Panel};
use super::frame::RunFrame;
use super::results::Results;
use super::sheet::{Cells, Sheet};
use crate::spec::measure::Measure;
use crate::text::fixed;

pub const CLAIMS: &str = "claim-shares";
pub const CHOICES: &str = "claim-choices";
pub const PUBLISHED: &str = "published-ranges";

/// Readings that are summarised together: those with one measure whose splits leak, or do not.
#[derive(Clone, Copy, PartialEq)]
struct Class {
    /// Its place in the readings' `measure`.
    measure: usize,
    leaks: bool,
}

/// What some runs show.
struct Observation<T> {
    runs: Vec<usize>,
    value: T,
}

/// The same, under one reading and measure.
struct Finding<T> {
    class: Class,
    reading: usize,
    seen: Observation<T>,
}

struct Study<'a> {
    frame: &'a RunFrame<'a>,
    results: &'a Results<'a>,
    measures: Vec<Measure>,
}

#[derive(Default)]
pub struct Outputs {
    pub sheets: Vec<Sheet>,
    pub figures: Vec<Figure>,
}

impl Study<'_> {
    /// Looks at something that is stated of the measure `own`, under every reading and measure.
    fn survey<T: Send>(
        &self,
        own: Measure,
        observe: impl Fn(usize, Measure) -> Result<Option<Observation<T>>> + Sync,
    ) -> Result<Vec<Finding<T>>> {
        // Only `rank1` is read in several ways; what is stated of another measure keeps to it.
        let measures = if own == Measure::Rank(1) { &self.measures[..] } else { &[own] };
        let look = |(reading, measure): (usize, usize)| {
            let Some(seen) = observe(reading, measures[measure])? else { return Ok(None) };
            let leaks = self.results.outcome(seen.runs[0])?.is_ok_and(|run| !run.record.leaked.is_empty());
            Ok(Some(Finding { class: Class { measure, leaks }, reading, seen }))
        };
        let cases =
            (0..self.frame.plan.spec.readings.combinations()).cartesian_product(0..measures.len()).collect_vec();
        Ok(cases.into_par_iter().map(look).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// The classes that occur.
    fn classes<T>(&self, findings: &[Vec<Finding<T>>]) -> Vec<Class> {
        let all = [false, true].into_iter().cartesian_product(0..self.measures.len());
        let occurs = |class: &Class| findings.iter().flatten().any(|finding| finding.class == *class);
        all.map(|(leaks, measure)| Class { measure, leaks }).filter(occurs).collect()
    }

    /// The cells `splits` and `measure`.
    fn words(&self, class: Class, own: Measure) -> [String; 2] {
        let measure = if own == Measure::Rank(1) { self.measures[class.measure] } else { own };
        [if class.leaks { "leaking" } else { "clean" }.into(), measure.to_string()]
    }

    fn panel(&self, class: Class, marks: Vec<Mark>) -> Panel {
        let [splits, measure] = self.words(class, Measure::Rank(1));
        Panel::new(format!("{measure}, {splits} splits"), marks)
    }

    /// After the columns of words comes a count, and then numbers that readers are shown rounded.
    fn sheet(&self, name: &str, title: &str, note: &str, word_columns: usize, data: Cells) -> Sheet {
        let round = |(column, cell): (usize, &String)| {
            cell.parse().ok().filter(|_| column > word_columns).map_or(cell.clone(), |number| fixed(number, 1))
        };
        let rows = data.rows.iter().map(|row| row.iter().enumerate().map(round).collect()).collect();
        let shown = Cells { header: data.header.iter().map(|name| name.replace('_', " ")).collect(), rows };
        Sheet {
            name: name.into(),
            title: title.into(),
            notes: vec![note.into()],
            data,
            shown,
            word_columns,
            synthetic: self.frame.plan.is_synthetic(),
            ..Sheet::default()
        }
    }
}

/// A reading that changes none of the runs is not a further piece of evidence.
fn distinct<T: Copy>(findings: &[Finding<T>], counts: impl Fn(&Finding<T>) -> bool) -> Vec<T> {
    let counted = findings.iter().filter(|finding| counts(finding)).map(|finding| &finding.seen);
    counted.unique_by(|seen| &seen.runs).map(|seen| seen.value).collect()
}

/// In percent.
fn share<T>(values: &[T], counts: impl Fn(&T) -> bool) -> f64 {
    100.0 * values.iter().filter(|value| counts(value)).count() as f64 / values.len() as f64
}

pub fn build(frame: &RunFrame, results: &Results) -> Result<Outputs> {
    let spec = &frame.plan.spec;
    let measures =
        if spec.readings.measures.is_empty() { vec![Measure::Rank(1)] } else { spec.readings.measures.clone() };
    let (study, mut outputs) = (Study { frame, results, measures }, Outputs::default());
    if !spec.claims.is_empty() {
        study.add_claims(&mut outputs)?;
    }
    if !spec.published.is_empty() {
        study.add_published(&mut outputs)?;
    }
    Ok(outputs)
}
