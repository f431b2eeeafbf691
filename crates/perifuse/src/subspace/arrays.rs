//! PCA, CCA and DCA of plain arrays, with a row per sample.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};
use serde::{Deserialize, Serialize};

use super::{Basis, CcaSettings, Components, Coordinates, Pairing, Subspace, cca, dca};
use crate::error::same;
use crate::features::{Features, Vectors};
use crate::linalg::product;
use crate::{Lack, Result};

/// Takes the training mean off a sample, and multiplies it by some axes.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct AffineMap {
    mean: Array1<f64>,
    axes: Array2<f64>,
}

impl AffineMap {
    /// The map onto all principal axes, and the training samples' coordinates on those.
    fn principal(values: ArrayView2<f64>) -> Result<(Self, Coordinates)> {
        let features = Features::new(values.as_standard_layout().into_owned())?;
        let (subspace, coordinates) = Subspace::fit(&Vectors::Values(features), Basis::Principal)?;
        let mean = values.mean_axis(Axis(0)).ok_or(Lack::TrainingSamples)?;
        Ok((Self { mean, axes: subspace.axes_in_features()? }, coordinates))
    }

    fn apply(&self, values: ArrayView2<f64>) -> Result<Array2<f64>> {
        same("features per sample", self.mean.len(), values.ncols())?;
        Ok(product((&values - &self.mean).view(), self.axes.view()))
    }
}

/// Principal component analysis.
///
/// ```
/// use perifuse::ndarray::array;
/// use perifuse::subspace::{Components, Pca};
///
/// let points = array![[0.0, 0.0], [3.0, 4.0], [6.0, 8.0]];
/// let pca = Pca::fit(points.view(), Components::All)?;
/// assert!((pca.axes()[[1, 0]].abs() - 0.8).abs() < 1e-12);
/// assert_eq!(pca.transform(points.view())?.dim(), (3, 1));
/// # Ok::<(), perifuse::Error>(())
/// ```
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Pca {
    map: AffineMap,
    variances: Array1<f64>,
}

impl Pca {
    /// Finds the leading axes. There are at most as many as the numerical rank of the centred samples.
    pub fn fit(values: ArrayView2<f64>, components: Components) -> Result<Self> {
        let (AffineMap { mean, axes }, Coordinates { variances, .. }) = AffineMap::principal(values)?;
        let kept = components.count_among(variances.view())?;
        let axes = axes.slice(s![.., ..kept]).to_owned();
        Ok(Self { map: AffineMap { mean, axes }, variances: variances.slice_move(s![..kept]) })
    }

    /// The mean of the training samples.
    pub fn mean(&self) -> ArrayView1<'_, f64> {
        self.map.mean.view()
    }

    /// Orthonormal columns, by falling variance, with a row for each feature.
    pub fn axes(&self) -> ArrayView2<'_, f64> {
        self.map.axes.view()
    }

    /// The training samples' variance along each axis, with N as the divisor.
    pub fn variances(&self) -> ArrayView1<'_, f64> {
        self.variances.view()
    }

    /// The coordinates of any samples on the axes.
    pub fn transform(&self, values: ArrayView2<f64>) -> Result<Array2<f64>> {
        self.map.apply(values)
    }
}

/// A map for each of several views.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct LinkedMaps {
    maps: Vec<AffineMap>,
    correlations: Array1<f64>,
}

impl LinkedMaps {
    fn fit(views: &[ArrayView2<f64>], link: impl FnOnce(&[Coordinates]) -> Result<Pairing>) -> Result<Self> {
        let (mut maps, training): (Vec<_>, Vec<_>) =
            views.iter().map(|&view| AffineMap::principal(view)).collect::<Result<_>>()?;
        let pairing = link(&training)?;
        for (view, map) in maps.iter_mut().enumerate() {
            map.axes = pairing.project(view, map.axes.view())?;
        }
        Ok(Self { maps, correlations: pairing.correlations })
    }

    fn axes(&self) -> Vec<ArrayView2<'_, f64>> {
        self.maps.iter().map(|map| map.axes.view()).collect()
    }

    fn apply(&self, views: &[ArrayView2<f64>]) -> Result<Vec<Array2<f64>>> {
        same("views", self.maps.len(), views.len())?;
        self.maps.iter().zip(views).map(|(map, &view)| map.apply(view)).collect()
    }
}

/// Canonical correlation analysis: axes along which views of the same samples agree most. With more
/// than two views it is multiset CCA, which maximises the sum of the covariances of all pairs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Cca(LinkedMaps);

impl Cca {
    /// Fits on two or more views. Each is first cut to its numerical rank, so few samples give no NaN.
    pub fn fit(views: &[ArrayView2<f64>], settings: CcaSettings) -> Result<Self> {
        LinkedMaps::fit(views, |training| cca::fit(training, settings)).map(Self)
    }

    /// The canonical correlations, largest first: rho, not its square. A ridge shrinks them. With more
    /// than two views, each is the mean covariance of two variates whose mean variance is 1.
    pub fn correlations(&self) -> ArrayView1<'_, f64> {
        self.0.correlations.view()
    }

    /// For each view, a column for each canonical axis and a row for each feature.
    pub fn axes(&self) -> Vec<ArrayView2<'_, f64>> {
        self.0.axes()
    }

    /// The canonical variates of each view of any samples.
    pub fn transform(&self, views: &[ArrayView2<f64>]) -> Result<Vec<Array2<f64>>> {
        self.0.apply(views)
    }
}

/// Discriminant correlation analysis: axes that separate the subjects within each view, and agree
/// between the views. There are fewer axes than subjects.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Dca(LinkedMaps);

impl Dca {
    /// Fits on two or more views, with a label for each sample's subject.
    pub fn fit(views: &[ArrayView2<f64>], subjects: &[usize]) -> Result<Self> {
        LinkedMaps::fit(views, |training| dca::fit(training, subjects)).map(Self)
    }

    /// For each view, a column for each axis and a row for each feature.
    pub fn axes(&self) -> Vec<ArrayView2<'_, f64>> {
        self.0.axes()
    }

    /// The variates of each view of any samples.
    pub fn transform(&self, views: &[ArrayView2<f64>]) -> Result<Vec<Array2<f64>>> {
        self.0.apply(views)
    }
}
