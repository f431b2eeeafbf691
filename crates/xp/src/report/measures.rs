//! Every measure, from a run's record.

use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use itertools::Itertools;
use perifuse::metrics::{Estimate, Interval, Rate, Resamples, Side, Summary};

use crate::spec::measure::Measure;
use crate::spec::node::Text;
use crate::sweep::record::{Listing, Probe, Record};

pub struct Measured {
    pub record: Record,
    pub listing: Arc<Listing>,
    is_whole: bool,
    summary: OnceLock<Summary>,
}

/// Weights for at least this many subjects. More subjects change nobody's weights, so one table serves all runs.
fn resamples(subjects: usize) -> Arc<Resamples> {
    static MADE: LazyLock<Mutex<Arc<Resamples>>> = LazyLock::new(|| Mutex::new(Resamples::new(0).into()));
    let mut made = MADE.lock().expect("no holder panics");
    if made.subjects() < subjects {
        *made = Resamples::new(subjects).into();
    }
    made.clone()
}

pub fn in_percent(Interval { value, low, high }: Interval) -> Interval {
    Interval { value: 100.0 * value, low: 100.0 * low, high: 100.0 * high }
}

/// That a probe has a value in a metadata column.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Condition {
    pub column: Text,
    pub value: String,
}

impl Condition {
    pub fn shown(&self) -> &str {
        if self.value.is_empty() { "(empty)" } else { &self.value }
    }
}

impl Measured {
    pub fn new(record: Record, listing: Arc<Listing>) -> Self {
        Self { record, listing, is_whole: true, summary: OnceLock::new() }
    }

    /// Only the probes with these values in these metadata columns. Thresholds stay the whole run's.
    pub fn within(mut self, conditions: &[Condition]) -> Self {
        let passes = |sample: usize| {
            conditions.iter().all(|Condition { column, value }| self.listing.metadata(sample, column) == Some(value))
        };
        self.record.probes.retain(|probe| passes(probe.sample));
        self.record.leaked.retain(|&sample| passes(sample));
        Self { is_whole: self.is_whole && conditions.is_empty(), summary: OnceLock::new(), ..self }
    }

    pub fn summary(&self) -> &Summary {
        self.summary.get_or_init(|| self.record.summary(&self.listing))
    }

    /// The probes whose subjects are enrolled.
    pub fn mated(&self) -> impl Iterator<Item = &Probe> + Clone {
        self.record.probes.iter().filter(|probe| probe.rank > 0)
    }

    /// The subjects of those probes.
    pub fn subjects(&self) -> Vec<&str> {
        self.mated().map(|probe| self.listing.subject(probe.sample)).dedup().sorted().dedup().collect()
    }

    /// The EER and the DIR find their thresholds among the probes, so a part of those has neither.
    fn rate(&self, measure: Measure) -> Option<Rate> {
        measure.rate().filter(|rate| self.is_whole || !matches!(rate, Rate::Eer | Rate::Dir(_)))
    }

    /// A count, or a rate in percent.
    pub fn value(&self, measure: Measure) -> Option<f64> {
        let count = match measure {
            Measure::Probes => self.mated().count(),
            Measure::Correct => self.mated().filter(|probe| probe.rank == 1).count(),
            Measure::StrangerProbes => self.record.probes.len() - self.mated().count(),
            Measure::LeakedProbes => self.record.leaked.len(),
            Measure::FailedProbes => self.record.probes.iter().filter(|probe| probe.has_failed()).count(),
            _ if self.lack_of_data(measure).is_some() => return None,
            rate => return Some(100.0 * self.summary().observed(self.rate(rate)?).ok()?),
        };
        Some(count as f64)
    }

    /// Why a rate is withheld, if the run has it but on too little data. A record of format 1 keeps
    /// all the values that it had.
    pub fn lack_of_data(&self, measure: Measure) -> Option<perifuse::Error> {
        let rate = self.rate(measure).filter(|_| !self.record.is_format_1())?;
        self.summary().check_support(rate).err().filter(|_| self.summary().observed(rate).is_ok())
    }

    /// The measure's rate, if its thresholds can be resampled. Format 1 kept too little for those of
    /// the FNMR and of theta, which these rates depend on most.
    fn resampled_rate(&self, measure: Measure) -> Option<Rate> {
        self.rate(measure)
            .filter(|rate| !(self.record.is_format_1() && matches!(rate, Rate::Fnmr(_) | Rate::Rank1Theta)))
    }

    pub fn estimate(&self, measure: Measure) -> Option<Estimate> {
        self.summary().estimate(self.resampled_rate(measure)?, &resamples(self.listing.subject_count())).ok()
    }
}

/// The mean over runs that differ in their seeds. There is none unless they probe the same subjects.
pub fn side_of(runs: &[Measured], measure: Measure) -> Option<Side> {
    let rate = runs.iter().map(|run| run.resampled_rate(measure)).all_equal_value().ok()??;
    let subjects = runs.iter().map(|run| run.listing.subject_count()).max()?;
    let side = Side::new(&runs.iter().map(Measured::summary).collect_vec(), rate, &resamples(subjects)).ok();
    side.filter(|_| runs.len() == 1 || runs.iter().map(Measured::subjects).all_equal())
}
