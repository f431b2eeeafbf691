//! A multiset of distances.

use crate::ordering::{from_sort_key, sort_key};
use crate::{Error, Result};

/// How many of `count` trials may be errors, if their share must not exceed `rate`.
pub(super) fn allowed_count(rate: f64, count: u64) -> u64 {
    (rate * count as f64 + 1e-9) as u64
}

/// Distances in order, each distinct value held once with its count. Single precision has only so
/// many values, which bounds the memory however many distances there are.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ScoreSet {
    steps: Vec<Step>,
}

/// A distinct value.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Step {
    value: f32,
    /// How many distances are at most that.
    up_to: u64,
}

impl ScoreSet {
    /// Collects distances. They may be negative, as negated similarities are. NaN is refused.
    pub fn new(distances: impl IntoIterator<Item = f32>) -> Result<Self> {
        let key = |(index, distance): (usize, f32)| {
            if distance.is_nan() { Err(Error::NotFinite { row: index + 1, column: 1 }) } else { Ok(sort_key(distance)) }
        };
        let mut set = Self::default();
        set.absorb(&mut distances.into_iter().enumerate().map(key).collect::<Result<_>>()?);
        Ok(set)
    }

    /// The number of distances.
    pub fn count(&self) -> u64 {
        self.steps.last().map_or(0, |step| step.up_to)
    }

    /// The number of distances in the leading run of values that pass `test`.
    pub fn count_while(&self, test: impl Fn(f32) -> bool) -> u64 {
        self.steps[..self.steps.partition_point(|step| test(step.value))].last().map_or(0, |step| step.up_to)
    }

    /// The last value that passes `test` and the first that does not, where a leading run passes.
    pub(super) fn boundary(&self, test: impl Fn(f32) -> bool) -> [Option<f32>; 2] {
        let passed = self.steps.partition_point(|step| test(step.value));
        [passed.checked_sub(1), Some(passed)].map(|index| self.steps.get(index?).map(|step| step.value))
    }

    /// The distance that has `index` others before it.
    pub fn nth(&self, index: u64) -> Option<f32> {
        self.steps.get(self.steps.partition_point(|step| step.up_to <= index)).map(|step| step.value)
    }

    /// The threshold for a false-match rate, as Bob sets it: the largest of these distances that
    /// accepts at most that share of them, or else a value just under them all.
    pub fn threshold_for(&self, share: f64) -> Option<f32> {
        let allowed = allowed_count(share, self.count());
        match self.steps.partition_point(|step| step.up_to <= allowed) {
            0 => self.steps.first().map(|step| step.value.next_down()),
            passed => Some(self.steps[passed - 1].value),
        }
    }

    /// Takes in the [`sort_key`]s of more distances, and leaves `more` empty.
    pub(super) fn absorb(&mut self, more: &mut Vec<u32>) {
        if more.len() > 1 << 20 {
            rayon::slice::ParallelSliceMut::par_sort_unstable(&mut more[..]);
        } else {
            more.sort_unstable();
        }
        let mut old = std::mem::take(&mut self.steps).into_iter().peekable();
        self.steps.reserve(old.len() + more.len());
        let (mut old_count, mut new_count) = (0, 0);
        for run in more.chunk_by(|a, b| a == b) {
            let value = from_sort_key(run[0]);
            while let Some(Step { value: earlier, up_to: count }) = old.next_if(|step| step.value <= value) {
                old_count = count;
                if earlier < value {
                    self.steps.push(Step { value: earlier, up_to: count + new_count });
                }
            }
            new_count += run.len() as u64;
            self.steps.push(Step { value, up_to: old_count + new_count });
        }
        self.steps.extend(old.map(|step| Step { up_to: step.up_to + new_count, ..step }));
        more.clear();
    }
}
