//! Cutting crops from some samples at a time, clean or degraded.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use itertools::Itertools;
use perifuse::pipeline::{Cut, SampleCopy};
use perifuse_onnx::map_on_threads;
use rayon::prelude::*;

use super::data::Data;
use crate::dataset::crops::{Crops, Images, by_cut};
use crate::dataset::degrader::{Cutout, Degrader};
use crate::problem::refuse;

/// Bytes of decoded images that are held for the next degradation. Beyond that they are decoded again.
const HELD_BUDGET: usize = 1 << 30;

/// One row that is asked for.
#[derive(Clone, Copy)]
pub struct Shot {
    pub sample: usize,
    pub degrader: Option<Degrader>,
}

impl Shot {
    pub fn all_of(samples: &[usize], degrader: Option<Degrader>) -> Vec<Self> {
        samples.iter().map(|&sample| Self { sample, degrader }).collect()
    }

    /// Appends a copy of some rows for each degrader, and says which is whose.
    pub fn add_copies(shots: &mut Vec<Self>, rows: &[usize], degraders: &[Degrader]) -> Vec<SampleCopy> {
        let mut copies = Vec::new();
        for (&degrader, &original) in degraders.iter().cartesian_product(rows) {
            copies.push(SampleCopy { copy: shots.len(), original });
            shots.push(Self { sample: shots[original].sample, degrader: Some(degrader) });
        }
        copies
    }
}

pub struct Photos<'a> {
    data: &'a Data,
    cuts: Vec<Cut>,
    /// A place for each sample, or none if nothing is to be held.
    held: Vec<OnceLock<Arc<Images>>>,
    held_bytes: AtomicUsize,
}

impl<'a> Photos<'a> {
    pub fn new(data: &'a Data, cuts: Vec<Cut>) -> Self {
        Self { data, cuts, held: Vec::new(), held_bytes: AtomicUsize::new(0) }
    }

    /// Keeps what it decodes, for samples that will be asked for again.
    pub fn holding(self) -> Self {
        Self { held: vec![OnceLock::new(); self.data.labels.len()], ..self }
    }

    fn images(&self, sample: usize, is_degraded: bool) -> Result<Arc<Images>> {
        let place = self.held.get(sample);
        if let Some(images) = place.and_then(OnceLock::get) {
            return Ok(images.clone());
        }
        let whole = is_degraded || place.is_some();
        let images =
            Arc::new(self.data.dataset.samples[sample].decode(&self.cuts, &self.data.hashes[sample], whole)?);
        let bytes = images.values().map(|picture| picture.len()).sum();
        if let Some(place) = place.filter(|_| self.held_bytes.fetch_add(bytes, Ordering::Relaxed) < HELD_BUDGET) {
            let _ = place.set(images.clone());
        }
        Ok(images)
    }

    /// The shots are all of one sample.
    fn cut_sample(&self, shots: &[Shot]) -> Result<Vec<Cutout>> {
        let sample = &self.data.dataset.samples[shots[0].sample];
        let images = self.images(shots[0].sample, shots.iter().any(|shot| shot.degrader.is_some()))?;
        let cut = |shot: &Shot| match shot.degrader {
            Some(degrader) => degrader.cut(sample, &images, &self.cuts),
            None => Ok(Cutout { crops: sample.cut_from(&images, &self.cuts)?, is_faceless: sample.is_faceless() }),
        };
        shots.iter().map(cut).collect()
    }

    /// A crop for each cut and shot, and the samples that show no face. Each sample is decoded once.
    pub fn cut(&self, shots: &[Shot]) -> Result<(Crops, HashSet<usize>)> {
        let samples = &self.data.dataset.samples;
        let by_sample = super::batches::group_by(0..shots.len(), |&row| shots[row].sample);
        let cut = |turn: usize| {
            let own = by_sample[turn].iter().map(|&row| shots[row]).collect_vec();
            self.cut_sample(&own).map_err(|error| format!("{}{error:#}", samples[own[0].sample].place))
        };
        let detects = shots
            .iter()
            .any(|shot| shot.degrader.is_some_and(|degrader| degrader.needs_detector(&samples[shot.sample])));
        let outcomes = match detects {
            true => map_on_threads(by_sample.len(), cut),
            false => (0..by_sample.len()).into_par_iter().map(cut).collect(),
        };
        let (cutouts, problems): (Vec<_>, Vec<_>) = outcomes.into_iter().partition_result();
        refuse(&self.data.dataset.name, &problems)?;
        let placed = by_sample
            .concat()
            .into_iter()
            .zip(cutouts.into_iter().flatten())
            .sorted_by_key(|&(row, _)| row)
            .collect_vec();
        let faceless =
            placed.iter().filter(|(_, cutout)| cutout.is_faceless).map(|&(row, _)| shots[row].sample).collect();
        Ok((by_cut(&self.cuts, placed.into_iter().map(|(_, cutout)| cutout.crops)), faceless))
    }
}
