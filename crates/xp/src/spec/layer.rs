//! A table of parameters, each with the values that it takes.

use anyhow::Result;
use itertools::Itertools;

use super::key::Key;
use super::measure::Measure;
use super::node::{Item, Node, Origin, Text, keep};
use crate::limits::RUNS;

#[derive(Debug, Clone)]
pub struct Setting {
    pub key: Key,
    pub values: Vec<Text>,
    pub at: Origin,
}

impl Setting {
    pub fn read(name: &str, node: &Node) -> Result<Self> {
        let key = Key::parse(name).map_err(|message| node.at.error(message))?;
        let canonical = |value: &Node| {
            key.parameter.kind.canonical(value).map_err(|cause| value.at.error(format_args!("`{key}` {cause}")))
        };
        let mut values = Vec::new();
        for item in node.items() {
            match item.item {
                Item::Table(_) => values.extend(range(name, item)?.iter().map(canonical).collect::<Result<Vec<_>>>()?),
                _ => values.push(canonical(item)?),
            }
            if values.len() > RUNS {
                return Err(node.at.error(format_args!("`{key}` has more values than the limit of {RUNS} runs")));
            }
        }
        if values.is_empty() {
            return Err(node.at.error(format_args!("`{key}` has no values")));
        }
        Ok(Self { key, values: values.into_iter().unique().map(keep).collect(), at: node.at })
    }
}

/// `{ from, to, step }`, both ends included.
fn range(name: &str, node: &Node) -> Result<Vec<Node>> {
    let what = format!("the range of `{name}`");
    let fields = node.fields(&what, &["from", "to", "step"])?;
    let (from, to) = (fields.need("from")?.number(name)?, fields.need("to")?.number(name)?);
    let step = fields.get("step").map_or(Ok(1.0), |step| step.number(name))?;
    let steps = (to - from) / step + 1e-9;
    if step == 0.0 || steps < 0.0 {
        return Err(node.at.error(format_args!("{what} is empty: steps of {step} do not lead from {from} to {to}")));
    } else if steps >= RUNS as f64 {
        return Err(node.at.error(format_args!("{what} has more values than the limit of {RUNS} runs")));
    }
    let whole = from.fract() == 0.0 && step.fract() == 0.0;
    let item = |value: f64| if whole { Item::Whole(value as i64) } else { Item::Real((value * 1e12).round() / 1e12) };
    Ok((0..=steps as usize).map(|index| Node { item: item(from + index as f64 * step), at: node.at }).collect())
}

/// The entries of a table, with dotted keys joined up again.
pub fn flatten<'a>(name: &str, table: &'a Node) -> Result<Vec<(String, &'a Node)>> {
    let mut flat = Vec::new();
    for (key, node) in table.entries(name)? {
        match &node.item {
            Item::Table(entries)
                if !entries.is_empty() && !entries.iter().any(|(key, _)| ["from", "to"].contains(key)) =>
            {
                flat.extend(
                    flatten(key, node)?
                        .into_iter()
                        .map(|(rest, node)| (format!("{}.{rest}", key.to_lowercase()), node)),
                );
            }
            _ => flat.push((key.to_lowercase(), node)),
        }
    }
    Ok(flat)
}

/// `[base]`, a `[[sweep]]`, a `[[condition]]` or `[readings]`.
#[derive(Debug, Clone, Default)]
pub struct Layer {
    pub label: Option<Text>,
    /// In a sweep that is repeated under a `[[condition]]`: that one's label, and the parameter that gives its level.
    pub condition: Option<Text>,
    pub level: Option<Key>,
    /// In `[readings]`: the measures that stand in turn for `rank1`.
    pub measures: Vec<Measure>,
    pub settings: Vec<Setting>,
    /// In a sweep of one of several extended specs: that spec's own base, which lies under the extending one's.
    pub inherited: Vec<Setting>,
}

impl Layer {
    pub fn of(settings: Vec<Setting>) -> Self {
        Self { settings, ..Self::default() }
    }

    pub fn read(name: &str, table: &Node) -> Result<Self> {
        let mut layer = Self::default();
        for (key, node) in flatten(name, table)? {
            if key == "label" && ["sweep", "condition"].contains(&name) {
                layer.label = Some(node.text("label")?);
                continue;
            } else if key == "measure" && name == "readings" {
                layer.measures = node.items().iter().map(Measure::read).collect::<Result<_>>()?;
                continue;
            }
            let setting = Setting::read(&key, node)?;
            if layer.settings.iter().any(|earlier| earlier.key == setting.key) {
                return Err(node.at.error(format_args!("`{key}` is given twice")));
            }
            layer.settings.push(setting);
        }
        Ok(layer)
    }

    pub fn remove(&mut self, key: Key) {
        self.settings.retain(|setting| setting.key != key);
        self.inherited.retain(|setting| setting.key != key);
    }

    /// These settings, with those of `other` in the place of any that they share.
    pub fn under(mut self, other: &Self) -> Self {
        other.settings.iter().for_each(|setting| self.remove(setting.key));
        self.settings.extend_from_slice(&other.settings);
        Self { label: other.label, condition: other.condition, level: other.level, ..self }
    }

    pub fn combinations(&self) -> usize {
        self.settings.iter().fold(1, |count, setting| count.saturating_mul(setting.values.len()))
    }

    /// Every combination of values. The last setting changes fastest.
    pub fn product(&self) -> impl Iterator<Item = Vec<Choice>> {
        let choices = |setting: &Setting| {
            setting.values.iter().map(|&value| Choice { key: setting.key, value, at: setting.at }).collect_vec()
        };
        self.settings.iter().map(choices).multi_cartesian_product()
    }
}

/// One value of a [`Setting`].
#[derive(Debug, Clone, Copy)]
pub struct Choice {
    pub key: Key,
    pub value: Text,
    pub at: Origin,
}
