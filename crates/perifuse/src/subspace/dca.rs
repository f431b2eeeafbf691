//! Discriminant correlation analysis (Haghighat, Abdel-Mottaleb and Alhalabi, 2016).

use ndarray::{Array1, Array2, Axis, s};

use super::Coordinates;
use super::classes::Scatter;
use super::pairing::{Agreement, Axes, Pairing, count_samples};
use crate::linalg::{Svd, column_signs, product, svd};
use crate::{Lack, Result};

/// The directions in which the subjects' means differ, once every column has unit variance.
fn between_subjects(view: &Coordinates, subjects: &[usize]) -> Result<Svd> {
    let standardised = &view.values.view() / &view.variances.sqrt();
    svd(Scatter::new(standardised.view(), subjects)?.between.view())
}

/// Axes for the view's own coordinates, on which its subjects' means are white.
fn whitening(view: &Coordinates, between: &Svd, rank: usize) -> Array2<f64> {
    // Directions that tie with the last one stay too. Rounding would choose among them here,
    // and the other views choose in the next step.
    let kept = between.values.iter().filter(|&&value| value >= between.values[rank - 1] * (1.0 - 1e-7)).count();
    let deviations = view.variances.sqrt().insert_axis(Axis(1));
    &between.v.slice(s![.., ..kept]) / &between.values.slice(s![..kept]) / deviations
}

/// Standardises every column, as the authors' code does, and whitens each view's between-subject
/// scatter. Then it makes the scatter between two views the identity; with more views, on average.
pub(crate) fn fit(training: &[Coordinates], subjects: &[usize]) -> Result<Pairing> {
    count_samples(training)?;
    let betweens = training.iter().map(|view| between_subjects(view, subjects)).collect::<Result<Vec<_>>>()?;
    let rank = betweens.iter().map(|between| between.values.len()).min().unwrap_or(0);
    if rank == 0 || betweens[0].u.nrows() < 2 {
        return Err(Lack::SubjectsForDca.into());
    }
    let whitenings = Vec::from_iter(training.iter().zip(&betweens).map(|(view, own)| whitening(view, own, rank)));
    let white = |(view, whitening): (&Coordinates, &Array2<f64>)| product(view.values.view(), whitening.view());
    let white = Vec::from_iter(training.iter().zip(&whitenings).map(white));
    let widths = Vec::from_iter(white.iter().map(Array2::ncols));
    let Agreement { bases, strengths } = Agreement::find(&widths, |a, b| product(white[a].t(), white[b].view()))?;
    if strengths.is_empty() {
        return Err(Lack::Correlation.into());
    }
    let axes = Vec::from_iter(whitenings.iter().zip(&bases).map(|(white, basis)| product(white.view(), basis.view())));
    let scales = column_signs(axes[0].view()) / strengths.sqrt();
    let axes = axes.into_iter().map(|axes| Axes::General(axes * &scales)).collect();
    Ok(Pairing { axes, correlations: Array1::zeros(0) })
}
