//! Collecting searches in bounded memory. Verification uses one distance per probe and subject.

use std::collections::BTreeMap;

use super::scores::allowed_count;
use super::{Decision, ImpostorShare, Impostors, OperatingPoint, Outcome, OwnSubject, ScoreSet, Summary, Verification};
use crate::error::within;
use crate::matching::{Candidate, Theta};
use crate::ordering::sort_key;
use crate::{Error, Lack, Result};

/// Impostor distances wait until there are this many, since sorting them in costs a pass over the set.
const MAX_WAITING: usize = 1 << 24;
/// Of more impostor comparisons than twice this, only the nearest are remembered with their subjects.
/// Who makes the false matches at a looser threshold is then judged from those, which widens intervals a little.
const MAX_REMEMBERED: usize = 1 << 21;
const MAX_RIVALS: usize = 10;

/// One impostor comparison, by the probe's turn and the image's place in the gallery.
#[derive(Debug, Clone, Copy)]
struct Comparison {
    distance: f32,
    probe: u32,
    image: u32,
}

/// A probe or a gallery image, and the number of impostor comparisons that it is in.
#[derive(Debug, Clone, Copy, Default)]
struct Party {
    subject: usize,
    comparisons: u64,
}

/// Collects the searches of [`Gallery::search`](crate::matching::Gallery::search).
#[derive(Debug, Default)]
pub struct Tally {
    outcomes: Vec<Outcome>,
    impostor: ScoreSet,
    /// The sort keys of impostor distances that are not in the set yet.
    waiting: Vec<u32>,
    probes: Vec<Party>,
    images: Vec<Party>,
    remembered: Vec<Comparison>,
    /// Once some comparisons have been forgotten: the distance from which on they are.
    forgotten_from: Option<f32>,
    cutoff: Option<Cutoff>,
}

#[derive(Debug, Clone, Copy)]
struct Cutoff {
    threshold: f32,
    fold: usize,
}

/// The results of all probes.
#[derive(Debug, Clone, PartialEq)]
pub struct Evaluation {
    /// The rates, curves and intervals come from this.
    pub summary: Summary,
    /// Every genuine and impostor distance, if there are both.
    pub verification: Option<Verification>,
}

impl Tally {
    /// Searches that are added from now on also get a [`Decision`], which accepts distances up to `threshold`.
    /// Each call starts a new fold.
    pub fn decide_at(&mut self, threshold: f32) {
        self.cutoff = Some(Cutoff { threshold, fold: self.cutoff.map_or(0, |last| last.fold + 1) });
    }

    /// Adds the search for a probe of `subject`, which needs at least one candidate. Distances may
    /// be negative, as negated similarities are, but not NaN.
    pub fn add(&mut self, subject: usize, candidates: &[Candidate]) -> Result<()> {
        if let Some(place) = candidates.iter().position(|candidate| candidate.distance.is_nan()) {
            return Err(Error::NotFinite { row: self.outcomes.len() + 1, column: place + 1 });
        }
        let nearest = candidates.iter().copied().min_by(Candidate::order);
        let nearest = nearest.ok_or(Lack::Candidates)?;
        let decision =
            self.cutoff.map(|Cutoff { threshold, fold }| Decision::new(subject, candidates, threshold, fold));
        let mut outcome = Outcome { subject, nearest, own: None, rivals: Vec::new(), ties_won: 0, decision };
        let own = candidates.iter().find(|candidate| candidate.subject == subject);
        if own.is_some_and(|own| own.distance == Candidate::FAILED) {
            outcome.own = Some(OwnSubject { rank: OwnSubject::NO_RANK, distance: Candidate::FAILED, placement: 0 });
        } else if let Some(own) = own {
            let ahead = Vec::from_iter(candidates.iter().filter(|other| other.order(own).is_lt()));
            // Each probe starts its sample elsewhere, or the first subjects would be in every one.
            let kept = ahead.len().min(MAX_RIVALS);
            let sample = (0..kept).map(|index| (self.outcomes.len() + index * ahead.len() / kept) % ahead.len());
            outcome.rivals = sample.map(|place| ahead[place].subject).collect();
            outcome.own = Some(OwnSubject { rank: ahead.len() + 1, distance: own.distance, placement: 0 });
            outcome.ties_won =
                candidates.iter().filter(|other| other.distance == own.distance && other.image > own.image).count();
        }
        self.outcomes.push(outcome);
        self.add_impostors(subject, candidates);
        Ok(())
    }

