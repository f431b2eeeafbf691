//! Local phase quantisation (Ojansivu and Heikkilä, 2008), which a blur hardly changes.
//!
//! A square window around each pixel is Fourier transformed at its four lowest frequencies. The signs
//! of the eight real and imaginary parts make a code, and the codes are counted in blocks. Only pixels
//! whose whole window lies in the crop get a code.

use std::f64::consts::TAU;

use multiversion::multiversion;
use ndarray::{Array2, ArrayView1};
use rayon::prelude::*;

use super::histogram::{DIVISIONS, GRID, Histograms, Mapping};
use super::{Crops, Definition, Extractor, Illustration, Output};
use crate::Result;
use crate::error::within;
use crate::image::Size;
use crate::linalg::{column_signs, eigh};
use crate::parameters::{Kind, Parameter, Values};

const WINDOW: Parameter = Parameter {
    name: "lpq.window",
    default: "7",
    kind: Kind::Choice(&["3", "5", "7", "9", "11", "13", "15", "17", "19", "21"]),
    help: "The side of the window that is transformed, in pixels",
};
const CORRELATION: Parameter = Parameter {
    name: "lpq.correlation",
    default: "0.9",
    kind: Kind::Real(0.0, 0.99),
    help: "The correlation of neighbouring pixels that the eight responses are decorrelated for; 0 leaves them as they are",
};
const ROOT: Parameter =
    Parameter { name: "lpq.sqrt", default: "false", kind: Kind::Flag, help: "Takes the square root of every count" };

pub(super) static LPQ: Definition =
    Definition { name: "lpq", parameters: &[DIVISIONS, GRID, WINDOW, CORRELATION, ROOT], in_colour: false, build };

/// The four frequencies, in cycles per window across and down.
const FREQUENCIES: [[f64; 2]; 4] = [[1.0, 0.0], [0.0, 1.0], [1.0, 1.0], [1.0, -1.0]];
/// A response up to this is rounding noise and counts as zero, so that flat areas get code 0.
const NOISE: f32 = 1.0 / 128.0;
/// Pixels that are coded together, in vector lanes.
const LANES: usize = 8;

struct Lpq {
    coder: Coder,
    histograms: Histograms,
}

#[derive(Debug)]
struct Coder {
    /// One cycle across the window, centred on its middle.
    wave: Vec<Tap>,
    /// Each bit is the sign of one of these mixtures of the eight responses.
    mixtures: [[f32; 8]; 8],
}

#[derive(Debug, Clone, Copy)]
struct Tap {
    cosine: f32,
    sine: f32,
}

fn build(values: &Values) -> Result<Box<dyn Extractor>> {
    let window: usize = values.get(&WINDOW)?;
    let tap = |place| {
        let angle = TAU * from_middle(place, window) / window as f64;
        Tap { cosine: angle.cos() as f32, sine: angle.sin() as f32 }
    };
    let axes = decorrelating_axes(window, values.get(&CORRELATION)?)?;
    let mixtures = std::array::from_fn(|bit| std::array::from_fn(|response| axes[[response, bit]] as f32));
    let histograms = Histograms::new(values, Mapping::Full, values.get(&ROOT)?)?;
    Ok(Box::new(Lpq { coder: Coder { wave: (0..window).map(tap).collect(), mixtures }, histograms }))
}

fn from_middle(place: usize, window: usize) -> f64 {
    place as f64 - (window / 2) as f64
}

/// The principal axes of the responses, if two pixels correlate by `correlation` to the power of their distance.
fn decorrelating_axes(window: usize, correlation: f64) -> Result<Array2<f64>> {
    if correlation == 0.0 {
        return Ok(Array2::eye(8));
    }
    let place = |pixel: usize| [pixel % window, pixel / window].map(|place| from_middle(place, window));
    let pixels = Array2::from_shape_fn((window * window, window * window), |(first, second)| {
        let ([x, y], [other_x, other_y]) = (place(first), place(second));
        correlation.powf((x - other_x).hypot(y - other_y))
    });
    let filters = Array2::from_shape_fn((8, window * window), |(response, pixel)| {
        let ([across, down], [x, y]) = (FREQUENCIES[response / 2], place(pixel));
        let angle = -TAU * (across * x + down * y) / window as f64;
        // Symmetry makes some variances equal. As the authors do, a slight weight on each response settles their axes.
        let weight = 1.0 + 1e-6 * (7 - response) as f64;
        weight * if response % 2 == 0 { angle.cos() } else { angle.sin() }
    });
    let (_, axes) = eigh(filters.dot(&pixels).dot(&filters.t()).view())?;
    Ok(&axes * &column_signs(axes.view()))
}

/// The sums down one column of a window: plain, and weighted by the wave.
struct ColumnSums {
    plain: Vec<f32>,
    cosine: Vec<f32>,
    sine: Vec<f32>,
}

