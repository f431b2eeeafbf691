//! What is kept of a run's searches, and the rates and curves that follow from it.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;

use super::scores::allowed_count;
use super::{Decision, ScoreSet};
use crate::matching::{Candidate, Theta};
use crate::{Conflict, Error, Lack, Result};

/// A share of probes or of comparisons, from 0 to 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Rate {
    /// The probes whose own subject is among this many nearest.
    Rank(usize),
    /// The probes whose own subject is the nearest, and nearer than the paper's theta.
    Rank1Theta,
    /// The equal error rate.
    Eer,
    /// The false non-match rate, at the loosest threshold whose false-match rate is at most this.
    Fnmr(f64),
    /// The detection and identification rate: the probes whose own subject is the nearest and is
    /// accepted, at the loosest threshold that accepts at most this share of the strangers' probes.
    Dir(f64),
    /// The impostor comparisons that a [fixed threshold](super::Tally::decide_at) accepts.
    FalseMatch,
    /// The genuine comparisons that it rejects.
    FalseNonMatch,
    /// The mean of those two.
    HalfTotalError,
    /// The comparisons of either kind that it gets right.
    Accuracy,
}

impl Rate {
    /// Whether it is an error rate.
    pub fn lower_is_better(self) -> bool {
        matches!(self, Self::Eer | Self::Fnmr(_) | Self::FalseMatch | Self::FalseNonMatch | Self::HalfTotalError)
    }

    /// Whether it is taken at a threshold that was fixed beforehand.
    pub fn is_decided(self) -> bool {
        matches!(self, Self::FalseMatch | Self::FalseNonMatch | Self::HalfTotalError | Self::Accuracy)
    }
}

/// How a probe's own subject fared in its search.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct OwnSubject {
    /// Its place among the enrolled subjects, from 1.
    pub rank: usize,
    /// The genuine distance.
    pub distance: f32,
    /// How many of the whole run's impostor distances are at most the genuine distance.
    pub placement: u64,
}

impl OwnSubject {
    /// The rank where the comparison [failed](Candidate::FAILED). It lies beyond every gallery.
    pub const NO_RANK: usize = u32::MAX as usize;
}

/// The result of one search.
#[derive(Debug, Clone, PartialEq)]
pub struct Outcome {
    /// Whose probe it is.
    pub subject: usize,
    /// The best match.
    pub nearest: Candidate,
    /// A stranger, who is not enrolled, has none.
    pub own: Option<OwnSubject>,
    /// The subjects that were ranked before the probe's own; of more than ten, an even sample.
    pub rivals: Vec<usize>,
    /// How many other subjects are exactly as near as the probe's own, and were ranked after it.
    pub ties_won: usize,
    /// Its errors at a fixed threshold, if there is one.
    pub decision: Option<Decision>,
}

/// The loosest threshold that keeps to a false-match rate.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct OperatingPoint {
    /// The rate that was asked for.
    pub false_match_rate: f64,
    /// A distance up to this is accepted.
    pub threshold: f32,
}

/// The impostor comparisons that one subject takes part in, as the probe or in the gallery.
#[derive(Debug, Clone, PartialEq)]
pub struct ImpostorShare {
    /// The subject's label.
    pub subject: usize,
    /// How many comparisons those are.
    pub comparisons: u64,
    /// How many of them are accepted at the equal error rate.
    pub matches_at_eer: u64,
    /// How many of them are accepted at each of [`Impostors::points`].
    pub matches_at_points: Vec<u64>,
}

/// What is kept of the comparisons of probes with other subjects than their own.
#[derive(Debug, Clone, PartialEq)]
pub struct Impostors {
    /// How many there are.
    pub count: u64,
    /// The equal error rate.
    pub eer: f64,
    /// The thresholds at which [`Rate::Fnmr`] can be had.
    pub points: Vec<OperatingPoint>,
    /// Who makes the false matches, which tells how much the thresholds depend on a few people.
    pub shares: Arc<[ImpostorShare]>,
}

