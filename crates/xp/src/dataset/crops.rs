//! Reading the samples' images, and cutting crops from them.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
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

    /// Decodes each image once, and only as far down as a cut reaches.
    fn cut(&self, cuts: &[Cut], known: &[u128]) -> Result<Vec<Picture>> {
        let (mut images, mut crops, unmarked) = (HashMap::new(), Vec::new(), Landmarks::default());
        for cut in cuts {
            // It keeps its row among the samples, and no split lets that row count.
            if self.is_faceless() && cut.crop.framing.is_aligned() {
                crops.push(Picture::zeros((1, cut.crop.size.rows, cut.crop.size.columns)));
                continue;
            }
            let landmarks = if cut.own_image.is_none() { &self.landmarks } else { &unmarked };
            let of_same_image = cuts.iter().filter(|other| other.own_image == cut.own_image);
            let depth =
                |shape| of_same_image.clone().map(|other| other.crop.depth(shape, landmarks)).max().unwrap_or(0);
            let image = match images.entry((&cut.own_image, cut.in_colour)) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    entry.insert(self.picture(cut.own_image.as_deref(), cut.in_colour, known, &depth)?)
                }
            };
            crops.push(cut.crop.apply_to_planes(image.view(), landmarks).with_context(|| self.name.clone())?);
        }
        Ok(crops)
    }
}

impl Dataset {
    /// What stops the samples from being cut, without keeping any crop.
    pub fn cutting_problems(&self, cuts: &[Cut]) -> Vec<String> {
        self.samples
            .par_iter()
            .filter_map(|sample| sample.cut(cuts, &[]).err().map(|error| format!("{}{error:#}", sample.place)))
            .collect()
    }

    /// `hashes` is empty, or what [`Files`](super::pixels::Files) has.
    pub fn cut(&self, cuts: &[Cut], hashes: &[Vec<u128>], progress: &ProgressBar) -> Result<Crops> {
        let cut = |(index, sample): (usize, &Sample)| {
            progress.inc(1);
            sample
                .cut(cuts, hashes.get(index).map_or(&[], Vec::as_slice))
                .map_err(|error| format!("{}{error:#}", sample.place))
        };
        let (samples, problems): (Vec<_>, Vec<_>) =
            self.samples.par_iter().enumerate().map(cut).collect::<Vec<_>>().into_iter().partition_result();
        refuse(&self.name, &problems)?;
        let mut by_cut = vec![Vec::new(); cuts.len()];
        for crops in samples {
            by_cut.iter_mut().zip(crops).for_each(|(all, crop)| all.push(crop));
        }
        Ok(cuts.iter().cloned().zip(by_cut.into_iter().map(Arc::from)).collect())
    }
}
