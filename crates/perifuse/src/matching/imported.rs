//! Another matcher's scores, in place of features.

use std::sync::Arc;

use ndarray::Array2;

use crate::error::within;
use crate::{Conflict, Error, Result};

#[derive(Debug)]
struct Table {
    scores: Array2<f64>,
    rows: Vec<Option<usize>>,
    columns: Vec<Option<usize>>,
}

/// Scores between samples, higher for more alike. They are matched as distances, by their negatives.
#[derive(Debug, Clone)]
pub struct ImportedScores {
    table: Arc<Table>,
    /// Which of the table's samples these are.
    samples: Vec<usize>,
}

impl ImportedScores {
    /// `scores` has a row for each probe and a column for each reference, with NaN where the two were
    /// not compared. For each sample, `rows` has its row as a probe and `columns` its column as a
    /// reference. Samples share a column if the matcher gave one score for their subject.
    pub fn new(scores: Array2<f64>, rows: Vec<Option<usize>>, columns: Vec<Option<usize>>) -> Result<Self> {
        crate::error::same("samples with a column of scores", rows.len(), columns.len())?;
        for (places, count) in [(&rows, scores.nrows()), (&columns, scores.ncols())] {
            if let Some(&last) = places.iter().flatten().max() {
                within("a sample's row or column of scores", last as f64, 0.0..=count as f64 - 1.0)?;
            }
        }
        let largest = scores.fold(0.0, |largest: f64, score| largest.max(score.abs()));
        if largest > 0.0 && !(1e-30..=1e30).contains(&largest) {
            return Err(Error::Magnitude { largest });
        }
        Ok(Self { samples: (0..rows.len()).collect(), table: Table { scores, rows, columns }.into() })
    }

    /// The number of samples.
    pub fn count(&self) -> usize {
        self.samples.len()
    }

    /// The score of one sample as a probe against another as a reference, if there is one.
    pub fn get(&self, probe: usize, reference: usize) -> Option<f64> {
        self.table.get(*self.samples.get(probe)?, *self.samples.get(reference)?)
    }

    /// The given samples, in the given order.
    ///
    /// # Panics
    /// If a sample does not exist.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self { table: self.table.clone(), samples: rows.iter().map(|&row| self.samples[row]).collect() }
    }

    pub(super) fn followed_by(&self, others: &Self) -> Result<Self> {
        if !Arc::ptr_eq(&self.table, &others.table) {
            return Err(Conflict::OtherFit.into());
        }
        Ok(Self { table: self.table.clone(), samples: [&self.samples[..], &others.samples].concat() })
    }

    /// From each sample here to each of `references`. Every pair that is `needed` must have a score.
    pub(super) fn distances(&self, references: &Self, needed: impl Fn(usize, usize) -> bool) -> Result<Array2<f64>> {
        if !Arc::ptr_eq(&self.table, &references.table) {
            return Err(Conflict::OtherFit.into());
        }
        let mut distances = Array2::zeros((self.count(), references.count()));
        for ((row, column), distance) in distances.indexed_iter_mut() {
            let (probe, reference) = (self.samples[row], references.samples[column]);
            if needed(row, column) {
                *distance =
                    0.0 - self.table.get(probe, reference).ok_or(Error::MissingComparison { probe, reference })?;
            }
        }
        Ok(distances)
    }
}

impl Table {
    fn get(&self, probe: usize, reference: usize) -> Option<f64> {
        Some(self.scores[[self.rows[probe]?, self.columns[reference]?]]).filter(|score| !score.is_nan())
    }
}
