//! The only place that names a solver. Every routine cuts its work the same way on any number
//! of threads, so results are the same to the bit.

#[cfg_attr(feature = "lapack", path = "lapack.rs")]
#[cfg_attr(not(feature = "lapack"), path = "native.rs")]
mod solver;

use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, MatMut, MatRef, Par, traits::RealField};
use ndarray::{Array1, Array2, ArrayView2, Axis, NdFloat, ShapeBuilder, s};
use rayon::prelude::*;

use crate::{Error, Result};

/// The library that solves eigenproblems in this build.
pub const SOLVER: &str = solver::NAME;

/// Rows of a product that one task computes.
const TASK_ROWS: usize = 512;

fn borrow<'a, T>(a: ArrayView2<'a, T>) -> MatRef<'a, T> {
    // SAFETY: the shape and strides are those of a live view, which is borrowed for 'a.
    unsafe { MatRef::from_raw_parts(a.as_ptr(), a.nrows(), a.ncols(), a.strides()[0], a.strides()[1]) }
}

fn own(a: MatRef<f64>) -> Array2<f64> {
    let mut values = Vec::with_capacity(a.nrows() * a.ncols());
    a.col_iter().for_each(|column| values.extend(column.iter()));
    Array2::from_shape_vec(a.shape().f(), values).expect("filled to this shape")
}

/// Fills a new matrix in bands of rows; `fill` gets the first row's index and the band.
fn by_bands<T: NdFloat>(rows: usize, columns: usize, fill: impl Fn(usize, MatMut<T>) + Sync) -> Array2<T> {
    let mut out = vec![T::zero(); rows * columns];
    out.par_chunks_mut(TASK_ROWS * columns.max(1)).enumerate().for_each(|(task, band)| {
        let height = band.len() / columns;
        fill(task * TASK_ROWS, MatMut::from_row_major_slice_mut(band, height, columns));
    });
    Array2::from_shape_vec((rows, columns), out).expect("allocated for this shape")
}

pub(crate) fn product<T: NdFloat + RealField>(a: ArrayView2<T>, b: ArrayView2<T>) -> Array2<T> {
    // So many columns of `b` stay in the processor's cache, which saves a sixth of a search in a large gallery.
    const STRIP: usize = 384;
    by_bands(a.nrows(), b.ncols(), |first, mut band| {
        let a = borrow(a).subrows(first, band.nrows());
        for left in (0..b.ncols()).step_by(STRIP) {
            let width = STRIP.min(b.ncols() - left);
            let (strip, b) = (band.as_mut().subcols_mut(left, width), borrow(b).subcols(left, width));
            faer::linalg::matmul::matmul(strip, Accum::Replace, a, b, T::one(), Par::Seq);
        }
    })
}

/// Which half of a square matrix is not zero.
#[derive(Clone, Copy)]
pub(crate) enum Triangle {
    Lower,
    Upper,
}

/// As [`product`], without most of the work on the zeros of `b`.
pub(crate) fn product_with_triangle(a: ArrayView2<f64>, b: ArrayView2<f64>, triangle: Triangle) -> Array2<f64> {
    const STRIP: usize = 48;
    let n = b.ncols();
    by_bands(a.nrows(), n, |first, mut band| {
        for left in (0..n).step_by(STRIP) {
            let width = STRIP.min(n - left);
            let (top, depth) = match triangle {
                Triangle::Lower => (left, n - left),
                Triangle::Upper => (0, left + width),
            };
            let a = borrow(a).submatrix(first, top, band.nrows(), depth);
            let b = borrow(b).submatrix(top, left, depth, width);
            faer::linalg::matmul::matmul(band.as_mut().subcols_mut(left, width), Accum::Replace, a, b, 1.0, Par::Seq);
        }
    })
}

/// The lower triangle of `a aᵀ`; the rest is zero.
pub(crate) fn lower_gram<T: NdFloat + RealField>(a: ArrayView2<T>) -> Array2<T> {
    by_bands(a.nrows(), a.nrows(), |first, band| {
        let height = band.nrows();
        let (own, earlier) = (borrow(a).subrows(first, height), borrow(a).subrows(0, first));
        let (left, rest) = band.split_at_col_mut(first);
        faer::linalg::matmul::matmul(left, Accum::Replace, own, earlier.transpose(), T::one(), Par::Seq);
        triangular::matmul(
            rest.subcols_mut(0, height),
            BlockStructure::TriangularLower,
            Accum::Replace,
            own,
            BlockStructure::Rectangular,
            own.transpose(),
            BlockStructure::Rectangular,
            T::one(),
            Par::Seq,
        );
    })
}

/// Unlike ndarray's `select`, this keeps each row together in memory.
pub(crate) fn select_rows<T: Clone>(values: ArrayView2<T>, rows: &[usize]) -> Array2<T> {
    let mut out = Vec::with_capacity(rows.len() * values.ncols());
    for row in rows.iter().map(|&row| values.row(row)) {
        out.extend_from_slice(row.as_standard_layout().as_slice().expect("standard layout"));
    }
    Array2::from_shape_vec((rows.len(), values.ncols()), out).expect("filled to this shape")
}

