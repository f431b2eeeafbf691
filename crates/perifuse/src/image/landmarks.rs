//! What is known of where a face lies in a photo.

use serde::{Deserialize, Serialize};

use crate::{Lack, Result};

/// A place in a photo. The centre of the top left pixel is (0, 0).
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// Pixels to the right.
    pub x: f64,
    /// Pixels down.
    pub y: f64,
}

impl Point {
    fn midway_to(self, other: Self) -> Self {
        Self { x: (self.x + other.x) / 2.0, y: (self.y + other.y) / 2.0 }
    }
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

/// Which landmarks stand for the eyes in an aligned crop.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default, Serialize, Deserialize)]
pub enum Eyes {
    /// The pupils.
    #[default]
    Pupils,
    /// The point midway between each eye's corners, which does not move with the gaze.
    Corners,
}

impl Landmarks {
    /// Where no corners are known, lets the pupils stand for the points midway between them. A recipe
    /// that goes by [`Eyes::Corners`] can then take eyes that were detected, or given as two points.
    pub fn take_pupils_for_corners(&mut self) {
        self.eye_corners = self.eye_corners.or(self.pupils.map(|[left, right]| [left, left, right, right]));
    }

    /// The eye on the image's left, then the one on its right.
    pub fn eyes(&self, eyes: Eyes) -> Result<[Point; 2]> {
        match eyes {
            Eyes::Pupils => Ok(self.pupils.ok_or(Lack::Eyes)?),
            Eyes::Corners => {
                let mut corners = self.eye_corners.ok_or(Lack::EyeCorners)?;
                corners.sort_by(|a, b| a.x.total_cmp(&b.x));
                Ok([corners[0].midway_to(corners[1]), corners[2].midway_to(corners[3])])
            }
        }
    }
}
