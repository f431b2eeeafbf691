use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::job::{Job, show};
use super::options::{Options, Overrides};
use crate::problem::{refuse, tell, usage};
use crate::sweep::Sweep;
use crate::sweep::folder::{self, ResultFolder};
use crate::sweep::shard::{self, Receipt, Shard};
use crate::sweep::store::{self, Entry, Store};

#[derive(clap::Args)]
pub struct Args {
    spec: PathBuf,
    /// Where shards wrote, if not in the spec's own result folder: their --out, or their result folder
    #[arg(value_name = "FOLDER")]
    folders: Vec<PathBuf>,
    #[command(flatten)]
    overrides: Overrides,
}

/// Brings a run into `own` from the other stores, and says whether it is there now.
fn collect(key: &str, own: &Store, others: &[(PathBuf, Store)]) -> Result<bool> {
    if own.has_finished(key) {
        return Ok(true);
    }
    let found = others.iter().filter_map(|(_, store)| Some((store, store.get(key).ok()?)));
    let Some((store, entry)) = found.min_by_key(|(_, entry)| matches!(entry, Entry::Failed(_))) else {
        return Ok(own.get(key).is_ok());
    };
    if let Entry::Finished(record) = &entry {
        own.put_listing(&record.listing, &store.listing(&record.listing)?)?;
    }
    own.put(key, &entry).map(|()| true)
}

/// Why runs are missing, and which of the named folders hold nothing of this sweep.
fn problems(sweep: &Sweep, present: &[bool], own: &ResultFolder, others: &[(PathBuf, Store)]) -> Result<Vec<String>> {
    let expected = Receipt::new(sweep, Shard { index: 1, count: 1 })?;
    let foreign = |path: &PathBuf, receipt: &Receipt| {
        Some(format!("shard {} in {} comes from {}", receipt.shard, path.display(), receipt.mismatch(&expected)?))
    };
    let (mut problems, mut receipts) = (Vec::new(), Receipt::all_in(&own.store));
    if present.contains(&false) {
        problems.extend(receipts.iter().filter_map(|receipt| foreign(&own.path, receipt)));
    }
    for (path, store) in others {
        let found = Receipt::all_in(store);
        if present.contains(&false) || found.iter().all(|receipt| receipt.mismatch(&expected).is_some()) {
            problems.extend(found.iter().filter_map(|receipt| foreign(path, receipt)));
        }
        if found.is_empty() && !sweep.keys.iter().any(|key| store.get(key).is_ok()) {
            problems.push(format!("{} holds no run of this spec, on this data, from this build", path.display()));
        }
        receipts.extend(found);
    }
    let latest = receipts.iter().rfind(|receipt| receipt.mismatch(&expected).is_none()).or(receipts.last());
    match latest.map(|receipt| receipt.shard.count) {
        Some(count) => {
            let lacking = shard::assign(sweep.plan, count)
                .into_iter()
                .zip(present)
                .filter(|(_, present)| !**present)
                .map(|(index, _)| index)
                .counts();
            let missing = |(index, runs)| {
                format!(
                    "shard {0} is missing (runs: {runs}); compute it with `xp run --shard {0}`",
                    Shard { index, count }
                )
            };
            problems.extend(lacking.into_iter().sorted().map(missing));
        }
        None if present.contains(&false) => {
            problems.push(format!("no finished shard is in {}; all are missing", own.path.display()))
        }
        None => {}
    }
    Ok(problems)
}

impl Args {
    pub fn run(self, options: &Options) -> Result<()> {
        let (plan, data) = (self.overrides.plan(&self.spec)?, options.data());
        let open = |given: &PathBuf| {
            let places = [given.clone(), given.join(plan.spec.stem()), folder::locate(&plan.spec, Some(given))];
            let path = places
                .into_iter()
                .rfind(|path| path.join(store::FOLDER).is_dir())
                .ok_or_else(|| usage!("{} holds no shard of {}", given.display(), self.spec.display()))?;
            Store::current(&path).map(|store| (path, store))
        };
        let (job, others): (_, Vec<_>) = (Job::new(&plan)?, self.folders.iter().map(open).try_collect()?);
        let sweep = job.check(&data, |_, _| Ok(()))?;
        let folder = ResultFolder::open(&plan.spec, options.out.as_deref(), false, &sweep.footprint)?;
        let present =
            sweep.keys.par_iter().map(|key| collect(key, &folder.store, &others)).collect::<Result<Vec<_>>>()?;
        refuse("the merge", &problems(&sweep, &present, &folder, &others)?)?;
        let written = job.merge(sweep, &folder)?;
        tell(format_args!("{} merged", plan.runs.len()));
        show(&written, &folder.path)
    }
}
