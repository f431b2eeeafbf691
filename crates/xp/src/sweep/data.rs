//! The samples of some runs: loaded, checked and fingerprinted before any work starts.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;
use perifuse::pipeline::{Cut, Inputs, Source, View};
use perifuse::protocol::{Order, Roster};
use rayon::prelude::*;

use super::folds::sides_of;
use super::footprint::Footprint;
use super::memory::{self, Counts};
use crate::dataset::crops::Crops;
use crate::dataset::evidence::{Evidence, SelectedRows};
use crate::dataset::matrix::ArrayPath;
use crate::dataset::pairs::PairsFile;
use crate::dataset::scores::Scores;
use crate::dataset::{Dataset, Look, Photo, eyes};
use crate::problem::{notice, refuse};
use crate::spec::run::{Division, Run};
use crate::{files, limits, progress};

pub struct Data {
    pub dataset: Dataset,
    pub roster: Roster,
    /// Each sample's subject, as a number.
    pub labels: Vec<usize>,
    /// The hashes of each sample's files.
    pub(super) hashes: Vec<Vec<u128>>,
    /// The files of features and of scores, by the keys that recipes have for them.
    matrices: HashMap<String, SelectedRows>,
    scores: HashMap<String, Scores>,
    pub(super) pairs: HashMap<PathBuf, PairsFile>,
    /// The hashes of the files that extractors read.
    extractor_files: HashMap<PathBuf, u128>,
    /// A hash of everything about the samples, apart from those four kinds of file.
    pub fingerprint: String,
    pub footprint: Footprint,
}

/// One cut of each image, which is enough to find a bad one.
fn one_cut_each<'a>(runs: impl Iterator<Item = &'a Run>) -> Vec<Cut> {
    runs.flat_map(Run::cuts).unique_by(|cut| cut.own_image.clone()).collect()
}

/// Refuses a column that holds the split or the eyes and would have no effect, unless the spec has decided.
fn check_overlooked_columns(dataset: &Dataset, runs: &[&Run]) -> Result<()> {
    let mut by_default =
        runs.iter().filter(|run| !run.states_split && run.protocol.order != Order::Role && !run.is_paired());
    dataset.refuse_split_column(|column| by_default.any(|run| !run.protocol.filters_by(column)))?;
    if runs.iter().any(|run| !run.states_crop && run.cuts().iter().any(|cut| cut.own_image.is_none())) {
        dataset.refuse_eye_columns()?;
    }
    Ok(())
}

fn files_of_extractors(run: &Run) -> impl Iterator<Item = PathBuf> {
    run.recipe.views.iter().filter_map(|view| view.source.imaging()).flat_map(|imaging| imaging.descriptor.files())
}

fn file_of_pairs(run: &Run) -> Option<&PathBuf> {
    if let Division::Pairs(path) = &run.division { Some(path) } else { None }
}

impl Data {
    /// `runs` all have the same selection. `folder` is the data folder.
    pub fn load(runs: &[&Run], folder: &Path) -> Result<Self> {
        let (selection, cuts) = (&runs[0].selection, one_cut_each(runs.iter().copied()));
        let own_images = cuts.iter().filter_map(|cut| cut.own_image.as_deref()).collect_vec();
        let mut dataset = Dataset::load(selection, &own_images, folder)?;
        check_overlooked_columns(&dataset, runs)?;

        let matrix_files = runs.iter().flat_map(|run| &run.sources.matrices).unique().collect_vec();
        let score_files = runs.iter().flat_map(|run| &run.sources.scores).unique().collect_vec();
        let by_role = runs.iter().all(|run| run.protocol.order == Order::Role);
        let Evidence { hashes, matrices, twins } = Evidence::read(&mut dataset, &matrix_files, &cuts, by_role)?;
        if selection.detects {
            dataset.detect()?;
        }
        let scores = score_files
            .iter()
            .map(|file| Scores::read(file, &dataset).map(|scores| (file.key(), scores)))
            .try_collect()?;
        let read_pairs = |path: &PathBuf| PairsFile::read(path, &dataset).map(|pairs| (path.clone(), pairs));
        let pairs: HashMap<_, _> =
            runs.iter().filter_map(|run| file_of_pairs(run)).unique().map(read_pairs).try_collect()?;
        let hash_of = |path: PathBuf| files::read(&path, limits::MATRIX_BYTES).map(|bytes| (path, files::hash(&bytes)));
        let extractor_files: HashMap<_, _> =
            runs.iter().flat_map(|run| files_of_extractors(run)).unique().map(hash_of).try_collect()?;

        let other_files = (matrix_files.iter().map(|file| ArrayPath::new(&file.path).file))
            .chain(score_files.iter().map(|file| file.path.clone()))
            .collect_vec();
        let roster = dataset.roster(twins);
        let data = Self {
            labels: roster.labels(),
            fingerprint: fingerprint(&dataset, &roster, &hashes),
            footprint: Footprint::new(
                &dataset,
                selection.source.path(folder).as_deref(),
                other_files.iter().map(PathBuf::as_path),
            ),
            matrices: matrix_files.iter().map(|file| file.key()).zip(matrices).collect(),
            scores,
            pairs,
            extractor_files,
            dataset,
            roster,
            hashes,
        };
        data.check(runs)?;
        Ok(data)
    }

