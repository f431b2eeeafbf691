//! The vectors that are matched, and the distances between them.

use multiversion::multiversion;
use ndarray::{ArcArray2, Array1, Array2, Axis, s};
use serde::{Deserialize, Serialize};

use super::Metric;
use crate::error::same;
use crate::features::Vectors;
use crate::linalg::{one_after_another, product, select_rows, side_by_side};
use crate::subspace::members;
use crate::{Conflict, Lack, Result};

/// A vector per sample: features as they were extracted, or mapped to a subspace.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Points {
    Raw(Vectors),
    Mapped(#[serde(with = "crate::packed")] ArcArray2<f64>),
}

impl Points {
    fn squared_norms(&self) -> Array1<f64> {
        match self {
            Self::Raw(vectors) => vectors.squared_norms(),
            Self::Mapped(values) => values.rows().into_iter().map(|row| row.dot(&row)).collect(),
        }
    }

    fn select(&self, rows: &[usize]) -> Self {
        match (self, rows) {
            (Self::Raw(vectors), _) => Self::Raw(vectors.select(rows)),
            (Self::Mapped(values), &[first, ..]) if rows.iter().copied().eq(first..first + rows.len()) => {
                Self::Mapped(values.clone().slice_move(s![first..first + rows.len(), ..]))
            }
            (Self::Mapped(values), _) => Self::Mapped(select_rows(values.view(), rows).into()),
        }
    }

    fn followed_by(self, other: Self) -> Result<Self> {
        match (self, other) {
            (Self::Raw(a), Self::Raw(b)) => {
                Ok(Self::Raw(Vectors::Values(a.into_values()?.followed_by(b.into_values()?)?)))
            }
            (Self::Mapped(a), Self::Mapped(b)) => Ok(Self::Mapped(one_after_another(a.into_owned(), b.view())?.into())),
            _ => Err(Conflict::OtherFit.into()),
        }
    }

    fn reserve(&mut self, more_samples: usize) {
        if let Self::Mapped(values) = self {
            let mut owned = std::mem::take(values).into_owned();
            // If the room cannot be had now, the values grow when they must.
            let _ = owned.reserve_rows(more_samples);
            *values = owned.into();
        }
    }

    /// The chi-square distances, or for the other metrics the inner products.
    fn compare(&self, other: &Self, metric: Metric) -> Result<Array2<f64>> {
        match (self, other, metric) {
            (Self::Raw(a), Self::Raw(b), Metric::ChiSquare) => a.values()?.chi_square(b.values()?),
            (_, _, Metric::ChiSquare) => Err(Conflict::ChiSquareWithoutCounts.into()),
            (Self::Raw(a), Self::Raw(b), _) => a.dots(b),
            (Self::Mapped(a), Self::Mapped(b), _) => {
                same("values per template", b.ncols(), a.ncols()).map(|()| product(a.view(), b.t()))
            }
            _ => Err(Conflict::OtherFit.into()),
        }
    }

    pub fn to_array(&self) -> Result<Array2<f64>> {
        match self {
            Self::Raw(vectors) => Ok(vectors.values()?.to_array()),
            Self::Mapped(values) => Ok(values.to_owned()),
        }
    }
}

/// The inverse length of each vector, or 0 where it has none.
fn inverse_lengths(squared_norms: &Array1<f64>) -> Array1<f64> {
    squared_norms.mapv(|norm| if norm > 0.0 { norm.sqrt().recip() } else { 0.0 })
}

/// One stretch of some joined vectors.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Segment {
    points: Points,
    factor_per_sample: Option<Array1<f64>>,
}

impl Segment {
    fn select(&self, rows: &[usize]) -> Self {
        let factor_per_sample = self.factor_per_sample.as_ref().map(|factors| factors.select(Axis(0), rows));
        Self { points: self.points.select(rows), factor_per_sample }
    }

    fn followed_by(self, other: Self) -> Result<Self> {
        let factors = self.factor_per_sample.as_ref().zip(other.factor_per_sample.as_ref());
        let factor_per_sample = factors.map(|(own, others)| own.iter().chain(others).copied().collect());
        Ok(Self { points: self.points.followed_by(other.points)?, factor_per_sample })
    }

    /// Multiplies each sample's row by its factor.
    fn scale_rows(&self, values: Array2<f64>) -> Array2<f64> {
        match &self.factor_per_sample {
            Some(factors) => values * factors.view().insert_axis(Axis(1)),
            None => values,
        }
    }

    fn compare(&self, other: &Self, metric: Metric) -> Result<Array2<f64>> {
        let values = self.scale_rows(self.points.compare(&other.points, metric)?);
        Ok(match &other.factor_per_sample {
            Some(factors) => values * factors,
            None => values,
        })
    }
}

/// Vectors joined end to end, without copying them.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Joined {
    segments: Vec<Segment>,
    squared_norms: Array1<f64>,
    metric: Metric,
    /// Set in a gallery whose templates are means. No selection keeps it.
    #[serde(default)]
    means: Option<Means>,
}

