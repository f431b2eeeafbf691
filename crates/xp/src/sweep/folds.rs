//! Which samples a run trains on, develops on and evaluates.

use std::collections::HashSet;

use anyhow::{Result, anyhow};
use itertools::Itertools;
use perifuse::protocol::{Fold, Problem, Problems, Protocol, Split};

use super::data::Data;
use crate::dataset::{Subjects, bob};
use crate::problem::{list, usage};
use crate::spec::run::{Division, Run};

/// Equal for runs that have the same folds on the same data.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FoldsKey<'a> {
    protocol: &'a Protocol,
    division: &'a Division,
    trains_for_pairs: bool,
}

impl Run {
    pub fn folds_key(&self) -> FoldsKey<'_> {
        let trains_for_pairs = self.is_paired() && self.recipe.learns();
        FoldsKey { protocol: &self.protocol, division: &self.division, trains_for_pairs }
    }
}

pub fn sides_of(fold: &Fold) -> impl Iterator<Item = &Split> {
    fold.development.iter().chain([&fold.evaluation])
}

/// The samples that are in one list of any of the folds' splits, in rising order.
pub fn all_in(folds: &[Fold], list: fn(&Split) -> &[usize]) -> Vec<usize> {
    folds.iter().flat_map(sides_of).flat_map(list).copied().sorted().dedup().collect()
}

impl Data {
    /// The protocol's split, in which photos without a face neither train nor enrol.
    pub fn split(&self, protocol: &Protocol) -> Result<Split> {
        let mut split = protocol.split(&self.roster).map_err(|problems| self.explain(problems))?;
        self.leave_out_faceless(&mut split);
        Ok(split)
    }

    fn leave_out_faceless(&self, split: &mut Split) {
        split.leave_out(|sample| self.dataset.samples[sample].is_faceless());
    }

    /// A problem with a split says where its sample is listed.
    fn explain(&self, Problems(problems): Problems) -> anyhow::Error {
        let place = |problem: &Problem| problem.sample().map_or("", |sample| &self.dataset.samples[sample].place);
        let lines = problems.iter().map(|problem| format!("{}{problem}", place(problem))).collect_vec();
        let message = list(&self.dataset.name, &lines);
        // Only this one is the data's fault. The others are the spec's.
        if matches!(problems[0], Problem::SharedImage { .. }) { anyhow!(message) } else { usage!("{message}") }
    }

    /// There is at least one.
    pub fn folds(&self, run: &Run) -> Result<Vec<Fold>> {
        let Division::Pairs(path) = &run.division else {
            return self.divide(self.split(&run.protocol)?, &run.division);
        };
        let folds = run.protocol.pair_folds(&self.roster, &self.pairs[path].folds, run.recipe.learns());
        let mut folds = folds.map_err(|problem| usage!("{}: {problem}", path.display()))?;
        for Fold { development, evaluation } in folds.iter_mut().filter(|_| run.recipe.learns()) {
            development.iter_mut().chain([evaluation]).for_each(|split| self.leave_out_faceless(split));
        }
        Ok(folds)
    }

    pub fn divide(&self, split: Split, division: &Division) -> Result<Vec<Fold>> {
        let subject = |sample: usize| self.dataset.samples[sample].subject.as_str();
        let folds = match division {
            Division::None | Division::Pairs(_) => return Ok(vec![split.into()]),
            Division::Folds(count) => split.in_folds(&self.roster, *count),
            Division::Given => {
                let is_development = |sample| self.metadata(sample, bob::GROUP) == Some(bob::DEV);
                if !split.probes.iter().copied().any(is_development) {
                    return Err(usage!(
                        "{}: `dev = \"given\"` needs probes in a protocol folder's dev/, or with `dev` in a manifest's column `group`",
                        self.dataset.name
                    ));
                }
                split.divide(&self.roster, is_development).map(|fold| vec![fold])
            }
            Division::Subjects(written) => {
                let samples = split.gallery.iter().chain(&split.unenrolled).chain(&split.probes).sorted();
                let everyone = samples.map(|&sample| subject(sample)).unique().map(String::from).collect_vec();
                let chosen = HashSet::<_>::from_iter(Subjects::parse(written).pick("dev", &everyone)?);
                split.divide(&self.roster, |sample| chosen.contains(subject(sample))).map(|fold| vec![fold])
            }
        };
        folds.map_err(|problem| self.explain(problem.into()))
    }
}
