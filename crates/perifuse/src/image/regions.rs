//! Where the face and the periocular strip lie in a photo.

use ndarray::ArrayView2;

use super::{Image, Rectangle, Resize, Size};
use crate::error::within;
use crate::{Error, Result};

/// One of the two things that are fused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Region {
    Face,
    Periocular,
}

/// A place in a photo. The centre of the top left pixel is (0, 0), and y grows downwards.
#[derive(Debug, Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

/// What is known of a face's position. Leave out what is not.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Landmarks {
    /// The pupil on the image's left, then the one on its right.
    pub pupils: Option<[Point; 2]>,
    /// The four eye corners, in any order.
    pub eye_corners: Option<[Point; 4]>,
    /// Points whose bounding box is the face, from the brows to the chin.
    pub outline: Vec<Point>,
}

/// How a region is found.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Framing {
    /// The outline's bounding box.
    Outline {
        /// How far its top is raised, as a share of its height.
        forehead: f64,
    },
    /// A box around the eye corners. The margins are shares of the corners' horizontal span.
    EyeCorners {
        /// Beyond each outer corner.
        side: f64,
        /// Over the corners' mean height.
        above: f64,
        /// Under it.
        below: f64,
    },
    /// Turned and scaled, so that the pupils are level and centred.
    Pupils {
        /// Their distance, as a share of the crop's width.
        apart: f64,
        /// Their depth from the top, as a share of the crop's height.
        depth: f64,
    },
    /// The image's full width between two shares of its height.
    #[allow(missing_docs)]
    Band { top: f64, bottom: f64 },
}

impl Framing {
    /// The whole image.
    pub const WHOLE: Self = Self::Band { top: 0.0, bottom: 1.0 };

    /// Pupils 60 pixels apart on row 52 of a 150 x 130 face, or 70 apart on row 29 of a
    /// 50 x 130 strip, and in proportion at other sizes.
    pub fn aligned(region: Region) -> Self {
        match region {
            Region::Face => Self::Pupils { apart: 60.0 / 130.0, depth: 52.5 / 150.0 },
            Region::Periocular => Self::Pupils { apart: 70.0 / 130.0, depth: 29.5 / 50.0 },
        }
    }
}

/// How to cut one region from a photo.
#[derive(Debug, Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub struct Crop {
    pub framing: Framing,
    pub size: Size,
    pub resize: Resize,
}

impl Crop {
    /// The most rows or columns that a crop may have.
    pub const MAX_SIDE: usize = 1024;

    /// The paper's 150 x 130 face or 50 x 130 strip.
    pub fn paper(region: Region) -> Self {
        let (framing, rows) = match region {
            Region::Face => (Framing::Outline { forehead: 0.15 }, 150),
            Region::Periocular => (Framing::EyeCorners { side: 0.12, above: 0.28, below: 0.20 }, 50),
        };
        Self { framing, size: Size { rows, columns: 130 }, resize: Resize::Bicubic }
    }

    /// Cuts the region out.
    pub fn apply(&self, photo: ArrayView2<u8>, landmarks: &Landmarks) -> Result<Image> {
        for side in [self.size.rows, self.size.columns] {
            within("a crop's side", side as f64, 1.0..=Self::MAX_SIDE as f64)?;
        }
        match self.place(photo.dim(), landmarks)? {
            Place::Upright(area) => self.resize.apply(photo, area, self.size),
            Place::Turned { origin, step } => self.resize.apply_turned(photo, origin, step, self.size),
        }
    }

    /// How many rows, from the top of a photo of this shape, can affect the crop. A decoder may stop there.
    pub fn depth(&self, shape: (usize, usize), landmarks: &Landmarks) -> usize {
        let (rows, columns) = (self.size.rows as f64, self.size.columns as f64);
        // Beyond the region's edge, the filter reaches two pixels of the crop or of the photo.
        let lowest = match self.place(shape, landmarks) {
            Ok(Place::Upright(area)) => area.bottom + 2.0 * (area.bottom - area.top) / rows,
            Ok(Place::Turned { origin, step }) => origin.y + (rows + 1.0) * step.x + (columns + 1.0) * step.y.max(0.0),
            Err(_) => f64::INFINITY,
        };
        ((lowest + 4.0) as usize).clamp(1.min(shape.0), shape.0)
    }

    fn place(&self, shape: (usize, usize), landmarks: &Landmarks) -> Result<Place> {
        let whole = Rectangle::whole(shape);
        let area = match self.framing {
            Framing::Band { top, bottom } => {
                Rectangle { top: top * whole.bottom, bottom: bottom * whole.bottom, ..whole }
            }
            Framing::Outline { forehead } => {
                let area = bounds(&landmarks.outline)?;
                Rectangle { top: area.top - forehead * (area.bottom - area.top), ..area }
            }
            Framing::EyeCorners { side, above, below } => {
                let corners = landmarks.eye_corners.as_ref().map_or(&[][..], |corners| corners);
                let Rectangle { left, right, .. } = bounds(corners)?;
                let (span, level) = (right - left, corners.iter().map(|p| p.y + 0.5).sum::<f64>() / 4.0);
                Rectangle {
                    left: left - side * span,
                    top: level - above * span,
                    right: right + side * span,
                    bottom: level + below * span,
                }
            }
            Framing::Pupils { apart, depth } => {
                let [left, right] = pupils(landmarks, whole)?;
                let (width, height) = (self.size.columns as f64, self.size.rows as f64);
                let step = Point { x: (right.x - left.x) / (apart * width), y: (right.y - left.y) / (apart * width) };
                let (u, v) = ((1.0 - apart) * width / 2.0, depth * height);
                let origin =
                    Point { x: left.x + 0.5 - u * step.x + v * step.y, y: left.y + 0.5 - u * step.y - v * step.x };
                return Ok(Place::Turned { origin, step });
            }
        };
        Ok(Place::Upright(area))
    }
}

enum Place {
    Upright(Rectangle),
    /// Its corner, and the move along a row for each pixel of the crop.
    Turned {
        origin: Point,
        step: Point,
    },
}

fn pupils(landmarks: &Landmarks, whole: Rectangle) -> Result<[Point; 2]> {
    let [left, right] =
        landmarks.pupils.ok_or(Error::Incompatible("an aligned crop needs the positions of the eyes"))?;
    for eye in [left, right] {
        within("to be inside the image, an eye's x", eye.x, 0.0..=whole.right - 1.0)?;
        within("to be inside the image, an eye's y", eye.y, 0.0..=whole.bottom - 1.0)?;
    }
    if right.x - left.x < 2.0 {
        return Err(Error::Incompatible(
            "the eyes are swapped or coincide: the left eye is the one on the image's left, and coordinates are pixels, not fractions",
        ));
    }
    Ok([left, right])
}

fn bounds(points: &[Point]) -> Result<Rectangle> {
    let around = |p: &Point| Rectangle { left: p.x + 0.5, top: p.y + 0.5, right: p.x + 0.5, bottom: p.y + 0.5 };
    let union = |a: Rectangle, b: Rectangle| Rectangle {
        left: a.left.min(b.left),
        top: a.top.min(b.top),
        right: a.right.max(b.right),
        bottom: a.bottom.max(b.bottom),
    };
    points.iter().map(around).reduce(union).ok_or(Error::Incompatible("a box crop needs the face's landmarks"))
}