/// The inner product with a mean is the mean of the inner products, so the means themselves are never needed.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Means {
    /// The samples that make each mean.
    groups: Vec<Vec<usize>>,
    /// For each sample, that of its mean.
    squared_norms: Array1<f64>,
}

impl Means {
    fn average_columns(&self, products: &mut Array2<f64>) {
        for mut row in products.rows_mut() {
            for group in &self.groups {
                let mean = group.iter().map(|&sample| row[sample]).sum::<f64>() / group.len() as f64;
                group.iter().for_each(|&sample| row[sample] = mean);
            }
        }
    }
}

impl Joined {
    /// With `to_unit_length`, each group is first brought to unit length.
    pub fn new(groups: Vec<Vec<Points>>, to_unit_length: bool, metric: Metric) -> Self {
        let (mut segments, mut norms) = (Vec::new(), Vec::new());
        for group in groups {
            let norm = group.iter().map(Points::squared_norms).reduce(|a, b| a + b).unwrap_or_default();
            let factors = to_unit_length.then(|| inverse_lengths(&norm));
            norms.push(if to_unit_length { norm.mapv(|norm| f64::from(norm > 0.0)) } else { norm });
            segments.extend(group.into_iter().map(|points| Segment { points, factor_per_sample: factors.clone() }));
        }
        Self {
            segments,
            squared_norms: norms.into_iter().reduce(|a, b| a + b).unwrap_or_default(),
            metric,
            means: None,
        }
    }

    pub fn count(&self) -> usize {
        self.squared_norms.len()
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        let segments = self.segments.iter().map(|segment| segment.select(rows)).collect();
        Self { segments, squared_norms: self.squared_norms.select(Axis(0), rows), metric: self.metric, means: None }
    }

    pub fn reserve(&mut self, more_samples: usize) {
        self.segments.iter_mut().for_each(|segment| segment.points.reserve(more_samples));
    }

    pub fn followed_by(self, other: Self) -> Result<Self> {
        let segments = self.segments.into_iter().zip(other.segments).map(|(own, other)| own.followed_by(other));
        let squared_norms = self.squared_norms.iter().chain(&other.squared_norms).copied().collect();
        Ok(Self { segments: segments.collect::<Result<_>>()?, squared_norms, metric: self.metric, means: None })
    }

    /// Makes each sample stand for the mean of those with its label.
    pub fn average(&mut self, labels: &[usize]) -> Result<()> {
        if self.metric == Metric::ChiSquare {
            return Err(Conflict::MeanOfCounts.into());
        }
        let (groups, mut squared_norms) = (Vec::from_iter(members(labels).into_values()), Array1::zeros(labels.len()));
        for group in &groups {
            let own = self.select(group);
            let norm = own.compare(&own)?.mean().unwrap_or(0.0);
            group.iter().for_each(|&sample| squared_norms[sample] = norm);
        }
        self.means = Some(Means { groups, squared_norms });
        Ok(())
    }

    /// The chi-square distances, or for the other metrics the inner products.
    fn compare(&self, other: &Self) -> Result<Array2<f64>> {
        let mut compared =
            self.segments.iter().zip(&other.segments).map(|(own, other)| own.compare(other, self.metric));
        let mut values = compared.next().ok_or(Lack::Views)??;
        for more in compared {
            values += &more?;
        }
        Ok(values)
    }

    pub fn distances(&self, gallery: &Self) -> Result<Array2<f64>> {
        let (mut values, mut gallery_norms) = (self.compare(gallery)?, &gallery.squared_norms);
        if let Some(means) = &gallery.means {
            means.average_columns(&mut values);
            gallery_norms = &means.squared_norms;
        }
        let lengths = |squared_norms: &Array1<f64>| match self.metric {
            Metric::Cosine => inverse_lengths(squared_norms).to_vec(),
            _ => squared_norms.to_vec(),
        };
        if self.metric != Metric::ChiSquare {
            let products = values.as_slice_mut().expect("standard layout");
            products_to_distances(products, &lengths(&self.squared_norms), &lengths(gallery_norms), self.metric);
        }
        Ok(values)
    }

    pub fn to_array(&self) -> Result<Array2<f64>> {
        let scaled = |segment: &Segment| Ok(segment.scale_rows(segment.points.to_array()?));
        Ok(side_by_side(self.segments.iter().map(scaled).collect::<Result<_>>()?))
    }
}

/// `own` and `others` are squared lengths, or for the cosine, inverse lengths.
#[multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2"))]
fn products_to_distances(values: &mut [f64], own: &[f64], others: &[f64], metric: Metric) {
    // Less than this share of the squared lengths is rounding noise, and counts as zero.
    const NOISE: f64 = 1e-13;
    for (row, own) in values.chunks_exact_mut(others.len().max(1)).zip(own) {
        for (value, other) in row.iter_mut().zip(others) {
            *value = if metric == Metric::Cosine {
                let distance = 1.0 - *value * own * other;
                if distance > NOISE { distance } else { 0.0 }
            } else {
                let squared = own + other - 2.0 * *value;
                if squared > NOISE * (own + other) { squared } else { 0.0 }.sqrt()
            };
        }
    }
}
