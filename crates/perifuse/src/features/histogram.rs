//! Histograms of LBP codes over a grid of blocks.

use std::ops::Range;

use ndarray::Array2;
use rayon::prelude::*;

use super::counts::{Counts, Row};
use super::table::Part;
use crate::image::Size;
use crate::{Error, Result};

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
#[derive(Debug, Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub struct Histograms {
    pub divisions: Size,
    pub grid: Grid,
    pub mapping: Mapping,
    /// Take the square root of every count.
    pub root: bool,
}

impl Histograms {
    /// The paper's raw counts of 256 codes in `divisions` x `divisions` blocks.
    pub fn square(divisions: usize) -> Self {
        Self { divisions: (divisions, divisions).into(), grid: Grid::Floor, mapping: Mapping::Full, root: false }
    }

    pub(super) fn check(&self, size: Size) -> Result<()> {
        let Size { rows, columns } = self.divisions;
        crate::error::within("divisions", rows.max(columns) as f64, 0.0..=256.0)?;
        let fits = (1..=size.rows).contains(&rows) && (1..=size.columns).contains(&columns);
        fits.then_some(()).ok_or(Error::TooManyDivisions { divisions: self.divisions, size })
    }

    /// One row per map. The maps have one size, which `check` has passed.
    pub(super) fn count(&self, maps: &[Array2<u8>]) -> Part {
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
