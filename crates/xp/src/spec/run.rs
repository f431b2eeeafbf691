//! One run: what the stages are to do, and the parameter values that said so.

use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;
use perifuse::Recipe;
use perifuse::metrics::Criterion;
use perifuse::pipeline::{Cut, View};
use perifuse::protocol::Protocol;

use super::breakdown::Breakdown;
use super::key::{Key, Part};
use super::node::Text;
use super::parameters::Scope;
use crate::dataset::degrader::{Degrader, Purpose};
use crate::dataset::matrix::MatrixFile;
use crate::dataset::scores::ScoreFile;
use crate::dataset::{Look, Selection};

/// The files that a run's views read in place of images. Its recipe has them by their keys.
#[derive(Debug, Clone, Default)]
pub struct Sources {
    pub matrices: Vec<MatrixFile>,
    pub scores: Vec<ScoreFile>,
}

impl Sources {
    pub fn is_empty(&self) -> bool {
        self.matrices.is_empty() && self.scores.is_empty()
    }
}

/// How the subjects that choices are made on are kept apart from those that are evaluated.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Division {
    None,
    /// The value of `dev`: a count, or ids and ranges.
    Subjects(Text),
    /// The groups of a protocol folder.
    Given,
    Folds(usize),
    Pairs(PathBuf),
}

/// What stands for a value that each fold chooses for itself.
pub const CHOSEN: Text = "chosen";

/// A value that some part of a run used. A parameter that nothing used does not apply to the run.
#[derive(Debug, Clone, Copy)]
pub struct Used {
    pub key: Key,
    pub value: Text,
    pub is_default: bool,
    /// Whether it came from a setting with a prefix.
    pub narrowed: bool,
}

#[derive(Debug, Clone)]
pub struct Run {
    pub id: String,
    pub selection: Selection,
    pub protocol: Protocol,
    pub division: Division,
    /// What the threshold is set for, where there are development subjects.
    pub criterion: Criterion,
    /// What is done to the probes.
    pub degrader: Option<Degrader>,
    pub degrades_gallery: bool,
    /// Each makes a copy of every training sample.
    pub augmentation: Vec<Degrader>,
    /// Whether another run of its plan degrades the same probes, so that the two can share their work.
    pub is_beside_degraded: bool,
    /// The groups of probes that need an EER of their own, which the plan's tables decide.
    pub breakdowns: Arc<[Breakdown]>,
    pub recipe: Recipe,
    pub sources: Sources,
    /// Whether the spec itself sets `split`, and does not leave it to the data.
    pub states_split: bool,
    /// The same for `crop` or `eyes`.
    pub states_crop: bool,
    /// What the photos turned out to be, if it left both to them.
    pub look: Option<Look>,
    pub(super) used: Vec<Used>,
}

impl Run {
    /// The crops that its views read, each once.
    pub fn cuts(&self) -> Vec<Cut> {
        self.recipe.views.iter().filter_map(View::cut).unique().collect()
    }

    pub fn is_paired(&self) -> bool {
        matches!(self.division, Division::Pairs(_))
    }

    pub fn gallery_degrader(&self) -> Option<Degrader> {
        self.degrader
            .filter(|_| self.degrades_gallery)
            .map(|degrader| Degrader { purpose: Purpose::Enrolling, ..degrader })
    }

    /// What stands for this run and its like, of which one is chosen by its values for these keys.
    pub fn with_chosen(&self, keys: &[Key], id: String) -> Self {
        let mut used = self.used.clone();
        used.retain(|own| {
            !keys.iter().any(|key| key.parameter == own.key.parameter && key.part.contains(own.key.part))
        });
        used.extend(keys.iter().map(|&key| Used {
            key,
            value: CHOSEN,
            is_default: false,
            narrowed: key.part != Part::default(),
        }));
        Self { id, used, ..self.clone() }
    }

    /// Refuses a run that could not describe a new image.
    pub fn check_takes_images(&self) -> anyhow::Result<()> {
        if self.sources.is_empty() {
            return Ok(());
        }
        Err(crate::problem::usage!(
            "the spec takes `features` or `scores` from a file, so it cannot describe a new image"
        ))
    }

    fn reached_by(&self, key: Key) -> impl Iterator<Item = &Used> {
        self.used.iter().filter(move |used| used.key.parameter == key.parameter && key.part.contains(used.key.part))
    }

    pub fn uses(&self, key: Key) -> bool {
        self.reached_by(key).next().is_some()
    }

    /// What results show for a key: the value that the views in its reach share, else the one that
    /// no prefix narrowed.
    pub fn value(&self, key: Key) -> Option<Text> {
        let shared = self.reached_by(key).map(|used| used.value).all_equal_value().ok();
        shared.or_else(|| self.reached_by(key).find(|used| !used.narrowed).map(|used| used.value))
    }

    /// The values that are not defaults, keyed one way however the spec reached them.
    pub fn settings(&self) -> Vec<(Key, Text)> {
        let setting = |used: &Used| {
            let shared = used.key.parameter.scope != Scope::Own
                && self.used.iter().all(|other| other.key.parameter != used.key.parameter || other.value == used.value);
            (if shared { Key { part: Part::default(), ..used.key } } else { used.key }, used.value)
        };
        self.used
            .iter()
            .filter(|used| !used.is_default)
            .map(setting)
            .sorted_by_cached_key(|(key, _)| key.to_string())
            .dedup()
            .collect()
    }

    /// What the run's id is a hash of.
    pub fn describe(&self) -> String {
        self.spell(|_| true)
    }

    pub fn describe_without_seed(&self) -> String {
        self.spell(|key| !key.is_seed())
    }

    pub fn describe_for_reader(&self) -> String {
        Some(self.describe()).filter(|words| !words.is_empty()).unwrap_or("the defaults".into())
    }

    pub fn failure(&self, cause: &str) -> String {
        format!("run {} ({}) failed: {cause}", self.id, self.describe_for_reader())
    }

    fn spell(&self, wanted: fn(Key) -> bool) -> String {
        self.settings()
            .into_iter()
            .filter(|(key, _)| wanted(*key))
            .map(|(key, value)| format!("{key}={value}"))
            .join(" ")
    }
}
