//! Downloading MUCT's official archives, checking them and unpacking them.

use std::fs::{self, File};
use std::io;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::download::{Pinned, Server, blob_id};
use super::muct::{self, IMAGES, LANDMARK_FILE, LANDMARKS};
use crate::files;
use crate::lock::Lock;

const OFFICIAL: &str =
    "https://raw.githubusercontent.com/StephenMilborrow/muct/31ff0acb7fa77f316f8e490e6e299b889aa36bd0";

/// Each archive with its git blob id at that commit.
const ARCHIVES: [(&str, &str); 6] = [
    ("muct-landmarks-v1.tar.gz", "7c3365300f9d0cd6f47421958b3012bf791502cb"),
    ("muct-a-jpg-v1.tar.gz", "3a1eb8462b1f159dab74e191493911f7af4297e1"),
    ("muct-b-jpg-v1.tar.gz", "f9862b47feddfed45e40f46be2cbc87b9b330363"),
    ("muct-c-jpg-v1.tar.gz", "7caa7961ada8ef3308b16063bbd37cb4f16c6a9d"),
    ("muct-d-jpg-v1.tar.gz", "e780c262ee328f97099ec92946393663644f0cd2"),
    ("muct-e-jpg-v1.tar.gz", "87aac1ae346e92edd96edad7934d58d41491d728"),
];

pub const TERMS: &str = "\
MUCT: S. Milborrow, J. Morkel and F. Nicolls, \"The MUCT Landmarked Face Database\", PRASA 2010. Cite it if you use it.
Its terms: respect the volunteers' privacy, and do not reproduce the images in any public document or web page.
Subjects 000, 001, 002, 200, 201, 400, 401 and 402 allow it in academic papers only.";

pub struct Fetcher<'a> {
    server: Server,
    archives: &'a [(&'a str, &'a str)],
}

impl Fetcher<'_> {
    pub fn new(mirror: Option<&str>) -> Self {
        Self { server: Server::new(OFFICIAL, mirror), archives: &ARCHIVES }
    }

    /// Makes `data/muct` complete. Archives in that folder, in `data` or in `from` are not downloaded.
    pub fn fetch(&self, data: &Path, from: Option<&Path>) -> Result<()> {
        let root = data.join("muct");
        files::create_folder(&root)?;
        let lock = Lock::take(&root.join(".lock"), &root, false)?;
        // Without a lock, another process may be unpacking too.
        let own_name = if lock.is_held { ".unpacking".into() } else { format!(".unpacking-{}", std::process::id()) };
        let (downloads, unpacked) = (root.join(".downloads"), root.join(own_name));
        let _ = fs::remove_dir_all(&unpacked);
        [&downloads, &unpacked.join(IMAGES), &unpacked.join(LANDMARKS)]
            .into_iter()
            .try_for_each(|folder| files::create_folder(folder))?;

        let (has_images, has_landmarks) = (muct::has_images(&root), muct::has_landmarks(&root));
        let folders: Vec<PathBuf> =
            from.into_iter().chain([root.as_path(), data, &downloads]).map(Into::into).collect();
        let needed = self
            .archives
            .iter()
            .filter(|(name, _)| if name.contains("landmarks") { !has_landmarks } else { !has_images });
        let outcome = needed.into_iter().try_for_each(|&(name, hash)| {
            let archive = Pinned { name, hash, hasher: blob_id };
            let bytes = match folders.iter().map(|folder| folder.join(name)).find(|path| path.exists()) {
                Some(path) => archive.read(&path)?,
                None => {
                    let by_hand = format!("fetch the six archives by hand into {}", root.display());
                    let bytes = self.server.download(archive, &by_hand)?;
                    // Kept until all is unpacked, so that a second try starts from here.
                    files::write(&downloads.join(name), &bytes)?;
                    bytes
                }
            };
            unpack(&bytes, &unpacked).with_context(|| format!("cannot unpack {name}"))
        });
        let outcome = outcome.and_then(|()| {
            if !has_landmarks {
                files::create_folder(&root.join(LANDMARKS))?;
                let file = Path::new(LANDMARKS).join(LANDMARK_FILE);
                fs::rename(unpacked.join(&file), root.join(&file))
                    .with_context(|| format!("the archives hold no {LANDMARK_FILE}"))?;
            }
            if !has_images {
                fs::rename(unpacked.join(IMAGES), root.join(IMAGES))
                    .with_context(|| format!("cannot create {}", root.join(IMAGES).display()))?;
            }
            Ok(fs::remove_dir_all(&downloads)?)
        });
        let _ = fs::remove_dir_all(&unpacked);
        outcome
    }
}

/// Takes the images and the landmark file by their own names, so no member chooses where it goes.
fn unpack(archive: &[u8], into: &Path) -> Result<()> {
    for entry in tar::Archive::new(flate2::read::GzDecoder::new(archive)).entries()? {
        let mut entry = entry?;
        let path = entry.path()?.into_owned();
        if !path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            bail!("its member {} would leave the folder", path.display());
        }
        let name = path.file_name().and_then(|name| name.to_str()).unwrap_or("");
        let folder = match name {
            LANDMARK_FILE => LANDMARKS,
            _ if name.starts_with('i') && name.ends_with(".jpg") => IMAGES,
            _ => continue,
        };
        if entry.header().entry_type().is_file() {
            io::copy(&mut entry, &mut File::create(into.join(folder).join(name))?)?;
        }
    }
    Ok(())
}

#[cfg(test)]
#[path = "fetch_tests.rs"]
mod tests;
