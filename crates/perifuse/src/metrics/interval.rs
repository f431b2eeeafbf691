//! Intervals from resampling subjects, since one person's probes are not independent.

use ndarray::{Array1, Array2, Zip};
use rand::{Rng, SeedableRng};
use rand_distr::StandardNormal;

const DRAWS: usize = 2000;

/// The same random resamples of some subjects, for every run that is compared on them.
#[derive(Debug, Clone)]
pub struct Resamples {
    /// How often each subject (row) is in each draw (column).
    copies: Array2<u8>,
    /// The weight of an unseen subject in each draw: Gamma(1/2), as in Jeffreys's interval.
    unseen: Array1<f32>,
}

impl Resamples {
    /// Resamples of subjects numbered from 0. They depend on the count alone.
    pub fn new(subjects: usize) -> Self {
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(0);
        let mut copies = Array2::zeros((subjects, DRAWS));
        for mut draw in copies.columns_mut() {
            (0..subjects).for_each(|_| draw[random.random_range(0..subjects)] += 1);
        }
        let unseen = (0..DRAWS).map(|_| random.sample::<f32, _>(StandardNormal).powi(2) / 2.0).collect();
        Self { copies, unseen }
    }

    fn add(&self, sums: &mut Array1<f32>, subject: usize, amount: f32) {
        if amount != 0.0 {
            Zip::from(sums).and(self.copies.row(subject)).for_each(|sum, &copies| *sum += amount * f32::from(copies));
        }
    }

    fn sum(&self, per_subject: &[f32]) -> Array1<f32> {
        let mut sums = Array1::zeros(DRAWS);
        per_subject.iter().enumerate().for_each(|(subject, &amount)| self.add(&mut sums, subject, amount));
        sums
    }
}

/// One run's probes, each with its subject's number.
#[derive(Debug, Clone, PartialEq)]
pub enum Trials {
    /// The rate is the share that is true.
    Hits(Vec<(usize, bool)>),
    /// An equal error rate, and for each genuine comparison the false-match rate at which it is
    /// first accepted. Resampling holds the far more numerous impostor distances fixed.
    EqualError(f64, Vec<(usize, f64)>),
}

/// A value with its bounds, as fractions.
#[derive(Debug, Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub struct Interval {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

/// A rate, and what it becomes in each resample.
#[derive(Debug, Clone)]
pub struct Estimate {
    value: f64,
    /// The value less the quantity that is resampled.
    offset: f64,
    /// As resampled; then with an unseen subject who lowers it most; then one who raises it most.
    draws: [Array1<f32>; 3],
    /// What each subject contributes, to tell for how many subjects two runs differ.
    per_subject: Array1<f64>,
}

impl Estimate {
    /// There is none without trials, or if a subject is beyond those of the resamples.
    pub fn new(trials: &Trials, resamples: &Resamples) -> Option<Self> {
        let values: Vec<(usize, f64)> = match trials {
            Trials::Hits(hits) => hits.iter().map(|&(subject, hit)| (subject, f64::from(hit))).collect(),
            Trials::EqualError(_, placements) => placements.clone(),
        };
        let subjects = resamples.copies.nrows();
        let (mut sizes, mut per_subject) = (vec![0.0; subjects], Array1::zeros(subjects));
        for &(subject, value) in &values {
            *sizes.get_mut(subject)? += 1.0;
            per_subject[subject] += value;
        }
        let present = sizes.iter().filter(|&&size| size > 0.0).count();
        if present == 0 {
            return None;
        }
        let total = resamples.sum(&sizes).mapv_into(|total| total.max(f32::MIN_POSITIVE));
        let unseen = &resamples.unseen * (values.len() as f32 / present as f32);
        let with_unseen = &total + &unseen;
        let variants = |count: &Array1<f32>| [count / &total, count / &with_unseen, (count + &unseen) / &with_unseen];

        let Trials::EqualError(value, _) = *trials else {
            let hits = resamples.sum(&per_subject.mapv(|hits| hits as f32).to_vec());
            return Some(Self {
                value: per_subject.sum() / values.len() as f64,
                offset: 0.0,
                draws: variants(&hits),
                per_subject,
            });
        };
        // Reject the worst genuine comparisons one by one, until their share meets their placement.
        let mut worst_first = values;
        worst_first.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut rejected = Array1::zeros(DRAWS);
        let (mut draws, mut crossing) = (variants(&rejected), 0.0f64);
        for (index, &(subject, placement)) in worst_first.iter().enumerate() {
            crossing = crossing.max(placement.min((index + 1) as f64 / worst_first.len() as f64));
            resamples.add(&mut rejected, subject, 1.0);
            for (rates, shares) in draws.iter_mut().zip(variants(&rejected)) {
                rates.zip_mut_with(&shares, |rate, &share| *rate = rate.max(share.min(placement as f32)));
            }
            if placement <= crossing && draws[1].iter().all(|&rate| rate >= placement as f32) {
                break;
            }
        }
        // Bob's midpoint can differ from the crossing by half a comparison.
        Some(Self { value, offset: value - crossing, draws, per_subject })
    }

