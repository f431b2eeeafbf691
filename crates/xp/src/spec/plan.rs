//! A spec's sweeps, multiplied out.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;

use super::Spec;
use super::effect::{Effects, Finding};
use super::key::{Key, Part};
use super::layer::Layer;
use super::node::{Origin, Text, keep};
use super::parameters::{self, Scope};
use super::resolve::{self, Catalogue, Shared};
use super::resolver::Resolver;
use super::run::Run;
use super::views;
use crate::limits::RUNS;
use crate::problem::{list, notice_at, usage};

/// A run as one sweep declares it. Sweeps that overlap share the run, each under its own label.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Member {
    pub run: usize,
    /// The sweep's place in the spec.
    pub sweep: usize,
    pub label: Option<Text>,
    pub condition: Option<Text>,
    pub level: Option<Text>,
    /// Which combination of `[readings]` it belongs to.
    pub reading: usize,
}

#[derive(Debug)]
pub struct Plan {
    pub spec: Spec,
    pub runs: Vec<Run>,
    pub members: Vec<Member>,
    /// The parameter columns of the results: every parameter, and each prefixed key that is set.
    pub keys: Vec<Key>,
    pub catalogue: Catalogue,
    /// The settings that do less than they seem to.
    pub findings: Vec<Finding>,
}

impl Plan {
    /// A plan that is to be run. A value that is tried, and would have no effect, is refused.
    pub fn new(spec: Spec) -> Result<Self> {
        let keys = spec.overrides.iter().filter_map(|argument| Key::parse(argument.split_once('=')?.0).ok());
        let arguments = keys.zip(&spec.overrides).unique_by(|(_, argument)| *argument);
        if let Some((key, argument)) = arguments.duplicates_by(|(key, _)| key.to_string()).next() {
            return Err(usage!(
                "--set {argument}: `{key}` is set twice; to try several values, give a list: {key}=[A,B]"
            ));
        }
        let plan = Self::as_stored(spec, Catalogue::new())?;
        let refused = plan.findings.iter().filter(|finding| finding.is_refused);
        let problems = refused.map(|finding| format!("{}: {}", finding.at, finding.message)).unique().collect_vec();
        if !problems.is_empty() {
            return Err(usage!("{}", list(&plan.spec.path.to_string_lossy(), &problems)));
        }
        plan.findings.iter().for_each(|finding| notice_at(finding.at, &finding.message));
        Ok(plan)
    }

    /// The plan of stored results, whatever its settings' effects. Data sets that `catalogue` does
    /// not know are looked at.
    pub fn as_stored(spec: Spec, catalogue: Catalogue) -> Result<Self> {
        let whole = Origin { file: keep(spec.path.to_string_lossy()), line: 1 };
        let sweeps = if spec.sweeps.is_empty() { &[Layer::default()][..] } else { &spec.sweeps };
        let layers = sweeps.iter().map(|sweep| spec.settings_of(sweep)).collect_vec();
        let count = layers
            .iter()
            .map(Layer::combinations)
            .fold(0, usize::saturating_add)
            .saturating_mul(spec.readings.combinations());
        if count > RUNS {
            let widest = spec.settings().max_by_key(|setting| setting.values.len()).map_or(whole, |setting| setting.at);
            return Err(widest.error(format_args!("the sweeps make {count} runs, over the limit of {RUNS}")));
        }

        let mut shared = Shared { may_look: catalogue.is_empty(), catalogue, ..Shared::default() };
        let (mut runs, mut members, mut by_id) = (Vec::new(), Vec::new(), HashMap::new());
        let mut effects = Effects::default();
        for (reading, read_as) in spec.readings.product().enumerate() {
            for (sweep, layer) in layers.iter().enumerate() {
                for mut choices in layer.product() {
                    // What a sweep sets is part of its question, and no reading changes it.
                    choices.extend(
                        read_as.iter().filter(|choice| layer.settings.iter().all(|setting| setting.key != choice.key)),
                    );
                    let mut values = Resolver::new(&choices, whole);
                    let run = resolve::run(&mut values, &mut shared)?;
                    choices.iter().zip(values.effects).for_each(|(&choice, effect)| effects.add(choice, effect));
                    let index = *by_id.entry(run.id.clone()).or_insert(runs.len());
                    if index == runs.len() {
                        runs.push(run);
                    }
                    let level =
                        choices.iter().find(|choice| Some(choice.key) == layer.level).map(|choice| choice.value);
                    members.push(Member {
                        run: index,
                        sweep,
                        label: layer.label,
                        condition: layer.condition,
                        level,
                        reading,
                    });
                }
            }
        }
        note_what_runs_share(&spec, &mut runs);
        let (mut findings, keys) = (effects.findings(&spec), columns_for(&spec));
        findings.extend(sweep_of_probes(&spec, &runs));
        Ok(Self {
            spec,
            runs,
            members: members.into_iter().unique().collect(),
            keys,
            catalogue: shared.catalogue,
            findings,
        })
    }

