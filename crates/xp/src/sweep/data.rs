//! The samples of some runs: loaded, checked and fingerprinted before any work starts.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use itertools::Itertools;
use perifuse::matching::{Candidate, Gallery, Metric, Templates};
use perifuse::pipeline::{Cache, Cut, Inputs, KnownSamples, Source, View};
use perifuse::protocol::{Order, Problem, Problems, Protocol, Roster, Split};
use perifuse::{Recipe, Recognizer};
use rayon::prelude::*;

use super::footprint::Footprint;
use crate::dataset::crops::Crops;
use crate::dataset::evidence::{Evidence, SelectedRows};
use crate::dataset::matrix::ArrayPath;
use crate::dataset::scores::Scores;
use crate::dataset::{Dataset, Look, Photo, eyes};
use crate::problem::{list, notice, refuse, usage};
use crate::spec::run::Run;
use crate::{files, limits, progress};

pub struct Data {
    pub dataset: Dataset,
    pub roster: Roster,
    /// Each sample's subject, as a number.
    pub labels: Vec<usize>,
    /// The hashes of each sample's files.
    hashes: Vec<Vec<u128>>,
    /// The files of features and of scores, by the keys that recipes have for them.
    matrices: HashMap<String, SelectedRows>,
    scores: HashMap<String, Scores>,
    /// The hashes of the files that extractors read.
    extractor_files: HashMap<PathBuf, u128>,
    /// A hash of everything about the samples, apart from those three kinds of file.
    pub fingerprint: String,
    pub footprint: Footprint,
}

/// One cut of each image, which is enough to find a bad one.
fn one_cut_each<'a>(runs: impl Iterator<Item = &'a Run>) -> Vec<Cut> {
    runs.flat_map(Run::cuts).unique_by(|cut| cut.own_image.clone()).collect()
}

/// Refuses a column that holds the split or the eyes and would have no effect, unless the spec has decided.
fn check_overlooked_columns(dataset: &Dataset, runs: &[&Run]) -> Result<()> {
    let mut by_default = runs.iter().filter(|run| !run.states_split && run.protocol.order != Order::Role);
    dataset.refuse_split_column(|column| by_default.any(|run| !run.protocol.filters_by(column)))?;
    if runs.iter().any(|run| !run.states_crop && run.cuts().iter().any(|cut| cut.own_image.is_none())) {
        dataset.refuse_eye_columns()?;
    }
    Ok(())
}

