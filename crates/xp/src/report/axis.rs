//! The places along one axis of a table or a chart, and their names.

use itertools::Itertools;

use crate::spec::measure::Measure;
use crate::spec::outputs::Output;
use crate::spec::select::Facet;
use crate::text::pretty;

/// The places along an axis. Each has a value, which may be empty, for each of the axis's facets.
pub struct Axis<'a> {
    pub facets: &'a [Facet],
    pub places: Vec<Vec<String>>,
}

impl Axis<'_> {
    /// The places as numbers, if that is what they are.
    pub fn numbers(&self) -> Option<Vec<f64>> {
        self.places.iter().map(|place| as_number(place)).collect()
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
        let word = |(index, facet): (usize, &Facet)| {
            let (raw, word) = (&self.places[place][index], self.word(place, index, output));
            let speaks = match facet {
                Facet::Parameter(key) => {
                    ["extractor", "method", "views", "metric", "dataset"].contains(&key.parameter.name)
                }
                other => matches!(other, Facet::Label | Facet::Measure),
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
        self.facets.iter().enumerate().filter_map(word).join(", ")
    }

    pub fn title(&self, output: &Output) -> String {
        self.facets
            .iter()
            .filter(|facet| !matches!(facet, Facet::Label | Facet::Measure))
            .map(|&facet| facet_name(facet, output))
            .join(", ")
    }
}

pub fn facet_name(facet: Facet, output: &Output) -> String {
    pretty(&facet.to_string(), &output.names)
}

/// An id such as `007` is not a number.
pub fn as_number(place: &[String]) -> Option<f64> {
    place
        .iter()
        .exactly_one()
        .ok()
        .and_then(|value| value.parse().ok().filter(|number: &f64| number.is_finite() && number.to_string() == *value))
}
