//! Logistic regression with balanced classes, by Newton's method.

use itertools::Itertools;
use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use crate::linalg::cholesky;
use crate::{Error, Result};

/// The penalty on the squared slopes. Without one, they would grow for ever where the classes do not overlap.
const RIDGE: f64 = 1e-4;
const MAX_STEPS: usize = 100;

pub(super) struct Fit {
    pub slopes: Array1<f64>,
    pub intercept: f64,
}

struct Problem {
    /// A row for each case, with a 1 for the intercept at its end. The rows of negative cases are negated.
    signed: Array2<f64>,
    /// Each class has half of their sum, which is 1.
    weights: Array1<f64>,
    penalties: Array1<f64>,
}

impl Problem {
    fn new(values: ArrayView2<f64>, is_positive: &[bool]) -> Self {
        let (counts, width) = (is_positive.iter().counts(), values.ncols());
        let signed = Array2::from_shape_fn((values.nrows(), width + 1), |(row, column)| {
            values.get((row, column)).unwrap_or(&1.0) * if is_positive[row] { 1.0 } else { -1.0 }
        });
        let weights = is_positive.iter().map(|class| 0.5 / counts[class] as f64).collect();
        Self {
            signed,
            weights,
            penalties: (0..=width).map(|column| if column < width { RIDGE } else { 1e-12 }).collect(),
        }
    }

    fn loss(&self, coefficients: &Array1<f64>) -> f64 {
        let losses = self.signed.dot(coefficients).mapv(|margin| (-margin).max(0.0) + (-margin.abs()).exp().ln_1p());
        losses.dot(&self.weights) + coefficients.pow2().dot(&self.penalties) / 2.0
    }

    fn newton_step(&self, coefficients: &Array1<f64>) -> Result<Array1<f64>> {
        let misses = self.signed.dot(coefficients).mapv(|margin| 1.0 / (1.0 + margin.exp()));
        let descent = self.signed.t().dot(&(&misses * &self.weights)) - coefficients * &self.penalties;
        let curvatures = (&misses * (1.0 - &misses) * &self.weights).insert_axis(Axis(1));
        let hessian = self.signed.t().dot(&(&self.signed * &curvatures)) + Array2::from_diag(&self.penalties);
        let [_, inverse] = cholesky(hessian.view()).ok_or(Error::NoConvergence("logistic regression"))?;
        Ok(inverse.t().dot(&inverse.dot(&descent)))
    }

    fn solve(&self) -> Result<Array1<f64>> {
        let mut coefficients = Array1::zeros(self.signed.ncols());
        for _ in 0..MAX_STEPS {
            let (step, loss) = (self.newton_step(&coefficients)?, self.loss(&coefficients));
            let mut shortened = (0..20).map(|halvings| &coefficients + &step * 0.5f64.powi(halvings));
            match shortened.find(|tried| self.loss(tried) < loss - 1e-13) {
                Some(better) => coefficients = better,
                None => break,
            }
        }
        Ok(coefficients)
    }
}

/// Both classes occur. A negative slope would count likeness against a match, which is only ever a quirk of
/// the sample, so the column with the most negative one is left out until there is none.
pub(super) fn fit_without_negative_slopes(values: ArrayView2<f64>, is_positive: &[bool]) -> Result<Fit> {
    let mut kept = Vec::from_iter(0..values.ncols());
    loop {
        let coefficients = Problem::new(values.select(Axis(1), &kept).view(), is_positive).solve()?;
        let found = coefficients.slice(s![..-1]);
        match found.iter().position_min_by(|a, b| a.total_cmp(b)) {
            Some(lowest) if found[lowest] < 0.0 && kept.len() > 1 => _ = kept.remove(lowest),
            _ => {
                let mut slopes = Array1::zeros(values.ncols());
                // The last view keeps a little weight, so that it still ranks.
                kept.iter().zip(found).for_each(|(&column, &slope)| slopes[column] = slope.max(1e-3));
                return Ok(Fit { slopes, intercept: coefficients[kept.len()] });
            }
        }
    }
}
