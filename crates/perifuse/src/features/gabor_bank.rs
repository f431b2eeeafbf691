//! A bank of Gabor filters. Each kernel is a product of two one-dimensional ones, and mirrored
//! orientations share them, so a pair of maps costs two short passes.

use std::f64::consts::PI;

use multiversion::{multiversion, target::target_cfg_f};

use super::batch::{BATCH, Batch, Slices};
use crate::image::filter::mirror;
use crate::simd::{add_scaled, keep_loop, lanes_at_once};

/// The settings of the bank.
#[derive(Debug, Clone, Copy)]
pub(super) struct Bank {
    pub scales: usize,
    pub orientations: usize,
    /// The finest scale's frequency, in radians per pixel.
    pub frequency: f64,
    /// The ratio between the frequencies of neighbouring scales.
    pub spacing: f64,
    /// The envelope's deviation times the frequency.
    pub sigma: f64,
    /// Magnitudes are kept at every `step`th pixel, from (0, 0).
    pub step: usize,
    /// Give each map zero mean and unit variance. A flat map becomes zeros.
    pub standardise: bool,
}

impl Bank {
    pub fn frequency_at(&self, scale: usize) -> f64 {
        self.frequency / self.spacing.powi(scale as i32)
    }

    /// The number of values that one scale gives.
    pub fn scale_width(&self, (rows, columns): (usize, usize)) -> usize {
        self.orientations * rows.div_ceil(self.step) * columns.div_ceil(self.step)
    }
}

/// Orientations whose first pass is done together, with their sums held in registers.
const GROUP: usize = 5;
/// Kept rows whose first pass is done together, while their part of a column is in the cache.
const BAND: usize = 4;

/// One pixel of each image in a batch.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Lanes([f32; BATCH]);

const ZERO: Lanes = Lanes([0.0; BATCH]);

/// A cosine and a sine tap. Lists of them run from the centre outwards, and the centre's weight is
/// halved, since it is met from both sides.
type Tap = [f32; 2];

/// Fills both margins of a line with its mirror image.
#[inline(always)]
fn mirror_margins<T: Copy>(line: &mut [T], margin: usize) {
    let length = line.len() - 2 * margin;
    for place in (0..margin).chain(margin + length..line.len()) {
        let offset = place as isize - margin as isize;
        let near = if offset < 0 { !offset } else { 2 * length as isize - 1 - offset } as usize;
        line[place] = line[margin + if near < length { near } else { mirror(offset, length) }];
    }
}

/// What the cosine and the sine tap at one distance from the centre multiply, in one part of the lanes.
#[inline(always)]
fn fold<const WIDTH: usize>(before: &Lanes, after: &Lanes, part: usize) -> [[f32; WIDTH]; 2] {
    let (before, after) = (&before.0.as_chunks::<WIDTH>().0[part], &after.0.as_chunks::<WIDTH>().0[part]);
    let mut folded = [[0.0; WIDTH]; 2];
    for lane in 0..WIDTH {
        (folded[0][lane], folded[1][lane]) = (after[lane] + before[lane], after[lane] - before[lane]);
    }
    folded
}

/// Writes each sum into one part of the lanes.
#[inline(always)]
fn store<const WIDTH: usize, const COUNT: usize>(out: &mut [Lanes; COUNT], sums: [[f32; WIDTH]; COUNT], part: usize) {
    for (lanes, sum) in out.iter_mut().zip(sums) {
        lanes.0.as_chunks_mut().0[part] = sum;
    }
}

/// The cosine and sine responses of several filters at the middle of a window.
#[multiversion(targets("x86_64+avx512f+avx512vl+fma", "x86_64+avx2+fma"))]
fn filter_down(window: &[Lanes], taps: &[[Tap; GROUP]], out: &mut [[Lanes; 2]], stride: usize) {
    const FUSED: bool = target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64"));
    const WIDTH: usize = lanes_at_once(BATCH, target_cfg_f!(target_feature = "avx512f"));
    let (before, after) = (&window[..taps.len()], &window[taps.len() - 1..]);
    for part in 0..BATCH / WIDTH {
        let mut sums = [[[0.0; WIDTH]; 2]; GROUP];
        for ((taps, before), after) in taps.iter().zip(before.iter().rev()).zip(after) {
            let [even, odd] = fold(before, after, part);
            for (sums, [cosine, sine]) in sums.iter_mut().zip(taps) {
                add_scaled::<FUSED, _, _>(&mut sums[0], *cosine, &even);
                add_scaled::<FUSED, _, _>(&mut sums[1], *sine, &odd);
            }
        }
        for (filter, sums) in sums.into_iter().enumerate() {
            store(&mut out[filter * stride], sums, part);
        }
    }
}

