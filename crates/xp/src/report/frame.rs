//! The runs of a plan as a polars frame. Every table, chart, claim and published value selects its runs from it.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use polars::prelude::*;

use super::chosen::Chosen;
use crate::spec::key::Key;
use crate::spec::layer::Setting;
use crate::spec::node::Text;
use crate::spec::plan::{Member, Plan};
use crate::spec::run::Run;
use crate::spec::select::{Facet, Selector};

/// The columns that every frame has. A parameter's name has no space, so none can clash with these.
pub const RUN: &str = "run index";
const SWEEP: &str = "sweep index";
const READING: &str = "reading index";

/// A row for each run in each sweep that declares it. For each parameter that the spec speaks of, one
/// column has the run's value, and another says whether the parameter applies to the run at all.
#[derive(Clone)]
pub struct RunFrame<'a> {
    pub plan: &'a Plan,
    rows: DataFrame,
    pub chosen: Arc<[Chosen]>,
    /// Whether it has been filtered by labels.
    shows_chosen: bool,
    /// Each parameter column's name, with each value that any run of the plan has in it.
    values: Arc<HashSet<(String, &'static str)>>,
}

fn applies(key: Key) -> String {
    format!("{key} applies")
}

pub fn index_column(name: &str, indices: impl IntoIterator<Item = usize>) -> Column {
    Column::new(name.into(), indices.into_iter().map(|index| index as u32).collect_vec())
}

pub fn indices(frame: &DataFrame, name: &str) -> Result<Vec<usize>> {
    Ok(frame.column(name)?.u32()?.into_no_null_iter().map(|index| index as usize).collect())
}

/// The rows of each combination of values in some columns, in the order in which those first appear.
pub fn groups(frame: &DataFrame, columns: &[String]) -> Result<Vec<Vec<usize>>> {
    if columns.is_empty() || frame.height() == 0 {
        return Ok(Vec::from_iter((frame.height() > 0).then(|| (0..frame.height()).collect())));
    }
    let rows = |group: GroupsIndicator| match group {
        GroupsIndicator::Idx((_, rows)) => rows.iter().map(|&row| row as usize).sorted().collect(),
        GroupsIndicator::Slice([first, count]) => (first as usize..(first + count) as usize).collect(),
    };
    Ok(frame.group_by_stable(columns)?.get_groups().iter().map(rows).collect())
}

impl<'a> RunFrame<'a> {
    /// `chosen` count as further runs, after the plan's own.
    pub fn new(plan: &'a Plan, chosen: Vec<Chosen>) -> Result<Self> {
        let runs = plan.runs.iter().chain(chosen.iter().map(|chosen| &chosen.run)).collect_vec();
        let mut members = plan.members.clone();
        for (chosen, run) in chosen.iter().zip(plan.runs.len()..) {
            // It takes the place of its candidates in their sweep, and under their conditions.
            let own = plan
                .members
                .iter()
                .filter(|member| member.run == chosen.candidates[0] && member.reading == chosen.reading);
            members.extend(own.map(|&member| Member { run, label: Some(chosen.select.label), ..member }));
        }
        let each = |index: fn(&Member) -> usize| members.iter().map(index);
        let words = |facet: Facet, word: fn(&Member) -> Option<Text>| {
            Column::new(facet.to_string().into(), members.iter().map(|member| word(member).unwrap_or("")).collect_vec())
        };
        let mut columns = vec![
            index_column(RUN, each(|member| member.run)),
            index_column(SWEEP, each(|member| member.sweep)),
            index_column(READING, each(|member| member.reading)),
            words(Facet::Label, |member| member.label),
            words(Facet::Condition, |member| member.condition),
            words(Facet::Level, |member| member.level),
        ];
        let mut values = HashSet::new();
        for key in plan.spec.keys().unique_by(Key::to_string) {
            let of_runs = runs.iter().map(|run| run.value(key)).collect_vec();
            let uses = runs.iter().map(|run| run.uses(key)).collect_vec();
            values.extend(of_runs.iter().flatten().unique().map(|&value| (key.to_string(), value)));
            let texts = members.iter().map(|member| of_runs[member.run].unwrap_or("")).collect_vec();
            columns.push(Column::new(key.to_string().into(), texts));
            columns.push(Column::new(applies(key).into(), members.iter().map(|member| uses[member.run]).collect_vec()));
        }
        let rows = DataFrame::new_infer_height(columns)?;
        Ok(Self { plan, rows, values: values.into(), chosen: chosen.into(), shows_chosen: false })
    }

