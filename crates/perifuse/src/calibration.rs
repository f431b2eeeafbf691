//! A threshold for saying "unknown", set to a chosen false-match rate without using any probe.
//!
//! Distances within the training set say nothing about new images: at full rank they are all
//! equal. So the model is refitted with some subjects held out, and those then play strangers.

use std::collections::BTreeSet;

use crate::error::within;
use crate::features::Features;
use crate::fusion::FusionSettings;
use crate::matching::{Candidate, Gallery};
use crate::recognizer::{Model, map_views};
use crate::subspace::{Components, Reduction};
use crate::{Error, Result};

const FOLDS: usize = 10;

/// The nearest subject's distance over the mean distance of the others. Unlike the distance
/// itself, it hardly changes with the size of the training set or with a probe's lighting.
pub fn relative_distance(candidates: &[Candidate]) -> f64 {
    let distances = || candidates.iter().map(|candidate| f64::from(candidate.distance));
    let nearest = distances().fold(f64::INFINITY, f64::min);
    let others = (distances().sum::<f64>() - nearest) / (candidates.len() as f64 - 1.0);
    if others > 0.0 { nearest / others } else { 1.0 }
}

/// The samples that are not probes. `training` and `gallery` are rows of `features` and `subjects`.
#[derive(Debug, Clone, Copy)]
#[allow(missing_docs)]
pub struct Known<'a> {
    pub features: &'a [Vec<Features>],
    pub subjects: &'a [usize],
    pub training: &'a [usize],
    pub gallery: &'a [usize],
}

impl Known<'_> {
    /// The features of some rows.
    pub fn select(&self, rows: &[usize]) -> Result<Vec<Vec<Features>>> {
        map_views(self.features, |_, features| Ok(features.select(rows)))
    }

    /// The model of the training rows, and its gallery.
    pub fn enrol(&self, settings: FusionSettings, reductions: &[Vec<Option<Reduction>>]) -> Result<(Model, Gallery)> {
        let labels = |rows: &[usize]| rows.iter().map(|&row| self.subjects[row]).collect::<Vec<_>>();
        let model = Model::fit(settings, reductions, &self.select(self.training)?, &labels(self.training))?;
        let gallery = Gallery::new(model.templates(&self.select(self.gallery)?)?, &labels(self.gallery))?;
        Ok((model, gallery))
    }
}

/// A search matches if its [`relative_distance`] is under the limit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Threshold {
    #[allow(missing_docs)]
    pub limit: f64,
    /// The number of stranger searches that it rests on. Rates under its inverse are not resolved.
    pub searches: usize,
}

impl Threshold {
    /// The limit under which a share `rate` of strangers' searches find a match.
    pub fn calibrate(
        known: Known,
        settings: FusionSettings,
        reductions: &[Vec<Option<Reduction>>],
        rate: f64,
    ) -> Result<Self> {
        within("the false-match rate", rate, 0.0..=1.0)?;
        let subjects_of = |rows: &[usize]| rows.iter().map(|&row| known.subjects[row]).collect::<BTreeSet<_>>();
        let rows: Vec<_> =
            known.training.iter().chain(known.gallery).copied().collect::<BTreeSet<_>>().into_iter().collect();
        let (everyone, enrolled) = (subjects_of(&rows), subjects_of(known.gallery));
        if enrolled.len() < 3 {
            return Err(Error::Degenerate("calibrating a threshold needs at least three enrolled subjects"));
        }
        let order: Vec<_> = enrolled.iter().chain(everyone.difference(&enrolled)).copied().collect();
        let folds = FOLDS.min(order.len());
        let (mut scores, mut gallery_share) = (Vec::new(), 0.0);
        for fold in 0..folds {
            let held_out: BTreeSet<_> = order.iter().skip(fold).step_by(folds).collect();
            let those = |rows: &[usize], held: bool| -> Vec<_> {
                rows.iter().copied().filter(|&row| held_out.contains(&known.subjects[row]) == held).collect()
            };
            let (training, gallery) = (those(known.training, false), those(known.gallery, false));

            // How near a count comes to the rank changes the distances greatly, so a fold keeps the same share.
            let (rank, full_rank) = (training.len().saturating_sub(1), known.training.len().saturating_sub(1));
            let scaled = |count: usize| (count < full_rank).then(|| (count * rank / full_rank).max(1));
            let fitting = |reduction: Reduction| match reduction.components {
                Components::Count(count) => {
                    Reduction { components: scaled(count).map_or(Components::All, Components::Count), ..reduction }
                }
                _ => reduction,
            };
            let mut settings = settings;
            settings.cca.components = settings.cca.components.map(|count| scaled(count).unwrap_or(rank));
            let reductions = map_views(reductions, |_, reduction| Ok(reduction.map(fitting)))?;

            let (model, enrolment) =
                Known { training: &training, gallery: &gallery, ..known }.enrol(settings, &reductions)?;
            let strangers = model.templates(&known.select(&those(&rows, true))?)?;
            let keep = |_, candidates: &[Candidate]| -> Result<()> {
                scores.push(relative_distance(candidates));
                Ok(())
            };
            enrolment.search(&strangers, |_, _| true, keep)?;
            gallery_share += subjects_of(&gallery).len() as f64 / (enrolled.len() * folds) as f64;
        }
        scores.sort_unstable_by(f64::total_cmp);
        // The full gallery gives a stranger more chances than a fold's did.
        let passed = (rate * gallery_share * (scores.len() + 1) as f64) as usize;
        Ok(Self { limit: scores[passed.clamp(1, scores.len()) - 1], searches: scores.len() })
    }

    /// Whether the nearest of these candidates is a match.
    pub fn accepts(&self, candidates: &[Candidate]) -> bool {
        relative_distance(candidates) < self.limit
    }
}
