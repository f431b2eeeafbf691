//! Resizing a part of an image, upright or turned.

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::{FilterType, ResizeAlg, ResizeOptions, Resizer, pixels::U8};
use ndarray::ArrayView2;

use super::{Image, Point, Size};
use crate::{Error, Result};

/// A box in image coordinates, where the first pixel covers 0 to 1.
#[derive(Debug, Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub struct Rectangle {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Rectangle {
    pub(super) fn whole((rows, columns): (usize, usize)) -> Self {
        Self { left: 0.0, top: 0.0, right: columns as f64, bottom: rows as f64 }
    }
}

/// The filter that brings a region to its size.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub enum Resize {
    /// Antialiased Catmull-Rom, as Pillow's `BICUBIC`.
    #[default]
    Bicubic,
    /// An antialiased triangle filter.
    Bilinear,
    /// The nearest pixel, which was MATLAB 7.0's default.
    Nearest,
}

const OUTSIDE: Error = Error::Degenerate("the region has no area inside the image");

impl Resize {
    /// The part of `area` that lies inside `image`, brought to `size`.
    pub fn apply(self, image: ArrayView2<u8>, area: Rectangle, size: Size) -> Result<Image> {
        let (rows, columns) = image.dim();
        let [left, right] = [area.left, area.right].map(|x| x.clamp(0.0, columns as f64));
        let [top, bottom] = [area.top, area.bottom].map(|y| y.clamp(0.0, rows as f64));
        if !(right > left && bottom > top) {
            return Err(OUTSIDE);
        }
        let algorithm = match self {
            Self::Bicubic => ResizeAlg::Convolution(FilterType::CatmullRom),
            Self::Bilinear => ResizeAlg::Convolution(FilterType::Bilinear),
            Self::Nearest => ResizeAlg::Nearest,
        };
        // start + (end - start) can round to just past the image's edge, which the resizer refuses.
        let extent =
            |start: f64, end: f64| if start + (end - start) > end { (end - start).next_down() } else { end - start };
        let options =
            ResizeOptions::new().resize_alg(algorithm).crop(left, top, extent(left, right), extent(top, bottom));

        let pixels = image.as_standard_layout();
        let source =
            TypedImageRef::<U8>::from_buffer(columns as u32, rows as u32, pixels.as_slice().expect("standard layout"))
                .expect("one byte per pixel");
        let mut out = Image::zeros((size.rows, size.columns));
        let mut target =
            TypedImage::<U8>::from_buffer(size.columns as u32, size.rows as u32, out.as_slice_mut().expect("new"))
                .expect("one byte per pixel");
        Resizer::new().resize_typed(&source, &mut target, &options).map_err(|_| OUTSIDE)?;
        Ok(out)
    }

    /// A turned region, whose corner is at `origin` and whose rows advance by `step` per output
    /// pixel. Edge pixels are repeated where it leaves the image.
    pub(super) fn apply_turned(self, image: ArrayView2<u8>, origin: Point, step: Point, size: Size) -> Result<Image> {
        // Turning at about the photo's own resolution leaves the antialiasing to the resize.
        let zoom = if self == Self::Nearest { 1.0 } else { step.x.hypot(step.y).clamp(1.0, 8.0) };
        let shape = ((size.rows as f64 * zoom).ceil() as usize, (size.columns as f64 * zoom).ceil() as usize);
        let (last_row, last_column) = (image.nrows() - 1, image.ncols() - 1);
        let (dx, dy) = (step.x / zoom, step.y / zoom);
        let upright = Image::from_shape_fn(shape, |(row, column)| {
            let (u, v) = (column as f64 + 0.5, row as f64 + 0.5);
            let x = (origin.x + u * dx - v * dy - 0.5).clamp(0.0, last_column as f64) as f32;
            let y = (origin.y + u * dy + v * dx - 0.5).clamp(0.0, last_row as f64) as f32;
            if self == Self::Nearest {
                return image[[(y + 0.5) as usize, (x + 0.5) as usize]];
            }
            let (left, top) = (x as u32, y as u32);
            let blend = |a: f32, b: f32, share: f32| a + (b - a) * share;
            let along = |row: usize| {
                let at = |column: usize| f32::from(image[[row.min(last_row), column.min(last_column)]]);
                blend(at(left as usize), at(left as usize + 1), x - left as f32)
            };
            (blend(along(top as usize), along(top as usize + 1), y - top as f32) + 0.5) as u8
        });
        let area =
            Rectangle { left: 0.0, top: 0.0, right: size.columns as f64 * zoom, bottom: size.rows as f64 * zoom };
        self.apply(upright.view(), area, size)
    }
}
