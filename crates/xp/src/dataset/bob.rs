//! A protocol folder of Bob, read as it is. Its lists become one data set with roles.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use itertools::Itertools;
use perifuse::image::Point;
use perifuse::protocol::{Comparisons, Role, number};

use super::sheet::{self, Header};
use super::{Contents, Dataset, Photo, Sample, manifest, roles};
use crate::{files, limits};

/// The metadata columns that say which list a sample came from, and which template it belongs to.
pub const GROUP: &str = "group";
pub const TEMPLATE: &str = "template_id";
pub const DEV: &str = "dev";
const EVAL: &str = "eval";

/// Bob's right eye is the subject's own, which is on the image's left.
const EYES: [&str; 4] = ["reye_x", "reye_y", "leye_x", "leye_y"];

const TRAINING: &str = "train/for_background_model.csv";
const ENROLLING: &str = "for_enrolling.csv";
const PROBING: &str = "for_probing.csv";
const MATCHING: &str = "for_matching.csv";

/// A comparison that `for_matching.csv` asks for.
#[derive(Debug, Clone)]
pub struct Listed {
    group: &'static str,
    templates: [String; 2],
}

pub fn is_protocol(folder: &Path) -> bool {
    [DEV, EVAL].iter().any(|group| [ENROLLING, PROBING].iter().any(|list| folder.join(group).join(list).is_file()))
}

fn groups_in(folder: &Path) -> impl Iterator<Item = &'static str> {
    [DEV, EVAL].into_iter().filter(|group| folder.join(group).is_dir())
}

/// One CSV file, with each row's cells by their columns' names.
struct List {
    path: PathBuf,
    columns: Vec<String>,
    rows: Vec<(usize, HashMap<String, String>)>,
}

impl List {
    fn read(path: PathBuf, needed: &[&str]) -> Result<Self> {
        let text = files::read_text(&path, limits::MANIFEST_BYTES)?;
        let Some(header) = Header::find(&text, |name| needed.contains(&name)) else {
            bail!("{} is empty", path.display())
        };
        let mut rows = Vec::new();
        for (line, row) in sheet::rows(&text, header.separator).filter(|(line, _)| *line > header.line) {
            let cells: HashMap<_, _> = header.names.iter().cloned().zip(row.iter().map(String::from)).collect();
            if let Some(name) = needed.iter().find(|&&name| cells.get(name).is_none_or(String::is_empty)) {
                bail!(
                    "{}:{line}: there is no `{name}`; this list needs the columns {}",
                    path.display(),
                    needed.join(", ")
                );
            }
            rows.push((line, cells));
        }
        Ok(Self { path, columns: header.names, rows })
    }
}

/// A list of samples, and what they are for.
struct Part {
    list: List,
    group: &'static str,
    role: Role,
}

/// The training list comes last, so that an image that also enrols keeps its group.
fn parts_of(folder: &Path) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    for group in groups_in(folder) {
        for (name, enrols) in [(ENROLLING, true), (PROBING, false)] {
            let list = List::read(folder.join(group).join(name), &["path", "subject_id"])?;
            parts.push(Part { list, group, role: Role { enrols, probes: !enrols, trains: false } });
        }
    }
    if folder.join(TRAINING).exists() {
        let list = List::read(folder.join(TRAINING), &["path", "subject_id"])?;
        parts.push(Part { list, group: "train", role: Role { trains: true, ..Role::default() } });
    }
    Ok(parts)
}

pub(super) fn contents(folder: &Path) -> Result<Contents> {
    let dataset = load(folder, None)?;
    let has_eyes = dataset.samples.iter().map(|sample| sample.landmarks.pupils.is_some()).collect_vec();
    Ok(Contents {
        photos: true,
        roles: true,
        eyes: has_eyes.contains(&true),
        some_eyes_are_missing: has_eyes.contains(&true) && has_eyes.contains(&false),
        is_bob_protocol: true,
        has_dev_and_eval: groups_in(folder).count() == 2,
        synthetic: dataset.columns.iter().any(|column| column == manifest::SYNTHETIC),
        ..Contents::default()
    })
}

