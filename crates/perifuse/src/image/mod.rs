//! Grey images, the regions cut from them, and their illumination.

pub(crate) mod filter;
mod illumination;
mod regions;
mod resample;

use std::fmt;

use ndarray::Array2;

pub(crate) use illumination::TanTriggs;
pub use illumination::{Illumination, equalise, tan_triggs};
pub use regions::{Crop, Framing, Landmarks, Point, Region};
pub use resample::{Rectangle, Resize};

/// An 8-bit grey image, indexed by row and column.
pub type Image = Array2<u8>;

/// Rows by columns.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Size {
    pub rows: usize,
    pub columns: usize,
}

impl From<(usize, usize)> for Size {
    fn from((rows, columns): (usize, usize)) -> Self {
        Self { rows, columns }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}x{}", self.rows, self.columns)
    }
}

/// The Rec. 601 grey level of a colour, which is also JPEG's and MATLAB's.
pub fn luma([red, green, blue]: [u8; 3]) -> u8 {
    ((19595 * u32::from(red) + 38470 * u32::from(green) + 7471 * u32::from(blue) + 32768) >> 16) as u8
}
