//! Running a plan: its data, its shared stages, and the store of finished runs.

mod batches;
mod collector;
pub mod data;
mod execute;
pub mod folder;
pub mod folds;
pub mod footprint;
pub mod ledger;
pub mod memory;
pub mod photos;
pub mod record;
mod scorecard;
pub mod scores;
pub mod search;
pub mod shard;
pub mod stopwatch;
pub mod store;
mod stream;
pub mod timings;

use std::path::Path;
use std::sync::Mutex;

use anyhow::{Result, bail};
use rayon::prelude::*;

use crate::progress;
use crate::spec::plan::Plan;
use data::Data;
use footprint::Footprint;
use record::Listing;
use scores::ScoreFiles;
use stopwatch::Stopwatch;
use store::{Entry, Store};

/// The runs that work on the same samples.
struct Group {
    runs: Vec<usize>,
    /// Only the first group's is kept between checking and running, so memory does not grow with
    /// the number of groups.
    data: Option<Data>,
    fingerprint: String,
}

/// A plan whose data has been checked.
pub struct Sweep<'a> {
    pub plan: &'a Plan,
    /// The data folder.
    pub folder: &'a Path,
    groups: Vec<Group>,
    /// Each run's name in the store.
    pub keys: Vec<String>,
    pub footprint: Footprint,
    pub stopwatch: Stopwatch,
}

#[derive(Debug, Default)]
pub struct Summary {
    pub computed: usize,
    pub reused: usize,
}

impl std::fmt::Display for Summary {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} computed, {} reused", self.computed, self.reused)
    }
}

impl<'a> Sweep<'a> {
    /// Loads and checks every data set and split in the data folder, and shows each to `visit`.
    pub fn check(
        plan: &'a Plan,
        folder: &'a Path,
        mut visit: impl FnMut(&Data, &[usize]) -> Result<()>,
    ) -> Result<Self> {
        let mut sweep = Self {
            plan,
            folder,
            groups: Vec::new(),
            keys: vec![String::new(); plan.runs.len()],
            footprint: Footprint::default(),
            stopwatch: Stopwatch::default(),
        };
        for runs in batches::group_by(0..plan.runs.len(), |&run| &plan.runs[run].selection) {
            let data = sweep.stopwatch.time("read and check", 1, || {
                Data::load(&runs.iter().map(|&run| &plan.runs[run]).collect::<Vec<_>>(), folder)
            })?;
            visit(&data, &runs)?;
            sweep.footprint.add(&data.footprint);
            runs.iter().for_each(|&run| sweep.keys[run] = data.key_of(&plan.runs[run]));
            sweep.groups.push(Group {
                runs,
                fingerprint: data.fingerprint.clone(),
                data: sweep.groups.is_empty().then_some(data),
            });
        }
        Ok(sweep)
    }

    pub fn fingerprints(&self) -> Vec<&str> {
        self.groups.iter().map(|group| group.fingerprint.as_str()).collect()
    }

    /// Computes and stores the `wanted` runs that the store lacks, and those of them that are `forced`.
    pub fn run(&mut self, store: &Store, wanted: &[bool], forced: &[bool], scores: &ScoreFiles) -> Result<Summary> {
        let is_missing = |run: usize| wanted[run] && (forced[run] || !store.has_finished(&self.keys[run]));
        let missing: Vec<bool> = (0..self.keys.len()).into_par_iter().map(is_missing).collect();
        let computed = missing.iter().filter(|&&missing| missing).count();
        let progress = Mutex::new(None);
        for group in &mut self.groups {
            let runs: Vec<_> = group.runs.iter().copied().filter(|&run| missing[run]).collect();
            if runs.is_empty() && store.listing(&group.fingerprint).is_ok() {
                continue;
            }
            let data = match group.data.take() {
                Some(data) => data,
                None => {
                    Data::load(&group.runs.iter().map(|&run| &self.plan.runs[run]).collect::<Vec<_>>(), self.folder)?
                }
            };
            if group.runs.iter().any(|&run| data.key_of(&self.plan.runs[run]) != self.keys[run]) {
                bail!("{} changed while the sweep was running", data.dataset.name);
            }
            store.put_listing(&data.fingerprint, &Listing::of(&data.dataset))?;
            let finish = |run: usize, entry: Entry| {
                progress
                    .lock()
                    .expect("no holder panics")
                    .get_or_insert_with(|| progress::steps("runs", computed))
                    .inc(1);
                store.put(&self.keys[run], &entry)
            };
            execute::Executor {
                runs: &self.plan.runs,
                data: &data,
                stopwatch: &self.stopwatch,
                scores,
                finish: &finish,
            }
            .run(&runs)?;
        }
        Ok(Summary { computed, reused: wanted.iter().filter(|&&wanted| wanted).count() - computed })
    }
}
