//! An orthonormal basis of the training samples' span, without an eigenproblem.
//!
//! With every component kept, PCA only turns the span, which changes no distance. The first N - 1
//! centred samples span it too, so the Cholesky factor of their Gram matrix gives coordinates in it.

use ndarray::{ArcArray2, Array1, Array2, ArrayView2, Axis, s};
use serde::{Deserialize, Serialize};

use crate::linalg::{Triangle, cholesky, product_with_triangle};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Span {
    /// Of the Cholesky factor, so lower triangular.
    #[serde(with = "crate::packed")]
    inverse: ArcArray2<f64>,
}

impl Span {
    /// From the centred samples' Gram matrix, with their own coordinates. There is none unless all but
    /// one of its eigenvalues are well above `noise`; finding the rank is then left to PCA.
    pub fn new(gram: ArrayView2<f64>, noise: f64) -> Option<(Self, Array2<f64>)> {
        let (count, rank) = (gram.nrows(), gram.nrows() - 1);
        let [factor, inverse] = cholesky(gram.slice(s![..rank, ..rank]))?;

        // The largest squared singular value of `coordinates` is the inverse of the smallest eigenvalue.
        let (mut direction, mut stretch) = (Array1::from_elem(rank, (rank as f64).sqrt().recip()), 0.0);
        for _ in 0..4 {
            let mut weights = Array1::zeros(rank);
            inverse.rows().into_iter().zip(&direction).for_each(|(row, &share)| weights.scaled_add(share, &row));
            weights -= weights.sum() / count as f64;
            direction = inverse.dot(&weights);
            stretch = direction.dot(&direction).sqrt();
            direction /= stretch;
        }
        (10.0 * noise * stretch < 1.0).then_some(())?;

        let mut own = Array2::zeros((count, rank));
        own.slice_mut(s![..rank, ..]).assign(&factor);
        own.row_mut(rank).assign(&-factor.sum_axis(Axis(0)));
        Some((Self { inverse: inverse.into() }, own))
    }

    /// From the inner products of centred samples with the training samples.
    pub fn coordinates(&self, mut products: Array2<f64>) -> Array2<f64> {
        // This centres the training samples too.
        for mut row in products.rows_mut() {
            row -= row.sum() / row.len() as f64;
        }
        product_with_triangle(products.slice(s![.., ..-1]), self.inverse.t(), Triangle::Upper)
    }

    /// From coordinates to others that are uncorrelated, with unit variance.
    pub fn whiten(&self, coordinates: ArrayView2<f64>) -> Array2<f64> {
        let mut white = product_with_triangle(coordinates, self.inverse.view(), Triangle::Lower);
        // The inverse takes the training samples to the rows of I and a row of -1, whose scatter is
        // I + 11ᵀ. The inverse root of that is I less a multiple of 11ᵀ.
        let rank = self.inverse.nrows() as f64;
        let root = (rank + 1.0).sqrt();
        for mut row in white.rows_mut() {
            let shift = row.sum() * (1.0 - root.recip()) / rank;
            row.mapv_inplace(|value| (value - shift) * root);
        }
        white
    }
}
