//! The samples of some runs: loaded, checked and fingerprinted before any work starts.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;
use ndarray::Axis;
use perifuse::features::Features;
use perifuse::templates::Metric;
use rayon::prelude::*;

use crate::dataset::crops::{Crops, Cut};
use crate::dataset::split::Protocol;
use crate::dataset::{Dataset, Picture, matrix, number};
use crate::problem::{notice, refuse, usage};
use crate::spec::key::region_name;
use crate::spec::run::{Input, Run, ViewPlan};
use crate::{files, limits, progress};

pub struct Data {
    pub dataset: Dataset,
    /// Each sample's subject, as a number.
    pub labels: Vec<usize>,
    /// The hashes of each sample's files.
    pub hashes: Vec<Vec<u128>>,
    /// The selected rows of each matrix of features, and its file's hash.
    matrices: BTreeMap<PathBuf, (Features, u128)>,
    /// A hash of everything about the samples, apart from those matrices.
    pub fingerprint: String,
}

pub fn cuts_of<'a>(views: impl Iterator<Item = &'a ViewPlan>) -> Vec<Cut> {
    views.filter_map(ViewPlan::cut).unique_by(|cut| format!("{cut:?}")).collect()
}

/// One for each region, which is enough to find a bad image.
fn one_cut_each<'a>(views: impl Iterator<Item = &'a ViewPlan>) -> Vec<Cut> {
    views.filter_map(ViewPlan::cut).unique_by(|cut| cut.0).collect()
}

impl Data {
    /// `runs` all have the same selection.
    pub fn load(runs: &[&Run], folder: &Path) -> Result<Self> {
        let views = || runs.iter().flat_map(|run| run.views());
        let selection = &runs[0].selection;
        let mut dataset = Dataset::load(selection, folder)?;
        let mut problems = std::mem::take(&mut dataset.problems);
        let (hashes, unreadable) = if views().any(|view| view.cut().is_some()) {
            dataset.hash_files()
        } else {
            (vec![Vec::new(); dataset.samples.len()], Vec::new())
        };
        if !(problems.is_empty() && unreadable.is_empty()) {
            // It fails anyway, so look for what only decoding shows, and list it all at once.
            let cuts = one_cut_each(views());
            problems = problems.into_iter().chain(unreadable).chain(dataset.cutting_problems(&cuts)).unique().collect();
        }

        let mut matrices = BTreeMap::new();
        for (path, view) in views().filter_map(|view| Some((view.matrix()?, view))).unique_by(|(path, _)| *path) {
            match read_matrix(path, view, &dataset) {
                Ok(matrix) => _ = matrices.insert(path.to_owned(), matrix),
                Err(error) => problems.push(format!("{error:#}")),
            }
        }
        refuse(&dataset.name, &problems)?;
        let data =
            Self { labels: dataset.labels(), fingerprint: fingerprint(&dataset, &hashes), dataset, hashes, matrices };

        runs.iter().try_for_each(|run| run.views().try_for_each(|view| data.check_size(view, run)))?;
        let rows = data.hash_rows();
        let check_split = |protocol: &Protocol| {
            let split = protocol.split(&data.dataset)?;
            if !split.repeats(&data.dataset, &rows).is_empty() {
                notice(format!(
                    "{}: some probes have exactly the features of a gallery or training sample",
                    data.dataset.name
                ));
            }
            split.check_distinct(&data.dataset, &data.hashes)
        };
        let protocols = runs.iter().map(|run| run.protocol).unique().collect_vec();
        protocols.par_iter().map(check_split).find_first(Result::is_err).unwrap_or(Ok(()))?;
        Ok(data)
    }

    /// The run's name in the store, which changes with its parameters and its data.
    pub fn key_of(&self, run: &Run) -> String {
        let matrices = run.views().filter_map(ViewPlan::matrix).map(|path| self.matrices[path].1);
        files::digest(format!("{} {} {:?}", run.describe(), self.fingerprint, matrices.collect_vec()), 32)
    }

    pub fn matrix(&self, path: &Path) -> &Features {
        &self.matrices[path].0
    }

    /// The number of values that a view has for each sample.
    pub fn width(&self, view: &ViewPlan) -> usize {
        match &view.input {
            Input::Image(crop, extractor) => extractor.width(crop.size).unwrap_or(0),
            Input::Matrix(path) => self.matrix(path).width(),
        }
    }

    /// Whether a table of inner products is the smaller form of a view, and all that the run needs.
    pub fn tabulates(&self, view: &ViewPlan, run: &Run) -> bool {
        self.width(view) >= self.labels.len() && run.fusion.metric != Metric::ChiSquare
    }

    fn check_size(&self, view: &ViewPlan, run: &Run) -> Result<()> {
        let (samples, width) = (self.labels.len(), self.width(view));
        let pixels = view.cut().map_or(0, |(_, crop)| crop.size.rows * crop.size.columns);
        let what =
            || format!("{samples} samples with {width} {} features each ({})", region_name(view.region), view.name);
        if samples.min(width) > limits::MATRIX_SIDE && run.fusion.metric != Metric::ChiSquare {
            return Err(usage!(
                "{} are over the limit: one of the two must be at most {}; use fewer `subjects`",
                what(),
                limits::MATRIX_SIDE
            ));
        } else if samples * width.max(pixels) > 4 * limits::MATRIX_VALUES {
            return Err(usage!(
                "{} are over the limit of {} values or pixels; use fewer `subjects` or smaller crops",
                what(),
                4 * limits::MATRIX_VALUES
            ));
        }
        Ok(())
    }

