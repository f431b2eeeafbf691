//! One run of a spec, fitted, for the commands that look inside it.

use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;
use perifuse::Recognizer;
use perifuse::matching::{Candidate, Gallery};
use perifuse::pipeline::Cache;
use perifuse::protocol::Split;

use super::options::{Options, Overrides};
use crate::dataset::crops::Crops;
use crate::problem::{notice, usage};
use crate::spec::plan::Plan;
use crate::spec::run::Run;
use crate::sweep::data::Data;
use perifuse::wording::suggest;

#[derive(clap::Args)]
pub struct RunChoice {
    spec: PathBuf,
    #[command(flatten)]
    overrides: Overrides,
    /// Which of the spec's runs, by its id in runs.csv or --dry-run
    #[arg(long, value_name = "ID")]
    run: Option<String>,
}

impl RunChoice {
    /// Of several runs, one must be named, unless `any` will do.
    pub fn pick(&self, any: bool) -> Result<(Plan, Run)> {
        let plan = self.overrides.plan(&self.spec)?;
        let (spec, count) = (self.spec.display(), plan.runs.len());
        let run = match &self.run {
            Some(id) => plan.runs.iter().find(|run| run.id == *id).ok_or_else(|| {
                usage!("--run: {spec} has no run `{id}`{}", suggest(id, plan.runs.iter().map(|run| &run.id)))
            })?,
            None if count == 1 => &plan.runs[0],
            None if any => {
                // The first of those that show the most.
                let run = plan.runs.iter().rev().max_by_key(|run| run.recipe.views.len()).unwrap_or(&plan.runs[0]);
                let (id, settings) = (&run.id, run.describe_for_reader());
                notice(format!("of the {count} runs, this is {id} ({settings}); --run or --set picks another"));
                run
            }
            None => {
                let keys = plan.varying(plan.runs.iter()).iter().map(|key| format!("`{key}`")).join(", ");
                let way_on = format!("fix {keys} with --set, or name a run with --run");
                return Err(usage!("{spec} has {count} runs, and this command needs one; {way_on}"));
            }
        };
        let run = run.clone();
        Ok((plan, run))
    }
}

pub struct OneRun {
    pub run: Run,
    pub data: Data,
    pub split: Split,
    pub crops: Crops,
    /// Of all the data's samples. It keeps their features, so the recognizer can take new samples too.
    pub cache: Cache,
}

impl OneRun {
    pub fn load(run: Run, options: &Options) -> Result<Self> {
        let data = Data::load(&[&run], &options.data())?;
        let (split, crops) = (data.split(&run.protocol)?, data.cut(&run.cuts())?);
        let cache = Cache::new(data.inputs(&crops)?);
        Ok(Self { run, data, split, crops, cache })
    }

    pub fn enrol(&self) -> Result<(Recognizer, Gallery)> {
        self.data.enrol(&self.run.recipe, &self.split, &self.cache)
    }

    /// Searches for each of the split's probes. `visit` gets the sample and its candidates.
    pub fn probe(
        &self,
        recognizer: &Recognizer,
        gallery: &Gallery,
        mut visit: impl FnMut(usize, &[Candidate]),
    ) -> Result<()> {
        gallery.search(
            &recognizer.templates(self.cache.select(&self.split.probes))?,
            |probe, image| self.split.allows(probe, image),
            |probe, candidates| {
                visit(self.split.probes[probe], candidates);
                Ok(())
            },
        )
    }
}
