//! Repeating every sweep under each `[[condition]]`.

use anyhow::Result;

use super::Spec;
use super::layer::Layer;
use super::node::Node;
use crate::limits::RUNS;

fn read(node: &Node) -> Result<Layer> {
    let layer = Layer::read("condition", node)?;
    let condition = Some(layer.label.ok_or_else(|| node.at.error("a condition needs `label`"))?);
    let swept = layer.settings.iter().filter(|setting| !setting.key.is_seed());
    let level = swept.rev().max_by_key(|setting| setting.values.len()).map(|setting| setting.key);
    Ok(Layer { condition, level, ..layer })
}

fn under(sweep: &Layer, condition: &Layer) -> Result<Layer> {
    let mut given = condition.settings.iter();
    match given.find_map(|own| Some((own, sweep.settings.iter().find(|other| other.key == own.key)?))) {
        Some((own, other)) => Err(own.at.error(format_args!("`{}` is set by the sweep at {} too", own.key, other.at))),
        None => Ok(Layer { label: sweep.label, ..sweep.clone().under(condition) }),
    }
}

impl Spec {
    /// Replaces each sweep, inherited or not, by one for each of the conditions.
    pub(super) fn repeat_under(&mut self, conditions: &Node) -> Result<()> {
        let (at, conditions) = (conditions.at, conditions.items().iter().map(read).collect::<Result<Vec<_>>>()?);
        let sweeps = if self.sweeps.is_empty() { vec![Layer::default()] } else { std::mem::take(&mut self.sweeps) };
        if sweeps.len() * conditions.len() > RUNS {
            return Err(at.error(format_args!("the sweeps and conditions make more runs than the limit of {RUNS}")));
        }
        for sweep in &sweeps {
            for condition in &conditions {
                self.sweeps.push(under(sweep, condition)?);
            }
        }
        for range in self.inherited_selectors().flat_map(|selector| &mut selector.sweeps) {
            *range = range.start * conditions.len()..range.end * conditions.len();
        }
        Ok(())
    }
}
