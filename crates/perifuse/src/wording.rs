//! Phrases that messages share, here and in programs that are built on this crate.

use std::fmt::Display;

use itertools::Itertools;

/// The end of a message about an unknown name: the nearest known one, and all of a short list.
pub fn suggest<S: AsRef<str>>(given: &str, known: impl IntoIterator<Item = S>) -> String {
    let known: Vec<S> = known.into_iter().collect();
    let names = || known.iter().map(AsRef::as_ref);
    let given: String = given.to_lowercase().chars().take(80).collect();
    let likeness = |name: &str| {
        let whole_part = name.split('.').any(|part| part == given);
        strsim::normalized_damerau_levenshtein(&given, &name.to_lowercase()).max(if whole_part { 0.7 } else { 0.0 })
    };
    let nearest = names().rev().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).filter(|name| likeness(name) >= 0.4);
    let guess = nearest.map_or(String::new(), |name| format!("; did you mean `{name}`?"));
    match known.len() {
        1..=16 => format!("{guess} (known: {})", names().join(", ")),
        _ => guess,
    }
}

/// The first few of a list, and how many more there are.
pub fn examples(items: &[impl Display]) -> String {
    const SHOWN: usize = 5;
    let shown = items.iter().take(SHOWN).join(", ");
    if items.len() > SHOWN { format!("{shown} and {} more", items.len() - SHOWN) } else { shown }
}
