//! The extractors that can be chosen by name.

use std::sync::{LazyLock, RwLock};

use super::{Definition, gabor, hog, lbp, lpq, pixels};
use crate::{Error, Result};

const BUILT_IN: &[&Definition] = &[
    &lbp::WD_LBP, // The paper's choice comes first.
    &lbp::LBP,
    &gabor::GABOR,
    &pixels::PIXELS,
    &hog::HOG,
    &lpq::LPQ,
];

static REGISTRY: LazyLock<RwLock<Vec<&Definition>>> = LazyLock::new(|| BUILT_IN.to_vec().into());

/// The built-in extractors, and then those that were [registered](register).
pub fn registry() -> Vec<&'static Definition> {
    REGISTRY.read().expect("no holder panics").clone()
}

/// Adds an extractor for the rest of the process. Adding the same one again does nothing.
pub fn register(definition: &'static Definition) -> Result<()> {
    let mut registry = REGISTRY.write().expect("no holder panics");
    if let Some(&namesake) = registry.iter().find(|other| other.name == definition.name) {
        return if std::ptr::eq(namesake, definition) { Ok(()) } else { Err(Error::NameTaken(definition.name)) };
    }
    for parameter in definition.parameters {
        let mut others = registry.iter().flat_map(|other| other.all_parameters());
        if others.any(|other| other.name == parameter.name && other != parameter) {
            return Err(Error::NameTaken(parameter.name));
        }
    }
    registry.push(definition);
    Ok(())
}

pub(super) fn find(name: &str) -> Result<&'static Definition> {
    let all = registry();
    let unknown = || Error::UnknownExtractor { name: name.into(), known: all.iter().map(|own| own.name).collect() };
    all.iter().copied().find(|definition| definition.name == name).ok_or_else(unknown)
}
