//! Dividing a sweep between machines.

use std::cmp::Reverse;
use std::str::FromStr;

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Sweep;
use super::batches::group_by;
use super::store::{self, Store};
use crate::files;
use crate::spec::plan::Plan;

/// Share `index` of `count`, from 1.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let shard = text
            .split_once('/')
            .and_then(|(index, count)| Some(Self { index: index.parse().ok()?, count: count.parse().ok()? }));
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.index) && shard.count <= 10_000)
            .ok_or("expected K/N, with 1 <= K <= N <= 10000".into())
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// For each run, the shard that takes it, from 1. It depends on the spec alone.
pub fn assign(plan: &Plan, count: usize) -> Vec<usize> {
    // Runs are joined if they share a view's features.
    let mut root = Vec::from_iter(0..plan.runs.len());
    let find = |root: &mut Vec<usize>, mut run: usize| {
        while root[run] != run {
            root[run] = root[root[run]];
            run = root[run];
        }
        run
    };
    let mut first_user = std::collections::HashMap::new();
    for (index, run) in plan.runs.iter().enumerate() {
        for view in run.recipe.views.iter().map(|view| (&run.selection, &view.name, &view.source)) {
            let (own, earlier) = (find(&mut root, index), find(&mut root, *first_user.entry(view).or_insert(index)));
            root[own.max(earlier)] = own.min(earlier);
        }
    }
    let family = (0..plan.runs.len()).map(|run| find(&mut root, run)).collect_vec();

    // With too few families to go round, keep together what shares a PCA, and failing that, nothing.
    let all = || 0..plan.runs.len();
    let mut units = group_by(all(), |&run| family[run]);
    if units.len() < count {
        units = group_by(all(), |&run| (family[run], plan.runs[run].protocol.training()));
    }
    if units.len() < count && units.len() * 64 < plan.runs.len() {
        units = all().map(|run| vec![run]).collect();
    }
    let (mut loads, mut shards) = (vec![0; count], vec![0; plan.runs.len()]);
    for unit in units.into_iter().sorted_by_key(|unit| Reverse(unit.len())) {
        let lightest = loads.iter().position_min().unwrap_or(0);
        loads[lightest] += unit.len();
        unit.into_iter().for_each(|run| shards[run] = lightest + 1);
    }
    shards
}

/// Left by a shard when it ends, so that a merge can say where each share came from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub shard: Shard,
    pub spec: String,
    pub data: String,
    pub build: String,
}

impl Receipt {
    pub fn new(sweep: &Sweep, shard: Shard) -> Result<Self> {
        let spec = files::digest(sweep.plan.runs.iter().map(|run| &run.id).join(" "), 16);
        Ok(Self { shard, spec, data: files::digest(sweep.keys.join(" "), 16), build: crate::files::build()?.into() })
    }

    pub fn save(&self, store: &Store) -> Result<()> {
        files::create_folder(&store.shards())?;
        store.write_json(&store.shards().join(format!("{}-of-{}.json", self.shard.index, self.shard.count)), self)
    }

    /// The receipts in a store, the latest last.
    pub fn all_in(store: &Store) -> Vec<Self> {
        let entries = std::fs::read_dir(store.shards()).into_iter().flatten().flatten();
        let by_age = entries.sorted_by_key(|entry| entry.metadata().and_then(|metadata| metadata.modified()).ok());
        by_age.filter_map(|entry| store::read_json(&entry.path()).ok()).collect()
    }

    /// How this differs from the receipt that the same shard would leave now.
    pub fn mismatch(&self, expected: &Self) -> Option<&'static str> {
        let checks = [
            (self.spec != expected.spec, "another spec"),
            (self.data != expected.data, "another data set"),
            (self.build != expected.build, "another version or build of xp"),
        ];
        checks.into_iter().find(|check| check.0).map(|check| check.1)
    }
}
