//! The `degrade.` and `augment.` parameters.

use anyhow::Result;
use perifuse::Recipe;
use perifuse::image::{Degradation, Region};

use super::Builder;
use crate::dataset::degrader::{Degrader, Purpose};
use crate::spec::key::Part;

/// What follows the prefix in a parameter's name, and the amount that it sets.
struct Operation(&'static str, fn(&mut Degradation) -> &mut f64);

const OPERATIONS: [Operation; 7] = [
    Operation("mask", |own| &mut own.mask),
    Operation("sunglasses", |own| &mut own.sunglasses),
    Operation("blur", |own| &mut own.blur),
    Operation("resolution", |own| &mut own.resolution),
    Operation("noise", |own| &mut own.noise),
    Operation("jpeg", |own| &mut own.jpeg),
    Operation("eyes", |own| &mut own.eyes),
];

#[derive(Default)]
pub(super) struct Degraders {
    pub degrader: Option<Degrader>,
    pub degrades_gallery: bool,
    pub augmentation: Vec<Degrader>,
}

impl Builder<'_, '_> {
    pub(super) fn degraders(&mut self, recipe: &Recipe) -> Result<Degraders> {
        self.values.part = Part::default();
        let mut degraders = Degraders::default();
        let degradation = self.degradation("degrade", &OPERATIONS)?;
        if let Some(degradation) = degradation {
            degraders.degrader = Some(self.degrader(degradation, Purpose::Probing));
            degraders.degrades_gallery = self.values.value("degrade.gallery");
        }
        // Copies teach only a projection, and a view from a file has none.
        if recipe.projects() && self.sources.is_empty() {
            for operation in OPERATIONS.chunks(1) {
                let copy = self.degradation("augment", operation)?;
                degraders.augmentation.extend(copy.map(|degradation| self.degrader(degradation, Purpose::Training)));
            }
        }
        Ok(degraders)
    }

    /// There is none if all these operations are off.
    fn degradation(&mut self, prefix: &str, operations: &[Operation]) -> Result<Option<Degradation>> {
        let mut degradation = Degradation::default();
        for Operation(name, amount) in operations {
            let name = format!("{prefix}.{name}");
            *amount(&mut degradation) = self.values.value(&name);
            if *amount(&mut degradation) > 0.0 && !self.sources.is_empty() {
                let message = format!("`{name}` changes images, and cannot reach `features` or `scores` from a file");
                return Err(self.values.error(&[&name], message));
            }
        }
        Ok((degradation != Degradation::default()).then_some(degradation))
    }

    fn degrader(&mut self, degradation: Degradation, purpose: Purpose) -> Degrader {
        let seed = if degradation.is_random() { self.values.value("seed") } else { 0 };
        let mut eye_level = 0.0;
        if self.contents.photos && !self.contents.eyes && !self.selection.detects {
            let [top, bottom]: [f64; 2] = ["band.top", "band.bottom"].map(|name| self.values.value(name));
            let strip = Region::Periocular.area();
            eye_level = top - strip.top / strip.height() * (bottom - top);
        }
        Degrader { degradation, purpose, seed, eye_level: (1000.0 * eye_level) as u32 }
    }
}
