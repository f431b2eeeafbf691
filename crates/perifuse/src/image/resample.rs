//! Resizing a part of an image, upright or turned.

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::{FilterType, ResizeAlg, ResizeOptions, Resizer, pixels::U8};
use multiversion::multiversion;
use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use super::{Image, Point, Size};
use crate::{Error, Lack, Result};

/// An upright box. In an image's coordinates, the first pixel covers 0 to 1.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Rectangle {
    /// The smallest x.
    pub left: f64,
    /// The smallest y.
    pub top: f64,
    /// The largest x.
    pub right: f64,
    /// The largest y.
    pub bottom: f64,
}

impl Rectangle {
    /// From left to right.
    pub fn width(self) -> f64 {
        self.right - self.left
    }

    /// From top to bottom.
    pub fn height(self) -> f64 {
        self.bottom - self.top
    }
}

/// A region at an angle, as a grid of square cells.
#[derive(Clone, Copy)]
pub(super) struct Turned {
    /// Its top left corner in the image.
    pub corner: Point,
    /// The move in the image from one cell to the next along a row.
    pub step: Point,
    pub rows: f64,
    pub columns: f64,
}

/// The filter that brings a region to its size.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default, Serialize, Deserialize)]
pub enum Resize {
    /// Antialiased Catmull-Rom, as Pillow's `BICUBIC`.
    #[default]
    Bicubic,
    /// An antialiased triangle filter.
    Bilinear,
    /// The nearest pixel, which was MATLAB 7.0's default.
    Nearest,
}

const OUTSIDE: Error = Error::Lacks(Lack::Area);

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

    /// A turned region, brought to `size`. Edge pixels are repeated where it leaves the image.
    pub(super) fn apply_turned(self, image: ArrayView2<u8>, region: Turned, size: Size) -> Result<Image> {
        let Turned { corner, step, rows, columns } = region;
        // Turning at about the photo's own resolution leaves the antialiasing to the resize.
        let zoom = if self == Self::Nearest { 1.0 } else { step.x.hypot(step.y).clamp(1.0, 8.0) };
        let shape = ((rows * zoom).ceil() as usize, (columns * zoom).ceil() as usize);
        let (step, image) = (Point { x: step.x / zoom, y: step.y / zoom }, image.as_standard_layout());
        let upright = turn(image.view(), corner, step, shape, self == Self::Nearest);
        let area = Rectangle { left: 0.0, top: 0.0, right: columns * zoom, bottom: rows * zoom };
        self.apply(upright.view(), area, size)
    }
}

/// Samples a turned grid, bilinearly or at the nearest pixels. Each row takes three passes, so that
/// only the middle one, which fetches the pixels, is not vectorised.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl+avx512dq", "x86_64+avx2"))]
fn turn(image: ArrayView2<u8>, origin: Point, step: Point, shape: (usize, usize), nearest: bool) -> Image {
    let (pixels, (rows, columns)) = (image.to_slice().expect("standard layout"), image.dim());
    let mut upright = Image::zeros(shape);
    let (mut xs, mut ys, mut corners) = (vec![0.0f32; shape.1], vec![0.0f32; shape.1], vec![0u32; shape.1]);
    for (row, out) in upright.as_slice_mut().expect("new").chunks_exact_mut(shape.1).enumerate() {
        for ((x, y), column) in xs.iter_mut().zip(&mut ys).zip(0i32..) {
            let (u, v) = (f64::from(column) + 0.5, row as f64 + 0.5);
            *x = (origin.x + u * step.x - v * step.y - 0.5).max(0.0).min((columns - 1) as f64) as f32;
            *y = (origin.y + u * step.y + v * step.x - 0.5).max(0.0).min((rows - 1) as f64) as f32;
        }
        if nearest {
            xs.iter_mut().chain(&mut ys).for_each(|place| *place = (*place + 0.5).floor());
        }
        for ((corners, &x), &y) in corners.iter_mut().zip(&xs).zip(&ys) {
            // On the last row or column, the pixel beyond has no weight, so any will do.
            let (first, last) = (y as u32 as usize * columns + x as u32 as usize, pixels.len() - 1);
            *corners = u32::from_le_bytes(match pixels.get(first..first + columns + 2) {
                Some(near) => [near[0], near[1], near[columns], near[columns + 1]],
                None => [0, 1, columns, columns + 1].map(|offset| pixels[(first + offset).min(last)]),
            });
        }
        for (((out, &corners), &x), &y) in out.iter_mut().zip(&corners).zip(&xs).zip(&ys) {
            let blend = |a: f32, b: f32, place: f32| a + (b - a) * (place - place.floor());
            let at = |corner: u32| (corners >> (8 * corner) & 255) as f32;
            // Adding 2^23 to a whole number puts it in the lowest bits.
            *out = ((blend(blend(at(0), at(1), x), blend(at(2), at(3), x), y) + 0.5).floor() + 8_388_608.0).to_bits()
                as u8;
        }
    }
    upright
}
