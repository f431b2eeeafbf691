//! The image files under a folder.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;

use super::layout::Exclusions;

pub const IMAGE_ENDINGS: &[&str] =
    &["jpg", "jpeg", "jpe", "jfif", "png", "pgm", "ppm", "pbm", "pnm", "bmp", "tif", "tiff", "gif", "webp"];
/// Images that cannot be decoded here. Passing over them would drop samples silently.
const FOREIGN_ENDINGS: &[&str] =
    &["heic", "heif", "avif", "jxl", "jp2", "j2k", "dcm", "cr2", "nef", "dng", "raw", "psd", "tga"];
const CLUTTER_ENDINGS: &[&str] = &["db", "ini", "txt", "md"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Image,
    /// An image in a format that is not read here.
    Foreign,
    BrokenLink,
    Folder,
    Other,
}

pub struct Entry {
    /// Its path from the root, with `/`.
    pub name: String,
    pub path: PathBuf,
    pub kind: Kind,
}

impl Entry {
    /// The number of names in its path.
    pub fn depth(&self) -> usize {
        self.name.split('/').count()
    }

    /// Why it cannot be a sample, although it may be meant as one.
    pub fn problem(&self) -> Option<String> {
        let path = self.path.display();
        match self.kind {
            Kind::BrokenLink => {
                let target = fs::read_link(&self.path).unwrap_or_default();
                Some(format!("{path} is a link to {}, which does not exist; mend or remove it", target.display()))
            }
            Kind::Foreign => {
                let format = self.path.extension().unwrap_or_default().to_string_lossy().to_uppercase();
                Some(format!("{path}: {}", super::decode::unsupported(&format)))
            }
            _ => None,
        }
    }
}

/// natord alone would put 010 before 2.
fn without_leading_zeros(name: &str) -> String {
    name.chars().fold(String::new(), |mut text, c| {
        let leading_zero = text.ends_with('0') && !text[..text.len() - 1].ends_with(|c: char| c.is_ascii_digit());
        if leading_zero && c.is_ascii_digit() {
            text.pop();
        }
        text.push(c);
        text
    })
}

/// The names that are not hidden, in natural order: 2 before 10.
fn names_in(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let listing = fs::read_dir(folder).and_then(|entries| entries.collect::<Result<Vec<_>, _>>());
    let listing = listing.with_context(|| format!("cannot read {}", folder.display()))?;
    let named = listing.iter().map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path()));
    let shown = named.filter(|(name, _)| !name.starts_with('.') && !["__MACOSX", "@eaDir"].contains(&name.as_str()));
    let keyed = shown.map(|entry| (without_leading_zeros(&entry.0), entry));
    let sorted =
        keyed.sorted_by(|(a, (own, _)), (b, (other, _))| natord::compare_ignore_case(a, b).then(own.cmp(other)));
    Ok(sorted.map(|(_, entry)| entry).collect())
}

fn ends_in(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|ending| endings.iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

pub fn is_named_as_image(path: &Path) -> bool {
    ends_in(path, IMAGE_ENDINGS)
}

/// Whether a file of another name starts with an image's header. One such as `1.pgm.bad` was set aside on purpose.
pub fn holds_image(path: &Path) -> bool {
    let is_set_aside = path.file_stem().is_some_and(|stem| is_named_as_image(stem.as_ref()));
    let reader = || image::ImageReader::open(path).ok()?.with_guessed_format().ok();
    !is_set_aside && path.is_file() && reader().is_some_and(|reader| reader.into_dimensions().is_ok())
}

/// Result folders may lie among the subjects' folders.
fn holds_results(folder: &Path) -> Result<bool> {
    let has_store = |path: &Path| path.join(crate::files::STORE_FOLDER).is_dir();
    Ok(has_store(folder) || names_in(folder)?.iter().any(|(_, path)| has_store(path)))
}

/// There is none for clutter.
fn kind_of(name: &str, path: &Path) -> Option<Kind> {
    Some(match fs::metadata(path) {
        Err(_) if path.is_symlink() => Kind::BrokenLink,
        Ok(metadata) if metadata.is_dir() => Kind::Folder,
        _ if is_named_as_image(path) => Kind::Image,
        _ if ends_in(path, FOREIGN_ENDINGS) => Kind::Foreign,
        _ if holds_image(path) => Kind::Image,
        _ if ends_in(path, CLUTTER_ENDINGS) || name.to_lowercase().starts_with("readme") => return None,
        _ => Kind::Other,
    })
}

/// Everything with at most `depth` names in its path that is not excluded, each folder before its content.
pub fn walk(root: &Path, depth: usize, exclusions: &mut Exclusions) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    add_folder(root, "", depth, exclusions, &mut entries).map(|()| entries)
}

fn add_folder(
    folder: &Path,
    prefix: &str,
    depth: usize,
    exclusions: &mut Exclusions,
    entries: &mut Vec<Entry>,
) -> Result<()> {
    for (own_name, path) in names_in(folder)? {
        let name = format!("{prefix}{own_name}");
        if exclusions.take(&name) {
            continue;
        }
        let Some(kind) = kind_of(&own_name, &path) else { continue };
        if kind == Kind::Folder && prefix.is_empty() && holds_results(&path)? {
            continue;
        }
        entries.push(Entry { name: name.clone(), path: path.clone(), kind });
        if kind == Kind::Folder && depth > 1 {
            add_folder(&path, &format!("{name}/"), depth - 1, exclusions, entries)?;
        }
    }
    Ok(())
}
