//! Sparse rows of counts, and their exact inner products.
//!
//! Most bins of a block histogram are empty. A product therefore walks the entries of one row,
//! and adds up the matching columns of a dense panel of other rows, in vector registers.

use std::ops::Range;

use multiversion::multiversion;
use ndarray::{Array2, Axis};
use rayon::prelude::*;

/// Rows in a panel.
const PANEL: usize = 128;
/// Columns come in segments of at most this many, so that a panel stays in the cache.
const SEGMENT: usize = 1024;

/// A count and its column within a segment.
#[derive(Debug, Clone, Copy)]
struct Entry(u32);

impl Entry {
    fn column(self) -> usize {
        self.0 as usize % SEGMENT
    }

    fn count(self) -> u32 {
        self.0 / SEGMENT as u32
    }
}

#[derive(Debug)]
pub(super) struct Row {
    entries: Vec<Entry>,
    /// Each segment's entries, and the sum of their squares.
    segments: Vec<(Range<usize>, f64)>,
}

impl Row {
    pub fn with_capacity(entries: usize) -> Self {
        Self { entries: Vec::with_capacity(entries), segments: Vec::new() }
    }

    /// Adds (column within the open segment, count) pairs.
    pub fn extend(&mut self, counts: impl Iterator<Item = (usize, u32)>) {
        self.entries.extend(counts.map(|(column, count)| Entry(count * SEGMENT as u32 + column as u32)));
    }

    pub fn end_segment(&mut self) {
        let start = self.segments.last().map_or(0, |(range, _)| range.end);
        let squares: u64 = self.entries[start..].iter().map(|entry| u64::from(entry.count()).pow(2)).sum();
        self.segments.push((start..self.entries.len(), squares as f64));
    }

    pub fn finish(mut self) -> Self {
        self.entries.shrink_to_fit();
        self
    }

    fn segment(&self, index: usize) -> &[Entry] {
        &self.entries[self.segments[index].0.clone()]
    }

    pub fn squared_norm(&self) -> f64 {
        self.segments.iter().map(|(_, squares)| squares).sum()
    }

    pub fn total(&self) -> f64 {
        self.entries.iter().map(|entry| f64::from(entry.count())).sum()
    }
}

#[derive(Debug)]
pub(super) struct Counts {
    pub rows: Vec<Row>,
    pub segment_width: usize,
    pub width: usize,
}

impl Counts {
    pub fn new(rows: Vec<Row>, segment_width: usize, width: usize) -> Self {
        Self { rows, segment_width, width }
    }

    /// As many blocks as usually keep a segment's products within 16 bits.
    pub fn blocks_per_segment(bins: usize, pixels: usize) -> usize {
        (SEGMENT / bins.max(pixels)).max(1)
    }

    pub fn pick(&self, rows: &[usize]) -> Vec<&Row> {
        rows.iter().map(|&row| &self.rows[row]).collect()
    }

    pub fn to_dense(&self, rows: &[usize], map: impl Fn(f32) -> f32 + Sync) -> Array2<f32> {
        let mut dense = Array2::zeros((rows.len(), self.width));
        dense.axis_iter_mut(Axis(0)).into_par_iter().zip(self.pick(rows)).for_each(|(mut out, row)| {
            for segment in 0..row.segments.len() {
                for entry in row.segment(segment) {
                    out[segment * self.segment_width + entry.column()] = map(entry.count() as f32);
                }
            }
        });
        dense
    }
}

/// What is summed over the columns of two rows.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kernel {
    /// `a b`
    Product,
    /// `a b / (a + b)`, from which the chi-square distance follows.
    Harmonic,
}

