//! The LBP operator (equations 1 and 2).

use multiversion::multiversion;
use ndarray::{Array2, ArrayView2};

/// The neighbour of each bit, from the lowest: clockwise from the top left.
const NEIGHBOURS: [(usize, usize); 8] = [(0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0)];

/// The bit of a neighbour that equals the centre.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub enum Ties {
    /// The paper's rule, `>`.
    #[default]
    Zero,
    /// The rule of scikit-image and OpenCV, `>=`.
    One,
}

/// The code of every pixel, from its eight neighbours on a square of the given radius.
/// Edge pixels are repeated, so the size is kept.
pub fn codes<T: Copy + PartialOrd>(image: ArrayView2<T>, radius: usize, ties: Ties) -> Array2<u8> {
    let (rows, columns) = image.dim();
    if image.is_empty() {
        return Array2::zeros((rows, columns));
    }
    let (image, stride) = (image.as_standard_layout(), columns + 2 * radius);
    let pixels = image.as_slice().expect("standard layout");
    let mut padded = Vec::with_capacity((rows + 2 * radius) * stride);
    for row in 0..rows + 2 * radius {
        let line = &pixels[row.saturating_sub(radius).min(rows - 1) * columns..][..columns];
        padded.extend(std::iter::repeat_n(line[0], radius));
        padded.extend_from_slice(line);
        padded.extend(std::iter::repeat_n(line[columns - 1], radius));
    }
    // One pass over the padded image as a single line keeps the vector lanes full.
    let line = compare(&padded, stride, radius, ties);
    let mut out = Vec::with_capacity(rows * columns);
    line.chunks(stride).for_each(|row| out.extend_from_slice(&row[..columns]));
    Array2::from_shape_vec((rows, columns), out).expect("allocated for this shape")
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl", "x86_64+avx2"))]
fn compare<T: Copy + PartialOrd>(padded: &[T], stride: usize, radius: usize, ties: Ties) -> Vec<u8> {
    let length = padded.len() - 2 * radius * (stride + 1);
    let shifted = |(down, across): (usize, usize)| &padded[radius * (down * stride + across)..][..length];
    let mut out = vec![0; length];
    for (bit, offset) in NEIGHBOURS.into_iter().enumerate() {
        for ((code, neighbour), centre) in out.iter_mut().zip(shifted(offset)).zip(shifted((1, 1))) {
            let set = if ties == Ties::Zero { neighbour > centre } else { neighbour >= centre };
            *code |= if set { 1 << bit } else { 0 };
        }
    }
    out
}
