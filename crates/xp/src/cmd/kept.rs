//! A recognizer with what xp needs to know to give it new images, and its file.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use perifuse::pipeline::{Cut, Enrolment, SavedRecognizer, View};

use super::one_run::OneRun;
use crate::lock::Lock;
use crate::{files, folders, limits};

/// The note that marks a gallery of synthetic faces.
const SYNTHETIC: &str = "synthetic";
/// The start of a note that has the hash of a file that an extractor reads.
const FILE: &str = "file ";

pub struct Kept {
    pub saved: SavedRecognizer,
}

fn hash_of(path: &Path) -> Result<String> {
    Ok(files::digest(files::read(&folders::or_among_models(path), limits::MODEL_BYTES)?, 32))
}

impl Kept {
    /// Fits the run, and enrols its gallery.
    pub fn fit(one: &OneRun, is_synthetic: bool) -> Result<Self> {
        let mut saved = SavedRecognizer::new(one.fit()?);
        let enrolment = |&sample: &usize| {
            let sample = &one.data.dataset.samples[sample];
            Enrolment { subject: sample.subject.clone(), image: sample.name.clone() }
        };
        saved.enrol(one.cache.select(&one.split.gallery), one.split.gallery.iter().map(enrolment).collect())?;
        let imagings = one.run.recipe.views.iter().filter_map(|view| view.source.imaging());
        let note = |path: PathBuf| Ok((format!("{FILE}{}", path.display()), hash_of(&path)?));
        saved.notes =
            imagings.flat_map(|imaging| imaging.descriptor.files()).map(note).collect::<Result<BTreeMap<_, _>>>()?;
        saved.notes.insert("run".into(), one.run.describe_for_reader());
        saved.notes.extend(is_synthetic.then(|| (SYNTHETIC.into(), "yes".into())));
        Ok(Self { saved })
    }

    /// Whether a file is a saved recognizer, or what is left of one, and so no spec.
    pub fn is_in(path: &Path) -> bool {
        let mut start = Vec::new();
        let _ = std::fs::File::open(path).map(|file| file.take(64).read_to_end(&mut start));
        let is_named_as_spec = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"));
        SavedRecognizer::is_start_of_file(&start) || !is_named_as_spec && start.contains(&0)
    }

    pub fn open(path: &Path) -> Result<Self> {
        let saved = SavedRecognizer::from_bytes(&files::map(path, limits::MATRIX_BYTES)?);
        let saved = saved.with_context(|| format!("cannot use {}", path.display()))?;
        for (model, hash) in saved.notes.iter().filter_map(|(key, hash)| Some((key.strip_prefix(FILE)?, hash))) {
            let lacking =
                || format!("{} needs its model; put it back, or into {}", path.display(), folders::models().display());
            if hash_of(model.as_ref()).with_context(lacking)? != *hash {
                bail!("{model} is not the model that {} was fitted with", path.display());
            }
        }
        Ok(Self { saved })
    }

    /// Keeps others from changing the file. The file itself is replaced, so the lock is one beside it.
    /// It also gives where the file is, behind any link.
    pub fn lock(path: &Path) -> Result<(Lock, PathBuf)> {
        let path = path.canonicalize().unwrap_or(path.into());
        let name = format!(".{}.lock", path.file_name().unwrap_or_default().to_string_lossy());
        Ok((Lock::take(&path.with_file_name(name), &path, false)?, path))
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        files::write_private(path, &self.saved.to_bytes()?)
    }

    pub fn is_synthetic(&self) -> bool {
        self.saved.notes.contains_key(SYNTHETIC)
    }

    pub fn cuts(&self) -> Vec<Cut> {
        self.saved.recognizer().recipe().views.iter().filter_map(View::cut).unique().collect()
    }

    pub fn describe(&self) -> String {
        format!("{} subjects with {} images", self.saved.subjects(), self.saved.enrolments().len())
    }
}
