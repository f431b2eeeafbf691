//! Every measure, from a run's record.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use itertools::Itertools;
use perifuse::metrics::{Estimate, Interval, Resamples, ScoreSet, Trials};

use crate::dataset::number;
use crate::spec::measure::Measure;
use crate::spec::node::Text;
use crate::sweep::record::{Listing, Probe, Record};

pub struct Measured {
    pub record: Record,
    pub listing: Arc<Listing>,
    is_whole: bool,
}

fn resamples(subjects: usize) -> Arc<Resamples> {
    static MADE: LazyLock<Mutex<HashMap<usize, Arc<Resamples>>>> = LazyLock::new(Mutex::default);
    let mut made = MADE.lock().expect("no holder panics");
    if made.len() > 16 {
        made.clear();
    }
    made.entry(subjects).or_insert_with(|| Resamples::new(subjects).into()).clone()
}

pub fn in_percent(Interval { value, low, high }: Interval) -> Interval {
    Interval { value: 100.0 * value, low: 100.0 * low, high: 100.0 * high }
}

impl Measured {
    pub fn new(record: Record, listing: Arc<Listing>) -> Self {
        Self { record, listing, is_whole: true }
    }

    /// Only the probes with these values in these metadata columns. Thresholds stay the whole run's.
    pub fn within(mut self, conditions: &[(Text, String)]) -> Self {
        let passes = |sample: usize| {
            conditions.iter().all(|(column, value)| self.listing.metadata(sample, column) == Some(value))
        };
        self.record.probes.retain(|probe| passes(probe.sample));
        self.record.leaked.retain(|&sample| passes(sample));
        Self { is_whole: self.is_whole && conditions.is_empty(), ..self }
    }

    /// The probes whose subjects are enrolled.
    pub fn mated(&self) -> impl Iterator<Item = &Probe> + Clone {
        self.record.probes.iter().filter(|probe| probe.rank > 0)
    }

    /// The subjects that an interval resamples.
    pub fn subjects(&self) -> Vec<&str> {
        self.mated().map(|probe| self.listing.subject(probe.sample)).unique().sorted().collect()
    }

    /// Whether each mated probe counts towards a rate. The rate may not exist for this run.
    fn hits(&self, measure: Measure) -> Option<Vec<bool>> {
        let each = |hit: &dyn Fn(&Probe) -> bool| Some(self.mated().map(hit).collect());
        match measure {
            Measure::Rank(rank) => each(&|probe| probe.rank <= rank),
            Measure::Rank1Theta => {
                self.record.theta.and_then(|theta| each(&|probe| probe.rank == 1 && probe.distance < theta))
            }
            Measure::Fnmr(at) => self
                .record
                .impostors
                .as_ref()
                .and_then(|impostors| each(&|probe| probe.own_distance > impostors.thresholds[at])),
            Measure::Dir(at) if self.is_whole => {
                let strangers: ScoreSet =
                    self.record.probes.iter().filter(|probe| probe.rank == 0).map(|probe| probe.distance).collect();
                let threshold = strangers.threshold_for(Measure::FALSE_ALARM_RATES[at])?;
                each(&|probe| probe.rank == 1 && probe.distance <= threshold)
            }
            _ => None,
        }
    }

    /// A count, or a rate in percent.
    pub fn value(&self, measure: Measure) -> Option<f64> {
        let count = match measure {
            Measure::Probes => self.mated().count(),
            Measure::Correct => self.mated().filter(|probe| probe.rank == 1).count(),
            Measure::StrangerProbes => self.record.probes.len() - self.mated().count(),
            Measure::LeakedProbes => self.record.leaked.len(),
            Measure::Eer => return Some(100.0 * self.record.impostors.as_ref().filter(|_| self.is_whole)?.eer),
            rate => {
                let hits = self.hits(rate).filter(|hits| !hits.is_empty())?;
                return Some(100.0 * hits.iter().filter(|&&hit| hit).count() as f64 / hits.len() as f64);
            }
        };
        Some(count as f64)
    }

    pub fn trials(&self, measure: Measure) -> Option<Trials> {
        // Numbered by name, so that any two runs on the same subjects are resampled alike.
        let names = self.subjects();
        let subjects =
            number(names.iter().copied().chain(self.mated().map(|probe| self.listing.subject(probe.sample))))
                .into_iter()
                .skip(names.len());
        if measure != Measure::Eer {
            return Some(Trials::Hits(subjects.zip(self.hits(measure)?).collect()));
        }
        let impostors = self.record.impostors.as_ref().filter(|_| self.is_whole)?;
        Some(Trials::EqualError(
            impostors.eer,
            subjects.zip(self.mated().map(|probe| probe.placement as f64 / impostors.count as f64)).collect(),
        ))
    }

    pub fn estimate(&self, measure: Measure) -> Option<Estimate> {
        Estimate::new(&self.trials(measure)?, &resamples(self.subjects().len()))
    }
}

/// The mean over runs that differ in their seeds. There is none unless they probe the same subjects.
pub fn mean_estimate(runs: &[Measured], measure: Measure) -> Option<Estimate> {
    let estimates = runs.iter().map(|run| run.estimate(measure)).collect::<Option<Vec<_>>>()?;
    Estimate::mean(&estimates).filter(|_| runs.len() == 1 || runs.iter().map(Measured::subjects).all_equal())
}