/// Adds what one tap gives to the four responses of a place, from the values before and after that place.
#[inline(always)]
fn add_tap<const FUSED: bool, const WIDTH: usize>(
    sums: &mut [[f32; WIDTH]; 4],
    [cosine, sine]: Tap,
    (before, after): (&[Lanes; 2], &[Lanes; 2]),
    part: usize,
) {
    for result in 0..2 {
        let [even, odd] = fold(&before[result], &after[result], part);
        add_scaled::<FUSED, _, _>(&mut sums[2 * result], cosine, &even);
        add_scaled::<FUSED, _, _>(&mut sums[2 * result + 1], sine, &odd);
    }
}

/// The cosine and sine responses to both results of the first pass, at every `step`th place of a line.
#[multiversion(targets("x86_64+avx512f+avx512vl+fma", "x86_64+avx2+fma"))]
fn filter_across(line: &[[Lanes; 2]], taps: &[Tap], step: usize, out: &mut [[Lanes; 4]]) {
    const FUSED: bool = target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64"));
    const WIDTH: usize = lanes_at_once(BATCH, target_cfg_f!(target_feature = "avx512f"));
    // Two places at a time, or each addition would wait for the one before it.
    for (index, out) in out.chunks_mut(2).enumerate() {
        for part in 0..BATCH / WIDTH {
            let [first, second] = [2 * index, 2 * index + out.len() - 1].map(|column| {
                let window = &line[column * step..];
                window[..taps.len()].iter().rev().zip(&window[taps.len() - 1..])
            });
            let mut sums = [[[0.0; WIDTH]; 4]; 2];
            for ((tap, first), second) in taps.iter().zip(first).zip(second) {
                add_tap::<FUSED, _>(&mut sums[0], *tap, first, part);
                add_tap::<FUSED, _>(&mut sums[1], *tap, second, part);
            }
            store(&mut out[out.len() - 1], sums[1], part);
            store(&mut out[0], sums[0], part);
        }
    }
}

/// One scale of the bank, with room to work on images of one shape.
pub(super) struct Scale {
    bank: Bank,
    shape: (usize, usize),
    reach: usize,
    /// The taps of the orientations up to a right angle. Those down come in groups.
    down: Vec<Vec<[Tap; GROUP]>>,
    across: Vec<Vec<Tap>>,
    /// The first pass: a line with margins for each row of a band and each filter of a group.
    halfway: Vec<[Lanes; 2]>,
    /// Orientation by orientation, each row by row.
    maps: Vec<Lanes>,
}

impl Scale {
    pub fn new(bank: Bank, scale: usize, shape: (usize, usize)) -> Self {
        let frequency = bank.frequency_at(scale);
        let deviation = bank.sigma / frequency;
        let reach = (3.0 * deviation - 1e-9).ceil() as usize;
        let tap = |frequency: f64, t: usize| {
            let weight = if t == 0 { 0.5 } else { (-0.5 * (t as f64 / deviation).powi(2)).exp() };
            [(weight * (frequency * t as f64).cos()) as f32, (weight * (frequency * t as f64).sin()) as f32]
        };
        let (pairs, angle) = (0..bank.orientations / 2 + 1, |pair: usize| pair as f64 * PI / bank.orientations as f64);
        let group = |first: usize| {
            (0..=reach).map(|t| std::array::from_fn(|index| tap(frequency * angle(first + index).sin(), t))).collect()
        };
        Self {
            bank,
            shape,
            reach,
            down: pairs.clone().step_by(GROUP).map(group).collect(),
            across: pairs.map(|pair| (0..=reach).map(|t| tap(frequency * angle(pair).cos(), t)).collect()).collect(),
            halfway: vec![[ZERO; 2]; BAND * GROUP * (shape.1 + 2 * reach)],
            maps: Vec::new(),
        }
    }

