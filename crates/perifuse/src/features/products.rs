//! The inner products of feature vectors, in place of the vectors.
//!
//! PCA and Euclidean or cosine matching need no more than these, so where features outnumber samples
//! one table serves every way of splitting the samples. Each entry depends on its own two samples alone.

use std::sync::Arc;

use ndarray::{Array1, Array2};

use super::values::Part;
use super::{Features, UNTOUCHED};
use crate::linalg::mirror_lower;
use crate::{Conflict, Result};

#[derive(Debug, Default)]
struct Table {
    /// Every sample against the first ones, which are those that can train or enrol.
    products: Array2<f64>,
    /// The squared lengths of the other samples, which have no column.
    later_norms: Vec<f64>,
    /// The number of features that went into it.
    width: usize,
    precision: f64,
}

/// Some rows of a table of inner products.
#[derive(Debug, Clone)]
pub(crate) struct Products {
    table: Arc<Table>,
    rows: Vec<usize>,
}

impl Products {
    pub fn of(features: &Features) -> Self {
        let (width, precision) = (features.width(), features.precision());
        let table = Table { products: features.gram(), later_norms: Vec::new(), width, precision };
        Self { table: table.into(), rows: (0..features.count()).collect() }
    }

    pub fn count(&self) -> usize {
        self.rows.len()
    }

    pub fn width(&self) -> usize {
        self.table.width
    }

    pub fn precision(&self) -> f64 {
        self.table.precision
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        Self { table: self.table.clone(), rows: rows.iter().map(|&row| self.rows[row]).collect() }
    }

    pub fn dots(&self, other: &Self) -> Result<Array2<f64>> {
        let products = &self.table.products;
        if !Arc::ptr_eq(&self.table, &other.table) {
            return Err(Conflict::OutsideCache.into());
        } else if other.rows.iter().any(|&column| column >= products.ncols()) {
            return Err(Conflict::NotKnown.into());
        }
        let mut out = Vec::with_capacity(self.count() * other.count());
        for &row in &self.rows {
            let line = products.row(row).to_slice().expect("standard layout");
            out.extend(other.rows.iter().map(|&column| line[column]));
        }
        Ok(Array2::from_shape_vec((self.count(), other.count()), out).expect("filled to this shape"))
    }

    pub fn squared_norms(&self) -> Array1<f64> {
        let Table { products, later_norms, .. } = &*self.table;
        let norm = |&row: &usize| *products.get((row, row)).unwrap_or_else(|| &later_norms[row - products.ncols()]);
        self.rows.iter().map(norm).collect()
    }
}

/// Adds up a table from one group of columns after another.
pub(super) struct TableBuilder {
    known: Vec<bool>,
    /// The samples, in the order of the table's rows. The first group of columns decides it.
    order: Vec<usize>,
    table: Table,
}

impl TableBuilder {
    /// Products of two samples that are both not `known` may be left out.
    pub fn new(known: &[bool]) -> Self {
        Self { known: known.to_vec(), order: Vec::new(), table: Table::default() }
    }

    pub fn add(&mut self, part: &Part) {
        if self.order.is_empty() {
            self.lay_out(matches!(part, Part::Counts(_)));
        }
        let table = &mut self.table;
        part.add_lower_gram(&self.order, &mut table.products);
        for (norm, &sample) in table.later_norms.iter_mut().zip(&self.order[table.products.ncols()..]) {
            *norm += part.squared_norm(sample);
        }
        table.width += part.width();
        table.precision = table.precision.max(part.precision());
    }

    /// Only exact counts move the known samples to the front. A sum of reals could change in its last
    /// bit with its place in the table, and a run's result would then depend on the other runs.
    fn lay_out(&mut self, is_exact: bool) {
        let (first, later): (Vec<_>, Vec<_>) = (0..self.known.len()).partition(|&row| self.known[row] || !is_exact);
        self.table.products = Array2::from_elem((self.known.len(), first.len()), UNTOUCHED);
        self.table.later_norms = vec![0.0; later.len()];
        self.order = [first, later].concat();
    }

    pub fn finish(mut self) -> Products {
        mirror_lower(&mut self.table.products);
        let mut rows = vec![0; self.order.len()];
        self.order.into_iter().enumerate().for_each(|(place, sample)| rows[sample] = place);
        Products { table: self.table.into(), rows }
    }
}
