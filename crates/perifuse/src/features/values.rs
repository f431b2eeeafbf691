//! Feature vectors, held in whichever type makes their inner products cheapest.

use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView2, Axis, CowArray, Ix2};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::counts::{Counts, Kernel, accumulate};
use super::{Columns, UNTOUCHED};
use crate::error::same;
use crate::linalg::{lower_gram, mirror_lower, one_after_another, product, select_rows, side_by_side};
use crate::{Conflict, Error, Lack, Result};

/// A group of columns.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Part {
    Counts(Counts),
    Single(#[serde(with = "crate::packed")] Array2<f32>),
    Double(#[serde(with = "crate::packed")] Array2<f64>),
}

/// Borrows the rows if they are consecutive, and copies them otherwise.
fn pick<'a, T: Clone>(values: &'a Array2<T>, rows: &[usize]) -> CowArray<'a, T, Ix2> {
    match rows.first() {
        Some(&first) if rows.iter().copied().eq(first..first + rows.len()) => {
            values.slice(ndarray::s![first..first + rows.len(), ..]).into()
        }
        _ => select_rows(values.view(), rows).into(),
    }
}

fn add_single(sum: &mut Array2<f64>, term: &Array2<f32>) {
    sum.zip_mut_with(term, |sum, &term| *sum += f64::from(term));
}

/// Refuses values that are not finite, or whose squares would overflow or vanish.
pub(super) fn check_values(values: ArrayView2<f64>) -> Result<()> {
    if let Some(((row, column), _)) = values.indexed_iter().find(|(_, x)| !x.is_finite()) {
        return Err(Error::NotFinite { row: row + 1, column: column + 1 });
    }
    let largest = values.fold(0.0, |largest: f64, x| largest.max(x.abs()));
    if largest > 0.0 && !(1e-30..=1e30).contains(&largest) {
        return Err(Error::Magnitude { largest });
    }
    if values.is_empty() { Err(Lack::Features.into()) } else { Ok(()) }
}

impl Part {
    fn shape(&self) -> (usize, usize) {
        match self {
            Self::Counts(counts) => (counts.rows.len(), counts.width),
            Self::Single(values) => values.dim(),
            Self::Double(values) => values.dim(),
        }
    }

    pub fn width(&self) -> usize {
        self.shape().1
    }

    /// The relative error of an inner product, with some room.
    pub fn precision(&self) -> f64 {
        if matches!(self, Self::Single(_)) { f32::EPSILON.into() } else { 16.0 * f64::EPSILON }
    }

    /// Adds the inner products of `rows` to the lower triangle of `sum`. For counts, `sum` may have
    /// fewer columns than rows, and the products among the later rows are then not computed.
    pub fn add_lower_gram(&self, rows: &[usize], sum: &mut Array2<f64>) {
        match self {
            Self::Counts(counts) => {
                accumulate(Kernel::Product, &counts.pick(rows), &counts.pick(&rows[..sum.ncols()]), true, sum)
            }
            Self::Single(values) => add_single(sum, &lower_gram(pick(values, rows).view())),
            Self::Double(values) => *sum += &lower_gram(pick(values, rows).view()),
        }
    }

    pub fn squared_norm(&self, row: usize) -> f64 {
        match self {
            Self::Counts(counts) => counts.rows[row].squared_norm(),
            Self::Single(values) => values.row(row).fold(0.0, |sum, &x| sum + f64::from(x).powi(2)),
            Self::Double(values) => values.row(row).dot(&values.row(row)),
        }
    }

    fn copy_rows(&self, rows: &[usize]) -> Self {
        match self {
            Self::Counts(counts) => {
                Self::Counts(Counts { rows: counts.pick(rows).into_iter().cloned().collect(), ..*counts })
            }
            Self::Single(values) => Self::Single(select_rows(values.view(), rows)),
            Self::Double(values) => Self::Double(select_rows(values.view(), rows)),
        }
    }

    fn followed_by(self, other: Self) -> Result<Self> {
        Ok(match (self, other) {
            (Self::Counts(mut a), Self::Counts(b)) if (a.width, a.segment_width) == (b.width, b.segment_width) => {
                a.rows.extend(b.rows);
                Self::Counts(a)
            }
            (Self::Single(a), Self::Single(b)) => Self::Single(one_after_another(a, b.view())?),
            (Self::Double(a), Self::Double(b)) => Self::Double(one_after_another(a, b.view())?),
            _ => return Err(Conflict::OtherExtractor.into()),
        })
    }

    fn to_array(&self, rows: &[usize]) -> Array2<f64> {
        match self {
            Self::Counts(counts) => counts.to_dense(rows, |count| count).mapv(f64::from),
            Self::Single(values) => pick(values, rows).mapv(f64::from),
            Self::Double(values) => pick(values, rows).into_owned(),
        }
    }
}

/// A feature vector for each of some samples. Cloning and selecting rows copy no values.
#[derive(Debug, Clone)]
pub struct Features {
    parts: Arc<Vec<Part>>,
    rows: Vec<usize>,
}

impl Features {
    /// Features computed elsewhere, a row per sample.
    pub fn new(values: Array2<f64>) -> Result<Self> {
        check_values(values.view())?;
        Ok(Self::from_parts(vec![Part::Double(values)]))
    }

    /// There is at least one part.
    pub(super) fn from_parts(parts: Vec<Part>) -> Self {
        Self { rows: (0..parts[0].shape().0).collect(), parts: parts.into() }
    }

