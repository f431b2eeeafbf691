//! Taking a plan to its result folder.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;

use crate::problem::{refuse, say, tell};
use crate::report::results::Results;
use crate::report::sheet::Cells;
use crate::report::{Report, SHOWN_ROWS, Written, provenance, timings};
use crate::spec::plan::Plan;
use crate::sweep::Sweep;
use crate::sweep::data::Data;
use crate::sweep::folder::ResultFolder;
use crate::sweep::ledger::{Ledger, written_in};
use crate::sweep::scores::{Format, ScoreFiles};
use crate::sweep::store::{self, Store};

pub const README: &str = "README.md";

/// A plan whose tables, charts and claims have been checked.
pub struct Job<'a> {
    pub plan: &'a Plan,
    report: Report<'a>,
    races: Vec<timings::Race<'a>>,
}

/// The folder above, if this is the paper's result folder, whose page goes there.
pub fn front_page<'a>(plan: &Plan, folder: &'a Path) -> Option<&'a Path> {
    folder
        .parent()
        .filter(|above| folder.ends_with("paper") && (plan.spec.is_paper() || written_in(above).contains(README)))
}

impl<'a> Job<'a> {
    pub fn new(plan: &'a Plan) -> Result<Self> {
        Ok(Self { plan, report: Report::new(plan)?, races: timings::races(plan)? })
    }

    pub fn without_timings(self) -> Self {
        Self { races: Vec::new(), ..self }
    }

    /// Checks the data, and shows each set of samples to `visit` with its runs.
    pub fn check(&self, data: &'a Path, mut visit: impl FnMut(&Data, &[usize]) -> Result<()>) -> Result<Sweep<'a>> {
        // The store will need this hash, and listing the data keeps only one thread busy.
        rayon::spawn(|| drop(store::build()));
        let columns = self.report.probe_columns();
        Sweep::check(self.plan, data, |data, runs| {
            columns.iter().try_for_each(|column| data.dataset.column(&format!("probe.{column}"), column).map(drop))?;
            visit(data, runs)
        })
    }

    /// Computes what is missing, or with `force` everything, and writes the results.
    pub fn run(&self, mut sweep: Sweep, folder: &ResultFolder, force: bool, formats: &[Format]) -> Result<Written> {
        let ledger = folder.ledger(&folder.path);
        self.report.reserve(&ledger)?;
        // Scores are too many to store, so asking for them means computing them.
        let scores = ScoreFiles::new(formats, folder.store.drafts());
        let summary =
            sweep.run(&folder.store, &vec![true; self.plan.runs.len()], force || !formats.is_empty(), &scores)?;
        scores.into_drafts().into_iter().try_for_each(|(name, draft)| ledger.add(&name, draft))?;
        let written = self.publish(&sweep, folder, ledger, summary.computed > 0)?;
        tell(summary);
        Ok(written)
    }

    /// Writes the results of a sweep whose runs are all stored.
    pub fn publish(&self, sweep: &Sweep, folder: &ResultFolder, ledger: Ledger, timed: bool) -> Result<Written> {
        let (plan, stopwatch) = (self.plan, &sweep.stopwatch);
        let mut written = stopwatch.time("report", 1, || self.write(folder, &folder.store, &sweep.keys, &ledger))?;
        if timed && written.failures.is_empty() {
            written.timings = timings::measure(plan, &self.races, sweep.folder, stopwatch)?;
        }
        let mut laps = Cells::new(["stage", "items", "seconds"]);
        laps.rows = stopwatch
            .laps()
            .into_iter()
            .map(|lap| vec![lap.stage, lap.items.to_string(), format!("{:.6}", lap.seconds)])
            .collect();
        laps.save(&ledger, "timings", plan.is_synthetic())?;
        ledger.put("provenance.json", provenance::describe(sweep)?)?;

        let runs = plan.runs.iter().map(|run| run.id.clone()).zip(sweep.keys.clone()).collect();
        let earlier = Store::last_written(&folder.path)
            .ok()
            .filter(|(store, _)| store.is_build(&folder.store))
            .map(|(_, index)| index.runs)
            .unwrap_or_default();
        let still_true =
            |id: &str| earlier.get(id).is_some_and(|key| Some(key) == std::collections::BTreeMap::get(&runs, id));
        ledger.commit(|name| ScoreFiles::run_of(name).is_some_and(still_true))?;
        folder.store.seal(&plan.spec.overrides, &plan.catalogue, runs)?;
        Ok(written)
    }

    /// Stages every file that follows from the stored runs.
    pub fn write(&self, folder: &ResultFolder, store: &Store, keys: &[String], ledger: &Ledger) -> Result<Written> {
        let written = self.report.write(&Results::new(self.plan, store, keys), ledger)?;
        match front_page(self.plan, &folder.path)
            .map(|above| folder.ledger(above))
            .filter(|above| above.reserve(README).is_ok())
        {
            Some(above) => {
                above.put(README, written.readme(self.plan, "paper/"))?;
                above.commit(|_| true)?;
            }
            None => ledger.put(README, written.readme(self.plan, ""))?,
        }
        Ok(written)
    }
}

/// Prints the tables, and fails if any run did.
pub fn show(written: &Written, folder: &Path) -> Result<()> {
    say!(
        "{}",
        written.sheets.iter().chain(&written.timings).map(|sheet| sheet.terminal(SHOWN_ROWS) + "\n\n").join("")
            + &format!("Results are in {}", folder.display())
    );
    refuse("the sweep", &written.failures)
}
