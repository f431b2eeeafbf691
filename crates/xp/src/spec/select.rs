//! Picking runs, and naming the ways in which they differ.

use std::fmt;
use std::ops::Range;

use anyhow::Result;

use super::breakdown::ProbeFilter;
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
    /// The label of a `[[condition]]`.
    Condition,
    /// The value that a condition sweeps.
    Level,
    /// Which of several measures.
    Measure,
    /// A metadata column of the probes, written `probe.camera`.
    Probe(Text),
}

impl Facet {
    pub fn key(self) -> Option<Key> {
        if let Self::Parameter(key) = self { Some(key) } else { None }
    }

    /// Whether its values say what they are, and so need no heading.
    pub fn speaks(self) -> bool {
        matches!(self, Self::Label | Self::Condition | Self::Level | Self::Measure)
    }

    pub fn probe_column(self) -> Option<Text> {
        if let Self::Probe(column) = self { Some(column) } else { None }
    }

    pub fn read(node: &Node) -> Result<Self> {
        let name = node.text("an axis")?.to_lowercase();
        Ok(match (name.as_str(), name.strip_prefix("probe.")) {
            ("label", _) => Self::Label,
            ("condition", _) => Self::Condition,
            ("level", _) => Self::Level,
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
            Self::Condition => f.write_str("condition"),
            Self::Level => f.write_str("level"),
            Self::Measure => f.write_str("measure"),
            Self::Probe(column) => write!(f, "probe.{column}"),
        }
    }
}

/// A `where` table. A run passes if it has one of the listed values for each key that applies to it.
#[derive(Debug, Clone, Default)]
pub struct Selector {
    pub labels: Vec<Label>,
    pub conditions: Vec<Label>,
    pub settings: Vec<Setting>,
    /// Which of those runs' probes count.
    pub probes: Vec<ProbeFilter>,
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
            let texts = || {
                node.items()
                    .iter()
                    .map(|item| Ok(Label { text: item.text(&key)?, at: item.at }))
                    .collect::<Result<Vec<_>>>()
            };
            match (key.as_str(), key.strip_prefix("probe.")) {
                ("label", _) => selector.labels = texts()?,
                ("condition", _) => selector.conditions = texts()?,
                (_, Some(column)) if column != "where" => {
                    let values = texts()?.iter().map(|value| value.text).collect();
                    selector.probes.push(ProbeFilter { column: keep(column), values });
                }
                _ => selector.settings.push(Setting::read(&key, node)?),
            }
        }
        Ok(selector)
    }

    /// For what is about whole runs.
    pub fn without_probes(self, at: Origin) -> Result<Self> {
        match self.probes.first() {
            Some(filter) => {
                Err(at.error(format_args!("`probe.{}` applies only to tables, charts and claims", filter.column)))
            }
            None => Ok(self),
        }
    }

    /// Refuses a label that no sweep has.
    pub fn check(&self, Plan { spec, .. }: &Plan) -> Result<()> {
        let labels =
            spec.sweeps.iter().filter_map(|sweep| sweep.label).chain(spec.selects.iter().map(|select| select.label));
        let conditions = spec.sweeps.iter().filter_map(|sweep| sweep.condition);
        let kinds =
            [("sweep", &self.labels, Vec::from_iter(labels)), ("condition", &self.conditions, conditions.collect())];
        for (kind, given, known) in kinds {
            if let Some(Label { text: label, at }) = given.iter().find(|label| !known.contains(&label.text)) {
                return Err(at.error(format_args!("no {kind} has the `label` \"{label}\"{}", suggest(label, known))));
            }
        }
        Ok(())
    }
}
