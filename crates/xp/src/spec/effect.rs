//! Whether each setting reaches the runs that it was written for.
//!
//! A value that is tried, with `--set` or in a sweep, is a question. If it changes nothing, the
//! results would answer that the parameter does not matter, so it is refused. A single value in
//! `[base]` is only a default for the sweeps, and gets a notice.

use super::Spec;
use super::key::Key;
use super::layer::{Choice, Setting};
use super::node::Origin;

/// What became of one value in one run.
#[derive(Debug, Clone, Copy, Default)]
pub struct Effect {
    /// Whether any part of the run used it.
    pub is_applied: bool,
    /// A setting with a narrower prefix that some part used in its place.
    pub hidden_by: Option<Choice>,
}

/// What became of one setting in all runs.
struct History {
    key: Key,
    at: Origin,
    is_applied: bool,
    /// A setting of the spec that hides it in some part of a run.
    partly_hidden_by: Option<Choice>,
    /// One that hides it in the whole of a run.
    wholly_hidden_by: Option<Choice>,
}

/// A setting that does less than it seems to.
#[derive(Debug)]
pub struct Finding {
    pub at: Origin,
    pub message: String,
    pub is_refused: bool,
}

#[derive(Default)]
pub struct Effects(Vec<History>);

impl Effects {
    pub fn add(&mut self, Choice { key, at, .. }: Choice, effect: Effect) {
        let place = self.0.iter().position(|history| history.key == key && history.at == at).unwrap_or_else(|| {
            self.0.push(History { key, at, is_applied: false, partly_hidden_by: None, wholly_hidden_by: None });
            self.0.len() - 1
        });
        let history = &mut self.0[place];
        history.is_applied |= effect.is_applied;
        // What `--set` hides, it is meant to.
        if let Some(hider) = effect.hidden_by.filter(|hider| !hider.at.is_argument()) {
            *(if effect.is_applied { &mut history.partly_hidden_by } else { &mut history.wholly_hidden_by }) =
                Some(hider);
        }
    }

    pub fn findings(&self, spec: &Spec) -> Vec<Finding> {
        let of_setting = |setting: &Setting| {
            // A setting that every sweep replaces has no history, and is a default that did its job.
            let history = self.0.iter().find(|history| history.key == setting.key && history.at == setting.at)?;
            if setting.at.is_argument() { history.of_argument() } else { history.of_spec(setting, spec) }
        };
        let overruled = spec.base.settings.iter().filter_map(|setting| self.overruled_by_parent(setting, spec));
        spec.settings().filter_map(of_setting).chain(overruled).collect()
    }

    /// A value in the spec's own base gives way to the sweeps of a spec that it extends, which its author may not have read.
    fn overruled_by_parent(&self, setting: &Setting, spec: &Spec) -> Option<Finding> {
        let is_own = |setting: &Setting| spec.path == std::path::Path::new(setting.at.file);
        let differs = |other: &&Setting| other.key == setting.key && other.values != setting.values && !is_own(other);
        let other = spec.sweeps.iter().flat_map(|sweep| &sweep.settings).find(differs).filter(|_| is_own(setting))?;
        let is_used = self.0.iter().any(|history| history.key == setting.key && history.at == setting.at);
        let message = format!("`{}` gives way to the sweep at {}; --set replaces it there too", setting.key, other.at);
        Some(Finding { at: setting.at, message, is_refused: !is_used })
    }
}

const ANY_DEPENDENCY: &str = "what it depends on";

/// What a parameter needs if it is to apply, where its name does not tell.
fn dependency(key: Key) -> &'static str {
    match key.parameter.name {
        "threshold" => "`dev`, `folds` or `pairs`",
        "score.rule" => "`method = \"score\"`",
        name if name.starts_with("augment.") => "a `projection`, and views that read images",
        _ => ANY_DEPENDENCY,
    }
}

impl History {
    fn finding(&self, message: String, is_refused: bool) -> Option<Finding> {
        Some(Finding { at: self.at, message, is_refused })
    }

    fn of_argument(&self) -> Option<Finding> {
        let key = self.key;
        match (self.wholly_hidden_by, self.partly_hidden_by) {
            (Some(Choice { key: hider, .. }), _) => self.finding(
                format!("`{key}` has no effect where the spec's `{hider}` applies; set `{hider}` too, or in its place"),
                true,
            ),
            (None, _) if !self.is_applied => self.finding(
                format!("`{key}` applies to none of the runs; leave it out, or set {}", dependency(key)),
                true,
            ),
            (None, Some(Choice { key: hider, value, .. })) => self.finding(
                format!("`{key}` was set, but the spec's `{hider}` = {value} still holds where it applies"),
                false,
            ),
            (None, None) => None,
        }
    }

    fn of_spec(&self, setting: &Setting, spec: &Spec) -> Option<Finding> {
        let key = self.key;
        let is_list = setting.values.len() > 1;
        let is_in_a_sweep = spec.sweeps.iter().flat_map(|sweep| &sweep.settings).any(|own| std::ptr::eq(own, setting));
        // An extending spec and `--set` may both rightly leave a sweep with nothing to act on.
        let is_as_written = spec.overrides.is_empty() && spec.path == std::path::Path::new(self.at.file);
        let chooses_views = |other: &Setting| {
            other.key.parameter == key.parameter || ["method", "views", "extractor"].contains(&other.key.parameter.name)
        };
        let is_left_to_set = spec.settings().any(|other| other.at.is_argument() && chooses_views(other));
        match self.wholly_hidden_by {
            Some(Choice { key: hider, .. }) if !self.is_applied => self.finding(
                format!("`{key}` has no effect, since `{hider}` takes its place; give the values to `{hider}`"),
                (is_list || is_in_a_sweep) && !is_left_to_set,
            ),
            Some(Choice { key: hider, .. }) if is_list => {
                self.finding(format!("`{key}` is not swept where `{hider}` takes its place"), false)
            }
            None if !self.is_applied && dependency(key) != ANY_DEPENDENCY => self
                .finding(format!("`{key}` applies to none of the runs; it needs {}", dependency(key)), is_as_written),
            None if !self.is_applied => {
                self.finding(format!("`{key}` applies to none of the runs"), is_list && is_as_written)
            }
            _ => None,
        }
    }
}
