//! Images, the regions cut from them, their illumination and their degradation.

mod crop;
mod degradation;
pub(crate) mod filter;
mod illumination;
mod landmarks;
mod occluders;
mod regions;
mod resample;

use std::fmt;

use ndarray::{Array2, Array3, ArrayView3, Axis, CowArray, Ix2, Zip};
use serde::{Deserialize, Serialize};

pub use crop::{Crop, Framing};
pub use degradation::Degradation;
pub(crate) use illumination::TanTriggs;
pub use illumination::{Illumination, equalise, tan_triggs};
pub use landmarks::{Eyes, Landmarks, Point};
pub use regions::Region;
pub use resample::{Rectangle, Resize};

use crate::Result;
use crate::error::{same, within};

/// An 8-bit grey image, indexed by row and column.
pub type Image = Array2<u8>;

/// An 8-bit image, indexed by plane, row and column. It has one grey plane, or a red, a green and a blue one.
pub type Picture = Array3<u8>;

/// A grey image as a picture of one plane.
pub fn picture_of(image: Image) -> Picture {
    image.insert_axis(Axis(0))
}

/// The grey levels of a picture, which are borrowed unless it is in colour.
pub fn grey_of(picture: ArrayView3<'_, u8>) -> CowArray<'_, u8, Ix2> {
    let plane = |index| picture.index_axis_move(Axis(0), index);
    match picture.len_of(Axis(0)) {
        3 => Zip::from(plane(0)).and(plane(1)).and(plane(2)).map_collect(|&r, &g, &b| luma([r, g, b])).into(),
        _ => plane(0).into(),
    }
}

/// The Rec. 601 grey level of a colour, which is also JPEG's and MATLAB's.
pub fn luma([red, green, blue]: [u8; 3]) -> u8 {
    ((19595 * u32::from(red) + 38470 * u32::from(green) + 7471 * u32::from(blue) + 32768) >> 16) as u8
}

/// The size of a picture, if it has one plane or three.
pub(crate) fn size_of(picture: ArrayView3<u8>) -> Result<Size> {
    let (planes, rows, columns) = picture.dim();
    same("planes in a picture", if planes == 1 { 1 } else { 3 }, planes)?;
    Ok(Size { rows, columns })
}

/// Rows by columns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Size {
    /// The height.
    pub rows: usize,
    /// The width.
    pub columns: usize,
}

impl Size {
    /// From text such as `4x9`, or `9` for both.
    pub fn parse(text: &str) -> Option<Self> {
        let (rows, columns) = text.split_once(['x', '×']).unwrap_or((text, text));
        Some(Self { rows: rows.trim().parse().ok()?, columns: columns.trim().parse().ok()? })
    }

    /// Whether both sides are from 1 to `max`.
    pub fn fits(self, max: usize) -> bool {
        self.rows.min(self.columns) >= 1 && self.rows.max(self.columns) <= max
    }

    /// As ndarray takes it.
    pub fn shape(self) -> (usize, usize) {
        (self.rows, self.columns)
    }

    /// Refuses a size that no crop may have.
    pub(crate) fn check_as_crop(self) -> Result<()> {
        within("a crop's side", self.rows as f64, 1.0..=Crop::MAX_SIDE as f64)?;
        within("a crop's side", self.columns as f64, 1.0..=Crop::MAX_SIDE as f64)
    }

    /// Refuses any other size than this.
    pub(crate) fn expect(self, found: Self) -> Result<()> {
        same("rows of pixels", self.rows, found.rows)?;
        same("columns of pixels", self.columns, found.columns)
    }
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
