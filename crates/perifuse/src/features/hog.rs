//! Histograms of oriented gradients (Dalal and Triggs, 2005), as scikit-image computes them.
//!
//! Each pixel adds its gradient's size to one bin of its cell. Overlapping blocks of cells are then
//! normalised by L2-Hys. Pixels beyond the last whole cell are dropped.

use std::f64::consts::PI;

use multiversion::multiversion;
use ndarray::{Array2, Array3, ArrayView1, s};

use super::values::Part;
use super::{Crops, Definition, Extractor, Illustration, Output};
use crate::Result;
use crate::error::within;
use crate::image::Size;
use crate::parameters::{Kind, Parameter, Values};

const CELL: Parameter =
    Parameter { name: "hog.cell", default: "8", kind: Kind::Whole(2, 256), help: "The side of a cell, in pixels" };
const BLOCK: Parameter = Parameter {
    name: "hog.block",
    default: "2",
    kind: Kind::Whole(1, 16),
    help: "The side of a block that is normalised as one, in cells",
};
const ORIENTATIONS: Parameter =
    Parameter { name: "hog.orientations", default: "9", kind: Kind::Whole(2, 64), help: "Bins from 0 to 180 degrees" };

pub(super) static HOG: Definition =
    Definition { name: "hog", parameters: &[CELL, BLOCK, ORIENTATIONS], in_colour: false, build };

struct Hog {
    cell: usize,
    block: usize,
    orientations: usize,
    /// The angles at which the second and each later bin start.
    edges: Vec<Direction>,
}

#[derive(Clone, Copy)]
struct Direction {
    cosine: f32,
    sine: f32,
}

impl Direction {
    fn at(angle: f64) -> Self {
        Self { cosine: angle.cos() as f32, sine: angle.sin() as f32 }
    }
}

fn build(values: &Values) -> Result<Box<dyn Extractor>> {
    let orientations: usize = values.get(&ORIENTATIONS)?;
    let edges = (1..orientations).map(|bin| Direction::at(PI * bin as f64 / orientations as f64)).collect();
    Ok(Box::new(Hog { cell: values.get(&CELL)?, block: values.get(&BLOCK)?, orientations, edges }))
}

impl Hog {
    fn block_width(&self) -> usize {
        self.block * self.block * self.orientations
    }

    /// The mean gradient size in each bin, indexed by the cell's row, its column and the bin.
    fn cells(&self, levels: &Array2<f32>) -> Array3<f32> {
        let (rows, columns) = levels.dim();
        let mut cells = Array3::zeros((rows / self.cell, columns / self.cell, self.orientations));
        let first_bins = Vec::from_iter((0..cells.dim().1 * self.cell).map(|x| x / self.cell * self.orientations));
        let mut gradients = Gradients::new(columns);
        let line = |y: usize| levels.row(y).to_slice().expect("standard layout");
        for (band, cells) in cells.outer_iter_mut().enumerate() {
            let cells = cells.into_slice().expect("standard layout");
            for y in band * self.cell..(band + 1) * self.cell {
                // The first and last rows have no vertical gradient.
                let [above, below] = if y == 0 || y + 1 == rows { [y, y] } else { [y - 1, y + 1] };
                measure(&mut gradients, [above, y, below].map(line), &self.edges);
                for ((first, &bin), size) in first_bins.iter().zip(&gradients.bins).zip(&gradients.sizes) {
                    cells[first + bin as usize] += size;
                }
            }
        }
        cells / (self.cell * self.cell) as f32
    }

    fn describe(&self, levels: &Array2<f32>, out: &mut [f32]) {
        let cells = self.cells(levels);
        let (_, cells_across, _) = cells.dim();
        let (cells, blocks_across) = (cells.as_slice().expect("standard layout"), cells_across + 1 - self.block);
        for (index, block) in out.chunks_exact_mut(self.block_width()).enumerate() {
            let (top, left) = (index / blocks_across, index % blocks_across);
            for (row, part) in block.chunks_exact_mut(self.block * self.orientations).enumerate() {
                part.copy_from_slice(&cells[((top + row) * cells_across + left) * self.orientations..][..part.len()]);
            }
            normalise(block);
        }
    }

