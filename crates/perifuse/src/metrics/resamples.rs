//! The random weights of the Bayesian bootstrap (Rubin, 1981), with a subject as the unit.

use std::collections::BTreeMap;

use ndarray::{Array1, Array2, ArrayView1};
use rand::{RngExt, SeedableRng};
use rand_distr::{Exp1, StandardNormal};

use crate::Result;
use crate::error::within;

const DRAWS: usize = 2000;

/// The scale of a tail is itself estimated, from about ten subjects. This factor on it allows for
/// that, as Student's t does for an estimated deviation.
pub(super) const TAIL_WIDENING: f32 = 1.25;

/// A quantity in each of the draws.
pub(super) type Draws = Array1<f32>;

pub(super) fn constant(value: f32) -> Draws {
    Draws::from_elem(DRAWS, value)
}

/// An amount for each subject.
pub(super) type Amounts = BTreeMap<usize, f32>;

pub(super) fn count_by_subject(subjects: impl Iterator<Item = usize>) -> Amounts {
    let mut amounts = Amounts::new();
    subjects.for_each(|subject| *amounts.entry(subject).or_default() += 1.0);
    amounts
}

/// A random weight for each subject in each of 2,000 draws. The weights of a subject depend on its
/// number alone, so runs that number their subjects alike are resampled alike, and can be compared.
#[derive(Debug, Clone)]
pub struct Resamples {
    /// A row for each subject, exponentially distributed with a mean of 1.
    weights: Array2<f32>,
    /// The weight of half a subject who is not in the sample: Gamma(1/2), as in Jeffreys's interval.
    pub(super) unseen_subject: Draws,
    /// The weight of a whole such stranger. The share of all strangers that lie beyond the nearest
    /// one of a sample is distributed like this.
    pub(super) unseen_stranger: Draws,
}

impl Resamples {
    /// Weights for this many subjects, numbered from 0.
    pub fn new(subjects: usize) -> Self {
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(0);
        let unseen_subject =
            Draws::from_shape_simple_fn(DRAWS, || random.sample::<f32, _>(StandardNormal).powi(2) / 2.0);
        let unseen_stranger = Draws::from_shape_simple_fn(DRAWS, || random.sample(Exp1));
        // A weight of exactly zero would leave a lone subject's rate undefined.
        let weights = Array2::from_shape_simple_fn((subjects, DRAWS), || random.sample::<f32, _>(Exp1).max(1e-6));
        Self { weights, unseen_subject, unseen_stranger }
    }

    /// The number of subjects that have weights.
    pub fn subjects(&self) -> usize {
        self.weights.nrows()
    }

    pub(super) fn check_subject(&self, subject: usize) -> Result<()> {
        within("to be resampled, a subject's number", subject as f64, 0.0..=self.subjects() as f64 - 1.0)
    }

    pub(super) fn of(&self, subject: usize) -> ArrayView1<'_, f32> {
        self.weights.row(subject)
    }

    /// The sum of some amounts, each times the weight of its subject.
    pub(super) fn sum(&self, amounts: impl IntoIterator<Item = (usize, f32)>) -> Draws {
        let mut sums = constant(0.0);
        for (subject, amount) in amounts.into_iter().filter(|&(_, amount)| amount != 0.0) {
            sums.scaled_add(amount, &self.of(subject));
        }
        sums
    }

    /// The mean weight of some subjects, in which each counts by its amount. It is 1 if none counts.
    pub(super) fn mean(&self, amounts: impl Iterator<Item = (usize, f32)> + Clone) -> Draws {
        let total: f32 = amounts.clone().map(|(_, amount)| amount).sum();
        if total > 0.0 { self.sum(amounts) / total } else { constant(1.0) }
    }
}
