//! Histograms of distances.

use super::{ScoreSet, Verification};
use crate::matching::Candidate;

/// Counts of distances in equal bins.
#[derive(Debug, Clone, PartialEq)]
pub struct Distribution {
    /// Where the first bin starts, and where the last one ends.
    pub span: [f32; 2],
    /// At least one.
    pub counts: Vec<u64>,
}

/// A comparison that failed has no place in a histogram.
fn was_made(distance: f32) -> bool {
    distance < Candidate::FAILED
}

impl Distribution {
    fn bin(&self, distance: f32) -> usize {
        let [low, high] = self.span;
        (((distance - low) / (high - low) * self.counts.len() as f32) as usize).min(self.counts.len() - 1)
    }

    /// Other distances, in the same bins.
    pub fn in_same_bins(&self, distances: impl IntoIterator<Item = f32>) -> Self {
        let mut counts = vec![0; self.counts.len()];
        distances
            .into_iter()
            .filter(|&distance| was_made(distance))
            .for_each(|distance| counts[self.bin(distance)] += 1);
        Self { span: self.span, counts }
    }

    /// The share of the distances that lie below a value, if they are spread evenly within each bin.
    pub fn share_below(&self, distance: f64) -> f64 {
        let ([low, high], total) = (self.span.map(f64::from), self.counts.iter().sum::<u64>() as f64);
        let bins = self.counts.len() as f64;
        let place = if high > low { (distance - low) / (high - low) * bins } else { f64::from(distance > low) };
        let share = |(bin, &count): (usize, &u64)| count as f64 / total * (place - bin as f64).clamp(0.0, 1.0);
        self.counts.iter().enumerate().map(share).sum()
    }
}

impl Verification {
    /// The impostor distances, in at least one bin, across the span of all genuine and impostor distances.
    pub fn impostor_distribution(&self, bins: usize) -> Distribution {
        let [genuine, impostor] = self.scores();
        let ends = |set: &ScoreSet| {
            [0, set.count_while(was_made).saturating_sub(1)].map(|index| set.nth(index).expect("neither set is empty"))
        };
        let ([first, last], [other_first, other_last]) = (ends(genuine), ends(impostor));
        let empty = Distribution { span: [first.min(other_first), last.max(other_last)], counts: vec![0; bins.max(1)] };
        let before = |bin| impostor.count_while(|distance| was_made(distance) && empty.bin(distance) < bin);
        Distribution { counts: (0..empty.counts.len()).map(|bin| before(bin + 1) - before(bin)).collect(), ..empty }
    }
}