impl Impostors {
    /// The place in `points` of a false-match rate.
    pub(super) fn point_at(&self, false_match_rate: f64) -> Result<usize> {
        let place = self.points.iter().position(|point| point.false_match_rate == false_match_rate);
        place.ok_or(Error::Conflict(Conflict::UnknownOperatingPoint))
    }
}

/// A share of the probes that grows in steps, as a rank or a false-match rate grows.
#[derive(Debug, Clone, PartialEq)]
pub struct StepCurve(Vec<f64>);

impl StepCurve {
    fn new(mut steps: Vec<f64>) -> Result<Self> {
        steps.sort_by(f64::total_cmp);
        if steps.is_empty() { Err(NO_MATED_PROBES) } else { Ok(Self(steps)) }
    }

    /// Where each probe is first counted, in rising order.
    pub fn steps(&self) -> &[f64] {
        &self.0
    }

    /// For a ROC curve, the rate at which the two errors cross. It needs no distances, so it serves
    /// probes that different recognizers have scored.
    pub fn crossing(&self) -> f64 {
        let count = self.0.len() as f64;
        self.0.iter().rev().zip(1..).map(|(&step, rejected)| step.min(f64::from(rejected) / count)).fold(0.0, f64::max)
    }

    /// The share of probes that are counted at `x`.
    pub fn at(&self, x: f64) -> f64 {
        // The slack keeps a step at exactly `x` from being lost to rounding.
        self.0.partition_point(|&step| step <= x * (1.0 + 1e-9)) as f64 / self.0.len() as f64
    }
}

pub(super) const NO_MATED_PROBES: Error = Error::Lacks(Lack::MatedProbes);

/// All that rates, curves and intervals need to know of a run.
#[derive(Debug, Clone, PartialEq)]
pub struct Summary {
    /// One for each probe.
    pub outcomes: Vec<Outcome>,
    /// There are none if only one subject is enrolled and nobody else probes.
    pub impostors: Option<Impostors>,
    /// From [`Gallery::theta_with_spread`](crate::matching::Gallery::theta_with_spread).
    pub theta: Option<Theta>,
}

impl Summary {
    /// The probes whose subjects are enrolled.
    pub fn mated(&self) -> impl Iterator<Item = (&Outcome, OwnSubject)> {
        self.outcomes.iter().filter_map(|outcome| Some((outcome, outcome.own?)))
    }

    /// The other probes.
    pub fn strangers(&self) -> impl Iterator<Item = &Outcome> {
        self.outcomes.iter().filter(|outcome| outcome.own.is_none())
    }

    /// The subject who is wrongly the nearest for over a quarter of the mated probes, among so many
    /// subjects that chance would not do that. A blank gallery image can, and so can too much whitening.
    pub fn magnet(&self) -> Option<&Candidate> {
        const ENOUGH_SUBJECTS: usize = 15;
        let wrong = self.mated().filter(|(_, own)| (2..OwnSubject::NO_RANK).contains(&own.rank));
        let wrong = wrong.map(|(outcome, _)| &outcome.nearest);
        let by_subject = wrong.into_group_map_by(|nearest| nearest.subject);
        let most = by_subject.into_values().max_by_key(|matches| (matches.len(), matches[0].subject))?;
        let subjects = self.mated().map(|(outcome, _)| outcome.subject).unique().count();
        (4 * most.len() > self.mated().count() && subjects >= ENOUGH_SUBJECTS).then_some(most[0])
    }

    pub(super) fn need_impostors(&self) -> Result<&Impostors> {
        self.impostors.as_ref().ok_or(Error::Lacks(Lack::Impostors))
    }

    pub(super) fn need_theta(&self) -> Result<Theta> {
        self.theta.ok_or(Error::Lacks(Lack::Theta))
    }

    /// The loosest threshold that accepts at most this share of the strangers' probes.
    pub(super) fn alarm_threshold(&self, false_alarm_rate: f64) -> Result<f32> {
        crate::error::within("the false-alarm rate", false_alarm_rate, 0.0..=1.0)?;
        let nearest = ScoreSet::new(self.strangers().map(|outcome| outcome.nearest.distance))?;
        nearest.threshold_for(false_alarm_rate).ok_or(Error::Lacks(Lack::Strangers))
    }

