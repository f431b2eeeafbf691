//! Taking a plan to its result folder.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;

use crate::problem::{notice, refuse, say, tell};
use crate::report::sheet::Cells;
use crate::report::{OTHERS, Report, SHOWN_ROWS, Written, provenance, timings};
use crate::spec::plan::Plan;
use crate::spec::run::Run;
use crate::sweep::Sweep;
use crate::sweep::data::Data;
use crate::sweep::folder::ResultFolder;
use crate::sweep::ledger::{Ledger, written_in};
use crate::sweep::scores::{self, Format, ScoreFiles};
use crate::sweep::store::Store;
use crate::text::markdown;

pub const README: &str = "README.md";

/// A plan whose tables, charts and claims have been checked.
pub struct Job<'a> {
    pub plan: &'a Plan,
    report: Report<'a>,
}

/// The folder above, if this is the paper's result folder, whose page goes there.
pub fn front_page<'a>(plan: &Plan, folder: &'a Path) -> Option<&'a Path> {
    folder
        .parent()
        .filter(|above| folder.ends_with("paper") && (plan.spec.is_paper() || written_in(above).contains(README)))
}

/// A section that links to the pages of the result folders beside this one. Trials with `--set` have none.
fn links_to_neighbours(folder: &Path) -> String {
    let link = |path: std::path::PathBuf| {
        let is_plain = |name: &&str| name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
        let name = path
            .file_name()?
            .to_str()
            .filter(is_plain)
            .filter(|_| path != folder && written_in(&path).contains("runs.csv"))?;
        let page = std::fs::read_to_string(path.join(README)).ok()?;
        // The heading is Markdown already.
        Some(format!("- [{}]({name}/{README}): {}\n", markdown(name), page.lines().next()?.strip_prefix("# ")?))
    };
    let neighbours = folder.parent().and_then(|above| above.read_dir().ok()).into_iter().flatten().flatten();
    let links = neighbours.filter_map(|entry| link(entry.path())).sorted().join("");
    if links.is_empty() { links } else { format!("\n{OTHERS}\n\n{links}") }
}

/// For each run, whether the folder has score files of it that came from other data or another build.
fn outdated_scores(sweep: &Sweep, folder: &ResultFolder, scores: &ScoreFiles) -> Vec<bool> {
    let last = Store::last_written(&folder.path).ok().filter(|(store, _)| store.is_build(&folder.store));
    let last_keys = last.map(|(_, index)| index.runs).unwrap_or_default();
    let is_outdated =
        |(run, key): (&Run, &String)| last_keys.get(&run.id) != Some(key) && !scores.formats_of(run).is_empty();
    sweep.plan.runs.iter().zip(&sweep.keys).map(is_outdated).collect()
}

impl<'a> Job<'a> {
    pub fn new(plan: &'a Plan) -> Result<Self> {
        Ok(Self { plan, report: Report::new(plan)? })
    }

    pub fn without_timings(mut self) -> Self {
        self.report.races.clear();
        self
    }

    /// Checks the data, and shows each set of samples to `visit` with its runs.
    pub fn check(&self, data: &'a Path, mut visit: impl FnMut(&Data, &[usize]) -> Result<()>) -> Result<Sweep<'a>> {
        // The store will need this hash, and listing the data keeps only one thread busy.
        rayon::spawn(|| drop(crate::files::build()));
        let breakdowns = self.report.breakdowns();
        Sweep::check(self.plan, data, |data, runs| {
            breakdowns.iter().try_for_each(|breakdown| breakdown.check(&data.roster))?;
            visit(data, runs)
        })
    }

    /// Computes what is missing, or with `force` everything, and writes the results.
    pub fn run(&self, mut sweep: Sweep, folder: &ResultFolder, force: bool, formats: &[Format]) -> Result<Written> {
        let ledger = folder.ledger(&folder.path);
        self.report.reserve(&ledger)?;
        let scores = ScoreFiles::new(formats, &ledger, folder.store.drafts());
        // Scores are too many to store, so asking for them means computing them.
        let all = vec![true; self.plan.runs.len()];
        let forced = if force || !formats.is_empty() { all.clone() } else { outdated_scores(&sweep, folder, &scores) };
        let summary = sweep.run(&folder.store, &all, &forced, &scores)?;
        let written = self.publish(&sweep, folder, ledger, scores, summary.computed > 0)?;
        tell(summary);
        Ok(written)
    }

    /// Writes the results of a sweep whose runs are all stored.
    pub fn merge(&self, mut sweep: Sweep, folder: &ResultFolder) -> Result<Written> {
        let ledger = folder.ledger(&folder.path);
        let scores = ScoreFiles::new(&[], &ledger, folder.store.drafts());
        let outdated = outdated_scores(&sweep, folder, &scores);
        if outdated.contains(&true) {
            sweep.run(&folder.store, &outdated, &outdated, &scores)?;
        }
        self.publish(&sweep, folder, ledger, scores, false)
    }

    fn publish(
        &self,
        sweep: &Sweep,
        folder: &ResultFolder,
        ledger: Ledger,
        scores: ScoreFiles,
        timed: bool,
    ) -> Result<Written> {
        scores.into_drafts().into_iter().try_for_each(|(name, draft)| ledger.add(&name, draft))?;
        let (plan, stopwatch) = (self.plan, &sweep.stopwatch);
        let mut written = stopwatch.time("report", 1, || self.write(folder, &folder.store, &sweep.keys, &ledger))?;
        let races = &self.report.races;
        if timed && written.failures.is_empty() && !races.is_empty() {
            let times = crate::sweep::timings::measure(races, sweep.folder)?;
            written.timings = Some(timings::sheet(plan, races, &times, stopwatch));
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
        ledger.commit(|name| name.starts_with(scores::FOLDER))?;
        folder.store.seal(&plan.spec.overrides, &plan.catalogue, runs)?;
        Ok(written)
    }

    /// Stages every file that follows from the stored runs.
    pub fn write(&self, folder: &ResultFolder, store: &Store, keys: &[String], ledger: &Ledger) -> Result<Written> {
        let written = self.report.write(store, keys, ledger)?;
        match front_page(self.plan, &folder.path)
            .map(|above| folder.ledger(above))
            .filter(|above| above.reserve(README).is_ok())
        {
            Some(above) => {
                above.put(README, written.readme(self.plan, "paper/") + &links_to_neighbours(&folder.path))?;
                // The page must not be replaced unless its tables are.
                ledger.check_edits()?;
                above.commit(|_| true)?;
            }
            None => ledger.put(README, written.readme(self.plan, ""))?,
        }
        Ok(written)
    }
}

/// Prints the tables and the notices, and fails if any run did.
pub fn show(written: &Written, folder: &Path) -> Result<()> {
    say!(
        "{}",
        written.sheets.iter().chain(&written.timings).map(|sheet| sheet.terminal(SHOWN_ROWS) + "\n\n").join("")
            + &format!("Results are in {}", folder.display())
    );
    written.notices.iter().for_each(|found| notice(found.text.clone()));
    refuse("the sweep", &written.failures)
}