    /// A hash of each sample's rows in all the matrices.
    fn hash_rows(&self) -> Vec<Vec<u128>> {
        let row = |sample: usize| {
            let values =
                self.matrices.values().filter_map(|(features, _)| features.select(&[sample]).to_array()).flatten();
            let bytes = values.flat_map(f64::to_le_bytes).collect_vec();
            if bytes.is_empty() { Vec::new() } else { vec![files::hash(&bytes)] }
        };
        (0..self.labels.len()).into_par_iter().map(row).collect()
    }

    pub fn cut(&self, cuts: &[Cut]) -> Result<Crops> {
        self.dataset.cut(cuts, &self.hashes, &progress::steps("images", self.labels.len()))
    }

    /// Refuses what only decoding the images shows.
    pub fn check_images<'a>(&self, runs: impl Iterator<Item = &'a Run> + Clone) -> Result<()> {
        let crops = self.cut(&one_cut_each(runs.clone().flat_map(Run::views)))?;
        self.check_distinct(&runs.map(|run| run.protocol).unique().collect_vec(), &crops)
    }

    /// Refuses probes whose pixels are those of a training or gallery image.
    pub fn check_distinct(&self, protocols: &[Protocol], crops: &Crops) -> Result<()> {
        let check = |protocol: &Protocol| protocol.split(&self.dataset)?.check_distinct(&self.dataset, &crops.contents);
        protocols.par_iter().map(check).find_first(Result::is_err).unwrap_or(Ok(()))
    }

    /// The features of each view of one run, as values.
    pub fn features(&self, run: &Run, crops: &Crops) -> Result<Vec<Vec<Features>>> {
        run.map_views(|view| match &view.input {
            Input::Matrix(path) => Ok(self.matrix(path).clone()),
            Input::Image(_, extractor) => Ok(extractor.extract(&crops.of(view))?),
        })
    }
}

fn read_matrix(path: &Path, view: &ViewPlan, dataset: &Dataset) -> Result<(Features, u128)> {
    let matrix::Matrix { mut values, subjects, hash } = matrix::read(path)?;
    let (name, (rows, columns)) =
        (format!("`{}.features`: {}", region_name(view.region), path.display()), values.dim());
    if rows != dataset.rows {
        let hint = match () {
            () if columns == dataset.rows => "; it may be transposed",
            () if rows == dataset.rows + 1 => "; if its first row is a header of numbers, remove that",
            () => "",
        };
        anyhow::bail!("{name} has {rows} rows, but {} has {}{hint}", dataset.name, dataset.rows);
    }
    let labels = dataset.labels();
    let listed = number(dataset.samples.iter().filter_map(|sample| subjects.get(sample.row)));
    if let Some((sample, _)) =
        dataset.samples.iter().zip(labels.iter().zip(&listed)).find(|(_, (own, listed))| own != listed)
    {
        let (row, subject) = (sample.row, &sample.subject);
        anyhow::bail!(
            "{name} lists its subjects in another order than {}: row {} is {} there, and {subject} here",
            dataset.name,
            row + 1,
            subjects[row]
        );
    }
    if dataset.samples.len() < rows {
        values = values.select(Axis(0), &dataset.samples.iter().map(|sample| sample.row).collect_vec());
    }
    let values = if values.is_standard_layout() { values } else { values.as_standard_layout().into_owned() };
    // Labels have a way of staying in a matrix, at one end or the other.
    let is_label = |&column: &usize| {
        values.column(column).iter().all(|value| value.fract() == 0.0)
            && number(values.column(column).iter().map(|value| value.to_bits())) == labels
    };
    if let Some(column) = [0, columns - 1].into_iter().find(is_label).filter(|_| columns > 1) {
        notice(format!(
            "{name}: column {} is a whole number for each subject; if it is the label, the rates are void",
            column + 1
        ));
    }
    Ok((Features::new(values).context(name)?, hash))
}

fn fingerprint(dataset: &Dataset, hashes: &[Vec<u128>]) -> String {
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    let mut text = format!("{:?}", dataset.columns);
    for (sample, hashes) in dataset.samples.iter().zip(hashes) {
        let shot = if let Picture::Synthetic(shot) = &sample.picture { Some(shot) } else { None };
        let marks = &sample.landmarks;
        let _ = write!(
            text,
            "{:?}",
            (&sample.name, &sample.subject, &sample.metadata, sample.role, sample.row, hashes, shot)
        );
        hasher.update(std::mem::take(&mut text).as_bytes());
        for point in marks.pupils.iter().flatten().chain(marks.eye_corners.iter().flatten()).chain(&marks.outline) {
            hasher.update([point.x.to_le_bytes(), point.y.to_le_bytes()].as_flattened());
        }
    }
    format!("{:032x}", hasher.digest128())
}
