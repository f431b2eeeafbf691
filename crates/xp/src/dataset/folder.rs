//! A folder with a folder of images for each subject.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::{Dataset, Picture, Sample};
use crate::problem::notice;

const IMAGE_ENDINGS: &[&str] =
    &["jpg", "jpeg", "jpe", "jfif", "png", "pgm", "ppm", "pbm", "pnm", "bmp", "tif", "tiff", "gif"];
/// Images that cannot be decoded here. Passing over them would drop samples silently.
const FOREIGN_ENDINGS: &[&str] =
    &["webp", "heic", "heif", "avif", "jxl", "jp2", "cr2", "nef", "dng", "raw", "psd", "tga"];
const CLUTTER_ENDINGS: &[&str] = &["db", "ini", "txt", "md"];

/// What is not hidden, in natural order: 2 before 10.
fn entries(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let listing = fs::read_dir(folder).and_then(|entries| entries.collect::<Result<Vec<_>, _>>());
    let listing = listing.with_context(|| format!("cannot read {}", folder.display()))?;
    let mut entries: Vec<_> =
        listing.iter().map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path())).collect();
    entries.retain(|(name, _)| !name.starts_with('.') && !["__MACOSX", "@eaDir"].contains(&name.as_str()));
    // natord alone would put 010 before 2.
    let plain = |name: &str| {
        name.chars().fold(String::new(), |mut text, c| {
            let leading_zero = text.ends_with('0') && !text[..text.len() - 1].ends_with(|c: char| c.is_ascii_digit());
            if leading_zero && c.is_ascii_digit() {
                text.pop();
            }
            text.push(c);
            text
        })
    };
    entries.sort_by(|(a, _), (b, _)| natord::compare_ignore_case(&plain(a), &plain(b)).then(a.cmp(b)));
    Ok(entries)
}

fn ends_in(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|ending| endings.iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

pub fn is_image(path: &Path) -> bool {
    ends_in(path, IMAGE_ENDINGS)
}

pub fn load(root: &Path) -> Result<Dataset> {
    let mut dataset = Dataset::default();
    for (subject, folder) in entries(root)? {
        if !folder.is_dir() {
            if is_image(&folder) {
                notice(format!("images directly in {} belong to no subject, and are not used", root.display()));
            }
            continue;
        }
        let (before, inside) = (dataset.samples.len(), entries(&folder)?);
        // With the spec among the subjects' folders, its results are too.
        if inside.iter().any(|(_, path)| path.join(crate::sweep::store::FOLDER).is_dir()) {
            continue;
        }
        for (name, path) in inside {
            if path.is_dir() {
                dataset.problems.push(format!(
                    "{} is a folder inside a subject's folder; move its images up, or list them in a manifest",
                    path.display()
                ));
            } else if is_image(&path) {
                let (name, row) = (format!("{subject}/{name}"), dataset.samples.len());
                dataset.samples.push(Sample {
                    name,
                    subject: subject.clone(),
                    picture: Picture::Photo(path),
                    row,
                    ..Sample::default()
                });
            } else if ends_in(&path, FOREIGN_ENDINGS) {
                dataset
                    .problems
                    .push(format!("{}: this image format is not supported; convert it to PNG or JPEG", path.display()));
            } else if !ends_in(&path, CLUTTER_ENDINGS) && !name.to_lowercase().starts_with("readme") {
                let ending = path
                    .extension()
                    .map_or("without an extension".into(), |ending| format!("named *.{}", ending.display()));
                notice(format!("files {ending} in {} are not taken for images", root.display()));
            }
        }
        if dataset.samples.len() == before {
            dataset.problems.push(format!("{}: subject {subject} has no images", folder.display()));
        }
    }
    if dataset.samples.is_empty() && dataset.problems.is_empty() {
        bail!("{} has no folders of images; it needs one folder per subject", root.display());
    }
    dataset.rows = dataset.samples.len();
    Ok(dataset)
}
