//! What a recognizer is fitted on, and fitting again on a part of it.

use itertools::Itertools;

use super::{Recipe, Recognizer, Samples};
use crate::Result;
use crate::error::{same, within};
use crate::fusion::{Combination, Linking, Rule, ScoreScaling};
use crate::matching::{Trials, Weights};
use crate::subspace::{Components, members};

/// Each training image is held out in one of this many fits.
const CROSS_FITS: usize = 3;

/// Samples with their subjects.
#[derive(Clone)]
pub struct TrainingSet {
    pub(super) samples: Samples,
    pub(super) subjects: Vec<usize>,
    pub(super) copies: Option<Copies>,
}

#[derive(Clone)]
pub(super) struct Copies {
    pub samples: Samples,
    /// For each, the place of the training sample that it was made from.
    pub originals: Vec<usize>,
}

impl TrainingSet {
    /// With a label for each sample.
    pub fn new(samples: impl Into<Samples>, subjects: &[usize]) -> Result<Self> {
        let samples = samples.into();
        same("subject labels", samples.count(), subjects.len())?;
        Ok(Self { samples, subjects: subjects.to_vec(), copies: None })
    }

    /// Adds [degraded](crate::image::Degradation) copies, each with the place of its original. They teach the
    /// projection that such changes say nothing of who it is. PCA and CCA do not see them, since a copy that
    /// is all but its original in some view would upset their whitening.
    pub fn with_copies(self, samples: impl Into<Samples>, originals: Vec<usize>) -> Result<Self> {
        let samples = samples.into();
        same("originals", samples.count(), originals.len())?;
        let last = self.subjects.len() as f64 - 1.0;
        originals.iter().try_for_each(|&place| within("an original's place", place as f64, 0.0..=last))?;
        Ok(Self { copies: (!originals.is_empty()).then_some(Copies { samples, originals }), ..self })
    }

    /// The samples at these places, which are in rising order, with their copies.
    fn part(&self, places: &[usize]) -> Self {
        let part = |copies: &Copies| {
            let kept = copies.originals.iter().enumerate();
            let (rows, originals): (Vec<_>, _) =
                kept.filter_map(|(row, original)| Some((row, places.binary_search(original).ok()?))).unzip();
            Copies { samples: copies.samples.part(&rows), originals }
        };
        let subjects = places.iter().map(|&place| self.subjects[place]).collect();
        Self { samples: self.samples.part(places), subjects, copies: self.copies.as_ref().map(part) }
    }

    /// Learns the views' weights. Distances between training samples say nothing of new ones, so each fit
    /// holds out some images of every subject, which then probe.
    pub(super) fn cross_fit(&self, recipe: &Recipe, scaling: ScoreScaling) -> Result<Weights> {
        let mut turns = vec![None; self.subjects.len()];
        // Subjects start at different turns, or one fit would lack a whole camera or session.
        for (start, images) in members(&self.subjects).values().filter(|images| images.len() > 1).enumerate() {
            images.iter().zip(start..).for_each(|(&image, turn)| turns[image] = Some(turn % CROSS_FITS));
        }
        let combination = Combination::Scores(ScoreScaling { rule: Rule::LogisticOnDevelopment, ..scaling });
        let mut trials = Trials::default();
        for turn in turns.iter().flatten().sorted().dedup() {
            let (held_out, kept): (Vec<_>, Vec<_>) = (0..turns.len()).partition(|&image| turns[image] == Some(*turn));
            let (probes, known) = (self.part(&held_out), self.part(&kept));
            let recipe = Recipe { combination, ..for_fewer_samples(recipe, kept.len(), turns.len()) };
            let recognizer = Recognizer::fit_on(&recipe, &known)?;
            let gallery = recognizer.enrol(known.samples, &known.subjects)?;
            let probing = recognizer.templates(probes.samples)?;
            trials.add((gallery.templates(), &known.subjects), (&probing, &probes.subjects), &|_, _| true)?;
        }
        trials.learn()
    }
}

/// How near a count of components comes to the rank changes the distances greatly, so a fold with
/// `samples` of `all_samples` keeps the same share of its own rank.
pub(super) fn for_fewer_samples(recipe: &Recipe, samples: usize, all_samples: usize) -> Recipe {
    let (rank, full_rank) = (samples.saturating_sub(1), all_samples.saturating_sub(1));
    let scaled = |count: usize| (count < full_rank).then(|| (count * rank / full_rank).max(1));
    let mut recipe = recipe.clone();
    if let Linking::Cca(settings) = &mut recipe.linking {
        settings.components = settings.components.map(|count| scaled(count).unwrap_or(rank));
    }
    for reduction in recipe.views.iter_mut().flat_map(|view| &mut view.pca) {
        if let Components::Count(count) = reduction.components {
            reduction.components = scaled(count).map_or(Components::All, Components::Count);
        }
    }
    recipe
}
