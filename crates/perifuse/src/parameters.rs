//! How an extractor declares what can be set, and reads what was.
//!
//! Values are text, and each has one canonical spelling. Two settings are therefore the same exactly
//! if their text is, which is what makes them keys of a cache and lets them be saved.

use std::collections::BTreeMap;
use std::str::FromStr;

use itertools::Itertools;

use crate::image::Size;
use crate::wording::suggest;
use crate::{Error, Result};

/// Something that can be set.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Parameter {
    /// In lower case. One that belongs to a single extractor starts with its name, as `hog.cell` does.
    pub name: &'static str,
    /// In its canonical spelling. It is empty if a value has to be given.
    pub default: &'static str,
    /// The values that it takes.
    pub kind: Kind,
    /// What it means, for the reference page.
    pub help: &'static str,
}

/// The values that a parameter takes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    /// `true` or `false`.
    Flag,
    /// A whole number from the first bound to the second.
    Whole(i64, i64),
    /// Any number from the first bound to the second.
    Real(f64, f64),
    /// One of these words.
    Choice(&'static [&'static str]),
    /// Rows by columns, such as `4x9`, or one number for both. Each is from 1 to this bound.
    Divisions(usize),
    /// Whole numbers from 1 to this bound, joined by `+`.
    Wholes(usize),
    /// A number within these bounds, or one for each of three channels, separated by commas.
    PerChannel(f64, f64),
    /// The path of a file that the extractor reads. Its results depend on that file's content.
    File,
}

impl Kind {
    /// The values, in words.
    pub fn describe(self) -> String {
        match self {
            Self::Flag => "true or false".into(),
            Self::Whole(min, i64::MAX) => format!("a whole number from {min}"),
            Self::Whole(min, max) => format!("a whole number from {min} to {max}"),
            Self::Real(min, max) => format!("a number from {min} to {max}"),
            Self::Choice(words) => format!("one of {}", words.iter().map(|word| format!("`{word}`")).join(", ")),
            Self::Divisions(max) => format!("a whole number from 1 to {max}, or two such as `\"4x9\"`"),
            Self::Wholes(max) => format!("a whole number from 1 to {max}, or several such as `\"1+2+4\"`"),
            Self::PerChannel(min, max) => format!("a number from {min} to {max}, or three such with commas between"),
            Self::File => "a path".into(),
        }
    }

    /// The canonical spelling of a value, if it is of this kind.
    pub fn canonical(self, typed: &str) -> Option<String> {
        let text = typed.trim().to_lowercase();
        match self {
            Self::Flag => text.parse::<bool>().ok().map(|flag| flag.to_string()),
            Self::Whole(min, max) => text.parse().ok().filter(|n| (min..=max).contains(n)).map(|n| n.to_string()),
            // Adding zero makes the two zeros one.
            Self::Real(min, max) => {
                text.parse().ok().filter(|x| (min..=max).contains(x)).map(|x| (x + 0.0).to_string())
            }
            Self::Choice(words) => words.contains(&text.as_str()).then_some(text),
            Self::Divisions(max) => {
                let size = Size::parse(&text).filter(|size| size.fits(max))?;
                Some(if size.rows == size.columns { size.rows.to_string() } else { size.to_string() })
            }
            Self::Wholes(max) => {
                let whole = |part: &str| part.trim().parse().ok().filter(|n| (1..=max).contains(n));
                Some(text.split('+').map(whole).collect::<Option<Vec<_>>>()?.into_iter().sorted().dedup().join("+"))
            }
            Self::PerChannel(min, max) => {
                let numbers: Vec<_> =
                    text.split(',').map(|part| Self::Real(min, max).canonical(part)).collect::<Option<_>>()?;
                let is_one = numbers.iter().all_equal();
                [1, 3].contains(&numbers.len()).then(|| if is_one { numbers[0].clone() } else { numbers.join(",") })
            }
            Self::File => (!text.is_empty()).then(|| typed.trim().to_owned()),
        }
    }

