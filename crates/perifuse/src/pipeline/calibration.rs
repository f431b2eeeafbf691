//! A threshold for saying "unknown", set to a chosen false-match rate without using any probe.
//!
//! Distances within the training set say nothing about new images: at full rank they are all
//! equal. So the recognizer is refitted with some subjects held out, and those then play strangers.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::training::for_fewer_samples;
use super::{Cache, Recipe, Recognizer, TrainingSet};
use crate::error::{same, within};
use crate::fusion::{Cohort, Combination, Rule, ScoreScaling};
use crate::matching::{Candidate, Gallery};
use crate::{Lack, Result};

const FOLDS: usize = 10;

/// The samples that are not probes.
#[derive(Clone, Copy)]
pub struct KnownSamples<'a> {
    /// It may hold probes too, which are not looked at.
    pub cache: &'a Cache,
    /// A label for each of the cache's samples.
    pub subjects: &'a [usize],
    /// The places of the samples that train.
    pub training: &'a [usize],
    /// The places of those that are enrolled.
    pub gallery: &'a [usize],
    /// Those whose originals train [augment](TrainingSet::with_copies) the training samples.
    pub copies: &'a [SampleCopy],
}

/// A degraded copy of a sample. Both are places in one cache.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SampleCopy {
    /// The copy.
    pub copy: usize,
    /// What it was made from.
    pub original: usize,
}

impl KnownSamples<'_> {
    /// The recognizer of the training samples.
    pub fn fit(&self, recipe: &Recipe) -> Result<Recognizer> {
        let places: HashMap<_, _> = self.training.iter().zip(0..).collect();
        let copies =
            self.copies.iter().filter_map(|SampleCopy { copy, original }| Some((*copy, *places.get(original)?)));
        let (copies, originals): (Vec<_>, _) = copies.unzip();
        let training = TrainingSet::new(self.cache.select(self.training), &self.labels(self.training)?)?;
        Recognizer::fit_on(recipe, &training.with_copies(self.cache.select(&copies), originals)?)
    }

    /// The same, with its gallery.
    pub fn enrol(&self, recipe: &Recipe) -> Result<(Recognizer, Gallery)> {
        let recognizer = self.fit(recipe)?;
        let gallery = recognizer.enrol(self.cache.select(self.gallery), &self.labels(self.gallery)?)?;
        Ok((recognizer, gallery))
    }

    fn labels(&self, rows: &[usize]) -> Result<Vec<usize>> {
        same("subject labels", self.cache.count(), self.subjects.len())?;
        let label = |&row: &usize| {
            within("a sample's place", row as f64, 0.0..=self.subjects.len() as f64 - 1.0).map(|()| self.subjects[row])
        };
        rows.iter().map(label).collect()
    }
}

/// A search matches if its [statistic](Self::statistic) is under the limit.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Threshold {
    /// The statistic that the chosen share of strangers stay under.
    pub limit: f64,
    /// The number of stranger searches that it rests on. Rates under its inverse are not resolved.
    pub searches: usize,
    /// Whether the statistic is a ratio of distances, which takes distances that start from zero.
    pub is_relative: bool,
    /// Otherwise, how much the other subjects' distances usually vary, or 0 if too few were enrolled to tell.
    #[serde(default)]
    pub usual_variance: f64,
}

/// How near strangers come, from which a [`Threshold`] follows for any rate and any size of gallery.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    /// The [statistic](Threshold::statistic) of each held-out search, in rising order.
    statistics: Vec<f64>,
    /// The mean number of subjects that those searches went through.
    subjects: f64,
    is_relative: bool,
    #[serde(default)]
    usual_variance: f64,
}