    /// Writes the magnitude maps of a batch's images, one image after another.
    pub fn apply(&mut self, batch: &Batch, out: &mut [f32]) {
        let (Bank { orientations, step, .. }, width) = (self.bank, self.bank.scale_width(self.shape));
        let slices = Slices::new(out.len() / width, self.shape.0, step, self.reach);
        let (map, slice) = (width / orientations, slices.kept_rows * self.shape.1.div_ceil(step));
        self.maps.resize(orientations * slice, ZERO);
        match batch {
            Batch::Bytes(pixels) => magnitudes(self, &slices.spread(pixels), slices),
            Batch::Reals(pixels) => magnitudes(self, &slices.spread(pixels), slices),
        }
        for (orientation, values) in self.maps.chunks_exact(slice).enumerate() {
            let mut maps = Vec::from_iter(out.chunks_exact_mut(width).map(|row| &mut row[orientation * map..][..map]));
            let mut lanes = Vec::from_iter(maps.iter_mut().flat_map(|map| map.chunks_mut(slice)));
            for (tile, values) in values.chunks(64).enumerate() {
                for (lane, cells) in lanes.iter_mut().take(BATCH).enumerate() {
                    let cells = cells.get_mut(tile * 64..).unwrap_or_default();
                    cells.iter_mut().zip(values).for_each(|(cell, values)| *cell = values.0[lane]);
                }
            }
            if self.bank.standardise {
                maps.into_iter().for_each(standardise);
            }
        }
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+fma", "x86_64+avx2+fma"))]
fn magnitudes<T: Copy + Into<f32>>(scale: &mut Scale, image: &[[T; BATCH]], slices: Slices) {
    let Scale { bank: Bank { orientations, step, sigma, .. }, shape, reach, .. } = *scale;
    let (rows, columns, line) = (slices.kept_rows, shape.1.div_ceil(step), shape.1 + 2 * reach);
    let dc = (-sigma * sigma / 2.0).exp() as f32;
    // `envelopes` holds what the kernel gives without its wave, for the DC term.
    let (mut responses, mut envelopes) = (vec![[ZERO; 4]; columns], vec![[ZERO; 4]; BAND * columns]);
    let flat: Vec<Tap> = scale.down[0].iter().map(|taps| taps[0]).collect();
    for top in (0..rows).step_by(BAND) {
        let band = top..rows.min(top + BAND);
        let sources = Vec::from_iter(
            (top * step..=(band.end - 1) * step + 2 * reach)
                .map(|row| mirror((row + slices.margin) as isize - reach as isize, slices.height)),
        );
        let mut window = vec![ZERO; sources.len()];
        for (group, taps) in scale.down.iter().enumerate() {
            for (x, column) in image.chunks_exact(slices.height).enumerate() {
                for (values, &source) in window.iter_mut().zip(&sources) {
                    for (value, pixel) in values.0.iter_mut().zip(column[source]) {
                        *value = pixel.into();
                    }
                    keep_loop();
                }
                for row in band.clone() {
                    filter_down(
                        &window[(row - top) * step..],
                        taps,
                        &mut scale.halfway[(row - top) * GROUP * line + reach + x..],
                        line,
                    );
                }
            }
            for ((row, lines), envelopes) in
                band.clone().zip(scale.halfway.chunks_exact_mut(GROUP * line)).zip(envelopes.chunks_exact_mut(columns))
            {
                for ((pair, taps), line) in
                    scale.across.iter().enumerate().skip(group * GROUP).zip(lines.chunks_exact_mut(line))
                {
                    mirror_margins(line, reach);
                    if pair == 0 {
                        filter_across(line, &flat, step, envelopes);
                    }
                    filter_across(line, taps, step, &mut responses);
                    let mirrored = (pair > 0 && 2 * pair < orientations).then_some((orientations - pair, -1.0));
                    for (orientation, sign) in [(pair, 1.0)].into_iter().chain(mirrored) {
                        let sizes = &mut scale.maps[(orientation * rows + row) * columns..];
                        for ((size, [cos_cos, cos_sin, sin_cos, sin_sin]), envelope) in
                            sizes.iter_mut().zip(&responses).zip(&*envelopes)
                        {
                            let mut lanes = ZERO;
                            for lane in 0..BATCH {
                                let real = cos_cos.0[lane] - sign * sin_sin.0[lane] - dc * envelope[0].0[lane];
                                let imaginary = sin_cos.0[lane] + sign * cos_sin.0[lane];
                                lanes.0[lane] = (real * real + imaginary * imaginary).sqrt();
                            }
                            *size = lanes;
                            keep_loop();
                        }
                    }
                }
            }
        }
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+fma", "x86_64+avx2+fma"))]
fn standardise(map: &mut [f32]) {
    let (mut sums, mut squares) = ([0.0; BATCH], [0.0; BATCH]);
    let (whole, rest) = map.as_chunks::<BATCH>();
    let last = std::array::from_fn(|lane| *rest.get(lane).unwrap_or(&0.0));
    for run in [whole, &[last]] {
        for values in run {
            for lane in 0..BATCH {
                let value = f64::from(values[lane]);
                (sums[lane], squares[lane]) = (sums[lane] + value, squares[lane] + value * value);
            }
            keep_loop();
        }
    }
    let [centre, square] = [sums, squares].map(|sums| sums.iter().sum::<f64>() / map.len() as f64);
    let deviation = (square - centre.powi(2)).sqrt();
    let scale = if deviation > 1e-4 * centre { deviation.recip() as f32 } else { 0.0 };
    map.iter_mut().for_each(|value| *value = (*value - centre as f32) * scale);
}
