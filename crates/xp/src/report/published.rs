//! Published values, and the runs that they stand beside.

use anyhow::Result;

use super::frame::RunFrame;
use crate::spec::outputs::Published;

/// A published value with its run, of which there is one for each seed.
pub struct Attached<'a> {
    pub entry: &'a Published,
    pub runs: Vec<usize>,
}

/// Refuses the runs that a value selects, unless they are one run under one or more seeds.
pub fn check(frame: &RunFrame, entry: &Published, runs: &[usize]) -> Result<()> {
    match frame.free_key(runs) {
        Some(key) => {
            Err(entry.at.error(format_args!("the published value fits runs that differ in `{key}`; give that too")))
        }
        None if runs.is_empty() => Err(entry.at.error("the published value fits no run")),
        None => Ok(()),
    }
}

/// The published values that have a run. Under `--set` some may have none.
pub fn attach<'a>(frame: &RunFrame<'a>) -> Vec<Attached<'a>> {
    let attach = |entry: &'a Published| -> Result<_> {
        let runs = frame.filter(&entry.selector)?.runs()?;
        check(frame, entry, &runs).map(|()| Attached { entry, runs })
    };
    frame.plan.spec.published.iter().flat_map(attach).collect()
}
