//! Bringing the distances of different views to one scale, so that they can be added.

use multiversion::multiversion;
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
    /// How the scaled distances make one.
    #[serde(default)]
    pub rule: Rule,
}

/// How the views' distances make one.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
pub enum Rule {
    /// They are added, with the views' own weights.
    #[default]
    Sum,
    /// The weights are learned by logistic regression, on training images that are held out in turn. The
    /// distance is then minus the logarithm of a likelihood ratio. The normalisation and the cohort do not apply.
    Logistic,
    /// The same, but the weights stay equal until you [learn](super::Trials) them on development subjects.
    LogisticOnDevelopment,
    /// Each probe leans on the views in which some match stands out from its own distances to the cohort. A
    /// view that sees only a mask finds everybody equally far, and adds next to nothing. The spread is always
    /// [`Normalisation::Median`].
    Adaptive,
}

/// A measure of the spread of distances.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
pub enum Normalisation {
    /// Their standard deviation, around their mean.
    #[default]
    ZScore,
    /// Their range, from the smallest.
    MinMax,
    /// Their median deviation from their median, which a few genuine distances among them do not move.
    Median,
}

/// The distances that a view's scale is measured on.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
pub enum Cohort {
    /// Those between training samples of different subjects. No offset is taken off, as it would be the
    /// same for all probes. If those distances are all equal, the view is divided by that distance.
    /// Under [`Rule::Adaptive`], they are each probe's own distances to the training samples.
    #[default]
    Training,
    /// Each probe's own distances to the gallery, whose offset is taken off too. It needs no training
    /// distances, which imported scores lack, and no probe affects another.
    Gallery,
}

/// Where some distances lie, and how widely they vary.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Scale {
    offset: f64,
    spread: f64,
}

impl Scale {
    /// A view that finds its whole cohort equally far away knows nothing of the probe, and gives zeros.
    pub fn apply(self, mut distances: ArrayViewMut1<f64>) {
        if self.spread > 1e-12 * self.offset.abs() {
            let factor = self.spread.recip();
            distances.mapv_inplace(|distance| (distance - self.offset) * factor);
        } else {
            distances.fill(0.0);
        }
    }
}

fn median(values: &mut [f64]) -> f64 {
    *values.select_nth_unstable_by(values.len() / 2, f64::total_cmp).1
}

/// Turns scaled distances into minus the support that they give a match. Support is about nothing until a
/// distance lies one deviation under the cohort's, and then grows in step. The bend is Barron's squareplus,
/// which has the shape of softplus and is several times quicker.
#[multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2"))]
pub(super) fn to_support(distances: &mut [f64]) {
    for distance in distances {
        let excess = -*distance - 1.0;
        *distance = -(excess + (excess * excess + 0.5).sqrt());
    }
}

impl Normalisation {
    pub(crate) fn scale_of(self, distances: ArrayView1<f64>) -> Option<Scale> {
        let mean = distances.mean()?;
        Some(match self {
            Self::ZScore => Scale { offset: mean, spread: distances.std(0.0) },
            Self::MinMax => {
                let smallest = distances.fold(mean, |a: f64, &b| a.min(b));
                Scale { offset: smallest, spread: distances.fold(mean, |a: f64, &b| a.max(b)) - smallest }
            }
            Self::Median => {
                // This factor makes it the standard deviation of normal values.
                const TO_DEVIATION: f64 = 1.4826;
                let mut values = distances.to_vec();
                let offset = median(&mut values);
                values.iter_mut().for_each(|value| *value = (*value - offset).abs());
                Scale { offset, spread: TO_DEVIATION * median(&mut values) }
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

    /// Scales one probe's distances by those of them that `count`.
    pub(super) fn scale_in_place(self, distances: ArrayViewMut1<f64>, counts: impl Fn(usize) -> bool) {
        let cohort: Array1<f64> =
            (0..distances.len()).filter(|&image| counts(image)).map(|image| distances[image]).collect();
        self.scale_of(cohort.view()).unwrap_or_default().apply(distances);
    }
}