    /// Where the columns lie and how widely they vary, if they are one plain matrix, as features from
    /// elsewhere are. The extractors' own features have a bounded range, and need no such care.
    pub(crate) fn columns(&self) -> Option<Columns> {
        match self.parts.as_slice() {
            [Part::Double(values)] if self.count() > 0 => Some(Columns::of(pick(values, &self.rows).view())),
            _ => None,
        }
    }

    /// The values, as seen from another origin.
    pub(crate) fn measured_from(&self, origin: &Array1<f64>) -> Result<Self> {
        same("features per sample", origin.len(), self.width())?;
        Ok(Self::from_parts(vec![Part::Double(self.to_array() - origin)]))
    }

    /// The number of samples.
    pub fn count(&self) -> usize {
        self.rows.len()
    }

    /// The number of values per sample.
    pub fn width(&self) -> usize {
        self.parts.iter().map(Part::width).sum()
    }

    pub(super) fn precision(&self) -> f64 {
        self.parts.iter().map(Part::precision).fold(0.0, f64::max)
    }

    /// The given rows, in the given order.
    ///
    /// # Panics
    /// If a row does not exist.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self { parts: self.parts.clone(), rows: rows.iter().map(|&row| self.rows[row]).collect() }
    }

    /// The values of the selected rows. They are copied only if they are shared, or not all are selected.
    fn into_parts(self) -> Vec<Part> {
        let is_whole = self.rows.iter().copied().eq(0..self.parts[0].shape().0);
        let copy = |parts: &[Part]| parts.iter().map(|part| part.copy_rows(&self.rows)).collect();
        match Arc::try_unwrap(self.parts) {
            Ok(parts) if is_whole => parts,
            Ok(parts) => copy(&parts),
            Err(shared) => copy(&shared),
        }
    }

    /// These rows, and then others from the same extractor.
    pub(crate) fn followed_by(self, other: Self) -> Result<Self> {
        same("features per sample", self.width(), other.width())?;
        let pairs = self.into_parts().into_iter().zip(other.into_parts());
        Ok(Self::from_parts(pairs.map(|(own, others)| own.followed_by(others)).collect::<Result<_>>()?))
    }

    /// The values, a row per sample.
    pub fn to_array(&self) -> Array2<f64> {
        side_by_side(self.parts.iter().map(|part| part.to_array(&self.rows)).collect())
    }

    /// The inner product of every two rows.
    pub fn gram(&self) -> Array2<f64> {
        let mut sum = Array2::from_elem((self.count(), self.count()), UNTOUCHED);
        self.parts.iter().for_each(|part| part.add_lower_gram(&self.rows, &mut sum));
        mirror_lower(&mut sum);
        sum
    }

    /// The inner product of each row here with each row of `other`.
    pub fn dots(&self, other: &Self) -> Result<Array2<f64>> {
        self.sum_over_parts(other, Kernel::Product)
    }

    /// The sum of `(a - b)² / (a + b)` between each row here and each row of `other`.
    pub fn chi_square(&self, other: &Self) -> Result<Array2<f64>> {
        let (own, others) = (self.total_counts()?.insert_axis(Axis(1)), other.total_counts()?);
        Ok((self.sum_over_parts(other, Kernel::Harmonic)? * -4.0 + own + others).mapv_into(|x| x.max(0.0)))
    }

    fn total_counts(&self) -> Result<Array1<f64>> {
        let mut totals = Array1::zeros(self.count());
        for part in self.parts.iter() {
            let Part::Counts(counts) = part else { return Err(Conflict::ChiSquareWithoutCounts.into()) };
            totals += &Array1::from_iter(counts.pick(&self.rows).iter().map(|row| row.total()));
        }
        Ok(totals)
    }

    fn sum_over_parts(&self, other: &Self, kernel: Kernel) -> Result<Array2<f64>> {
        same("features per sample", other.width(), self.width())?;
        let mut sum = Array2::from_elem((self.count(), other.count()), UNTOUCHED);
        for pair in self.parts.iter().zip(other.parts.iter()) {
            match pair {
                (a, b) if a.width() != b.width() => return Err(Conflict::OtherExtractor.into()),
                (Part::Counts(a), Part::Counts(b)) if a.segment_width == b.segment_width => {
                    accumulate(kernel, &a.pick(&self.rows), &b.pick(&other.rows), false, &mut sum);
                }
                (Part::Single(a), Part::Single(b)) => {
                    add_single(&mut sum, &product(pick(a, &self.rows).view(), pick(b, &other.rows).t()))
                }
                (Part::Double(a), Part::Double(b)) => {
                    sum += &product(pick(a, &self.rows).view(), pick(b, &other.rows).t())
                }
                _ => return Err(Conflict::OtherExtractor.into()),
            }
        }
        Ok(sum)
    }

    /// The inner product of each row with itself.
    pub fn squared_norms(&self) -> Array1<f64> {
        self.rows.iter().map(|&row| self.parts.iter().map(|part| part.squared_norm(row)).sum()).collect()
    }
}

/// Only the selected rows are saved. The others may be those of people who were never enrolled.
impl Serialize for Features {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_seq(self.parts.iter().map(|part| part.copy_rows(&self.rows)))
    }
}

impl<'de> Deserialize<'de> for Features {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let parts = Vec::<Part>::deserialize(deserializer)?;
        if parts.is_empty() { Err(serde::de::Error::custom(Lack::Features)) } else { Ok(Self::from_parts(parts)) }
    }
}
