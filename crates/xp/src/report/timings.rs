//! Claims about speed.

use anyhow::Result;
use itertools::Itertools;
use perifuse::metrics::Verdict;

use super::frame::RunFrame;
use super::sheet::{Cells, Sheet};
use super::usable;
use crate::spec::outputs::{Stage, Timing};
use crate::spec::plan::Plan;
use crate::spec::select::Selector;
use crate::sweep::stopwatch::Stopwatch;
use crate::sweep::timings::{ROUNDS, Race, Times};

fn race<'a>(frame: &RunFrame<'a>, claim: &'a Timing) -> Result<Race<'a>> {
    let common = frame.filter(&claim.common)?;
    let only_run = |side: &Selector| -> Result<_> {
        let run = common.filter(side)?.runs()?.into_iter().exactly_one().ok().and_then(|run| frame.plan.runs.get(run));
        Ok(run.filter(|run| run.sources.is_empty() && !run.is_paired()))
    };
    match [only_run(&claim.sides[0])?, only_run(&claim.sides[1])?] {
        [Some(a), Some(b)] if a.id != b.id && a.selection == b.selection => Ok(Race { claim, runs: [a, b] }),
        _ => Err(claim.at.error("`faster` and `slower` must each select one run, on the same images, without `pairs`")),
    }
}

pub fn races<'a>(frame: &RunFrame<'a>) -> Result<Vec<Race<'a>>> {
    frame.plan.spec.timings.iter().map(|claim| usable(frame.plan, race(frame, claim))).flatten_ok().collect()
}

fn verdict([faster, slower]: &[Times; 2]) -> Verdict {
    let leads = |a: &Times, b: &Times| a.seconds[ROUNDS - 2] * 1.05 < b.seconds[1];
    if leads(faster, slower) {
        Verdict::Supported
    } else if leads(slower, faster) {
        Verdict::Contradicted
    } else {
        Verdict::Undecided
    }
}

/// The median times go to `stopwatch` too.
pub fn sheet(plan: &Plan, races: &[Race], times: &[[Times; 2]], stopwatch: &Stopwatch) -> Sheet {
    let mut shown = Cells::new(["claim", "verdict", "claimed faster", "claimed slower"]);
    for (Race { claim, runs }, times) in races.iter().zip(times) {
        let mut row = vec![claim.text.into(), verdict(times).to_string()];
        for (run, Times { seconds, probes }) in runs.iter().zip(times) {
            let median = seconds[ROUNDS / 2];
            stopwatch.add(&format!("{} ({})", claim.text, run.describe_for_reader()), *probes, median);
            row.push(match claim.stage {
                Stage::Total => format!("{:.1} ms in all", 1e3 * median),
                _ => format!("{:.1} µs a probe", 1e6 * median / *probes as f64),
            });
        }
        shown.rows.push(row);
    }
    let note = format!(
        "Medians of {ROUNDS} rounds on one thread. A verdict needs the three middle rounds of one side to be 5% under those of the other."
    );
    Sheet {
        title: "Timing claims, on this machine".into(),
        notes: vec![note],
        shown,
        word_columns: 2,
        synthetic: plan.is_synthetic(),
        ..Sheet::default()
    }
}
