//! Making a photo worse in a known way.

use std::hash::{Hash, Hasher};
use std::io::Cursor;

use image::DynamicImage;
use image::codecs::jpeg::{JpegDecoder, JpegEncoder};
use ndarray::{ArrayView2, ArrayView3, Axis};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;
use xxhash_rust::xxh3::xxh3_128;

use super::filter::Separable;
use super::occluders::{Mask, Sunglasses, paint};
use super::resample::Turned;
use super::{Image, Landmarks, Picture, Point, Rectangle, Resize, Size, size_of};
use crate::error::within;
use crate::{Conflict, Error, Lack, Result};

/// Each of these is off at 0, which is the default. They are applied in this order, as they would happen.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Degradation {
    /// The share of the face's height that a drawn mask hides, from the chin. A surgical mask hides about 0.47.
    pub mask: f64,
    /// The opacity of drawn sunglasses, up to 1.
    pub sunglasses: f64,
    /// The deviation of a Gaussian blur, in [eye units](super::Region).
    pub blur: f64,
    /// The pixels that are left between the eyes. The photo is shrunk to that, and enlarged again.
    pub resolution: f64,
    /// The deviation of Gaussian noise, in grey levels.
    pub noise: f64,
    /// The quality of a JPEG compression, up to 100.
    pub jpeg: f64,
    /// The deviation of an error in each coordinate of each eye, in eye units. See [`misplace`](Self::misplace).
    pub eyes: f64,
}

// Runs are grouped by it. One with a NaN equals nothing, and cannot be applied either.
impl Eq for Degradation {}

impl Hash for Degradation {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let amounts = [self.mask, self.sunglasses, self.blur, self.resolution, self.noise, self.jpeg, self.eyes];
        amounts.map(|amount| (amount + 0.0).to_bits()).hash(state);
    }
}

/// Each operation draws its own numbers, so that adding one changes no other.
fn random(seed: u64, operation: &str) -> Pcg64Mcg {
    Pcg64Mcg::from_seed(xxh3_128(format!("{seed} {operation}").as_bytes()).to_le_bytes())
}

fn each_plane(picture: &Picture, change: impl Fn(ArrayView2<u8>) -> Result<Image>) -> Result<Picture> {
    let planes = picture.outer_iter().map(change).collect::<Result<Vec<_>>>()?;
    Ok(ndarray::stack(Axis(0), &Vec::from_iter(planes.iter().map(|plane| plane.view()))).or(Err(Lack::Images))?)
}

impl Degradation {
    /// Whether it changes any pixel.
    pub fn changes_pixels(&self) -> bool {
        Self { eyes: 0.0, ..*self } != Self::default()
    }

    /// Whether the seed matters.
    pub fn is_random(&self) -> bool {
        [self.mask, self.sunglasses, self.noise, self.eyes].iter().any(|&amount| amount > 0.0)
    }

    /// The degraded picture, of the same size. `eyes` are the one on its left and the one on its right. The
    /// seed decides the noise, and the shape and shade of what covers the face, so give each photo its own.
    pub fn apply(&self, picture: ArrayView3<u8>, eyes: [Point; 2], seed: u64) -> Result<Picture> {
        let (size, apart) = (size_of(picture)?, distance_between(eyes)?);
        within("the share that a mask hides", self.mask, 0.0..=1.0)?;
        within("the opacity of sunglasses", self.sunglasses, 0.0..=1.0)?;
        within("the deviation of a blur", self.blur, 0.0..=1.0)?;
        within("the quality of a JPEG", self.jpeg, 0.0..=100.0)?;
        within("a picture's shorter side", size.rows.min(size.columns) as f64, 1.0..=f64::from(u16::MAX))?;
        let mut picture = picture.as_standard_layout().into_owned();
        if self.mask > 0.0 {
            paint(&mut picture, eyes, &Mask::draw(self.mask, &mut random(seed, "mask")));
        }
        if self.sunglasses > 0.0 {
            paint(&mut picture, eyes, &Sunglasses::draw(self.sunglasses, &mut random(seed, "sunglasses")));
        }
        if self.blur > 0.0 {
            let filter = Separable::<f32>::gaussian(size.shape(), self.blur * apart);
            picture = each_plane(&picture, |plane| Ok(filter.apply(plane).mapv(|level| (level + 0.5) as u8)))?;
        }
        if self.resolution > 0.0 && self.resolution < apart {
            picture = each_plane(&picture, |plane| coarsened(plane, self.resolution / apart))?;
        }
        if self.noise > 0.0 {
            add_noise(&mut picture, self.noise as f32, random(seed, "noise"));
        }
        if self.jpeg > 0.0 {
            picture =
                compressed(&picture, self.jpeg.max(1.0) as u8).map_err(|cause| Error::Extractor(cause.to_string()))?;
        }
        Ok(picture)
    }

