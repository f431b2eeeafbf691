//! Getting the face detector's model.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result};
use perifuse_onnx::Detector;

use super::download::{Pinned, Server, sha256};
use crate::problem::tell;
use crate::{files, folders};

const OFFICIAL: &str =
    "https://raw.githubusercontent.com/ShiqiYu/libfacedetection.train/0047ac24afb1a50a0c6105001c89d1b5b805dbf1/onnx";

const MODEL: Pinned = Pinned {
    name: "yunet_s_dynamic.onnx",
    hash: "daede24002cc8590f457998cc5e6c9e8b82f45f6bd969506a8913cd4ed10a2d3",
    hasher: sha256,
};

const CREDIT: &str =
    "YuNet: W. Wu, H. Peng and S. Yu, \"YuNet: A Tiny Millisecond-level Face Detector\", 2023. Cite it if you use it.";

/// Puts the model among the models, unless it is there. `from` is a copy, or a folder that holds one.
pub fn fetch(mirror: Option<&str>, from: Option<&Path>) -> Result<PathBuf> {
    let (folder, path) = (folders::models(), folders::models().join(MODEL.name));
    let bytes = match from {
        Some(from) if from.is_dir() => MODEL.read(&from.join(MODEL.name))?,
        Some(from) => MODEL.read(from)?,
        None if path.exists() => return MODEL.read(&path).map(|_| path),
        None => {
            Server::new(OFFICIAL, mirror).download(MODEL, &format!("fetch it by hand into {}", folder.display()))?
        }
    };
    tell(CREDIT);
    files::create_folder(&folder)?;
    files::write(&path, &bytes).map(|()| path)
}

/// The detector, which is fetched when it is first needed.
pub fn get() -> Result<&'static Detector> {
    static LOADED: OnceLock<Detector> = OnceLock::new();
    if let Some(detector) = LOADED.get() {
        return Ok(detector);
    }
    let path = fetch(std::env::var("XP_MIRROR").ok().as_deref(), None).context("the face detector cannot be had")?;
    let detector = Detector::new(MODEL.read(&path)?)?;
    Ok(LOADED.get_or_init(|| detector))
}
