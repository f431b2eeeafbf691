//! What CCA and DCA share: finding the directions in which whitened views agree, and the result.

use itertools::Itertools;
use ndarray::{Array1, Array2, ArrayView2, s};
use serde::{Deserialize, Serialize};

use super::Coordinates;
use crate::error::same;
use crate::linalg::{Svd, eigh, product, svd};
use crate::{Conflict, Lack, Result};

/// One view's axes. Where they are the principal axes themselves, only their lengths are kept.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) enum Axes {
    Scaled(Array1<f64>),
    General(#[serde(with = "crate::packed")] Array2<f64>),
}

/// Axes for each of some views. The first axes of all views belong together, and so on.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Pairing {
    pub(super) axes: Vec<Axes>,
    /// For CCA, how well each set of axes agrees. DCA has none.
    pub correlations: Array1<f64>,
}

impl Pairing {
    /// The variates of one of the views, from its reduced coordinates.
    pub fn project(&self, view: usize, values: ArrayView2<f64>) -> Result<Array2<f64>> {
        match &self.axes[view] {
            Axes::Scaled(lengths) => same("components", lengths.len(), values.ncols()).map(|()| &values * lengths),
            Axes::General(axes) => {
                same("components", axes.nrows(), values.ncols()).map(|()| product(values, axes.view()))
            }
        }
    }
}

/// The number of training samples, which all views must have. Their columns must be uncorrelated.
pub(super) fn count_samples(views: &[Coordinates]) -> Result<usize> {
    let [first, _, ..] = views else { return Err(Lack::SecondView.into()) };
    for view in views {
        same("samples in every view", first.values.nrows(), view.values.nrows())?;
        if view.span.is_some() {
            return Err(Conflict::NotPrincipal.into());
        }
    }
    Ok(first.values.nrows())
}

/// The directions in which views agree, the strongest first.
pub(super) struct Agreement {
    /// For each view, a column for each direction. On average over the views, a column has unit length.
    pub bases: Vec<Array2<f64>>,
    /// Along each direction, the mean cross product of two different views.
    pub strengths: Array1<f64>,
}

impl Agreement {
    /// Maximises the sum of the cross products of all pairs of views (Kettenring's SUMCOR, with the
    /// views' variances constrained in sum). `cross` gives the matrix of cross products of two views.
    pub fn find(widths: &[usize], cross: impl Fn(usize, usize) -> Array2<f64>) -> Result<Self> {
        if let [_, _] = widths {
            // For two views, the eigenproblem below is this smaller decomposition.
            let Svd { u, values, v } = svd(cross(0, 1).view())?;
            return Ok(Self { bases: vec![u, v], strengths: values });
        }
        let start = |view: usize| widths[..view].iter().sum::<usize>();
        let block = |view: usize| start(view)..start(view + 1);
        let mut all = Array2::zeros((start(widths.len()), start(widths.len())));
        for (earlier, later) in (0..widths.len()).array_combinations().map(|[a, b]| (a, b)) {
            all.slice_mut(s![block(later), block(earlier)]).assign(&cross(earlier, later).t());
        }
        let (values, vectors) = eigh(all.view())?;
        // As with two views, there are no more directions than the narrowest view has.
        let narrowest = widths.iter().copied().min().unwrap_or(0);
        let rank = values.iter().take(narrowest).take_while(|&&value| value > 1e-9 * values[0]).count();
        let views = widths.len() as f64;
        let basis = |view| &vectors.slice(s![block(view), ..rank]) * views.sqrt();
        Ok(Self { bases: (0..widths.len()).map(basis).collect(), strengths: &values.slice(s![..rank]) / (views - 1.0) })
    }
}
