//! Learning the weights of score-level fusion from comparisons whose truth is known.

use itertools::Itertools;
use ndarray::{Array2, Axis};

use super::{Templates, logistic};
use crate::error::same;
use crate::ordering::evenly_spaced;
use crate::subspace::members;
use crate::{Lack, Result};

/// A few weights need no more comparisons than these limits leave, and they bound the work.
const MAX_PROBES: usize = 4000;
const MAX_IMPOSTORS_PER_PROBE: usize = 50;
const BLOCK: usize = 256;

/// With these, a distance is minus the logarithm of the likelihood ratio of a match.
#[derive(Debug, Clone, PartialEq)]
pub struct Weights {
    /// One for each view's term. None is negative.
    pub factors: Vec<f64>,
    /// It is added to their sum.
    pub offset: f64,
}

/// Comparisons of probes with enrolled subjects, with each view's distance apart.
#[derive(Debug, Clone, Default)]
pub struct Trials {
    /// A row for each comparison.
    distances: Vec<f64>,
    is_genuine: Vec<bool>,
}

impl Trials {
    /// Adds the comparisons that are `allowed`, by a probe's place and a gallery image's. A subject is
    /// represented by the image that the views together find nearest.
    pub fn add(
        &mut self,
        (gallery, enrolled): (&Templates, &[usize]),
        (probes, subjects): (&Templates, &[usize]),
        allowed: &dyn Fn(usize, usize) -> bool,
    ) -> Result<()> {
        same("subject labels", gallery.count(), enrolled.len())?;
        same("subject labels", probes.count(), subjects.len())?;
        let images_of = members(enrolled);
        for block in evenly_spaced(subjects.len(), MAX_PROBES).chunks(BLOCK) {
            let (chosen, allowed) = (probes.select(block), |row: usize, image| allowed(block[row], image));
            let terms: Vec<_> =
                (0..chosen.terms.len()).map(|term| chosen.term(term, gallery, &allowed)).try_collect()?;
            for (row, &probe) in block.iter().enumerate() {
                let sum = |image: usize| terms.iter().map(|term| term[[row, image]]).sum::<f64>();
                let nearest = |images: &Vec<usize>| {
                    images
                        .iter()
                        .copied()
                        .filter(|&image| allowed(row, image))
                        .min_by(|&a, &b| sum(a).total_cmp(&sum(b)))
                };
                let (own, mut others): (Vec<_>, Vec<_>) =
                    images_of.values().filter_map(nearest).partition(|&image| enrolled[image] == subjects[probe]);
                // Each probe starts its sample elsewhere, or the same subjects would be in every one.
                let start = probe % others.len().max(1);
                others.rotate_left(start);
                let sampled =
                    evenly_spaced(others.len(), MAX_IMPOSTORS_PER_PROBE).into_iter().map(|place| others[place]);
                for image in own.into_iter().chain(sampled) {
                    self.distances.extend(terms.iter().map(|term| term[[row, image]]));
                    self.is_genuine.push(enrolled[image] == subjects[probe]);
                }
            }
        }
        Ok(())
    }

    /// By logistic regression, in which genuine and impostor comparisons weigh the same in all.
    pub fn learn(&self) -> Result<Weights> {
        if self.is_genuine.iter().all_equal() {
            return Err(Lack::Trials.into());
        }
        let shape = (self.is_genuine.len(), self.distances.len() / self.is_genuine.len());
        let distances = Array2::from_shape_vec(shape, self.distances.clone()).or(Err(crate::Conflict::OtherFit))?;
        let means = distances.mean_axis(Axis(0)).ok_or(Lack::Trials)?;
        let deviations =
            distances.std_axis(Axis(0), 0.0).mapv(|deviation| if deviation > 0.0 { deviation } else { 1.0 });
        let nearness = (&means - &distances) / &deviations;
        let fit = logistic::fit_without_negative_slopes(nearness.view(), &self.is_genuine)?;
        let factors = fit.slopes / deviations;
        Ok(Weights { offset: -fit.intercept - factors.dot(&means), factors: factors.to_vec() })
    }
}
