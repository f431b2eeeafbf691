//! Fitting on a part of a large training set, which bounds the cost of fitting.

use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_128;

use super::Roster;

/// A subject keeps at least this many images, since a projection learns from how they differ.
const IMAGES_PER_SUBJECT: usize = 5;

/// The most samples that train.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TrainingLimit {
    /// How many.
    pub samples: usize,
    /// It decides which.
    pub seed: u64,
}

impl TrainingLimit {
    /// Draws subjects, those with several images first, and a few images of each.
    pub(super) fn apply(self, roster: &Roster, training: &mut Vec<usize>) {
        if training.len() <= self.samples {
            return;
        }
        let subject = |sample: usize| &roster.entries[sample].subject;
        let lot = |sample: usize, turn: usize| xxh3_128(format!("{} {turn} {}", self.seed, subject(sample)).as_bytes());
        let by_subject = training.iter().copied().into_group_map_by(|&sample| subject(sample)).into_values();
        let subjects = by_subject.sorted_by_cached_key(|samples| (samples.len() < 2, lot(samples[0], 0))).collect_vec();
        let mut drawn = Vec::new();
        for samples in &subjects {
            let shuffled = samples.iter().zip(1..).sorted_by_cached_key(|&(&sample, turn)| lot(sample, turn));
            drawn.extend(shuffled.enumerate().map(|(turn, (&sample, _))| (turn, sample)));
        }
        // Further images come only once every subject has given its first few.
        drawn.sort_by_key(|&(turn, _)| turn.max(IMAGES_PER_SUBJECT - 1));
        *training = drawn.into_iter().take(self.samples).map(|(_, sample)| sample).sorted().collect();
    }
}