    pub fn run(&self, index: usize) -> &Run {
        self.plan.runs.get(index).unwrap_or_else(|| &self.chosen[index - self.plan.runs.len()].run)
    }

    /// A parameter, other than the seed, in which these runs differ.
    pub fn free_key(&self, runs: &[usize]) -> Option<Key> {
        self.plan.free_key(&runs.iter().map(|&run| self.run(run)).collect_vec())
    }

    /// A chosen run is one of the others too, so it shows only where labels tell them apart.
    pub fn rows(&self, has_label_axis: bool) -> Result<DataFrame> {
        if self.shows_chosen || has_label_axis || self.chosen.is_empty() {
            return Ok(self.rows.clone());
        }
        Ok(self.rows.filter_seq(&self.rows.column(RUN)?.u32()?.lt(self.plan.runs.len() as u32))?)
    }

    /// The rows that have one of the listed values for each key that applies to them.
    pub fn filter(&self, selector: &Selector) -> Result<Self> {
        selector.check(self.plan)?;
        // A value that no run has must not quietly leave just the runs that lack the key.
        let occurs = |Setting { key, values, .. }: &Setting| {
            values.iter().any(|&value| self.values.contains(&(key.to_string(), value)))
        };
        let mut passes =
            BooleanChunked::full("passes".into(), selector.settings.iter().all(occurs), self.rows.height());
        for (facet, labels) in [(Facet::Label, &selector.labels), (Facet::Condition, &selector.conditions)] {
            if !labels.is_empty() {
                passes = passes & self.is_any_of(&facet.to_string(), labels.iter().map(|label| label.text))?;
            }
        }
        if let Some(sweeps) = &selector.sweeps {
            let own = self.rows.column(SWEEP)?.u32()?;
            passes = passes & own.gt_eq(sweeps.start as u32) & own.lt(sweeps.end as u32);
        }
        for Setting { key, values, .. } in &selector.settings {
            let is_exempt = !self.rows.column(&applies(*key))?.bool()?;
            passes = passes & (is_exempt | self.is_any_of(&key.to_string(), values.iter().copied())?);
        }
        let shows_chosen = self.shows_chosen || !selector.labels.is_empty();
        Ok(Self { rows: self.rows.filter_seq(&passes)?, shows_chosen, ..self.clone() })
    }

    fn is_any_of<'t>(&self, column: &str, values: impl Iterator<Item = &'t str>) -> Result<BooleanChunked> {
        let (cells, values) = (self.rows.column(column)?.str()?, HashSet::<&str>::from_iter(values));
        Ok(cells.apply_nonnull_values_generic(DataType::Boolean, |cell| values.contains(cell)))
    }

    /// Each run once.
    pub fn runs(&self) -> Result<Vec<usize>> {
        Ok(indices(&self.rows(false)?, RUN)?.into_iter().unique().collect())
    }

    /// The same for each combination of `[readings]` that has any.
    pub fn runs_by_reading(&self) -> Result<BTreeMap<usize, Vec<usize>>> {
        let shown = self.rows(false)?;
        let (runs, readings) = (indices(&shown, RUN)?, indices(&shown, READING)?);
        let entry = |rows: Vec<usize>| (readings[rows[0]], rows.iter().map(|&row| runs[row]).unique().collect());
        Ok(groups(&shown, &[READING.into()])?.into_iter().map(entry).collect())
    }
}
