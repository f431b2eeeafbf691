//! What each rate becomes when its subjects are given random weights.
//!
//! A subject matters in three ways, and its one weight acts in all of them: its probes count
//! towards the rate, its gallery images take other people's probes, and its impostor comparisons
//! or false alarms place the threshold. Weighting both parties of a comparison is the product
//! bootstrap of Owen and Eckles (2012). It is applied here to first order, so that a few counts for
//! each subject stand in for all the comparisons.

use std::collections::BTreeMap;

use ndarray::Zip;

use super::alarms::Alarms;
use super::rates::NO_MATED_PROBES;
use super::resamples::{Amounts, Draws, TAIL_WIDENING, constant, count_by_subject};
use super::scores::allowed_count;
use super::{Estimate, ImpostorShare, Outcome, OwnSubject, Rate, Resamples, Summary};
use crate::Result;

/// A probe that is accepted in the draws whose limit is at least its level.
struct Trial {
    subject: usize,
    level: f32,
}

struct Bootstrap<'a> {
    summary: &'a Summary,
    resamples: &'a Resamples,
    /// The number of mated probes of each subject.
    probes: Amounts,
    /// Their weight in all.
    total: Draws,
    /// The weight of the probes of half an unseen subject.
    unseen: Draws,
}

impl Summary {
    /// A rate with its uncertainty. Subjects are numbered from 0, below the count of the resamples.
    pub fn estimate(&self, rate: Rate, resamples: &Resamples) -> Result<Estimate> {
        let value = self.value(rate)?;
        if rate.is_decided() {
            return self.estimate_decided(rate, resamples);
        }
        let bootstrap = Bootstrap::new(self, resamples)?;
        match rate {
            Rate::Rank(rank) => {
                let hits =
                    count_by_subject(self.mated().filter(|(_, own)| own.rank <= rank).map(|(hit, _)| hit.subject));
                let hits = resamples.sum(hits) - bootstrap.taken_by_rivals(|own| own.rank - 1 == rank);
                bootstrap.share(rate, value, &hits, &hits)
            }
            Rate::Rank1Theta => {
                let theta = self.need_theta()?.value;
                let rivals = bootstrap.taken_by_rivals(|own| own.rank == 2 && own.distance < theta);
                let hits = bootstrap.identified_within(&bootstrap.thetas()?) - rivals;
                bootstrap.share(rate, value, &hits, &hits)
            }
            Rate::Fnmr(false_match_rate) => {
                let rejected = &bootstrap.total - bootstrap.verified_at(false_match_rate)?;
                bootstrap.share(rate, value, &rejected, &rejected)
            }
            Rate::Dir(false_alarm_rate) => {
                let threshold = self.alarm_threshold(false_alarm_rate)?;
                let rivals = bootstrap.taken_by_rivals(|own| own.rank == 2 && own.distance <= threshold);
                let alarms = Alarms::new(self, resamples, false_alarm_rate);
                let (limits, stricter) = (alarms.thresholds(), alarms.thresholds_with_unseen_stranger());
                let [hits, fewest] = [limits, stricter].map(|limits| bootstrap.identified_within(&limits) - &rivals);
                bootstrap.share(rate, value, &hits, &fewest)
            }
            _ => bootstrap.equal_error(value),
        }
    }
}

impl<'a> Bootstrap<'a> {
    fn new(summary: &'a Summary, resamples: &'a Resamples) -> Result<Self> {
        let searched =
            summary.outcomes.iter().flat_map(|outcome| outcome.rivals.iter().copied().chain([outcome.subject]));
        let compared = summary.impostors.iter().flat_map(|impostors| &*impostors.shares).map(|share| share.subject);
        let widest = summary.theta.map(|theta| theta.subject);
        resamples.check_subject(searched.chain(compared).chain(widest).max().ok_or(NO_MATED_PROBES)?)?;
        let probes = count_by_subject(summary.mated().map(|(outcome, _)| outcome.subject));
        if probes.is_empty() {
            return Err(NO_MATED_PROBES);
        }
        let unseen = &resamples.unseen_subject * (probes.values().sum::<f32>() / probes.len() as f32);
        Ok(Self { summary, resamples, total: resamples.sum(probes.clone()), probes, unseen })
    }