/// The rows of one matrix, and then those of another. The first grows in place.
pub(crate) fn one_after_another<T: Clone>(mut first: Array2<T>, then: ArrayView2<T>) -> Result<Array2<T>> {
    crate::error::same("columns", first.ncols(), then.ncols())?;
    first.append(Axis(0), then).expect("the same columns");
    Ok(first)
}

/// There is at least one part, and all have the same rows.
pub(crate) fn side_by_side(mut parts: Vec<Array2<f64>>) -> Array2<f64> {
    if parts.len() == 1 {
        return parts.remove(0);
    }
    ndarray::concatenate(Axis(1), &Vec::from_iter(parts.iter().map(|part| part.view()))).expect("the same rows")
}

/// Copies the lower triangle over the upper one.
pub(crate) fn mirror_lower(a: &mut Array2<f64>) {
    const TILE: usize = 32;
    let n = a.ncols();
    for top in (0..n).step_by(TILE) {
        for column in top + 1..n {
            for row in top..column.min(top + TILE) {
                a[[row, column]] = a[[column, row]];
            }
        }
    }
}

/// Eigenvalues, largest first, and eigenvectors as columns, from the lower triangle.
pub(crate) fn eigh(symmetric: ArrayView2<f64>) -> Result<(Array1<f64>, Array2<f64>)> {
    let (values, vectors) = solver::eigh(symmetric).ok_or(Error::NoConvergence("eigensolver"))?;
    Ok((values.slice_move(s![..;-1]), vectors.slice_move(s![.., ..;-1])))
}

/// The lower triangular `l` with `l lᵀ = symmetric`, and its inverse, if that is positive definite.
pub(crate) fn cholesky(symmetric: ArrayView2<f64>) -> Option<[Array2<f64>; 2]> {
    let (factor, n) = (solver::cholesky(symmetric)?, symmetric.nrows());
    let mut inverse = Array2::zeros((n, n));
    let out = MatMut::from_row_major_slice_mut(inverse.as_slice_mut()?, n, n);
    faer::linalg::triangular_inverse::invert_lower_triangular(out, borrow(factor.view()), Par::Seq);
    Some([factor, inverse])
}

/// The thin decomposition `u diag(values) vᵀ`, largest value first.
pub(crate) struct Svd {
    pub u: Array2<f64>,
    pub values: Array1<f64>,
    pub v: Array2<f64>,
}

/// Every singular triple, however small.
pub(crate) fn whole_svd(a: ArrayView2<f64>) -> Result<Svd> {
    solver::svd(a).ok_or(Error::NoConvergence("singular value decomposition"))
}

/// The factors of a tall matrix: its columns, taken in `order`, are `q r`.
pub(crate) struct PivotedQr {
    pub order: Vec<usize>,
    /// Its columns are orthonormal.
    pub q: Array2<f64>,
    /// Upper triangular.
    pub r: Array2<f64>,
    pub inverse_r: Array2<f64>,
}

/// `a` has full column rank.
pub(crate) fn pivoted_qr(a: ArrayView2<f64>) -> PivotedQr {
    let factors = borrow(a).col_piv_qr();
    let r = own(factors.thin_R());
    let mut inverse = faer::Mat::zeros(a.ncols(), a.ncols());
    faer::linalg::triangular_inverse::invert_upper_triangular(inverse.as_mut(), borrow(r.view()), Par::Seq);
    PivotedQr {
        order: factors.P().arrays().0.to_vec(),
        q: own(factors.compute_thin_Q().as_ref()),
        r,
        inverse_r: own(inverse.as_ref()),
    }
}

/// The singular triples whose values stand clear of rounding noise.
pub(crate) fn svd(a: ArrayView2<f64>) -> Result<Svd> {
    let Svd { u, values, v } = whole_svd(a)?;
    let rank = values.iter().take_while(|&&value| value > 1e-9 * values[0]).count();
    Ok(Svd { u: u.slice_move(s![.., ..rank]), values: values.slice_move(s![..rank]), v: v.slice_move(s![.., ..rank]) })
}

/// For each column, the sign that makes its largest entry positive. Solvers differ in the signs
/// that they return, and this rule does not.
pub(crate) fn column_signs(a: ArrayView2<f64>) -> Array1<f64> {
    let largest = |best: f64, &x: &f64| if x.abs() > best.abs() * (1.0 + 1e-9) { x } else { best };
    a.columns().into_iter().map(|column| column.iter().fold(0.0, largest).signum()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strips_and_skipped_zeros_change_no_product() {
        // Sizes on both sides of a strip and of a band. Small whole numbers multiply exactly.
        for (rows, n) in [(1, 1), (3, 48), (5, 49), (515, 200), (2, 385)] {
            let a = Array2::from_shape_fn((rows, n), |(i, j)| ((7 * i + 3 * j) % 11) as f64 - 5.0);
            let lower =
                Array2::from_shape_fn((n, n), |(i, j)| if j <= i { ((i + 5 * j) % 13 + 1) as f64 } else { 0.0 });
            assert_eq!(product(a.view(), lower.view()), a.dot(&lower));
            assert_eq!(product_with_triangle(a.view(), lower.view(), Triangle::Lower), a.dot(&lower));
            assert_eq!(product_with_triangle(a.view(), lower.t(), Triangle::Upper), a.dot(&lower.t()));
        }
    }
}
