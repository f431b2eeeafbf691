//! Principal component analysis (equation 3).

use ndarray::{Array1, Array2, Axis, s};
use serde::{Deserialize, Serialize};

use super::Coordinates;
use super::alike::nearly_equal_pair;
use super::graded::{self, Decomposition};
use super::span::Span;
use crate::error::same;
use crate::features::{Columns, Vectors};
use crate::fit_id::FitId;
use crate::linalg::{column_signs, eigh, lower_gram, product};
use crate::{Conflict, Error, Lack, Result};

/// Which axes a [`Subspace`] gets.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Basis {
    /// The principal ones, by falling variance.
    Principal,
    /// Any orthonormal ones with the same span, which can be ten times quicker to find. The coordinates
    /// can only be kept whole, and are uncorrelated only once whitened.
    Any,
}

/// An eigenvalue of a covariance under this share of the largest is rounding noise.
pub(super) const NOISE_SHARE: f64 = 1e-13;

/// Orthonormal axes for the span of the centred training samples, as many as their numerical rank.
///
/// With fewer samples than features it is fitted through the samples' Gram matrix, and otherwise
/// through the features' covariance, so it never builds the larger of the two.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Subspace {
    pub id: FitId,
    /// Taken off every sample before any product, if the training samples lie far from zero.
    origin: Option<Array1<f64>>,
    /// With a Gram matrix, a sample is described by its inner products with these, the training samples.
    anchors: Option<Vectors>,
    /// The mean of the training samples' descriptions: of their features, or of those inner products.
    mean: Array1<f64>,
    axes: Axes,
    variances: Array1<f64>,
    /// Two training samples that are nearly equal, where there are no more samples than features.
    alike: Option<[usize; 2]>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
enum Axes {
    Principal(#[serde(with = "crate::packed")] Array2<f64>),
    Any(Span),
}

/// A subspace, and the coordinates of the samples that it was fitted on.
type Fit = (Subspace, Coordinates);

/// The eigenpairs of a scatter matrix that stand clear of rounding noise.
struct Spectrum {
    values: Array1<f64>,
    vectors: Array2<f64>,
}

impl Spectrum {
    /// `noise` gives the size of the noise from the largest eigenvalue.
    fn new(scatter: Array2<f64>, noise: impl FnOnce(f64) -> f64, training: &Vectors) -> Result<Self> {
        let (values, vectors) = eigh(scatter.view())?;
        drop(scatter);
        let (noise, most) = (noise(values[0]), training.width().min(training.count() - 1));
        match values.iter().take(most).take_while(|&&value| value > noise).count() {
            0 => Err(Lack::Variance.into()),
            rank => Ok(Self {
                values: values.slice(s![..rank]).as_standard_layout().into_owned(),
                vectors: vectors.slice(s![.., ..rank]).as_standard_layout().into_owned(),
            }),
        }
    }
}

fn largest_squared_norm(training: &Vectors) -> f64 {
    training.squared_norms().fold(0.0, |largest: f64, &norm| largest.max(norm))
}

impl Subspace {
    pub fn fit(training: &Vectors, basis: Basis) -> Result<Fit> {
        if training.count() < 2 {
            return Err(Lack::SamplesForPca.into());
        }
        match training.columns() {
            Some(columns) if columns.variances.sum() == 0.0 => Err(Lack::Variance.into()),
            Some(columns) if columns.differ_in_units() => Self::fit_graded(training, columns),
            Some(columns) if columns.are_far_out() => {
                let (subspace, coordinates) = Self::fit_products(&training.measured_from(&columns.means)?, basis)?;
                Ok((Self { origin: Some(columns.means), ..subspace }, coordinates))
            }
            _ => Self::fit_products(training, basis),
        }
    }

    fn fit_graded(training: &Vectors, columns: Columns) -> Result<Fit> {
        let centred = training.values()?.to_array() - &columns.means;
        Ok(Self::principal(columns.means, graded::decompose(centred.view(), &columns.variances)?))
    }

    fn fit_products(training: &Vectors, basis: Basis) -> Result<Fit> {
        match training {
            Vectors::Values(features) if features.width() < features.count() => {
                Self::fit_covariance(training, features.to_array())
            }
            _ => Self::fit_gram(training, basis),
        }
    }