/// The code of every pixel whose window lies in the image.
#[multiversion(targets("x86_64+avx2"))]
fn codes(coder: &Coder, levels: &Array2<f32>) -> Array2<u8> {
    let (window, (rows, columns)) = (coder.wave.len(), levels.dim());
    let mut codes = Array2::zeros((rows + 1 - window, columns + 1 - window));
    // The padding lets the last few pixels of a row fill all lanes.
    let zeros = || vec![0.0; columns + LANES];
    let mut sums = ColumnSums { plain: zeros(), cosine: zeros(), sine: zeros() };
    for (top, row) in codes.rows_mut().into_iter().enumerate() {
        [&mut sums.plain, &mut sums.cosine, &mut sums.sine].into_iter().for_each(|sums| sums.fill(0.0));
        for (tap, y) in coder.wave.iter().zip(top..) {
            let line = levels.row(y).to_slice().expect("standard layout");
            for (((plain, cosine), sine), level) in
                sums.plain.iter_mut().zip(&mut sums.cosine).zip(&mut sums.sine).zip(line)
            {
                *plain += level;
                *cosine += tap.cosine * level;
                *sine += tap.sine * level;
            }
        }
        for (index, out) in row.into_slice().expect("standard layout").chunks_mut(LANES).enumerate() {
            let bits = signs(&coder.mixtures, &responses(&coder.wave, &sums, index * LANES));
            out.iter_mut().zip(bits).for_each(|(code, bits)| *code = bits as u8);
        }
    }
    codes
}

/// The real and the imaginary part at each frequency, for the windows that start from column `left` on.
#[inline(always)]
fn responses(wave: &[Tap], sums: &ColumnSums, left: usize) -> [[f32; LANES]; 8] {
    let mut totals = [[0.0; LANES]; 8];
    for (tap, x) in wave.iter().zip(left..) {
        let lanes = |sums: &[f32]| -> [f32; LANES] { *sums[x..].first_chunk().expect("padded") };
        let (plain, cosine, sine) = (lanes(&sums.plain), lanes(&sums.cosine), lanes(&sums.sine));
        add_scaled(&mut totals[0], tap.cosine, &plain);
        add_scaled(&mut totals[1], -tap.sine, &plain);
        add_scaled(&mut totals[2], 1.0, &cosine);
        add_scaled(&mut totals[3], -1.0, &sine);
        add_scaled(&mut totals[4], tap.cosine, &cosine);
        add_scaled(&mut totals[5], tap.sine, &sine);
        add_scaled(&mut totals[6], tap.sine, &cosine);
        add_scaled(&mut totals[7], tap.cosine, &sine);
        crate::simd::keep_loop();
    }
    // The two diagonal frequencies follow from the last four sums, by the formulas for the sum of two angles.
    let [.., cos_cos, sin_sin, sin_cos, cos_sin] = totals;
    for lane in 0..LANES {
        totals[4][lane] = cos_cos[lane] - sin_sin[lane];
        totals[5][lane] = -sin_cos[lane] - cos_sin[lane];
        totals[6][lane] = cos_cos[lane] + sin_sin[lane];
        totals[7][lane] = cos_sin[lane] - sin_cos[lane];
    }
    totals
}

#[inline(always)]
fn signs(mixtures: &[[f32; 8]; 8], responses: &[[f32; LANES]; 8]) -> [u32; LANES] {
    let mut codes = [0; LANES];
    for (bit, weights) in mixtures.iter().enumerate() {
        let mut mixed = [0.0; LANES];
        weights.iter().zip(responses).for_each(|(&weight, response)| add_scaled(&mut mixed, weight, response));
        codes.iter_mut().zip(mixed).for_each(|(code, value)| *code |= u32::from(value > NOISE) << bit);
        crate::simd::keep_loop();
    }
    codes
}

#[inline(always)]
fn add_scaled(sums: &mut [f32; LANES], weight: f32, values: &[f32; LANES]) {
    for lane in 0..LANES {
        sums[lane] += weight * values[lane];
    }
}

impl Extractor for Lpq {
    fn width(&self, size: Size) -> Result<usize> {
        let window = self.coder.wave.len();
        within("lpq.window", window as f64, 3.0..=size.rows.min(size.columns) as f64)?;
        self.histograms.width(Size { rows: size.rows + 1 - window, columns: size.columns + 1 - window })
    }

    fn extract(&self, crops: &Crops, output: &mut Output) -> Result<()> {
        let code = |index| codes(&self.coder, &crops.grey(index));
        let maps = crops.first_stage(|| Ok((0..crops.count()).into_par_iter().map(code).collect::<Vec<_>>()))?;
        output.push_part(self.histograms.count(&maps));
        Ok(())
    }

    fn illustrate(&self, crops: &Crops, features: ArrayView1<f64>) -> Result<Vec<Illustration>> {
        let codes = Illustration::new(codes(&self.coder, &crops.grey(0)), "LPQ codes");
        Ok(vec![codes, self.histograms.illustrate(&features.to_vec())])
    }

    fn gives_counts(&self) -> bool {
        !self.histograms.root
    }

    fn first_stage(&self) -> Option<String> {
        Some(format!("{:?}", self.coder))
    }
}
