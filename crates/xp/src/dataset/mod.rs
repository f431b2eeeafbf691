//! Data sets: which samples there are, and how to get at their pixels.

pub mod crops;
pub mod decode;
pub mod fetch;
pub mod filter;
mod folder;
pub mod manifest;
pub mod matrix;
pub mod muct;
mod sheet;
pub mod split;
mod subjects;
mod synthetic;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use perifuse::image::{Landmarks, Region};
use serde::{Deserialize, Serialize};

use crate::limits::SAMPLES;
use crate::problem::{notice, suggest, usage};
use crate::spec::node::{Origin, Text};
use crate::spec::parameters::DATASETS;
use subjects::Subjects;

#[derive(Debug, Clone, PartialEq)]
pub enum Source {
    Muct,
    Orl,
    Synthetic(u64),
    /// A manifest or a folder, as the spec names it.
    Path(Text, Origin),
}

/// What a data set holds, which decides the defaults of `crop` and `split`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Contents {
    pub photos: bool,
    /// Ready-made face and periocular crops.
    pub crops: [bool; 2],
    pub eyes: bool,
    pub landmarks: bool,
    pub roles: bool,
    pub synthetic: bool,
}

impl Contents {
    pub fn has_images(self, region: Region) -> bool {
        self.photos || self.crops[region as usize]
    }
}

impl Source {
    pub fn name(&self) -> Text {
        match self {
            Self::Muct => "muct",
            Self::Orl => "orl",
            Self::Synthetic(_) => "synthetic",
            Self::Path(name, _) => name,
        }
    }

    pub fn contents(&self) -> Result<Contents> {
        let photos = Contents { photos: true, ..Contents::default() };
        let Self::Path(name, at) = self else {
            let marked = *self != Self::Orl;
            return Ok(Contents {
                eyes: marked,
                landmarks: marked,
                synthetic: matches!(self, Self::Synthetic(_)),
                ..photos
            });
        };
        match at.locate(name) {
            path if path.is_dir() => Ok(photos),
            path if path.exists() => manifest::contents(&path),
            path => Err(at.error(format_args!(
                "`dataset`: there is no file or folder {}{}",
                path.display(),
                suggest(name, DATASETS)
            ))),
        }
    }
}

/// The samples that a run works on.
#[derive(Debug, Clone, PartialEq)]
pub struct Selection {
    pub source: Source,
    pub subjects: Text,
    pub images: Option<usize>,
}

impl Selection {
    /// The same for selections of the same samples, wherever they were written.
    pub fn key(&self) -> String {
        let seed = if let Source::Synthetic(seed) = self.source { seed } else { 0 };
        format!("{:?}", (self.source.name(), seed, self.subjects, self.images))
    }
}

#[derive(Debug, Clone, Default)]
pub enum Picture {
    /// Only features computed elsewhere describe the sample.
    #[default]
    None,
    Photo(PathBuf),
    Crops([Option<PathBuf>; 2]),
    Synthetic(synthetic::Shot),
}

/// What a manifest says a sample is for.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Role {
    pub trains: bool,
    pub enrols: bool,
    pub probes: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Sample {
    pub name: String,
    pub subject: String,
    /// A value for each of the data set's columns.
    pub metadata: Vec<String>,
    pub picture: Picture,
    pub landmarks: Landmarks,
    pub role: Role,
    /// Its row in the whole data set, and so in a matrix of features.
    pub row: usize,
    /// Where it is listed, as the start of a message.
    pub place: String,
}

#[derive(Debug, Clone, Default)]
pub struct Dataset {
    pub name: String,
    pub samples: Vec<Sample>,
    /// The names of the metadata columns, in lower case.
    pub columns: Vec<String>,
    /// Samples that share a subject and a value in this column show the same instant.
    pub instant: Option<usize>,
    /// The number of rows before any selection.
    pub rows: usize,
    /// What is wrong with the listing. It is reported together with what is wrong with the files.
    pub problems: Vec<String>,
}

