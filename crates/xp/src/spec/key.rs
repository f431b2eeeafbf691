//! A parameter's name, with the prefixes that narrow it to a region or an extractor.

use std::fmt;

use perifuse::image::Region;

use super::node::Text;
use super::parameters::{self, EXTRACTORS, PARAMETERS, Parameter, Scope};
use crate::problem::suggest;

pub const REGIONS: [Region; 2] = [Region::Face, Region::Periocular];

pub fn region_name(region: Region) -> &'static str {
    match region {
        Region::Face => "face",
        Region::Periocular => "periocular",
    }
}

/// A part of a run: all of it, one region, one extractor, or one of each.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Part {
    pub region: Option<Region>,
    pub extractor: Option<Text>,
}

impl Part {
    pub fn contains(self, other: Self) -> bool {
        (self.region.is_none() || self.region == other.region)
            && (self.extractor.is_none() || self.extractor == other.extractor)
    }

    /// Of the settings that reach a view, the highest wins.
    pub fn precedence(self) -> (bool, bool) {
        (self.region.is_some(), self.extractor.is_some())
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

    pub fn parse(written: &str) -> Result<Self, String> {
        let name = written.trim().to_lowercase();
        let (mut rest, mut part) = (name.as_str(), Part::default());
        let mut guesses: Vec<String> = Vec::new();
        loop {
            if let Some(parameter) = parameters::find(rest) {
                let needs = if part.extractor.is_some() {
                    Scope::View
                } else if part.region.is_some() {
                    Scope::Region
                } else {
                    Scope::Run
                };
                if parameter.scope < needs {
                    return Err(format!("`{written}`: `{rest}` cannot be narrowed by this prefix"));
                }
                return Ok(Self { parameter, part });
            }
            let prefix = &name[..name.len() - rest.len()];
            let allowed = PARAMETERS.iter().filter(|parameter| prefix.is_empty() || parameter.scope > Scope::Run);
            guesses.extend(allowed.map(|parameter| format!("{prefix}{}", parameter.name)));
            let (head, tail) = rest.split_once('.').unwrap_or_default();
            match (
                REGIONS.into_iter().find(|&region| region_name(region) == head),
                EXTRACTORS.iter().find(|&&known| known == head),
            ) {
                (Some(region), _) if part.region.is_none() => part.region = Some(region),
                (_, Some(extractor)) if part.extractor.is_none() => part.extractor = Some(extractor),
                _ => return Err(format!("unknown parameter `{written}`{}", suggest(written, guesses))),
            }
            rest = tail;
        }
    }

    pub fn is_seed(self) -> bool {
        self.parameter.name == "seed"
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for prefix in [self.part.region.map(region_name), self.part.extractor].into_iter().flatten() {
            write!(f, "{prefix}.")?;
        }
        f.write_str(self.parameter.name)
    }
}
