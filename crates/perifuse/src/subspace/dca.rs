//! Discriminant correlation analysis (Haghighat, Abdel-Mottaleb and Alhalabi, 2016).

use ndarray::{Array2, s};

use super::Scores;
use super::cca::{Axes, project_both};
use super::classes::Scatter;
use crate::linalg::{column_signs, product, svd};
use crate::{Error, Result};

/// Paired axes that separate the subjects within each view, and agree between the views.
#[derive(Debug, Clone)]
pub struct Dca {
    axes: [Axes; 2],
}

impl Dca {
    /// Whitens each view's between-subject scatter, then makes the scatter between the two views
    /// the identity. There are fewer axes than subjects.
    pub fn fit(x: &Scores, y: &Scores, subjects: &[usize]) -> Result<Self> {
        let between = |view: &Scores| svd(Scatter::new(view.values(), subjects)?.between.view());
        let (of_x, of_y) = (between(x)?, between(y)?);
        let rank = of_x.values.len().min(of_y.values.len());
        if rank == 0 || of_x.u.nrows() < 2 {
            return Err(Error::Degenerate("DCA needs at least two training subjects that differ"));
        }
        let [white_x, white_y] = [of_x, of_y].map(|of| &of.v.slice(s![.., ..rank]) / &of.values.slice(s![..rank]));
        let cross = product(product(x.values(), white_x.view()).t(), product(y.values(), white_y.view()).view());
        let pairs = svd(cross.view())?;
        let [a, b] =
            [(white_x, &pairs.u), (white_y, &pairs.v)].map(|(white, basis)| product(white.view(), basis.view()));
        let scales = column_signs(a.view()) / pairs.values.sqrt();
        Ok(Self { axes: [a, b].map(|axes| Axes::General(axes * &scales)) })
    }

    /// The variates of both views.
    pub fn project(&self, x: &Scores, y: &Scores) -> Result<[Array2<f64>; 2]> {
        project_both(&self.axes, [x, y])
    }
}
