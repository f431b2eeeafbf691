//! Finding the eyes in a data set's photos, and telling photos from crops.

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use perifuse::image::{Point, grey_of};
use perifuse::wording::examples;
use perifuse_onnx::{Face, map_on_threads};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Dataset, Sample, decode, detector};
use crate::problem::{refuse, tell};
use crate::remembered::Remembered;
use crate::{files, limits, progress};

/// What the detector made of a sample's photo.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Detection {
    #[default]
    NotTried,
    Found {
        confidence: f64,
    },
    NoFace,
}

/// What a look at some of a data set's images shows them to be.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Look {
    /// They are small, or faces fill them.
    Crops,
    /// They show faces with their surroundings.
    Photos,
    /// They are as large as photos, and show no faces.
    NoFaces,
}

const LOOKED_AT: usize = 12;
/// Smaller images are taken for crops unseen.
const PHOTO_SIDE: usize = 200;
/// The eyes are 0.35 to 0.5 of a cropped face's width apart, and about 0.2 of a portrait's.
const CROPPED_FROM: f64 = 0.3;

pub const TAKEN_FOR_PHOTOS: &str = "the images are photos and not crops, so the eyes are detected, as with `eyes = \"detect\"`; \
    `crop = \"none\"` would match whole images";
pub const NO_FACES: &str = "no faces were found in a sample of the images, so whole images are matched, background and all; \
    `crop = \"none\"` says that this is meant";

/// A face as it is remembered. No numbers stand for no face.
fn numbers_of(face: Option<Face>) -> Vec<f32> {
    let numbers = face.map(|Face { eyes: [left, right], confidence }| [left.x, left.y, right.x, right.y, confidence]);
    numbers.into_iter().flatten().map(|number| number as f32).collect()
}

/// Rounded as a manifest shows it, so that exported eyes give the same results.
fn face_of(numbers: &[f32]) -> Option<Face> {
    let [left_x, left_y, right_x, right_y, confidence] =
        <[f32; 5]>::try_from(numbers).ok()?.map(|number| (f64::from(number) * 100.0).round() / 100.0);
    Some(Face { eyes: [Point { x: left_x, y: left_y }, Point { x: right_x, y: right_y }], confidence })
}

impl Sample {
    /// The hash of its photo's file. A synthetic photo has none.
    fn content_key(&self) -> Option<u128> {
        Some(files::hash(&files::read(self.file(None)?, limits::IMAGE_BYTES).ok()?))
    }

    /// The rows and columns of its photo.
    fn photo_shape(&self) -> Option<(usize, usize)> {
        let bytes = files::read(self.file(None)?, limits::IMAGE_BYTES).ok()?;
        Some(decode::grey(&bytes, &|_| 1).ok()?.pixels.dim())
    }

    pub fn has_detected_eyes(&self) -> bool {
        matches!(self.detection, Detection::Found { .. })
    }

    /// Replaces the eyes that were detected before the photo was degraded.
    pub(super) fn take_eyes_again(&mut self, face: Option<Face>) {
        self.landmarks.eye_corners = self.landmarks.eye_corners.filter(|_| !self.landmarks.outline.is_empty());
        self.take_eyes_of(face);
    }

    fn take_eyes_of(&mut self, face: Option<Face>) {
        self.detection = face.map_or(Detection::NoFace, |Face { confidence, .. }| Detection::Found { confidence });
        self.landmarks.pupils = face.map(|face| face.eyes);
        self.landmarks.take_pupils_for_corners();
    }
}

/// The largest face in each sample's photo, and how many photos that took a search of.
fn find_faces(samples: &[&Sample], remembered: Option<&Remembered>) -> Result<(Vec<Option<Face>>, usize)> {
    let keys: Vec<_> = samples.par_iter().map(|sample| remembered.and_then(|_| sample.content_key())).collect();
    let mut found: Vec<_> = keys.par_iter().map(|&key| remembered?.get(key?)).collect();
    let missing = found.iter().positions(Option::is_none).collect_vec();
    if !missing.is_empty() {
        let (detector, progress) = (detector::get()?, progress::steps("eyes", missing.len()));
        let search = |place: usize| -> Result<Vec<f32>> {
            let photo = samples[place].picture(None, false, &[], &|(rows, _)| rows)?;
            let numbers = numbers_of(detector.find(grey_of(photo.view()).view())?);
            remembered.zip(keys[place]).into_iter().for_each(|(remembered, key)| remembered.put(key, &numbers));
            progress.inc(1);
            Ok(numbers)
        };
        let mut problems = Vec::new();
        for (&place, outcome) in missing.iter().zip(map_on_threads(missing.len(), |turn| search(missing[turn]))) {
            found[place] = outcome.map_err(|error| problems.push(format!("{}{error:#}", samples[place].place))).ok();
        }
        refuse("the list of photos", &problems)?;
    }
    Ok((found.iter().map(|numbers| face_of(numbers.as_ref()?)).collect(), missing.len()))
}