    /// The keys that the spec sets, and that take several values among these runs.
    pub fn varying<'a>(&self, runs: impl Iterator<Item = &'a Run> + Clone) -> Vec<Key> {
        let is_set = |key: &Key| self.spec.settings().any(|setting| setting.key == *key);
        self.keys
            .iter()
            .copied()
            .filter(|&key| is_set(&key) && !runs.clone().filter_map(|run| run.value(key)).all_equal())
            .collect()
    }

    /// A parameter, other than the seed, in which these runs differ.
    pub fn free_key(&self, runs: &[&Run]) -> Option<Key> {
        let differs = |key: &Key| !key.is_seed() && !runs.iter().map(|run| run.value(*key)).all_equal();
        if runs.len() < 2 {
            return None;
        }
        // One that takes several values says more than one that merely does not apply to some.
        self.varying(runs.iter().copied()).into_iter().chain(self.keys.iter().copied()).find(differs)
    }

    pub fn is_synthetic(&self) -> bool {
        self.catalogue.values().any(|contents| contents.synthetic)
    }
}

fn note_what_runs_share(spec: &Spec, runs: &mut [Run]) {
    let breakdowns: Arc<[_]> = spec.breakdowns_of_eer().into();
    let probes_of = |run: &Run| (run.selection.clone(), run.protocol.clone());
    let degraded: HashSet<_> = runs.iter().filter(|run| run.degrader.is_some()).map(probes_of).collect();
    for run in runs {
        run.breakdowns = breakdowns.clone();
        run.is_beside_degraded = !degraded.is_empty() && degraded.contains(&probes_of(run));
    }
}

/// Groups that are each measured as a run look fairer to each other than they would be in one system.
fn sweep_of_probes(spec: &Spec, runs: &[Run]) -> Option<Finding> {
    let key = Key::of("probe.where");
    let at = spec.settings().find(|setting| setting.key == key)?.at;
    let message = "each value of `probe.where` is a run with thresholds of its own; to compare groups at one threshold, \
        set `dev` or `folds`, and put a `probe.` column on an axis";
    (!runs.iter().filter_map(|run| run.value(key)).all_equal()).then(|| Finding {
        at,
        message: message.into(),
        is_refused: false,
    })
}

impl Spec {
    /// A sweep's own settings over all the defaults under it, except those that `[readings]` replace.
    fn settings_of(&self, sweep: &Layer) -> Layer {
        let mut defaults = Layer::of(sweep.inherited.clone()).under(&self.base);
        self.readings.settings.iter().for_each(|reading| defaults.remove(reading.key));
        defaults.under(sweep)
    }
}

/// Every parameter, with each prefixed form of it that the spec sets. One that needs a prefix stands for the usual views too.
fn columns_for(spec: &Spec) -> Vec<Key> {
    let mut keys = Vec::new();
    for parameter in parameters::all() {
        let usual = match parameter.scope {
            Scope::Own => views::USUAL.map(Part::of_view).to_vec(),
            _ => vec![Part::default()],
        };
        keys.extend(usual.iter().map(|&part| Key { parameter, part }));
        let set = spec.settings().map(|setting| setting.key);
        keys.extend(
            set.filter(|key| key.parameter == parameter && !usual.contains(&key.part))
                .sorted_by_key(Key::to_string)
                .dedup(),
        );
    }
    keys
}
