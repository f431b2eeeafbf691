//! The folders that hold for the whole process. An extractor is built without any context, so they cannot be passed down.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

static DATA: OnceLock<PathBuf> = OnceLock::new();

/// The folder that an environment variable names, or else ours among the user's caches.
pub fn named_by(variable: &str) -> PathBuf {
    let named = std::env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from);
    named.unwrap_or_else(|| dirs::cache_dir().unwrap_or_else(|| ".cache".into()).join("perifuse"))
}

/// Only the first call counts.
pub fn set_data(folder: PathBuf) {
    let _ = DATA.set(folder);
}

pub fn models() -> PathBuf {
    DATA.get_or_init(|| named_by("XP_DATA")).join("models")
}

/// The file at a path, or if there is none, the one of its name among the models.
pub fn or_among_models(path: &Path) -> PathBuf {
    let among_models = path.file_name().map(|name| models().join(name));
    among_models.filter(|model| !path.exists() && model.exists()).unwrap_or_else(|| path.into())
}