    /// A star for one cell, with a ray along the edge that each bin stands for.
    fn star(&self, bins: ArrayView1<f32>) -> Array2<f32> {
        const RADIUS: usize = 7;
        let mut star = Array2::<f32>::zeros((2 * RADIUS + 1, 2 * RADIUS + 1));
        for (bin, &size) in bins.iter().enumerate() {
            let gradient = Direction::at(PI * (bin as f64 + 0.5) / self.orientations as f64);
            for along in (0..=2 * RADIUS).map(|step| step as f32 - RADIUS as f32) {
                let place =
                    [along * gradient.cosine, -along * gradient.sine].map(|t| (RADIUS as f32 + t).round() as usize);
                star[place] = star[place].max(size.sqrt());
            }
        }
        star
    }
}

/// The gradients along one row of pixels.
struct Gradients {
    across: Vec<f32>,
    down: Vec<f32>,
    sizes: Vec<f32>,
    bins: Vec<u32>,
}

impl Gradients {
    fn new(columns: usize) -> Self {
        Self { across: vec![0.0; columns], down: vec![0.0; columns], sizes: vec![0.0; columns], bins: vec![0; columns] }
    }
}

/// Finds the gradients of the middle one of three rows. A gradient's bin is the number of edges that
/// it lies at or beyond, which is far quicker to find than its angle.
#[multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2"))]
fn measure(gradients: &mut Gradients, rows: [&[f32]; 3], edges: &[Direction]) {
    let ([above, middle, below], Gradients { across, down, sizes, bins }) = (rows, gradients);
    for ((across, left), right) in across[1..].iter_mut().zip(middle).zip(&middle[2..]) {
        *across = right - left;
    }
    for ((((across, down), size), above), below) in across.iter_mut().zip(&mut *down).zip(sizes).zip(above).zip(below) {
        let (x, y) = (*across, below - above);
        *size = (x * x + y * y).sqrt();
        // Opposite directions share a bin, so each gradient is turned into the half plane from 0 up to 180 degrees.
        *across = if y < 0.0 || (y == 0.0 && x < 0.0) { -x } else { x };
        *down = y.abs();
    }
    bins.fill(0);
    for edge in edges {
        for ((bin, across), down) in bins.iter_mut().zip(&*across).zip(&*down) {
            *bin += u32::from(down * edge.cosine >= across * edge.sine);
        }
    }
}

/// L2-Hys: to unit length, capped at 0.2, and to unit length again. A flat block stays zero.
fn normalise(block: &mut [f32]) {
    for cap in [0.2, f32::INFINITY] {
        let values = ArrayView1::from(&*block);
        let factor = (values.dot(&values) + 1e-10).sqrt().recip();
        block.iter_mut().for_each(|value| *value = (*value * factor).min(cap));
    }
}

impl Extractor for Hog {
    fn width(&self, size: Size) -> Result<usize> {
        let shorter = size.rows.min(size.columns) as f64;
        within("hog.cell times hog.block", (self.cell * self.block) as f64, 2.0..=shorter)?;
        let blocks = |side: usize| side / self.cell + 1 - self.block;
        Ok(blocks(size.rows) * blocks(size.columns) * self.block_width())
    }

    fn extract(&self, crops: &Crops, output: &mut Output) -> Result<()> {
        let values = output.fill_rows(self.width(crops.size())?, |index, row| {
            self.describe(&crops.grey(index), row);
            Ok(())
        })?;
        output.push_part(Part::Single(values));
        Ok(())
    }

    fn illustrate(&self, crops: &Crops, _features: ArrayView1<f64>) -> Result<Vec<Illustration>> {
        let cells = self.cells(&crops.grey(0));
        let stars = Vec::from_iter(cells.rows().into_iter().map(|bins| self.star(bins)));
        let (side, (down, across, _)) = (stars[0].nrows(), cells.dim());
        let mut sheet = Array2::zeros((down * side, across * side));
        for (index, star) in stars.iter().enumerate() {
            let (top, left) = (index / across * side, index % across * side);
            sheet.slice_mut(s![top..top + side, left..left + side]).assign(star);
        }
        Ok(vec![Illustration::stretched(sheet.view(), format!("edge directions in {down}x{across} cells"))])
    }
}
