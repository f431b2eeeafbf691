//! The words that the runner's own parameters can be set to, each beside what it means.

use perifuse::fusion::{Cohort, Normalisation, Rule};
use perifuse::image::Resize;
use perifuse::matching::Metric;
use perifuse::parameters::Choices;
use perifuse::subspace::Scaling;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum SplitKind {
    First,
    Alternate,
    Random,
    Role,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum CropKind {
    Box,
    Aligned,
    None,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum EyesKind {
    Given,
    Corners,
    Detect,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ProjectionKind {
    None,
    Wccn,
    Lda,
}

pub const SPLITS: Choices<SplitKind, 4> = [
    ("first", SplitKind::First),
    ("alternate", SplitKind::Alternate),
    ("random", SplitKind::Random),
    ("role", SplitKind::Role),
];
pub const CROPS: Choices<CropKind, 3> =
    [("box", CropKind::Box), ("aligned", CropKind::Aligned), ("none", CropKind::None)];
pub const EYES: Choices<EyesKind, 3> =
    [("given", EyesKind::Given), ("corners", EyesKind::Corners), ("detect", EyesKind::Detect)];
pub const RESIZES: Choices<Resize, 3> =
    [("bicubic", Resize::Bicubic), ("bilinear", Resize::Bilinear), ("nearest", Resize::Nearest)];
pub const SCALINGS: Choices<Scaling, 2> =
    [("unit-variance", Scaling::UnitVariance), ("unit-length", Scaling::UnitLength)];
pub const NORMALISATIONS: Choices<Normalisation, 2> =
    [("z-score", Normalisation::ZScore), ("min-max", Normalisation::MinMax)];
pub const RULES: Choices<Rule, 3> = [("sum", Rule::Sum), ("logistic", Rule::Logistic), ("adaptive", Rule::Adaptive)];
/// Whether templates are averaged.
pub const TEMPLATES: Choices<bool, 2> = [("nearest", false), ("mean", true)];
pub const COHORTS: Choices<Cohort, 2> = [("training", Cohort::Training), ("gallery", Cohort::Gallery)];
pub const PROJECTIONS: Choices<ProjectionKind, 3> =
    [("none", ProjectionKind::None), ("wccn", ProjectionKind::Wccn), ("lda", ProjectionKind::Lda)];
pub const METRICS: Choices<Metric, 3> =
    [("euclidean", Metric::Euclidean), ("cosine", Metric::Cosine), ("chi-square", Metric::ChiSquare)];
