//! Histograms of 8-bit codes over a grid of blocks.

use std::ops::Range;

use ndarray::Array2;
use rayon::prelude::*;

use super::Illustration;
use super::counts::{Counts, Row};
use super::values::Part;
use crate::image::{Image, Size};
use crate::parameters::{Choices, Kind, Parameter, Values, words};
use crate::{Error, Result};

pub(super) const DIVISIONS: Parameter = Parameter {
    name: "divisions",
    default: "9",
    kind: Kind::Divisions(128),
    help: "Histogram blocks along each side, or rows by columns",
};
const GRIDS: Choices<Grid, 2> = [("floor", Grid::Floor), ("even", Grid::Even)];
pub(super) const GRID: Parameter = Parameter {
    name: "grid",
    default: "floor",
    kind: Kind::Choice(&words(&GRIDS)),
    help: "Equal blocks that drop the remainder, or blocks that cover the whole image",
};

/// How the blocks are laid over a map.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub enum Grid {
    /// Equal blocks from the top left. The remainder is dropped.
    #[default]
    Floor,
    /// Blocks that differ by a pixel at most, and cover the whole map.
    Even,
}

impl Grid {
    /// The pixels of each division of an axis.
    pub fn spans(self, length: usize, divisions: usize) -> Vec<Range<usize>> {
        let edge = |i: usize| match self {
            Self::Floor => i * (length / divisions),
            Self::Even => i * length / divisions,
        };
        (0..divisions).map(|i| edge(i)..edge(i + 1)).collect()
    }
}

/// Which codes share a bin. A code is uniform if its ring of bits changes at most twice.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub enum Mapping {
    /// 256 bins, one per code.
    #[default]
    Full,
    /// 59 bins: one per uniform code, and the last for all others.
    Uniform,
    /// 10 bins: uniform codes by their number of ones, and the last for all others.
    RotationInvariant,
}

impl Mapping {
    /// The bin of each code.
    pub fn bins(self) -> [u8; 256] {
        let mut uniform_codes = 0;
        std::array::from_fn(|code| {
            let code = code as u8;
            let uniform = (code ^ code.rotate_left(1)).count_ones() <= 2;
            uniform_codes += u8::from(uniform);
            match (self, uniform) {
                (Self::Full, _) => code,
                (Self::Uniform, true) => uniform_codes - 1,
                (Self::Uniform, false) => 58,
                (Self::RotationInvariant, true) => code.count_ones() as u8,
                (Self::RotationInvariant, false) => 9,
            }
        })
    }

    /// The number of bins.
    pub fn width(self) -> usize {
        self.bins().into_iter().max().map_or(0, usize::from) + 1
    }
}

/// The settings of the histograms.
pub(super) struct Histograms {
    divisions: Size,
    grid: Grid,
    mapping: Mapping,
    /// Take the square root of every count.
    pub root: bool,
}

impl Histograms {
    /// `values` has those of [`DIVISIONS`] and [`GRID`].
    pub fn new(values: &Values, mapping: Mapping, root: bool) -> Result<Self> {
        Ok(Self { divisions: values.size(&DIVISIONS)?, grid: values.choice(&GRID, &GRIDS)?, mapping, root })
    }

    /// The number of bins in all blocks of a map of this size.
    pub fn width(&self, size: Size) -> Result<usize> {
        let Size { rows, columns } = self.divisions;
        if rows > size.rows || columns > size.columns {
            return Err(Error::TooManyDivisions { divisions: self.divisions, size });
        }
        Ok(rows * columns * self.mapping.width())
    }

    /// A bar chart for each block, from the features of one map.
    pub fn illustrate(&self, features: &[f64]) -> Illustration {
        let charts = Vec::from_iter(features.chunks(self.mapping.width()).map(bar_chart));
        Illustration::mosaic(&charts, self.divisions.columns, format!("histograms of {} blocks", self.divisions))
    }

    /// One row per map. The maps have one size, which `width` has accepted.
    pub fn count(&self, maps: &[Array2<u8>]) -> Part {
        let (rows, columns) = maps[0].dim();
        let (down, across) =
            (self.grid.spans(rows, self.divisions.rows), self.grid.spans(columns, self.divisions.columns));
        let (bins, width, blocks) = (self.mapping.bins(), self.mapping.width(), down.len() * across.len());
        let per_segment = Counts::blocks_per_segment(width, rows * columns / blocks);
        let block_of: Vec<u8> =
            across.iter().zip(0..=u8::MAX).flat_map(|(span, block)| span.clone().map(move |_| block)).collect();

        let count = |tallies: &mut Vec<[u32; 256]>, map: &Array2<u8>| {
            let binned = (self.mapping != Mapping::Full).then(|| map.mapv(|code| bins[usize::from(code)]));
            let codes = binned.as_ref().unwrap_or(map).as_slice().expect("standard layout");
            let (mut row, tallies) =
                (Row::with_capacity((rows * columns).min(blocks * width) + 256), &mut tallies[..256]);
            for (band, lines) in down.iter().enumerate() {
                for line in codes[lines.start * columns..lines.end * columns].chunks_exact(columns) {
                    line.iter()
                        .zip(&block_of)
                        .for_each(|(&bin, &block)| tallies[usize::from(block)][usize::from(bin)] += 1);
                }
                for (block, tally) in (band * across.len()..).zip(&mut tallies[..across.len()]) {
                    row.take(tally, block % per_segment * width);
                    if (block + 1) % per_segment == 0 || block + 1 == blocks {
                        row.end_segment();
                    }
                }
            }
            row.finish()
        };
        let rows = maps.par_iter().with_min_len(16).map_init(|| vec![[0; 256]; 256], count).collect();
        let counts = Counts::new(rows, per_segment * width, blocks * width);
        if self.root {
            Part::Single(counts.to_dense(&Vec::from_iter(0..maps.len()), f32::sqrt))
        } else {
            Part::Counts(counts)
        }
    }
}

/// Dark bars on a light ground.
fn bar_chart(counts: &[f64]) -> Image {
    const SIDE: usize = 32;
    let bars = Vec::from_iter(counts.chunks(counts.len().div_ceil(SIDE)).map(|counts| counts.iter().sum::<f64>()));
    let tallest = bars.iter().copied().fold(0.0, f64::max);
    Image::from_shape_fn((SIDE, SIDE), |(row, column)| {
        if bars[column * bars.len() / SIDE] / tallest * SIDE as f64 > (SIDE - 1 - row) as f64 { 0 } else { 215 }
    })
}
