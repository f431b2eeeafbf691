use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;

use super::job::{Job, show};
use super::options::{Options, Overrides};
use crate::spec::Spec;
use crate::spec::plan::Plan;
use crate::sweep::folder::{self, ResultFolder};
use crate::sweep::scores;
use crate::sweep::store::Store;

#[derive(clap::Args)]
pub struct Args {
    /// Specs, or their result folders
    #[arg(required = true, value_name = "SPEC")]
    targets: Vec<PathBuf>,
    #[command(flatten)]
    overrides: Overrides,
}

impl Args {
    pub fn run(self, options: &Options) -> Result<()> {
        self.targets.iter().try_for_each(|target| self.redraw(target, options))
    }

    fn redraw(&self, target: &Path, options: &Options) -> Result<()> {
        let path = if target.is_dir() {
            target.into()
        } else {
            folder::locate(&Spec::load(target, &self.overrides.set)?, options.out.as_deref())
        };
        let (_, index) = Store::last_written(&path)?;
        let overrides = if self.overrides.set.is_empty() { &index.overrides } else { &self.overrides.set };
        let spec = if target.is_dir() { folder::spec_of(&path, overrides)? } else { Spec::load(target, overrides)? };
        let folder = ResultFolder::at(path, &spec, false)?;
        // Read again, now that no other process can be writing it.
        let (store, index) = Store::last_written(&folder.path)?;
        let plan = Plan::as_stored(spec, index.catalogue)?;
        let key = |run: &crate::spec::run::Run| {
            let advice = || {
                format!(
                    "{} holds no run with {}; `xp run` computes what is missing",
                    folder.path.display(),
                    run.describe_for_reader()
                )
            };
            index.runs.get(&run.id).cloned().with_context(advice)
        };
        let (keys, ledger): (Vec<_>, _) = (plan.runs.iter().map(key).try_collect()?, folder.ledger(&folder.path));
        let written = Job::new(&plan)?.write(&folder, &store, &keys, &ledger)?;
        ledger.commit(|name| ["timings.csv", "provenance.json"].contains(&name) || name.starts_with(scores::FOLDER))?;
        show(&written, &folder.path)
    }
}
