//! Samples in the subspace that PCA has found, and what is kept of them.

use std::hash::{Hash, Hasher};

use ndarray::{ArcArray2, Array1, Array2, ArrayView1, s};
use serde::{Deserialize, Serialize};

use super::span::Span;
use crate::error::within;
use crate::fit_id::FitId;
use crate::{Conflict, Error, Result};

/// How many principal components to keep.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
pub enum Components {
    /// As many as the training data's rank.
    #[default]
    All,
    /// This many. More than the rank is an error.
    Count(usize),
    /// The fewest that hold this share of the variance.
    Fraction(f64),
}

// They are part of a cache's key. A fraction that is NaN equals nothing, and is refused anyway.
impl Eq for Components {}

impl Hash for Components {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match *self {
            Self::All => {}
            Self::Count(count) => count.hash(state),
            Self::Fraction(share) => (share + 0.0).to_bits().hash(state),
        }
    }
}

impl Components {
    /// How many that is of components with these variances, which are in falling order.
    pub(super) fn count_among(self, variances: ArrayView1<f64>) -> Result<usize> {
        let rank = variances.len();
        match self {
            Self::All => Ok(rank),
            Self::Count(requested) if requested > rank => {
                Err(Error::TooManyComponents { name: "pca.components", requested, rank })
            }
            Self::Count(count) => within("pca.components", count as f64, 1.0..=rank as f64).map(|()| count),
            Self::Fraction(share) => {
                within("the share of variance in pca.components", share, 0.0..=1.0)?;
                let mut missing = share * variances.sum();
                let is_enough = |variance: &f64| {
                    missing -= variance;
                    missing <= 0.0
                };
                Ok(variances.iter().position(is_enough).map_or(rank, |last| last + 1))
            }
        }
    }
}

/// What is kept of the principal components. The default is all of them, as they are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default, Serialize, Deserialize)]
pub struct Reduction {
    /// How many.
    pub components: Components,
    /// Give every component unit variance.
    pub whiten: bool,
}

/// What coordinates are measured along. What was fitted in one frame means nothing in another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Frame {
    pub subspace: FitId,
    pub reduction: Reduction,
}

/// Samples on the axes of a [`Subspace`](super::Subspace). On the training samples the columns have
/// zero mean, and on principal axes they are also uncorrelated.
#[derive(Debug, Clone)]
pub(crate) struct Coordinates {
    /// A row per sample.
    pub values: ArcArray2<f64>,
    /// The variance of each column on the training samples, with N as the divisor.
    pub variances: Array1<f64>,
    /// The basis, where that is not the principal one.
    pub(super) span: Option<Span>,
}

impl Coordinates {
    /// The leading columns, whitened if asked.
    pub fn reduce(&self, Reduction { components, whiten }: Reduction) -> Result<Self> {
        if let Some(span) = &self.span {
            return match components {
                Components::All if whiten => Ok(Self::white(span.whiten(self.values.view()))),
                Components::All => Ok(self.clone()),
                _ => Err(Conflict::NotPrincipal.into()),
            };
        }
        let kept = components.count_among(self.variances.view())?;
        let (values, variances) = (self.values.clone().slice_move(s![.., ..kept]), self.variances.slice(s![..kept]));
        if whiten {
            Ok(Self::white(&values / &variances.sqrt()))
        } else {
            Ok(Self { values, variances: variances.to_owned(), span: None })
        }
    }

    fn white(values: Array2<f64>) -> Self {
        Self { variances: Array1::ones(values.ncols()), values: values.into(), span: None }
    }
}
