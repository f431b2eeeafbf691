//! The parts of a face, in eye units.
//!
//! The origin of *eye units* is midway between the eyes. x runs to the image's right along the line
//! through them, y runs down, and 1 is the distance between them.

use super::{Framing, Point, Rectangle, Size};

/// A part of a face.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Region {
    /// The paper's face.
    Face,
    /// The paper's strip across both eyes.
    Periocular,
    /// The eye on the image's left, with its brow.
    LeftEye,
    /// The eye on the image's right, with its brow.
    RightEye,
    /// From the brows up.
    Forehead,
    /// From the middle of the nose to the chin.
    LowerFace,
    /// The crop that ArcFace-style models are trained on.
    ArcFace,
    /// The crop that dlib's face model is trained on.
    Dlib,
    /// Any rectangle, in eye units.
    Rectangle(Rectangle),
}

/// The face has this many pixels between its eyes, and by default so has any rectangle.
const PIXELS_PER_UNIT: f64 = 60.0;

impl Region {
    /// The regions that have names.
    pub const NAMED: [(&'static str, Self); 8] = [
        ("face", Self::Face),
        ("periocular", Self::Periocular),
        ("left-eye", Self::LeftEye),
        ("right-eye", Self::RightEye),
        ("forehead", Self::Forehead),
        ("lower-face", Self::LowerFace),
        ("arcface", Self::ArcFace),
        ("dlib", Self::Dlib),
    ];

    /// The size of its crop, unless another is asked for.
    pub fn size(self) -> Size {
        match self {
            Self::Face => (150, 130).into(),
            Self::Periocular => (50, 130).into(),
            Self::ArcFace => (112, 112).into(),
            Self::Dlib => (150, 150).into(),
            _ => {
                let pixels = |units: f64| ((units * PIXELS_PER_UNIT).round() as usize).max(1);
                Size { rows: pixels(self.area().height()), columns: pixels(self.area().width()) }
            }
        }
    }

    /// How it is found from the eyes.
    pub fn aligned(self) -> Framing {
        match self {
            Self::Face => Framing::Pupils { apart: 60.0 / 130.0, depth: 52.5 / 150.0 },
            Self::Periocular => Framing::Pupils { apart: 70.0 / 130.0, depth: 29.5 / 50.0 },
            _ => Framing::EyeUnits(self.area()),
        }
    }

    /// Where it lies, in eye units.
    pub fn area(self) -> Rectangle {
        let area = |left, top, right, bottom| Rectangle { left, top, right, bottom };
        match self {
            Self::Face => self.area_around_eyes([35.0, 95.0], 52.5),
            Self::Periocular => self.area_around_eyes([30.0, 100.0], 29.5),
            Self::LeftEye => area(-1.0, -0.5, 0.0, 0.3),
            Self::RightEye => area(0.0, -0.5, 1.0, 0.3),
            Self::Forehead => area(-1.0, -1.0, 1.0, -0.3),
            Self::LowerFace => area(-1.0, 0.4, 1.0, 1.6),
            Self::ArcFace => self.area_around_eyes([38.8, 74.0], 52.1),
            Self::Dlib => self.area_around_eyes([48.2, 100.8], 47.6),
            Self::Rectangle(area) => area,
        }
    }

    /// The area of a crop of the region's size whose eyes are so many pixels from its left and top edges.
    fn area_around_eyes(self, [left_eye, right_eye]: [f64; 2], depth: f64) -> Rectangle {
        let (unit, middle, size) = (right_eye - left_eye, (left_eye + right_eye) / 2.0, self.size());
        Rectangle {
            left: -middle / unit,
            top: -depth / unit,
            right: (size.columns as f64 - middle) / unit,
            bottom: (size.rows as f64 - depth) / unit,
        }
    }

    /// Where the eyes lie in an image of this size that shows just this region. They may be outside it.
    pub fn eyes_in(self, size: Size) -> [Point; 2] {
        let area = self.area();
        let y = -area.top / area.height() * size.rows as f64 - 0.5;
        [-0.5, 0.5].map(|x| Point { x: (x - area.left) / area.width() * size.columns as f64 - 0.5, y })
    }

    /// Whether it shows all of the face, so that a cropped face stands for it.
    pub fn is_whole_face(self) -> bool {
        matches!(self, Self::Face | Self::ArcFace | Self::Dlib)
    }

    /// How it is found without eyes, in an image that is a cropped face. The periocular strip is the
    /// band from `top` to `bottom`, as shares of the image's height, and that places every other region.
    pub fn in_cropped_face(self, top: f64, bottom: f64) -> Framing {
        let (face, strip, own) = (Self::Face.area(), Self::Periocular.area(), self.area());
        let across = |x: f64| (x - face.left) / face.width();
        let down = |y: f64| top + (y - strip.top) / strip.height() * (bottom - top);
        match self {
            _ if self.is_whole_face() => Framing::WHOLE,
            Self::Periocular => Framing::Shares(Rectangle { left: 0.0, top, right: 1.0, bottom }),
            _ => Framing::Shares(Rectangle {
                left: across(own.left),
                top: down(own.top),
                right: across(own.right),
                bottom: down(own.bottom),
            }),
        }
    }
}
