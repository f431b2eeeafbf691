//! One run of a spec, fitted, for the commands that look inside it.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;
use perifuse::Recognizer;
use perifuse::fusion::{Combination, Rule, ScoreScaling};
use perifuse::matching::Candidate;
use perifuse::pipeline::{Cache, Calibration, KnownSamples, SampleCopy, Samples};
use perifuse::protocol::Split;

use super::options::{Options, Overrides};
use crate::dataset::crops::Crops;
use crate::problem::{notice, usage};
use crate::spec::plan::Plan;
use crate::spec::run::{Division, Run};
use crate::sweep::data::Data;
use crate::sweep::memory;
use crate::sweep::photos::{Photos, Shot};
use crate::sweep::search::{Described, ProbeBlock};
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
        if plan.spec.selects.iter().any(|select| select.label == label) {
            return Err(usage!(
                "--label: `{label}` is a selection; give --run the id that its table `selection` shows"
            ));
        } else if runs.is_empty() {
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

/// One fit on a run's whole split. Development subjects and folds are about measuring, and do not apply.
pub struct OneRun {
    pub run: Run,
    pub data: Data,
    pub split: Split,
    /// A row for each of the data's samples, degraded as the run says, and then for each copy.
    pub crops: Crops,
    /// Of the same rows. It keeps their features, so the recognizer can take new samples too.
    pub cache: Cache,
    labels: Vec<usize>,
    copies: Vec<SampleCopy>,
    faceless: HashSet<usize>,
}

const UNDIVIDED: &str = "`dev`, `folds` and `threshold` are for `xp run`; this command enrols every subject, and learns any weights within training";

impl OneRun {
    pub fn load(mut run: Run, options: &Options) -> Result<Self> {
        if run.is_paired() {
            return Err(usage!("this command needs a gallery, and `pairs` have none; add --set pairs=none"));
        } else if run.degrader.is_some() && !run.protocol.needs_probes {
            return Err(usage!(
                "`degrade.` applies to a spec's probes, and this command has none; `augment.` degrades training images"
            ));
        } else if run.degrades_gallery {
            return Err(usage!("this command enrols the images as they are; add --set degrade.gallery=false"));
        } else if std::mem::replace(&mut run.division, Division::None) != Division::None {
            notice(UNDIVIDED.into());
        }
        if let Combination::Scores(ScoreScaling { rule: rule @ Rule::LogisticOnDevelopment, .. }) =
            &mut run.recipe.combination
        {
            *rule = Rule::Logistic;
        }
        let data = Data::load(&[&run], &options.data())?;
        let (split, mut shots) = (data.split(&run.protocol)?, Shot::all_of(&data.everyone(), None));
        memory::check_holding_all(&data, &run, &split)?;
        split.probes.iter().for_each(|&probe| shots[probe].degrader = run.degrader);
        let copies = Shot::add_copies(&mut shots, &split.training, &run.augmentation);
        let (crops, faceless) = Photos::new(&data, run.cuts()).cut(&shots)?;
        let samples = shots.iter().map(|shot| shot.sample).collect_vec();
        let (cache, labels) = (Cache::new(data.inputs(&crops, &samples)?), data.labels_of(&samples));
        Ok(Self { run, data, split, crops, cache, labels, copies, faceless })
    }

    fn known(&self) -> KnownSamples<'_> {
        let Split { training, gallery, .. } = &self.split;
        KnownSamples { cache: &self.cache, subjects: &self.labels, training, gallery, copies: &self.copies }
    }

    /// The data's samples, without the copies.
    pub fn samples(&self) -> Samples {
        self.cache.select(&self.data.everyone())
    }

    fn describe(&self, recognizer: &Recognizer, samples: &[usize]) -> Result<Described> {
        let templates = recognizer.templates(self.cache.select(samples))?;
        Ok(Described { samples: samples.to_vec(), templates, faceless: self.faceless.clone() })
    }

    pub fn fit(&self) -> Result<Recognizer> {
        self.data.fit(&self.run.recipe, self.known(), &self.split.training)
    }

    pub fn calibrate(&self) -> Result<Calibration> {
        Ok(Calibration::new(&self.run.recipe, self.known())?)
    }

    /// Searches for each of the split's probes. `visit` gets the sample and its candidates, whose images are samples too.
    pub fn probe(&self, recognizer: &Recognizer, mut visit: impl FnMut(usize, &[Candidate])) -> Result<()> {
        let gallery = self.data.gallery(&self.run.recipe, self.describe(recognizer, &self.split.gallery)?)?;
        let probes = self.describe(recognizer, &self.split.probes)?;
        self.data.probe(&self.split, &gallery, ProbeBlock::whole(&probes), |probe, candidates| {
            visit(probe, candidates);
            Ok(())
        })
    }
}
