//! A recognizer that is kept: fitted once, with named subjects who can come and go.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::{Calibration, Recognizer, Samples, Threshold};
use crate::error::same;
use crate::matching::{Candidate, Gallery};
use crate::ordering::number;
use crate::{Conflict, Error, Result};

/// A file starts with this, the format's number, and a checksum of the MessagePack that follows.
const SIGNATURE: &[u8] = b"perifuse recognizer\n";
const FORMAT: u32 = 1;

/// Whose a gallery image is, and what it is called.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Enrolment {
    /// The subject's name.
    pub subject: String,
    /// The image's name.
    pub image: String,
}

/// A fitted recognizer with its gallery and its calibration. It holds features, and no image.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SavedRecognizer {
    recognizer: Recognizer,
    /// There is none while nobody is enrolled.
    gallery: Option<Gallery>,
    /// One for each gallery image.
    enrolments: Vec<Enrolment>,
    /// Without one, there is no threshold for saying "unknown".
    pub calibration: Option<Calibration>,
    /// Whatever the program that saves it needs to remember.
    pub notes: BTreeMap<String, String>,
}

impl SavedRecognizer {
    /// With nobody enrolled yet, and no calibration.
    pub fn new(recognizer: Recognizer) -> Self {
        Self { recognizer, gallery: None, enrolments: Vec::new(), calibration: None, notes: BTreeMap::new() }
    }

    /// What was fitted.
    pub fn recognizer(&self) -> &Recognizer {
        &self.recognizer
    }

    /// The gallery, unless nobody is enrolled.
    pub fn gallery(&self) -> Result<&Gallery> {
        self.gallery.as_ref().ok_or(crate::Lack::Gallery.into())
    }

    /// One for each gallery image, so a [`Candidate::image`] is a place in it.
    pub fn enrolments(&self) -> &[Enrolment] {
        &self.enrolments
    }

    /// The number of enrolled subjects.
    pub fn subjects(&self) -> usize {
        labels_of(&self.enrolments).into_iter().max().map_or(0, |last| last + 1)
    }

    /// Adds samples to the gallery, with an enrolment for each. Nothing is refitted.
    pub fn enrol(&mut self, samples: impl Into<Samples>, enrolments: Vec<Enrolment>) -> Result<()> {
        let mut templates = self.recognizer.templates(samples)?;
        same("enrolments", templates.count(), enrolments.len())?;
        if let Some(gallery) = &self.gallery {
            templates = gallery.templates().clone().followed_by(templates)?;
        }
        let enrolments = [&self.enrolments[..], &enrolments].concat();
        self.gallery = Some(self.recognizer.gallery(templates, &labels_of(&enrolments))?);
        self.enrolments = enrolments;
        Ok(())
    }

    /// Takes a subject out of the gallery, and gives the number of their images. What was fitted on
    /// their training samples stays.
    pub fn remove(&mut self, subject: &str) -> Result<usize> {
        let kept =
            Vec::from_iter((0..self.enrolments.len()).filter(|&image| self.enrolments[image].subject != subject));
        let enrolments = Vec::from_iter(kept.iter().map(|&image| self.enrolments[image].clone()));
        self.gallery = match &self.gallery {
            Some(gallery) if !kept.is_empty() => {
                Some(self.recognizer.gallery(gallery.templates().select(&kept), &labels_of(&enrolments))?)
            }
            _ => None,
        };
        Ok(std::mem::replace(&mut self.enrolments, enrolments).len() - kept.len())
    }

    /// For each probe, every enrolled subject, nearest first.
    pub fn identify(&self, probes: impl Into<Samples>) -> Result<Vec<Vec<Candidate>>> {
        self.recognizer.identify(self.gallery()?, probes)
    }

    /// The threshold that lets a share `rate` of strangers in, with as many subjects as are enrolled now.
    pub fn threshold(&self, rate: f64) -> Result<Threshold> {
        self.calibration.as_ref().ok_or(crate::Lack::Calibration)?.threshold(rate, self.subjects())
    }

    /// Whether some bytes start as those of [`to_bytes`](Self::to_bytes) do.
    pub fn is_start_of_file(bytes: &[u8]) -> bool {
        bytes.starts_with(SIGNATURE)
    }

    /// The content of a file. Views whose features are the pixels are refused, as it would hold the faces.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.recognizer.recipe().check_for_saving()?;
        let body = rmp_serde::to_vec_named(self).map_err(|_| Conflict::OutsideCache)?;
        Ok([SIGNATURE, &FORMAT.to_le_bytes(), &xxh3_128(&body).to_le_bytes(), &body].concat())
    }

    /// From the content of a file. Its extractors must be registered.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let damaged = || Error::Unreadable("it is truncated or damaged".into());
        let rest = bytes.strip_prefix(SIGNATURE).ok_or(Error::Unreadable("it is not a saved recognizer".into()))?;
        let (format, rest) = rest.split_first_chunk().ok_or_else(damaged)?;
        if let format @ (0 | 2..) = u32::from_le_bytes(*format) {
            return Err(Error::Unreadable(format!("it was saved in format {format}, by a later version of perifuse")));
        }
        let (checksum, body) = rest.split_first_chunk().ok_or_else(damaged)?;
        if u128::from_le_bytes(*checksum) != xxh3_128(body) {
            return Err(damaged());
        }
        rmp_serde::from_slice(body).map_err(|error| Error::Unreadable(error.to_string()))
    }
}

fn labels_of(enrolments: &[Enrolment]) -> Vec<usize> {
    number(enrolments.iter().map(|enrolment| &enrolment.subject))
}
