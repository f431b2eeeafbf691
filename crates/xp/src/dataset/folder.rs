//! A folder of images, whose paths say who is in them.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, bail};
use itertools::Itertools;
use perifuse::wording::examples;

use super::layout::{Exclusions, Layout};
use super::overlooked::name_a_split;
use super::pattern::{BY_SUBJECT, Match, Pattern, Reading};
use super::walk::{Entry, Kind, walk};
use super::{Contents, Dataset, Listed, OwnImage, Photo, Sample, roles, sheet};
use crate::problem::usage;

/// The fields that are not metadata.
const MEANT: [&str; 3] = ["subject", "role", "view"];

/// An image, and what its path says.
struct Shot<'a> {
    entry: &'a Entry,
    reading: Reading,
}

pub fn load(root: &Path, layout: &Layout) -> Result<Dataset> {
    let pattern = Pattern::parse(layout.pattern).map_err(|cause| usage!("`files.pattern` {cause}"))?;
    let mut exclusions = Exclusions::of(layout)?;
    let entries = walk(root, pattern.depth(), &mut exclusions)?;
    exclusions.check(root)?;
    let columns = pattern.fields.iter().filter(|field| !MEANT.contains(&field.as_str())).cloned().collect_vec();
    let instant = columns.iter().position(|column| column == "instant");
    let mut dataset = Dataset { listed: Listed::Naturally, columns, instant, ..Dataset::default() };
    if layout.pattern == BY_SUBJECT {
        dataset.problems = problems_of_subjects_folders(root, &entries, layout.exclude.is_some())?;
    }
    let shots = read_paths(&entries, &pattern, &mut dataset);
    if shots.is_empty() && dataset.problems.is_empty() {
        let (root, pattern) = (root.display(), layout.pattern);
        bail!(
            "{root} has no images whose paths are like `{pattern}`; `xp init {root}` finds the `files.pattern` that it needs"
        );
    }
    match pattern.field("view") {
        Some(view) => add_in_sets(&shots, view, &pattern, &mut dataset),
        None => {
            for shot in &shots {
                let photo = Some(Photo::File(shot.entry.path.clone()));
                add(Sample { photo, ..Sample::default() }, shot, &pattern, &mut dataset);
            }
        }
    }
    roles::complete(&mut dataset.samples);
    Ok(dataset)
}

pub(super) fn contents(root: &Path, layout: &Layout) -> Result<Contents> {
    let has = |field| Pattern::parse(layout.pattern).is_ok_and(|pattern| pattern.field(field).is_some());
    let first = if has("view") { load(root, layout)?.samples.into_iter().next() } else { None };
    let image_columns = first.iter().flat_map(|sample| &sample.own_images).map(|image| sheet::column_name(&image.view));
    Ok(Contents {
        photos: !has("view"),
        roles: has("role"),
        image_columns: image_columns.collect(),
        ..Contents::default()
    })
}

/// Without a pattern, every folder is taken for a subject, so it must look like one.
fn problems_of_subjects_folders(root: &Path, entries: &[Entry], has_exclusions: bool) -> Result<Vec<String>> {
    let folders = |depth| entries.iter().filter(move |entry| entry.kind == Kind::Folder && entry.depth() == depth);
    let names = folders(1).map(|entry| entry.name.as_str()).collect_vec();
    if names.len() <= 5 && name_a_split(&names) {
        bail!(
            "{}: the folders {} are the parts of a split, not people; set `files.pattern`, such as to \"{{role}}/{{subject}}/*\", or let `xp init` do it",
            root.display(),
            names.join(", ")
        );
    }
    let images = entries.iter().filter(|entry| entry.kind == Kind::Image);
    let with_images: HashSet<_> = images.filter_map(|entry| Some(entry.name.split_once('/')?.0)).collect();
    let nested = folders(2).map(|entry| {
        let path = entry.path.display();
        format!("{path} is a folder inside a subject's folder; set `files.pattern` or `files.exclude`, or let `xp init` do it")
    });
    let empty = folders(1).filter(|entry| !has_exclusions && !with_images.contains(entry.name.as_str()));
    Ok(nested
        .chain(empty.map(|entry| format!("{}: subject {} has no images", entry.path.display(), entry.name)))
        .collect())
}