impl Dataset {
    /// Detects the eyes of the samples that are `wanted`, and gives the number of photos that were searched.
    pub fn find_eyes(&mut self, wanted: impl Fn(&Sample) -> bool, remembered: Option<&Remembered>) -> Result<usize> {
        let mut samples = self.samples.iter_mut().filter(|sample| wanted(sample)).collect_vec();
        let (faces, searched) = find_faces(&samples.iter().map(|sample| &**sample).collect_vec(), remembered)?;
        samples.iter_mut().zip(faces).for_each(|(sample, face)| sample.take_eyes_of(face));
        Ok(searched)
    }

    /// Detects the eyes for a sweep. A manifest that gives them for only some rows keeps those.
    pub fn detect(&mut self) -> Result<()> {
        let lacks_eyes = |sample: &Sample| sample.landmarks.pupils.is_none();
        // MUCT has eyes for every image, though they are read only for those that are selected.
        let is_muct = self.samples.iter().any(|sample| !sample.landmarks.outline.is_empty());
        let has_gaps = !is_muct && self.listing().into_iter().any(lacks_eyes);
        if !has_gaps && !is_muct {
            self.notices
                .push("`eyes = \"detect\"` replaces the manifest's own eyes; `\"given\"` would use them".into());
        }
        let searched = self.find_eyes(|sample| !has_gaps || lacks_eyes(sample), Some(&Remembered::open("eyes")))?;
        if searched > 0 {
            tell(format_args!("looked for the eyes in {searched} photos"));
        }
        let faceless = self.samples.iter().filter(|sample| sample.is_faceless()).map(|sample| &sample.name);
        let (faceless, all) = (faceless.collect_vec(), self.samples.len());
        if 10 * faceless.len() >= 9 * all.max(1) {
            bail!(
                "{}: no faces were found in {} of the {all} photos; if they show something else, set `crop = \"none\"` in place of `eyes`",
                self.name,
                faceless.len()
            );
        } else if !faceless.is_empty() {
            self.notices.push(format!(
                "no face was found in {} of {all} photos; they neither train nor enrol, and as probes they count as failures (`failed_probes`): {}",
                faceless.len(),
                examples(&faceless)
            ));
        }
        Ok(())
    }

    /// Judges by some images that are evenly spaced over the whole data set. Those that cannot be read are passed over.
    pub fn look(&self) -> Result<Look> {
        let listing = self.listing();
        let spaced = listing.iter().step_by(listing.len().div_ceil(LOOKED_AT).max(1));
        let shaped = spaced.filter_map(|&sample| Some((sample, sample.photo_shape()?))).collect_vec();
        let large = shaped.iter().filter(|(_, (rows, columns))| *rows.min(columns) >= PHOTO_SIDE);
        let (samples, widths): (Vec<_>, Vec<_>) = large.map(|&(sample, (_, width))| (sample, width as f64)).unzip();
        if samples.is_empty() || 2 * samples.len() < shaped.len() {
            return Ok(Look::Crops);
        }
        let (faces, _) = find_faces(&samples, Some(&Remembered::open("eyes"))).with_context(|| {
            format!(
                "cannot tell whether {} holds photos or crops (`crop = \"none\"` says that they are crops)",
                self.name
            )
        })?;
        let share = |(face, width): (&Option<Face>, f64)| {
            face.map(|Face { eyes: [left, right], .. }| (right.x - left.x) / width)
        };
        let shares = faces.iter().zip(widths).filter_map(share).sorted_by(f64::total_cmp).collect_vec();
        Ok(match shares.get(shares.len() / 2) {
            Some(&median) if 4 * shares.len() >= samples.len() && median < CROPPED_FROM => Look::Photos,
            Some(_) if 4 * shares.len() >= samples.len() => Look::Crops,
            _ => Look::NoFaces,
        })
    }
}
