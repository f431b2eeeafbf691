//! Picking runs, and naming the ways in which they differ.

use std::fmt;
use std::ops::Range;

use anyhow::Result;

use super::key::Key;
use super::layer::{Setting, flatten};
use super::node::{Node, Origin, Text, keep};
use super::plan::Plan;
use perifuse::wording::suggest;

/// Something that a table's rows or a chart's series can go by.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Facet {
    Parameter(Key),
    Label,
    /// Which of several measures.
    Measure,
    /// A metadata column of the probes, written `probe.camera`.
    Probe(Text),
}

impl Facet {
    pub fn key(self) -> Option<Key> {
        if let Self::Parameter(key) = self { Some(key) } else { None }
    }

    pub fn probe_column(self) -> Option<Text> {
        if let Self::Probe(column) = self { Some(column) } else { None }
    }

    pub fn read(node: &Node) -> Result<Self> {
        let name = node.text("an axis")?.to_lowercase();
        Ok(match (name.as_str(), name.strip_prefix("probe.")) {
            ("label", _) => Self::Label,
            ("measure", _) => Self::Measure,
            (_, Some(column)) if column != "where" => Self::Probe(keep(column)),
            _ => {
                Self::Parameter(Key::parse(&name).map_err(|cause| {
                    node.at.error(format_args!("{cause} (a metadata column is written `probe.NAME`)"))
                })?)
            }
        })
    }
}

impl fmt::Display for Facet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Parameter(key) => key.fmt(f),
            Self::Label => f.write_str("label"),
            Self::Measure => f.write_str("measure"),
            Self::Probe(column) => write!(f, "probe.{column}"),
        }
    }
}

/// A `where` table. A run passes if it has one of the listed values for each key that applies to it.
#[derive(Debug, Clone, Default)]
pub struct Selector {
    pub labels: Vec<Label>,
    pub settings: Vec<Setting>,
    /// If it came from one of several extended specs, the places of that spec's sweeps.
    pub sweeps: Option<Range<usize>>,
}

#[derive(Debug, Clone, Copy)]
pub struct Label {
    pub text: Text,
    at: Origin,
}

impl Selector {
    pub fn read(name: &str, table: Option<&Node>) -> Result<Self> {
        table.map_or(Ok(Self::default()), |table| Self::from_entries(flatten(name, table)?))
    }

    pub fn from_entries(entries: Vec<(String, &Node)>) -> Result<Self> {
        let mut selector = Self::default();
        for (key, node) in entries {
            if key == "label" {
                selector.labels = node
                    .items()
                    .iter()
                    .map(|label| Ok(Label { text: label.text("label")?, at: label.at }))
                    .collect::<Result<_>>()?;
            } else {
                selector.settings.push(Setting::read(&key, node)?);
            }
        }
        Ok(selector)
    }

    /// Refuses a label that no sweep has.
    pub fn check(&self, plan: &Plan) -> Result<()> {
        let known: Vec<_> = plan.spec.sweeps.iter().filter_map(|sweep| sweep.label).collect();
        match self.labels.iter().find(|label| !known.contains(&label.text)) {
            Some(Label { text: label, at }) => {
                Err(at.error(format_args!("no sweep has the `label` \"{label}\"{}", suggest(label, known))))
            }
            None => Ok(()),
        }
    }
}
