//! What is kept of samples for matching.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::scaling::{Normalisation, Rule, Scale, to_support};
use super::{ImportedScores, Joined, Weights};
use crate::error::same;
use crate::fit_id::FitId;
use crate::{Conflict, Result};

/// Whether a probe is compared with a gallery image, each by its place.
pub(super) type Allowed<'a> = &'a dyn Fn(usize, usize) -> bool;

/// What one term of a distance is computed from.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Evidence {
    Vectors(Joined),
    /// These say nothing of a new sample, so there is no use in saving them.
    #[serde(skip)]
    Imported(ImportedScores),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Term {
    pub weight: f64,
    pub evidence: Evidence,
    /// Under the adaptive rule, the scale of each sample's distances to the training samples.
    #[serde(default)]
    pub scales: Option<Vec<Scale>>,
}

impl Term {
    fn select(&self, rows: &[usize]) -> Self {
        let evidence = match &self.evidence {
            Evidence::Vectors(vectors) => Evidence::Vectors(vectors.select(rows)),
            Evidence::Imported(scores) => Evidence::Imported(scores.select(rows)),
        };
        let scales = self.scales.as_ref().map(|scales| rows.iter().map(|&row| scales[row]).collect());
        Self { weight: self.weight, evidence, scales }
    }

    fn followed_by(self, other: Self) -> Result<Self> {
        let evidence = match (self.evidence, other.evidence) {
            (Evidence::Vectors(first), Evidence::Vectors(then)) => Evidence::Vectors(first.followed_by(then)?),
            (Evidence::Imported(first), Evidence::Imported(then)) => Evidence::Imported(first.followed_by(&then)?),
            _ => return Err(Conflict::OtherFit.into()),
        };
        let scales = self.scales.zip(other.scales).map(|(first, then)| [first, then].concat());
        Ok(Self { weight: self.weight, evidence, scales })
    }
}

/// The templates of some samples. A distance is a weighted sum of terms; only score-level fusion
/// has more than one.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Templates {
    pub(crate) terms: Vec<Term>,
    /// Where each term is first scaled over a probe's own distances to the gallery, how.
    pub(crate) per_probe: Option<Normalisation>,
    #[serde(default)]
    pub(crate) rule: Rule,
    /// It is added to every distance.
    #[serde(default)]
    pub(crate) offset: f64,
    pub(crate) made_by: FitId,
}

impl Templates {
    /// The number of samples.
    pub fn count(&self) -> usize {
        self.terms.first().map_or(0, |term| match &term.evidence {
            Evidence::Vectors(vectors) => vectors.count(),
            Evidence::Imported(scores) => scores.count(),
        })
    }

    /// The given samples, in the given order.
    ///
    /// # Panics
    /// If a sample does not exist.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self { terms: self.terms.iter().map(|term| term.select(rows)).collect(), ..*self }
    }

    /// These samples, and then others from the same fit.
    pub fn followed_by(self, others: Self) -> Result<Self> {
        if self.made_by != others.made_by || self.terms.len() != others.terms.len() {
            return Err(Conflict::OtherFit.into());
        }
        let terms = self.terms.into_iter().zip(others.terms).map(|(own, other)| own.followed_by(other));
        Ok(Self { terms: terms.collect::<Result<_>>()?, ..self })
    }

    /// Makes room for so many samples to follow, so that a large gallery is never held twice while it grows.
    pub fn reserve(&mut self, more_samples: usize) {
        for term in &mut self.terms {
            if let Evidence::Vectors(vectors) = &mut term.evidence {
                vectors.reserve(more_samples);
            }
        }
    }

    /// As a gallery, each sample then stands for the mean of all that have its label. Imported scores stay as they are.
    pub fn averaged(mut self, labels: &[usize]) -> Result<Self> {
        same("template labels", self.count(), labels.len())?;
        for term in &mut self.terms {
            if let Evidence::Vectors(vectors) = &mut term.evidence {
                vectors.average(labels)?;
            }
        }
        Ok(self)
    }

    /// As probes, their distances are then made with these weights.
    pub fn weighted_by(mut self, weights: &Weights) -> Result<Self> {
        same("weights", self.terms.len(), weights.factors.len())?;
        self.terms.iter_mut().zip(&weights.factors).for_each(|(term, factor)| term.weight *= factor);
        Ok(Self { offset: weights.offset, ..self })
    }

    pub(crate) fn are_scaled_per_probe(&self) -> bool {
        self.per_probe.is_some()
    }

    /// Whether any two of these samples have a distance of their own, which starts from zero.
    pub(super) fn are_points(&self) -> bool {
        let are_vectors = self.terms.iter().all(|term| matches!(term.evidence, Evidence::Vectors(_)));
        are_vectors && self.per_probe.is_none() && self.rule == Rule::Sum
    }

    /// The distance from each sample here to each sample of `gallery`. Both must come from the same
    /// fit, or from copies of it.
    pub fn distances(&self, gallery: &Self) -> Result<Array2<f64>> {
        self.distances_where(gallery, &|_, _| true)
    }

    /// The same, where only the pairs that are `allowed` count. The others' entries mean nothing.
    pub(super) fn distances_where(&self, gallery: &Self, allowed: Allowed) -> Result<Array2<f64>> {
        let mut total = self.term(0, gallery, allowed)?;
        for place in 1..self.terms.len() {
            total += &self.term(place, gallery, allowed)?;
        }
        Ok(if self.offset == 0.0 { total } else { total + self.offset })
    }

    /// One term of those distances, scaled and weighted.
    pub(super) fn term(&self, place: usize, gallery: &Self, allowed: Allowed) -> Result<Array2<f64>> {
        let terms = self.terms.get(place).zip(gallery.terms.get(place)).filter(|_| self.made_by == gallery.made_by);
        let (own, enrolled) = terms.ok_or(Conflict::OtherFit)?;
        let mut distances = match (&own.evidence, &enrolled.evidence) {
            (Evidence::Vectors(own), Evidence::Vectors(enrolled)) => own.distances(enrolled)?,
            (Evidence::Imported(own), Evidence::Imported(enrolled)) => own.distances(enrolled, allowed)?,
            _ => return Err(Conflict::OtherFit.into()),
        };
        for (probe, mut row) in distances.rows_mut().into_iter().enumerate() {
            match (&own.scales, self.per_probe) {
                (Some(scales), _) => scales[probe].apply(row.view_mut()),
                (None, Some(over_gallery)) => {
                    over_gallery.scale_in_place(row.view_mut(), |image| allowed(probe, image))
                }
                (None, None) => {}
            }
            if self.rule == Rule::Adaptive {
                to_support(row.as_slice_mut().expect("standard layout"));
            }
            if own.weight != 1.0 {
                row *= own.weight;
            }
        }
        Ok(distances)
    }

    /// The fused vectors, a row per sample. Score-level fusion has none, and neither has a closed cache.
    pub fn to_array(&self) -> Option<Array2<f64>> {
        match &self.terms[..] {
            [Term { evidence: Evidence::Vectors(vectors), .. }] => vectors.to_array().ok(),
            _ => None,
        }
    }
}
