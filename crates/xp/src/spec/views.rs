//! The names of views.

use std::collections::BTreeSet;

use anyhow::Result;
use perifuse::fusion::Method;
use perifuse::image::Region;
use perifuse::parameters::{meaning, words};
use perifuse::wording::suggest;

use super::key::Key;
use super::layer::Setting;
use super::node::{Origin, Text};
use super::parameters;

/// The two views that there are by default.
pub const USUAL: [&str; 2] = ["face", "periocular"];

/// Words that mean something else where a view's name could stand: on an axis, or in a manifest's header.
const RESERVED: [&str; 10] =
    ["label", "measure", "subject", "path", "role", "name", "instant", "files", "degrade", "onnx"];

/// Whether a view of this name needs no declaring, since a region has the name.
pub fn is_built_in(name: &str) -> bool {
    meaning(name, &Region::NAMED).is_some()
}

/// Why a view cannot have this name, if it cannot.
pub fn objection(name: &str) -> Option<&'static str> {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c);
    let starts_a_parameter = parameters::all().iter().any(|parameter| parameter.name.split('.').next() == Some(name));
    if !name.starts_with(|c: char| c.is_ascii_lowercase()) || !name.chars().all(is_plain) || name.len() > 40 {
        Some("a view's name starts with a letter, and has up to 40 letters, digits, `-` and `_`")
    } else if starts_a_parameter || parameters::extractors().contains(&name) {
        Some("it is already a parameter or a prefix")
    } else if RESERVED.contains(&name) || meaning(name, &Method::NAMED).is_some() {
        Some("it already has another meaning")
    } else {
        None
    }
}

/// The views that a spec may speak of.
#[derive(Debug, Clone, Default)]
pub struct ViewNames(BTreeSet<Text>);

impl ViewNames {
    pub fn add(&mut self, others: Self) {
        self.0.extend(others.0);
    }

    /// These, those in `views`, and those that have a source and are some run's `method`.
    pub fn with_those_of<'a>(&self, settings: impl Iterator<Item = &'a Setting> + Clone) -> Self {
        let mut names = self.0.clone();
        let values_of = |name| {
            settings.clone().filter(move |setting| setting.key == Key::of(name)).flat_map(|setting| &setting.values)
        };
        names.extend(values_of("views").flat_map(|views| views.split('+')));
        let sources =
            settings.clone().filter(|setting| ["features", "scores", "region"].contains(&setting.key.parameter.name));
        let with_source = sources.filter_map(|setting| setting.key.part.view);
        names.extend(with_source.filter(|view| values_of("method").any(|method| method == view)));
        Self(names)
    }

    fn all(&self) -> impl Iterator<Item = Text> {
        self.0.iter().copied().filter(|name| !is_built_in(name)).chain(words(&Region::NAMED))
    }

    /// Refuses a prefix that is no view, which is most likely a slip of the pen.
    pub fn check_key(&self, key: Key, at: Origin) -> Result<()> {
        match key.part.view.filter(|view| self.all().all(|known| known != *view)) {
            Some(view) => Err(at.error(format_args!(
                "unknown parameter `{key}`: `{view}` is not in `views`{}",
                suggest(view, self.all().chain(parameters::extractors()))
            ))),
            None => Ok(()),
        }
    }

    /// The same, and for `method` a value that is neither a method nor a view.
    pub fn check(&self, setting: &Setting) -> Result<()> {
        self.check_key(setting.key, setting.at)?;
        let known = Vec::from_iter(words(&Method::NAMED).into_iter().chain(self.all()));
        match setting.values.iter().find(|value| setting.key == Key::of("method") && !known.contains(value)) {
            Some(value) => Err(setting.at.error(format_args!("`method` cannot be `{value}`{}", suggest(value, known)))),
            None => Ok(()),
        }
    }
}
