//! One run of a spec, fitted, for the commands that look inside it.

use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;
use perifuse::Recognizer;
use perifuse::matching::{Candidate, Gallery};
use perifuse::pipeline::{Cache, Calibration};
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
    pub spec: PathBuf,
    #[command(flatten)]
    overrides: Overrides,
    /// Which of the spec's runs, by its id in runs.csv or --dry-run
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// Only the runs of the sweep with this label
    #[arg(long, value_name = "LABEL", conflicts_with = "run")]
    label: Option<String>,
}

impl RunChoice {
    /// Whether anything but the path was given.
    pub fn narrows(&self) -> bool {
        self.run.is_some() || self.label.is_some() || !self.overrides.set.is_empty()
    }

    fn candidates<'a>(&self, plan: &'a Plan) -> Result<Vec<&'a Run>> {
        let Some(label) = self.label.as_deref() else { return Ok(plan.runs.iter().collect()) };
        let labelled = plan.members.iter().filter(|member| member.label == Some(label)).map(|member| member.run);
        let runs = labelled.unique().map(|run| &plan.runs[run]).collect_vec();
        if runs.is_empty() {
            let labels = plan.members.iter().filter_map(|member| member.label).unique();
            return Err(usage!("--label: {} has no sweep `{label}`{}", self.spec.display(), suggest(label, labels)));
        }
        Ok(runs)
    }

    /// Of several runs, one must be named, unless `any` will do.
    pub fn pick(&self, any: bool) -> Result<(Plan, Run)> {
        let plan = self.overrides.plan(&self.spec)?;
        let runs = self.candidates(&plan)?;
        let (spec, count) = (self.spec.display(), runs.len());
        let run = match &self.run {
            Some(id) => plan.runs.iter().find(|run| run.id == *id).ok_or_else(|| {
                usage!("--run: {spec} has no run `{id}`{}", suggest(id, plan.runs.iter().map(|run| &run.id)))
            })?,
            None if count == 1 => runs[0],
            None if any => {
                // The first of those that show the most.
                let run = runs.iter().copied().rev().max_by_key(|run| run.recipe.views.len()).unwrap_or(runs[0]);
                let (id, settings) = (&run.id, run.describe_for_reader());
                notice(format!("of the {count} runs, this is {id} ({settings}); --run or --set picks another"));
                run
            }
            None => {
                let keys = plan.varying(runs.iter().copied()).iter().map(|key| format!("`{key}`")).join(", ");
                let way_on = format!("fix {keys} with --set, or name a run with --run or --label");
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

    pub fn calibrate(&self) -> Result<Calibration> {
        Ok(Calibration::new(&self.run.recipe, self.data.known(&self.split, &self.cache))?)
    }

    /// Searches for each of the split's probes. `visit` gets the sample and its candidates.
    pub fn probe(
        &self,
        recognizer: &Recognizer,
        gallery: &Gallery,
        mut visit: impl FnMut(usize, &[Candidate]),
    ) -> Result<()> {
        let probes = recognizer.templates(self.cache.select(&self.split.probes))?;
        self.data.probe(&self.split, gallery, &probes, |probe, candidates| {
            visit(self.split.probes[probe], candidates);
            Ok(())
        })
    }
}
