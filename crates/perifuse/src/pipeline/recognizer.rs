//! Fit, enrol, identify.

use std::sync::Arc;

use ndarray::{Array1, Array2};
use serde::{Deserialize, Serialize};

use super::cache::{Link, LinkInputs};
use super::{PcaKey, Recipe, Samples, Source, TrainingSet, View};
use crate::fusion::{Combination, Combiner, Encoded, Linking, Rule, Training};
use crate::image::Size;
use crate::matching::{Candidate, Encoding, Gallery, Metric, Points, Templates};
use crate::parallel::try_map;
use crate::subspace::{Coordinates, Frame, Pairing, Reduction, Subspace, fit_cca, fit_dca};
use crate::version::Version;
use crate::{Conflict, Lack, Result};

/// A fitted [`Recipe`]. Subjects are labelled by any numbers.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Recognizer {
    version: Version,
    encoder: Encoder,
    combiner: Combiner,
}

/// Everything up to and with the link.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Encoder {
    recipe: Recipe,
    /// One for each of the recipe's views.
    views: Vec<FittedView>,
    /// One for each channel, unless there is no linking.
    links: Vec<Link>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct FittedView {
    /// The size of the training crops. Histograms of another size would have the same length.
    size: Option<Size>,
    pca: Option<FittedPca>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct FittedPca {
    subspace: Arc<Subspace>,
    reduction: Reduction,
}

/// What was fitted for one view, as columns with a row for each of its features.
#[derive(Debug, Clone, PartialEq)]
pub struct ViewAxes {
    /// All the principal axes, by falling variance.
    pub principal: Array2<f64>,
    /// The axes that CCA or DCA found, if the view is linked.
    pub linked: Option<Array2<f64>>,
    /// Under CCA, the canonical correlation of each of those.
    pub correlations: Array1<f64>,
}

impl Recognizer {
    /// Fits on training samples alone. They need not be the ones that are enrolled later.
    pub fn fit(recipe: &Recipe, samples: impl Into<Samples>, subjects: &[usize]) -> Result<Self> {
        Self::fit_on(recipe, &TrainingSet::new(samples, subjects)?)
    }

    /// The same, for a set that may have [copies](TrainingSet::with_copies).
    pub fn fit_on(recipe: &Recipe, training: &TrainingSet) -> Result<Self> {
        recipe.check()?;
        let TrainingSet { samples, subjects, .. } = training;
        let views = try_map(&recipe.views, |view| FittedView::fit(recipe, view, samples))?;
        let mut encoder = Encoder { recipe: recipe.clone(), views, links: Vec::new() };
        if recipe.linking != Linking::None {
            encoder.links = try_map(&recipe.channels(), |channel| encoder.fit_link(channel, samples, subjects))?;
        }
        let encoded = encoder.encode_training(training)?;
        let combiner = match recipe.combination {
            Combination::Scores(scaling) => {
                let settings = recipe.views.iter().map(|view| (recipe.matching_of(view), view.weight));
                let mut combiner = Combiner::fit_scores(scaling, &Vec::from_iter(settings), &encoded)?;
                if scaling.rule == Rule::Logistic {
                    combiner.weigh_by(&training.cross_fit(recipe, scaling)?);
                }
                combiner
            }
            other => Combiner::fit_vectors(&recipe.channels(), other == Combination::Sum, recipe.matching, &encoded)?,
        };
        Ok(Self { version: Version::CURRENT, encoder, combiner })
    }

    /// What it was fitted by.
    pub fn recipe(&self) -> &Recipe {
        &self.encoder.recipe
    }

    /// The templates of any samples that have the recipe's views.
    pub fn templates(&self, samples: impl Into<Samples>) -> Result<Templates> {
        self.combiner.templates(&self.encoder.encode(&samples.into())?)
    }

    /// A gallery of these samples.
    pub fn enrol(&self, samples: impl Into<Samples>, subjects: &[usize]) -> Result<Gallery> {
        self.gallery(self.templates(samples)?, subjects)
    }

    /// A gallery of these templates. If the recipe [averages](Recipe::averages) them, it does so for each subject.
    pub fn gallery(&self, templates: Templates, subjects: &[usize]) -> Result<Gallery> {
        Gallery::new(if self.recipe().averages { templates.averaged(subjects)? } else { templates }, subjects)
    }

    /// For each probe, every enrolled subject, nearest first. The gallery must be one that this
    /// recognizer, or a copy of it, enrolled.
    pub fn identify(&self, gallery: &Gallery, probes: impl Into<Samples>) -> Result<Vec<Vec<Candidate>>> {
        gallery.rank(&self.templates(probes)?)
    }

    /// Whether a projection was asked for, and [found nothing to do](crate::subspace::Discriminant::is_idle).
    pub fn has_idle_projection(&self) -> bool {
        self.combiner.has_idle_projection()
    }

    /// The axes of one of the recipe's views, by its place, if it has a PCA. The recipe must
    /// [keep its axes](Recipe::keeps_axes).
    pub fn axes(&self, view: usize) -> Result<Option<ViewAxes>> {
        let Some(FittedView { pca: Some(pca), .. }) = self.encoder.views.get(view) else { return Ok(None) };
        let principal = pca.subspace.axes_in_features()?;
        let mut axes = ViewAxes { principal, linked: None, correlations: Array1::zeros(0) };
        for (channel, link) in self.recipe().channels().iter().zip(&self.encoder.links) {
            if let Some(place) = channel.iter().position(|&member| member == view) {
                // The later steps are linear, so they map the rows of the axes as they map samples.
                let reduced = pca.subspace.coordinates(axes.principal.clone()).reduce(pca.reduction)?;
                axes.linked = Some(link.pairing.project(place, reduced.values.view())?);
                axes.correlations = link.pairing.correlations.clone();
            }
        }
        Ok(Some(axes))
    }
}

impl FittedView {
    fn fit(recipe: &Recipe, view: &View, samples: &Samples) -> Result<Self> {
        let size = samples.crop_size(view)?;
        let Some(reduction) = recipe.reduction_of(view) else { return Ok(Self { size, pca: None }) };
        let key = PcaKey { features: samples.feature_key(recipe, view)?, basis: recipe.basis_for(reduction) };
        let subspace = samples.subspace(&key)?;
        if recipe.whitens_whole(reduction) {
            subspace.check_whitening(recipe.matching_of(view).metric == Metric::Cosine)?;
        }
        Ok(Self { size, pca: Some(FittedPca { subspace, reduction }) })
    }
}

impl Encoder {
    fn pca(&self, view: usize) -> Result<&FittedPca> {
        Ok(self.views[view].pca.as_ref().ok_or(Conflict::NotPrincipal)?)
    }

    fn reduced(&self, view: usize, samples: &Samples) -> Result<Coordinates> {
        let FittedPca { subspace, reduction } = self.pca(view)?;
        samples.reduced(&samples.feature_key(&self.recipe, &self.recipe.views[view])?, subspace, *reduction)
    }

    fn reduced_channel(&self, channel: &[usize], samples: &Samples) -> Result<Vec<Coordinates>> {
        try_map(channel, |&view| self.reduced(view, samples))
    }

    fn fit_link(&self, channel: &[usize], samples: &Samples, subjects: &[usize]) -> Result<Link> {
        let frame =
            |&view: &usize| self.pca(view).map(|pca| Frame { subspace: pca.subspace.id, reduction: pca.reduction });
        let (linking, frames) = (self.recipe.linking, channel.iter().map(frame).collect::<Result<_>>()?);
        samples.link(LinkInputs { linking, frames, subjects: subjects.to_vec() }, || -> Result<Pairing> {
            let training = self.reduced_channel(channel, samples)?;
            match linking {
                Linking::Cca(settings) => fit_cca(&training, settings),
                Linking::Dca => fit_dca(&training, subjects),
                Linking::None => Err(Lack::SecondView.into()),
            }
        })
    }

    fn encode_training(&self, TrainingSet { samples, subjects, copies }: &TrainingSet) -> Result<Training> {
        let mut training =
            Training { originals: Encoded { views: self.encode(samples)?, subjects: subjects.clone() }, copies: None };
        if let Some(copies) = copies {
            if !self.recipe.projects() {
                return Err(Conflict::CopiesWithoutProjection.into());
            }
            let subjects = copies.originals.iter().map(|&original| subjects[original]).collect();
            training.copies = Some(Encoded { views: self.encode(&copies.samples)?, subjects });
        }
        Ok(training)
    }

    /// Each view of some samples, after its reduction and its link.
    fn encode(&self, samples: &Samples) -> Result<Vec<Encoding>> {
        for (view, fitted) in self.recipe.views.iter().zip(&self.views) {
            if let Some((expected, found)) = fitted.size.zip(samples.crop_size(view)?) {
                expected.expect(found)?;
            }
        }
        if self.links.is_empty() {
            return try_map(0..self.views.len(), |view| self.encode_alone(view, samples));
        }
        let channels = self.recipe.channels();
        let variates = try_map(Vec::from_iter(channels.iter().zip(&self.links)), |(channel, link)| {
            samples.variates(link, || self.reduced_channel(channel, samples))
        })?;
        let mut placed = Vec::from_iter(channels.into_iter().flatten().zip(variates.into_iter().flatten()));
        placed.sort_by_key(|&(view, _)| view);
        Ok(placed.into_iter().map(|(_, values)| Encoding::Points(Points::Mapped(values))).collect())
    }

    fn encode_alone(&self, place: usize, samples: &Samples) -> Result<Encoding> {
        let view = &self.recipe.views[place];
        Ok(match (&view.source, &self.views[place].pca) {
            (Source::Scores(key), _) => Encoding::Imported(samples.scores(&view.name, key)?),
            (_, Some(_)) => Encoding::Points(Points::Mapped(self.reduced(place, samples)?.values)),
            (_, None) => Encoding::Points(Points::Raw(samples.vectors(&samples.feature_key(&self.recipe, view)?)?)),
        })
    }
}
