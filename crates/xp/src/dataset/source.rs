//! Where a data set is, and what kinds of thing it holds.

use std::path::{Path, PathBuf};

use anyhow::Result;
use perifuse::wording::suggest;
use serde::{Deserialize, Serialize};

use super::matrix::ArrayPath;
use super::{Layout, Look, bob, folder, labels, manifest, sheet};
use crate::problem::usage;

/// The data sets that go by a name.
pub const DATASETS: &[&str] = &["muct", "orl", "synthetic"];

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Source {
    Muct,
    Orl,
    Synthetic(u64),
    /// A manifest, a folder or an array of labels.
    Path {
        /// As the spec has it.
        name: &'static str,
        /// Where that leads.
        path: PathBuf,
    },
}

/// What a data set holds, which decides the defaults of `crop` and `split`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Contents {
    pub photos: bool,
    /// The columns of a manifest that can be a view's own image.
    pub image_columns: Vec<String>,
    pub eyes: bool,
    /// Whether a manifest has eyes for only some of its rows.
    #[serde(default)]
    pub some_eyes_are_missing: bool,
    /// What its photos turned out to be, if a run left `crop` and `eyes` to them.
    #[serde(default)]
    pub look: Option<Look>,
    pub landmarks: bool,
    pub roles: bool,
    #[serde(default)]
    pub is_bob_protocol: bool,
    #[serde(default)]
    pub has_dev_and_eval: bool,
    pub synthetic: bool,
}

impl Contents {
    pub fn has_own_image(&self, view: &str) -> bool {
        self.image_columns.contains(&sheet::column_name(view))
    }
}

impl Source {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Muct => "muct",
            Self::Orl => "orl",
            Self::Synthetic(_) => "synthetic",
            Self::Path { name, .. } => name,
        }
    }

    /// Its folder or file. `data` is the folder that holds the named data sets.
    pub fn path(&self, data: &Path) -> Option<PathBuf> {
        match self {
            Self::Muct | Self::Orl => Some(data.join(self.name())),
            Self::Synthetic(_) => None,
            Self::Path { path, .. } => Some(ArrayPath::new(path).file),
        }
    }

    /// `place` is where the data set was named, for a message if it does not exist.
    pub fn contents(&self, layout: &Layout, place: impl std::fmt::Display) -> Result<Contents> {
        let photos = Contents { photos: true, ..Contents::default() };
        match self {
            Self::Orl => Ok(photos),
            Self::Muct => Ok(Contents { eyes: true, landmarks: true, ..photos }),
            Self::Synthetic(_) => Ok(Contents { eyes: true, landmarks: true, synthetic: true, ..photos }),
            Self::Path { path, .. } if bob::is_protocol(path) => bob::contents(path),
            Self::Path { path, .. } if path.is_dir() => folder::contents(path, layout),
            Self::Path { path, .. } if labels::is_labels(path) => Ok(Contents::default()),
            Self::Path { path, .. } if path.exists() => manifest::contents(path),
            Self::Path { name, path } => Err(usage!(
                "{place}: `dataset`: there is no file or folder {}{}",
                path.display(),
                suggest(name, DATASETS)
            )),
        }
    }
}

/// The samples that a run works on.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Selection {
    pub source: Source,
    pub layout: Layout,
    /// Subjects with fewer images are left out.
    pub min_images: usize,
    pub subjects: &'static str,
    pub images: Option<usize>,
    /// Whether the detector supplies eyes.
    pub detects: bool,
}

impl Selection {
    /// Every sample, as it is listed.
    pub fn whole(source: Source, layout: Layout) -> Self {
        Self { source, layout, min_images: 1, subjects: "all", images: None, detects: false }
    }
}