impl Dataset {
    /// `data` is the folder that holds the named data sets.
    pub fn load(selection: &Selection, data: &Path) -> Result<Self> {
        let subjects = Subjects::parse(selection.subjects);
        let mut dataset = match &selection.source {
            Source::Muct => muct::load(&data.join("muct"), &subjects, selection.images)?,
            Source::Synthetic(seed) => synthetic::load(*seed, &subjects, selection.images)?,
            Source::Orl if !data.join("orl").is_dir() => anyhow::bail!(
                "ORL is not in {}: put its folders s1 to s40 there, or name another data folder with --data",
                data.join("orl").display()
            ),
            Source::Orl => folder::load(&data.join("orl"))?.narrowed(&subjects, selection.images)?,
            Source::Path(name, at) if at.locate(name).is_dir() => {
                folder::load(&at.locate(name))?.narrowed(&subjects, selection.images)?
            }
            Source::Path(name, at) => manifest::load(&at.locate(name), true)?.narrowed(&subjects, selection.images)?,
        };
        dataset.name = selection.source.name().into();
        Ok(dataset)
    }

    fn narrowed(mut self, subjects: &Subjects, images: Option<usize>) -> Result<Self> {
        let everyone: Vec<_> =
            self.by_subject().into_iter().map(|rows| self.samples[rows[0]].subject.clone()).collect();
        let mut taken: HashMap<&str, usize> =
            subjects.pick(&everyone)?.into_iter().map(|subject| (subject, 0)).collect();
        self.samples.retain(|sample| {
            taken.get_mut(sample.subject.as_str()).is_some_and(|count| {
                *count += 1;
                images.is_none_or(|images| *count <= images)
            })
        });
        if let Some(short) = images.and_then(|images| {
            everyone.iter().find(|&subject| taken.get(subject.as_str()).is_some_and(|&count| count < images))
        }) {
            notice(format!(
                "some subjects, such as {short}, have fewer images than `images` asks for; all of theirs are used"
            ));
        }
        check_count(self.samples.len())?;
        Ok(self)
    }

    /// The samples of each subject, with the subjects in the order in which they first appear.
    pub fn by_subject(&self) -> Vec<Vec<usize>> {
        let labels = self.labels();
        let mut groups = vec![Vec::new(); labels.iter().max().map_or(0, |last| last + 1)];
        labels.into_iter().enumerate().for_each(|(sample, label)| groups[label].push(sample));
        groups
    }

    /// Each sample's subject, as a number.
    pub fn labels(&self) -> Vec<usize> {
        number(self.samples.iter().map(|sample| &sample.subject))
    }

    /// Each sample's value in a metadata column, or its subject.
    pub fn column(&self, parameter: &str, name: &str) -> Result<Vec<&str>> {
        match self.columns.iter().position(|column| column == name) {
            Some(index) => Ok(self.samples.iter().map(|sample| sample.metadata[index].as_str()).collect()),
            None if name == "subject" => Ok(self.samples.iter().map(|sample| sample.subject.as_str()).collect()),
            None => Err(usage!(
                "`{parameter}`: {} has no metadata column `{name}`{}",
                self.name,
                suggest(name, &self.columns)
            )),
        }
    }
}

/// Numbers the distinct values from 0, in the order in which they first appear.
pub fn number<T: std::hash::Hash + Eq>(values: impl IntoIterator<Item = T>) -> Vec<usize> {
    let mut seen = HashMap::new();
    let number = |value| {
        let next = seen.len();
        *seen.entry(value).or_insert(next)
    };
    values.into_iter().map(number).collect()
}

fn check_count(samples: usize) -> Result<()> {
    if samples > SAMPLES {
        return Err(usage!(
            "the data set has {samples} samples, over the limit of {SAMPLES}; narrow it with `subjects` or `images`"
        ));
    }
    Ok(())
}
