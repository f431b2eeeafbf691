//! Taking one run through its folds: weights and a threshold from the development subjects, and then the evaluation.

use anyhow::{Context, Result};
use itertools::Itertools;
use perifuse::Recognizer;
use perifuse::fusion::{Combination, Rule, ScoreScaling};
use perifuse::matching::{Gallery, Theta, Trials, Weights};
use perifuse::metrics::{Criterion, Tally};
use perifuse::protocol::{Fold, Split};

use super::collector::Collector;
use super::data::Data;
use super::folds::all_in;
use super::record::Record;
use super::scores::{ScoreFiles, ScoreWriter};
use super::search::{Described, Describer, ProbeBlock};
use crate::spec::run::{Division, Run};

const IDLE_PROJECTION: &str = "`projection` changes nothing where an earlier stage has made each subject's training images \
    equal, as DCA does with all components; fewer `pca.components` leave it something to do";
const ONE_FOLD: &str =
    "`pairs` has a single fold, so there is no other to set a threshold on, and no `accuracy`; `eer` needs none";
const COARSE_THRESHOLD: &str = "the development subjects have too few impostor comparisons for the false-match rate of \
    `threshold`, so it lies just under the nearest of them, and `fmr` may well be higher";

pub struct Scorecard<'a> {
    run: &'a Run,
    data: &'a Data,
    files: &'a ScoreFiles,
    fold_count: usize,
    evaluation: Collector<'a>,
    development: Vec<Record>,
    leaked: Vec<usize>,
    theta: Option<Theta>,
    notices: Vec<String>,
}

/// One side of a fold, ready to be searched.
struct Side<'a> {
    split: &'a Split,
    gallery: Gallery,
    probes: Described,
}

impl<'a> Scorecard<'a> {
    pub fn new(run: &'a Run, data: &'a Data, files: &'a ScoreFiles, fold_count: usize) -> Self {
        let (evaluation, notices) = (Collector::new(run, data), data.notices_of(run));
        Self {
            run,
            data,
            files,
            fold_count,
            evaluation,
            development: Vec::new(),
            leaked: Vec::new(),
            theta: None,
            notices,
        }
    }

    /// Adds the folds that one recognizer serves. `enrolled` has all their gallery images.
    pub fn add(
        &mut self,
        folds: &[Fold],
        recognizer: &Recognizer,
        enrolled: &Described,
        probes: Describer,
    ) -> Result<()> {
        self.notices.extend(folds[0].evaluation.caveats.iter().map(ToString::to_string));
        self.notices.extend(recognizer.has_idle_projection().then(|| IDLE_PROJECTION.into()));
        self.leaked.extend(folds.iter().flat_map(|fold| &fold.evaluation.leaked));
        if self.run.division == Division::None {
            return self.add_undivided(&folds[0].evaluation, enrolled, probes);
        }
        let probes = probes.all(&all_in(folds, |split| &split.probes))?;
        folds.iter().try_for_each(|fold| self.add_fold(fold, enrolled, &probes))
    }

    /// Each probe is needed once, so they go through in blocks.
    fn add_undivided(&mut self, split: &Split, enrolled: &Described, probes: Describer) -> Result<()> {
        let gallery = self.data.gallery(&self.run.recipe, enrolled.clone())?;
        let mut writer = self.files.open(self.run, "", &self.data.dataset)?;
        for (turn, block) in split.probes.chunks(probes.block_size).enumerate() {
            let block = ProbeBlock { first: turn * probes.block_size, probes: &(probes.describe)(block)? };
            search(self.data, split, &gallery, block, &mut self.evaluation, &mut writer)?;
        }
        self.theta = gallery.theta_with_spread()?;
        writer.close()
    }

