//! From the searches of some probes to their record.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use perifuse::matching::{Candidate, Theta};
use perifuse::metrics::Tally;

use super::data::Data;
use super::record::{GroupRecord, Record};
use crate::limits::EER_GROUPS;
use crate::spec::measure::Measure;
use crate::spec::run::Run;

pub struct Collector<'a> {
    run: &'a Run,
    data: &'a Data,
    tally: Tally,
    probes: Vec<usize>,
    /// A group's EER needs its own impostor distances, and those are too many to store.
    groups: BTreeMap<String, Tally>,
    thresholds: Vec<f32>,
}

impl<'a> Collector<'a> {
    pub fn new(run: &'a Run, data: &'a Data) -> Self {
        Self { run, data, tally: Tally::default(), probes: Vec::new(), groups: BTreeMap::new(), thresholds: Vec::new() }
    }

    /// Starts a fold.
    pub fn decide_at(&mut self, threshold: f32) {
        self.tally.decide_at(threshold);
        self.thresholds.push(threshold);
    }

    pub fn add(&mut self, sample: usize, candidates: &[Candidate]) -> Result<()> {
        let subject = self.data.labels[sample];
        self.tally.add(subject, candidates)?;
        self.probes.push(sample);
        for breakdown in self.run.breakdowns.iter() {
            if let Some(group) = breakdown.group_of(|column| self.data.metadata(sample, column)) {
                self.groups.entry(breakdown.name_of(&group)).or_default().add(subject, candidates)?;
            }
        }
        if self.groups.len() > EER_GROUPS {
            bail!(
                "`eer` is asked for more groups of probes than the limit of {EER_GROUPS}; `fnmr` and `fmr` have no limit"
            );
        }
        Ok(())
    }

    pub fn finish(self, theta: Option<Theta>) -> Result<Record> {
        let mut record = Record::new(self.data, &self.probes, self.tally.finish(&Measure::FALSE_MATCH_RATES, theta)?);
        for (name, tally) in self.groups {
            record.groups.insert(name, GroupRecord::new(tally.finish(&Measure::FALSE_MATCH_RATES, None)?));
        }
        (record.thresholds, record.is_paired) = (self.thresholds, self.run.is_paired());
        Ok(record)
    }
}
