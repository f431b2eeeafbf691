//! Inputs beyond these are refused before anything is allocated for them.

pub const SPEC_BYTES: u64 = 4 << 20;
/// Combinations in one spec, before runs that coincide are merged.
pub const RUNS: usize = 200_000;
/// Specs that are read through `extends` for the sake of one.
pub const EXTENDED_SPECS: usize = 1000;
/// Names in `views`.
pub const VIEWS: usize = 64;
pub const FOLDS: usize = 100;
/// Groups of probes that each get an EER of their own.
pub const EER_GROUPS: usize = 1000;
pub const SAMPLES: usize = 200_000;
/// The side of the largest square matrix: the fewer of a view's samples and features.
pub const MATRIX_SIDE: usize = 20_000;
/// Values in one matrix of features that is held whole.
pub const MATRIX_VALUES: usize = 1 << 30;
pub const IMAGE_PIXELS: usize = 128 << 20;
pub const IMAGE_BYTES: u64 = 512 << 20;
pub const MANIFEST_BYTES: u64 = 256 << 20;
pub const MATRIX_BYTES: u64 = 8 << 30;
pub const SERIES: usize = 60;
pub const PANELS: usize = 36;
/// Named places along one axis of a chart.
pub const CATEGORIES: usize = 200;
/// Cells of a table, or pairs of runs in a claim.
pub const CELLS: usize = 1_000_000;
pub const MODEL_BYTES: u64 = 2 << 30;
