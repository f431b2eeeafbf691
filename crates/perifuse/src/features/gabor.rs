//! A bank of Gabor filters. Each kernel is a product of two one-dimensional ones, and mirrored
//! orientations share them, so a pair of maps costs two short passes.

use std::f64::consts::{FRAC_PI_2, PI, SQRT_2, TAU};

use multiversion::{multiversion, target::target_cfg_f};
use ndarray::ArrayView2;

use crate::Result;
use crate::error::within;
use crate::image::filter::mirror;

/// The settings of the bank. The default is the usual 5 x 8.
#[derive(Debug, Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub struct Gabor {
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

impl Default for Gabor {
    fn default() -> Self {
        Self {
            scales: 5,
            orientations: 8,
            frequency: FRAC_PI_2,
            spacing: SQRT_2,
            sigma: TAU,
            step: 4,
            standardise: true,
        }
    }
}

impl Gabor {
    pub(super) fn check(&self) -> Result<()> {
        within("gabor.scales", self.scales as f64, 1.0..=12.0)?;
        within("gabor.orientations", self.orientations as f64, 1.0..=32.0)?;
        within("gabor.frequency", self.frequency, 0.01..=PI)?;
        within("gabor.spacing", self.spacing, 1.0..=4.0)?;
        within("gabor.sigma", self.sigma, 0.5..=32.0)?;
        within("gabor.step", self.step as f64, 1.0..=64.0)?;
        let widest = self.sigma / self.frequency_at(self.scales - 1);
        within(
            "the widest envelope, which gabor.scales, gabor.spacing, gabor.frequency and gabor.sigma set,",
            widest,
            0.0..=1024.0,
        )
    }

    fn frequency_at(&self, scale: usize) -> f64 {
        self.frequency / self.spacing.powi(scale as i32)
    }

    /// The number of values that one scale gives.
    pub(super) fn scale_width(&self, (rows, columns): (usize, usize)) -> usize {
        self.orientations * rows.div_ceil(self.step) * columns.div_ceil(self.step)
    }
}

const LANES: usize = 48;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Lanes([f32; LANES]);

/// Lines of values, cut into strips of [`LANES`], with mirrored lines beyond both ends.
struct Sheet {
    strips: Vec<Vec<Lanes>>,
    lines: usize,
    margin: usize,
}

impl Sheet {
    fn new(lines: usize, width: usize, margin: usize) -> Self {
        Self { strips: vec![vec![Lanes([0.0; LANES]); lines + 2 * margin]; width.div_ceil(LANES)], lines, margin }
    }

    /// Sets position `lane` of consecutive lines.
    #[inline(always)]
    fn scatter(&mut self, first_line: usize, lane: usize, values: &[f32]) {
        let lines = &mut self.strips[lane / LANES][self.margin + first_line..self.margin + self.lines];
        lines.iter_mut().zip(values).for_each(|(line, &value)| line.0[lane % LANES] = value);
    }

    #[inline(always)]
    fn mirror_margins(&mut self) {
        for line in (0..self.margin).chain(self.margin + self.lines..2 * self.margin + self.lines) {
            let source = self.margin + mirror(line as isize - self.margin as isize, self.lines);
            self.strips.iter_mut().for_each(|strip| strip[line] = strip[source]);
        }
    }
}

/// The cosine and sine taps from the centre outwards. The centre's weight is halved, since
/// [`respond`] meets it from both sides.
type Taps = Vec<[f32; 2]>;

#[multiversion(targets("x86_64+avx512f+avx512vl+fma", "x86_64+avx2+fma"))]
fn respond(window: &[Lanes], taps: &[[f32; 2]], even_out: &mut [f32; LANES], odd_out: &mut [f32; LANES]) {
    let fused = target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64"));
    let step = |sum: f32, a: f32, b: f32| if fused { a.mul_add(b, sum) } else { sum + a * b };
    let (before, after) = (&window[..taps.len()], &window[taps.len() - 1..]);
    let (mut even, mut odd) = ([0.0; LANES], [0.0; LANES]);
    for ((&[cosine, sine], before), after) in taps.iter().zip(before.iter().rev()).zip(after) {
        for lane in 0..LANES {
            even[lane] = step(even[lane], cosine, after.0[lane] + before.0[lane]);
        }
        for lane in 0..LANES {
            odd[lane] = step(odd[lane], sine, after.0[lane] - before.0[lane]);
        }
    }
    (*even_out, *odd_out) = (even, odd);
}

/// One scale of the bank, with room to work on images of one shape.
pub(super) struct Scale {
    bank: Gabor,
    /// Taps down and across, for the orientations up to a right angle.
    taps: Vec<(Taps, Taps)>,
    image: Sheet,
    /// The first pass, transposed: a line per column, with the cosine and then the sine responses.
    halfway: Sheet,
    /// The second pass with its cosine and its sine taps: a line per kept column.
    responses: [Vec<[f32; LANES]>; 2],
    /// What a kernel without its wave gives, times the kernel's DC term.
    offset: Vec<f32>,
}

