//! Taking runs through [`Recognizer::fit`](perifuse::Recognizer::fit) in an order that lets them share a cache.
//!
//! Runs are divided by the crops that they need, those batches by their features, and those by their
//! PCAs. Each level tells the cache what to hold, which bounds the memory. Nothing here decides a result.

use std::collections::HashMap;

use anyhow::Result;
use itertools::Itertools;
use perifuse::pipeline::{Cache, Cut, FeatureKey, KnownSamples, PcaKey};
use perifuse::protocol::{Protocol, Split};
use rayon::prelude::*;

use super::batches::{batches, group_by};
use super::data::Data;
use super::record::Record;
use super::scorecard::Scorecard;
use super::scores::ScoreFiles;
use super::search::{Described, Describer};
use super::stopwatch::Stopwatch;
use super::store::Entry;
use crate::dataset::crops::Crops;
use crate::spec::run::Run;

/// Bytes that each stage may hold for a batch of runs, unless one run needs more.
const CROP_BUDGET: usize = 256 << 20;
const FEATURE_BUDGET: usize = 128 << 20;
const PCA_BUDGET_PER_THREAD: usize = 24 << 20;

pub struct Executor<'a> {
    /// All the runs of the plan.
    pub runs: &'a [Run],
    pub data: &'a Data,
    pub stopwatch: &'a Stopwatch,
    pub scores: &'a ScoreFiles,
    /// Takes each run as soon as it ends. An error from it stops the sweep.
    pub finish: &'a (dyn Fn(usize, Entry) -> Result<()> + Sync),
}

/// A view's PCA on the training samples of some protocols.
#[derive(Clone, PartialEq, Eq, Hash)]
struct PcaJob {
    key: PcaKey,
    training: Protocol,
}

impl Executor<'_> {
    /// `runs` all work on the executor's data.
    pub fn run(&self, runs: &[usize]) -> Result<()> {
        let (streamed, held): (Vec<_>, Vec<_>) = runs.iter().partition(|&&run| self.data.is_streamed(&self.runs[run]));
        self.hold(&held)?;
        self.stream(&streamed)
    }

    fn hold(&self, runs: &[usize]) -> Result<()> {
        let (known, samples) = (self.known_samples(runs)?, self.data.labels.len());
        let bytes =
            |cut: &Cut| samples * cut.crop.size.rows * cut.crop.size.columns * if cut.in_colour { 3 } else { 1 };
        let mut crops = Crops::new();
        for batch in batches(runs, |run| self.runs[run].cuts(), bytes, CROP_BUDGET) {
            crops.retain(|cut, _| batch.keys.contains(cut));
            let missing = batch.keys.into_iter().filter(|cut| !crops.contains_key(cut)).collect_vec();
            if !missing.is_empty() {
                crops.extend(self.stopwatch.time("decode and crop", samples, || self.data.cut(&missing))?);
            }
            self.with_crops(
                &batch.runs,
                &Cache::new(self.data.inputs(&crops, &self.data.everyone())?).closed(&known)?,
            )?;
        }
        Ok(())
    }

    /// Whether each sample trains or enrols in any of the runs.
    fn known_samples(&self, runs: &[usize]) -> Result<Vec<bool>> {
        let mut known = vec![false; self.data.labels.len()];
        for protocol in runs.iter().map(|&run| &self.runs[run].protocol).unique() {
            let split = self.data.split(protocol)?;
            split.training.iter().chain(&split.gallery).for_each(|&sample| known[sample] = true);
            if !known.contains(&false) {
                break;
            }
        }
        Ok(known)
    }

    fn with_crops(&self, runs: &[usize], cache: &Cache) -> Result<()> {
        let needs = |run: usize| cache.feature_keys(&self.runs[run].recipe);
        for batch in batches(runs, needs, FeatureKey::bytes, FEATURE_BUDGET) {
            // The last PCAs keep their features alive, and no later batch can need them.
            cache.hold_pcas(&[]);
            self.stopwatch.time("features", batch.keys.len(), || cache.hold_features(&batch.keys));
            self.with_features(&batch.runs, cache)?;
        }
        Ok(())
    }

    fn with_features(&self, runs: &[usize], cache: &Cache) -> Result<()> {
        let by_training = group_by(runs.iter().copied(), |&run| self.runs[run].protocol.training()).concat();
        let needs = |run: usize| {
            let Run { recipe, protocol, .. } = &self.runs[run];
            cache.pca_keys(recipe).into_iter().map(|key| PcaJob { key, training: protocol.training() }).collect()
        };
        let budget = PCA_BUDGET_PER_THREAD * rayon::current_num_threads();
        for batch in batches(&by_training, needs, |job: &PcaJob| job.key.bytes(), budget) {
            let groups = group_by(batch.runs, |&run| &self.runs[run].protocol);
            let mut trainings = HashMap::new();
            for protocol in
                groups.iter().map(|runs| &self.runs[runs[0]].protocol).unique_by(|protocol| protocol.training())
            {
                trainings.insert(protocol.training(), self.data.split(protocol)?.training);
            }
            let wanted = batch.keys.into_iter().map(|job| (job.key, trainings[&job.training].clone())).collect_vec();
            self.stopwatch.time("pca", wanted.len(), || cache.hold_pcas(&wanted));
            for runs in groups {
                self.stopwatch.time("fusion and matching", runs.len(), || self.with_pcas(&runs, &cache.branch()))?;
            }
        }
        Ok(())
    }

    /// `runs` have one protocol.
    fn with_pcas(&self, runs: &[usize], cache: &Cache) -> Result<()> {
        let split = self.data.split(&self.runs[runs[0]].protocol)?;
        let pcas = runs.iter().flat_map(|&run| cache.pca_keys(&self.runs[run].recipe)).unique().collect_vec();
        cache.project_ahead(&pcas, &split.training, &[&split.gallery, &split.probes]);
        let by_link = group_by(runs.iter().copied(), |&run| cache.link_key(&self.runs[run].recipe));
        by_link.par_iter().with_max_len(1).try_for_each(|runs| self.with_link(runs, &split, &cache.branch()))
    }

    /// `runs` differ only after their link.
    fn with_link(&self, runs: &[usize], split: &Split, cache: &Cache) -> Result<()> {
        runs.iter().try_for_each(|&run| self.end(run, self.evaluate(&self.runs[run], split, cache)))
    }

    fn evaluate(&self, run: &Run, split: &Split, cache: &Cache) -> Result<Record> {
        let (data, Split { training, gallery, .. }) = (self.data, split);
        let known = KnownSamples { cache, subjects: &data.labels, training, gallery, copies: &[] };
        let recognizer = data.fit(&run.recipe, known, training)?;
        let describe = |samples: &[usize]| {
            let templates = recognizer.templates(cache.select(samples))?;
            Ok(Described { samples: samples.to_vec(), templates, faceless: data.faceless_among(samples) })
        };
        let folds = data.divide(split.clone(), &run.division)?;
        let mut card = Scorecard::new(run, data, self.scores, folds.len());
        card.add(&folds, &recognizer, &describe(gallery)?, Describer { describe: &describe, block_size: usize::MAX })?;
        card.finish()
    }

    pub(super) fn end(&self, run: usize, outcome: Result<Record>) -> Result<()> {
        let failed = |error| Entry::Failed(format!("{error:#}"));
        (self.finish)(run, outcome.map_or_else(failed, |record| Entry::Finished(record.into())))
    }
}
