//! Cutting a region from a photo.

use std::hash::{Hash, Hasher};

use ndarray::{ArrayView2, ArrayView3, Axis};
use serde::{Deserialize, Serialize};

use super::resample::Turned;
use super::{Eyes, Image, Landmarks, Picture, Point, Rectangle, Region, Resize, Size};
use crate::error::within;
use crate::{Conflict, Lack, Result};

/// How a region is found.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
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
    /// Turned and scaled, so that the eyes are level and centred. A taller crop shows more.
    Pupils {
        /// Their distance, as a share of the crop's width.
        apart: f64,
        /// Their depth from the top, as a share of the crop's height.
        depth: f64,
    },
    /// A rectangle in [eye units](Region), which is stretched to the crop's size.
    EyeUnits(Rectangle),
    /// A rectangle in shares of the image's width and height.
    Shares(Rectangle),
}

impl Framing {
    /// The whole image.
    pub const WHOLE: Self = Self::Shares(Rectangle { left: 0.0, top: 0.0, right: 1.0, bottom: 1.0 });

    /// Whether it goes by the positions of the two eyes.
    pub fn is_aligned(self) -> bool {
        matches!(self, Self::Pupils { .. } | Self::EyeUnits(_))
    }
}

// A crop is part of a cache's key. One with a NaN equals nothing, and cannot be cut either.
impl Eq for Framing {}

impl Hash for Framing {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let numbers = match *self {
            Self::Outline { forehead } => [forehead, 0.0, 0.0, 0.0],
            Self::EyeCorners { side, above, below } => [side, above, below, 0.0],
            Self::Pupils { apart, depth } => [apart, depth, 0.0, 0.0],
            Self::EyeUnits(area) | Self::Shares(area) => [area.left, area.top, area.right, area.bottom],
        };
        // Adding zero makes the two zeros one.
        numbers.map(|number| (number + 0.0).to_bits()).hash(state);
    }
}

/// How to cut one region from a photo.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Crop {
    /// Where the region lies.
    pub framing: Framing,
    /// What an aligned framing takes for the eyes.
    pub eyes: Eyes,
    /// The size that the region is brought to.
    pub size: Size,
    /// The filter that does it.
    pub resize: Resize,
}

/// Where a crop lies in one photo.
enum Place {
    Upright(Rectangle),
    Turned(Turned),
}

impl Crop {
    /// The most rows or columns that a crop may have.
    pub const MAX_SIDE: usize = 1024;

    /// With the pupils as eyes, and the bicubic filter.
    pub fn new(framing: Framing, size: Size) -> Self {
        Self { framing, eyes: Eyes::default(), size, resize: Resize::default() }
    }

    /// A region, aligned by the eyes, at its own size.
    pub fn aligned(region: Region) -> Self {
        Self::new(region.aligned(), region.size())
    }

    /// The paper's boxes around the landmarks for its two regions. Any other region is aligned.
    pub fn paper(region: Region) -> Self {
        match region {
            Region::Face => Self::new(Framing::Outline { forehead: 0.15 }, region.size()),
            Region::Periocular => {
                Self::new(Framing::EyeCorners { side: 0.12, above: 0.28, below: 0.20 }, region.size())
            }
            _ => Self::aligned(region),
        }
    }

    /// Cuts the region from a grey photo.
    pub fn apply(&self, photo: ArrayView2<u8>, landmarks: &Landmarks) -> Result<Image> {
        self.size.check_as_crop()?;
        match self.place(photo.dim(), landmarks)? {
            Place::Upright(area) => self.resize.apply(photo, area, self.size),
            Place::Turned(turned) => self.resize.apply_turned(photo, turned, self.size),
        }
    }

    /// Cuts the region from every plane of a picture.
    pub fn apply_to_planes(&self, photo: ArrayView3<u8>, landmarks: &Landmarks) -> Result<Picture> {
        let planes = photo.outer_iter().map(|plane| self.apply(plane, landmarks)).collect::<Result<Vec<_>>>()?;
        Ok(ndarray::stack(Axis(0), &Vec::from_iter(planes.iter().map(|plane| plane.view()))).or(Err(Lack::Images))?)
    }

