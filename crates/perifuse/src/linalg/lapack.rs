//! The system's LAPACK, through ndarray-linalg.

use ndarray::{Array1, Array2, ArrayView2};
use ndarray_linalg::{Eigh, JobSvd, SVDDC, UPLO};

use super::{Svd, mirror_lower};

pub const NAME: &str = "ndarray-linalg (LAPACK)";

pub fn eigh(symmetric: ArrayView2<f64>) -> Option<(Array1<f64>, Array2<f64>)> {
    // Which triangle ndarray-linalg reads depends on the memory order, so fill both.
    let mut whole = symmetric.to_owned();
    mirror_lower(&mut whole);
    whole.eigh(UPLO::Lower).ok()
}

pub fn svd(a: ArrayView2<f64>) -> Option<Svd> {
    let (u, values, vt) = a.as_standard_layout().svddc(JobSvd::Some).ok()?;
    Some(Svd { u: u?, values, v: vt?.reversed_axes() })
}
