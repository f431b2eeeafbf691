//! Eyes and embeddings that were computed before, by the content that they were computed from.
//!
//! Nothing depends on this cache, so a failure to read or write it only costs time.

use std::fs::{self, DirBuilder};
use std::path::PathBuf;

use crate::{files, folders};

/// Lists of numbers of one kind.
pub struct Remembered {
    folder: Option<PathBuf>,
}

impl Remembered {
    /// Each build has its own, so that no change to the program is answered with old numbers.
    pub fn open(kind: &str) -> Self {
        let create = |build: &str| {
            let folder = folders::named_by("XP_CACHE").join("computed").join(build).join(kind);
            let mut builder = DirBuilder::new();
            // Embeddings identify people.
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
            builder.recursive(true).create(&folder).ok().map(|()| folder)
        };
        Self { folder: files::build().ok().and_then(create) }
    }

    fn path(&self, key: u128) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(format!("{key:032x}")))
    }

    pub fn get(&self, key: u128) -> Option<Vec<f32>> {
        let bytes = fs::read(self.path(key)?).ok()?;
        let (checksum, numbers) = bytes.split_first_chunk()?;
        let is_whole = u128::from_le_bytes(*checksum) == files::hash(numbers);
        is_whole.then(|| numbers.as_chunks().0.iter().map(|&number| f32::from_le_bytes(number)).collect())
    }

    pub fn put(&self, key: u128, numbers: &[f32]) {
        let numbers = Vec::from_iter(numbers.iter().flat_map(|number| number.to_le_bytes()));
        if let Some(path) = self.path(key) {
            let _ = files::write(&path, &[&files::hash(&numbers).to_le_bytes()[..], &numbers].concat());
        }
    }
}
