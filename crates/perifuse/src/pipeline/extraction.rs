//! The first stage of a cache: each view's features, for all its samples.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::memo::Memo;
use super::{Imaging, Inputs, Recipe, Source, View};
use crate::features::{Crops, Descriptor, Output, Vectors};
use crate::matching::Metric;
use crate::{Conflict, Result};

/// Names one view's features in a [`Cache`](super::Cache).
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct FeatureKey {
    view: String,
    source: Source,
    pub(super) samples: usize,
    pub(super) width: usize,
    /// Whether only their inner products are kept.
    as_products: bool,
}

impl FeatureKey {
    /// About how much memory the features take.
    pub fn bytes(&self) -> usize {
        8 * self.samples * if self.as_products { self.samples } else { self.width }
    }

    /// Whether the two are taken from the same crops, and begin with the same work on them.
    fn begins_like(&self, other: &Self) -> bool {
        let (Some(own), Some(others)) = (self.source.imaging(), other.source.imaging()) else { return false };
        self.view == other.view
            && self.source.cut(&self.view) == other.source.cut(&other.view)
            && own.descriptor.begins_like(&others.descriptor)
    }
}

#[derive(Clone)]
pub(super) struct Extraction {
    pub inputs: Arc<Inputs>,
    /// In a closed cache, whether each sample may train or enrol.
    pub known: Option<Arc<[bool]>>,
    made: Memo<FeatureKey, Vectors>,
}

impl Extraction {
    pub fn new(inputs: Inputs) -> Self {
        Self { inputs: inputs.into(), known: None, made: Memo::default() }
    }

    /// Imported scores have no features.
    pub fn key(&self, recipe: &Recipe, view: &View) -> Result<FeatureKey> {
        let width = match (&view.source, view.cut()) {
            (Source::Features(key), _) => self.inputs.features(&view.name, key)?.width(),
            (Source::Region(imaging) | Source::OwnImage(imaging), Some(cut)) => {
                imaging.descriptor.width(self.inputs.crop_size(&view.name, &cut)?)?
            }
            _ => return Err(Conflict::ImportedScores.into()),
        };
        let samples = self.inputs.count();
        // Products are the smaller form where features outnumber samples, but chi-square needs the counts themselves.
        let as_products =
            self.known.is_some() && width >= samples && recipe.matching_of(view).metric != Metric::ChiSquare;
        Ok(FeatureKey { view: view.name.clone(), source: view.source.clone(), samples, width, as_products })
    }

    pub fn get(&self, key: &FeatureKey) -> Result<Vectors> {
        self.made.get_or_make(key.clone(), || {
            let values = match &key.source {
                Source::Features(name) => Some(self.inputs.features(&key.view, name)?.clone()),
                // A cache that was closed later may still have the values.
                _ => self
                    .made
                    .get(&FeatureKey { as_products: false, ..key.clone() })
                    .and_then(|made| made.into_values().ok()),
            };
            match values {
                Some(values) if key.as_products => Ok(Vectors::tabulate(&values)),
                Some(values) => Ok(Vectors::Values(values)),
                None => self.with_crops(key, |crops| self.extract(key, crops)),
            }
        })
    }

    /// Forgets all other features, and makes these in parallel. A failure shows again when its features are asked for.
    pub fn hold(&self, keys: &[FeatureKey]) {
        let wanted = HashSet::<_>::from_iter(keys);
        self.made.retain(|key| wanted.contains(key));
        let mut families: Vec<Vec<&FeatureKey>> = Vec::new();
        for key in keys.iter().filter(|key| self.made.get(key).is_none()) {
            match families.iter_mut().find(|family| family[0].begins_like(key)) {
                Some(family) => family.push(key),
                None => families.push(vec![key]),
            }
        }
        // The widest features take longest and split worst, so they must not be left for last.
        families.sort_by_key(|family| Reverse(family[0].width));
        families.iter().par_bridge().for_each(|family| drop(self.make_family(family)));
    }

    /// The first of a family does the work that they share, and then the others run in parallel.
    fn make_family(&self, family: &[&FeatureKey]) -> Result<()> {
        if let [only] = family {
            return self.get(only).map(drop);
        }
        self.with_crops(family[0], |crops| {
            let make = |&key: &&FeatureKey| self.made.get_or_make(key.clone(), || self.extract(key, crops)).map(drop);
            make(&family[0])?;
            family[1..].par_iter().with_max_len(1).try_for_each(make)
        })
    }

    fn with_crops<T>(&self, key: &FeatureKey, work: impl FnOnce(&Crops) -> Result<T>) -> Result<T> {
        let pictures = self.inputs.crops(&key.view, &key.source.cut(&key.view).ok_or(Conflict::ImportedScores)?)?;
        work(&descriptor_of(key)?.prepare(pictures.iter().map(|picture| picture.view()).collect())?)
    }

    fn extract(&self, key: &FeatureKey, crops: &Crops) -> Result<Vectors> {
        let output = match self.known.as_ref().filter(|_| key.as_products) {
            Some(known) => Output::of_products(known),
            None => Output::of_values(crops.count()),
        };
        descriptor_of(key)?.fill(crops, output)
    }
}

fn descriptor_of(key: &FeatureKey) -> Result<&Descriptor> {
    let Imaging { descriptor, .. } = key.source.imaging().ok_or(Conflict::ImportedScores)?;
    Ok(descriptor)
}
