//! Templates, the distances between them, and nearest-neighbour search (section V).

mod gallery;
mod imported;
mod logistic;
mod points;
pub(crate) mod scaling;
mod templates;
mod trials;

use serde::{Deserialize, Serialize};

pub use gallery::{Candidate, Gallery, Theta};
pub use imported::ImportedScores;
pub(crate) use points::{Joined, Points};
pub use templates::Templates;
pub(crate) use templates::{Evidence, Term};
pub use trials::{Trials, Weights};

use crate::subspace::Projection;

/// How two vectors are compared.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
pub enum Metric {
    /// The paper's (equation 8).
    #[default]
    Euclidean,
    /// One minus the cosine of the angle. A zero vector is at 1 from everything.
    Cosine,
    /// The sum of `(a - b)² / (a + b)` over raw histogram counts.
    ChiSquare,
}

/// How vectors are matched. The default is the paper's plain Euclidean distance.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
pub struct Matching {
    /// A map that is fitted on the training subjects, and applied first.
    pub projection: Option<Projection>,
    /// The distance.
    pub metric: Metric,
}

/// One view of some samples, after its reduction and its link.
#[derive(Debug, Clone)]
pub(crate) enum Encoding {
    Points(Points),
    Imported(ImportedScores),
}
