//! Picking runs, and naming the ways in which they differ.

use std::fmt;

use anyhow::Result;

use super::key::Key;
use super::layer::{Setting, flatten};
use super::node::{Node, Origin, Text, keep};
use super::plan::{Member, Plan};
use crate::problem::suggest;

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
    pub labels: Vec<(Text, Origin)>,
    pub settings: Vec<Setting>,
}

impl Selector {
    pub fn read(name: &str, table: Option<&Node>) -> Result<Self> {
        table.map_or(Ok(Self::default()), |table| Self::from_entries(flatten(name, table)?))
    }

    pub fn from_entries(entries: Vec<(String, &Node)>) -> Result<Self> {
        let mut selector = Self::default();
        for (key, node) in entries {
            if key == "label" {
                selector.labels =
                    node.items().iter().map(|label| Ok((label.text("label")?, label.at))).collect::<Result<_>>()?;
            } else {
                selector.settings.push(Setting::read(&key, node)?);
            }
        }
        Ok(selector)
    }

    /// Refuses a label that no sweep has.
    pub fn check(&self, plan: &Plan) -> Result<()> {
        let known: Vec<_> = plan.spec.sweeps.iter().filter_map(|sweep| sweep.label).collect();
        match self.labels.iter().find(|(label, _)| !known.contains(label)) {
            Some((label, at)) => {
                Err(at.error(format_args!("no sweep has the `label` \"{label}\"{}", suggest(label, known))))
            }
            None => Ok(()),
        }
    }

    fn accepts(&self, plan: &Plan, member: &Member) -> bool {
        let run = &plan.runs[member.run];
        let passes = |setting: &Setting| {
            run.value(setting.key).map_or(!run.uses(setting.key), |value| setting.values.contains(&value))
        };
        (self.labels.is_empty() || self.labels.iter().any(|(label, _)| member.label == Some(label)))
            && self.settings.iter().all(passes)
    }

    /// The members that pass.
    pub fn pick(&self, plan: &Plan, members: &[Member]) -> Vec<Member> {
        // A value that no run has must not quietly leave just the runs that lack the key.
        let occurs = |setting: &Setting| {
            plan.runs.iter().any(|run| run.value(setting.key).is_some_and(|value| setting.values.contains(&value)))
        };
        let members = if self.settings.iter().all(occurs) { members } else { &[] };
        members.iter().copied().filter(|member| self.accepts(plan, member)).collect()
    }
}