    /// How many rows, from the top of a photo of this shape, can affect the crop. A decoder may stop there.
    pub fn depth(&self, shape: (usize, usize), landmarks: &Landmarks) -> usize {
        // Beyond the region's edge, the filter reaches two pixels of the crop or of the photo.
        let lowest = match self.place(shape, landmarks) {
            Ok(Place::Upright(area)) => area.bottom + 2.0 * area.height() / self.size.rows as f64,
            Ok(Place::Turned(Turned { corner, step, rows, columns })) => {
                corner.y + (rows + 1.0) * step.x + (columns + 1.0) * step.y.max(0.0)
            }
            Err(_) => f64::INFINITY,
        };
        ((lowest + 4.0) as usize).clamp(1.min(shape.0), shape.0)
    }

    fn place(&self, shape: (usize, usize), landmarks: &Landmarks) -> Result<Place> {
        let (height, width) = (shape.0 as f64, shape.1 as f64);
        let (rows, columns) = (self.size.rows as f64, self.size.columns as f64);
        Ok(match self.framing {
            Framing::Shares(Rectangle { left, top, right, bottom }) => Place::Upright(Rectangle {
                left: left * width,
                top: top * height,
                right: right * width,
                bottom: bottom * height,
            }),
            Framing::Outline { forehead } => {
                let area = bounds(&landmarks.outline)?;
                Place::Upright(Rectangle { top: area.top - forehead * area.height(), ..area })
            }
            Framing::EyeCorners { side, above, below } => {
                let corners = landmarks.eye_corners.as_ref().map_or(&[][..], |corners| corners);
                let Rectangle { left, right, .. } = bounds(corners)?;
                let (span, level) = (right - left, corners.iter().map(|p| p.y + 0.5).sum::<f64>() / 4.0);
                Place::Upright(Rectangle {
                    left: left - side * span,
                    top: level - above * span,
                    right: right + side * span,
                    bottom: level + below * span,
                })
            }
            Framing::Pupils { apart, depth } => {
                let left_eye = Point { x: (1.0 - apart) * columns / 2.0, y: depth * rows };
                let layout = Layout { left_eye, apart: apart * columns, rows, columns };
                Place::Turned(layout.on(self.checked_eyes(landmarks, shape)?))
            }
            Framing::EyeUnits(area) => {
                within("a region's width in eye units", area.width(), 0.01..=20.0)?;
                within("a region's height in eye units", area.height(), 0.01..=20.0)?;
                // The coarser of the crop's two resolutions, so that a stretched crop is never too large to turn.
                let apart = (columns / area.width()).min(rows / area.height());
                let left_eye = Point { x: (-0.5 - area.left) * apart, y: -area.top * apart };
                let layout = Layout { left_eye, apart, rows: area.height() * apart, columns: area.width() * apart };
                Place::Turned(layout.on(self.checked_eyes(landmarks, shape)?))
            }
        })
    }

    fn checked_eyes(&self, landmarks: &Landmarks, (rows, columns): (usize, usize)) -> Result<[Point; 2]> {
        let [left, right] = landmarks.eyes(self.eyes)?;
        for eye in [left, right] {
            within("to be inside the image, an eye's x", eye.x, 0.0..=columns as f64 - 1.0)?;
            within("to be inside the image, an eye's y", eye.y, 0.0..=rows as f64 - 1.0)?;
        }
        if right.x - left.x < 2.0 { Err(Conflict::SwappedEyes.into()) } else { Ok([left, right]) }
    }
}

/// Where the eyes are to lie in an aligned region, in square cells from its top left corner.
struct Layout {
    left_eye: Point,
    apart: f64,
    rows: f64,
    columns: f64,
}

impl Layout {
    /// The region in a photo that has these eyes.
    fn on(&self, [left, right]: [Point; 2]) -> Turned {
        let step = Point { x: (right.x - left.x) / self.apart, y: (right.y - left.y) / self.apart };
        let Point { x: u, y: v } = self.left_eye;
        let corner = Point { x: left.x + 0.5 - u * step.x + v * step.y, y: left.y + 0.5 - u * step.y - v * step.x };
        Turned { corner, step, rows: self.rows, columns: self.columns }
    }
}

fn bounds(points: &[Point]) -> Result<Rectangle> {
    let around = |p: &Point| Rectangle { left: p.x + 0.5, top: p.y + 0.5, right: p.x + 0.5, bottom: p.y + 0.5 };
    let union = |a: Rectangle, b: Rectangle| Rectangle {
        left: a.left.min(b.left),
        top: a.top.min(b.top),
        right: a.right.max(b.right),
        bottom: a.bottom.max(b.bottom),
    };
    Ok(points.iter().map(around).reduce(union).ok_or(Lack::Landmarks)?)
}
