//! What an extractor is given.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use ndarray::{Array2, Array3, ArrayView2, ArrayView3, Axis, CowArray, Ix2};

use crate::image::{Illumination, Size, TanTriggs, equalise, grey_of, size_of};
use crate::{Lack, Result};

/// One or more crops of one size. Each goes through the illumination step as it is asked for.
pub struct Crops<'a> {
    pictures: Vec<ArrayView3<'a, u8>>,
    size: Size,
    lighting: Lighting,
    /// What an earlier extractor with the same [first stage](super::Extractor::first_stage) has left.
    first_stage: OnceLock<Arc<dyn Any + Send + Sync>>,
}

enum Lighting {
    AsGiven,
    Equalised,
    TanTriggs(TanTriggs),
}

/// One plane of a crop after its illumination step. Bytes stay bytes, which are faster to compare.
pub(super) enum Plane<'a> {
    Bytes(CowArray<'a, u8, Ix2>),
    Reals(Array2<f32>),
}

impl Plane<'_> {
    fn into_reals(self) -> Array2<f32> {
        match self {
            Self::Bytes(levels) => levels.as_standard_layout().mapv(f32::from),
            Self::Reals(levels) => levels,
        }
    }
}

impl<'a> Crops<'a> {
    pub(super) fn new(pictures: Vec<ArrayView3<'a, u8>>, illumination: Illumination) -> Result<Self> {
        let size = size_of(*pictures.first().ok_or(Lack::Images)?)?;
        size.check_as_crop()?;
        pictures.iter().try_for_each(|&picture| size.expect(size_of(picture)?))?;
        let lighting = match illumination {
            Illumination::None => Lighting::AsGiven,
            Illumination::Equalise => Lighting::Equalised,
            Illumination::TanTriggs => Lighting::TanTriggs(TanTriggs::new(size.shape())),
            Illumination::LocalContrast => Lighting::TanTriggs(TanTriggs::local(size.shape())),
        };
        Ok(Self { pictures, size, lighting, first_stage: OnceLock::new() })
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.pictures.len()
    }

    /// The size of each.
    pub fn size(&self) -> Size {
        self.size
    }

    /// One crop's grey levels, which run from 0 to 255, or from -10 to 10 after Tan-Triggs.
    pub fn grey(&self, index: usize) -> Array2<f32> {
        self.plane(index).into_reals()
    }

    /// One crop's red, green and blue planes. A grey crop has the same levels in all three.
    pub fn colour(&self, index: usize) -> Array3<f32> {
        let picture = self.pictures[index];
        let mut planes = Array3::zeros((3, self.size.rows, self.size.columns));
        for (colour, mut plane) in planes.outer_iter_mut().enumerate() {
            let levels: ArrayView2<u8> = picture.index_axis_move(Axis(0), colour % picture.len_of(Axis(0)));
            plane.assign(&self.light(levels.into()).into_reals());
        }
        planes
    }

    pub(super) fn plane(&self, index: usize) -> Plane<'a> {
        self.light(grey_of(self.pictures[index]))
    }

    fn light(&self, levels: CowArray<'a, u8, Ix2>) -> Plane<'a> {
        match &self.lighting {
            Lighting::AsGiven => Plane::Bytes(levels),
            Lighting::Equalised => Plane::Bytes(equalise(levels.view()).into()),
            Lighting::TanTriggs(chain) => Plane::Reals(chain.apply(levels.view())),
        }
    }

    /// The result of an extractor's first stage, which `make` computes unless an earlier extractor has.
    pub(super) fn first_stage<T: Send + Sync + 'static>(&self, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        if let Some(made) = self.first_stage.get().and_then(|made| made.clone().downcast().ok()) {
            return Ok(made);
        }
        // Waiting for another thread's result could deadlock the pool, so a race only does the work twice.
        let made = Arc::new(make()?);
        let _ = self.first_stage.set(made.clone());
        Ok(made)
    }
}
