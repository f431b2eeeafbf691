//! Stored runs, as the reports read them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::chosen::Chosen;
use super::measures::Measured;
use crate::spec::plan::Plan;
use crate::sweep::record::Listing;
use crate::sweep::store::{Entry, Store};

pub struct Results<'a> {
    pub plan: &'a Plan,
    store: &'a Store,
    keys: &'a [String],
    /// The few listings that were read last.
    listings: Mutex<HashMap<String, Arc<Listing>>>,
    /// These count as runs after the plan's own. Each has the run that each fold chose, or why there is none.
    chosen: Vec<(&'a Chosen, Result<Vec<usize>, String>)>,
}

impl<'a> Results<'a> {
    pub fn new(plan: &'a Plan, store: &'a Store, keys: &'a [String]) -> Self {
        Self { plan, store, keys, listings: Mutex::default(), chosen: Vec::new() }
    }

    pub fn with_chosen(self, chosen: &'a [Chosen]) -> Result<Self> {
        let chosen = chosen.iter().map(|chosen| chosen.pick(&self).map(|picks| (chosen, picks))).try_collect()?;
        Ok(Self { chosen, ..self })
    }

    pub fn choices(&self) -> &[(&Chosen, Result<Vec<usize>, String>)] {
        &self.chosen
    }

    fn outcome_of_choice(&self, choice: usize) -> Result<Result<Measured, String>> {
        match &self.chosen[choice].1 {
            Err(cause) => Ok(Err(cause.clone())),
            Ok(picks) if picks.iter().all_equal() => self.outcome(picks[0]),
            Ok(picks) => Ok(Ok(Measured::of_folds(&self.all(picks)?.context("a chosen run has failed")?))),
        }
    }

    /// A run's results, or why it failed. They are read anew each time, so memory stays flat.
    pub fn outcome(&self, run: usize) -> Result<Result<Measured, String>> {
        if let Some(choice) = run.checked_sub(self.plan.runs.len()) {
            return self.outcome_of_choice(choice);
        }
        let damaged = || {
            format!(
                "the stored results of run {} cannot be used; run the spec again with --force",
                self.plan.runs[run].id
            )
        };
        let record = match self.store.get(&self.keys[run]).with_context(damaged)? {
            Entry::Finished(record) => record,
            Entry::Failed(message) => return Ok(Err(message)),
        };
        let mut listings = self.listings.lock().expect("no holder panics");
        if !listings.contains_key(&record.listing) {
            if listings.len() > 16 {
                listings.clear();
            }
            listings.insert(record.listing.clone(), self.store.listing(&record.listing).with_context(damaged)?.into());
        }
        let listing = listings[&record.listing].clone();
        ensure!(record.fits(&listing), damaged());
        Ok(Ok(Measured::new(*record, listing)))
    }

    /// The results of all these runs, or none if one failed.
    pub fn all(&self, runs: &[usize]) -> Result<Option<Vec<Measured>>> {
        runs.iter().map(|&run| Ok(self.outcome(run)?.ok())).collect()
    }
}
