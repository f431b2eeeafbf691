//! Published values, and the runs that they stand beside.

use anyhow::Result;
use itertools::Itertools;

use super::grid::free_key;
use crate::spec::outputs::Published;
use crate::spec::plan::{Member, Plan};

/// The run that a value belongs to, with one for each seed.
pub fn runs_of(plan: &Plan, members: &[Member], entry: &Published) -> Result<Vec<usize>> {
    entry.selector.check(plan)?;
    let runs = entry.selector.pick(plan, members).into_iter().map(|member| member.run).unique().collect_vec();
    match free_key(plan, &runs) {
        Some(key) => {
            Err(entry.at.error(format_args!("the published value fits runs that differ in `{key}`; give that too")))
        }
        None if runs.is_empty() => Err(entry.at.error("the published value fits no run")),
        None => Ok(runs),
    }
}

/// The published values that have a run among these members.
pub fn attach<'a>(plan: &'a Plan, members: &[Member]) -> Vec<(&'a Published, Vec<usize>)> {
    plan.spec.published.iter().filter_map(|entry| Some((entry, runs_of(plan, members, entry).ok()?))).collect()
}
