//! Every measure, from a run's record.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use anyhow::{Result, bail};
use itertools::Itertools;
use perifuse::metrics::{Decision, Estimate, Interval, Rate, Resamples, Side, Summary};

use crate::spec::breakdown::{Breakdown, Group};
use crate::spec::measure::Measure;
use crate::sweep::record::{Listing, Probe, Record};

/// Clones share the record.
#[derive(Clone)]
pub struct Measured {
    pub record: Arc<Record>,
    pub listing: Arc<Listing>,
    /// One for each fold.
    pub development: Vec<Measured>,
    /// A group of probes has an EER only if its own impostor distances were kept.
    lacks_eer: bool,
    summary: Arc<OnceLock<Summary>>,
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

/// A run's probes, in the groups of a breakdown.
pub struct Divided<'a> {
    whole: Measured,
    breakdown: &'a Breakdown,
    /// The places of each group's probes.
    pub groups: BTreeMap<Group, Vec<usize>>,
    development: Vec<Self>,
}

impl<'a> Divided<'a> {
    pub fn new(whole: Measured, breakdown: &'a Breakdown) -> Self {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (place, probe) in whole.record.probes.iter().enumerate().filter(|_| !breakdown.is_whole()) {
            let group = breakdown.group_of(|column| whole.listing.metadata(probe.sample, column));
            group.into_iter().for_each(|group| groups.entry(group).or_default().push(place));
        }
        let development = whole.development.iter().map(|fold| Self::new(fold.clone(), breakdown)).collect();
        Self { whole, breakdown, groups, development }
    }

    /// One group's probes, for one measure. Every threshold stays that of the whole run, except the EER's.
    pub fn part(&self, group: &[String], measure: Measure) -> Result<Measured> {
        let Self { whole: Measured { record, listing, .. }, breakdown, .. } = self;
        if breakdown.is_whole() {
            return Ok(self.whole.clone());
        }
        let (all, places) = (self.whole.summary(), self.groups.get(group).map_or(&[][..], Vec::as_slice));
        let mut outcomes = places.iter().map(|&place| all.outcomes[place].clone()).collect_vec();
        if matches!(measure, Measure::Dir(_)) {
            outcomes.retain(|outcome| outcome.own.is_some());
            outcomes.extend(all.strangers().cloned());
        }
        let mut summary = Summary { outcomes, impostors: all.impostors.clone(), theta: all.theta };
        let own = (measure == Measure::Eer).then(|| record.groups.get(&breakdown.name_of(group))).flatten();
        match own {
            Some(own) => record.give_own_impostors(own, &mut summary, listing),
            None if measure == Measure::Eer && !places.is_empty() && !record.is_mixed => {
                bail!("the stored runs were not asked for `eer` by these `probe.` columns; `xp run` computes it")
            }
            None => {}
        }
        let development = self.development.iter().filter(|_| measure != measure.plain());
        Ok(Measured {
            record: record.part(places).into(),
            listing: listing.clone(),
            development: development.map(|fold| fold.part(group, measure.plain())).try_collect()?,
            lacks_eer: own.is_none(),
            summary: Arc::new(summary.into()),
        })
    }
}

impl Measured {
    pub fn new(mut record: Record, listing: Arc<Listing>) -> Self {
        let development = record.development.drain(..).map(|fold| Self::new(fold, listing.clone())).collect();
        Self { record: record.into(), listing, development, lacks_eer: false, summary: Arc::default() }
    }

    /// The folds' probes as a run, each from the run that was chosen for it.
    pub fn of_folds(chosen: &[Self]) -> Self {
        let (records, listing) = (chosen.iter().map(|run| &*run.record).collect_vec(), &chosen[0].listing);
        let development = chosen.iter().enumerate().map(|(fold, run)| run.development[fold].clone()).collect();
        Self { development, ..Self::new(Record::of_folds(&records, listing), listing.clone()) }
    }

    /// The evaluation probes of one fold.
    pub fn fold(&self, fold: usize) -> Self {
        let Summary { outcomes, impostors, theta } = self.summary();
        let places = outcomes
            .iter()
            .positions(|outcome| outcome.decision.as_ref().is_some_and(|own| own.fold == fold))
            .collect_vec();
        let outcomes = places.iter().map(|&place| outcomes[place].clone()).collect();
        let summary = Arc::new(Summary { outcomes, impostors: impostors.clone(), theta: *theta }.into());
        Self {
            record: self.record.part(&places).into(),
            lacks_eer: self.development.len() > 1,
            summary,
            ..self.clone()
        }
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

    /// The measure's rate, if these probes can have it.
    fn rate(&self, measure: Measure) -> Option<Rate> {
        let is_lacking = match measure {
            Measure::Dev(_) => true,
            Measure::Eer => self.lacks_eer,
            Measure::Accuracy => !self.record.is_paired,
            Measure::Dir(_) if self.record.is_mixed => true,
            _ => self.record.is_paired && measure.needs_gallery(),
        };
        measure.rate().filter(|_| !is_lacking)
    }

    /// A count, or a rate in percent.
    pub fn value(&self, measure: Measure) -> Option<f64> {
        let (probes, is_paired) = (&self.record.probes, self.record.is_paired);
        let is_right = |decision: &&Decision| !decision.is_rejected && decision.false_matches == 0;
        let count = match measure {
            Measure::Dev(_) if self.development.is_empty() => return None,
            Measure::Dev(&inner) => {
                let sum = self.development.iter().map(|fold| fold.value(inner)).sum::<Option<f64>>()?;
                return Some(sum / self.development.len() as f64);
            }
            _ if is_paired && measure.needs_gallery() => return None,
            Measure::Probes if is_paired => probes.len(),
            Measure::Correct if is_paired && probes.iter().all(|probe| probe.decision.is_none()) => return None,
            Measure::Correct if is_paired => probes.iter().flat_map(|probe| &probe.decision).filter(is_right).count(),
            Measure::Probes => self.mated().count(),
            Measure::Correct => self.mated().filter(|probe| probe.rank == 1).count(),
            Measure::StrangerProbes => probes.len() - self.mated().count(),
            Measure::LeakedProbes => self.record.leaked.len(),
            Measure::FailedProbes => probes.iter().filter(|probe| probe.has_failed()).count(),
            Measure::AccuracyError => {
                return Some(100.0 * self.summary().accuracy_standard_error().ok().filter(|_| is_paired)?);
            }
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
    if let Measure::Dev(&inner) = measure {
        // The development subjects of several folds overlap, so their mean has no interval.
        let only = |run: &Measured| run.development.iter().exactly_one().ok().cloned();
        return side_of(&runs.iter().map(only).collect::<Option<Vec<_>>>()?, inner);
    }
    let rate = runs.iter().map(|run| run.resampled_rate(measure)).all_equal_value().ok()??;
    let subjects = runs.iter().map(|run| run.listing.subject_count()).max()?;
    let side = Side::new(&runs.iter().map(Measured::summary).collect_vec(), rate, &resamples(subjects)).ok();
    side.filter(|_| runs.len() == 1 || runs.iter().map(Measured::subjects).all_equal())
}
