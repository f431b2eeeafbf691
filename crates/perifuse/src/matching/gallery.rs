//! Nearest-neighbour search, and the paper's threshold.

use ndarray::ArrayView1;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Templates;
use crate::error::same;
use crate::ordering::{from_sort_key, sort_key};
use crate::subspace::members;
use crate::version::Version;
use crate::{Error, Lack, Result, tail};

/// A subject's nearest gallery image.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Candidate {
    /// The subject's label.
    pub subject: usize,
    /// The image's place in the gallery.
    pub image: usize,
    /// Single precision, so that distances that are equal within rounding tie.
    pub distance: f32,
}

impl Candidate {
    /// The distance of a comparison that could not be made, as where a photo shows no face. It is
    /// accepted at no threshold, and counts at no rank.
    pub const FAILED: f32 = 1e30;

    /// Nearer comes first, and a tie goes to the earlier gallery image.
    pub fn order(&self, other: &Self) -> std::cmp::Ordering {
        // Adding zero makes the two zeros one.
        (self.distance + 0.0).total_cmp(&(other.distance + 0.0)).then(self.image.cmp(&other.image))
    }
}

/// The paper's threshold, and how much it would vary between galleries.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Theta {
    /// Half the largest distance between two gallery images of one subject.
    pub value: f32,
    /// That subject.
    pub subject: usize,
    /// The scale of the Gumbel distribution that such a maximum follows. It is estimated as the mean
    /// excess of the widest subjects over the next one (Weissman, 1978).
    pub spread: f32,
}

/// Enrolled templates, with their subjects.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Gallery {
    version: Version,
    templates: Templates,
    /// In the order of their labels.
    subjects: Vec<Subject>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Subject {
    label: usize,
    /// Their places in the gallery.
    images: Vec<usize>,
}

/// Probes are compared in blocks of this many, which bounds the memory.
const BLOCK: usize = 256;

impl Gallery {
    /// Enrols a template for each label.
    pub fn new(templates: Templates, subjects: &[usize]) -> Result<Self> {
        same("subject labels", templates.count(), subjects.len())?;
        let subjects = Vec::from_iter(members(subjects).into_iter().map(|(label, images)| Subject { label, images }));
        if subjects.is_empty() {
            return Err(Lack::Gallery.into());
        } else if templates.are_scaled_per_probe() && subjects.len() < 3 {
            return Err(Lack::Cohort.into());
        }
        Ok(Self { version: Version::CURRENT, templates, subjects })
    }

    /// The enrolled templates.
    pub fn templates(&self) -> &Templates {
        &self.templates
    }

    /// The paper's theta: half the largest distance between two images of one subject. There is none
    /// if every subject has a single image, or if distances are imported or scaled for each probe.
    pub fn theta(&self) -> Result<Option<f32>> {
        Ok(self.theta_with_spread()?.map(|theta| theta.value))
    }

    /// The same, with what an interval needs to know of it.
    pub fn theta_with_spread(&self) -> Result<Option<Theta>> {
        if !self.templates.are_points() {
            return Ok(None);
        }
        let mut thetas = Vec::new();
        for subject in self.subjects.iter().filter(|subject| subject.images.len() > 1) {
            let value = (self.largest_distance_among(&subject.images)? / 2.0) as f32;
            thetas.push(Theta { value, subject: subject.label, spread: 0.0 });
        }
        thetas.sort_by(|a, b| b.value.total_cmp(&a.value));
        let spread = tail::scale(thetas.iter().map(|theta| theta.value));
        Ok(thetas.first().map(|&widest| Theta { spread, ..widest }))
    }

    fn largest_distance_among(&self, images: &[usize]) -> Result<f64> {
        let (own, mut largest) = (self.templates.select(images), 0.0);
        for block in images.chunks(BLOCK) {
            largest = self.templates.select(block).distances(&own)?.fold(largest, |a: f64, &b| a.max(b));
        }
        Ok(largest)
    }

    /// Calls `visit` for each probe in turn, with its index and a candidate for each subject, in
    /// the order of their labels. Pairs of a probe and an image that `allowed` refuses are left out.
    /// Memory does not grow with the number of probes.
    pub fn search<E: From<Error>>(
        &self,
        probes: &Templates,
        allowed: impl Fn(usize, usize) -> bool + Sync,
        mut visit: impl FnMut(usize, &[Candidate]) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        for wave in Vec::from_iter(0..probes.count()).chunks(BLOCK * rayon::current_num_threads()) {
            let blocks =
                crate::parallel::try_map(wave.par_chunks(BLOCK), |block| self.search_block(probes, block, &allowed))?;
            wave.iter().zip(blocks.iter().flatten()).try_for_each(|(&probe, candidates)| visit(probe, candidates))?;
        }
        Ok(())
    }

    fn search_block(
        &self,
        probes: &Templates,
        block: &[usize],
        allowed: impl Fn(usize, usize) -> bool,
    ) -> Result<Vec<Vec<Candidate>>> {
        let distances =
            probes.select(block).distances_where(&self.templates, &|row, image| allowed(block[row], image))?;
        let rows = block.iter().zip(distances.rows());
        Ok(rows.map(|(&probe, row)| self.candidates(row, |image| allowed(probe, image))).collect())
    }

    /// Each subject's nearest image, from one probe's distances to all.
    fn candidates(&self, distances: ArrayView1<f64>, allowed: impl Fn(usize) -> bool) -> Vec<Candidate> {
        let distances = distances.to_slice().expect("standard layout");
        // One integer sorts by the distance and then by the image, so the minimum needs no branch.
        let key = |&image: &usize| u64::from(sort_key(distances[image] as f32)) << 32 | image as u64;
        let mut candidates = Vec::with_capacity(self.subjects.len());
        for subject in &self.subjects {
            if let Some(nearest) = subject.images.iter().filter(|&&image| allowed(image)).map(key).min() {
                let (distance, image) = (from_sort_key((nearest >> 32) as u32), nearest as u32 as usize);
                candidates.push(Candidate { subject: subject.label, image, distance });
            }
        }
        candidates
    }

    /// For each probe, every subject, nearest first.
    pub fn rank(&self, probes: &Templates) -> Result<Vec<Vec<Candidate>>> {
        let mut ranked = Vec::with_capacity(probes.count());
        let keep = |_, candidates: &[Candidate]| -> Result<()> {
            ranked.push(candidates.to_vec());
            Ok(())
        };
        self.search(probes, |_, _| true, keep)?;
        ranked.iter_mut().for_each(|candidates| candidates.sort_unstable_by(Candidate::order));
        Ok(ranked)
    }
}