impl Calibration {
    /// Refits the recipe several times, each with some subjects held out.
    pub fn new(recipe: &Recipe, known: KnownSamples) -> Result<Self> {
        let rows = known.training.iter().chain(known.gallery).copied().sorted().dedup().collect_vec();
        let [everyone, enrolled] = [known.labels(&rows)?, known.labels(known.gallery)?].map(BTreeSet::from_iter);
        if enrolled.len() < 3 {
            return Err(Lack::ThreeEnrolledSubjects.into());
        }
        let cache = known.cache.closed(&vec![true; known.cache.count()])?;
        // The folds share these features, and each forgets the rest of its work.
        crate::parallel::try_map(&recipe.views, |view| {
            if view.is_imported() { Ok(()) } else { cache.all().prepare(recipe, view) }
        })?;

        let is_relative = match recipe.combination {
            Combination::Scores(ScoreScaling { cohort, rule, .. }) => (cohort, rule) == (Cohort::Training, Rule::Sum),
            _ => true,
        };
        let order = enrolled.iter().chain(everyone.difference(&enrolled)).copied().collect_vec();
        let (folds, mut searches, mut subjects) = (FOLDS.min(order.len()), Vec::new(), 0.0);
        for fold in 0..folds {
            let held_out = BTreeSet::from_iter(order.iter().skip(fold).step_by(folds));
            let is_held_out = |row: &usize| held_out.contains(&known.subjects[*row]);
            let kept = |rows: &[usize]| rows.iter().copied().filter(|row| !is_held_out(row)).collect_vec();
            let (training, gallery, cache) = (kept(known.training), kept(known.gallery), cache.branch());
            let recipe = for_fewer_samples(recipe, training.len(), known.training.len());
            let fold = KnownSamples { cache: &cache, training: &training, gallery: &gallery, ..known };
            let (recognizer, enrolment) = fold.enrol(&recipe)?;
            let strangers =
                recognizer.templates(cache.select(&rows.iter().copied().filter(is_held_out).collect_vec()))?;
            let keep = |_, candidates: &[Candidate]| -> Result<()> {
                searches.push(Search::of(candidates));
                Ok(())
            };
            enrolment.search(&strangers, |_, _| true, keep)?;
            subjects += fold.labels(&gallery)?.iter().unique().count() as f64 / folds as f64;
        }
        let usual_variance = searches.iter().map(|search| search.variance).sum::<f64>() / searches.len() as f64;
        let threshold = Threshold { limit: 0.0, searches: 0, is_relative, usual_variance };
        let statistics =
            searches.into_iter().map(|search| threshold.statistic_of(search)).sorted_by(f64::total_cmp).collect();
        Ok(Self { statistics, subjects, is_relative, usual_variance })
    }

    /// The limit under which a share `rate` of strangers' searches find a match among so many subjects.
    pub fn threshold(&self, rate: f64, subjects: usize) -> Result<Threshold> {
        within("the false-match rate", rate, 0.0..=1.0)?;
        if subjects < 3 {
            return Err(Lack::ThreeEnrolledSubjects.into());
        }
        // A larger gallery gives a stranger more chances than a fold's did.
        let (searches, gallery_share) = (self.statistics.len(), (self.subjects / subjects as f64).min(1.0));
        let passed = (rate * gallery_share * (searches + 1) as f64) as usize;
        let limit = *self.statistics.get(passed.min(searches).saturating_sub(1)).ok_or(Lack::Calibration)?;
        Ok(Threshold { limit, searches, is_relative: self.is_relative, usual_variance: self.usual_variance })
    }
}

/// The nearest subject's distance, and those of the others.
#[derive(Clone, Copy)]
struct Search {
    nearest: f64,
    others: f64,
    mean: f64,
    variance: f64,
}

impl Search {
    fn of(candidates: &[Candidate]) -> Self {
        let mut distances = candidates.iter().map(|candidate| f64::from(candidate.distance)).collect_vec();
        let nearest = distances.iter().position_min_by(|a, b| a.total_cmp(b)).map(|place| distances.remove(place));
        let (others, rest) = (distances.len() as f64, ndarray::Array1::from(distances));
        let (mean, variance) = rest.mean().map_or((f64::NAN, 0.0), |mean| (mean, rest.var(0.0)));
        Self { nearest: nearest.unwrap_or(f64::INFINITY), others, mean, variance }
    }
}

impl Threshold {
    /// The limit under which a share `rate` of strangers' searches find a match in the known gallery.
    pub fn calibrate(recipe: &Recipe, known: KnownSamples, rate: f64) -> Result<Self> {
        within("the false-match rate", rate, 0.0..=1.0)?;
        Calibration::new(recipe, known)?.threshold(rate, known.labels(known.gallery)?.iter().unique().count())
    }

    /// How far the nearest subject stands out from the others: its distance over their mean, or if the statistic is not
    /// [relative](Self::is_relative), its distance less their mean, in their deviations. Either hardly changes
    /// with the size of the training set or with a probe's lighting.
    pub fn statistic(&self, candidates: &[Candidate]) -> f64 {
        self.statistic_of(Search::of(candidates))
    }

    fn statistic_of(&self, Search { nearest, others, mean, variance }: Search) -> f64 {
        // A few subjects may lie together by chance, so the usual variance counts as this many more.
        const PRIOR: f64 = 5.0;
        match self.is_relative {
            true if mean > 0.0 => nearest / mean,
            true => 1.0,
            false if self.usual_variance == 0.0 => nearest,
            false => (nearest - mean) / ((others * variance + PRIOR * self.usual_variance) / (others + PRIOR)).sqrt(),
        }
    }

    /// Whether the nearest of these candidates is a match.
    pub fn accepts(&self, candidates: &[Candidate]) -> bool {
        self.statistic(candidates) < self.limit
    }
}
