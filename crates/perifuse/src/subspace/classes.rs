//! Samples grouped by subject.

use std::collections::BTreeMap;

use ndarray::{Array2, ArrayView2, Axis};

use crate::error::same;
use crate::{Lack, Result};

/// The rows of each subject.
pub(crate) fn members(subjects: &[usize]) -> BTreeMap<usize, Vec<usize>> {
    let mut members = BTreeMap::<_, Vec<_>>::new();
    subjects.iter().enumerate().for_each(|(row, &subject)| members.entry(subject).or_default().push(row));
    members
}

/// Square roots of the two scatter matrices: each scatter is `rowsᵀ rows`.
pub(super) struct Scatter {
    /// Each subject's mean less the overall one, times the root of its number of samples.
    pub between: Array2<f64>,
    /// Each sample less its subject's mean.
    pub within: Array2<f64>,
}

impl Scatter {
    pub fn new(values: ArrayView2<f64>, subjects: &[usize]) -> Result<Self> {
        same("subject labels", values.nrows(), subjects.len())?;
        let overall = values.mean_axis(Axis(0)).ok_or(Lack::TrainingSamples)?;
        let members = members(subjects);
        let mut scatter = Self { between: Array2::zeros((members.len(), values.ncols())), within: values.to_owned() };
        for (rows, mut between) in members.values().zip(scatter.between.rows_mut()) {
            let mean = values.select(Axis(0), rows).sum_axis(Axis(0)) / rows.len() as f64;
            rows.iter().for_each(|&row| scatter.within.row_mut(row).scaled_add(-1.0, &mean));
            between.assign(&((mean - &overall) * (rows.len() as f64).sqrt()));
        }
        Ok(scatter)
    }
}
