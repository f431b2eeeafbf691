//! Separable linear filters with mirrored edges.

use multiversion::multiversion;
use ndarray::{Array2, ArrayView2, NdFloat};

/// Where `index` falls in a signal of `length` that is mirrored for ever: `… 1 0 | 0 1 …`.
pub(crate) fn mirror(index: isize, length: usize) -> usize {
    let folded = index.rem_euclid(2 * length as isize) as usize;
    folded.min(2 * length - 1 - folded)
}

/// A linear map along one axis, in which each output draws on one run of inputs.
pub(crate) struct Band<T> {
    runs: Vec<(usize, Vec<T>)>,
}

impl<T: NdFloat> Band<T> {
    pub fn new(matrix: ArrayView2<f64>) -> Self {
        let run = |row: ndarray::ArrayView1<f64>| {
            let first = row.iter().position(|&w| w != 0.0).unwrap_or(0);
            let last = row.iter().rposition(|&w| w != 0.0).unwrap_or(0);
            (first, (first..=last).map(|i| T::from(row[i]).expect("a float")).collect())
        };
        Self { runs: matrix.rows().into_iter().map(run).collect() }
    }

    /// Maps every column of `image`, and returns the transpose, ready for the other axis.
    fn apply<S: Copy + Into<T>>(&self, image: ArrayView2<S>) -> Array2<T> {
        let image = image.as_standard_layout();
        let (pixels, width) = (image.as_slice().expect("standard layout"), image.ncols());
        let out = weigh_rows(&self.runs, pixels, width);
        Array2::from_shape_vec((width, self.runs.len()), out).expect("allocated for this shape")
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl", "x86_64+avx2"))]
fn weigh_rows<T: NdFloat, S: Copy + Into<T>>(runs: &[(usize, Vec<T>)], pixels: &[S], width: usize) -> Vec<T> {
    const LANES: usize = 48;
    let mut out = vec![T::zero(); width * runs.len()];
    let mut strip = vec![[T::zero(); LANES]; pixels.len() / width];
    for left in (0..width).step_by(LANES) {
        let used = LANES.min(width - left);
        for (lanes, row) in strip.iter_mut().zip(pixels.chunks_exact(width)) {
            for (lane, &pixel) in lanes.iter_mut().zip(&row[left..]) {
                *lane = pixel.into();
            }
        }
        for (index, (first, weights)) in runs.iter().enumerate() {
            let mut sum = [T::zero(); LANES];
            for (&weight, row) in weights.iter().zip(&strip[*first..]) {
                for lane in 0..LANES {
                    sum[lane] += weight * row[lane];
                }
            }
            let sum = std::hint::black_box(sum); // or the scattered stores below undo the vectorising
            for (line, &value) in out[left * runs.len()..].chunks_exact_mut(runs.len()).zip(&sum[..used]) {
                line[index] = value;
            }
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
        Self::new(shape, |length| {
            let mut matrix = Array2::zeros((length, length));
            for centre in 0..length {
                for t in -reach..=reach {
                    matrix[[centre, mirror(centre as isize + t, length)]] += weight(t) / total;
                }
            }
            matrix
        })
    }

    pub fn apply<S: Copy + Into<T>>(&self, image: ArrayView2<S>) -> Array2<T> {
        self.across.apply(self.down.apply(image).view())
    }
}
