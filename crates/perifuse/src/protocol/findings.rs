//! What a protocol can find wrong with a roster.

use std::fmt;

use itertools::Itertools;

use crate::wording::{examples, suggest};

/// One of the three sets of a split.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Set {
    /// What is fitted on.
    Training,
    /// What is enrolled.
    Gallery,
    /// What is searched for.
    Probes,
}

impl fmt::Display for Set {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Training => "training",
            Self::Gallery => "gallery",
            Self::Probes => "probe",
        })
    }
}

/// A filter names a value that no sample has.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("`{set}.where`: no selected sample has {column} `{value}`{}", suggest(value, known))]
pub struct UnknownValue {
    /// Whose filter it is.
    pub set: Set,
    /// The column that it looks at.
    pub column: String,
    /// The value.
    pub value: String,
    /// The values that the column has.
    pub known: Vec<String>,
}

/// Why a protocol cannot divide a roster.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// A setting names a metadata column that does not exist.
    #[error("`{setting}`: the data set has no metadata column `{column}`{}", suggest(column, known))]
    UnknownColumn {
        /// The setting.
        setting: String,
        /// What it names.
        column: String,
        /// The columns that exist.
        known: Vec<String>,
    },
    /// A filter would pass no sample.
    #[error(transparent)]
    UnknownValue(UnknownValue),
    /// Of this many subjects, all train or are strangers.
    #[error("`subjects`, `unseen` and `strangers` leave nobody to enrol, out of {0} subjects")]
    NobodyToEnrol(usize),
    /// All of a subject's images train.
    #[error("subject {subject} has {images} images, and `train` = {train} leaves none to probe")]
    NoImageToProbe {
        /// The place of the subject's first sample.
        sample: usize,
        /// The subject.
        subject: String,
        /// How many images it has.
        images: usize,
        /// How many train.
        train: usize,
    },
    /// More images are to be enrolled than train.
    #[error("`enrol` is {enrol}, but `train` gives each subject only {train} images to enrol")]
    TooManyToEnrol {
        /// How many are to be enrolled.
        enrol: usize,
        /// How many train.
        train: usize,
    },
    /// One of the sets has no sample.
    #[error("the {0} set is empty: the `split` of these `images` puts nothing there that passes `{0}.where`")]
    EmptySet(Set),
    /// These strangers, who are all there are, have no probe.
    #[error(
        "`strangers` are the last subjects ({}), and none of them has a probe; check `probe.where` and their roles",
        examples(.0)
    )]
    SilentStrangers(Vec<String>),
    /// The development or the evaluation subjects cannot give both kinds of comparison.
    #[error("`dev` or `folds` leaves {enrolled} enrolled {side} subjects; it takes two, and a probe of one of them")]
    TooFewSubjects {
        /// Which of the two.
        side: &'static str,
        /// How many it has.
        enrolled: usize,
    },
    /// The other folds have no pairs without the subjects of this one, which counts from 1.
    #[error(
        "`pairs`: the subjects of fold {0} are in the other folds too, so its threshold would be set on its own subjects; give each fold subjects of its own"
    )]
    FoldSharesSubjects(usize),
    /// This fold, which counts from 1, and the next one have all the subjects.
    #[error(
        "`pairs`: nobody is left to train for fold {0}, since neither its subjects nor those that set its threshold may; use three folds or more, add subjects who are in no pair, or fit nothing, with `pca.components = \"none\"`"
    )]
    NobodyToTrain(usize),
    /// Nobody could be recognised.
    #[error(
        "no probe has a gallery image of its own subject; check `strangers`, `gallery.where`, `probe.where` and `match.across`"
    )]
    NoMatedProbe,
    /// A probe has the very image of a training or gallery sample.
    #[error(
        "the probe {probe} has an image with the same content as {known}, which is in the gallery or trains; remove one of them"
    )]
    SharedImage {
        /// The probe's place.
        sample: usize,
        /// Its name.
        probe: String,
        /// The name of the other sample.
        known: String,
    },
}

impl Problem {
    /// The place of the sample that it is about, if it is about one.
    pub fn sample(&self) -> Option<usize> {
        match *self {
            Self::NoImageToProbe { sample, .. } | Self::SharedImage { sample, .. } => Some(sample),
            _ => None,
        }
    }
}

/// One or more problems, which are reported together so that they can be mended together.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{}", .0.iter().join("; "))]
pub struct Problems(pub Vec<Problem>);

impl From<Problem> for Problems {
    fn from(problem: Problem) -> Self {
        Self(vec![problem])
    }
}

impl Problems {
    pub(super) fn refuse(problems: Vec<Problem>) -> Result<(), Self> {
        if problems.is_empty() { Ok(()) } else { Err(Self(problems)) }
    }
}

/// What qualifies any result on a split.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Caveat {
    /// One of several values of a filter passes no sample.
    #[error(transparent)]
    UnknownValue(UnknownValue),
    /// These subjects had probes only among their copies.
    #[error("without their copies, some subjects have no image left to probe: {}", examples(.0))]
    OnlyCopiesToProbe(Vec<String>),
    /// Some probes are compared with a gallery image of their own instant.
    #[error(
        "the split leaks: gallery images show the same instants as probes, which inflates rates; see `leaked_probes`"
    )]
    LeakIntoGallery,
    /// Some probes show the instant of a training image.
    #[error("the split leaks: training images show the same instants as probes, which can inflate rates")]
    LeakIntoTraining,
    /// These strangers have no probe.
    #[error("{} of the `strangers` have no probe: {}", .0.len(), examples(.0))]
    SilentStrangers(Vec<String>),
    /// Filters have made strangers of more subjects than were asked for.
    #[error("some probes have no gallery image of their own subject; they count in `stranger_probes`, not in `probes`")]
    UnmatedProbes,
    /// These samples neither train nor enrol, since each is the twin of one that does.
    #[error(
        "training samples that repeat an earlier one in one view are left out of training and the gallery: {}",
        examples(.0)
    )]
    TwinsLeftOut(Vec<String>),
    /// Each of these pairs of names is a probe and a known sample with the same row of features.
    #[error(
        "in one view, some probes have exactly the features of a gallery or training sample: {}",
        examples(&.0.iter().map(|names| names.join(" = ")).collect_vec())
    )]
    SharedFeatures(Vec<[String; 2]>),
}
