//! What happens at a threshold that was fixed beforehand, on other subjects.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::resamples::{Amounts, count_by_subject};
use super::{Estimate, Outcome, Rate, Resamples, Summary};
use crate::matching::Candidate;
use crate::ordering::evenly_spaced;
use crate::{Lack, Result};

const MAX_MATCHED: usize = 10;

/// The errors of one search.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    /// Whose threshold it was, from 0.
    pub fold: usize,
    /// Whether its own subject is enrolled, and was not accepted.
    pub is_rejected: bool,
    /// How many other subjects it was compared with.
    pub comparisons: u64,
    /// How many of those were accepted.
    pub false_matches: u64,
    /// Who they are; of more than ten, an even sample.
    pub matched: Vec<usize>,
}

impl Decision {
    pub(super) fn new(subject: usize, candidates: &[Candidate], threshold: f32, fold: usize) -> Self {
        let accepts = |candidate: &Candidate| candidate.distance <= threshold && candidate.distance < Candidate::FAILED;
        let others = || candidates.iter().filter(|candidate| candidate.subject != subject);
        let matched = others().filter(|other| accepts(other)).map(|other| other.subject).collect_vec();
        Self {
            fold,
            is_rejected: candidates.iter().any(|candidate| candidate.subject == subject && !accepts(candidate)),
            comparisons: others().count() as u64,
            false_matches: matched.len() as u64,
            matched: evenly_spaced(matched.len(), MAX_MATCHED).into_iter().map(|place| matched[place]).collect(),
        }
    }
}

/// One probe's part in a rate: so many of so many trials count.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Share {
    subject: usize,
    counted: u64,
    trials: u64,
}

fn ratio<'a>(shares: impl IntoIterator<Item = &'a Share>) -> f64 {
    let (counted, trials) = shares.into_iter().fold((0, 0), |sums, own| (sums.0 + own.counted, sums.1 + own.trials));
    counted as f64 / trials as f64
}

fn by_subject(shares: &[Share], amount: fn(&Share) -> u64) -> Amounts {
    let mut amounts = Amounts::new();
    shares.iter().for_each(|share| *amounts.entry(share.subject).or_default() += amount(share) as f32);
    amounts
}

impl Summary {
    fn decisions(&self) -> impl Iterator<Item = (&Outcome, &Decision)> {
        self.outcomes.iter().filter_map(|outcome| Some((outcome, outcome.decision.as_ref()?)))
    }

    /// One for each decision. For the HTER, they have both kinds of error.
    pub(super) fn shares(&self, rate: Rate) -> Result<Vec<Share>> {
        let share = |(outcome, decision): (&Outcome, &Decision)| {
            let (genuine, rejected) = (u64::from(outcome.own.is_some()), u64::from(decision.is_rejected));
            let (errors, all) = (rejected + decision.false_matches, genuine + decision.comparisons);
            let (counted, trials) = match rate {
                Rate::FalseMatch => (decision.false_matches, decision.comparisons),
                Rate::FalseNonMatch => (rejected, genuine),
                Rate::Accuracy => (all - errors, all),
                _ => (errors, all),
            };
            Share { subject: outcome.subject, counted, trials }
        };
        let shares = self.decisions().map(share).collect_vec();
        if shares.iter().all(|share| share.trials == 0) { Err(Lack::Decisions.into()) } else { Ok(shares) }
    }

    /// `rate` is one that [is decided](Rate::is_decided).
    pub(super) fn decided(&self, rate: Rate) -> Result<f64> {
        match rate {
            Rate::HalfTotalError => Ok((self.decided(Rate::FalseMatch)? + self.decided(Rate::FalseNonMatch)?) / 2.0),
            _ => Ok(ratio(&self.shares(rate)?)),
        }
    }

    /// The standard error of the mean of the folds' accuracies, as results on LFW give it.
    pub fn accuracy_standard_error(&self) -> Result<f64> {
        let by_fold =
            self.decisions().map(|(_, decision)| decision.fold).zip(self.shares(Rate::Accuracy)?).into_group_map();
        let accuracies =
            ndarray::Array1::from_iter(by_fold.iter().sorted_by_key(|(fold, _)| **fold).map(|(_, own)| ratio(own)));
        if accuracies.len() < 2 {
            return Err(Lack::Decisions.into());
        }
        Ok(accuracies.std(1.0) / (accuracies.len() as f64).sqrt())
    }

    /// The threshold stays where it is in every draw, so the interval is that of a system that is deployed with it.
    pub(super) fn estimate_decided(&self, rate: Rate, resamples: &Resamples) -> Result<Estimate> {
        if rate == Rate::HalfTotalError {
            let halves = [Rate::FalseMatch, Rate::FalseNonMatch].map(|half| self.estimate_decided(half, resamples));
            let halves = halves.into_iter().map_ok(|half| Estimate { rate, ..half }).collect::<Result<Vec<_>>>()?;
            return Estimate::mean(&halves);
        }
        let shares = self.shares(rate)?;
        let parties = self.decisions().flat_map(|(own, decision)| decision.matched.iter().chain([&own.subject]));
        parties.into_iter().try_for_each(|&subject| resamples.check_subject(subject))?;
        let (per_subject, trials) = (by_subject(&shares, |own| own.counted), by_subject(&shares, |own| own.trials));
        let (mut counted, total) = (resamples.sum(per_subject.clone()), resamples.sum(trials.clone()));
        if rate == Rate::FalseMatch {
            counted *= &self.weight_of_the_matched(resamples);
        }
        // The unseen subject errs with each of its probes, against one enrolled subject.
        let unseen = &resamples.unseen_subject * (shares.len() as f32 / trials.len() as f32);
        let (draws, with_unseen) = (&counted / &total, &total + &unseen);
        Ok(Estimate {
            rate,
            value: ratio(&shares),
            offset: 0.0,
            cautious: draws.clone(),
            draws,
            lowered: &counted / &with_unseen,
            raised: (counted + unseen) / with_unseen,
            per_subject: per_subject.into_iter().map(|(subject, count)| (subject, count.into())).collect(),
        })
    }

    /// A false match has two parties. This is the mean weight of the enrolled ones, over that of any subject.
    fn weight_of_the_matched(&self, resamples: &Resamples) -> super::resamples::Draws {
        let mut matched = Amounts::new();
        for (_, decision) in self.decisions() {
            let stands_for = decision.false_matches as f32 / decision.matched.len() as f32;
            decision.matched.iter().for_each(|&subject| *matched.entry(subject).or_default() += stands_for);
        }
        let everyone = match &self.impostors {
            Some(impostors) => count_by_subject(impostors.shares.iter().map(|share| share.subject)),
            None => count_by_subject(self.outcomes.iter().map(|outcome| outcome.subject)),
        };
        let mean = |amounts: &Amounts| resamples.mean(amounts.iter().map(|(&subject, &amount)| (subject, amount)));
        mean(&matched) / mean(&everyone.into_iter().filter(|&(subject, _)| subject < resamples.subjects()).collect())
    }
}
