//! Moving rough eye points onto the eyes, by the supervised descent method (Xiong and De la Torre, 2013).
//!
//! Each round cuts a patch around the present points, pools its gradients, and predicts both eyes' moves
//! by a linear map. `examples/train_refinement.rs` fits the maps.

use std::f32::consts::TAU;

use ndarray::{Array1, Array2, ArrayView2};
use perifuse::Result;
use perifuse::image::{Crop, Framing, Landmarks, Point, Rectangle, Size};

use crate::Face;

const PATCH: Size = Size { rows: 32, columns: 64 };
/// Gradients are pooled around points this many pixels apart, in this many directions.
const CELL: usize = 4;
const DIRECTIONS: usize = 8;
/// The number of features of a patch, with a constant 1 as the last.
pub const FEATURES: usize = (PATCH.rows / CELL + 1) * (PATCH.columns / CELL + 1) * DIRECTIONS + 1;

/// The width of each round's patch, in eye units. The first is wide, since the points may still be far off.
pub const WIDTHS: [f64; 4] = [3.0, 2.2, 1.8, 1.8];

/// The moves of the two eyes along the line through them and across it, in eye units.
pub type Moves = [f64; 4];

/// For each round, a matrix with a row for each of the four [`Moves`] and a column for each feature.
pub struct Refinement(pub Vec<Array2<f32>>);

/// The distance between two points.
pub fn distance(a: Point, b: Point) -> f64 {
    (a.x - b.x).hypot(a.y - b.y)
}

/// The eyes after some moves.
pub fn moved([left, right]: [Point; 2], [left_u, left_v, right_u, right_v]: Moves) -> [Point; 2] {
    let (x, y) = (right.x - left.x, right.y - left.y);
    let shift = |eye: Point, u: f64, v: f64| Point { x: eye.x + u * x - v * y, y: eye.y + u * y + v * x };
    [shift(left, left_u, left_v), shift(right, right_u, right_v)]
}

/// The features of the patch around two points, which is `width` eye units wide.
pub fn describe(photo: ArrayView2<u8>, eyes: [Point; 2], width: f64) -> Result<Array1<f32>> {
    let area = Rectangle { left: -width / 2.0, top: -width / 4.0, right: width / 2.0, bottom: width / 4.0 };
    let landmarks = Landmarks { pupils: Some(eyes), ..Landmarks::default() };
    let patch = Crop::new(Framing::EyeUnits(area), PATCH).apply(photo, &landmarks)?;
    let mut features = Array1::zeros(FEATURES);
    for (index, window) in patch.windows((3, 3)).into_iter().enumerate() {
        let (row, column) = (index / (PATCH.columns - 2) + 1, index % (PATCH.columns - 2) + 1);
        let difference = |a: [usize; 2], b: [usize; 2]| f32::from(window[a]) - f32::from(window[b]);
        let (across, down) = (difference([1, 2], [1, 0]), difference([2, 1], [0, 1]));
        let (size, direction) =
            ((across * across + down * down).sqrt(), (down.atan2(across) / TAU + 1.0) * DIRECTIONS as f32);
        // Sharing a gradient among its neighbours makes the features change smoothly as the patch moves.
        for (y, y_share) in neighbours(row as f32 / CELL as f32) {
            for (x, x_share) in neighbours(column as f32 / CELL as f32) {
                for (bin, share) in neighbours(direction) {
                    features[(y * (PATCH.columns / CELL + 1) + x) * DIRECTIONS + bin % DIRECTIONS] +=
                        size * y_share * x_share * share;
                }
            }
        }
    }
    // The root and the common scale take out most of the effect of contrast and of uneven light.
    let mean = features.sum() / FEATURES as f32 + 1e-3;
    features.mapv_inplace(|sum: f32| (sum / mean).sqrt());
    features[FEATURES - 1] = 1.0;
    Ok(features)
}

/// The whole numbers on both sides of a place, each with its share.
fn neighbours(place: f32) -> [(usize, f32); 2] {
    let below = place as usize;
    [(below, 1.0 - (place - below as f32)), (below + 1, place - below as f32)]
}

/// Keeps eyes inside the photo, and far enough apart to be aligned by.
pub fn within(photo: ArrayView2<u8>, eyes: [Point; 2]) -> [Point; 2] {
    let (last_x, last_y) = (photo.ncols() as f64 - 1.0, photo.nrows() as f64 - 1.0);
    let left = Point { x: eyes[0].x.min(last_x - 3.0).max(0.0), y: eyes[0].y.min(last_y).max(0.0) };
    [left, Point { x: eyes[1].x.max(left.x + 3.0).min(last_x), y: eyes[1].y.min(last_y).max(0.0) }]
}

impl Refinement {
    /// The maps that were trained on MUCT.
    pub fn built_in() -> Self {
        let rounds = include_bytes!("refinement.f32").chunks_exact(4 * FEATURES * size_of::<f32>());
        let matrix = |bytes: &[u8]| {
            let values = bytes.as_chunks().0.iter().map(|&value| f32::from_le_bytes(value)).collect();
            Array2::from_shape_vec((4, FEATURES), values).expect("cut to this shape")
        };
        Self(rounds.map(matrix).collect())
    }

    /// The bytes that [`built_in`](Self::built_in) reads: the matrices, row by row, as little-endian floats.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.iter().flatten().flat_map(|value| value.to_le_bytes()).collect()
    }

    /// The face with its eyes refined.
    pub fn apply(&self, photo: ArrayView2<u8>, Face { mut eyes, confidence }: Face) -> Result<Face> {
        let mut last_move = 0.0;
        for (weights, width) in self.0.iter().zip(WIDTHS) {
            eyes = within(photo, eyes);
            let predicted = weights.dot(&describe(photo, eyes, width)?);
            let moves: Moves = std::array::from_fn(|index| predicted[index].into());
            (eyes, last_move) = (moved(eyes, moves), moves[0].hypot(moves[1]).max(moves[2].hypot(moves[3])));
        }
        // On the eyes, the last round moves by a hundredth of their distance or less.
        Ok(Face { eyes: within(photo, eyes), confidence: confidence * (-10.0 * last_move).exp() })
    }
}