    /// The estimate of a rate that is the weight of the `counted` probes over that of all.
    /// `fewest` stands for `counted` wherever a bound must not flatter the run.
    fn share(&self, rate: Rate, value: f64, counted: &Draws, fewest: &Draws) -> Result<Estimate> {
        let contributions = self.summary.counted(rate)?.into_iter().map(f64::from);
        let with_unseen = &self.total + &self.unseen;
        Ok(Estimate {
            rate,
            value,
            offset: 0.0,
            draws: counted / &self.total,
            cautious: fewest / &self.total,
            lowered: fewest / &with_unseen,
            raised: (counted + &self.unseen) / &with_unseen,
            per_subject: self.sum_by_subject(contributions),
        })
    }

    /// Adds up a value for each mated probe.
    fn sum_by_subject(&self, values: impl Iterator<Item = f64>) -> BTreeMap<usize, f64> {
        let mut sums = BTreeMap::new();
        for ((outcome, _), value) in self.summary.mated().zip(values) {
            *sums.entry(outcome.subject).or_default() += value;
        }
        sums
    }

    /// How many more probes are lost in each draw than in the run, through the weights of the
    /// subjects who were ranked before their own. Only a `near_miss`, which would count if any one
    /// of its rivals were not enrolled, depends on them.
    fn taken_by_rivals(&self, near_miss: impl Fn(OwnSubject) -> bool) -> Draws {
        let mut blame = Amounts::new();
        for (outcome, own) in self.summary.mated().filter(|&(_, own)| near_miss(own)) {
            let stands_for = (own.rank - 1) as f32 / outcome.rivals.len() as f32;
            outcome.rivals.iter().for_each(|&rival| *blame.entry(rival).or_default() += stands_for);
        }
        let usual_weight = &self.total / self.probes.values().sum::<f32>();
        let all_blame = blame.values().sum::<f32>();
        self.resamples.sum(blame) - usual_weight * all_blame
    }

    /// The weight of the trials that each draw's limit accepts.
    fn accepted(&self, trials: impl Iterator<Item = Trial>, limits: &Draws) -> Draws {
        let strictest = limits.fold(f32::INFINITY, |a, &b| a.min(b));
        let loosest = limits.fold(f32::NEG_INFINITY, |a, &b| a.max(b));
        // Most trials fare the same in every draw, and can be weighed a subject at a time.
        let (always, sometimes): (Vec<_>, Vec<_>) =
            trials.filter(|trial| trial.level <= loosest).partition(|trial| trial.level <= strictest);
        let mut sums = self.resamples.sum(count_by_subject(always.iter().map(|trial| trial.subject)));
        for Trial { subject, level } in sometimes {
            Zip::from(&mut sums).and(self.resamples.of(subject)).and(limits).for_each(|sum, &weight, &limit| {
                *sum += if level <= limit { weight } else { 0.0 };
            });
        }
        sums
    }

    /// The weight of the probes whose own subject is the nearest, and within each draw's distance.
    fn identified_within(&self, limits: &Draws) -> Draws {
        let identified = self.summary.mated().filter(|(_, own)| own.rank == 1);
        self.accepted(identified.map(|(outcome, own)| Trial { subject: outcome.subject, level: own.distance }), limits)
    }

    /// The largest distance that is under theta, in each draw.
    ///
    /// Theta is a maximum, which no reweighting can exceed. A maximum follows Gumbel's law, and so
    /// does minus the logarithm of a weight, so the widest subject's own weight moves theta both ways.
    fn thetas(&self) -> Result<Draws> {
        const MEAN_OF_GUMBEL: f32 = std::f32::consts::EULER_GAMMA;
        let theta = self.summary.need_theta()?;
        let spread = TAIL_WIDENING * theta.spread;
        let moved = |weight: f32| (theta.value + spread * (weight.ln() + MEAN_OF_GUMBEL)).next_down();
        Ok(self.resamples.of(theta.subject).mapv(moved))
    }

