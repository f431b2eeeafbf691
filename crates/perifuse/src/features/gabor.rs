//! The magnitudes of a bank of Gabor filters. [`gabor_bank`](super::gabor_bank) does the filtering.

use std::f64::consts::TAU;

use ndarray::{Array2, ArrayView1, ArrayView2, Axis};
use rayon::prelude::*;

use super::batch::{BATCH, Batch};
use super::gabor_bank::{Bank, Scale};
use super::illustration::stretch;
use super::values::Part;
use super::{Crops, Definition, Extractor, Illustration, Output};
use crate::Result;
use crate::error::within;
use crate::image::Size;
use crate::parameters::{Kind, Parameter, Values};

const SCALES: Parameter =
    Parameter { name: "gabor.scales", default: "5", kind: Kind::Whole(1, 12), help: "Scales in the bank" };
const ORIENTATIONS: Parameter =
    Parameter { name: "gabor.orientations", default: "8", kind: Kind::Whole(1, 32), help: "Orientations in the bank" };
const WAVELENGTH: Parameter = Parameter {
    name: "gabor.wavelength",
    default: "4",
    kind: Kind::Real(2.0, 256.0),
    help: "The finest scale's wavelength, in pixels",
};
const OCTAVES: Parameter = Parameter {
    name: "gabor.octaves",
    default: "0.5",
    kind: Kind::Real(0.0, 2.0),
    help: "Octaves from one scale to the next",
};
const SIGMA: Parameter = Parameter {
    name: "gabor.sigma",
    default: "1",
    kind: Kind::Real(0.1, 5.0),
    help: "The envelope's deviation, in wavelengths",
};
const STEP: Parameter = Parameter {
    name: "gabor.step",
    default: "4",
    kind: Kind::Whole(1, 64),
    help: "Magnitudes are kept at every Nth pixel",
};
const STANDARDISE: Parameter = Parameter {
    name: "gabor.standardise",
    default: "true",
    kind: Kind::Flag,
    help: "Gives each map zero mean and unit variance",
};

pub(super) static GABOR: Definition = Definition {
    name: "gabor",
    parameters: &[SCALES, ORIENTATIONS, WAVELENGTH, OCTAVES, SIGMA, STEP, STANDARDISE],
    in_colour: false,
    build,
};

fn build(values: &Values) -> Result<Box<dyn Extractor>> {
    let bank = Bank {
        scales: values.get(&SCALES)?,
        orientations: values.get(&ORIENTATIONS)?,
        frequency: TAU / values.get::<f64>(&WAVELENGTH)?,
        spacing: values.get::<f64>(&OCTAVES)?.exp2(),
        sigma: TAU * values.get::<f64>(&SIGMA)?,
        step: values.get(&STEP)?,
        standardise: values.get(&STANDARDISE)?,
    };
    let widest = (bank.sigma / bank.frequency_at(bank.scales - 1)).round();
    within("the widest envelope, which gabor.scales, gabor.sigma and the wavelengths set,", widest, 0.0..=1024.0)?;
    Ok(Box::new(bank))
}

impl Extractor for Bank {
    fn width(&self, size: Size) -> Result<usize> {
        Ok(self.scales * self.scale_width(size.shape()))
    }

    fn extract(&self, crops: &Crops, output: &mut Output) -> Result<()> {
        let batches = crops.first_stage(|| Ok(Batch::all_of(crops)))?;
        let shape = crops.size().shape();
        // Few tasks, since each sets up its own room to work in.
        let batches_per_task = batches.len().div_ceil(4 * rayon::current_num_threads());
        for scale in 0..self.scales {
            let mut values = Array2::zeros((crops.count(), self.scale_width(shape)));
            let work = values.axis_chunks_iter_mut(Axis(0), BATCH).into_par_iter().zip(&*batches);
            work.with_min_len(batches_per_task).for_each_init(
                || Scale::new(*self, scale, shape),
                |scale, (rows, batch)| scale.apply(batch, rows.into_slice().expect("whole rows")),
            );
            output.push_part(Part::Single(values));
        }
        Ok(())
    }

    fn illustrate(&self, crops: &Crops, features: ArrayView1<f64>) -> Result<Vec<Illustration>> {
        let shape = (crops.size().rows.div_ceil(self.step), crops.size().columns.div_ceil(self.step));
        let picture = |map: &[f64]| stretch(ArrayView2::from_shape(shape, map).expect("a whole map"));
        let maps = Vec::from_iter(features.to_vec().chunks(shape.0 * shape.1).map(picture));
        Ok(vec![Illustration::mosaic(&maps, self.orientations, "magnitudes: scales down, orientations across")])
    }

    fn first_stage(&self) -> Option<String> {
        Some("crops in batches".into())
    }
}
