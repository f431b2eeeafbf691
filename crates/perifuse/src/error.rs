//! Why a stage refuses its input.

use std::ops::RangeInclusive;

use crate::image::Size;
use crate::parameters::Kind;
use crate::wording::suggest;

/// The result of any stage.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a stage refused its input.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A number lies outside its bounds.
    #[error("{name} must be from {min} to {max}, but is {value}")]
    OutOfRange {
        /// What the number is.
        name: &'static str,
        /// The lower bound.
        min: f64,
        /// The upper bound.
        max: f64,
        /// The number.
        value: f64,
    },
    /// A parameter was given a value of another kind.
    #[error("`{name}` {}", kind.objection(value))]
    BadValue {
        /// The parameter.
        name: &'static str,
        /// What it takes.
        kind: Kind,
        /// What it was given.
        value: String,
    },
    /// The extractor has no such parameter.
    #[error("unknown parameter `{name}`{}", suggest(name, known))]
    UnknownParameter {
        /// What was asked for.
        name: String,
        /// The parameters that it has.
        known: Vec<&'static str>,
    },
    /// No extractor is registered under this name.
    #[error("unknown extractor `{name}`{}", suggest(name, known))]
    UnknownExtractor {
        /// What was asked for.
        name: String,
        /// The names that are registered.
        known: Vec<&'static str>,
    },
    /// An extractor cannot be registered, since its name or a parameter's already means something else.
    #[error("the name `{0}` is taken")]
    NameTaken(&'static str),
    /// An extractor failed for a reason of its own, such as a file that it cannot read.
    #[error("{0}")]
    Extractor(String),
    /// Some bytes are not a saved recognizer that this version can read.
    #[error("{0}")]
    Unreadable(String),
    /// The samples do not have what a view reads.
    #[error("the samples have no {what} for the view `{view}`")]
    MissingInput {
        /// The view's name.
        view: String,
        /// The kind of input.
        what: &'static str,
    },
    /// Imported scores lack a comparison that a search needs.
    #[error("there is no score for sample {probe} against sample {reference}")]
    MissingComparison {
        /// The probe's place among the samples, from 0.
        probe: usize,
        /// That of the gallery sample.
        reference: usize,
    },
    /// There are more blocks than pixels.
    #[error("divisions {divisions} leave empty blocks in a map of {size} pixels")]
    TooManyDivisions {
        /// The blocks along each side.
        divisions: Size,
        /// The map that is divided.
        size: Size,
    },
    /// More components were asked for than exist.
    #[error("{name} is {requested}, but the training data has rank {rank}")]
    TooManyComponents {
        /// The setting.
        name: &'static str,
        /// Its value.
        requested: usize,
        /// The most that it can be.
        rank: usize,
    },
    /// Two counts that must agree do not.
    #[error("expected {expected} {what}, but found {found}")]
    Mismatch {
        /// What is counted.
        what: &'static str,
        /// How many there should be.
        expected: usize,
        /// How many there are.
        found: usize,
    },
    /// A value is infinite or not a number.
    #[error("row {row}, column {column} is not a finite number")]
    NotFinite {
        /// Counting from 1.
        row: usize,
        /// Counting from 1.
        column: usize,
    },
    /// Squares of such values, or distances in single precision, would overflow or vanish.
    #[error("the largest value is {largest:e} in size, and must be from 1e-30 to 1e30; rescale the values")]
    Magnitude {
        /// The largest absolute value.
        largest: f64,
    },
    /// Two training samples are all but the same in a view that is whitened.
    #[error(
        "training rows {first} and {second} have nearly the same features, and after whitening they would draw most probes; leave one out, or keep fewer components"
    )]
    NearlyEqual {
        /// One's place among the training samples, from 0.
        first: usize,
        /// The other's.
        second: usize,
    },
    /// The data is too small to place a threshold at the error rate that was asked for.
    #[error("there are {found} {what}, and it needs {needed}")]
    TooFew {
        /// What is counted.
        what: &'static str,
        /// How many there are.
        found: u64,
        /// How many it takes.
        needed: u64,
    },
    /// The input lacks something that the stage needs.
    #[error(transparent)]
    Lacks(#[from] Lack),
    /// The settings or inputs do not go together.
    #[error(transparent)]
    Conflict(#[from] Conflict),
    /// The named solver gave up.
    #[error("the {0} did not converge")]
    NoConvergence(&'static str),
}

/// What an input lacks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Lack {
    /// A saved recognizer has no calibration.
    #[error("no threshold was calibrated when it was fitted")]
    Calibration,
    /// Calibrating a threshold needs at least three enrolled subjects.
    #[error("calibrating a threshold needs at least three enrolled subjects")]
    ThreeEnrolledSubjects,
    /// Scaling scores over the gallery needs at least three enrolled subjects.
    #[error("scaling scores over the gallery needs at least three enrolled subjects")]
    Cohort,
    /// The adaptive rule needs at least three training subjects.
    #[error("the adaptive rule needs at least three training subjects")]
    TrainingCohort,
    /// There are no images.
    #[error("there are no images")]
    Images,
    /// The matrix of features is empty.
    #[error("the matrix of features is empty")]
    Features,
    /// Score-level fusion needs at least two training subjects.
    #[error("score-level fusion needs at least two training subjects")]
    SubjectsToScaleScores,
    /// The training samples of a view are all alike.
    #[error("the training samples of a view are all alike")]
    SpreadOfScores,
    /// The region has no area inside the image.
    #[error("the region has no area inside the image")]
    Area,
    /// The gallery is empty.
    #[error("the gallery is empty")]
    Gallery,
    /// There is no estimate to average.
    #[error("there is no estimate to average")]
    Estimates,
    /// There is no pair of runs to judge.
    #[error("there is no pair of runs to judge")]
    Pairs,
    /// No probe's subject is enrolled.
    #[error("no probe's subject is enrolled")]
    MatedProbes,
    /// There are no impostor comparisons.
    #[error("there are no impostor comparisons")]
    Impostors,
    /// Theta needs a subject with two gallery images.
    #[error("theta needs a subject with two gallery images")]
    Theta,
    /// No stranger probes.
    #[error("no stranger probes")]
    Strangers,
    /// A probe has no gallery image to be compared with.
    #[error("a probe has no gallery image to be compared with")]
    Candidates,
    /// The views are uncorrelated, so there is no axis that they share.
    #[error("the views are uncorrelated, so there is no axis that they share")]
    Correlation,
    /// There are no training samples.
    #[error("there are no training samples")]
    TrainingSamples,
    /// DCA needs at least two training subjects that differ.
    #[error("DCA needs at least two training subjects that differ")]
    SubjectsForDca,
    /// `projection` needs a subject with two training images.
    #[error("`projection` needs a subject with two training images")]
    RepeatedSubject,
    /// LDA needs at least two training subjects that differ.
    #[error("LDA needs at least two training subjects that differ")]
    SubjectsForLda,
    /// The training samples are all alike, so PCA finds no component.
    #[error("the training samples are all alike, so PCA finds no component")]
    Variance,
    /// PCA needs at least two training samples.
    #[error("PCA needs at least two training samples")]
    SamplesForPca,
    /// An aligned crop needs the positions of the eyes.
    #[error("an aligned crop needs the positions of the eyes")]
    Eyes,
    /// `eyes = "corners"` needs the four eye corners.
    #[error("`eyes = \"corners\"` needs the four eye corners")]
    EyeCorners,
    /// A box crop needs the face's landmarks.
    #[error("a box crop needs the face's landmarks")]
    Landmarks,
    /// There is no view to fuse.
    #[error("there is no view to fuse")]
    Views,
    /// CCA and DCA need at least two views.
    #[error("CCA and DCA need at least two views")]
    SecondView,
    /// No threshold was fixed, or it decided no such comparison.
    #[error("no threshold was fixed, or it decided no such comparison")]
    Decisions,
    /// Learning the views' weights needs genuine and impostor comparisons.
    #[error(
        "learning the views' weights needs genuine and impostor comparisons in which faces were found: of development subjects, or of two training subjects of whom one has several images"
    )]
    Trials,
    /// Every view has a `weight` of 0.
    #[error("every view has a `weight` of 0")]
    Weight,
}