    /// Refuses what no run could do with these samples, and gives the notices before any work.
    fn check(&self, runs: &[&Run]) -> Result<()> {
        runs.iter().flat_map(|run| self.notices_of(run)).unique().for_each(notice);
        let distinct = runs.iter().unique_by(|run| (run.folds_key(), &run.sources.scores)).collect_vec();
        let checked: Vec<_> = distinct.par_iter().map(|run| self.check_folds(run)).collect();
        let mut sizes = HashMap::new();
        for (run, checked) in distinct.iter().zip(checked) {
            let (caveats, counts) = checked?;
            caveats.into_iter().for_each(notice);
            sizes.insert(run.folds_key(), counts);
        }
        runs.iter().try_for_each(|run| memory::check(self, run, sizes[&run.folds_key()]))
    }

    /// Gives the caveats of the run's folds, and their sizes.
    fn check_folds(&self, run: &Run) -> Result<(Vec<String>, Counts)> {
        let folds = self.folds(run)?;
        for split in folds.iter().flat_map(sides_of) {
            run.sources.scores.iter().try_for_each(|file| self.scores[&file.key()].check(split, &self.dataset))?;
        }
        Ok((folds[0].evaluation.caveats.iter().map(ToString::to_string).collect(), Counts::of(&folds)))
    }

    /// Refuses what only decoding the images shows.
    pub fn check_images<'a>(&self, runs: impl Iterator<Item = &'a Run>) -> Result<()> {
        refuse(&self.dataset.name, &self.dataset.cutting_problems(&one_cut_each(runs)))
    }

    /// What the samples, and the files that a run reads, give notice of.
    pub fn notices_of(&self, run: &Run) -> Vec<String> {
        let mut notices = self.dataset.notices.clone();
        match run.look {
            Some(Look::Photos) => notices.push(eyes::TAKEN_FOR_PHOTOS.into()),
            Some(Look::NoFaces) => notices.push(eyes::NO_FACES.into()),
            Some(Look::Crops) | None => {}
        }
        notices.extend(run.sources.matrices.iter().flat_map(|file| self.matrices[&file.key()].notices.clone()));
        notices.extend(run.sources.scores.iter().flat_map(|file| self.scores[&file.key()].notices.clone()));
        notices
    }

    /// The run's name in the store, which changes with its parameters and with the content of all that it reads.
    pub fn key_of(&self, run: &Run) -> String {
        let hashes = (run.sources.matrices.iter().map(|file| self.matrices[&file.key()].hash))
            .chain(run.sources.scores.iter().map(|file| self.scores[&file.key()].hash))
            .chain(files_of_extractors(run).map(|path| self.extractor_files[&path]))
            .chain(file_of_pairs(run).map(|path| self.pairs[path].hash))
            .collect_vec();
        // The plan decides these, and they change what is stored.
        let way = (run.is_beside_degraded, &run.breakdowns);
        let notices = self.notices_of(run).join("\n");
        files::digest(format!("{} {} {hashes:?} {way:?} {notices}", run.describe(), self.fingerprint), 32)
    }

    pub fn cut(&self, cuts: &[Cut]) -> Result<Crops> {
        self.dataset.cut(cuts, &self.hashes, &progress::steps("images", self.labels.len()))
    }

    /// These crops of some samples, with those samples' features and scores from files.
    pub fn inputs(&self, crops: &Crops, samples: &[usize]) -> Result<Inputs> {
        let mut inputs = inputs_of(crops)?;
        for (key, matrix) in &self.matrices {
            inputs.add_features(key, matrix.features.select(samples))?;
        }
        for (key, scores) in &self.scores {
            inputs.add_scores(key, scores.table.select(samples))?;
        }
        Ok(inputs)
    }

    pub fn everyone(&self) -> Vec<usize> {
        (0..self.labels.len()).collect()
    }

    /// A sample's value in a metadata column, or its subject.
    pub fn metadata(&self, sample: usize, column: &str) -> Option<&str> {
        let sample = &self.dataset.samples[sample];
        let place = self.dataset.columns.iter().position(|own| own == column);
        place.map(|place| sample.metadata[place].as_str()).or((column == "subject").then_some(&sample.subject))
    }

    /// The number of features that a view has for each sample.
    pub fn width(&self, view: &View) -> Result<usize> {
        match &view.source {
            Source::Scores(_) => Ok(0),
            Source::Features(key) => Ok(self.matrices[key].features.width()),
            Source::Region(imaging) | Source::OwnImage(imaging) => {
                let (size, name) = (imaging.crop.size, imaging.descriptor.definition().name);
                imaging.descriptor.width(size).with_context(|| format!("{name} with `{}.size` {size}", view.name))
            }
        }
    }
}

pub fn inputs_of(crops: &Crops) -> Result<Inputs> {
    let mut inputs = Inputs::default();
    for (cut, crops) in crops {
        inputs.add_crops(cut.clone(), crops.clone())?;
    }
    Ok(inputs)
}

fn fingerprint(dataset: &Dataset, roster: &Roster, hashes: &[Vec<u128>]) -> String {
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    let listed = roster.comparisons.iter().flat_map(|comparisons| &comparisons.listed).sorted().collect_vec();
    let mut text = format!("{:?}", (&dataset.columns, &roster.twins, listed));
    for (sample, hashes) in dataset.samples.iter().zip(hashes) {
        let shot = if let Some(Photo::Synthetic(shot)) = &sample.photo { Some(shot) } else { None };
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
