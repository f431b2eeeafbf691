//! Canonical correlation analysis (equations 4 and 5), of two views or more.

use std::hash::{Hash, Hasher};

use ndarray::{Array1, Array2, Axis, Zip, s};
use serde::{Deserialize, Serialize};

use super::Coordinates;
use super::pairing::{Agreement, Axes, Pairing, count_samples};
use crate::error::within;
use crate::linalg::{column_signs, eigh, lower_gram, product};
use crate::{Error, Lack, Result};

/// How long the canonical axes are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default, Serialize, Deserialize)]
pub enum Scaling {
    /// Every variate has unit variance, counting the ridge as variance. With more than two views that
    /// holds on average over the views, so that one that does not share a direction stays out of it.
    #[default]
    UnitVariance,
    /// Every axis has unit length, as MATLAB's `eig` leaves it.
    UnitLength,
}

/// The settings of CCA. The default is the paper's.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
pub struct CcaSettings {
    /// Added to each view's covariance, in units of its mean eigenvalue.
    pub ridge: f64,
    /// How many axes of each view to keep; all of them by default.
    pub components: Option<usize>,
    /// How long the axes are.
    pub scaling: Scaling,
}

// They are part of a cache's key. A ridge that is NaN equals nothing, and is refused anyway.
impl Eq for CcaSettings {}

impl Hash for CcaSettings {
    fn hash<H: Hasher>(&self, state: &mut H) {
        ((self.ridge + 0.0).to_bits(), self.components, self.scaling).hash(state);
    }
}

impl CcaSettings {
    /// Without a ridge, distances between all the unit-variance variates depend on the views' spans alone.
    pub(crate) fn ignores_basis(self) -> bool {
        self.ridge == 0.0 && self.components.is_none() && self.scaling == Scaling::UnitVariance
    }
}

/// A view's training coordinates, with the factor that whitens each column.
struct Whitened<'a> {
    view: &'a Coordinates,
    factors: Array1<f64>,
}

impl<'a> Whitened<'a> {
    fn new(view: &'a Coordinates, ridge: f64) -> Self {
        let added = ridge * view.variances.mean().unwrap_or(0.0);
        Self { view, factors: view.variances.mapv(|variance| (variance + added).sqrt().recip()) }
    }

    /// From axes for the whitened columns to axes for the view's own.
    fn unwhitened(&self, axes: Array2<f64>) -> Array2<f64> {
        axes * self.factors.view().insert_axis(Axis(1))
    }

    fn covariance_with(&self, other: &Self) -> Array2<f64> {
        let products = product(self.view.values.t(), other.view.values.view());
        self.unwhitened(products) * &(&other.factors / self.view.values.nrows() as f64)
    }

    fn coincides_with(&self, other: &Self) -> bool {
        Zip::from(&self.view.values)
            .and_broadcast(&self.factors)
            .and(&other.view.values)
            .and_broadcast(&other.factors)
            .all(|own, own_factor, other, other_factor| (own * own_factor - other * other_factor).abs() < 1e-9)
    }
}

/// Whitens each view and takes one decomposition, which pairs the axes and their signs.
pub(crate) fn fit(training: &[Coordinates], settings: CcaSettings) -> Result<Pairing> {
    let count = count_samples(training)?;
    within("cca.ridge", settings.ridge, 0.0..=1e6)?;
    let views = Vec::from_iter(training.iter().map(|view| Whitened::new(view, settings.ridge)));
    let widths = Vec::from_iter(training.iter().map(|view| view.values.ncols()));
    if settings.ignores_basis() && widths.iter().all(|&width| width == count - 1) {
        return Ok(turn_onto_first(&views));
    }

    let mut agreement = Agreement::find(&widths, |a, b| views[a].covariance_with(&views[b]))?;
    if settings.ridge == 0.0 && !settings.ignores_basis() {
        order_perfect_axes(&mut agreement, training)?;
    }
    let rank = agreement.strengths.len();
    let kept = settings.components.unwrap_or(rank);
    if rank == 0 {
        return Err(Lack::Correlation.into());
    } else if kept > rank {
        return Err(Error::TooManyComponents { name: "cca.components", requested: kept, rank });
    }
    within("cca.components", kept as f64, 1.0..=rank as f64)?;
    let signs = column_signs(agreement.bases[0].slice(s![.., ..kept]));
    let mut all_axes = Vec::new();
    for (view, basis) in views.iter().zip(&agreement.bases) {
        let mut axes = view.unwhitened(basis.slice(s![.., ..kept]).to_owned()) * &signs;
        if settings.scaling == Scaling::UnitLength {
            axes /= &axes.pow2().sum_axis(Axis(0)).mapv(|square| square.sqrt().max(f64::MIN_POSITIVE));
        }
        all_axes.push(Axes::General(axes));
    }
    Ok(Pairing { axes: all_axes, correlations: agreement.strengths.slice(s![..kept]).mapv(|rho| rho.min(1.0)) })
}

/// Where every view spans all centred training vectors, every correlation is 1, and a view's covariance
/// with the first is the rotation that takes one onto the other. No decomposition is needed.
fn turn_onto_first(views: &[Whitened]) -> Pairing {
    let first = &views[0];
    let axes = |view: &Whitened| {
        if std::ptr::eq(view, first) || first.coincides_with(view) {
            Axes::Scaled(view.factors.clone())
        } else {
            Axes::General(view.unwhitened(first.covariance_with(view).reversed_axes()))
        }
    };
    Pairing { axes: views.iter().map(axes).collect(), correlations: Array1::ones(first.factors.len()) }
}

/// With few samples many correlations are exactly 1, and any rotation of their axes is a solution.
/// This picks the one that a vanishing ridge leads to, so that rounding does not pick it.
fn order_perfect_axes(agreement: &mut Agreement, training: &[Coordinates]) -> Result<()> {
    let perfect = agreement.strengths.iter().take_while(|&&rho| rho > 1.0 - 1e-9).count();
    if perfect < 2 {
        return Ok(());
    }
    let mut shrinkage = Array2::zeros((perfect, perfect));
    for (basis, Coordinates { variances, .. }) in agreement.bases.iter().zip(training) {
        let weights = (variances.mean().unwrap_or(0.0) / variances).sqrt();
        shrinkage += &lower_gram((&basis.slice(s![.., ..perfect]).t() * &weights).view());
    }
    let (_, most_first) = eigh(shrinkage.view())?;
    for basis in &mut agreement.bases {
        let turned = product(basis.slice(s![.., ..perfect]), most_first.slice(s![.., ..;-1]));
        basis.slice_mut(s![.., ..perfect]).assign(&turned);
    }
    Ok(())
}
