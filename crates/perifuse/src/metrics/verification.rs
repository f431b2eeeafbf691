//! Verification errors. A comparison is accepted if its distance is at most the threshold.

use super::ScoreSet;
use crate::matching::Candidate;

/// What a threshold is set for.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub enum Criterion {
    /// The two error rates are as close as they can be.
    #[default]
    EqualError,
    /// At most this share of the impostor comparisons is accepted.
    FalseMatchRate(f64),
    /// The fewest comparisons are wrong, which suits equally many of each kind.
    Accuracy,
}

/// The two error rates at one threshold, as fractions.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ErrorRates {
    /// The share of impostor comparisons that are accepted.
    pub false_match: f64,
    /// The share of genuine comparisons that are not.
    pub false_non_match: f64,
}

/// Genuine and impostor distances, of which there is at least one each.
#[derive(Debug, Clone, PartialEq)]
pub struct Verification {
    genuine: ScoreSet,
    impostor: ScoreSet,
}

impl Verification {
    /// There are no error rates if either set is empty.
    pub fn new(genuine: ScoreSet, impostor: ScoreSet) -> Option<Self> {
        (genuine.count() > 0 && impostor.count() > 0).then_some(Self { genuine, impostor })
    }

    /// The genuine and the impostor distances.
    pub fn scores(&self) -> [&ScoreSet; 2] {
        [&self.genuine, &self.impostor]
    }

    /// The numbers of false matches and of false non-matches.
    fn errors(&self, threshold: f32) -> (u64, u64) {
        let accepted = |set: &ScoreSet| set.count_while(|distance| distance <= threshold);
        (accepted(&self.impostor), self.genuine.count() - accepted(&self.genuine))
    }

    /// The error rates at a threshold.
    pub fn rates(&self, threshold: f32) -> ErrorRates {
        let (matches, non_matches) = self.errors(threshold);
        ErrorRates {
            false_match: matches as f64 / self.impostor.count() as f64,
            false_non_match: non_matches as f64 / self.genuine.count() as f64,
        }
    }

    /// The equal error rate as Bob defines it: the mean of the two rates at the threshold that
    /// brings them closest. Of two such thresholds, the stricter counts.
    pub fn eer(&self) -> f64 {
        let rates = self.rates(self.closest_to_equal());
        (rates.false_match + rates.false_non_match) / 2.0
    }

    /// A threshold to carry over to other comparisons. It is the one that Bob sets.
    pub fn threshold(&self, criterion: Criterion) -> f32 {
        match criterion {
            Criterion::EqualError => self.midway_to_next(self.closest_to_equal()),
            Criterion::FalseMatchRate(rate) => self.impostor.threshold_for(rate).expect("the set is not empty"),
            Criterion::Accuracy => {
                let errors = |&threshold: &f32| {
                    let (matches, non_matches) = self.errors(threshold);
                    matches + non_matches
                };
                let genuine = (0..self.genuine.count()).filter_map(|index| self.genuine.nth(index));
                self.midway_to_next(genuine.min_by_key(errors).expect("the set is not empty"))
            }
        }
    }

    /// Every threshold from one distance up to the next makes the same errors here, and the middle is the safest elsewhere.
    fn midway_to_next(&self, distance: f32) -> f32 {
        let later = self.scores().into_iter().filter_map(|set| set.boundary(|other| other <= distance)[1]);
        let middle = later
            .filter(|&next| next < Candidate::FAILED)
            .reduce(f32::min)
            .map(|next| distance.midpoint(next).min(next.next_down()));
        middle.unwrap_or(distance)
    }

    fn closest_to_equal(&self) -> f32 {
        // The difference of the rates, in exact integers. It grows with the threshold.
        let gap = |threshold: f32| {
            let (matches, non_matches) = self.errors(threshold);
            i128::from(matches) * i128::from(self.genuine.count())
                - i128::from(non_matches) * i128::from(self.impostor.count())
        };
        let crossings = self.scores().map(|set| set.boundary(|threshold| gap(threshold) < 0));
        let closest = |a: &f32, b: &f32| gap(*a).abs().cmp(&gap(*b).abs()).then(a.total_cmp(b));
        crossings.into_iter().flatten().flatten().min_by(closest).unwrap_or(0.0)
    }
}
