//! A folder with a folder of images for each subject.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::overlooked::name_a_split;
use super::{Dataset, Listed, Photo, Sample};
use perifuse::wording::examples;

const IMAGE_ENDINGS: &[&str] =
    &["jpg", "jpeg", "jpe", "jfif", "png", "pgm", "ppm", "pbm", "pnm", "bmp", "tif", "tiff", "gif", "webp"];
/// Images that cannot be decoded here. Passing over them would drop samples silently.
const FOREIGN_ENDINGS: &[&str] =
    &["heic", "heif", "avif", "jxl", "jp2", "j2k", "dcm", "cr2", "nef", "dng", "raw", "psd", "tga"];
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

/// Result folders of earlier versions may lie among the subjects' folders.
fn holds_results(folder: &Path) -> Result<bool> {
    let has_store = |path: &Path| path.join(crate::files::STORE_FOLDER).is_dir();
    Ok(has_store(folder) || entries(folder)?.iter().any(|(_, path)| has_store(path)))
}

fn broken_link(path: &Path) -> Option<String> {
    let target = fs::read_link(path).ok().filter(|_| !path.exists())?;
    Some(format!("{} is a link to {}, which does not exist; mend or remove it", path.display(), target.display()))
}

pub fn load(root: &Path) -> Result<Dataset> {
    let mut dataset = Dataset { listed: Listed::Naturally, ..Dataset::default() };
    let (mut subjects, mut passed_over) = (Vec::new(), Vec::new());
    for (name, path) in entries(root)? {
        if let Some(problem) = broken_link(&path) {
            dataset.problems.push(problem);
        } else if is_image(&path) && !path.is_dir() {
            passed_over.push(name);
        } else if path.is_dir() && !holds_results(&path)? {
            subjects.push((name, path));
        }
    }
    let names = Vec::from_iter(subjects.iter().map(|(name, _)| name.as_str()));
    if names.len() <= 5 && name_a_split(&names) {
        bail!(
            "{}: the folders {} are the parts of a split, not people; list their images in a manifest with the columns subject, path and role",
            root.display(),
            names.join(", ")
        );
    }
    for (subject, folder) in subjects {
        add_subject(&mut dataset, &subject, &folder, &mut passed_over)?;
    }
    if dataset.samples.is_empty() && dataset.problems.is_empty() {
        bail!("{} has no folders of images; it needs one folder per subject", root.display());
    }
    if !passed_over.is_empty() {
        dataset.notices.push(format!(
            "files that are in no subject's folder, or are not named as images, are not used: {}",
            examples(&passed_over)
        ));
    }
    Ok(dataset)
}

fn add_subject(dataset: &mut Dataset, subject: &str, folder: &Path, passed_over: &mut Vec<String>) -> Result<()> {
    let before = dataset.samples.len();
    for (file_name, path) in entries(folder)? {
        let name = format!("{subject}/{file_name}");
        if let Some(problem) = broken_link(&path) {
            dataset.problems.push(problem);
        } else if path.is_dir() {
            dataset.problems.push(format!(
                "{} is a folder inside a subject's folder; move its images up, or list them in a manifest",
                path.display()
            ));
        } else if is_image(&path) {
            let (photo, row) = (Some(Photo::File(path)), dataset.samples.len());
            dataset.samples.push(Sample { name, subject: subject.into(), photo, row, ..Sample::default() });
        } else if ends_in(&path, FOREIGN_ENDINGS) {
            let format = path.extension().unwrap_or_default().to_string_lossy().to_uppercase();
            dataset.problems.push(format!("{}: {}", path.display(), super::decode::unsupported(&format)));
        } else if !ends_in(&path, CLUTTER_ENDINGS) && !file_name.to_lowercase().starts_with("readme") {
            passed_over.push(name);
        }
    }
    if dataset.samples.len() == before {
        dataset.problems.push(format!("{}: subject {subject} has no images", folder.display()));
    }
    Ok(())
}