impl Scale {
    pub fn new(bank: Gabor, scale: usize, (rows, columns): (usize, usize)) -> Self {
        let frequency = bank.frequency_at(scale);
        let deviation = bank.sigma / frequency;
        let reach = (3.0 * deviation - 1e-9).ceil() as usize;
        let axis = |frequency: f64| -> Taps {
            let tap = |t: f64| {
                let weight = if t == 0.0 { 0.5 } else { (-0.5 * (t / deviation).powi(2)).exp() };
                [(weight * (frequency * t).cos()) as f32, (weight * (frequency * t).sin()) as f32]
            };
            (0..=reach).map(|t| tap(t as f64)).collect()
        };
        let angles = (0..=bank.orientations / 2).map(|index| index as f64 * PI / bank.orientations as f64);
        let halfway = Sheet::new(columns, 2 * rows.div_ceil(bank.step), reach);
        let response = vec![[0.0; LANES]; columns.div_ceil(bank.step) * halfway.strips.len()];
        Self {
            bank,
            taps: angles.map(|angle| (axis(frequency * angle.sin()), axis(frequency * angle.cos()))).collect(),
            image: Sheet::new(rows, columns, reach),
            halfway,
            responses: [response.clone(), response],
            offset: Vec::new(),
        }
    }

    /// Writes the magnitude maps, orientation by orientation, each row by row.
    pub fn apply<T: Copy + Into<f32>>(&mut self, image: ArrayView2<T>, out: &mut [f32]) {
        let image = image.as_standard_layout();
        for (row, pixels) in image.as_slice().expect("standard layout").chunks(image.ncols()).enumerate() {
            for (strip, pixels) in self.image.strips.iter_mut().zip(pixels.chunks(LANES)) {
                strip[self.image.margin + row].0.iter_mut().zip(pixels).for_each(|(lane, &pixel)| *lane = pixel.into());
            }
        }
        magnitudes(self, out);
    }

    #[inline(always)]
    fn filter_down(&mut self, pair: usize) {
        let kept_rows = self.image.lines.div_ceil(self.bank.step);
        let (mut even, mut odd) = ([0.0; LANES], [0.0; LANES]);
        for (index, strip) in self.image.strips.iter().enumerate() {
            for row in 0..kept_rows {
                respond(&strip[row * self.bank.step..], &self.taps[pair].0, &mut even, &mut odd);
                self.halfway.scatter(index * LANES, row, &even);
                self.halfway.scatter(index * LANES, kept_rows + row, &odd);
            }
        }
        self.halfway.mirror_margins();
    }
}

#[inline(always)]
fn filter_across(halfway: &Sheet, taps: &Taps, step: usize, [even, odd]: &mut [Vec<[f32; LANES]>; 2]) {
    let strips = halfway.strips.len();
    for (index, strip) in halfway.strips.iter().enumerate() {
        for column in 0..halfway.lines.div_ceil(step) {
            let at = column * strips + index;
            respond(&strip[column * step..], taps, &mut even[at], &mut odd[at]);
        }
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2"))]
fn magnitudes(scale: &mut Scale, out: &mut [f32]) {
    let Gabor { orientations, step, sigma, .. } = scale.bank;
    let (rows, columns) = (scale.image.lines.div_ceil(step), scale.halfway.lines.div_ceil(step));
    let line = scale.halfway.strips.len() * LANES;
    scale.image.mirror_margins();
    // One value per place in the responses; those past `rows` in each line are not used.
    let mut sizes = vec![0.0; columns * line - rows];
    for pair in 0..scale.taps.len() {
        scale.filter_down(pair);
        if pair == 0 {
            filter_across(&scale.halfway, &scale.taps[0].0, step, &mut scale.responses);
            let dc = (-sigma * sigma / 2.0).exp() as f32;
            scale.offset.clear();
            scale.offset.extend(scale.responses[0].as_flattened().iter().map(|envelope| dc * envelope));
        }
        filter_across(&scale.halfway, &scale.taps[pair].1, step, &mut scale.responses);
        let mirrored = (pair > 0 && 2 * pair < orientations).then_some((orientations - pair, -1.0));
        for (orientation, sign) in [(pair, 1.0)].into_iter().chain(mirrored) {
            let [even, odd] = [0, 1].map(|part| scale.responses[part].as_flattened());
            let parts = even.iter().zip(&even[rows..]).zip(odd.iter().zip(&odd[rows..]));
            for ((size, offset), ((cos_cos, sin_cos), (cos_sin, sin_sin))) in
                sizes.iter_mut().zip(&scale.offset).zip(parts)
            {
                let (real, imaginary) = (cos_cos - sign * sin_sin - offset, sin_cos + sign * cos_sin);
                *size = (real * real + imaginary * imaginary).sqrt();
            }
            let map = &mut out[orientation * rows * columns..][..rows * columns];
            for (row, values) in map.chunks_exact_mut(columns).enumerate() {
                values.iter_mut().enumerate().for_each(|(column, value)| *value = sizes[column * line + row]);
            }
            if scale.bank.standardise {
                standardise(map);
            }
        }
    }
}

#[inline(always)]
fn standardise(map: &mut [f32]) {
    #[inline(always)]
    fn mean(values: &[f32], of: impl Fn(f32) -> f32) -> f32 {
        let (chunks, rest) = values.as_chunks::<16>();
        let mut sums = [0.0; 16];
        for chunk in chunks {
            sums.iter_mut().zip(chunk).for_each(|(sum, &x)| *sum += of(x));
        }
        (sums.iter().sum::<f32>() + rest.iter().map(|&x| of(x)).sum::<f32>()) / values.len() as f32
    }
    let centre = mean(map, |x| x);
    let deviation = mean(map, |x| (x - centre) * (x - centre)).sqrt();
    let scale = if deviation > 1e-4 * centre { deviation.recip() } else { 0.0 };
    map.iter_mut().for_each(|x| *x = (*x - centre) * scale);
}
