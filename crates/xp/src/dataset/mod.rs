//! Data sets: which samples there are, and how to get at their pixels.

pub mod bob;
mod copies;
pub mod crops;
mod decode;
pub mod degrader;
pub mod detector;
mod download;
pub mod evidence;
pub mod eyes;
pub mod fetch;
mod folder;
mod labels;
pub mod layout;
pub mod manifest;
pub mod matrix;
pub mod muct;
mod network;
mod overlooked;
pub mod pairs;
pub mod pattern;
mod pixels;
pub mod roles;
pub mod scores;
pub mod shapes;
mod sheet;
mod source;
mod subjects;
mod synthetic;
mod walk;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;
use perifuse::image::Landmarks;
use perifuse::protocol::{Entry, Role, Roster, Twins};
use perifuse::wording::examples;

use crate::limits::SAMPLES;
use crate::problem::usage;
pub use eyes::{Detection, Look};
use layout::Exclusions;
pub use layout::Layout;
pub use source::{Contents, DATASETS, Selection, Source};
pub use subjects::{Subjects, count_of};

/// What regions are cut from.
#[derive(Debug, Clone)]
pub enum Photo {
    File(PathBuf),
    Synthetic(synthetic::Shot),
}

/// An image, already cropped, that a sample has for one view.
#[derive(Debug, Clone)]
pub struct OwnImage {
    pub view: String,
    pub path: PathBuf,
}

#[derive(Debug, Clone, Default)]
pub struct Sample {
    pub name: String,
    /// What a manifest's `name` column says, if it has one.
    pub alias: String,
    /// What pandas or R wrote before its row of the manifest, under no heading.
    pub row_name: String,
    pub subject: String,
    /// A value for each of the data set's columns.
    pub metadata: Vec<String>,
    pub photo: Option<Photo>,
    /// Every sample of a data set has them for the same views, in the same order.
    pub own_images: Vec<OwnImage>,
    pub landmarks: Landmarks,
    pub detection: Detection,
    pub role: Role,
    /// Its row in the whole data set, and so in a matrix of features.
    pub row: usize,
    /// Where it is listed, as the start of a message.
    pub place: String,
    /// The names of its copies, which were left out.
    pub copies: Vec<String>,
}

impl Sample {
    pub fn is_faceless(&self) -> bool {
        self.detection == Detection::NoFace
    }

    /// Whether its manifest gives it neither a path nor a name, so that it goes by its row.
    pub fn is_unnamed(&self) -> bool {
        self.photo.is_none() && self.own_images.is_empty() && self.alias.is_empty()
    }
}

/// What puts the samples of a whole data set in order.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Listed {
    /// A manifest's rows, or MUCT's names.
    #[default]
    AsWritten,
    /// The names in a folder, with 2 before 10.
    Naturally,
    /// Synthetic samples are made as they are selected, so there is no whole list of them.
    AsSelected,
}

#[derive(Debug, Clone, Default)]
pub struct Dataset {
    pub name: String,
    /// The selected samples.
    pub samples: Vec<Sample>,
    /// The rest of the whole data set.
    unselected: Vec<Sample>,
    /// The rows of the unselected samples that only `images` keeps out. They stand in for copies.
    spare_rows: HashSet<usize>,
    pub listed: Listed,
    /// The names of the metadata columns, in lower case.
    pub columns: Vec<String>,
    /// Samples that share a subject and a value in this column show the same instant.
    pub instant: Option<usize>,
    /// What the `for_matching.csv` of a protocol folder asks for.
    listed_comparisons: Vec<bob::Listed>,
    /// What qualifies any result on these samples. It is stored, so it names no place on this machine.
    pub notices: Vec<String>,
    /// What is wrong with the listing. It is reported together with what is wrong with the files.
    pub problems: Vec<String>,
}

impl Dataset {
    /// One without samples.
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// `own_images` are the views that read a manifest's column of their name. `data` is the folder that
    /// holds the named data sets.
    pub fn load(selection: &Selection, own_images: &[&str], data: &Path) -> Result<Self> {
        let (subjects, layout) = (Subjects::parse(selection.subjects), &selection.layout);
        let mut dataset = match &selection.source {
            Source::Muct => muct::load(&data.join("muct"), &subjects, selection.images)?,
            Source::Synthetic(seed) => synthetic::load(*seed, &subjects, selection.images)?,
            Source::Orl if !data.join("orl").is_dir() => anyhow::bail!(
                "ORL is not in {}: put its folders s1 to s40 there, or name another data folder with --data",
                data.join("orl").display()
            ),
            Source::Orl => folder::load(&data.join("orl"), layout)?.narrowed(&subjects, selection)?,
            Source::Path { path, .. } if bob::is_protocol(path) && matches!(subjects, Subjects::First(_)) => {
                return Err(usage!(
                    "`subjects` cannot be a count for {}, whose lists each have subjects of their own; give ids or ranges, with some from every list",
                    path.display()
                ));
            }
            Source::Path { path, .. } if bob::is_protocol(path) => bob::load(path, layout.root.as_deref())?
                .without_excluded(layout, path)?
                .narrowed(&subjects, selection)?,
            Source::Path { path, .. } if path.is_dir() => folder::load(path, layout)?.narrowed(&subjects, selection)?,
            Source::Path { path, .. } if labels::is_labels(path) && *layout != Layout::default() => {
                return Err(usage!(
                    "{} is an array of labels, which names no files for `files.` to find",
                    path.display()
                ));
            }
            Source::Path { path, .. } if labels::is_labels(path) => {
                labels::load(path)?.narrowed(&subjects, selection)?
            }
            Source::Path { path, .. } => {
                let listed = manifest::load(path, layout.root.as_deref(), own_images, true)?;
                listed.without_excluded(layout, path)?.narrowed(&subjects, selection)?
            }
        };
        dataset.name = selection.source.name().into();
        Ok(dataset)
    }

