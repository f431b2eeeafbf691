//! Which runs a claim sets against each other, and the verdict on it.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use itertools::Itertools;
use perifuse::metrics::{Contest, Judgement, Ruling, Side};
use rayon::prelude::*;

use super::frame::RunFrame;
use super::measures::{Divided, in_percent, side_of};
use super::results::Results;
use crate::limits::CELLS;
use crate::spec::breakdown::Breakdown;
use crate::spec::key::Key;
use crate::spec::measure::Measure;
use crate::spec::outputs::Claim;

/// Two runs that a claim compares. Each side has one for each seed.
#[derive(Clone)]
pub struct Pair {
    pub better: Vec<usize>,
    pub worse: Vec<usize>,
}

/// The runs that each side of a claim selects, by reading.
pub struct Contenders<'a> {
    frame: RunFrame<'a>,
    pub claim: &'a Claim,
    sides: [BTreeMap<usize, Vec<usize>>; 2],
}

impl<'a> Contenders<'a> {
    pub fn new(frame: &RunFrame<'a>, claim: &'a Claim) -> Result<Self> {
        let common = frame.filter(&claim.common)?;
        let [better, worse] = claim.sides.each_ref().map(|side| common.filter(side)?.runs_by_reading());
        Ok(Self { frame: frame.clone(), claim, sides: [better?, worse?] })
    }

    /// Every run of one side against every run of the other, except that what both sides sweep is
    /// compared like with like. A spec without `[readings]` has only reading 0.
    pub fn pairs(&self, reading: usize) -> Result<Vec<Pair>> {
        let (frame, claim) = (&self.frame, self.claim);
        let value = |runs: &[usize], key: Key| frame.run(runs[0]).value(key);
        let [better, worse] = self.sides.each_ref().map(|side| {
            let runs = side.get(&reading).into_iter().flatten().copied();
            runs.into_group_map_by(|&run| frame.run(run).describe_without_seed()).into_values().sorted().collect_vec()
        });
        if better.len().saturating_mul(worse.len()) > 25 * CELLS {
            let message =
                format!("the claim sets {} runs against {}, which is over the limit", better.len(), worse.len());
            return Err(claim.at.error(message));
        }
        let is_swept_by_both = |key: &Key| {
            let [own, others] =
                [&better, &worse].map(|side| side.iter().filter_map(|runs| value(runs, *key)).unique().collect_vec());
            !key.is_seed() && own.len() > 1 && others.len() > 1 && own.iter().any(|value| others.contains(value))
        };
        let shared = frame.plan.keys.iter().copied().filter(is_swept_by_both).collect_vec();
        let (mut pairs, has_two_groups) = (Vec::new(), !claim.breakdowns().iter().all_equal());
        for (better, worse) in better.iter().cartesian_product(&worse).filter(|(a, b)| a != b || has_two_groups) {
            if shared.iter().all(|&key| value(better, key).zip(value(worse, key)).is_none_or(|(a, b)| a == b)) {
                pairs.push(Pair { better: better.clone(), worse: worse.clone() });
            }
        }

        let differs = |key: &Key| pairs.iter().any(|pair| value(&pair.better, *key) != value(&pair.worse, *key));
        let cause = if better.is_empty() {
            "the claim cannot be judged: `better` selects no run".into()
        } else if worse.is_empty() {
            "the claim cannot be judged: `worse` selects no run".into()
        } else if pairs.is_empty() {
            "the claim cannot be judged: its sides have no two runs to compare".into()
        } else if let Some(cause) = pairs.iter().find_map(|pair| claim.measure.objection(frame.run(pair.better[0]))) {
            format!("the claim's `{}` {cause}", claim.measure)
        } else if let Some(key) =
            ["subjects", "unseen", "strangers", "synthetic.seed", "dev"].map(Key::of).into_iter().find(differs)
        {
            format!("a claim compares runs on the same subjects, but these differ in `{key}`")
        } else {
            return Ok(pairs);
        };
        Err(claim.at.error(cause))
    }
}

/// One pair's two rates, and the ruling on them, all in percent.
pub struct Comparison {
    pub pair: Pair,
    pub values: [f64; 2],
    pub ruling: Ruling,
}

/// The rulings on a claim, in points.
pub struct Outcome {
    pub overall: Ruling,
    pub comparisons: Vec<Comparison>,
}

/// A claim with its outcome, if it could be measured.
pub struct Judged<'a> {
    pub claim: &'a Claim,
    pub outcome: Option<Outcome>,
}

struct Contender {
    side: Side,
    subjects: Vec<String>,
}

impl Contender {
    fn load(results: &Results, runs: &[usize], probes: &Breakdown, measure: Measure) -> Result<Option<Self>> {
        let Some(runs) = results.all(runs)? else { return Ok(None) };
        let runs: Vec<_> = runs.into_iter().map(|run| Divided::new(run, probes).part(&[], measure)).try_collect()?;
        let subjects = runs[0].subjects().into_iter().map(String::from).collect();
        Ok(side_of(&runs, measure).map(|side| Self { side, subjects }))
    }
}

/// There is no outcome if a run failed, lacks the measure, or has too little data for it.
pub fn judge(results: &Results, claim: &Claim, pairs: &[Pair], measure: Measure) -> Result<Option<Outcome>> {
    let [of_better, of_worse] = &claim.breakdowns();
    let distinct =
        pairs.iter().flat_map(|pair| [(&pair.better, of_better), (&pair.worse, of_worse)]).unique().collect_vec();
    let loaded: Option<Vec<_>> = distinct
        .par_iter()
        .map(|(runs, probes)| Contender::load(results, runs, probes, measure))
        .collect::<Result<_>>()?;
    let Some(loaded) = loaded else { return Ok(None) };
    let contenders: HashMap<_, _> = distinct.into_iter().zip(loaded).collect();
    let mut contests = Vec::new();
    for pair in pairs {
        let (better, worse) = (&contenders[&(&pair.better, of_better)], &contenders[&(&pair.worse, of_worse)]);
        if better.subjects != worse.subjects {
            return Err(claim.at.error("a claim compares runs on the same subjects, but these probe different ones"));
        }
        contests.push(Contest { better: &better.side, worse: &worse.side });
    }
    let judgement = Judgement::new(&contests)?;
    let in_points = |ruling: Ruling| Ruling { margin: in_percent(ruling.margin), ..ruling };
    let comparisons = itertools::izip!(pairs, contests, judgement.contests).map(|(pair, contest, ruling)| Comparison {
        pair: pair.clone(),
        values: [contest.better, contest.worse].map(|side| 100.0 * side.interval().value),
        ruling: in_points(ruling),
    });
    Ok(Some(Outcome { overall: in_points(judgement.overall), comparisons: comparisons.collect() }))
}

/// Whether a margin favours the claim, whatever its interval.
pub fn is_ahead(ruling: &Ruling) -> bool {
    ruling.margin.value > 1e-9
}