fn files_of_extractors(run: &Run) -> impl Iterator<Item = PathBuf> {
    run.recipe.views.iter().filter_map(|view| view.source.imaging()).flat_map(|imaging| imaging.descriptor.files())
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
        for run in runs {
            run.recipe.views.iter().try_for_each(|view| self.check_size(view, &run.recipe))?;
        }
        let distinct = runs.iter().unique_by(|run| (&run.protocol, &run.sources.scores)).collect_vec();
        for caveats in distinct.par_iter().map(|run| self.check_split(run)).collect::<Vec<_>>() {
            caveats?.into_iter().for_each(notice);
        }
        Ok(())
    }

    /// Gives the split's caveats.
    fn check_split(&self, run: &Run) -> Result<Vec<String>> {
        let split = self.split(&run.protocol)?;
        run.sources.scores.iter().try_for_each(|file| self.scores[&file.key()].check(&split, &self.dataset))?;
        Ok(split.caveats.iter().map(ToString::to_string).collect())
    }

    fn check_size(&self, view: &View, recipe: &Recipe) -> Result<()> {
        let (width, pixels, kind) = match &view.source {
            Source::Scores(_) => return Ok(()),
            Source::Features(key) => (self.matrices[key].features.width(), 0, "features"),
            Source::Region(imaging) | Source::OwnImage(imaging) => {
                let (size, name) = (imaging.crop.size, imaging.descriptor.definition().name);
                let width = imaging
                    .descriptor
                    .width(size)
                    .with_context(|| format!("{name} with `{}.size` {size}", view.name))?;
                (width, size.rows * size.columns, name)
            }
        };
        let samples = self.labels.len();
        let what = || format!("{samples} samples with {width} {} features each ({kind})", view.name);
        if samples.min(width) > limits::MATRIX_SIDE && recipe.matching_of(view).metric != Metric::ChiSquare {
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
            .collect_vec();
        files::digest(
            format!("{} {} {hashes:?} {}", run.describe(), self.fingerprint, self.notices_of(run).join("\n")),
            32,
        )
    }

    /// The protocol's split, in which photos without a face neither train nor enrol.
    pub fn split(&self, protocol: &Protocol) -> Result<Split> {
        let mut split = self.split_as_listed(protocol)?;
        split.leave_out(|sample| self.dataset.samples[sample].is_faceless());
        Ok(split)
    }

    /// A problem with the split says where its sample is listed.
    fn split_as_listed(&self, protocol: &Protocol) -> Result<Split> {
        protocol.split(&self.roster).map_err(|Problems(problems)| {
            let place = |problem: &Problem| problem.sample().map_or("", |sample| &self.dataset.samples[sample].place);
            let lines = problems.iter().map(|problem| format!("{}{problem}", place(problem))).collect_vec();
            let message = list(&self.dataset.name, &lines);
            // Only this one is the data's fault. The others are the spec's.
            if matches!(problems[0], Problem::SharedImage { .. }) { anyhow!(message) } else { usage!("{message}") }
        })
    }

    pub fn cut(&self, cuts: &[Cut]) -> Result<Crops> {
        self.dataset.cut(cuts, &self.hashes, &progress::steps("images", self.labels.len()))
    }

    /// These crops of the samples, with all their features and scores from files.
    pub fn inputs(&self, crops: &Crops) -> Result<Inputs> {
        let mut inputs = inputs_of(crops)?;
        for (key, matrix) in &self.matrices {
            inputs.add_features(key, matrix.features.clone())?;
        }
        for (key, scores) in &self.scores {
            inputs.add_scores(key, scores.table.clone())?;
        }
        Ok(inputs)
    }

    /// Searches for each of the split's probes. `visit` gets its place among them, and its candidates.
    /// A comparison that a missing face prevents is there too, as one that failed.
    pub fn probe(
        &self,
        split: &Split,
        gallery: &Gallery,
        probes: &Templates,
        mut visit: impl FnMut(usize, &[Candidate]) -> Result<()>,
    ) -> Result<()> {
        let failed = |subject: usize, image: usize| Candidate { subject, image, distance: Candidate::FAILED };
        let lost: HashSet<_> = split.unenrolled.iter().map(|&sample| self.labels[sample]).collect();
        gallery.search(
            probes,
            |probe, image| split.allows(probe, image),
            |probe, candidates| {
                let (sample, mut candidates) = (split.probes[probe], Cow::from(candidates));
                if self.dataset.samples[sample].is_faceless() {
                    candidates = candidates.iter().map(|found| failed(found.subject, found.image)).collect();
                }
                let own = self.labels[sample];
                if lost.contains(&own) && candidates.iter().all(|candidate| candidate.subject != own) {
                    candidates.to_mut().push(failed(own, 0));
                }
                visit(probe, &candidates)
            },
        )
    }

    pub fn known<'a>(&'a self, split: &'a Split, cache: &'a Cache) -> KnownSamples<'a> {
        KnownSamples { cache, subjects: &self.labels, training: &split.training, gallery: &split.gallery }
    }

    /// Fits a recipe on the split's training samples, and enrols its gallery.
    pub fn enrol(&self, recipe: &Recipe, split: &Split, cache: &Cache) -> Result<(Recognizer, Gallery)> {
        self.known(split, cache).enrol(recipe).map_err(|error| {
            let perifuse::Error::NearlyEqual { first, second } = error else { return error.into() };
            let [first, second] = [first, second].map(|row| &self.dataset.samples[split.training[row]].name);
            anyhow!(
                "the training samples {first} and {second} have nearly the same features, and after whitening they would draw most probes; remove one, or set `pca.components` well below the number of training samples"
            )
        })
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
    let mut text = format!("{:?}", (&dataset.columns, &roster.twins));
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
