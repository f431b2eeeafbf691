//! The `degrade.` and `augment.` parameters.

use anyhow::Result;
use perifuse::Recipe;
use perifuse::image::{Degradation, Region};

use super::Builder;
use crate::dataset::damage::{Damage, Purpose};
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
pub(super) struct Damages {
    pub damage: Option<Damage>,
    pub damages_gallery: bool,
    pub augmentation: Vec<Damage>,
}

impl Builder<'_, '_> {
    pub(super) fn damages(&mut self, recipe: &Recipe) -> Result<Damages> {
        self.values.part = Part::default();
        let mut damages = Damages::default();
        let degradation = self.degradation("degrade", &OPERATIONS)?;
        if let Some(degradation) = degradation {
            damages.damage = Some(self.damage(degradation, Purpose::Probing));
            damages.damages_gallery = self.values.value("degrade.gallery");
        }
        // Copies teach only a projection, and a view from a file has none.
        if recipe.projects() && self.sources.is_empty() {
            for operation in OPERATIONS.chunks(1) {
                let copy = self.degradation("augment", operation)?;
                damages.augmentation.extend(copy.map(|degradation| self.damage(degradation, Purpose::Training)));
            }
        }
        Ok(damages)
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

    fn damage(&mut self, degradation: Degradation, purpose: Purpose) -> Damage {
        let seed = if degradation.is_random() { self.values.value("seed") } else { 0 };
        let mut eye_level = 0.0;
        if self.contents.photos && !self.contents.eyes && !self.selection.detects {
            let [top, bottom]: [f64; 2] = ["band.top", "band.bottom"].map(|name| self.values.value(name));
            let strip = Region::Periocular.area();
            eye_level = top - strip.top / strip.height() * (bottom - top);
        }
        Damage { degradation, purpose, seed, eye_level: (1000.0 * eye_level) as u32 }
    }
}
