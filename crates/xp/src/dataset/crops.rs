//! Reading the samples' images, and cutting crops from them.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use indicatif::ProgressBar;
use itertools::Itertools;
use perifuse::image::{Landmarks, Picture, picture_of};
use perifuse::pipeline::Cut;
use rayon::prelude::*;

use super::decode::Depth;
use super::{Dataset, Photo, Sample, decode};
use crate::problem::refuse;
use crate::{files, limits};

/// For each of some cuts, a crop per sample.
pub type Crops = HashMap<Cut, Arc<[Picture]>>;

/// One of a sample's images, as some cuts read it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ImageKey {
    /// The view whose own image it is, if it is not the photo.
    pub own_image: Option<String>,
    pub in_colour: bool,
}

impl ImageKey {
    pub fn of(cut: &Cut) -> Self {
        Self { own_image: cut.own_image.clone(), in_colour: cut.in_colour }
    }
}

/// One sample's decoded images.
pub type Images = HashMap<ImageKey, Picture>;

/// What stands for a crop that a missing face prevents. It keeps the sample's row, and no search lets that row count.
pub(super) fn blank(cut: &Cut) -> Picture {
    Picture::zeros((1, cut.crop.size.rows, cut.crop.size.columns))
}

impl Sample {
    /// The file of a view's own image, or without a view, of the photo.
    pub fn file(&self, own_image: Option<&str>) -> Option<&Path> {
        match (own_image, &self.photo) {
            (Some(view), _) => {
                self.own_images.iter().find(|image| image.view == view).map(|image| image.path.as_path())
            }
            (None, Some(Photo::File(path))) => Some(path),
            (None, _) => None,
        }
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.file(None).into_iter().chain(self.own_images.iter().map(|image| image.path.as_path()))
    }

    /// A view's own image, or without a view, the photo. If `known` hashes are given, its file must have one.
    pub fn picture(&self, own_image: Option<&str>, in_colour: bool, known: &[u128], depth: Depth) -> Result<Picture> {
        if let (None, Some(Photo::Synthetic(shot))) = (own_image, &self.photo) {
            return Ok(picture_of(shot.render()));
        }
        let lacking = || match own_image {
            Some(view) => format!("{} has no {view} image", self.name),
            None => format!("{} has no photo", self.name),
        };
        let path = self.file(own_image).with_context(lacking)?;
        let bytes = files::read(path, limits::IMAGE_BYTES)?;
        if !known.is_empty() && !known.contains(&files::hash(&bytes)) {
            bail!("{} changed while the sweep was running", path.display());
        }
        let picture = if in_colour {
            decode::colour(&bytes)
        } else {
            decode::grey(&bytes, depth).map(|grey| picture_of(grey.pixels))
        };
        picture.with_context(|| path.display().to_string())
    }

    /// Decodes each image that the cuts read: `whole`, or only as far down as they reach.
    pub fn decode(&self, cuts: &[Cut], known: &[u128], whole: bool) -> Result<Images> {
        let decode = |key: ImageKey| {
            let of_image = cuts.iter().filter(|cut| cut.own_image == key.own_image);
            let reach = |shape| of_image.clone().map(|cut| cut.crop.depth(shape, &self.landmarks)).max();
            let depth = |shape: (usize, usize)| reach(shape).filter(|_| !whole).unwrap_or(shape.0);
            let picture = self.picture(key.own_image.as_deref(), key.in_colour, known, &depth)?;
            Ok((key, picture))
        };
        // The detector looks at the grey photo again once it is degraded.
        let for_detector =
            (whole && self.has_detected_eyes()).then_some(ImageKey { own_image: None, in_colour: false });
        cuts.iter().map(ImageKey::of).chain(for_detector).unique().map(decode).collect()
    }

    pub(super) fn crop(&self, cut: &Cut, image: &Picture, landmarks: &Landmarks) -> Result<Picture> {
        cut.crop.apply_to_planes(image.view(), landmarks).with_context(|| self.name.clone())
    }

    pub fn cut_from(&self, images: &Images, cuts: &[Cut]) -> Result<Vec<Picture>> {
        let crop = |cut: &Cut| match self.is_faceless() && cut.crop.framing.is_aligned() {
            true => Ok(blank(cut)),
            false => self.crop(cut, &images[&ImageKey::of(cut)], &self.landmarks),
        };
        cuts.iter().map(crop).collect()
    }

    fn cut(&self, cuts: &[Cut], known: &[u128]) -> Result<Vec<Picture>, String> {
        let crops = self.decode(cuts, known, false).and_then(|images| self.cut_from(&images, cuts));
        crops.map_err(|error| format!("{}{error:#}", self.place))
    }
}

/// From each sample's crops to each cut's.
pub fn by_cut(cuts: &[Cut], samples: impl IntoIterator<Item = Vec<Picture>>) -> Crops {
    let mut by_cut = vec![Vec::new(); cuts.len()];
    for crops in samples {
        by_cut.iter_mut().zip(crops).for_each(|(all, crop)| all.push(crop));
    }
    cuts.iter().cloned().zip(by_cut.into_iter().map(Arc::from)).collect()
}

impl Dataset {
    /// What stops the samples from being cut, without keeping any crop.
    pub fn cutting_problems(&self, cuts: &[Cut]) -> Vec<String> {
        self.samples.par_iter().filter_map(|sample| sample.cut(cuts, &[]).err()).collect()
    }

    /// `hashes` is empty, or what [`Files`](super::pixels::Files) has.
    pub fn cut(&self, cuts: &[Cut], hashes: &[Vec<u128>], progress: &ProgressBar) -> Result<Crops> {
        let cut = |(index, sample): (usize, &Sample)| {
            progress.inc(1);
            sample.cut(cuts, hashes.get(index).map_or(&[], Vec::as_slice))
        };
        let (samples, problems): (Vec<_>, Vec<_>) =
            self.samples.par_iter().enumerate().map(cut).collect::<Vec<_>>().into_iter().partition_result();
        refuse(&self.name, &problems)?;
        Ok(by_cut(cuts, samples))
    }
}
