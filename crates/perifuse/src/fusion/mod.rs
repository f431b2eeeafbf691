//! From the views of a sample to what is matched (equations 6 and 7, and the controls).
//!
//! Three things are chosen apart: which views there are, how they are *linked*, and how they are
//! *combined*. A [`Method`] is the usual name for one pair of the last two.

mod combiner;

use serde::{Deserialize, Serialize};

pub(crate) use combiner::{Combiner, Encoded, Training};

pub use crate::matching::scaling::{Cohort, Normalisation, Rule, ScoreScaling};
use crate::parameters::Choices;
use crate::subspace::CcaSettings;

/// How the views of a channel are brought into one space.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Linking {
    /// Each view stays in its own.
    None,
    /// By canonical correlation analysis; beyond two views, by multiset CCA.
    Cca(CcaSettings),
    /// By discriminant correlation analysis.
    Dca,
}

/// How the views make one distance.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Combination {
    /// A channel's views are joined end to end. A single view is matched as it is.
    Concatenation,
    /// A channel's linked views are added.
    Sum,
    /// Each view is matched alone, and the distances are scaled, weighted and added.
    Scores(ScoreScaling),
}

/// A linking and a combination, by their usual name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Method {
    /// Canonical variates, concatenated (equation 6).
    Ffo1,
    /// Canonical variates, added (equation 7).
    #[default]
    Ffo2,
    /// The views, concatenated as they are.
    Concat,
    /// The variates of discriminant correlation analysis, concatenated.
    Dca,
    /// The same, added.
    DcaSum,
    /// Score-level fusion.
    Score,
}

impl Method {
    /// Every method, under the word that specs use for it.
    pub const NAMED: Choices<Self, 6> = [
        ("ffo2", Self::Ffo2),
        ("ffo1", Self::Ffo1),
        ("concat", Self::Concat),
        ("dca", Self::Dca),
        ("dca-sum", Self::DcaSum),
        ("score", Self::Score),
    ];

    /// Its linking, with default settings.
    pub fn linking(self) -> Linking {
        match self {
            Self::Ffo1 | Self::Ffo2 => Linking::Cca(CcaSettings::default()),
            Self::Dca | Self::DcaSum => Linking::Dca,
            Self::Concat | Self::Score => Linking::None,
        }
    }

    /// Its combination, with default settings.
    pub fn combination(self) -> Combination {
        match self {
            Self::Ffo1 | Self::Concat | Self::Dca => Combination::Concatenation,
            Self::Ffo2 | Self::DcaSum => Combination::Sum,
            Self::Score => Combination::Scores(ScoreScaling::default()),
        }
    }
}
