//! Feature vectors in either of the forms that the later stages can work on.

use ndarray::{Array1, Array2};
use serde::{Deserialize, Serialize};

use super::products::Products;
use super::{Columns, Features};
use crate::{Conflict, Result};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Vectors {
    Values(Features),
    /// These mean nothing outside the cache that made them, so they cannot be saved.
    #[serde(skip)]
    Products(Products),
}

impl Vectors {
    /// As inner products. Values with a large offset, or with columns in very different units, are
    /// kept as they are, since their inner products would lose digits.
    pub fn tabulate(features: &Features) -> Self {
        if features.columns().is_some_and(|columns| columns.are_far_out() || columns.differ_in_units()) {
            Self::Values(features.clone())
        } else {
            Self::Products(Products::of(features))
        }
    }

    pub fn values(&self) -> Result<&Features> {
        match self {
            Self::Values(features) => Ok(features),
            Self::Products(_) => Err(Conflict::OutsideCache.into()),
        }
    }

    pub fn into_values(self) -> Result<Features> {
        match self {
            Self::Values(features) => Ok(features),
            Self::Products(_) => Err(Conflict::OutsideCache.into()),
        }
    }

    pub fn count(&self) -> usize {
        match self {
            Self::Values(features) => features.count(),
            Self::Products(products) => products.count(),
        }
    }

    pub fn width(&self) -> usize {
        match self {
            Self::Values(features) => features.width(),
            Self::Products(products) => products.width(),
        }
    }

    /// The relative error of an inner product, with some room.
    pub fn precision(&self) -> f64 {
        match self {
            Self::Values(features) => features.precision(),
            Self::Products(products) => products.precision(),
        }
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        match self {
            Self::Values(features) => Self::Values(features.select(rows)),
            Self::Products(products) => Self::Products(products.select(rows)),
        }
    }

    pub fn gram(&self) -> Result<Array2<f64>> {
        match self {
            Self::Values(features) => Ok(features.gram()),
            Self::Products(products) => products.dots(products),
        }
    }

    pub fn dots(&self, other: &Self) -> Result<Array2<f64>> {
        match (self, other) {
            (Self::Products(own), Self::Products(others)) => own.dots(others),
            _ => self.values()?.dots(other.values()?),
        }
    }

    pub fn squared_norms(&self) -> Array1<f64> {
        match self {
            Self::Values(features) => features.squared_norms(),
            Self::Products(products) => products.squared_norms(),
        }
    }

    pub fn columns(&self) -> Option<Columns> {
        self.values().ok()?.columns()
    }

    pub fn measured_from(&self, origin: &Array1<f64>) -> Result<Self> {
        self.values()?.measured_from(origin).map(Self::Values)
    }
}
