//! A first look at everything that the views show of the selected samples, which leaves out their copies.

use anyhow::{Context, Result};
use itertools::Itertools;
use ndarray::Array2;
use perifuse::features::Features;
use perifuse::pipeline::Cut;
use perifuse::protocol::{Twins, number};
use perifuse::wording::examples;

use super::Dataset;
use super::copies::{ViewHashes, find_copies, find_twins, is_blank};
use super::matrix::{Matrix, MatrixFile};
use super::pixels::Files;
use crate::problem::refuse;

pub struct Evidence {
    /// The hashes of each sample's files.
    pub hashes: Vec<Vec<u128>>,
    /// One for each file of features.
    pub matrices: Vec<SelectedRows>,
    pub twins: Vec<Twins>,
}

/// The selected samples' part of a file of features.
pub struct SelectedRows {
    pub features: Features,
    pub hash: u128,
    pub notices: Vec<String>,
}

/// What every view shows of the samples that are selected at one moment.
struct Look {
    files: Files,
    /// One for each file of features.
    values: Vec<Array2<f64>>,
    /// Those of the images, and then those of the files of features.
    view_hashes: Vec<ViewHashes>,
}

impl Look {
    /// Refuses the data set if it has any problem, and lists them all.
    fn new(dataset: &Dataset, matrices: &[Matrix], cuts: &[Cut]) -> Result<Self> {
        let mut files = if cuts.is_empty() { Files::none(dataset.samples.len()) } else { Files::read(dataset) };
        let (values, unmatched): (Vec<_>, Vec<_>) =
            matrices.iter().map(|matrix| matrix.values_of(&dataset.samples)).partition_result();
        let mut problems = [&dataset.problems[..], &files.unreadable].concat();
        problems.extend(unmatched.iter().map(|error| format!("{error:#}")));
        if !problems.is_empty() {
            // It fails anyway, so look for what only decoding shows.
            problems.extend(dataset.cutting_problems(cuts));
            refuse(&dataset.name, &problems.into_iter().unique().collect_vec())?;
        }
        let labels = number(dataset.samples.iter().map(|sample| &sample.subject));
        let mut view_hashes = std::mem::take(&mut files.views);
        view_hashes.extend(values.iter().map(|values| ViewHashes::of_matrix(values.view(), &labels)));
        Ok(Self { files, values, view_hashes })
    }

    /// The same, once each copy has left the selection.
    fn without_copies(dataset: &mut Dataset, matrices: &[Matrix], cuts: &[Cut], by_role: bool) -> Result<Self> {
        // An image that stands in for a copy may be a copy too.
        loop {
            let look = Self::new(dataset, matrices, cuts)?;
            let has_changed = dataset.merge_copies(find_copies(&look.view_hashes, dataset.samples.len()), by_role);
            refuse(&dataset.name, &dataset.problems)?;
            if !has_changed {
                return Ok(look);
            }
        }
    }
}

impl Evidence {
    /// `cuts` has one of each image that is read. With `by_role`, the samples' own roles decide which of two copies stays.
    pub fn read(dataset: &mut Dataset, files: &[&MatrixFile], cuts: &[Cut], by_role: bool) -> Result<Self> {
        let mut matrices = Vec::new();
        // Rows cannot be matched with a list that has gaps.
        if dataset.problems.is_empty() {
            let unreadable: Vec<_>;
            (matrices, unreadable) = files.iter().map(|file| Matrix::read(file, dataset)).partition_result();
            dataset.problems.extend(unreadable.iter().map(|error| format!("{error:#}")));
        }
        let look = Look::without_copies(dataset, &matrices, cuts, by_role)?;
        dataset.notices.extend(dataset.notice_of_copies().into_iter().chain(look.files.notices));

        let mut selected = Vec::new();
        let of_matrices = &look.view_hashes[look.view_hashes.len() - files.len()..];
        for (file, Matrix { mut notices, .. }, values, hashes) in
            itertools::izip!(files, matrices, look.values, of_matrices)
        {
            notices.extend(notice_of_blank_rows(file, &values, dataset));
            let features = Features::new(values).with_context(|| file.path.display().to_string())?;
            selected.push(SelectedRows { features, hash: hashes.fingerprint(), notices });
        }
        Ok(Self { hashes: look.files.hashes, matrices: selected, twins: find_twins(&look.view_hashes) })
    }
}

fn notice_of_blank_rows(file: &MatrixFile, values: &Array2<f64>, dataset: &Dataset) -> Option<String> {
    let blank = values.rows().into_iter().positions(is_blank).map(|place| &dataset.samples[place].name).collect_vec();
    (!blank.is_empty()).then(|| {
        format!(
            "`{}.features`: some rows are all zeros, as a failed extraction leaves them; such a probe is missed, and such a gallery sample draws the probes of others: {}",
            file.view,
            examples(&blank)
        )
    })
}
