//! Sparse rows of counts, and their exact inner products.
//!
//! Most bins of a block histogram are empty. A product therefore walks the entries of one row,
//! and adds up the matching columns of a dense panel of other rows, in vector registers.

use std::ops::Range;

use multiversion::multiversion;
use ndarray::{Array2, ArrayViewMut2, Axis, s};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// Rows in a panel.
const PANEL: usize = 128;
/// Columns come in segments of at most this many, so that a panel stays in the cache.
const SEGMENT: usize = 512;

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

/// One row's part of a segment.
struct Segment<'a> {
    entries: &'a [u32],
    squares: f64,
}

impl Segment<'_> {
    fn iter(&self) -> impl Iterator<Item = Entry> {
        self.entries.iter().map(|&entry| Entry(entry))
    }
}

/// Where a segment's entries lie in its row.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Extent {
    entries: Range<usize>,
    /// The sum of the squares of their counts.
    squares: f64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Row {
    /// Each is an [`Entry`].
    entries: Vec<u32>,
    segments: Vec<Extent>,
}

impl Row {
    pub fn with_capacity(entries: usize) -> Self {
        Self { entries: Vec::with_capacity(entries), segments: Vec::new() }
    }

    /// Adds a block's counts from column `first` of the open segment on, and leaves zeros.
    pub fn take(&mut self, tally: &mut [u32; 256], first: usize) {
        super::compact::take_nonzero(tally, SEGMENT.ilog2(), first as u32, &mut self.entries);
    }

    pub fn end_segment(&mut self) {
        let start = self.segments.last().map_or(0, |extent| extent.entries.end);
        let squares: u64 = self.entries[start..].iter().map(|&entry| u64::from(Entry(entry).count()).pow(2)).sum();
        self.segments.push(Extent { entries: start..self.entries.len(), squares: squares as f64 });
    }

    pub fn finish(mut self) -> Self {
        self.entries.shrink_to_fit();
        self
    }

    fn segment(&self, index: usize) -> Segment<'_> {
        let Extent { entries, squares } = self.segments[index].clone();
        Segment { entries: &self.entries[entries], squares }
    }

    pub fn squared_norm(&self) -> f64 {
        self.segments.iter().map(|extent| extent.squares).sum()
    }

    pub fn total(&self) -> f64 {
        self.entries.iter().map(|&entry| f64::from(Entry(entry).count())).sum()
    }
}

#[derive(Debug, Serialize, Deserialize)]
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
                for entry in row.segment(segment).iter() {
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
    let panels = out.axis_chunks_iter_mut(Axis(1), PANEL).into_par_iter().zip(right.par_chunks(PANEL));
    panels.enumerate().with_max_len(1).for_each(|(index, (mut out, panel))| {
        let first = if lower { index * PANEL } else { 0 };
        against_panel(kernel, &left[first..], panel, out.slice_mut(s![first.., ..]));
    });
}

/// One segment of up to [`PANEL`] rows, dense, column by column.
struct Panel<T>(Vec<Lanes<T>>);

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Lanes<T>([T; PANEL]);

impl<T: Copy + Default> Panel<T> {
    #[inline(always)]
    fn write(&mut self, rows: &[Segment], value: impl Fn(u32) -> T) {
        self.0.clear();
        self.0.resize(SEGMENT, Lanes([T::default(); PANEL]));
        let columns = &mut self.0[..SEGMENT];
        for (lane, row) in rows.iter().enumerate().take(PANEL) {
            prefetch(rows.get(lane + 4).unwrap_or(row).entries);
            for entry in row.iter() {
                columns[entry.column()].0[lane] = value(entry.count());
            }
        }
    }
}

impl Panel<f64> {
    #[inline(always)]
    fn fold(&self, segment: &Segment, term: impl Fn(f64, f64) -> f64, sums: &mut [f64]) {
        for entry in segment.iter() {
            for (sum, &other) in sums.iter_mut().zip(&self.0[entry.column()].0) {
                *sum += term(entry.count().into(), other);
            }
        }
    }
}

/// A function of its own, in runs short enough to unroll, or the sums do not stay in registers.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl", "x86_64+avx2"))]
#[inline(never)]
fn narrow_products(columns: &[Lanes<u16>], segment: &Segment, out: &mut [[u16; PANEL / 4]; 4]) {
    let (columns, mut sums) = (&columns[..SEGMENT], [[0u16; PANEL / 4]; 4]);
    for entry in segment.iter() {
        let (count, column) = (entry.count() as u16, &columns[entry.column()].0);
        macro_rules! add {
            ($($run:literal)*) => {$(
                for lane in 0..PANEL / 4 {
                    sums[$run][lane] = sums[$run][lane].wrapping_add(count.wrapping_mul(column[$run * PANEL / 4 + lane]));
                }
            )*};
        }
        add!(0 1 2 3);
        crate::simd::keep_loop();
    }
    *out = sums;
}

/// Rows lie far apart in memory, so the processor cannot guess which comes next.
#[inline(always)]
fn prefetch(entries: &[u32]) {
    #[cfg(target_arch = "x86_64")]
    for line in entries.chunks(16) {
        // SAFETY: a prefetch changes nothing, and every x86-64 processor has it.
        unsafe { std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(line.as_ptr().cast()) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = entries;
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl", "x86_64+avx2"))]
fn against_panel(kernel: Kernel, rows: &[&Row], panel: &[&Row], mut totals: ArrayViewMut2<f64>) {
    let mut small_totals = vec![Lanes([0u32; PANEL]); rows.len()];
    let (mut narrow, mut wide, mut sums) = (Panel::<u16>(Vec::new()), Panel::<f64>(Vec::new()), [[0; PANEL / 4]; 4]);
    for index in 0..panel[0].segments.len() {
        let [rows, panel] = [rows, panel].map(|rows| Vec::from_iter(rows.iter().map(|row| row.segment(index))));
        // By Cauchy-Schwarz, these products fit 16 bits; and 65,536 of them fit 32.
        let largest = panel.iter().map(|segment| segment.squares).fold(0.0, f64::max);
        let fits = |segment: &Segment| {
            kernel == Kernel::Product && index < 1 << 16 && segment.squares * largest < 2f64.powi(32)
        };
        narrow.write(&panel, |count| count as u16);
        for (place, (segment, total)) in
            rows.iter().zip(&mut small_totals).enumerate().filter(|(_, (segment, _))| fits(segment))
        {
            prefetch(rows.get(place + 2).unwrap_or(segment).entries);
            narrow_products(&narrow.0, segment, &mut sums);
            total.0.iter_mut().zip(sums.as_flattened()).for_each(|(total, &sum)| *total += u32::from(sum));
        }
        if !rows.iter().all(fits) {
            wide.write(&panel, f64::from);
            for (segment, total) in rows.iter().zip(totals.rows_mut()).filter(|(segment, _)| !fits(segment)) {
                let total = total.into_slice().expect("a row");
                match kernel {
                    Kernel::Product => wide.fold(segment, |a, b| a * b, total),
                    Kernel::Harmonic => wide.fold(segment, |a, b| a * b / (a + b), total),
                }
            }
        }
    }
    for (total, small) in totals.rows_mut().into_iter().zip(&small_totals) {
        total
            .into_slice()
            .expect("a row")
            .iter_mut()
            .zip(small.0)
            .for_each(|(total, small)| *total += f64::from(small));
    }
}
