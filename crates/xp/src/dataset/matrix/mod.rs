//! Features computed elsewhere: a matrix with a row per sample.
//!
//! A file is read into a [`Table`]. Its key columns, if it has any, say which row is whose. Then
//! the columns that are features are told from those that only number or label the rows.

mod archive;
mod columns;
mod inspection;
mod join;
mod mat;
mod npy;
mod table;
mod text;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use ndarray::Array2;

pub use archive::{ArrayPath, is_named_as_archive};
pub use columns::ColumnRanges;
pub(super) use join::spelling;

use super::{Dataset, Sample};
use crate::problem::refuse;
use crate::{files, limits};
use inspection::Inspection;
use table::Table;

/// A file of features, and which of its columns a spec asks for.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MatrixFile {
    pub path: PathBuf,
    /// The view's name, which messages need to name its parameters.
    pub view: &'static str,
    /// Without them, the rule in [`columns`] decides.
    pub columns: Option<ColumnRanges>,
}

impl MatrixFile {
    /// What a recipe calls it.
    pub fn key(&self) -> String {
        let columns = self.columns.as_ref().map_or("auto".into(), ToString::to_string);
        format!("{} features in columns {columns} of {}", self.view, self.path.display())
    }
}

/// A file of features whose rows have been matched with the samples of a data set.
pub struct Matrix {
    table: Table,
    rows: join::Rows,
    features: Vec<usize>,
    pub notices: Vec<String>,
}

impl Matrix {
    pub fn read(file: &MatrixFile, dataset: &Dataset) -> Result<Self> {
        let table = read_table(&file.path)?;
        let listing = dataset.listing();
        let chosen = file.columns.as_ref().map(|ranges| ranges.within(&table, file.view)).transpose()?;
        let rows = join::Rows::find(&table, dataset, &listing, chosen.as_deref().unwrap_or_default())?;
        let choice = columns::choose(&Inspection::new(&table, &rows, dataset, &listing), chosen, file.view)?;
        let notices = choice.notices.iter().map(|notice| format!("`{}.features`: {notice}", file.view)).collect();
        Ok(Self { table, rows, features: choice.features, notices })
    }

    /// The features of some of the data set's samples.
    pub fn values_of(&self, samples: &[Sample]) -> Result<Array2<f64>> {
        let (mut values, mut problems) = (Vec::with_capacity(samples.len() * self.features.len()), Vec::new());
        for sample in samples {
            let Some(row) = self.rows.of(sample) else {
                problems.push(format!("{} has no row for {}", self.table.name, self.rows.describe(sample)));
                continue;
            };
            let cells = self.table.values.row(row);
            values.extend(self.features.iter().map(|&column| cells[column]));
            let bad = self.features.iter().find(|&&column| !cells[column].is_finite());
            problems.extend(bad.map(|&column| self.table.not_a_number(row, column)));
        }
        refuse(&self.table.name, &problems)?;
        Ok(Array2::from_shape_vec((samples.len(), self.features.len()), values)?)
    }
}

pub(super) fn read_table(path: &Path) -> Result<Table> {
    let (name, path) = (path.display().to_string(), ArrayPath::new(path));
    let bytes = files::read(&path.file, limits::MATRIX_BYTES)?;
    if let Some(values) = archive::read(&path, &bytes) {
        return Ok(Table::of_numbers(name, values?));
    } else if bytes.starts_with(b"\x93NUMPY")
        || path.file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("npy"))
    {
        let values = npy::read(&bytes).with_context(|| name.clone())?;
        return Ok(Table::of_numbers(name, values));
    } else if path.array.is_some() {
        bail!(
            "{} is no .npz or MATLAB file of version 5 to 7; in MATLAB or Octave, save it with `-v7`",
            path.file.display()
        );
    }
    let text = str::from_utf8(&bytes)
        .with_context(|| format!("{name} is neither .npy, .npz, .mat nor UTF-8 text; save it as one of those"))?;
    text::read(name, text)
}