fn eyes_in(cells: &HashMap<String, String>) -> Result<Option<[Point; 2]>, String> {
    if EYES.iter().all(|&name| cells.get(name).is_none_or(String::is_empty)) {
        return Ok(None);
    }
    let number = |name: &str| {
        sheet::number(cells.get(name).map_or("", String::as_str), b';').map_err(|cause| format!("`{name}`: {cause}"))
    };
    let [left_x, left_y, right_x, right_y] = EYES.map(number);
    Ok(Some([Point { x: left_x?, y: left_y? }, Point { x: right_x?, y: right_y? }]))
}

/// Paths start at `root`, or else in the folder.
pub fn load(folder: &Path, root: Option<&Path>) -> Result<Dataset> {
    let parts = parts_of(folder)?;
    let own = parts.iter().flat_map(|part| &part.list.columns).map(String::as_str);
    let is_metadata = |name: &&str| !["", "path", "subject_id"].contains(name) && !EYES.contains(name);
    let columns = [GROUP, TEMPLATE].into_iter().chain(own.filter(is_metadata)).unique().map(String::from).collect_vec();
    let mut dataset = Dataset { instant: columns.iter().position(|name| name == "instant"), ..Dataset::default() };
    let mut enrolled = HashMap::new();
    for Part { list, group, role } in &parts {
        for (line, cells) in &list.rows {
            let (name, subject) = (cells["path"].replace('\\', "/"), cells["subject_id"].clone());
            let (place, row) = (format!("{}:{line}: ", list.path.display()), dataset.samples.len());
            if role.enrols {
                enrolled.insert([name.clone(), subject.clone()], row);
            } else if let Some(&row) = enrolled.get(&[name.clone(), subject.clone()]).filter(|_| role.trains) {
                dataset.samples[row].role.trains = true;
                continue;
            }
            let value = |column: &String| {
                if column == GROUP { (*group).into() } else { cells.get(column).cloned().unwrap_or_default() }
            };
            let photo = Some(Photo::File(manifest::locate(root.unwrap_or(folder), &name)));
            let mut sample = Sample { name, subject, photo, role: *role, row, ..Sample::default() };
            sample.metadata = columns.iter().map(value).collect();
            sample.landmarks.pupils = eyes_in(cells).unwrap_or_else(|cause| {
                dataset.problems.push(format!("{place}{cause}"));
                None
            });
            dataset.samples.push(Sample { place, ..sample });
        }
    }
    roles::complete(&mut dataset.samples);
    let probing = dataset.samples.iter().filter(|sample| sample.role.probes && !sample.metadata[1].is_empty());
    if !probing.map(|sample| &sample.metadata[..2]).all_unique() {
        dataset.notices.push("some probing templates have several images; each image is a probe of its own".into());
    }
    Ok(Dataset { columns, listed_comparisons: listed_comparisons(folder)?, ..dataset })
}

fn listed_comparisons(folder: &Path) -> Result<Vec<Listed>> {
    const COLUMNS: [&str; 2] = ["enroll_template_id", "probe_template_id"];
    let mut listed = Vec::new();
    for group in groups_in(folder).filter(|group| folder.join(group).join(MATCHING).exists()) {
        let rows = List::read(folder.join(group).join(MATCHING), &COLUMNS)?.rows;
        listed
            .extend(rows.iter().map(|(_, cells)| Listed { group, templates: COLUMNS.map(|name| cells[name].clone()) }));
    }
    Ok(listed)
}

impl Dataset {
    /// The comparisons to make, if a `for_matching.csv` lists any. A group without one compares all its templates.
    pub(super) fn comparisons(&self) -> Option<Comparisons> {
        let listing: HashSet<_> = self.listed_comparisons.iter().map(|listed| listed.group).collect();
        if listing.is_empty() {
            return None;
        }
        let key =
            |group: &str, template: &str| format!("{group} {}", if listing.contains(group) { template } else { "" });
        let keys = self.samples.iter().map(|sample| key(&sample.metadata[0], &sample.metadata[1])).collect_vec();
        let templates = number(&keys);
        let numbers: HashMap<_, _> = keys.iter().zip(templates.iter().copied()).collect();
        let whole_groups = [DEV, EVAL].map(|group| Listed { group, templates: Default::default() });
        let pair = |Listed { group, templates: [enrolled, probing] }: &Listed| {
            Some([*numbers.get(&key(group, enrolled))?, *numbers.get(&key(group, probing))?])
        };
        let listed = self.listed_comparisons.iter().chain(&whole_groups).filter_map(pair).collect();
        Some(Comparisons { templates, listed })
    }
}
