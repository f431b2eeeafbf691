//! Where an extractor puts its features.

use ndarray::{Array2, Axis};
use rayon::prelude::*;

use super::products::TableBuilder;
use super::values::{Part, check_values};
use super::{Features, Vectors};
use crate::Result;
use crate::error::same;

/// Collects an extractor's features, a group of columns at a time. In a sweep it may keep only
/// their inner products, so an extractor that gives several groups never has them all in memory.
pub struct Output {
    samples: usize,
    width: usize,
    store: Store,
}

enum Store {
    Values(Vec<Part>),
    Products(TableBuilder),
}

impl Output {
    pub(crate) fn of_values(samples: usize) -> Self {
        Self { samples, width: 0, store: Store::Values(Vec::new()) }
    }

    /// Only the `known` samples can then train or enrol.
    pub(crate) fn of_products(known: &[bool]) -> Self {
        Self { samples: known.len(), width: 0, store: Store::Products(TableBuilder::new(known)) }
    }

    /// Adds a group of columns, with a row for each crop.
    pub fn push(&mut self, columns: Array2<f64>) -> Result<()> {
        same("rows of features", self.samples, columns.nrows())?;
        check_values(columns.view())?;
        self.push_part(Part::Double(columns));
        Ok(())
    }

    /// Adds a group of `width` columns. `describe` gets each crop's index, in parallel, and gives its row.
    pub fn push_rows(&mut self, width: usize, describe: impl Fn(usize) -> Result<Vec<f64>> + Sync) -> Result<()> {
        let columns = self.fill_rows(width, |index, row| {
            let values = describe(index)?;
            same("features per crop", width, values.len()).map(|()| row.copy_from_slice(&values))
        })?;
        self.push(columns)
    }

    /// A matrix with a row for each crop, which `fill` writes in parallel.
    pub(super) fn fill_rows<T: Clone + Default + Send + Sync>(
        &self,
        width: usize,
        fill: impl Fn(usize, &mut [T]) -> Result<()> + Sync,
    ) -> Result<Array2<T>> {
        let mut columns = Array2::default((self.samples, width));
        let rows = columns.axis_iter_mut(Axis(0)).into_par_iter().enumerate();
        rows.try_for_each(|(index, row)| fill(index, row.into_slice().expect("standard layout")))?;
        Ok(columns)
    }

    /// For the built-in extractors, whose values need no check.
    pub(super) fn push_part(&mut self, part: Part) {
        self.width += part.width();
        match &mut self.store {
            Store::Values(parts) => parts.push(part),
            Store::Products(builder) => builder.add(&part),
        }
    }

    pub(super) fn finish(self, expected_width: usize) -> Result<Vectors> {
        same("features per crop", expected_width, self.width)?;
        Ok(match self.store {
            Store::Values(parts) => Vectors::Values(Features::from_parts(parts)),
            Store::Products(builder) => Vectors::Products(builder.finish()),
        })
    }
}