/// The images that the pattern matches. What it does not match gets a notice.
fn read_paths<'a>(entries: &'a [Entry], pattern: &Pattern, dataset: &mut Dataset) -> Vec<Shot<'a>> {
    let images = entries.iter().filter(|entry| entry.kind == Kind::Image).collect_vec();
    let (mut shots, mut passed_over) = (Vec::new(), Vec::new());
    for (&entry, found) in images.iter().zip(pattern.match_all(&images.iter().map(|entry| &*entry.name).collect_vec()))
    {
        match found {
            Match::One(reading) => shots.push(Shot { entry, reading }),
            Match::None => passed_over.push(&entry.name),
            Match::Two([first, second]) => dataset.problems.push(format!(
                "{}: `files.pattern` can read its subject as `{first}` or as `{second}`; write out each separator, or mark a number as in `{{shot:d}}`",
                entry.path.display()
            )),
        }
    }
    for entry in entries {
        let lies_among_images = entry.depth() == pattern.depth();
        dataset.problems.extend(entry.problem().filter(|_| lies_among_images || entry.kind == Kind::BrokenLink));
        passed_over
            .extend((lies_among_images && [Kind::Other, Kind::Folder].contains(&entry.kind)).then_some(&entry.name));
    }
    if !passed_over.is_empty() {
        let names = examples(&passed_over);
        dataset
            .notices
            .push(format!("files that are not images, or that do not fit `files.pattern`, are not used: {names}"));
    }
    shots
}

/// Completes a sample from what a path says.
fn add(sample: Sample, Shot { entry, reading }: &Shot, pattern: &Pattern, dataset: &mut Dataset) {
    let value = |field: &str| pattern.field(field).map(|field| reading[field].clone());
    let role = match value("role").map(|word| roles::parse(&word)).transpose() {
        Ok(role) => role.unwrap_or_default(),
        Err(cause) => return dataset.problems.push(format!("{}: {cause}", entry.path.display())),
    };
    dataset.samples.push(Sample {
        name: entry.name.clone(),
        subject: pattern.subject_in(reading).into(),
        metadata: dataset.columns.iter().filter_map(|column| value(column)).collect(),
        row: dataset.samples.len(),
        role,
        ..sample
    });
}

/// Makes a sample of one image of each view. Among those that agree in all other fields, the first of
/// each view go together, then the second, and so on.
fn add_in_sets(shots: &[Shot], view: usize, pattern: &Pattern, dataset: &mut Dataset) {
    let view_of = |shot: &Shot| shot.reading[view].to_lowercase();
    let rest_of = |shot: &Shot| [&shot.reading[..view], &shot.reading[view + 1..]].concat();
    let (views, groups) =
        (shots.iter().map(view_of).unique().collect_vec(), shots.iter().into_group_map_by(|shot| rest_of(shot)));
    if views.len() > crate::limits::VIEWS {
        return dataset.problems.push(format!("`{{view}}` takes {} values, such as {}", views.len(), examples(&views)));
    }
    let mut unpaired = Vec::new();
    for group in shots.iter().map(rest_of).unique().map(|key| &groups[&key]) {
        let of_view = |view: &String| group.iter().copied().filter(|shot| view_of(shot) == *view).collect_vec();
        let lists = views.iter().map(of_view).collect_vec();
        let complete = lists.iter().map(Vec::len).min().unwrap_or(0);
        for turn in 0..complete {
            let image = |list: &Vec<&Shot>| OwnImage { view: view_of(list[turn]), path: list[turn].entry.path.clone() };
            add(
                Sample { own_images: lists.iter().map(image).collect(), ..Sample::default() },
                lists[0][turn],
                pattern,
                dataset,
            );
        }
        unpaired.extend(lists.iter().flat_map(|list| &list[complete..]).map(|shot| &shot.entry.name));
    }
    if dataset.samples.is_empty() {
        dataset.problems.push(
            "no images of different views agree in the other fields of `files.pattern`; write `*` for what differs"
                .into(),
        );
    } else if !unpaired.is_empty() {
        let (count, names) = (unpaired.len(), examples(&unpaired));
        dataset.notices.push(format!("{count} images have no partner in another view, and are not used: {names}"));
    }
}
