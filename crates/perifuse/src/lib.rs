//! Biometric recognition by fusing any number of views, after N. S. Lakshmiprabha, "Fusing Face and
//! Periocular biometrics using Canonical correlation analysis" (arXiv:1604.01683). Arrays in, arrays
//! out: this crate reads no files and prints nothing.
//!
//! | stage | module |
//! |---|---|
//! | regions of a face, crops, illumination | [`image`] |
//! | LBP, WD-LBP, Gabor, HOG, LPQ, and extractors of your own | [`features`], [`parameters`] |
//! | PCA, CCA, multiset CCA, DCA, LDA, within-class whitening | [`subspace`] |
//! | FFO1, FFO2, score-level fusion and the controls | [`fusion`] |
//! | templates, imported scores, nearest neighbour | [`matching`] |
//! | all of them together: fit, enrol, identify | [`pipeline`] |
//! | who trains, enrols and probes; leaks | [`protocol`] |
//! | error rates, curves, intervals and verdicts | [`metrics`] |
//!
//! Work runs on the current rayon pool, and no result depends on the number of threads. Recipes,
//! recognizers and galleries can be saved with serde.
//!
//! ```
#![doc = include_str!("../examples/identify.rs")]
//! ```

#![deny(missing_docs)]

mod error;
pub mod features;
mod fit_id;
pub mod fusion;
pub mod image;
mod linalg;
pub mod matching;
pub mod metrics;
mod ordering;
mod packed;
mod parallel;
pub mod parameters;
pub mod pipeline;
pub mod protocol;
mod simd;
pub mod subspace;
mod tail;
mod version;
pub mod wording;

pub use error::{Conflict, Error, Lack, Result};
pub use linalg::SOLVER;
pub use ndarray;
pub use pipeline::{Recipe, Recognizer, Sample};