/// What does not go together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Conflict {
    /// A saved recognizer would hold its crops.
    #[error("the features of `pixels` are the faces themselves, so a file would hold them; use another extractor")]
    SavedPixels,
    /// The two sets of features come from different extractors.
    #[error("the two sets of features come from different extractors")]
    OtherExtractor,
    /// A recognizer that was fitted through a closed cache serves only that cache's samples.
    #[error("a recognizer that was fitted through a closed cache serves only that cache's samples")]
    OutsideCache,
    /// Only the samples that a closed cache was told are known can train or enrol.
    #[error("only the samples that a closed cache was told are known can train or enrol")]
    NotKnown,
    /// The gallery or the templates come from another recognizer; enrol again with this one.
    #[error("the gallery or the templates come from another recognizer; enrol again with this one")]
    OtherFit,
    /// The chi-square metric needs raw counts.
    #[error("the chi-square metric needs raw counts")]
    ChiSquareWithoutCounts,
    /// This needs principal axes or whitened coordinates.
    #[error("this needs principal axes or whitened coordinates")]
    NotPrincipal,
    /// Only views that CCA or DCA has linked can be added.
    #[error("only views that CCA or DCA has linked can be added")]
    SumWithoutLink,
    /// Imported scores can be matched alone or fused with other scores, and nothing can be fitted on them.
    #[error("imported scores can be matched alone or fused with other scores, and nothing can be fitted on them")]
    ImportedScores,
    /// Imported scores do not compare training samples, so they must be scaled over the gallery.
    #[error("imported scores do not compare training samples, so they must be scaled over the gallery")]
    ImportedScoresInTraining,
    /// A view has its own weight, metric or projection only under score fusion.
    #[error("a view has its own weight, metric or projection only under score fusion")]
    OwnMatching,
    /// The eyes are swapped or coincide: the left eye is the one on the image's left, and coordinates are pixels, not
    /// fractions.
    #[error(
        "the eyes are swapped or coincide: the left eye is the one on the image's left, and coordinates are pixels, not fractions"
    )]
    SwappedEyes,
    /// The estimates are of different rates.
    #[error("the estimates are of different rates")]
    OtherRates,
    /// The estimates are on different subjects.
    #[error("the estimates are on different subjects")]
    OtherSubjects,
    /// The tally was not finished with this false-match rate.
    #[error("the tally was not finished with this false-match rate")]
    UnknownOperatingPoint,
    /// This rate is not a count of probes.
    #[error("this rate is not a count of probes")]
    NotACount,
    /// Counts cannot be averaged for the chi-square metric.
    #[error("templates cannot be averaged under the chi-square metric")]
    MeanOfCounts,
    /// Copies of the training samples teach the projection alone, so they need one.
    #[error("copies of the training samples teach the `projection` alone, so they need one")]
    CopiesWithoutProjection,
}

pub(crate) fn within(name: &'static str, value: f64, range: RangeInclusive<f64>) -> Result<()> {
    let (min, max) = (*range.start(), *range.end());
    range.contains(&value).then_some(()).ok_or(Error::OutOfRange { name, min, max, value })
}

pub(crate) fn same(what: &'static str, expected: usize, found: usize) -> Result<()> {
    (expected == found).then_some(()).ok_or(Error::Mismatch { what, expected, found })
}
