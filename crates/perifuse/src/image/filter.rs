//! Separable linear filters with mirrored edges.

use multiversion::{multiversion, target::target_cfg_f};
use ndarray::{Array2, ArrayView2, Axis, NdFloat};

use crate::simd::{add_scaled, keep_loop, lanes_at_once};

/// Where `index` falls in a signal of `length` that is mirrored for ever: `… 1 0 | 0 1 …`.
pub(crate) fn mirror(index: isize, length: usize) -> usize {
    let folded = index.rem_euclid(2 * length as isize) as usize;
    folded.min(2 * length - 1 - folded)
}

/// Outputs that are computed together, so that each input is loaded once for all of them.
const GROUP: usize = 4;

/// A linear map along one axis, in which each group of outputs draws on one run of inputs.
pub(crate) struct Band<T> {
    outputs: usize,
    runs: Vec<(usize, Vec<[T; GROUP]>)>,
}

impl<T: NdFloat> Band<T> {
    pub fn new(matrix: ArrayView2<f64>) -> Self {
        let run = |rows: ArrayView2<f64>| {
            let is_used = |&input: &usize| rows.column(input).iter().any(|&weight| weight != 0.0);
            let [first, last] =
                [(0..rows.ncols()).find(is_used), (0..rows.ncols()).rfind(is_used)].map(|input| input.unwrap_or(0));
            let weights = |input| {
                std::array::from_fn(|output| T::from(*rows.get((output, input)).unwrap_or(&0.0)).expect("a float"))
            };
            (first, (first..=last).map(weights).collect())
        };
        Self { outputs: matrix.nrows(), runs: matrix.axis_chunks_iter(Axis(0), GROUP).map(run).collect() }
    }

    /// Each output is the sum of these taps over the inputs around it. This never builds the whole
    /// matrix, which for a photo would take longer than the filtering.
    fn sliding(taps: &[f64], length: usize) -> Self {
        let reach = taps.len() / 2;
        let run = |first_output: usize| {
            let inputs = first_output.saturating_sub(reach)..length.min(first_output + GROUP + reach);
            let mut weights = vec![[0.0; GROUP]; inputs.len()];
            for (place, output) in (first_output..length).take(GROUP).enumerate() {
                for (tap, input) in taps.iter().zip(output as isize - reach as isize..) {
                    weights[mirror(input, length) - inputs.start][place] += tap;
                }
            }
            let narrow = |weights: [f64; GROUP]| weights.map(|weight| T::from(weight).expect("a float"));
            (inputs.start, weights.into_iter().map(narrow).collect())
        };
        Self { outputs: length, runs: (0..length).step_by(GROUP).map(run).collect() }
    }

    /// Maps every column of `image`, and returns the transpose, ready for the other axis.
    fn apply<S: Copy + Into<T>>(&self, image: ArrayView2<S>) -> Array2<T> {
        let image = image.as_standard_layout();
        let (pixels, width) = (image.as_slice().expect("standard layout"), image.ncols());
        let out = weigh_rows(self, pixels, width);
        Array2::from_shape_vec((width, self.outputs), out).expect("allocated for this shape")
    }
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Lanes<T, const LANES: usize>([T; LANES]);

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl+fma", "x86_64+avx2+fma"))]
fn weigh_rows<T: NdFloat, S: Copy + Into<T>>(band: &Band<T>, pixels: &[S], width: usize) -> Vec<T> {
    const FUSED: bool = target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64"));
    // The same number of lanes takes twice the registers in `f64` that it takes in `f32`.
    const F32_LANES: usize = 16;
    const F64_LANES: usize = lanes_at_once(F32_LANES, target_cfg_f!(target_feature = "avx512f"));
    if size_of::<T>() == size_of::<f64>() {
        weigh_strips::<FUSED, F64_LANES, _, _>(band, pixels, width)
    } else {
        weigh_strips::<FUSED, F32_LANES, _, _>(band, pixels, width)
    }
}

/// Takes the image in strips of `LANES` columns.
#[inline(always)]
fn weigh_strips<const FUSED: bool, const LANES: usize, T: NdFloat, S: Copy + Into<T>>(
    band: &Band<T>,
    pixels: &[S],
    width: usize,
) -> Vec<T> {
    let zero = Lanes([T::zero(); LANES]);
    let (mut out, padded) = (vec![T::zero(); width * band.outputs], [pixels, &[pixels[0]; LANES]].concat());
    let (mut strip, mut weighed) = (vec![zero; pixels.len() / width], vec![[zero; GROUP]; band.runs.len()]);
    for left in (0..width).step_by(LANES) {
        for (row, lanes) in strip.iter_mut().enumerate() {
            // Lanes past the row's end hold the next row's pixels, and are not used.
            let whole: [S; LANES] = *padded[row * width + left..].first_chunk().expect("padded");
            for (lane, pixel) in lanes.0.iter_mut().zip(whole) {
                *lane = pixel.into();
            }
            keep_loop();
        }
        for ((first, weights), weighed) in band.runs.iter().zip(&mut weighed) {
            let mut sums = [zero; GROUP];
            for (weights, row) in weights.iter().zip(&strip[*first..]) {
                for (sum, &weight) in sums.iter_mut().zip(weights) {
                    add_scaled::<FUSED, _, _>(&mut sum.0, weight, &row.0);
                }
            }
            *weighed = sums;
        }
        for (lane, line) in out[left * band.outputs..].chunks_exact_mut(band.outputs).take(LANES).enumerate() {
            let (groups, rest) = line.as_chunks_mut::<GROUP>();
            for (values, sums) in groups.iter_mut().zip(&weighed) {
                *values = std::array::from_fn(|output| sums[output].0[lane]);
                keep_loop();
            }
            rest.iter_mut().zip(&weighed[band.runs.len() - 1]).for_each(|(value, sum)| *value = sum.0[lane]);
        }
    }
    out
}

/// One [`Band`] down the columns and another along the rows.
pub(crate) struct Separable<T> {
    down: Band<T>,
    across: Band<T>,
}

impl<T: NdFloat> Separable<T> {
    /// `axis` gives the map's matrix for an input length.
    pub fn new((rows, columns): (usize, usize), axis: impl Fn(usize) -> Array2<f64>) -> Self {
        Self { down: Band::new(axis(rows).view()), across: Band::new(axis(columns).view()) }
    }

    /// A Gaussian blur, cut at three deviations.
    pub fn gaussian(shape: (usize, usize), sigma: f64) -> Self {
        let reach = (3.0 * sigma).ceil() as isize;
        let weight = |t: isize| if t == 0 { 1.0 } else { (-0.5 * (t as f64 / sigma).powi(2)).exp() };
        let total: f64 = (-reach..=reach).map(weight).sum();
        let taps = Vec::from_iter((-reach..=reach).map(|t| weight(t) / total));
        Self { down: Band::sliding(&taps, shape.0), across: Band::sliding(&taps, shape.1) }
    }

    pub fn apply<S: Copy + Into<T>>(&self, image: ArrayView2<S>) -> Array2<T> {
        self.across.apply(self.down.apply(image).view())
    }
}
