//! A data set that is only an array of subjects' labels, as in `faces.mat:gnd`.

use std::path::Path;

use anyhow::{Result, bail};

use super::matrix::{ArrayPath, is_named_as_archive, read_table};
use super::{Dataset, Sample};

pub fn is_labels(path: &Path) -> bool {
    let file = ArrayPath::new(path).file;
    is_named_as_archive(&file) && file.is_file()
}

pub fn load(path: &Path) -> Result<Dataset> {
    let labels = read_table(path)?.values;
    if labels.nrows().min(labels.ncols()) != 1 || labels.iter().any(|label| label.fract() != 0.0) {
        bail!(
            "{} is {} x {}, but a data set needs a single row or column of whole numbers, one for each sample's subject",
            path.display(),
            labels.nrows(),
            labels.ncols()
        );
    }
    let sample = |(row, label): (usize, &f64)| Sample {
        name: format!("row {}", row + 1),
        subject: label.to_string(),
        row,
        ..Sample::default()
    };
    Ok(Dataset { samples: labels.iter().enumerate().map(sample).collect(), ..Dataset::default() })
}
