//! The names of what is measured. `report::measures` computes them.

use std::fmt;

use anyhow::Result;
use perifuse::metrics::Rate;

use super::node::Node;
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

    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        let rank = name.strip_prefix("rank").and_then(|rank| rank.parse().ok()).filter(|&rank| rank > 0);
        rank.map(Self::Rank).or(Self::COLUMNS.into_iter().find(|measure| measure.to_string() == name))
    }

    pub fn read(node: &Node) -> Result<Self> {
        let name = node.text("a measure")?;
        Self::named(name).ok_or_else(|| {
            node.at
                .error(format_args!("unknown measure `{name}`{}", suggest(name, Self::COLUMNS.map(|m| m.to_string()))))
        })
    }

    /// A count has none.
    pub fn rate(self) -> Option<Rate> {
        match self {
            Self::Rank(rank) => Some(Rate::Rank(rank)),
            Self::Rank1Theta => Some(Rate::Rank1Theta),
            Self::Eer => Some(Rate::Eer),
            Self::Fnmr(at) => Some(Rate::Fnmr(Self::FALSE_MATCH_RATES[at])),
            Self::Dir(at) => Some(Rate::Dir(Self::FALSE_ALARM_RATES[at])),
            Self::Probes | Self::Correct | Self::StrangerProbes | Self::LeakedProbes | Self::FailedProbes => None,
        }
    }

    pub fn is_count(self) -> bool {
        self.rate().is_none()
    }

    /// The heading of an axis or a column.
    pub fn title(self) -> String {
        match self {
            Self::Rank(rank) => format!("Rank-{rank} rate (%)"),
            Self::Rank1Theta => "Rank-1 rate under theta (%)".into(),
            Self::Eer => "EER (%)".into(),
            Self::Fnmr(at) => format!("FNMR at {}% FMR (%)", 100.0 * Self::FALSE_MATCH_RATES[at]),
            Self::Dir(at) => format!("DIR at {}% false alarms (%)", 100.0 * Self::FALSE_ALARM_RATES[at]),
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
        }
    }
}
