//! Bringing the distances of different views to one scale, so that they can be added.

use ndarray::{Array1, ArrayView1, ArrayViewMut1};
use serde::{Deserialize, Serialize};

use crate::{Lack, Result};

/// How each view's distances are scaled in score-level fusion.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
pub struct ScoreScaling {
    /// What measures their spread.
    pub normalisation: Normalisation,
    /// Which distances it is measured on.
    pub cohort: Cohort,
}

/// A measure of the spread of distances.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
pub enum Normalisation {
    /// Their standard deviation, around their mean.
    #[default]
    ZScore,
    /// Their range, from the smallest.
    MinMax,
}

/// The distances that a view's scale is measured on.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
pub enum Cohort {
    /// Those between training samples of different subjects. No offset is taken off, as it would be the
    /// same for all probes. If those distances are all equal, the view is divided by that distance.
    #[default]
    Training,
    /// Each probe's own distances to the gallery, whose offset is taken off too. It needs no training
    /// distances, which imported scores lack, and no probe affects another.
    Gallery,
}

struct Scale {
    offset: f64,
    spread: f64,
}

impl Normalisation {
    fn scale_of(self, distances: ArrayView1<f64>) -> Option<Scale> {
        let mean = distances.mean()?;
        Some(match self {
            Self::ZScore => Scale { offset: mean, spread: distances.std(0.0) },
            Self::MinMax => {
                let smallest = distances.fold(mean, |a: f64, &b| a.min(b));
                Scale { offset: smallest, spread: distances.fold(mean, |a: f64, &b| a.max(b)) - smallest }
            }
        })
    }

    /// What a view's distances are divided by, from those between different training subjects.
    pub(crate) fn divisor(self, impostors: ArrayView1<f64>) -> Result<f64> {
        let (mean, scale) = impostors.mean().zip(self.scale_of(impostors)).ok_or(Lack::SubjectsToScaleScores)?;
        // Whitened at full rank, all training samples are equally far apart, and only the mean is left.
        let divisor = if scale.spread > 1e-6 * mean { scale.spread } else { mean };
        if divisor > 0.0 { Ok(divisor) } else { Err(Lack::SpreadOfScores.into()) }
    }

    /// Scales one probe's distances by those of them that `count`. A view that finds all of those
    /// equally far away knows nothing of the probe, and gives zeros.
    pub(super) fn scale_in_place(self, mut distances: ArrayViewMut1<f64>, counts: impl Fn(usize) -> bool) {
        let cohort: Array1<f64> =
            (0..distances.len()).filter(|&image| counts(image)).map(|image| distances[image]).collect();
        match self.scale_of(cohort.view()).filter(|scale| scale.spread > 1e-12 * scale.offset.abs()) {
            Some(Scale { offset, spread }) => distances.mapv_inplace(|distance| (distance - offset) / spread),
            None => distances.fill(0.0),
        }
    }
}