    fn fit_covariance(training: &Vectors, mut centred: Array2<f64>) -> Result<Fit> {
        let count = training.count() as f64;
        let mean = centred.mean_axis(Axis(0)).expect("there are samples");
        centred -= &mean;
        // This is what centring leaves of samples that are all equal.
        let residue = count.powi(3) * f64::EPSILON.powi(2) * largest_squared_norm(training);
        let Spectrum { values, vectors: axes } =
            Spectrum::new(lower_gram(centred.t()), |largest| NOISE_SHARE * largest + residue, training)?;
        let coordinates = product(centred.view(), axes.view());
        Ok(Self::principal(mean, Decomposition { axes, coordinates, variances: values / count }))
    }

    fn fit_gram(training: &Vectors, basis: Basis) -> Result<Fit> {
        let (count, mut gram) = (training.count(), training.gram()?);
        let alike = nearly_equal_pair(gram.view());
        let mean = gram.mean_axis(Axis(0)).expect("there are samples");
        gram -= &mean;
        gram -= &(&mean - mean.sum() / count as f64).insert_axis(Axis(1));
        // Independent errors in the entries move an eigenvalue by about twice the root of their number. This is four times that.
        let noise = training.precision() * 8.0 * (count.max(64) as f64).sqrt() * largest_squared_norm(training);

        let span = if basis == Basis::Any { Span::new(gram.view(), noise) } else { None };
        let (subspace, coordinates) = if let Some((span, coordinates)) = span {
            let variances = coordinates.pow2().mean_axis(Axis(0)).expect("there are samples");
            Self::new(mean, Axes::Any(span), variances, coordinates)
        } else {
            let Spectrum { values, vectors: mut axes } = Spectrum::new(gram, |_| noise, training)?;
            // Axes that sum to zero take a new sample's own offset out of its inner products.
            axes -= &axes.mean_axis(Axis(0)).expect("there are samples");
            let coordinates = &axes * &values.sqrt();
            axes /= &values.sqrt();
            Self::principal(mean, Decomposition { axes, coordinates, variances: values / count as f64 })
        };
        Ok((Self { anchors: Some(training.clone()), alike, ..subspace }, coordinates))
    }

    /// Gives each axis its sign by a fixed rule.
    fn principal(mean: Array1<f64>, Decomposition { axes, coordinates, variances }: Decomposition) -> Fit {
        let signs = column_signs(coordinates.view());
        Self::new(mean, Axes::Principal(axes * &signs), variances, coordinates * &signs)
    }

    fn new(mean: Array1<f64>, axes: Axes, variances: Array1<f64>, training: Array2<f64>) -> Fit {
        let subspace = Self { id: FitId::new(), origin: None, anchors: None, mean, axes, variances, alike: None };
        let coordinates = subspace.coordinates(training);
        (subspace, coordinates)
    }

    /// Refuses to be whitened with all its components, if two training samples would then draw most
    /// probes. Where only angles count, that takes two that differ, if only a little.
    pub fn check_whitening(&self, only_angles_count: bool) -> Result<()> {
        let has_full_rank = self.anchors.as_ref().is_some_and(|anchors| anchors.count() == self.variances.len() + 1);
        match self.alike {
            Some([first, second]) if has_full_rank || !only_angles_count => Err(Error::NearlyEqual { first, second }),
            _ => Ok(()),
        }
    }

    /// Takes rows of values for coordinates in this subspace.
    pub fn coordinates(&self, values: Array2<f64>) -> Coordinates {
        let span = if let Axes::Any(span) = &self.axes { Some(span.clone()) } else { None };
        Coordinates { values: values.into(), variances: self.variances.clone(), span }
    }

    /// The coordinates of any samples from the same extractor.
    pub fn project(&self, samples: &Vectors) -> Result<Coordinates> {
        let shifted = self.origin.as_ref().map(|origin| samples.measured_from(origin)).transpose()?;
        let samples = shifted.as_ref().unwrap_or(samples);
        let mut described = match &self.anchors {
            Some(anchors) => samples.dots(anchors)?,
            None => samples.values()?.to_array(),
        };
        same("features per sample", self.mean.len(), described.ncols())?;
        described -= &self.mean;
        Ok(self.coordinates(match &self.axes {
            Axes::Principal(axes) => product(described.view(), axes.view()),
            Axes::Any(span) => span.coordinates(described),
        }))
    }

    /// The principal axes as columns, with a row for each feature.
    pub fn axes_in_features(&self) -> Result<Array2<f64>> {
        let Axes::Principal(axes) = &self.axes else { return Err(Conflict::NotPrincipal.into()) };
        match &self.anchors {
            Some(anchors) => Ok(product(anchors.values()?.to_array().t(), axes.view())),
            None => Ok(axes.clone()),
        }
    }
}
