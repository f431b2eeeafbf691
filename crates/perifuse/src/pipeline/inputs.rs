//! What the views show of some samples, before anything is computed.

use std::collections::HashMap;
use std::sync::Arc;

use ndarray::{ArrayView2, Axis};

use super::Cut;
use crate::error::same;
use crate::features::Features;
use crate::image::{Crop, Image, Landmarks, Picture, Region, Size, grey_of, picture_of, size_of};
use crate::matching::ImportedScores;
use crate::{Error, Lack, Result};

/// A photo, with what is known of the face's place in it.
#[derive(Debug, Clone, PartialEq)]
pub struct Photo {
    /// In grey or in colour.
    pub picture: Picture,
    /// As much as the recipe's crops need.
    pub landmarks: Landmarks,
}

/// The paper's two crops of one photo, for the views of these names. One that the recipe does not use may be empty.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Sample {
    /// The face.
    pub face: Image,
    /// The strip across both eyes.
    pub periocular: Image,
}

impl Sample {
    /// Cuts the paper's two crops from a photo.
    pub fn from_photo(photo: ArrayView2<u8>, landmarks: &Landmarks) -> Result<Self> {
        let cut = |region| Crop::paper(region).apply(photo, landmarks);
        Ok(Self { face: cut(Region::Face)?, periocular: cut(Region::Periocular)? })
    }
}

/// Photos, images, features and scores of the same samples, in the same order. Clones share them.
#[derive(Debug, Clone, Default)]
pub struct Inputs {
    count: Option<usize>,
    photos: Option<Arc<[Photo]>>,
    images: HashMap<String, Arc<[Picture]>>,
    crops: HashMap<Cut, Arc<[Picture]>>,
    features: HashMap<String, Features>,
    scores: HashMap<String, ImportedScores>,
}

impl Inputs {
    /// The number of samples.
    pub fn count(&self) -> usize {
        self.count.unwrap_or(0)
    }

    /// Adds the photos that regions are cut from.
    pub fn add_photos(&mut self, photos: Vec<Photo>) -> Result<&mut Self> {
        self.agree_on(photos.len())?;
        self.photos = Some(photos.into());
        Ok(self)
    }

    /// Adds the images of one view. For a region they are its crops, and are taken as they are. A view
    /// with its own image brings them to its size.
    pub fn add_images(&mut self, view: &str, images: Vec<Picture>) -> Result<&mut Self> {
        self.agree_on(images.len())?.images.insert(view.into(), images.into());
        Ok(self)
    }

    /// Adds crops that were cut as `cut` says, for programs that do not hold all their photos at once.
    pub fn add_crops(&mut self, cut: Cut, crops: Arc<[Picture]>) -> Result<&mut Self> {
        self.agree_on(crops.len())?.crops.insert(cut, crops);
        Ok(self)
    }

    /// Adds features that were computed elsewhere.
    pub fn add_features(&mut self, key: &str, features: Features) -> Result<&mut Self> {
        self.agree_on(features.count())?.features.insert(key.into(), features);
        Ok(self)
    }

    /// Adds another matcher's scores.
    pub fn add_scores(&mut self, key: &str, scores: ImportedScores) -> Result<&mut Self> {
        self.agree_on(scores.count())?.scores.insert(key.into(), scores);
        Ok(self)
    }

    fn agree_on(&mut self, count: usize) -> Result<&mut Self> {
        same("samples", *self.count.get_or_insert(count), count)?;
        Ok(self)
    }

    pub(super) fn of_samples(samples: &[Sample]) -> Self {
        let all = |crop: fn(&Sample) -> &Image| samples.iter().map(|sample| picture_of(crop(sample).clone())).collect();
        let images =
            [("face".into(), all(|sample| &sample.face)), ("periocular".into(), all(|sample| &sample.periocular))];
        Self { count: Some(samples.len()), images: images.into(), ..Self::default() }
    }

    /// A view's crops, if they need no cutting.
    fn ready_crops(&self, view: &str, cut: &Cut) -> Option<&Arc<[Picture]>> {
        self.crops.get(cut).or(self.images.get(view).filter(|_| cut.own_image.is_none()))
    }

    pub(super) fn crop_size(&self, view: &str, cut: &Cut) -> Result<Size> {
        match self.ready_crops(view, cut) {
            Some(crops) => size_of(crops.first().ok_or(Lack::Images)?.view()),
            None => Ok(cut.crop.size),
        }
    }

    pub(super) fn crops(&self, view: &str, cut: &Cut) -> Result<Arc<[Picture]>> {
        if let Some(crops) = self.ready_crops(view, cut) {
            return Ok(crops.clone());
        }
        let crops = match (&cut.own_image, self.images.get(view), &self.photos) {
            (Some(_), Some(images), _) => {
                crate::parallel::try_map(&images[..], |image| cut_from(image, &Landmarks::default(), cut))
            }
            (None, _, Some(photos)) => {
                crate::parallel::try_map(&photos[..], |photo| cut_from(&photo.picture, &photo.landmarks, cut))
            }
            _ => Err(Error::MissingInput { view: view.into(), what: "images" }),
        };
        crops.map(Arc::from)
    }

    pub(super) fn features(&self, view: &str, key: &str) -> Result<&Features> {
        self.features.get(key).ok_or_else(|| Error::MissingInput { view: view.into(), what: "features" })
    }

    pub(super) fn scores(&self, view: &str, key: &str) -> Result<&ImportedScores> {
        self.scores.get(key).ok_or_else(|| Error::MissingInput { view: view.into(), what: "scores" })
    }
}

fn cut_from(picture: &Picture, landmarks: &Landmarks, cut: &Cut) -> Result<Picture> {
    size_of(picture.view())?;
    if cut.in_colour {
        cut.crop.apply_to_planes(picture.view(), landmarks)
    } else {
        cut.crop.apply_to_planes(grey_of(picture.view()).view().insert_axis(Axis(0)), landmarks)
    }
}
