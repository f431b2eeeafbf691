//! From the draws of the bootstrap to intervals, for one rate or for the difference of two.

use std::collections::BTreeMap;

use super::resamples::Draws;
use crate::error::within;
use crate::{Conflict, Lack, Result};

/// A value with its bounds, as fractions.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Interval {
    /// What was measured.
    pub value: f64,
    /// The lower bound.
    pub low: f64,
    /// The upper bound.
    pub high: f64,
}

/// A rate, and what it becomes in each draw. [`Summary::estimate`](super::Summary::estimate) makes it.
#[derive(Debug, Clone)]
pub struct Estimate {
    pub(super) rate: super::Rate,
    pub(super) value: f64,
    /// The value less the quantity that is resampled. Only the EER has one: it is the midpoint of
    /// two rates, and what is resampled is where they cross.
    pub(super) offset: f64,
    pub(super) draws: Draws,
    /// The same draws with the threshold that an unseen stranger would call for. Only the DIR's differ.
    pub(super) cautious: Draws,
    /// The cautious draws with half an unseen subject who lowers the rate as far as anyone can.
    pub(super) lowered: Draws,
    /// The plain draws with one who raises it.
    pub(super) raised: Draws,
    /// What each probing subject contributes, to tell for how many subjects two runs differ.
    pub(super) per_subject: BTreeMap<usize, f64>,
}

impl Estimate {
    fn check_comparable(&self, other: &Self) -> Result<()> {
        if self.rate != other.rate {
            Err(Conflict::OtherRates.into())
        } else if !self.per_subject.keys().eq(other.per_subject.keys()) {
            Err(Conflict::OtherSubjects.into())
        } else {
            Ok(())
        }
    }

    /// The mean of several estimates of one rate on the same subjects, such as one for each seed.
    pub fn mean(estimates: &[Self]) -> Result<Self> {
        let (first, rest) = estimates.split_first().ok_or(Lack::Estimates)?;
        let mut mean = first.clone();
        for other in rest {
            first.check_comparable(other)?;
            mean.value += other.value;
            mean.offset += other.offset;
            mean.draws += &other.draws;
            mean.cautious += &other.cautious;
            mean.lowered += &other.lowered;
            mean.raised += &other.raised;
            mean.per_subject.values_mut().zip(other.per_subject.values()).for_each(|(sum, part)| *sum += part);
        }
        let count = estimates.len() as f64;
        mean.value /= count;
        mean.offset /= count;
        mean.per_subject.values_mut().for_each(|sum| *sum /= count);
        for draws in [&mut mean.draws, &mut mean.cautious, &mut mean.lowered, &mut mean.raised] {
            *draws /= count as f32;
        }
        Ok(mean)
    }

    /// The 95% interval. Resampling cannot show a kind of subject that the sample lacks, so each
    /// bound allows for half an unseen subject at its extreme. A perfect run on 50 subjects thus
    /// has a lower bound near 95%.
    pub fn interval(&self) -> Interval {
        Interval {
            value: self.value,
            low: quantile(&self.lowered, 0.025).clamp(0.0, self.value),
            high: quantile(&self.raised, 0.975).clamp(self.value, 1.0),
        }
    }

    /// This rate less the same rate of another run on the same subjects. `below` and `above` are the
    /// probabilities outside the lower and the upper bound: 0.025 each for a 95% interval.
    pub fn minus(&self, other: &Self, [below, above]: [f64; 2]) -> Result<Interval> {
        self.check_comparable(other)?;
        [below, above].into_iter().try_for_each(|share| within("a probability outside a bound", share, 0.0..=0.5))?;
        let value = self.value - other.value;
        let offset = self.offset - other.offset;
        let centre = value - offset;
        let stretch = small_sample_stretch(self.per_subject.len());
        let bound = |draws: Draws, share| centre + stretch * (quantile(&draws, share) - centre);
        // An offset comes from where a threshold happens to fall, and is no evidence: it only widens the interval.
        let mut low = (bound(&self.cautious - &other.draws, below) + offset.min(0.0)).clamp(-1.0, value);
        let mut high = (bound(&self.draws - &other.cautious, 1.0 - above) + offset.max(0.0)).clamp(value, 1.0);
        // With fewer than six subjects that differ, even a unanimous sign test is not significant.
        let differing = self.per_subject.values().zip(other.per_subject.values()).filter(|(a, b)| a != b).count();
        if differing < 6 {
            (low, high) = (low.min(0.0), high.max(0.0));
        }
        Ok(Interval { value, low, high })
    }
}

/// The bootstrap's percentiles are too narrow for few subjects. This widens them to Student's interval.
fn small_sample_stretch(subjects: usize) -> f64 {
    const NORMAL_QUANTILE: f64 = 1.96;
    let freedom = (subjects as f64 - 1.0).max(1.0);
    // The Bayesian bootstrap's variance of a mean of n values is (n - 1) / (n + 1) of the unbiased one.
    let deviation_ratio = ((freedom + 2.0) / freedom).sqrt();
    // Student's quantile over the normal one, from the first term of Fisher's expansion.
    let quantile_ratio = 1.0 + (1.0 + NORMAL_QUANTILE.powi(2)) / (4.0 * freedom);
    deviation_ratio * quantile_ratio
}

fn quantile(draws: &Draws, share: f64) -> f64 {
    let index = (share * (draws.len() - 1) as f64).round() as usize;
    f64::from(*draws.to_vec().select_nth_unstable_by(index, f32::total_cmp).1)
}