/// Adds the kernel of `left[i]` and `right[j]` to `out[[i, j]]`. With `lower`, entries above the
/// diagonal may be skipped.
pub(super) fn accumulate(kernel: Kernel, left: &[&Row], right: &[&Row], lower: bool, out: &mut Array2<f64>) {
    let panels = out.axis_chunks_iter_mut(Axis(0), PANEL).into_par_iter().zip(left.par_chunks(PANEL));
    panels.enumerate().for_each(|(index, (mut out, panel))| {
        let rows = if lower { &right[..index * PANEL + panel.len()] } else { right };
        let sums = against_panel(kernel, rows, panel);
        // Few rows at a time, so that the transposition stays in the cache.
        for (mut out, sums) in out.axis_chunks_iter_mut(Axis(1), 16).zip(sums.chunks(16)) {
            for (lane, mut line) in out.rows_mut().into_iter().enumerate() {
                line.iter_mut().zip(sums).for_each(|(cell, sum)| *cell += sum[lane]);
            }
        }
    });
}

/// One segment of up to [`PANEL`] rows, dense, column by column.
struct Panel<T>(Vec<Lanes<T>>);

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Lanes<T>([T; PANEL]);

impl<T: Copy + Default> Panel<T> {
    #[inline(always)]
    fn write(&mut self, rows: &[&Row], segment: usize, value: impl Fn(u32) -> T) {
        self.0.resize(SEGMENT, Lanes([T::default(); PANEL]));
        let columns = &mut self.0[..SEGMENT];
        for (lane, row) in rows.iter().enumerate().take(PANEL) {
            for entry in row.segment(segment) {
                columns[entry.column()].0[lane] = value(entry.count());
            }
        }
    }

    #[inline(always)]
    fn fold(&self, entries: &[Entry], step: impl Fn(T, u32, T) -> T) -> [T; PANEL] {
        let columns = &self.0[..SEGMENT];
        let mut sums = [T::default(); PANEL];
        for entry in entries {
            for (sum, &other) in sums.iter_mut().zip(&columns[entry.column()].0) {
                *sum = step(*sum, entry.count(), other);
            }
        }
        sums
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl", "x86_64+avx2"))]
fn against_panel(kernel: Kernel, rows: &[&Row], panel: &[&Row]) -> Vec<[f64; PANEL]> {
    let segments = panel[0].segments.len();
    let mut totals = vec![[0.0; PANEL]; rows.len()];
    let mut small_totals = vec![Lanes([0u32; PANEL]); rows.len()];
    let (mut narrow, mut wide) = (Panel::<u16>(Vec::new()), Panel::<f64>(Vec::new()));
    for segment in 0..segments {
        // By Cauchy-Schwarz, these products fit 16 bits; and 65,536 of them fit 32.
        let largest = panel.iter().map(|row| row.segments[segment].1).fold(0.0, f64::max);
        let fits = |row: &Row| {
            kernel == Kernel::Product && segment < 1 << 16 && row.segments[segment].1 * largest < 2f64.powi(32)
        };
        let mut overflows = Vec::new();
        narrow.write(panel, segment, |count| count as u16);
        for (index, (row, total)) in rows.iter().zip(&mut small_totals).enumerate() {
            if fits(row) {
                let sums = narrow.fold(row.segment(segment), |sum, a, b| sum.wrapping_add((a as u16).wrapping_mul(b)));
                total.0.iter_mut().zip(sums).for_each(|(total, sum)| *total += u32::from(sum));
            } else {
                overflows.push(index);
            }
        }
        narrow.0.clear();
        if !overflows.is_empty() {
            wide.write(panel, segment, f64::from);
            for index in overflows {
                let entries = rows[index].segment(segment);
                let sums = match kernel {
                    Kernel::Product => wide.fold(entries, |sum, a, b| sum + f64::from(a) * b),
                    Kernel::Harmonic => wide.fold(entries, |sum, a, b| sum + f64::from(a) * b / (f64::from(a) + b)),
                };
                totals[index].iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
            }
            wide.0.clear();
        }
    }
    for (total, small) in totals.iter_mut().zip(small_totals) {
        total.iter_mut().zip(small.0).for_each(|(total, small)| *total += f64::from(small));
    }
    totals
}
