//! The grey levels themselves, as in eigenfaces.

use ndarray::{Array2, ArrayView1, s};
use rayon::prelude::*;

use super::crops::Plane;
use super::values::Part;
use super::{Crops, Definition, Extractor, Output};
use crate::Result;
use crate::image::Size;

pub(super) static PIXELS: Definition =
    Definition { name: "pixels", parameters: &[], in_colour: false, build: |_| Ok(Box::new(Pixels)) };

/// Pixels go out in bands of about this many, since each takes eight bytes as a feature.
const PIXELS_PER_BAND: usize = 4096;

struct Pixels;

impl Extractor for Pixels {
    fn width(&self, size: Size) -> Result<usize> {
        Ok(size.rows * size.columns)
    }

    fn extract(&self, crops: &Crops, output: &mut Output) -> Result<()> {
        let planes: Vec<_> = (0..crops.count()).into_par_iter().map(|index| crops.plane(index)).collect();
        let Size { rows, columns } = crops.size();
        let height = PIXELS_PER_BAND.div_ceil(columns);
        for top in (0..rows).step_by(height) {
            let band = top..rows.min(top + height);
            let values = output.fill_rows(band.len() * columns, |index, row| {
                let band = s![band.clone(), ..];
                match &planes[index] {
                    Plane::Bytes(levels) => widen(levels.slice(band), row),
                    Plane::Reals(levels) => widen(levels.slice(band), row),
                }
                Ok(())
            })?;
            output.push_part(Part::Double(values));
        }
        Ok(())
    }

    fn as_image(&self, features: ArrayView1<f64>, size: Size) -> Option<Array2<f64>> {
        Array2::from_shape_vec(size.shape(), features.to_vec()).ok()
    }
}

fn widen<T: Copy + Into<f64>>(levels: ndarray::ArrayView2<T>, row: &mut [f64]) {
    row.iter_mut().zip(levels).for_each(|(value, &level)| *value = level.into());
}
