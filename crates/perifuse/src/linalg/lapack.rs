//! The system's LAPACK, through ndarray-linalg.

use ndarray::{Array1, Array2, ArrayView2};
use ndarray_linalg::{Cholesky, Eigh, JobSvd, SVDDC, UPLO};

use super::{Svd, mirror_lower};

pub const NAME: &str = "ndarray-linalg (LAPACK)";

/// Which triangle ndarray-linalg reads depends on the memory order, so this fills both.
fn whole(symmetric: ArrayView2<f64>) -> Array2<f64> {
    let mut whole = symmetric.to_owned();
    mirror_lower(&mut whole);
    whole
}

pub fn eigh(symmetric: ArrayView2<f64>) -> Option<(Array1<f64>, Array2<f64>)> {
    whole(symmetric).eigh(UPLO::Lower).ok()
}

pub fn cholesky(symmetric: ArrayView2<f64>) -> Option<Array2<f64>> {
    whole(symmetric).cholesky(UPLO::Lower).ok()
}

pub fn svd(a: ArrayView2<f64>) -> Option<Svd> {
    let (u, values, vt) = a.as_standard_layout().svddc(JobSvd::Some).ok()?;
    Some(Svd { u: u?, values, v: vt?.reversed_axes() })
}
