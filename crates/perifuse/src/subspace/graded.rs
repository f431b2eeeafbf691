//! PCA of columns in very different units.
//!
//! Whitening and CCA do not depend on a column's units, but a covariance matrix does: next to one
//! wide column, the others look like rounding noise. So the rank and the span are found on
//! standardised columns, and only then turned to the principal axes of the columns as they are.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::pca::NOISE_SHARE;
use crate::Result;
use crate::linalg::{pivoted_qr, product, svd, whole_svd};

/// A column for each component, by falling variance.
pub(super) struct Decomposition {
    /// From centred features to coordinates.
    pub axes: Array2<f64>,
    /// Of the training samples.
    pub coordinates: Array2<f64>,
    /// With N as the divisor.
    pub variances: Array1<f64>,
}

/// `centred` has a row for each sample, and `variances` are those of its columns.
pub(super) fn decompose(centred: ArrayView2<f64>, variances: &Array1<f64>) -> Result<Decomposition> {
    // The QR factorisation keeps the digits of narrow columns if the widest come first.
    let mut widest_first = Vec::from_iter((0..centred.ncols()).filter(|&column| variances[column] > 0.0));
    widest_first.sort_by(|&a, &b| variances[b].total_cmp(&variances[a]));
    let sorted = centred.select(Axis(1), &widest_first);

    let standardised = svd((&sorted / &variances.select(Axis(0), &widest_first).sqrt()).view())?;
    let noise = NOISE_SHARE.sqrt() * standardised.values[0];
    let rank = standardised.values.iter().filter(|&&value| value > noise).count().min(centred.nrows() - 1);
    let span = standardised.u.slice(s![.., ..rank]);

    // With these factors, `sorted` is `span rᵀ qᵀ`, so `q r⁻ᵀ` takes it to `span`, which is white.
    let factors = pivoted_qr(product(sorted.t(), span).view());
    let span = span.select(Axis(1), &factors.order);
    let whitening = product(factors.q.view(), factors.inverse_r.t());

    // Any error in this last turn only mixes white components, and cancels when they are whitened again.
    let principal = whole_svd(factors.r.t())?;
    let lengths = principal.values.mapv(|length| length.max(1e-30 * principal.values[0]));
    let turn = principal.u * &lengths;
    let mut axes = Array2::zeros((centred.ncols(), rank));
    for (row, &column) in product(whitening.view(), turn.view()).rows().into_iter().zip(&widest_first) {
        axes.row_mut(column).assign(&row);
    }
    let coordinates = product(span.view(), turn.view());
    Ok(Decomposition { axes, coordinates, variances: lengths.pow2() / centred.nrows() as f64 })
}