    fn without_excluded(mut self, layout: &Layout, path: &Path) -> Result<Self> {
        let mut exclusions = Exclusions::of(layout)?;
        self.unselected.extend(self.samples.extract_if(.., |sample| exclusions.take(&sample.name)));
        exclusions.check(path).map(|()| self)
    }

    fn drop_subjects_with_fewer(&mut self, min_images: usize) -> Result<()> {
        let counts = self.samples.iter().map(|sample| sample.subject.clone()).counts();
        let dropped = counts.values().filter(|&&count| count < min_images).count();
        if dropped == 0 {
            return Ok(());
        } else if dropped == counts.len() {
            return Err(usage!("`min_images`: no subject has {min_images} images"));
        }
        self.unselected.extend(self.samples.extract_if(.., |sample| counts[&sample.subject] < min_images));
        self.notices.push(format!(
            "{dropped} of {} subjects have fewer than {min_images} images, and are left out",
            counts.len()
        ));
        Ok(())
    }

    fn narrowed(mut self, subjects: &Subjects, &Selection { images, min_images, .. }: &Selection) -> Result<Self> {
        self.drop_subjects_with_fewer(min_images)?;
        let everyone = self.samples.iter().map(|sample| &sample.subject).unique().cloned().collect_vec();
        let mut taken: HashMap<&str, usize> =
            subjects.pick("subjects", &everyone)?.into_iter().map(|subject| (subject, 0)).collect();
        for sample in std::mem::take(&mut self.samples) {
            match taken.get_mut(sample.subject.as_str()) {
                Some(count) if images.is_none_or(|images| *count < images) => {
                    *count += 1;
                    self.samples.push(sample);
                }
                count => {
                    self.spare_rows.extend(count.map(|_| sample.row));
                    self.unselected.push(sample);
                }
            }
        }
        let is_short =
            |subject: &&String| taken.get(subject.as_str()).zip(images).is_some_and(|(&count, all)| count < all);
        let short = everyone.iter().filter(is_short).collect_vec();
        if !short.is_empty() {
            let short = examples(&short);
            self.notices
                .push(format!("some subjects have fewer images than `images` asks for, and all are used: {short}"));
        }
        check_count(self.samples.len())?;
        Ok(self)
    }

    /// Every sample of the whole data set, selected or not, in order.
    pub fn listing(&self) -> Vec<&Sample> {
        self.samples.iter().chain(&self.unselected).sorted_by_key(|sample| sample.row).collect()
    }

    /// Takes the samples of these rows out of the selection. A subject's next spare image replaces each.
    fn leave_out(&mut self, rows: &[usize]) {
        let rows: HashSet<_> = rows.iter().collect();
        let left_out = self.samples.extract_if(.., |sample| rows.contains(&sample.row)).collect_vec();
        let mut lacking = left_out.iter().map(|sample| sample.subject.clone()).counts();
        let stands_in = |sample: &mut Sample| match lacking.get_mut(&sample.subject) {
            Some(count @ 1..) if self.spare_rows.remove(&sample.row) => {
                *count -= 1;
                true
            }
            _ => false,
        };
        self.samples.extend(self.unselected.extract_if(.., stands_in));
        self.samples.sort_by_key(|sample| sample.row);
        self.unselected.extend(left_out);
    }

    /// A name for each sample that no other has. One that repeats gets its subject before it, and
    /// failing that, its row after it.
    pub fn unique_names(&self) -> Vec<String> {
        let mut names = self.samples.iter().map(|sample| sample.name.clone()).collect_vec();
        for place in copies::groups_of(&names).concat() {
            names[place] = format!("{}/{}", self.samples[place].subject, names[place]);
        }
        while let groups @ [_, ..] = &copies::groups_of(&names)[..] {
            groups.concat().into_iter().for_each(|place| names[place] += &format!("#{}", self.samples[place].row + 1));
        }
        names
    }

    /// What protocols need to know of the selected samples.
    pub fn roster(&self, twins: Vec<Twins>) -> Roster {
        let entry = |sample: &Sample| Entry {
            name: sample.name.clone(),
            subject: sample.subject.clone(),
            metadata: sample.metadata.clone(),
            role: sample.role,
            copies: sample.copies.len(),
        };
        Roster {
            entries: self.samples.iter().map(entry).collect(),
            columns: self.columns.clone(),
            instant: self.instant,
            twins,
            comparisons: self.comparisons().map(Into::into),
        }
    }
}

fn check_count(samples: usize) -> Result<()> {
    if samples > SAMPLES {
        return Err(usage!(
            "the data set has {samples} samples, over the limit of {SAMPLES}; narrow it with `subjects` or `images`"
        ));
    }
    Ok(())
}