    fn add_impostors(&mut self, subject: usize, candidates: &[Candidate]) {
        let probe = self.probes.len() as u32;
        let mut comparisons = 0;
        for other in candidates.iter().filter(|other| other.subject != subject) {
            if other.image >= self.images.len() {
                self.images.resize(other.image + 1, Party::default());
            }
            self.images[other.image].subject = other.subject;
            self.images[other.image].comparisons += 1;
            comparisons += 1;
            self.waiting.push(sort_key(other.distance));
            if self.forgotten_from.is_none_or(|limit| other.distance < limit) {
                self.remembered.push(Comparison { distance: other.distance, probe, image: other.image as u32 });
            }
        }
        self.probes.push(Party { subject, comparisons });
        if self.waiting.len() >= MAX_WAITING {
            self.impostor.absorb(&mut self.waiting);
        }
        if self.remembered.len() >= 2 * MAX_REMEMBERED {
            self.remembered.select_nth_unstable_by(MAX_REMEMBERED, |a, b| a.distance.total_cmp(&b.distance));
            self.forgotten_from = Some(self.remembered[MAX_REMEMBERED].distance);
            self.remembered.truncate(MAX_REMEMBERED);
        }
    }

    /// Ends the collection. [`Rate::Fnmr`](super::Rate::Fnmr) can then be had at these false-match rates.
    pub fn finish(mut self, false_match_rates: &[f64], theta: Option<Theta>) -> Result<Evaluation> {
        false_match_rates.iter().try_for_each(|&rate| within("a false-match rate", rate, 0.0..=1.0))?;
        self.impostor.absorb(&mut self.waiting);
        for own in self.outcomes.iter_mut().filter_map(|outcome| outcome.own.as_mut()) {
            own.placement = self.impostor.count_while(|distance| distance <= own.distance);
        }
        let genuine = ScoreSet::new(self.outcomes.iter().filter_map(|outcome| Some(outcome.own?.distance)))?;
        let verification = Verification::new(genuine, std::mem::take(&mut self.impostor));
        let impostors = verification.as_ref().map(|verification| self.impostors(verification, false_match_rates));
        Ok(Evaluation { summary: Summary { outcomes: self.outcomes, impostors, theta }, verification })
    }

    fn impostors(&self, verification: &Verification, false_match_rates: &[f64]) -> Impostors {
        let [_, distances] = verification.scores();
        let point = |&false_match_rate: &f64| OperatingPoint {
            false_match_rate,
            threshold: distances.threshold_for(false_match_rate).expect("there are impostor distances"),
        };
        let eer = verification.eer();
        let at_eer = self.false_matches(distances, eer);
        let at_points = Vec::from_iter(false_match_rates.iter().map(|&rate| self.false_matches(distances, rate)));
        let mut shares = BTreeMap::new();
        for (place, party) in self.probes.iter().chain(&self.images).enumerate() {
            if party.comparisons == 0 {
                continue;
            }
            let share = shares.entry(party.subject).or_insert_with(|| ImpostorShare {
                subject: party.subject,
                comparisons: 0,
                matches_at_eer: 0,
                matches_at_points: vec![0; at_points.len()],
            });
            share.comparisons += party.comparisons;
            share.matches_at_eer += at_eer[place];
            share.matches_at_points.iter_mut().zip(&at_points).for_each(|(sum, matches)| *sum += matches[place]);
        }
        Impostors {
            count: distances.count(),
            eer,
            points: false_match_rates.iter().map(point).collect(),
            shares: shares.into_values().collect(),
        }
    }

    /// For each probe and then each gallery image, how many of the nearest `share` of the impostor
    /// comparisons it is in. The very nearest comparison always counts.
    fn false_matches(&self, distances: &ScoreSet, share: f64) -> Vec<u64> {
        let last = allowed_count(share, distances.count()).clamp(1, distances.count()) - 1;
        let threshold = distances.nth(last).expect("that many distances exist");
        let mut matches = vec![0; self.probes.len() + self.images.len()];
        for comparison in self.remembered.iter().filter(|comparison| comparison.distance <= threshold) {
            matches[comparison.probe as usize] += 1;
            matches[self.probes.len() + comparison.image as usize] += 1;
        }
        matches
    }
}
