//! The Daubechies wavelet transform, with half-sample symmetric padding (the paper's Figure 2).

use ndarray::{Array2, ArrayView2};

use super::daubechies::LOW_PASS;
use crate::Result;
use crate::error::within;
use crate::image::Size;
use crate::image::filter::{Separable, mirror};

/// A wavelet, and how many times it is applied.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Wavelet {
    order: usize,
    levels: usize,
}

impl Default for Wavelet {
    /// The paper's two levels of db8.
    fn default() -> Self {
        Self { order: 8, levels: 2 }
    }
}

impl Wavelet {
    /// db1 to db10, over one to five levels.
    pub fn new(order: usize, levels: usize) -> Result<Self> {
        within("the Daubechies order", order as f64, 1.0..=10.0)?;
        within("wavelet.levels", levels as f64, 1.0..=5.0)?;
        Ok(Self { order, levels })
    }

    /// The approximation, horizontal, vertical and diagonal bands of every level.
    pub fn bands(&self, image: ArrayView2<f64>) -> Vec<[Array2<f64>; 4]> {
        let low = LOW_PASS[self.order - 1];
        let high: Vec<f64> =
            low.iter().rev().enumerate().map(|(i, &tap)| if i % 2 == 0 { -tap } else { tap }).collect();
        let mut levels: Vec<[Array2<f64>; 4]> = Vec::new();
        for _ in 0..self.levels {
            let source = levels.last().map_or(image.view(), |bands| bands[0].view());
            let filters = [(low, low), (&high, low), (low, &high), (&high, &high)];
            let bands = filters.map(|(down, across)| halve(halve(source, down).t(), across).reversed_axes());
            levels.push(bands);
        }
        levels
    }

    /// The approximation of the last level, for images of one shape.
    pub fn approximation(&self, shape: (usize, usize)) -> Approximation {
        let axis =
            |length| (0..self.levels).fold(Array2::eye(length), |band, _| halve(band.view(), LOW_PASS[self.order - 1]));
        Approximation { shape, filter: Separable::new(shape, axis) }
    }

    pub(super) fn output_length(&self, length: usize) -> usize {
        (0..self.levels).fold(length, |length, _| halved_length(length, 2 * self.order))
    }
}

fn halved_length(length: usize, taps: usize) -> usize {
    (length + taps - 1) / 2
}

/// Filters every column and keeps every second row.
fn halve(signal: ArrayView2<f64>, taps: &[f64]) -> Array2<f64> {
    let mut out = Array2::zeros((halved_length(signal.nrows(), taps.len()), signal.ncols()));
    for (index, mut row) in out.rows_mut().into_iter().enumerate().take_while(|_| !signal.is_empty()) {
        for (lag, &tap) in taps.iter().enumerate() {
            row.scaled_add(tap, &signal.row(mirror(2 * index as isize + 1 - lag as isize, signal.nrows())));
        }
    }
    out
}

/// All levels of a low-pass cascade, folded into one filter.
pub struct Approximation {
    shape: (usize, usize),
    filter: Separable<f64>,
}

impl Approximation {
    /// The approximation band of an image of the shape that this was made for.
    pub fn apply<T: Copy + Into<f64>>(&self, image: ArrayView2<T>) -> Result<Array2<f64>> {
        Size::from(self.shape).expect(image.dim().into())?;
        Ok(self.filter.apply(image))
    }
}