    fn add_fold(&mut self, fold: &Fold, enrolled: &Described, probes: &Described) -> Result<()> {
        let side = |split| Side::new(self.run, self.data, split, enrolled, probes);
        let (mut development, mut evaluation) =
            (fold.development.as_ref().map(side).transpose()?, side(&fold.evaluation)?);
        if let Combination::Scores(ScoreScaling { rule: Rule::LogisticOnDevelopment, .. }) = self.run.recipe.combination
        {
            let weights =
                self.learn(development.as_ref().context("`score.rule = \"logistic\"` needs two folds of `pairs`")?)?;
            for Side { probes, .. } in development.iter_mut().chain([&mut evaluation]) {
                probes.templates = probes.templates.clone().weighted_by(&weights)?;
            }
        }
        let suffix = if self.fold_count > 1 { format!("-fold{}", self.development.len() + 1) } else { String::new() };
        if let Some(development) = &development {
            let (threshold, mut collector) = (self.threshold(development)?, Collector::new(self.run, self.data));
            collector.decide_at(threshold);
            self.evaluation.decide_at(threshold);
            development.search(
                self.data,
                &mut collector,
                self.files.open(self.run, &format!("{suffix}-dev"), &self.data.dataset)?,
            )?;
            let mut record = collector.finish(self.theta_of(development)?)?;
            record.leaked = development.split.leaked.clone();
            self.development.push(record);
        } else {
            self.notices.push(ONE_FOLD.into());
        }
        self.theta = self.theta_of(&evaluation)?;
        evaluation.search(
            self.data,
            &mut self.evaluation,
            self.files.open(self.run, &format!("{suffix}-eval"), &self.data.dataset)?,
        )
    }

    /// The paper's threshold is a property of one gallery, so several folds, or pairs, have none.
    fn theta_of(&self, side: &Side) -> Result<Option<Theta>> {
        Ok(if self.fold_count == 1 && !self.run.is_paired() { side.gallery.theta_with_spread()? } else { None })
    }

    fn learn(&self, Side { split, gallery, probes }: &Side) -> Result<Weights> {
        let has_face =
            |sample: usize| !probes.faceless.contains(&sample) && !self.data.dataset.samples[sample].is_faceless();
        let allowed = |probe, image| {
            split.allows(probe, image) && has_face(split.probes[probe]) && has_face(split.gallery[image])
        };
        let (enrolled, subjects, mut trials) =
            (self.data.labels_of(&split.gallery), self.data.labels_of(&split.probes), Trials::default());
        trials.add((gallery.templates(), &enrolled), (&probes.templates, &subjects), &allowed)?;
        Ok(trials.learn()?)
    }

    fn threshold(&mut self, Side { split, gallery, probes }: &Side) -> Result<f32> {
        let mut tally = Tally::default();
        self.data.probe(split, gallery, ProbeBlock::whole(probes), |sample, found| {
            Ok(tally.add(self.data.labels[sample], found)?)
        })?;
        let verification = tally.finish(&[], None)?.verification;
        let verification = verification.context("the development subjects lack genuine or impostor comparisons")?;
        if matches!(self.run.criterion, Criterion::FalseMatchRate(rate) if rate * (verification.scores()[1].count() as f64) < 1.0)
        {
            self.notices.push(COARSE_THRESHOLD.into());
        }
        Ok(verification.threshold(self.run.criterion))
    }

    pub fn finish(self) -> Result<Record> {
        let mut record = self.evaluation.finish(self.theta)?;
        (record.development, record.leaked) = (self.development, self.leaked.into_iter().sorted().collect());
        record.notices = self.notices.into_iter().unique().collect();
        Ok(record)
    }
}

impl<'a> Side<'a> {
    fn new(run: &Run, data: &Data, split: &'a Split, enrolled: &Described, probes: &Described) -> Result<Self> {
        Ok(Self {
            split,
            gallery: data.gallery(&run.recipe, enrolled.select(&split.gallery))?,
            probes: probes.select(&split.probes),
        })
    }

    fn search(&self, data: &Data, collector: &mut Collector, mut writer: ScoreWriter) -> Result<()> {
        search(data, self.split, &self.gallery, ProbeBlock::whole(&self.probes), collector, &mut writer)?;
        writer.close()
    }
}

fn search(
    data: &Data,
    split: &Split,
    gallery: &Gallery,
    probes: ProbeBlock,
    collector: &mut Collector,
    writer: &mut ScoreWriter,
) -> Result<()> {
    data.probe(split, gallery, probes, |sample, candidates| {
        writer.add(sample, candidates)?;
        collector.add(sample, candidates)
    })
}
