//! The places along one axis of a table or a chart, and their names.

use std::collections::HashMap;

use itertools::Itertools;

use crate::spec::measure::Measure;
use crate::spec::node::Text;
use crate::spec::outputs::Output;
use crate::spec::select::{Facet, Selector};
use crate::text::pretty;

/// The places along an axis. Each has a value, which may be empty, for each of the axis's facets.
pub struct Axis<'a> {
    pub facets: &'a [Facet],
    pub places: Vec<Vec<String>>,
}

impl Axis<'_> {
    /// The places as numbers, if that is what they are.
    pub fn numbers(&self) -> Option<Vec<f64>> {
        let &facet = self.facets.iter().exactly_one().ok()?;
        self.places.iter().map(|place| as_number(facet, &place[0])).collect()
    }

    /// The places in the order in which they are shown: by the first facet, then by the second, and so on.
    pub fn order(&self, output: &Output) -> Vec<usize> {
        let ranks = (0..self.facets.len()).map(|facet| self.ranks(facet, output)).collect_vec();
        (0..self.places.len())
            .sorted_by_cached_key(|&place| ranks.iter().map(|ranks| ranks[place]).collect_vec())
            .collect()
    }

    /// Each place's rank by one facet. Numbers rise. Other values come as `where` lists them, or else as they first appear.
    fn ranks(&self, index: usize, output: &Output) -> Vec<usize> {
        let (facet, values) = (self.facets[index], || self.places.iter().map(|place| place[index].as_str()));
        let (mut distinct, listed) = (values().unique().collect_vec(), listed(facet, &output.selector));
        if distinct.iter().all(|value| value.is_empty() || as_number(facet, value).is_some()) {
            let number = |value: &str| as_number(facet, value).unwrap_or(f64::NEG_INFINITY);
            distinct.sort_by(|a, b| number(a).total_cmp(&number(b)));
        } else {
            distinct.sort_by_key(|value| listed.iter().position(|own| own.eq_ignore_ascii_case(value)));
        }
        let ranks: HashMap<_, _> = distinct.into_iter().zip(0..).collect();
        values().map(|value| ranks[value]).collect()
    }

    /// A value for a reader.
    pub fn word(&self, place: usize, facet: usize, output: &Output) -> String {
        let raw = &self.places[place][facet];
        match Measure::named(raw).filter(|_| self.facets[facet] == Facet::Measure && pretty(raw, &output.names) == *raw)
        {
            Some(measure) => measure.title(),
            None => pretty(raw, &output.names),
        }
    }

    /// A place for a reader. With `alone`, nothing nearby says what its values are values of.
    pub fn name(&self, place: usize, output: &Output, alone: bool) -> String {
        self.parts(place, output, alone).into_iter().filter(|part| !part.is_empty()).join(", ")
    }

    /// The same, with a part for each facet.
    pub fn parts(&self, place: usize, output: &Output, alone: bool) -> Vec<String> {
        let word = |(index, facet): (usize, &Facet)| {
            let (raw, word) = (&self.places[place][index], self.word(place, index, output));
            let speaks = match facet {
                Facet::Parameter(key) => {
                    ["extractor", "method", "views", "metric", "dataset"].contains(&key.parameter.name)
                }
                other => other.speaks(),
            };
            let renamed = output.names.iter().any(|(value, _)| value.eq_ignore_ascii_case(raw));
            (!raw.is_empty()).then(|| {
                if speaks || renamed || !(alone || self.facets.len() > 1) {
                    word
                } else {
                    format!("{} {word}", facet_name(*facet, output))
                }
            })
        };
        self.facets.iter().enumerate().map(word).map(Option::unwrap_or_default).collect()
    }

    pub fn title(&self, output: &Output) -> String {
        self.facets.iter().filter(|facet| !facet.speaks()).map(|&facet| facet_name(facet, output)).join(", ")
    }
}

pub fn facet_name(facet: Facet, output: &Output) -> String {
    pretty(&facet.to_string(), &output.names)
}

/// An id such as `007` is no number. In any other metadata, a spreadsheet may have written `1.50`.
fn as_number(facet: Facet, value: &str) -> Option<f64> {
    let is_measured = facet.probe_column().is_some_and(|column| column != "subject");
    let number = if is_measured { value.replacen(',', ".", 1).parse() } else { value.parse() };
    number.ok().filter(|number: &f64| number.is_finite() && (is_measured || number.to_string() == value))
}

/// The values that a `where` lists for a facet.
fn listed(facet: Facet, selector: &Selector) -> Vec<Text> {
    match facet {
        Facet::Label => selector.labels.iter().map(|label| label.text).collect(),
        Facet::Condition => selector.conditions.iter().map(|label| label.text).collect(),
        Facet::Parameter(key) => {
            selector.settings.iter().filter(|own| own.key == key).flat_map(|own| own.values.clone()).collect()
        }
        Facet::Probe(column) => {
            selector.probes.iter().filter(|own| own.column == column).flat_map(|own| own.values.clone()).collect()
        }
        Facet::Measure | Facet::Level => Vec::new(),
    }
}
