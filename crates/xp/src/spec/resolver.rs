//! Looking up the values of one run, and keeping track of which were used.

use std::str::FromStr;

use anyhow::Error;
use perifuse::parameters::meaning;

use super::effect::Effect;
use super::key::{Key, Part};
use super::layer::Choice;
use super::node::{Origin, Text};
use super::run::Used;

const CHECKED: &str = "the parameter's kind has checked its value";

/// Looks values up for one part of a run at a time, and records what was asked for.
pub struct Resolver<'a> {
    choices: &'a [Choice],
    /// Where errors about defaults point.
    spec: Origin,
    /// The part that values are looked up for.
    pub part: Part,
    pub used: Vec<Used>,
    /// One for each choice.
    pub effects: Vec<Effect>,
}

impl<'a> Resolver<'a> {
    pub fn new(choices: &'a [Choice], spec: Origin) -> Self {
        Self { choices, spec, part: Part::default(), used: Vec::new(), effects: vec![Effect::default(); choices.len()] }
    }

    /// The setting that holds for the part, if the spec has one. Looking does not count as using it.
    pub fn choice(&self, name: &str) -> Option<&'a Choice> {
        let reaches = |choice: &&Choice| choice.key.parameter.name == name && choice.key.part.contains(self.part);
        self.choices.iter().filter(reaches).max_by_key(|choice| choice.key.part.precedence())
    }

    /// Whether the spec sets a parameter for any part.
    pub fn states(&self, name: &str) -> bool {
        self.choices.iter().any(|choice| choice.key.parameter.name == name)
    }

    /// Where the first of these parameters that is set was written.
    pub fn origin(&self, names: &[&str]) -> Origin {
        names.iter().find_map(|name| self.choice(name)).map_or(self.spec, |choice| choice.at)
    }

    pub fn error(&self, names: &[&str], message: impl std::fmt::Display) -> Error {
        self.origin(names).error(message)
    }

    /// A value whose default depends on the data or on the view.
    pub fn text_or(&mut self, name: &str, default: Text) -> Text {
        self.implied_or(name, None, default)
    }

    /// The same, where something else may imply a value. That counts as if the spec had stated it.
    pub fn implied_or(&mut self, name: &str, implied: Option<Text>, default: Text) -> Text {
        let (key, choice) = (Key { part: self.part, ..Key::of(name) }, self.choice(name));
        let value = choice.map(|choice| choice.value).or(implied).unwrap_or(default);
        let narrowed = choice.is_some_and(|choice| choice.key.part != Part::default());
        self.used.push(Used { key, value, is_default: value == default, narrowed });
        self.count_as_applied(name);
        value
    }

    /// Notes that a setting did its job, even if the run's id does not depend on it.
    pub fn count_as_applied(&mut self, name: &str) {
        let Some(&choice) = self.choice(name) else { return };
        for (other, effect) in self.choices.iter().zip(&mut self.effects) {
            if other.key == choice.key {
                effect.is_applied = true;
            } else if other.key.parameter == choice.key.parameter && other.key.part.contains(self.part) {
                effect.hidden_by = Some(choice);
            }
        }
    }

    pub fn text(&mut self, name: &str) -> Text {
        self.text_or(name, Key::of(name).parameter.default)
    }

    /// `None` for a word such as `all`.
    pub fn optional<T: FromStr>(&mut self, name: &str) -> Option<T> {
        self.text(name).parse().ok()
    }

    pub fn value<T: FromStr>(&mut self, name: &str) -> T {
        self.optional(name).expect(CHECKED)
    }

    pub fn parsed<T>(&mut self, name: &str, default: Text, parse: impl FnOnce(&str) -> Option<T>) -> T {
        parse(self.text_or(name, default)).expect(CHECKED)
    }

    pub fn chosen<T: Copy>(&mut self, name: &str, choices: &[(&str, T)]) -> T {
        self.chosen_or(name, Key::of(name).parameter.default, choices)
    }

    pub fn chosen_if_implied<T: Copy>(
        &mut self,
        name: &str,
        implied: Option<Text>,
        default: Text,
        choices: &[(&str, T)],
    ) -> T {
        meaning(self.implied_or(name, implied, default), choices).expect(CHECKED)
    }

    pub fn chosen_or<T: Copy>(&mut self, name: &str, default: Text, choices: &[(&str, T)]) -> T {
        self.parsed(name, default, |word| meaning(word, choices))
    }
}
