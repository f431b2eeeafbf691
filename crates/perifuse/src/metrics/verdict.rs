//! Verdicts on "these runs beat those", from paired intervals.

use std::fmt;

use super::decision::Share;
use super::{Estimate, Interval, Rate, Resamples, Summary};
use crate::{Lack, Result};

/// What the data says of a claim.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// The margin's interval lies above zero.
    Supported,
    /// It holds zero.
    Undecided,
    /// Every probe fares the same on both sides.
    Identical,
    /// It lies below zero.
    Contradicted,
}

impl Verdict {
    /// From the best for a claim to the worst.
    pub const ALL: [Self; 4] = [Self::Supported, Self::Undecided, Self::Identical, Self::Contradicted];

    fn of(margin: Interval, is_identical: bool) -> Self {
        // A bound this near to zero is rounding noise of the draws, which have single precision.
        const NOISE: f64 = 1e-6;
        if is_identical {
            Self::Identical
        } else if margin.low > NOISE {
            Self::Supported
        } else if margin.high < -NOISE {
            Self::Contradicted
        } else {
            Self::Undecided
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// What a run's probes did for one rate. Two runs with the same trials are identical in it.
#[derive(Debug, Clone, PartialEq)]
enum Trials {
    Counted(Vec<bool>),
    /// For the EER: each genuine distance's place among the impostors'.
    Placed(Vec<u64>),
    Decided(Vec<Share>),
}

/// One side of a claim: a rate of one run, or its mean over runs that differ in their seeds.
#[derive(Debug, Clone)]
pub struct Side {
    estimate: Estimate,
    interval: Interval,
    trials: Vec<Trials>,
}

impl Side {
    /// The runs must probe the same subjects, and number them alike.
    pub fn new(runs: &[&Summary], rate: Rate, resamples: &Resamples) -> Result<Self> {
        let trials = |run: &&Summary| match rate {
            Rate::Eer => Ok(Trials::Placed(run.mated().map(|(_, own)| own.placement).collect())),
            _ if rate.is_decided() => run.shares(rate).map(Trials::Decided),
            _ => run.counted(rate).map(Trials::Counted),
        };
        let estimates = runs.iter().map(|run| run.estimate(rate, resamples)).collect::<Result<Vec<_>>>()?;
        let estimate = Estimate::mean(&estimates)?;
        Ok(Self { interval: estimate.interval(), estimate, trials: runs.iter().map(trials).collect::<Result<_>>()? })
    }

    /// The rate with its 95% interval.
    pub fn interval(&self) -> Interval {
        self.interval
    }
}

/// Two sides on the same subjects.
#[derive(Debug, Clone, Copy)]
pub struct Contest<'a> {
    /// The one that is claimed to be better: higher, or for an error rate, lower.
    pub better: &'a Side,
    /// The other.
    pub worse: &'a Side,
}

impl Contest<'_> {
    /// Positive where the claim is right. `above` is the probability beyond the upper bound.
    fn margin(self, above: f64) -> Result<Interval> {
        let (better, worse) = (&self.better.estimate, &self.worse.estimate);
        if better.rate.lower_is_better() {
            worse.minus(better, [0.025, above])
        } else {
            better.minus(worse, [0.025, above])
        }
    }
}

/// A margin with its 95% interval, which is positive where the claim is right, and the verdict on it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ruling {
    /// As a difference of fractions.
    pub margin: Interval,
    /// What follows from it.
    pub verdict: Verdict,
}

/// The rulings on a claim that must hold in each of several contests.
#[derive(Debug, Clone, PartialEq)]
pub struct Judgement {
    /// On the whole claim. Its margin is the smallest of the contests'.
    pub overall: Ruling,
    /// On each contest by itself.
    pub contests: Vec<Ruling>,
}

impl Judgement {
    /// Support needs every contest, so the lower bound needs no correction for their number. One
    /// contest suffices to contradict, so the upper bound is Bonferroni's.
    pub fn new(contests: &[Contest]) -> Result<Self> {
        if contests.is_empty() {
            return Err(Lack::Pairs.into());
        }
        let mut least = Interval { value: f64::INFINITY, low: f64::INFINITY, high: f64::INFINITY };
        let mut rulings = Vec::new();
        for contest in contests {
            let margin = contest.margin(0.025)?;
            least.value = least.value.min(margin.value);
            least.low = least.low.min(margin.low);
            least.high = least.high.min(contest.margin(0.025 / contests.len() as f64)?.high);
            rulings
                .push(Ruling { margin, verdict: Verdict::of(margin, contest.better.trials == contest.worse.trials) });
        }
        let is_identical = rulings.iter().all(|ruling| ruling.verdict == Verdict::Identical);
        Ok(Self { overall: Ruling { margin: least, verdict: Verdict::of(least, is_identical) }, contests: rulings })
    }
}