    /// A rate, unless the run lacks it or has [too little data](Self::check_support) for it.
    pub fn value(&self, rate: Rate) -> Result<f64> {
        let value = self.observed(rate)?;
        self.check_support(rate).map(|()| value)
    }

    /// A rate as other tools compute it, on however little data.
    pub fn observed(&self, rate: Rate) -> Result<f64> {
        if rate == Rate::Eer {
            return Ok(self.need_impostors()?.eer);
        } else if rate.is_decided() {
            return self.decided(rate);
        }
        let counted = self.counted(rate)?;
        Ok(counted.iter().filter(|&&counts| counts).count() as f64 / counted.len() as f64)
    }

    /// Whether each [mated](Self::mated) probe counts towards a rate. The EER and the decided rates are no such counts.
    pub fn counted(&self, rate: Rate) -> Result<Vec<bool>> {
        let own = Vec::from_iter(self.mated().map(|(_, own)| own));
        if own.is_empty() {
            return Err(NO_MATED_PROBES);
        }
        Ok(match rate {
            Rate::Rank(rank) => own.iter().map(|own| own.rank <= rank).collect(),
            Rate::Rank1Theta => {
                let theta = self.need_theta()?.value;
                own.iter().map(|own| own.rank == 1 && own.distance < theta).collect()
            }
            Rate::Fnmr(false_match_rate) => {
                let impostors = self.need_impostors()?;
                let threshold = impostors.points[impostors.point_at(false_match_rate)?].threshold;
                own.iter().map(|own| own.distance > threshold || own.rank == OwnSubject::NO_RANK).collect()
            }
            Rate::Dir(false_alarm_rate) => {
                let threshold = self.alarm_threshold(false_alarm_rate)?;
                own.iter().map(|own| own.rank == 1 && own.distance <= threshold).collect()
            }
            _ => return Err(Conflict::NotACount.into()),
        })
    }

    /// Refuses a rate whose threshold the data cannot place. A threshold for one error in N needs
    /// N trials. One person's trials are much alike, so they must also come from N / 4 different
    /// strangers, or pairs of subjects.
    pub fn check_support(&self, rate: Rate) -> Result<()> {
        match rate {
            Rate::Fnmr(false_match_rate) => {
                let impostors = self.need_impostors()?;
                let subjects = impostors.shares.len() as u64;
                let pairs = subjects * subjects.saturating_sub(1) / 2;
                at_least_one_error("impostor comparisons", impostors.count, false_match_rate)?;
                at_least_one_error("pairs of subjects", pairs, 4.0 * false_match_rate)
            }
            Rate::Dir(false_alarm_rate) => {
                let strangers = BTreeSet::from_iter(self.strangers().map(|outcome| outcome.subject));
                at_least_one_error("strangers", strangers.len() as u64, 4.0 * false_alarm_rate)?;
                at_least_one_error("probes of strangers", self.strangers().count() as u64, false_alarm_rate)
            }
            _ => Ok(()),
        }
    }

    /// The cumulative match characteristic: the rank-K rate against K.
    pub fn cmc(&self) -> Result<StepCurve> {
        StepCurve::new(self.mated().map(|(_, own)| own.rank as f64).collect())
    }

    /// The true match rate against the false-match rate. One less this is the DET curve.
    pub fn roc(&self) -> Result<StepCurve> {
        let count = self.need_impostors()?.count as f64;
        StepCurve::new(self.mated().map(|(_, own)| own.placement as f64 / count).collect())
    }
}

fn at_least_one_error(what: &'static str, found: u64, rate: f64) -> Result<()> {
    if allowed_count(rate, found) >= 1 {
        return Ok(());
    }
    Err(Error::TooFew { what, found, needed: (rate.recip() - 1e-9).ceil() as u64 })
}
