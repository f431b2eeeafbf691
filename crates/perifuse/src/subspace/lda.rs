//! Within-class whitening, and linear discriminant analysis, which goes on from it.

use ndarray::{Array2, ArrayView2};

use super::classes::Scatter;
use crate::error::{same, within};
use crate::linalg::{column_signs, eigh, lower_gram, product, svd};
use crate::{Error, Result};

/// A map that uses the training subjects' labels. The ridge is added to the within-subject
/// covariance, in units of its mean eigenvalue. Zero stands for a vanishing ridge, since the
/// covariance is singular with few samples.
#[derive(Debug, Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub enum Projection {
    /// Makes the within-subject covariance the identity.
    Wccn { ridge: f64 },
    /// Does that, then keeps the directions in which the subjects' means differ.
    Lda { ridge: f64 },
}

/// A fitted [`Projection`].
#[derive(Debug, Clone)]
pub struct Discriminant {
    axes: Array2<f64>,
}

impl Discriminant {
    /// Fits on a row per training sample.
    pub fn fit(values: ArrayView2<f64>, subjects: &[usize], projection: Projection) -> Result<Self> {
        let (Projection::Wccn { ridge } | Projection::Lda { ridge }) = projection;
        within("the ridge of a projection", ridge, 0.0..=1e6)?;
        let scatter = Scatter::new(values, subjects)?;
        let (spreads, vectors) = eigh(lower_gram(scatter.within.t()).view())?;
        if spreads.sum() <= 1e-20 * values.fold(0.0, |sum, x| sum + x * x) {
            return Err(Error::Degenerate(
                "`projection` finds no variation within subjects: each has one training image, or an earlier stage made them equal",
            ));
        }
        let added = ridge.max(1e-10) * spreads.mean().unwrap_or(0.0);
        let variances = spreads.mapv(|spread| (spread.max(0.0) + added) / subjects.len() as f64);
        let mut axes = vectors.as_standard_layout().into_owned() / variances.sqrt();
        if let Projection::Lda { .. } = projection {
            let directions = svd(product(scatter.between.view(), axes.view()).view())?.v;
            if directions.is_empty() || scatter.between.nrows() < 2 {
                return Err(Error::Degenerate("LDA needs at least two training subjects that differ"));
            }
            axes = product(axes.view(), directions.view());
        }
        let signs = column_signs(axes.view());
        Ok(Self { axes: axes * signs })
    }

    /// Maps any samples.
    pub fn project(&self, values: ArrayView2<f64>) -> Result<Array2<f64>> {
        same("values per sample", self.axes.nrows(), values.ncols())?;
        Ok(product(values, self.axes.view()))
    }
}