    /// The eyes, each moved by its error.
    fn wrong_eyes(&self, eyes: [Point; 2], seed: u64) -> Result<[Point; 2]> {
        within("the deviation of the eyes' error", self.eyes, 0.0..=0.5)?;
        let (apart, mut random) = (distance_between(eyes)?, random(seed, "eyes"));
        let mut error = || apart * self.eyes * random.sample::<f64, _>(StandardNormal);
        let [left, mut right] = eyes.map(|Point { x, y }| Point { x: x + error(), y: y + error() });
        // No detector swaps the eyes.
        right.x = right.x.max(left.x + (apart / 4.0).max(2.0));
        Ok([left, right])
    }

    /// All the landmarks of a picture of this size, moved, turned and scaled along with the error in the `eyes`.
    pub fn misplace(&self, landmarks: &Landmarks, eyes: [Point; 2], size: Size, seed: u64) -> Result<Landmarks> {
        let error = Similarity::between(eyes, self.wrong_eyes(eyes, seed)?);
        let moved = |point: Point| {
            let Point { x, y } = error.apply(point);
            Point { x: x.min(size.columns as f64 - 1.0).max(0.0), y: y.min(size.rows as f64 - 1.0).max(0.0) }
        };
        Ok(Landmarks {
            pupils: landmarks.pupils.map(|points| points.map(moved)),
            eye_corners: landmarks.eye_corners.map(|points| points.map(moved)),
            outline: landmarks.outline.iter().copied().map(moved).collect(),
        })
    }

    /// For an image that is already cropped: what it would be had it been cropped by the wrong eyes.
    pub fn recrop(&self, picture: &Picture, eyes: [Point; 2], seed: u64) -> Result<Picture> {
        let (error, size) = (Similarity::between(eyes, self.wrong_eyes(eyes, seed)?), size_of(picture.view())?);
        let Point { x, y } = error.apply(Point { x: -0.5, y: -0.5 });
        let corner = Point { x: x + 0.5, y: y + 0.5 };
        let region = Turned { corner, step: error.step, rows: size.rows as f64, columns: size.columns as f64 };
        each_plane(picture, |plane| Resize::Bicubic.apply_turned(plane, region, size))
    }
}

fn distance_between([left, right]: [Point; 2]) -> Result<f64> {
    let apart = (right.x - left.x).hypot(right.y - left.y);
    if apart > 0.0 && apart.is_finite() { Ok(apart) } else { Err(Conflict::SwappedEyes.into()) }
}

/// A move, a turn and a change of scale.
pub(super) struct Similarity {
    from: Point,
    to: Point,
    /// What a step of one pixel to the right becomes.
    step: Point,
}

impl Similarity {
    /// The one that takes two points to two others.
    pub fn between([from, other]: [Point; 2], [to, other_to]: [Point; 2]) -> Self {
        let (a, b, c, d) = (other.x - from.x, other.y - from.y, other_to.x - to.x, other_to.y - to.y);
        let length = a * a + b * b;
        Self { from, to, step: Point { x: (a * c + b * d) / length, y: (a * d - b * c) / length } }
    }

    pub fn apply(&self, point: Point) -> Point {
        let (u, v) = (point.x - self.from.x, point.y - self.from.y);
        Point { x: self.to.x + u * self.step.x - v * self.step.y, y: self.to.y + u * self.step.y + v * self.step.x }
    }
}

fn coarsened(plane: ArrayView2<u8>, share: f64) -> Result<Image> {
    let whole = |Size { rows, columns }| Rectangle { left: 0.0, top: 0.0, right: columns as f64, bottom: rows as f64 };
    let (size, shrink) = (Size::from(plane.dim()), |side: usize| ((side as f64 * share).round() as usize).max(1));
    let small = Size { rows: shrink(size.rows), columns: shrink(size.columns) };
    Resize::Bicubic.apply(Resize::Bicubic.apply(plane, whole(size), small)?.view(), whole(small), size)
}

/// Every plane gets the same noise, so that its deviation holds for the grey levels too.
fn add_noise(picture: &mut Picture, deviation: f32, random: Pcg64Mcg) {
    for mut plane in picture.outer_iter_mut() {
        let mut random = random.clone();
        plane
            .mapv_inplace(|level| (f32::from(level) + deviation * random.sample::<f32, _>(StandardNormal) + 0.5) as u8);
    }
}

fn compressed(picture: &Picture, quality: u8) -> image::ImageResult<Picture> {
    let (planes, rows, columns) = picture.dim();
    let interleaved =
        picture.view().permuted_axes([1, 2, 0]).as_standard_layout().into_owned().into_raw_vec_and_offset().0;
    let colour = if planes == 1 { image::ExtendedColorType::L8 } else { image::ExtendedColorType::Rgb8 };
    let mut file = Vec::new();
    JpegEncoder::new_with_quality(&mut file, quality).encode(&interleaved, columns as u32, rows as u32, colour)?;
    let levels = DynamicImage::from_decoder(JpegDecoder::new(Cursor::new(file))?)?.into_bytes();
    let decoded = Picture::from_shape_vec((rows, columns, planes), levels).expect("the shape that was encoded");
    Ok(decoded.permuted_axes([2, 0, 1]).as_standard_layout().into_owned())
}
