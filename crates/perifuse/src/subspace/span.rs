//! An orthonormal basis of the training samples' span, without an eigenproblem.
//!
//! With every component kept, PCA only turns the span, which changes no distance. The first N - 1
//! centred samples span it too, so the Cholesky factor of their Gram matrix gives coordinates in it.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use crate::linalg::cholesky;

pub(super) struct Span {
    /// The training samples' coordinates.
    pub scores: Array2<f64>,
    /// From inner products with the training samples to coordinates. Its columns sum to zero.
    pub axes: Array2<f64>,
    /// From coordinates to others that are uncorrelated, with unit variance.
    pub whitener: Array2<f64>,
}

impl Span {
    /// From the centred samples' Gram matrix. There is none unless all but one of its eigenvalues
    /// are well above `noise`; finding the rank is then left to PCA.
    pub fn new(gram: ArrayView2<f64>, noise: f64) -> Option<Self> {
        let (count, rank) = (gram.nrows(), gram.nrows() - 1);
        let [factor, mut inverse] = cholesky(gram.slice(s![..rank, ..rank]))?;
        let (mut scores, mut axes) = (Array2::zeros((count, rank)), Array2::zeros((count, rank)));
        axes.slice_mut(s![..rank, ..]).assign(&inverse.t());
        axes -= &axes.mean_axis(Axis(0))?;

        // The axes' largest squared singular value is the inverse of the smallest eigenvalue.
        let (mut direction, mut stretch) = (Array1::from_elem(rank, (rank as f64).sqrt().recip()), 0.0);
        for _ in 0..4 {
            direction = axes.rows().into_iter().fold(Array1::zeros(rank), |mut sum, row| {
                sum.scaled_add(row.dot(&direction), &row);
                sum
            });
            stretch = direction.dot(&direction).sqrt();
            direction /= stretch;
        }
        (10.0 * noise * stretch < 1.0).then_some(())?;

        scores.slice_mut(s![..rank, ..]).assign(&factor);
        scores.row_mut(rank).assign(&-factor.sum_axis(Axis(0)));
        // The inverse takes the training samples to the rows of I and a row of -1, whose scatter is
        // I + 11ᵀ. The inverse root of that is I less a multiple of 11ᵀ.
        let root = (count as f64).sqrt();
        for mut row in inverse.rows_mut() {
            let shift = row.sum() * (1.0 - root.recip()) / rank as f64;
            row.mapv_inplace(|value| (value - shift) * root);
        }
        Some(Self { scores, axes, whitener: inverse })
    }
}
