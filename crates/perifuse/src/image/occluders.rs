//! Drawn masks and sunglasses. Each photo gets its own shape and shade, so that no recognizer can learn one.
//!
//! All lengths are in [eye units](super::Region).

use rand::RngExt;
use rand_pcg::Pcg64Mcg;

use super::degradation::Similarity;
use super::{Picture, Point, Rectangle, Region, luma};

/// What lies over one point of the face.
pub(super) struct Cover {
    /// How far inside the edge the point is. It is negative outside.
    depth: f64,
    opacity: f64,
    /// The factor on the occluder's colour.
    light: f64,
}

pub(super) trait Occluder {
    /// It covers nothing outside this.
    fn bounds(&self) -> Rectangle;
    fn colour(&self) -> [u8; 3];
    fn at(&self, point: Point) -> Cover;
}

pub(super) fn paint(picture: &mut Picture, eyes: [Point; 2], occluder: &impl Occluder) {
    let in_units = [Point { x: -0.5, y: 0.0 }, Point { x: 0.5, y: 0.0 }];
    let (to_units, to_pixels) = (Similarity::between(eyes, in_units), Similarity::between(in_units, eyes));
    let (apart, (planes, rows, columns)) = ((eyes[1].x - eyes[0].x).hypot(eyes[1].y - eyes[0].y), picture.dim());
    let Rectangle { left, top, right, bottom } = occluder.bounds();
    let corners =
        [(left, top), (right, top), (left, bottom), (right, bottom)].map(|(x, y)| to_pixels.apply(Point { x, y }));
    let span = |places: [f64; 4], length: usize| {
        let [first, last] = [f64::min, f64::max].map(|pick| places.into_iter().fold(places[0], pick));
        first as usize..(last as usize).saturating_add(2).min(length)
    };
    let colour = if planes == 1 { [luma(occluder.colour()); 3] } else { occluder.colour() };
    for row in span(corners.map(|corner| corner.y), rows) {
        for column in span(corners.map(|corner| corner.x), columns) {
            let Cover { depth, opacity, light } =
                occluder.at(to_units.apply(Point { x: column as f64, y: row as f64 }));
            // The edge is one pixel wide.
            let share = opacity * (depth * apart + 0.5).clamp(0.0, 1.0);
            for (plane, shade) in colour.into_iter().enumerate().take(planes) {
                let level = &mut picture[[plane, row, column]];
                *level = (f64::from(*level) * (1.0 - share) + f64::from(shade) * light * share + 0.5) as u8;
            }
        }
    }
}

/// A cloth that is highest over the nose, with pleats across it.
pub(super) struct Mask {
    /// The mean height of its upper edge.
    top: f64,
    /// How much lower that edge is at the cheeks, one unit to the side.
    sag: f64,
    tilt: f64,
    half_width: f64,
    colour: [u8; 3],
    pleats_per_unit: f64,
    pleat_depth: f64,
    /// How much brighter it is one unit to the right.
    side_light: f64,
}

impl Mask {
    pub fn draw(share: f64, random: &mut Pcg64Mcg) -> Self {
        const COLOURS: [[f64; 3]; 4] = [[240.0; 3], [150.0, 195.0, 230.0], [115.0, 130.0, 125.0], [40.0; 3]];
        let (face, brightness) = (Region::Face.area(), random.random_range(0.7..1.0));
        Self {
            top: face.bottom - share * face.height(),
            sag: random.random_range(0.0..0.25),
            tilt: random.random_range(-0.06..0.06),
            half_width: random.random_range(1.1..1.3),
            colour: COLOURS[random.random_range(0..COLOURS.len())].map(|level| (level * brightness) as u8),
            pleats_per_unit: random.random_range(2.0..5.0),
            pleat_depth: random.random_range(0.0..0.15),
            side_light: random.random_range(-0.12..0.12),
        }
    }
}

impl Occluder for Mask {
    fn bounds(&self) -> Rectangle {
        Rectangle { left: -self.half_width, top: self.top - 0.2, right: self.half_width, bottom: 1.9 }
    }

    fn colour(&self) -> [u8; 3] {
        self.colour
    }

    fn at(&self, Point { x, y }: Point) -> Cover {
        // The mean of x² across the face is about 0.4, so the sag leaves the hidden share as it is.
        let below_edge = y - self.top - self.sag * (x * x - 0.4) - self.tilt * x;
        let pleat = (below_edge * self.pleats_per_unit).fract();
        Cover {
            depth: below_edge.min(self.half_width - x.abs()).min(self.bounds().bottom - 0.02 - y),
            opacity: 1.0,
            light: 1.0 + self.side_light * x - 0.1 * x * x - self.pleat_depth * pleat,
        }
    }
}

/// Two lenses, from round to nearly square, on a bar.
pub(super) struct Sunglasses {
    opacity: f64,
    /// The middle of the lens on the right.
    centre: Point,
    half_width: f64,
    half_height: f64,
    /// From 0 for an ellipse to 1 for a rounded square.
    squareness: f64,
    bar_half_height: f64,
    colour: [u8; 3],
    /// How much brighter a lens is one unit further down.
    gradient: f64,
}

impl Sunglasses {
    pub fn draw(opacity: f64, random: &mut Pcg64Mcg) -> Self {
        let (shade, brown) = (random.random_range(5..45), random.random_range(0..15));
        Self {
            opacity,
            centre: Point { x: random.random_range(0.5..0.56), y: random.random_range(-0.02..0.08) },
            half_width: random.random_range(0.4..0.48),
            half_height: random.random_range(0.28..0.38),
            squareness: random.random_range(0.0..1.0),
            bar_half_height: random.random_range(0.02..0.06),
            colour: [shade + brown, shade + brown / 2, shade],
            gradient: random.random_range(0.0..1.5),
        }
    }
}

impl Occluder for Sunglasses {
    fn bounds(&self) -> Rectangle {
        Rectangle { left: -1.15, top: -0.45, right: 1.15, bottom: 0.5 }
    }

    fn colour(&self) -> [u8; 3] {
        self.colour
    }

    fn at(&self, Point { x, y }: Point) -> Cover {
        let across = ((x.abs() - self.centre.x) / self.half_width).powi(2);
        let down = ((y - self.centre.y) / self.half_height).powi(2);
        let (round, square) = (across + down, (across * across + down * down).sqrt());
        let in_lens = (1.0 - (round + self.squareness * (square - round)).sqrt()) * self.half_height;
        let in_bar = (self.bar_half_height - (y + 0.1).abs()).min(1.12 - x.abs());
        Cover { depth: in_lens.max(in_bar), opacity: self.opacity, light: 1.0 + self.gradient * y }
    }
}
