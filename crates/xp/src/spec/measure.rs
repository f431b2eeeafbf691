//! The names of what is measured. `report::measures` computes them.

use std::fmt;

use anyhow::Result;
use perifuse::metrics::Rate;

use super::node::Node;
use super::run::{Division, Run};
use perifuse::wording::suggest;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Measure {
    Probes,
    Correct,
    Rank(usize),
    Rank1Theta,
    Eer,
    /// At a false-match rate of 1% (0) or 0.1% (1).
    Fnmr(usize),
    /// At a false-alarm rate of 10% (0) or 1% (1).
    Dir(usize),
    StrangerProbes,
    LeakedProbes,
    /// The probes that show no face, or whose subject's gallery images show none.
    FailedProbes,
    /// This and the next three are taken at the threshold of the development subjects.
    FalseMatch,
    FalseNonMatch,
    Hter,
    Accuracy,
    /// The standard error of the folds' accuracies.
    AccuracyError,
    /// Another measure, on the development subjects. Over several folds it is their mean.
    Dev(&'static Measure),
}

impl Measure {
    pub const FALSE_MATCH_RATES: [f64; 2] = [0.01, 0.001];
    pub const FALSE_ALARM_RATES: [f64; 2] = [0.1, 0.01];

    /// The columns of `runs.csv`.
    pub const COLUMNS: [Self; 14] = [
        Self::Probes,
        Self::Correct,
        Self::Rank(1),
        Self::Rank1Theta,
        Self::Eer,
        Self::Rank(5),
        Self::Rank(10),
        Self::Fnmr(0),
        Self::Fnmr(1),
        Self::Dir(0),
        Self::Dir(1),
        Self::StrangerProbes,
        Self::LeakedProbes,
        Self::FailedProbes,
    ];

    /// The columns that it has too, if some run has development subjects.
    pub const DEVELOPED: [Self; 8] = [
        Self::FalseMatch,
        Self::FalseNonMatch,
        Self::Hter,
        Self::Accuracy,
        Self::AccuracyError,
        Self::Dev(&Self::Rank(1)),
        Self::Dev(&Self::Eer),
        Self::Dev(&Self::Hter),
    ];

    fn listed() -> impl Iterator<Item = Self> + Clone {
        Self::COLUMNS.into_iter().chain(Self::DEVELOPED)
    }

    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        if let Some(inner) = name.strip_prefix("dev_").filter(|inner| !inner.starts_with("dev_")) {
            return Some(Self::named(inner)?.on_development());
        }
        let rank = name.strip_prefix("rank").and_then(|rank| rank.parse().ok()).filter(|&rank| rank > 0);
        rank.map(Self::Rank).or(Self::listed().find(|measure| measure.to_string() == name))
    }

    pub fn read(node: &Node) -> Result<Self> {
        let name = node.text("a measure")?;
        Self::named(name).ok_or_else(|| {
            node.at
                .error(format_args!("unknown measure `{name}`{}", suggest(name, Self::listed().map(|m| m.to_string()))))
        })
    }

    pub fn on_development(self) -> Self {
        Self::Dev(Box::leak(self.plain().into()))
    }

    /// What is measured, on whichever subjects.
    pub fn plain(self) -> Self {
        if let Self::Dev(&inner) = self { inner } else { self }
    }

    /// Why a run cannot have it, if it cannot.
    pub fn objection(self, run: &Run) -> Option<&'static str> {
        match self {
            Self::Accuracy | Self::AccuracyError if !run.is_paired() => Some("needs `pairs`"),
            Self::FalseMatch | Self::FalseNonMatch | Self::Hter | Self::Dev(_) if run.division == Division::None => {
                Some("needs development subjects; set `dev` or `folds`")
            }
            Self::Dev(inner) => inner.objection(run),
            _ if run.is_paired() && self.needs_gallery() => {
                Some("needs a gallery; with `pairs`, use `accuracy` or `eer`")
            }
            _ => None,
        }
    }

    pub fn needs_gallery(self) -> bool {
        matches!(self, Self::Rank(_) | Self::Rank1Theta | Self::Dir(_) | Self::StrangerProbes | Self::LeakedProbes)
    }

    /// A count has none, and neither has a standard error.
    pub fn rate(self) -> Option<Rate> {
        match self {
            Self::Rank(rank) => Some(Rate::Rank(rank)),
            Self::Rank1Theta => Some(Rate::Rank1Theta),
            Self::Eer => Some(Rate::Eer),
            Self::Fnmr(at) => Some(Rate::Fnmr(Self::FALSE_MATCH_RATES[at])),
            Self::Dir(at) => Some(Rate::Dir(Self::FALSE_ALARM_RATES[at])),
            Self::FalseMatch => Some(Rate::FalseMatch),
            Self::FalseNonMatch => Some(Rate::FalseNonMatch),
            Self::Hter => Some(Rate::HalfTotalError),
            Self::Accuracy => Some(Rate::Accuracy),
            Self::Dev(inner) => inner.rate(),
            _ => None,
        }
    }

    pub fn is_count(self) -> bool {
        self.rate().is_none() && self.plain() != Self::AccuracyError
    }

    /// The heading of an axis or a column.
    pub fn title(self) -> String {
        match self {
            Self::Rank(rank) => format!("Rank-{rank} rate (%)"),
            Self::Rank1Theta => "Rank-1 rate under theta (%)".into(),
            Self::Eer => "EER (%)".into(),
            Self::Fnmr(at) => format!("FNMR at {}% FMR (%)", 100.0 * Self::FALSE_MATCH_RATES[at]),
            Self::Dir(at) => format!("DIR at {}% false alarms (%)", 100.0 * Self::FALSE_ALARM_RATES[at]),
            Self::FalseMatch | Self::FalseNonMatch | Self::Hter => format!("{} (%)", self.to_string().to_uppercase()),
            Self::Accuracy => "Accuracy (%)".into(),
            Self::AccuracyError => "Standard error".into(),
            Self::Dev(inner) => format!("Development: {}", inner.title()),
            count => count.to_string().replace('_', " "),
        }
    }
}

impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Probes => f.write_str("probes"),
            Self::Correct => f.write_str("correct"),
            Self::Rank(rank) => write!(f, "rank{rank}"),
            Self::Rank1Theta => f.write_str("rank1_theta"),
            Self::Eer => f.write_str("eer"),
            Self::Fnmr(at) => write!(f, "fnmr_{}", 100.0 * Self::FALSE_MATCH_RATES[at]),
            Self::Dir(at) => write!(f, "dir_{}", 100.0 * Self::FALSE_ALARM_RATES[at]),
            Self::StrangerProbes => f.write_str("stranger_probes"),
            Self::LeakedProbes => f.write_str("leaked_probes"),
            Self::FailedProbes => f.write_str("failed_probes"),
            Self::FalseMatch => f.write_str("fmr"),
            Self::FalseNonMatch => f.write_str("fnmr"),
            Self::Hter => f.write_str("hter"),
            Self::Accuracy => f.write_str("accuracy"),
            Self::AccuracyError => f.write_str("accuracy_se"),
            Self::Dev(inner) => write!(f, "dev_{inner}"),
        }
    }
}
