use std::path::PathBuf;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::job::{Job, README, front_page};
use super::options::{Options, Overrides};
use crate::problem::say;
use crate::report::compare::{self, TOLERANCE};
use crate::spec::Spec;
use crate::spec::plan::Plan;
use crate::sweep::folder::{self, ResultFolder};
use crate::sweep::ledger::{LEDGER, written_in};

#[derive(clap::Args)]
pub struct Args {
    /// [default: the paper's]
    #[arg(value_name = "SPEC")]
    specs: Vec<PathBuf>,
    #[command(flatten)]
    overrides: Overrides,
}

/// How a fresh run differs from the result folder, which is only read.
fn differences(job: &Job, options: &Options) -> Result<Vec<String>> {
    let (plan, data) = (job.plan, options.data());
    let kept = folder::locate(&plan.spec, options.out.as_deref());
    ensure!(
        kept.join("runs.csv").is_file(),
        "{} holds no results to verify; run the spec first, or name their folder with --out",
        kept.display()
    );
    let sweep = job.check(&data, |_, _| Ok(()))?;
    let scratch = tempfile::tempdir()?;
    let above = front_page(plan, &kept).filter(|above| written_in(above).contains(README));
    if let Some(above) = above {
        // So that the fresh page goes where the kept one is.
        std::fs::copy(above.join(LEDGER), scratch.path().join(LEDGER))?;
    }
    let fresh =
        ResultFolder::at(scratch.path().join(if above.is_some() { "paper" } else { "fresh" }), &plan.spec, false)?;
    let written = job.run(sweep, &fresh, true, &[])?;

    let mut lines = compare::folders([&kept, &fresh.path], [&kept.to_string_lossy(), "the fresh run"])?;
    if let Some(above) = above {
        lines.extend(
            compare::text([&above.join(README), &scratch.path().join(README)])?
                .iter()
                .map(|line| format!("../{README}: {line}")),
        );
    }
    lines.extend(written.failures);
    if lines.is_empty() {
        say!(
            "{}: a fresh run gives the same results (runs: {}; counts exactly, rates within {TOLERANCE} points)",
            kept.display(),
            plan.runs.len()
        );
    } else {
        say!("{} differs from a fresh run (stored -> fresh):\n  {}", kept.display(), lines.join("\n  "));
    }
    Ok(lines)
}

impl Args {
    pub fn run(self, options: &Options) -> Result<()> {
        let plans: Vec<_> = match &self.specs[..] {
            [] => vec![Plan::new(Spec::paper(&self.overrides.set)?)?],
            specs => specs.iter().map(|spec| self.overrides.plan(spec)).try_collect()?,
        };
        let jobs: Vec<_> = plans.iter().map(Job::new).map_ok(Job::without_timings).try_collect()?;
        let count: usize =
            jobs.iter().map(|job| differences(job, options)).map_ok(|lines| lines.len()).sum::<Result<_>>()?;
        ensure!(count == 0, "the results do not verify; differences: {count}");
        Ok(())
    }
}