    /// The mean of several estimates from the same resamples, such as one per seed.
    pub fn mean(estimates: &[Self]) -> Option<Self> {
        let (first, rest) = estimates.split_first()?;
        let mut mean = first.clone();
        for other in rest.iter().filter(|other| other.per_subject.len() == first.per_subject.len()) {
            (mean.value, mean.offset) = (mean.value + other.value, mean.offset + other.offset);
            mean.draws.iter_mut().zip(&other.draws).for_each(|(sum, draws)| *sum += draws);
            mean.per_subject += &other.per_subject;
        }
        (mean.value, mean.offset) = (mean.value / estimates.len() as f64, mean.offset / estimates.len() as f64);
        mean.draws.iter_mut().for_each(|draws| *draws /= estimates.len() as f32);
        Some(mean)
    }

    /// The 95% interval. Resampling cannot show a kind of subject that the sample lacks, so each
    /// bound allows for half an unseen subject at its extreme. A perfect run on 50 subjects thus
    /// has a lower bound near 95%.
    pub fn interval(&self) -> Interval {
        let low = quantile(self.draws[1].to_vec(), 0.025).min(self.value);
        Interval { value: self.value, low, high: quantile(self.draws[2].to_vec(), 0.975).max(self.value) }
    }

    /// This rate less `other`, both from the same resamples, with the given probability outside
    /// the lower and the upper bound (0.025 each for a 95% interval).
    pub fn minus(&self, other: &Self, [below, above]: [f64; 2]) -> Interval {
        let value = self.value - other.value;
        let draws = (&self.draws[0] - &other.draws[0]).to_vec();
        // Percentiles are too narrow for few subjects: stretch them as Student's t would.
        let freedom = (self.per_subject.len() as f64 - 1.0).max(1.0);
        let stretch = (1.0 + 1.0 / freedom).sqrt() * (1.0 + 1.21 / freedom);
        // The offsets come from where thresholds fall, and are no evidence: they only widen the interval.
        let offset = self.offset - other.offset;
        let bound = |share, slack: f64| {
            (value - offset + stretch * (quantile(draws.clone(), share) - value + offset) + slack).clamp(-1.0, 1.0)
        };
        let (low, high) = (bound(below, offset.min(0.0)).min(value), bound(1.0 - above, offset.max(0.0)).max(value));
        // With fewer than six subjects that differ, even a unanimous sign test is not significant.
        let differing = self.per_subject.iter().zip(&other.per_subject).filter(|(a, b)| a != b).count();
        if differing < 6 {
            Interval { value, low: low.min(0.0), high: high.max(0.0) }
        } else {
            Interval { value, low, high }
        }
    }
}

fn quantile(mut draws: Vec<f32>, share: f64) -> f64 {
    let index = (share * (draws.len() - 1) as f64).round() as usize;
    f64::from(*draws.select_nth_unstable_by(index, f32::total_cmp).1)
}
