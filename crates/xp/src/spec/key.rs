//! A parameter's name, with the prefixes that narrow it to a view or an extractor.

use std::fmt;

use perifuse::wording::suggest;

use super::node::{Text, intern};
use super::parameters::{self, Parameter, Scope};
use super::views;

/// A part of a run: all of it, one view, one extractor, or one of each.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Part {
    pub view: Option<Text>,
    pub extractor: Option<Text>,
}

impl Part {
    pub fn of_view(view: Text) -> Self {
        Self { view: Some(view), extractor: None }
    }

    pub fn contains(self, other: Self) -> bool {
        (self.view.is_none() || self.view == other.view)
            && (self.extractor.is_none() || self.extractor == other.extractor)
    }

    /// Of the settings that reach a view, the highest wins.
    pub fn precedence(self) -> (bool, bool) {
        (self.view.is_some(), self.extractor.is_some())
    }

    fn suits(self, scope: Scope) -> bool {
        match scope {
            Scope::Run => self == Self::default(),
            Scope::Own => self.view.is_some() && self.extractor.is_none(),
            Scope::View => self.extractor.is_none(),
            Scope::Extractor => true,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Key {
    pub parameter: &'static Parameter,
    pub part: Part,
}

impl From<&'static Parameter> for Key {
    fn from(parameter: &'static Parameter) -> Self {
        Self { parameter, part: Part::default() }
    }
}

impl Key {
    /// A parameter that the program itself names.
    pub fn of(name: &str) -> Self {
        parameters::find(name).expect("a declared parameter").into()
    }

    /// Any prefix that could be a view's name is taken for one. [`ViewNames`](views::ViewNames) checks that it is.
    pub fn parse(written: &str) -> Result<Self, String> {
        let name = written.trim().to_lowercase();
        let (mut rest, mut part) = (name.as_str(), Part::default());
        let mut guesses: Vec<String> = Vec::new();
        loop {
            match parameters::find(rest) {
                Some(parameter) if part.suits(parameter.scope) => return Ok(Self { parameter, part }),
                Some(_) if part == Part::default() => {
                    return Err(format!("`{written}` needs a view's name before it, as in `face.{rest}`"));
                }
                Some(_) => return Err(format!("`{written}`: `{rest}` cannot be narrowed by this prefix")),
                None => {}
            }
            let prefix = &name[..name.len() - rest.len()];
            let suitable = parameters::all().iter().filter(|parameter| part.suits(parameter.scope));
            guesses.extend(suitable.map(|parameter| format!("{prefix}{}", parameter.name)));
            let (head, tail) = rest.split_once('.').unwrap_or_default();
            match parameters::extractors().into_iter().find(|&known| known == head) {
                Some(extractor) if part.extractor.is_none() => part.extractor = Some(extractor),
                None if part.view.is_none() && views::objection(head).is_none() => part.view = Some(intern(head)),
                _ => {
                    guesses.retain(|guess| is_worth_suggesting(guess, part));
                    return Err(format!("unknown parameter `{written}`{}", suggest(written, guesses)));
                }
            }
            rest = tail;
        }
    }

    pub fn is_seed(self) -> bool {
        self.parameter.name == "seed"
    }
}

/// In `gabr.scales`, the first word is likelier a misspelt prefix than a view that has `gabr.gabor.scales`.
fn is_worth_suggesting(guess: &str, part: Part) -> bool {
    let under_unknown_view =
        part.view.filter(|view| !views::is_built_in(view)).and_then(|view| guess.strip_prefix(view));
    under_unknown_view.is_none_or(|rest| rest.matches('.').count() == 1)
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for prefix in [self.part.view, self.part.extractor].into_iter().flatten() {
            write!(f, "{prefix}.")?;
        }
        f.write_str(self.parameter.name)
    }
}
