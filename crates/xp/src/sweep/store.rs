//! A result folder's `.store/`: finished runs, by the program's build and each run's key.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::record::{Listing, Record};
use crate::files;
pub use crate::files::STORE_FOLDER as FOLDER;
use crate::spec::resolve::Catalogue;

/// The version of the index, the records and the listings.
pub const FORMAT: u32 = 3;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Entry {
    Finished(Box<Record>),
    Failed(String),
}

/// Which entries the folder's results were last written from. With it they can be redrawn by any
/// later build, and without the data.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Index {
    format: u32,
    build: String,
    pub overrides: Vec<String>,
    pub catalogue: Catalogue,
    /// Each run's id and key.
    pub runs: BTreeMap<String, String>,
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_slice(&files::read(path, u64::MAX)?).with_context(|| format!("{} is damaged", path.display()))
}

/// Formats 1 and 2 have a flag for a column of face images and one for periocular ones, in place of the columns' names.
fn name_image_columns(index: &mut serde_json::Value) {
    let catalogue = index.get_mut("catalogue").and_then(|catalogue| catalogue.as_object_mut());
    for contents in catalogue.into_iter().flat_map(|all| all.values_mut()).filter_map(|own| own.as_object_mut()) {
        if let Some(flags) = contents.remove("crops") {
            let named = ["face", "periocular"].into_iter().enumerate().filter(|&(place, _)| flags[place] == true);
            contents.insert("image_columns".into(), named.map(|(_, name)| name).collect());
        }
    }
}

pub struct Store {
    root: PathBuf,
    build: String,
}

impl Store {
    /// The entries of this build, in a result folder that need not exist yet.
    pub fn current(folder: &Path) -> Result<Self> {
        Ok(Self { root: folder.join(FOLDER), build: files::build()?.into() })
    }

    /// The entries that the folder's results were last written from.
    pub fn last_written(folder: &Path) -> Result<(Self, Index)> {
        let root = folder.join(FOLDER);
        let path = root.join("index.json");
        if !path.exists() {
            bail!("{} holds no stored results; run the spec first", folder.display());
        }
        let mut index: serde_json::Value = read_json(&path)?;
        if index["format"].as_u64().is_some_and(|format| format > FORMAT.into()) {
            bail!("{} was written by a later version of xp", folder.display());
        }
        name_image_columns(&mut index);
        let index: Index = serde_json::from_value(index).with_context(|| format!("{} is damaged", path.display()))?;
        Ok((Self { root, build: index.build.clone() }, index))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.join("runs").join(&self.build).join(format!("{name}.json"))
    }

    pub fn shards(&self) -> PathBuf {
        self.root.join("shards")
    }

    /// Where files are written before they get their names.
    pub fn drafts(&self) -> PathBuf {
        self.root.join("drafts")
    }

    pub fn create(&self) -> Result<()> {
        [self.root.join("runs").join(&self.build), self.drafts()]
            .iter()
            .try_for_each(|folder| files::create_folder(folder))
    }

    pub fn write_json(&self, path: &Path, value: &impl Serialize) -> Result<()> {
        let json = serde_json::to_vec(value)?;
        files::publish(files::draft(&self.drafts(), |file| Ok(file.write_all(&json)?))?, path)
    }

    pub fn put(&self, key: &str, entry: &Entry) -> Result<()> {
        self.write_json(&self.path(key), entry)
    }

    pub fn get(&self, key: &str) -> Result<Entry> {
        read_json(&self.path(key))
    }

    /// A run that failed, or whose file a crash left damaged, is done again.
    pub fn has_finished(&self, key: &str) -> bool {
        matches!(self.get(key), Ok(Entry::Finished(_)))
    }

    pub fn put_listing(&self, fingerprint: &str, listing: &Listing) -> Result<()> {
        self.write_json(&self.path(&format!("samples-{fingerprint}")), listing)
    }

    pub fn listing(&self, fingerprint: &str) -> Result<Listing> {
        read_json(&self.path(&format!("samples-{fingerprint}")))
    }

    /// Records what the results were written from, then drops other builds' entries, which can
    /// never be used again. The caller holds the folder alone.
    pub fn seal(&self, overrides: &[String], catalogue: &Catalogue, runs: BTreeMap<String, String>) -> Result<()> {
        let index = Index {
            format: FORMAT,
            build: self.build.clone(),
            overrides: overrides.to_vec(),
            catalogue: catalogue.clone(),
            runs,
        };
        self.write_json(&self.root.join("index.json"), &index)?;
        for other in fs::read_dir(self.root.join("runs"))?.flatten().filter(|entry| entry.file_name() != *self.build) {
            let _ = fs::remove_dir_all(other.path());
        }
        Ok(())
    }

    pub fn is_build(&self, other: &Self) -> bool {
        self.build == other.build
    }
}
