//! Some samples, and each stage's result for them, which comes from their cache if it is there.

use std::sync::Arc;

use ndarray::ArcArray2;

use super::cache::{Link, LinkInputs, On};
use super::{Cache, FeatureKey, Inputs, PcaKey, Recipe, Sample, View};
use crate::Result;
use crate::error::within;
use crate::features::{Features, Vectors};
use crate::fit_id::FitId;
use crate::image::Size;
use crate::matching::ImportedScores;
use crate::subspace::{Coordinates, Frame, Pairing, Reduction, Subspace};

/// Places among a cache's samples.
pub(super) type Rows = Arc<[usize]>;

/// What a [`Recognizer`](super::Recognizer) fits on, enrols or identifies: all of some [`Inputs`], a list
/// of [`Sample`]s, or a selection from a [`Cache`].
#[derive(Clone)]
pub struct Samples {
    cache: Cache,
    rows: Rows,
}

impl From<&Inputs> for Samples {
    fn from(inputs: &Inputs) -> Self {
        Cache::new(inputs.clone()).all()
    }
}

impl<T: AsRef<[Sample]> + ?Sized> From<&T> for Samples {
    fn from(samples: &T) -> Self {
        Cache::new(Inputs::of_samples(samples.as_ref())).all()
    }
}

impl Samples {
    pub(super) fn new(cache: Cache, rows: Rows) -> Self {
        Self { cache, rows }
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.rows.len()
    }

    /// The features of one of a recipe's views, before PCA. A closed cache may not have kept them.
    pub fn features(&self, recipe: &Recipe, view: &View) -> Result<Features> {
        self.vectors(&self.feature_key(recipe, view)?)?.into_values()
    }

    /// Some of them, by their places here. What is computed for those is forgotten with them.
    pub(super) fn part(&self, places: &[usize]) -> Self {
        Self { cache: self.cache.branch(), rows: places.iter().map(|&place| self.rows[place]).collect() }
    }

    /// Brings a view's features into the cache.
    pub(super) fn prepare(&self, recipe: &Recipe, view: &View) -> Result<()> {
        self.vectors(&self.feature_key(recipe, view)?).map(drop)
    }

    fn on<K>(&self, key: K) -> On<K> {
        On { key, rows: self.rows.clone() }
    }

    fn checked_rows(&self) -> Result<&[usize]> {
        if let Some(&last) = self.rows.iter().max() {
            within("a sample's place", last as f64, 0.0..=self.cache.count() as f64 - 1.0)?;
        }
        Ok(&self.rows)
    }

    pub(super) fn crop_size(&self, view: &View) -> Result<Option<Size>> {
        view.cut().map(|cut| self.cache.0.extraction.inputs.crop_size(&view.name, &cut)).transpose()
    }

    pub(super) fn scores(&self, view: &str, key: &str) -> Result<ImportedScores> {
        Ok(self.cache.0.extraction.inputs.scores(view, key)?.select(self.checked_rows()?))
    }

    pub(super) fn feature_key(&self, recipe: &Recipe, view: &View) -> Result<FeatureKey> {
        self.cache.0.extraction.key(recipe, view)
    }

    pub(super) fn vectors(&self, key: &FeatureKey) -> Result<Vectors> {
        Ok(self.cache.0.extraction.get(key)?.select(self.checked_rows()?))
    }

    /// The PCA of these samples.
    pub(super) fn subspace(&self, key: &PcaKey) -> Result<Arc<Subspace>> {
        self.cache.0.subspaces.get_or_make(self.on(key.clone()), || {
            let (subspace, coordinates) = Subspace::fit(&self.vectors(&key.features)?, key.basis)?;
            // CCA and DCA rely on the exact means and variances of these, which projecting again would round.
            self.cache.0.coordinates.offer(self.on(subspace.id), coordinates);
            Ok(subspace.into())
        })
    }

    pub(super) fn coordinates(&self, features: &FeatureKey, subspace: &Subspace) -> Result<Coordinates> {
        self.cache.0.coordinates.get_or_make(self.on(subspace.id), || subspace.project(&self.vectors(features)?))
    }

    pub(super) fn reduced(
        &self,
        features: &FeatureKey,
        subspace: &Subspace,
        reduction: Reduction,
    ) -> Result<Coordinates> {
        let frame = Frame { subspace: subspace.id, reduction };
        self.cache.0.reduced.get_or_make(self.on(frame), || self.coordinates(features, subspace)?.reduce(reduction))
    }

    pub(super) fn link(&self, inputs: LinkInputs, fit: impl FnOnce() -> Result<Pairing>) -> Result<Link> {
        self.cache.0.links.get_or_make(inputs, || Ok(Link { id: FitId::new(), pairing: fit()?.into() }))
    }

    /// `views` gives the reduced coordinates of the link's views.
    pub(super) fn variates(
        &self,
        link: &Link,
        views: impl FnOnce() -> Result<Vec<Coordinates>>,
    ) -> Result<Vec<ArcArray2<f64>>> {
        self.cache.0.variates.get_or_make(self.on(link.id), || {
            let project =
                |(place, view): (usize, &Coordinates)| Ok(link.pairing.project(place, view.values.view())?.into());
            views()?.iter().enumerate().map(project).collect()
        })
    }
}
