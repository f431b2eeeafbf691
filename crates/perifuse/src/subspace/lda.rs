//! Within-class whitening, and linear discriminant analysis, which goes on from it.

use ndarray::{Array2, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use super::classes::Scatter;
use crate::error::{same, within};
use crate::linalg::{Triangle, cholesky, column_signs, eigh, lower_gram, product, product_with_triangle, svd};
use crate::{Lack, Result};

const VANISHING_RIDGE: f64 = 1e-10;

/// A map that uses the training subjects' labels. The ridge is added to the within-subject
/// covariance, in units of its mean eigenvalue. Zero stands for a vanishing ridge, since the
/// covariance is singular with few samples.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Projection {
    /// Makes the within-subject covariance the identity.
    Wccn {
        /// The ridge.
        ridge: f64,
    },
    /// Does that, then keeps the directions in which the subjects' means differ.
    Lda {
        /// The ridge.
        ridge: f64,
    },
}

/// A fitted [`Projection`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Discriminant {
    #[serde(with = "crate::packed")]
    axes: Array2<f64>,
    is_idle: bool,
    /// Whether the axes are upper triangular, which halves the work of projecting.
    #[serde(default)]
    is_triangular: bool,
}

/// Without a ridge the columns' units do not matter, so the covariance is inverted with each column
/// at unit scale. There is no such whitening if it is singular.
fn exact_whitening(scatter: &Scatter) -> Result<Option<Array2<f64>>> {
    let lengths = (scatter.within.pow2().sum_axis(Axis(0)) + scatter.between.pow2().sum_axis(Axis(0))).sqrt();
    if lengths.iter().any(|&length| length == 0.0) {
        return Ok(None);
    }
    let (spreads, vectors) = eigh(lower_gram((&scatter.within / &lengths).t()).view())?;
    let is_regular = spreads.iter().all(|&spread| spread > VANISHING_RIDGE);
    let deviations = (spreads / scatter.within.nrows() as f64).sqrt();
    Ok(is_regular.then(|| vectors.as_standard_layout().into_owned() / deviations / lengths.insert_axis(Axis(1))))
}

fn ridge_whitening(scatter: &Scatter, ridge: f64) -> Result<Array2<f64>> {
    let (spreads, vectors) = eigh(lower_gram(scatter.within.t()).view())?;
    let added = ridge.max(VANISHING_RIDGE) * spreads.mean().unwrap_or(0.0);
    let variances = spreads.mapv(|spread| (spread.max(0.0) + added) / scatter.within.nrows() as f64);
    Ok(vectors.as_standard_layout().into_owned() / variances.sqrt())
}

/// The same as [`ridge_whitening`] but for a rotation, which changes no distance, and ten times quicker. It
/// takes a ridge that makes the covariance safely regular.
fn triangular_whitening(scatter: &Scatter, ridge: f64) -> Option<Array2<f64>> {
    (ridge >= 1e-6).then_some(())?;
    let mut covariance = lower_gram(scatter.within.t()) / scatter.within.nrows() as f64;
    let added = ridge * covariance.diag().mean()?;
    covariance.diag_mut().mapv_inplace(|variance| variance + added);
    let [_, inverse] = cholesky(covariance.view())?;
    Some(inverse.reversed_axes())
}

impl Discriminant {
    /// Fits on a row per training sample.
    pub fn fit(values: ArrayView2<f64>, subjects: &[usize], projection: Projection) -> Result<Self> {
        let (Projection::Wccn { ridge } | Projection::Lda { ridge }) = projection;
        within("the ridge of a projection", ridge, 0.0..=1e6)?;
        let scatter = Scatter::new(values, subjects)?;
        if scatter.between.nrows() == subjects.len() {
            return Err(Lack::RepeatedSubject.into());
        } else if scatter.within.pow2().sum() <= 1e-20 * values.pow2().sum() {
            return Ok(Self { axes: Array2::eye(values.ncols()), is_idle: true, is_triangular: false });
        }
        let quick = if ridge == 0.0 { exact_whitening(&scatter)? } else { triangular_whitening(&scatter, ridge) };
        let is_triangular = ridge > 0.0 && quick.is_some() && matches!(projection, Projection::Wccn { .. });
        let mut axes = quick.map_or_else(|| ridge_whitening(&scatter, ridge), Ok)?;
        if let Projection::Lda { .. } = projection {
            let directions = svd(product(scatter.between.view(), axes.view()).view())?.v;
            if directions.is_empty() || scatter.between.nrows() < 2 {
                return Err(Lack::SubjectsForLda.into());
            }
            axes = product(axes.view(), directions.view());
        }
        let signs = column_signs(axes.view());
        Ok(Self { axes: axes * signs, is_idle: false, is_triangular })
    }

    /// Whether it changes nothing, since each subject's training samples were equal already. DCA
    /// makes them so where it has a component for every sample.
    pub fn is_idle(&self) -> bool {
        self.is_idle
    }

    /// A column for each axis, and a row for each of the values that it was fitted on.
    pub fn axes(&self) -> ArrayView2<'_, f64> {
        self.axes.view()
    }

    /// Maps any samples.
    pub fn project(&self, values: ArrayView2<f64>) -> Result<Array2<f64>> {
        same("values per sample", self.axes.nrows(), values.ncols())?;
        if self.is_triangular {
            return Ok(product_with_triangle(values, self.axes.view(), Triangle::Upper));
        }
        Ok(product(values, self.axes.view()))
    }
}