    /// The factor by which the false-match rate at a fixed threshold changes in each draw.
    fn false_match_factors(&self, matches: impl Fn(&ImpostorShare) -> u64) -> Result<Draws> {
        let shares = &self.summary.need_impostors()?.shares;
        let accepted = Vec::from_iter(shares.iter().map(|share| (share.subject, matches(share) as f32)));
        let among_accepted = self.resamples.mean(accepted.into_iter());
        let among_all = self.resamples.mean(shares.iter().map(|share| (share.subject, share.comparisons as f32)));
        // A comparison has two parties, and its weight is the product of theirs.
        Ok((among_accepted / among_all).pow2())
    }

    /// The weight of the genuine comparisons that are accepted, when each draw sets its own threshold.
    fn verified_at(&self, false_match_rate: f64) -> Result<Draws> {
        let impostors = self.summary.need_impostors()?;
        let point = impostors.point_at(false_match_rate)?;
        let factors = self.false_match_factors(|share| share.matches_at_points.get(point).copied().unwrap_or(0))?;
        // Levels and limits are both counted in impostor distances, from the nearest.
        let allowed = allowed_count(false_match_rate, impostors.count) as f32;
        let trial = |(outcome, own): (&Outcome, OwnSubject)| {
            let between_impostors = own.placement as f32 + 0.5;
            let is_accepted = own.distance <= impostors.points[point].threshold;
            // Ties must not put a comparison on the other side of the run's own threshold.
            let level = if is_accepted { between_impostors.min(allowed) } else { between_impostors.max(allowed + 0.5) };
            Trial { subject: outcome.subject, level }
        };
        Ok(self.accepted(self.summary.mated().map(trial), &(allowed / factors)))
    }

    /// Rejects the worst genuine comparisons one by one, until their share meets the false-match
    /// rate at which they would be accepted.
    fn equal_error(&self, value: f64) -> Result<Estimate> {
        let count = self.summary.need_impostors()?.count as f32;
        let factors = self.false_match_factors(|share| share.matches_at_eer)?;
        let trial = |(outcome, own): (&Outcome, OwnSubject)| Trial {
            subject: outcome.subject,
            level: own.placement as f32 / count,
        };
        let mut trials = Vec::from_iter(self.summary.mated().map(trial));
        trials.sort_by(|a, b| b.level.total_cmp(&a.level));

        let with_unseen = &self.total + &self.unseen;
        let (mut rejected, mut crossing) = (constant(0.0), 0.0f32);
        let (mut draws, mut lowered, mut raised) = (constant(0.0), constant(0.0), &self.unseen / &with_unseen);
        for (index, trial) in trials.iter().enumerate() {
            let false_match = &factors * trial.level;
            if trial.level <= crossing && lowered.iter().zip(&false_match).all(|(rate, bound)| rate >= bound) {
                break;
            }
            crossing = crossing.max(trial.level.min((index + 1) as f32 / trials.len() as f32));
            rejected += &self.resamples.of(trial.subject);
            raise_to_crossing(&mut draws, &rejected, &self.total, &false_match);
            raise_to_crossing(&mut lowered, &rejected, &with_unseen, &false_match);
            raise_to_crossing(&mut raised, &(&rejected + &self.unseen), &with_unseen, &false_match);
        }
        // Only the comparisons that are rejected at the crossing bear on the rate.
        let errors =
            self.summary.mated().map(trial).map(|trial| if trial.level >= crossing { trial.level } else { 0.0 });
        let per_subject = self.sum_by_subject(errors.map(f64::from));
        let offset = value - f64::from(crossing);
        Ok(Estimate { rate: Rate::Eer, value, offset, cautious: draws.clone(), draws, lowered, raised, per_subject })
    }
}

/// The two error rates cross at the largest value that both reach at one threshold.
fn raise_to_crossing(crossing: &mut Draws, rejected: &Draws, total: &Draws, false_match: &Draws) {
    Zip::from(crossing).and(rejected).and(total).and(false_match).for_each(
        |crossing, &rejected, &total, &false_match| *crossing = crossing.max((rejected / total).min(false_match)),
    );
}
