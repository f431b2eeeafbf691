use anyhow::Result;

use super::fetch::Mirror;
use super::job::{Job, show};
use super::options::{Options, Overrides};
use crate::dataset::{Source, muct};
use crate::spec::Spec;
use crate::spec::plan::Plan;
use crate::sweep::folder::ResultFolder;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    mirror: Mirror,
}

impl Args {
    pub fn run(self, options: &Options) -> Result<()> {
        let (plan, data) = (Plan::new(Spec::paper(&self.overrides.set)?)?, options.data());
        let job = Job::new(&plan)?;
        if plan.runs.iter().any(|run| run.selection.source == Source::Muct) && !muct::is_present(&data.join("muct")) {
            self.mirror.fetch(&data, None)?;
        }
        let sweep = job.check(&data, |_, _| Ok(()))?;
        let folder = ResultFolder::open(&plan.spec, options.out.as_deref(), false, &sweep.footprint)?;
        show(&job.run(sweep, &folder, true, &[])?, &folder.path)
    }
}
