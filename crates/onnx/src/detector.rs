//! Finding the largest face in a photo, and its eyes.

use ndarray::{ArrayView2, s};
use perifuse::Result;
use perifuse::image::{Point, Rectangle};

use crate::refinement::{Refinement, distance};
use crate::yunet::{Sighting, YuNet};

/// The search starts with the photo's longer side at this many pixels, and doubles it while nothing is found.
const FIRST_SIDE: f64 = 160.0;
const LAST_SIDE: f64 = 1280.0;
/// The score that makes a face.
const SURE: f64 = 0.7;
/// What scores this much gets a closer look.
const SUSPECTED: f64 = 0.4;
/// A face is looked at closely at this width. At under half of it, the detector's eye points are too rough.
const CLOSE_WIDTH: f64 = 64.0;

/// The eyes of one face.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Face {
    /// The point midway between the corners of the eye on the image's left, and then of the other.
    pub eyes: [Point; 2],
    /// From 0 to 1: the detector's score, less a penalty if the refinement did not come to rest.
    pub confidence: f64,
}

/// YuNet, followed by the [`Refinement`] of its eye points.
pub struct Detector {
    yunet: YuNet,
    refinement: Refinement,
}

impl Detector {
    /// From the bytes of YuNet's `yunet_s_dynamic.onnx`.
    pub fn new(model: Vec<u8>) -> Result<Self> {
        Ok(Self { yunet: YuNet::load(model)?, refinement: Refinement::built_in() })
    }

    /// The largest face in an upright grey photo, if there is one.
    pub fn find(&self, photo: ArrayView2<u8>) -> Result<Option<Face>> {
        self.find_roughly(photo)?.map(|rough| self.refinement.apply(photo, rough)).transpose()
    }

    /// The same with YuNet's own eye points, which are a tenth of the eyes' distance off.
    pub fn find_roughly(&self, photo: ArrayView2<u8>) -> Result<Option<Face>> {
        let whole = Rectangle { left: 0.0, top: 0.0, right: photo.ncols() as f64, bottom: photo.nrows() as f64 };
        let longer = whole.width().max(whole.height());
        if whole.width().min(whole.height()) < 16.0 {
            return Ok(None);
        }
        // The second look is for a face that fills the image, and the later ones are for small faces.
        let finer = std::iter::successors(Some(2.0 * FIRST_SIDE), |side| Some(2.0 * side));
        let finer = finer.take_while(|&side| side <= LAST_SIDE && side < 2.0 * longer).map(|side| (side, 0));
        for (side, margin) in [(FIRST_SIDE, 0), (FIRST_SIDE / 2.0, 24)].into_iter().chain(finer) {
            let zoom = side / longer;
            for sighting in distinct_by_size(self.yunet.look(photo, whole, zoom, margin, SUSPECTED)?) {
                let is_clear = sighting.score >= SURE && sighting.area.width() * zoom >= CLOSE_WIDTH / 2.0;
                let sighting = if is_clear { Some(sighting) } else { self.look_closely(photo, sighting.area)? };
                if let Some(Sighting { score, eyes, .. }) = sighting.filter(|sighting| is_visible(photo, sighting)) {
                    return Ok(Some(Face { eyes, confidence: score }));
                }
            }
        }
        Ok(None)
    }

    fn look_closely(&self, photo: ArrayView2<u8>, area: Rectangle) -> Result<Option<Sighting>> {
        let reach = area.width() / 2.0;
        let part = Rectangle {
            left: (area.left - reach).max(0.0),
            top: (area.top - reach).max(0.0),
            right: (area.right + reach).min(photo.ncols() as f64),
            bottom: (area.bottom + reach).min(photo.nrows() as f64),
        };
        if !(part.width() >= 8.0 && part.height() >= 8.0 && area.height() < 4.0 * area.width()) {
            return Ok(None);
        }
        let sightings = self.yunet.look(photo, part, CLOSE_WIDTH / area.width(), 0, SURE)?;
        Ok(sightings.into_iter().filter(|own| holds_centre(area, own.area)).max_by(|a, b| a.score.total_cmp(&b.score)))
    }
}

fn holds_centre(area: Rectangle, other: Rectangle) -> bool {
    (area.left..area.right).contains(&((other.left + other.right) / 2.0))
        && (area.top..area.bottom).contains(&((other.top + other.bottom) / 2.0))
}

/// The best sighting of each of the few largest faces, the largest first.
fn distinct_by_size(mut sightings: Vec<Sighting>) -> Vec<Sighting> {
    const MOST: usize = 4;
    sightings.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut distinct: Vec<Sighting> = Vec::new();
    for sighting in sightings {
        if !distinct.iter().any(|better| holds_centre(better.area, sighting.area)) {
            distinct.push(sighting);
        }
    }
    let size = |sighting: &Sighting| sighting.area.width() * sighting.area.height();
    distinct.sort_by(|a, b| size(b).total_cmp(&size(a)));
    distinct.truncate(MOST);
    distinct
}

/// The detector also sees a face in the hair and shoulders around one that was blacked out, or in a profile
/// whose eyes coincide. Neither can be aligned, and what is cut from it would be matched by its surroundings.
fn is_visible(photo: ArrayView2<u8>, sighting: &Sighting) -> bool {
    let [left, right] = sighting.eyes;
    let (unit, row) = (distance(left, right), left.y.max(right.y));
    let within = |place: f64, length: usize| (place.max(0.0) as usize).min(length);
    let rows = within(row - 0.2 * unit, photo.nrows())..within(row + 0.6 * unit, photo.nrows());
    let columns = within(left.x, photo.ncols())..within(right.x, photo.ncols());
    if right.x - left.x < 4.0 || rows.is_empty() || columns.is_empty() {
        return false;
    }
    let mut levels = Vec::from_iter(photo.slice(s![rows, columns]).iter().step_by(3).copied());
    levels.sort_unstable();
    levels[levels.len() * 9 / 10] - levels[levels.len() / 10] > 3
}
