//! Checks of a split: whether probes have been seen before, and whether they can be recognised at all.

use std::collections::HashSet;

use itertools::Itertools;

use super::{Caveat, Problem, Problems, Roster, Split, Twins};

/// Whether a list of samples, which is in order, has this one.
fn has(samples: &[usize], sample: usize) -> bool {
    samples.binary_search(&sample).is_ok()
}

impl Split {
    /// Finds the probes that show the instant of a gallery or training image.
    pub(super) fn find_leaks(&mut self, roster: &Roster) {
        let Some(column) = roster.instant else { return };
        let moment = |sample: usize| roster.entries[sample].value(column);
        let instant = |sample: usize| (&roster.entries[sample].subject, moment(sample));
        let enrolled = (0..self.gallery.len()).into_group_map_by(|&image| instant(self.gallery[image]));
        let trained: HashSet<_> = self.training.iter().map(|&sample| instant(sample)).collect();
        let mut leaks_into_training = false;
        for (probe, &sample) in self.probes.iter().enumerate().filter(|&(_, &sample)| !moment(sample).is_empty()) {
            if enrolled.get(&instant(sample)).into_iter().flatten().any(|&image| self.allows(probe, image)) {
                self.leaked.push(sample);
            }
            leaks_into_training |= trained.contains(&instant(sample));
        }
        if !self.leaked.is_empty() {
            self.caveats.push(Caveat::LeakIntoGallery);
        } else if leaks_into_training {
            self.caveats.push(Caveat::LeakIntoTraining);
        }
    }

    /// `strangers` has the samples of each subject that the protocol keeps out of the gallery.
    pub(super) fn check_strangers(&mut self, roster: &Roster, strangers: &[&[usize]]) -> Result<(), Problem> {
        let subject = |sample: usize| &roster.entries[sample].subject;
        let silent = strangers.iter().filter(|samples| !samples.iter().any(|&sample| has(&self.probes, sample)));
        let silent = silent.map(|samples| subject(samples[0]).clone()).collect_vec();
        let probing_strangers = strangers.len() - silent.len();
        if !silent.is_empty() && probing_strangers == 0 {
            return Err(Problem::SilentStrangers(silent));
        } else if !silent.is_empty() {
            self.caveats.push(Caveat::SilentStrangers(silent));
        }

        let enrolled = (0..self.gallery.len()).into_group_map_by(|&image| subject(self.gallery[image]));
        let is_unmated = |&probe: &usize| {
            !enrolled.get(subject(self.probes[probe])).into_iter().flatten().any(|&image| self.allows(probe, image))
        };
        let unmated = (0..self.probes.len()).filter(is_unmated).map(|probe| subject(self.probes[probe])).collect_vec();
        if unmated.len() == self.probes.len() {
            return Err(Problem::NoMatedProbe);
        } else if unmated.iter().unique().count() > probing_strangers {
            self.caveats.push(Caveat::UnmatedProbes);
        }
        Ok(())
    }

    /// In a view with as many features as training samples, whitening puts each of those equally far
    /// out, except that two equal ones share their place nearer the middle. They would draw most probes.
    pub(super) fn train_on_one_of_twins(&mut self, roster: &Roster) {
        let is_wide = |twins: &&Twins| twins.features.is_none_or(|width| width + 2 >= self.training.len());
        let mut left_out = Vec::new();
        for twins in roster.twins.iter().filter(is_wide) {
            left_out.extend(twins.samples.iter().copied().filter(|&sample| has(&self.training, sample)).skip(1));
        }
        let left_out = left_out.into_iter().sorted().dedup().collect_vec();
        if !left_out.is_empty() {
            self.training.retain(|&sample| !has(&left_out, sample));
            self.gallery.retain(|&sample| !has(&left_out, sample));
            let names = left_out.iter().map(|&sample| roster.entries[sample].name.clone()).collect();
            self.caveats.push(Caveat::TwinsLeftOut(names));
        }
    }

    /// Refuses a probe that has an image of a training or gallery sample.
    pub(super) fn check_twins_among_probes(&mut self, roster: &Roster) -> Result<(), Problems> {
        let (mut problems, mut same_features) = (Vec::new(), Vec::new());
        let name = |sample: usize| roster.entries[sample].name.clone();
        for twins in &roster.twins {
            let is_known = |&&sample: &&usize| has(&self.training, sample) || has(&self.gallery, sample);
            let Some(&known) = twins.samples.iter().find(is_known) else { continue };
            for &sample in twins.samples.iter().filter(|&&sample| has(&self.probes, sample)) {
                match twins.features {
                    Some(_) => same_features.push([name(sample), name(known)]),
                    None => problems.push(Problem::SharedImage { sample, probe: name(sample), known: name(known) }),
                }
            }
        }
        if !same_features.is_empty() {
            self.caveats.push(Caveat::SharedFeatures(same_features));
        }
        Problems::refuse(problems)
    }
}
