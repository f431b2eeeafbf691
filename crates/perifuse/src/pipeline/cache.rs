//! Work that several fits on the same samples share.

use std::collections::HashSet;
use std::sync::Arc;

use ndarray::ArcArray2;
use rayon::prelude::*;

use super::extraction::Extraction;
use super::memo::Memo;
use super::samples::Rows;
use super::{FeatureKey, Inputs, Recipe, Samples, View};
use crate::Result;
use crate::error::same;
use crate::fit_id::FitId;
use crate::fusion::Linking;
use crate::subspace::{Basis, Coordinates, Frame, Pairing, Reduction, Subspace};

/// Names one view's PCA in a [`Cache`], on whichever training samples.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct PcaKey {
    pub(super) features: FeatureKey,
    pub(super) basis: Basis,
}

impl PcaKey {
    /// About how much memory the PCA takes, with the coordinates of all samples.
    pub fn bytes(&self) -> usize {
        let FeatureKey { samples, width, .. } = self.features;
        6 * samples * samples.min(width).max(256)
    }
}

/// Equal for recipes that differ only after their link, as FFO1 and FFO2 do.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct LinkKey {
    views: Vec<Option<(PcaKey, Reduction)>>,
    linking: Linking,
}

/// A result for some rows of the cache's samples.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct On<K> {
    pub key: K,
    pub rows: Rows,
}

/// What a link is fitted on. The frames stand for the training samples too.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct LinkInputs {
    pub linking: Linking,
    pub frames: Vec<Frame>,
    pub subjects: Vec<usize>,
}

/// A fitted link, with an id for the variates that it gives.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub(super) struct Link {
    pub id: FitId,
    pub pairing: Arc<Pairing>,
}

/// The results of each stage.
#[derive(Clone)]
pub(super) struct Stages {
    pub extraction: Extraction,
    pub subspaces: Memo<On<PcaKey>, Arc<Subspace>>,
    /// By the subspace's id.
    pub coordinates: Memo<On<FitId>, Coordinates>,
    pub reduced: Memo<On<Frame>, Coordinates>,
    pub links: Memo<LinkInputs, Link>,
    /// By the link's id.
    pub variates: Memo<On<FitId>, Vec<ArcArray2<f64>>>,
}

/// Remembers features, PCAs and links, so that fits on the same samples compute each once. It changes
/// no result beyond rounding. Clones share one memory, which grows until it is told what to hold.
#[derive(Clone)]
pub struct Cache(pub(super) Arc<Stages>);

impl Cache {
    /// An empty cache for these samples.
    pub fn new(inputs: Inputs) -> Self {
        Self::over(Extraction::new(inputs))
    }

    fn over(extraction: Extraction) -> Self {
        Self(Arc::new(Stages {
            extraction,
            subspaces: Memo::default(),
            coordinates: Memo::default(),
            reduced: Memo::default(),
            links: Memo::default(),
            variates: Memo::default(),
        }))
    }

    /// A cache for recognizers that will meet no other samples than these, of which only the `known`
    /// ones will train or enrol. It can then keep inner products in place of features, which makes every
    /// further split nearly free. Those recognizers cannot be saved.
    pub fn closed(&self, known: &[bool]) -> Result<Self> {
        same("flags for the samples", self.count(), known.len())?;
        let mut extraction = self.0.extraction.clone();
        extraction.known = Some(known.into());
        Ok(Self::over(extraction))
    }

    /// A cache that starts with all that this one has. What it adds is forgotten when it is dropped.
    pub fn branch(&self) -> Self {
        Self(Arc::new(Stages::clone(&self.0)))
    }

    /// The number of samples.
    pub fn count(&self) -> usize {
        self.0.extraction.inputs.count()
    }

    /// Some of the samples, by their places, to fit on, enrol or identify.
    pub fn select(&self, rows: &[usize]) -> Samples {
        Samples::new(self.clone(), rows.into())
    }

    /// All of the samples.
    pub fn all(&self) -> Samples {
        Samples::new(self.clone(), (0..self.count()).collect())
    }

    /// The features that a recipe needs. A view that cannot have any is left out, and its fit will say why.
    pub fn feature_keys(&self, recipe: &Recipe) -> Vec<FeatureKey> {
        recipe.views.iter().flat_map(|view| self.0.extraction.key(recipe, view)).collect()
    }

    /// The PCAs that a recipe needs.
    pub fn pca_keys(&self, recipe: &Recipe) -> Vec<PcaKey> {
        recipe.views.iter().filter_map(|view| Some(self.pca_of(recipe, view)?.0)).collect()
    }

    /// What a recipe shares with those that differ from it only after their link.
    pub fn link_key(&self, recipe: &Recipe) -> LinkKey {
        LinkKey { views: recipe.views.iter().map(|view| self.pca_of(recipe, view)).collect(), linking: recipe.linking }
    }

    fn pca_of(&self, recipe: &Recipe, view: &View) -> Option<(PcaKey, Reduction)> {
        let (features, reduction) = (self.0.extraction.key(recipe, view).ok()?, recipe.reduction_of(view)?);
        Some((PcaKey { features, basis: recipe.basis_for(reduction) }, reduction))
    }

    /// Forgets all other features, and computes these in parallel.
    pub fn hold_features(&self, keys: &[FeatureKey]) {
        self.0.extraction.hold(keys);
    }

    /// Forgets all other PCAs and everything after them, and fits these in parallel, each on its training rows.
    pub fn hold_pcas(&self, wanted: &[(PcaKey, Vec<usize>)]) {
        let keys = wanted.iter().map(|(key, rows)| On { key: key.clone(), rows: rows[..].into() });
        let keys = HashSet::<_>::from_iter(keys);
        let stages = &self.0;
        stages.subspaces.retain(|key| keys.contains(key));
        let own_rows = |key: &On<PcaKey>| Some(On { key: stages.subspaces.get(key)?.id, rows: key.rows.clone() });
        let kept = HashSet::<_>::from_iter(keys.iter().filter_map(own_rows));
        stages.coordinates.retain(|key| kept.contains(key));
        stages.reduced.retain(|_| false);
        stages.links.retain(|_| false);
        stages.variates.retain(|_| false);
        // A failure shows again when a fit asks for that PCA.
        wanted.par_iter().with_max_len(1).for_each(|(key, rows)| drop(self.select(rows).subspace(key)));
    }

    /// Projects some lists of rows, in parallel, onto those of these PCAs that are held for the `training` rows.
    pub fn project_ahead(&self, keys: &[PcaKey], training: &[usize], lists: &[&[usize]]) {
        keys.par_iter().with_max_len(1).for_each(|key| {
            if let Some(subspace) = self.0.subspaces.get(&On { key: key.clone(), rows: training.into() }) {
                lists.iter().for_each(|rows| drop(self.select(rows).coordinates(&key.features, &subspace)));
            }
        });
    }
}
