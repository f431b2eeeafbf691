//! What is kept of samples for matching.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::scaling::Normalisation;
use super::{ImportedScores, Joined};
use crate::fit_id::FitId;
use crate::{Conflict, Lack, Result};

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
}

/// The templates of some samples. A distance is a weighted sum of terms; only score-level fusion
/// has more than one.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Templates {
    terms: Vec<Term>,
    /// Where each term is first scaled over a probe's own distances, how.
    per_probe: Option<Normalisation>,
    made_by: FitId,
}

impl Templates {
    pub(crate) fn new(terms: Vec<Term>, per_probe: Option<Normalisation>, made_by: FitId) -> Self {
        Self { terms, per_probe, made_by }
    }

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
        let select = |term: &Term| {
            let evidence = match &term.evidence {
                Evidence::Vectors(vectors) => Evidence::Vectors(vectors.select(rows)),
                Evidence::Imported(scores) => Evidence::Imported(scores.select(rows)),
            };
            Term { weight: term.weight, evidence }
        };
        Self { terms: self.terms.iter().map(select).collect(), ..*self }
    }

    /// These samples, and then others from the same fit.
    pub fn followed_by(&self, others: &Self) -> Result<Self> {
        let join = |(own, other): (&Term, &Term)| match (&own.evidence, &other.evidence) {
            (Evidence::Vectors(first), Evidence::Vectors(then)) if self.made_by == others.made_by => {
                Ok(Term { weight: own.weight, evidence: Evidence::Vectors(first.followed_by(then)?) })
            }
            _ => Err(Conflict::OtherFit.into()),
        };
        Ok(Self { terms: self.terms.iter().zip(&others.terms).map(join).collect::<Result<_>>()?, ..*self })
    }

    pub(crate) fn are_scaled_per_probe(&self) -> bool {
        self.per_probe.is_some()
    }

    /// Whether any two of these samples have a distance of their own, which starts from zero.
    pub(super) fn are_points(&self) -> bool {
        self.per_probe.is_none() && self.terms.iter().all(|term| matches!(term.evidence, Evidence::Vectors(_)))
    }

    /// The distance from each sample here to each sample of `gallery`. Both must come from the same
    /// fit, or from copies of it.
    pub fn distances(&self, gallery: &Self) -> Result<Array2<f64>> {
        self.distances_where(gallery, &|_, _| true)
    }

    /// The same, where only the pairs that are `allowed` count. The others' entries mean nothing.
    pub(super) fn distances_where(
        &self,
        gallery: &Self,
        allowed: &dyn Fn(usize, usize) -> bool,
    ) -> Result<Array2<f64>> {
        if self.made_by != gallery.made_by {
            return Err(Conflict::OtherFit.into());
        }
        let mut total: Option<Array2<f64>> = None;
        for (own, enrolled) in self.terms.iter().zip(&gallery.terms) {
            let mut distances = match (&own.evidence, &enrolled.evidence) {
                (Evidence::Vectors(own), Evidence::Vectors(enrolled)) => own.distances(enrolled)?,
                (Evidence::Imported(own), Evidence::Imported(enrolled)) => own.distances(enrolled, allowed)?,
                _ => return Err(Conflict::OtherFit.into()),
            };
            if let Some(normalisation) = self.per_probe {
                for (probe, row) in distances.rows_mut().into_iter().enumerate() {
                    normalisation.scale_in_place(row, |image| allowed(probe, image));
                }
            }
            if own.weight != 1.0 {
                distances *= own.weight;
            }
            total = Some(match total {
                Some(total) => total + distances,
                None => distances,
            });
        }
        Ok(total.ok_or(Lack::Views)?)
    }

    /// The fused vectors, a row per sample. Score-level fusion has none, and neither has a closed cache.
    pub fn to_array(&self) -> Option<Array2<f64>> {
        match &self.terms[..] {
            [Term { evidence: Evidence::Vectors(vectors), .. }] => vectors.to_array().ok(),
            _ => None,
        }
    }
}
