use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;
use perifuse::protocol::{Fold, Split};

use super::job::{Job, show};
use super::options::{Options, Overrides};
use crate::dataset::{Source, muct};
use crate::problem::{notice, refuse, say, tell};
use crate::report::results::Results;
use crate::report::sheet::{Cells, Sheet};
use crate::spec::plan::Plan;
use crate::sweep::Sweep;
use crate::sweep::data::Data;
use crate::sweep::folder::ResultFolder;
use crate::sweep::scores::{Format, ScoreFiles};
use crate::sweep::shard::{self, Receipt, Shard};

#[derive(clap::Args)]
pub struct Args {
    #[arg(required = true, value_name = "SPEC")]
    specs: Vec<PathBuf>,
    #[command(flatten)]
    overrides: Overrides,
    /// Check the spec and its data, list the runs, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Compute stored runs again
    #[arg(long)]
    force: bool,
    /// Also write each run's scores under scores/, for this tool
    #[arg(long, value_name = "FORMAT", value_delimiter = ',', conflicts_with = "shard", ignore_case = true)]
    scores: Vec<Format>,
    /// Compute only share K of N, for `xp merge` to join
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
}

impl Args {
    pub fn run(self, options: &Options) -> Result<()> {
        let plans: Vec<_> = self.specs.iter().map(|spec| self.overrides.plan(spec)).try_collect()?;
        let (jobs, data): (Vec<_>, _) = (plans.iter().map(Job::new).try_collect()?, options.data());
        if self.dry_run {
            return jobs.iter().try_for_each(|job| dry_run(job, &data, self.shard));
        }
        let sweeps: Vec<_> = jobs.iter().map(|job| job.check(&data, |_, _| Ok(()))).try_collect()?;
        let run = |(job, sweep): (&Job, Sweep)| {
            let folder =
                ResultFolder::open(&job.plan.spec, options.out.as_deref(), self.shard.is_some(), &sweep.footprint)?;
            match self.shard {
                Some(shard) => run_shard(sweep, &folder, shard, self.force),
                None => show(&job.run(sweep, &folder, self.force, &self.scores)?, &folder.path),
            }
        };
        // One spec's failure does not stop the next.
        let mut errors = jobs.iter().zip(sweeps).map(run).filter_map(Result::err).collect_vec();
        let last = errors.pop();
        errors.iter().for_each(|error| tell(format_args!("error: {error:#}")));
        last.map_or(Ok(()), Err)
    }
}

fn share_of(plan: &Plan, shard: Shard) -> Vec<bool> {
    shard::assign(plan, shard.count).into_iter().map(|index| index == shard.index).collect()
}

fn run_shard(mut sweep: Sweep, folder: &ResultFolder, shard: Shard, force: bool) -> Result<()> {
    let wanted = share_of(sweep.plan, shard);
    tell(sweep.run(&folder.store, &wanted, &vec![force; wanted.len()], &ScoreFiles::default())?);
    Receipt::new(&sweep, shard)?.save(&folder.store)?;
    say!("Shard {shard} is stored in {}; `xp merge` writes the results", folder.path.display());
    let results = Results::new(sweep.plan, &folder.store, &sweep.keys);
    let failure = |run: usize| Ok(results.outcome(run)?.err().map(|cause| sweep.plan.runs[run].failure(&cause)));
    refuse(
        "the shard",
        &wanted.iter().positions(|&wanted| wanted).map(failure).flatten_ok().collect::<Result<Vec<_>>>()?,
    )
}

fn describe_data(plan: &Plan, data: &Data, runs: &[usize]) -> Result<()> {
    let subjects = data.roster.by_subject();
    let (fewest, most) = subjects.iter().map(Vec::len).minmax().into_option().unwrap_or_default();
    let each = if fewest == most { most.to_string() } else { format!("{fewest} to {most}") };
    let metadata = if data.dataset.columns.is_empty() {
        String::new()
    } else {
        format!("; metadata: {}", data.dataset.columns.join(", "))
    };
    say!("{}: {} subjects, {} images ({each} each){metadata}", data.dataset.name, subjects.len(), data.labels.len());
    let sizes = |split: &Split| match split.is_paired() {
        true => format!("{} pairs", split.probes.len()),
        false => format!("{} gallery, {} probes", split.gallery.len(), split.probes.len()),
    };
    let mut lines = Vec::new();
    for run in runs.iter().map(|&run| &plan.runs[run]).unique_by(|run| run.folds_key()) {
        for Fold { development, evaluation } in data.folds(run)? {
            let training = if run.is_paired() && !run.recipe.learns() { 0 } else { evaluation.training.len() };
            let development =
                development.map(|split| format!("; for development, {}", sizes(&split))).unwrap_or_default();
            lines.push(format!("  split: {training} training, {}{development}", sizes(&evaluation)));
        }
    }
    lines.iter().unique().for_each(|line| say!("{line}"));
    Ok(())
}

fn dry_run(job: &Job, data: &Path, shard: Option<Shard>) -> Result<()> {
    let plan = job.plan;
    let is_absent = |source: &Source| {
        *source == Source::Muct && !muct::is_present(&data.join("muct"))
            || *source == Source::Orl && !data.join("orl").is_dir()
    };
    match plan.runs.iter().map(|run| &run.selection.source).find(|source| is_absent(source)) {
        Some(source) => notice(format!("{} is not in {}, so the data was not checked", source.name(), data.display())),
        None => drop(job.check(data, |data, runs| {
            data.check_images(runs.iter().map(|&run| &plan.runs[run]))?;
            describe_data(plan, data, runs)
        })?),
    }
    let (keys, wanted) = (plan.varying(plan.runs.iter()), shard.map(|shard| share_of(plan, shard)));
    let mut shown = Cells::new(["run".to_owned()].into_iter().chain(keys.iter().map(ToString::to_string)));
    for (_, run) in
        plan.runs.iter().enumerate().filter(|(index, _)| wanted.as_ref().is_none_or(|wanted| wanted[*index]))
    {
        shown.rows.push(
            [run.id.clone()].into_iter().chain(keys.iter().map(|&key| run.value(key).unwrap_or("").into())).collect(),
        );
    }
    let title = format!(
        "{}: {} run{}",
        plan.spec.path.display(),
        shown.rows.len(),
        if shown.rows.len() == 1 { "" } else { "s" }
    );
    say!("{}", Sheet { title, shown, word_columns: usize::MAX, ..Sheet::default() }.terminal(usize::MAX));
    Ok(())
}
