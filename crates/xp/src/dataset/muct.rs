//! The MUCT faces, as the official archives unpack.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use perifuse::image::{Landmarks, Point};

use super::subjects::Subjects;
use super::{Dataset, Photo, Sample};
use crate::{files, limits};

pub const IMAGES: &str = "jpg";
pub const LANDMARKS: &str = "muct-landmarks";
pub const LANDMARK_FILE: &str = "muct76-opencv.csv";

/// A row of the landmark file, with its number.
type Line<'a> = (usize, &'a str);

pub fn has_images(root: &Path) -> bool {
    fs::read_dir(root.join(IMAGES)).is_ok_and(|mut entries| entries.next().is_some())
}

pub fn has_landmarks(root: &Path) -> bool {
    root.join(LANDMARKS).join(LANDMARK_FILE).is_file()
}

pub fn is_present(root: &Path) -> bool {
    has_images(root) && has_landmarks(root)
}

/// The subject in a name such as `i000qa-fn`. Mirrored entries, `ir...`, have none.
fn subject_of(name: &str) -> Option<&str> {
    let id = name.strip_prefix('i')?.get(..3)?;
    (name.len() == 9 && name.is_ascii() && id.bytes().all(|byte| byte.is_ascii_digit())).then_some(id)
}

fn parse_landmarks(row: &str) -> Option<Landmarks> {
    let numbers: Vec<f64> = row
        .split(',')
        .skip(2)
        .map(|cell| cell.trim().parse().ok().filter(|x: &f64| x.is_finite()))
        .collect::<Option<_>>()?;
    let points = numbers.iter().tuples().map(|(&x, &y)| Point { x, y }).collect_vec();
    (numbers.len() == 152).then(|| Landmarks {
        pupils: Some([31, 36].map(|index| points[index])),
        eye_corners: Some([27, 29, 32, 34].map(|index| points[index])),
        // Points that the camera could not see are written 0,0.
        outline: points.iter().copied().filter(|point| (point.x, point.y) != (0.0, 0.0)).collect(),
    })
}

/// The landmarks of the image with this file stem, if MUCT has one.
pub fn landmarks_of(root: &Path, stem: &str) -> Option<Landmarks> {
    subject_of(stem)?;
    let text = files::read_text(&root.join(LANDMARKS).join(LANDMARK_FILE), limits::MANIFEST_BYTES).ok()?;
    parse_landmarks(text.lines().find(|row| row.starts_with(stem))?)
}

pub(super) fn load(root: &Path, subjects: &Subjects, images: Option<usize>) -> Result<Dataset> {
    if !is_present(root) {
        bail!(
            "MUCT is not in {}: run `xp fetch muct`, or name the folder that holds muct/ with --data or XP_DATA",
            root.display()
        );
    }
    let (folder, path) = (root.join(IMAGES), root.join(LANDMARKS).join(LANDMARK_FILE));
    let entries = fs::read_dir(&folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let on_disk: HashSet<_> = entries
        .flatten()
        .filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".jpg")?.to_owned()))
        .collect();
    let text = files::read_text(&path, limits::MANIFEST_BYTES)?;

    // The landmark file lists every image, so one that is missing cannot shift the split unnoticed.
    let mut listed: BTreeMap<&str, BTreeMap<&str, Option<Line>>> = BTreeMap::new();
    let rows =
        text.lines().enumerate().filter_map(|(index, row)| Some((row.split(',').next()?, Some((index + 1, row)))));
    for (name, row) in on_disk.iter().map(|name| (name.as_str(), None)).chain(rows) {
        if let Some(subject) = subject_of(name) {
            listed.entry(subject).or_default().insert(name, row);
        }
    }
    let is_here = |subject: &str| listed[subject].keys().any(|&name| on_disk.contains(name));
    let named = matches!(subjects, Subjects::Listed(_));
    let everyone =
        listed.keys().filter(|subject| named || is_here(subject)).map(|&subject| subject.to_owned()).collect_vec();
    let mut notices = Vec::new();
    if everyone.len() < listed.len() && matches!(subjects, Subjects::All) {
        notices.push(format!("this copy of MUCT holds {} of its {} subjects", everyone.len(), listed.len()));
    }
    let mut chosen = subjects.pick("subjects", &everyone)?;
    if chosen.contains(&"088") && chosen.contains(&"429") {
        notices.push("MUCT subjects 088 and 429 are one person, so 429 is left out".into());
        chosen.retain(|&subject| subject != "429");
    }

    let columns = ["lighting", "camera", "gender", "glasses"].map(String::from).to_vec();
    let mut dataset = Dataset { columns, instant: Some(0), notices, ..Dataset::default() };
    let mut selected = HashMap::new();
    for subject in chosen {
        let Some(last) = listed[subject].keys().rposition(|&name| on_disk.contains(name)) else {
            dataset
                .problems
                .push(format!("{} has no image of subject {subject}, whom `subjects` asks for", folder.display()));
            continue;
        };
        if images.is_none() && last + 1 < listed[subject].len() {
            let advice = "this copy of MUCT lacks the later images of some subjects; set `images` for results that hold on any copy";
            dataset.notices.push(advice.into());
        }
        for (name, row) in listed[subject].iter().take(images.unwrap_or(last + 1)) {
            let landmarks = row.ok_or(format!("{} has no row for {name}", path.display())).and_then(|(line, row)| {
                parse_landmarks(row).ok_or(format!("{}:{line}: expected 76 pairs of coordinates", path.display()))
            });
            match landmarks {
                Err(problem) => dataset.problems.push(problem),
                Ok(landmarks) => _ = selected.insert(*name, landmarks),
            }
        }
    }
    let names =
        listed.values().flat_map(BTreeMap::keys).filter(|&&name| on_disk.contains(name) || selected.contains_key(name));
    for (row, name) in names.collect_vec().into_iter().enumerate() {
        let sample = Sample { row, ..sample_named(name, &folder) };
        match selected.remove(name) {
            Some(landmarks) => dataset.samples.push(Sample { landmarks, ..sample }),
            None => dataset.unselected.push(sample),
        }
    }
    Ok(dataset)
}

/// What a name such as `i000qa-fn` says.
fn sample_named(name: &str, folder: &Path) -> Sample {
    let glasses = match &name[8..] {
        "g" => "yes",
        "n" => "no",
        _ => "unknown",
    };
    Sample {
        name: format!("{name}.jpg"),
        subject: name[1..4].into(),
        metadata: [&name[4..5], &name[5..6], &name[7..8], glasses].map(String::from).to_vec(),
        photo: Some(Photo::File(folder.join(format!("{name}.jpg")))),
        ..Sample::default()
    }
}