    /// Why a value is not of this kind, as the end of a sentence that starts with the parameter's name.
    pub fn objection(self, typed: &str) -> String {
        match self {
            Self::Choice(words) => format!("cannot be `{typed}`{}", suggest(typed, words)),
            _ => format!("must be {}, not `{typed}`", self.describe()),
        }
    }
}

/// The words of a [`Kind::Choice`], each beside what it means. With the kind and its reader both
/// using one such table, no word can be accepted and then taken for another.
pub type Choices<T, const N: usize> = [(&'static str, T); N];

/// The words alone, for the kind.
pub const fn words<T, const N: usize>(choices: &Choices<T, N>) -> [&'static str; N] {
    let (mut words, mut index) = ([""; N], 0);
    while index < N {
        words[index] = choices[index].0;
        index += 1;
    }
    words
}

/// What a word means, if it is in the table.
pub fn meaning<T: Copy>(word: &str, choices: &[(&str, T)]) -> Option<T> {
    choices.iter().find(|(own, _)| *own == word).map(|&(_, meaning)| meaning)
}

/// A checked value for each of an extractor's parameters.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Values(BTreeMap<&'static str, String>);

impl Values {
    /// The `given` names and values, and the defaults of the other parameters.
    pub(crate) fn new(parameters: &[&'static Parameter], given: &[(&str, &str)]) -> Result<Self> {
        let names = || parameters.iter().map(|parameter| parameter.name);
        if let Some(&(name, _)) = given.iter().find(|(name, _)| names().all(|own| own != *name)) {
            return Err(Error::UnknownParameter { name: name.into(), known: names().collect() });
        }
        let mut values = BTreeMap::new();
        for &&Parameter { name, default, kind, .. } in parameters {
            let typed = given.iter().rfind(|(own, _)| *own == name).map_or(default, |&(_, value)| value);
            let value = kind.canonical(typed).ok_or_else(|| Error::BadValue { name, kind, value: typed.into() })?;
            values.insert(name, value);
        }
        Ok(Self(values))
    }

    /// Every parameter's name and value.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.0.iter().map(|(&name, value)| (name, value.as_str()))
    }

    /// Reads a value with `parse`. It fails only if the extractor does not declare the parameter, or
    /// reads it as another kind.
    fn read<T>(&self, parameter: &Parameter, parse: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        let Parameter { name, kind, .. } = *parameter;
        let unknown = || Error::UnknownParameter { name: name.into(), known: self.0.keys().copied().collect() };
        let value = self.0.get(name).ok_or_else(unknown)?;
        parse(value).ok_or_else(|| Error::BadValue { name, kind, value: value.clone() })
    }

    /// A flag, a number, a path or a word.
    pub fn get<T: FromStr>(&self, parameter: &Parameter) -> Result<T> {
        self.read(parameter, |value| value.parse().ok())
    }

    /// What the chosen word means.
    pub fn choice<T: Copy>(&self, parameter: &Parameter, choices: &[(&str, T)]) -> Result<T> {
        self.read(parameter, |word| meaning(word, choices))
    }

    /// The value of a [`Kind::Divisions`].
    pub fn size(&self, parameter: &Parameter) -> Result<Size> {
        self.read(parameter, Size::parse)
    }

    /// The value of a [`Kind::PerChannel`], for each channel.
    pub fn per_channel(&self, parameter: &Parameter) -> Result<[f64; 3]> {
        self.read(parameter, |value| value.split(',').cycle().map_while(|part| part.parse().ok()).next_array())
    }

    /// The value of a [`Kind::Wholes`], in rising order.
    pub fn wholes(&self, parameter: &Parameter) -> Result<Vec<usize>> {
        self.read(parameter, |value| value.split('+').map(|part| part.parse().ok()).collect())
    }
}
