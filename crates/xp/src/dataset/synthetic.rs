//! Seeded drawings of faces, laid out like MUCT: five cameras, and a new lighting every five images.
//! They serve tests, offline use and scale runs, and say nothing about real faces.

use anyhow::Result;
use perifuse::image::{Image, Landmarks, Point};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::subjects::{self, Subjects};
use super::{Dataset, Listed, Photo, Sample, check_count};
use crate::limits::SAMPLES;

const ROWS: usize = 220;
const COLUMNS: usize = 180;
const CAMERAS: [(&str, f32, f32); 5] =
    [("a", 0.0, 0.0), ("b", 0.12, 0.0), ("c", 0.24, 0.0), ("d", 0.0, 0.1), ("e", 0.0, -0.1)];

pub(super) fn load(seed: u64, subjects: &Subjects, images: Option<usize>) -> Result<Dataset> {
    let population = match subjects {
        Subjects::All => 50,
        Subjects::First(count) => *count,
        Subjects::Listed(terms) => {
            let last = |term: &&str| subjects::range(term).map(|range| range.2).or(term.parse().ok());
            terms.iter().filter_map(last).max().unwrap_or(49).min(SAMPLES) + 1
        }
    };
    let everyone: Vec<_> = (0..population).map(|subject| format!("{subject:03}")).collect();
    let (chosen, images) = (subjects.pick("subjects", &everyone)?, images.unwrap_or(10));
    check_count(chosen.len().saturating_mul(images))?;
    let columns = ["lighting", "camera", "glasses"].map(String::from).to_vec();
    let mut dataset = Dataset { columns, instant: Some(0), listed: Listed::AsSelected, ..Dataset::default() };
    for id in chosen {
        for index in 0..images {
            let shot = Shot { seed, subject: id.parse()?, index };
            let (person, lighting, camera) = (shot.person(), (index / 5 + 1).to_string(), CAMERAS[index % 5].0);
            dataset.samples.push(Sample {
                name: format!("synthetic-{id}-{lighting}{camera}"),
                subject: id.into(),
                metadata: vec![lighting, camera.into(), if person.glasses { "yes" } else { "no" }.into()],
                landmarks: shot.landmarks(&person),
                photo: Some(Photo::Synthetic(shot)),
                row: dataset.samples.len(),
                ..Sample::default()
            });
        }
    }
    Ok(dataset)
}

/// One image of one subject. It depends on nothing else, so any selection shows the same people.
#[derive(Debug, Clone, Copy)]
pub struct Shot {
    seed: u64,
    subject: u64,
    index: usize,
}

/// Lengths are in units of about half the face's width, from its centre.
struct Person {
    width: f32,
    chin: f32,
    eye_x: f32,
    eye_y: f32,
    eye_width: f32,
    brow: f32,
    nose: f32,
    mouth_y: f32,
    mouth_width: f32,
    tone: f32,
    glasses: bool,
}

/// Where the head is, and how it is turned.
struct Pose {
    centre: (f32, f32),
    scale: f32,
    roll: f32,
    yaw: f32,
    pitch: f32,
}

impl Pose {
    /// From the image to the face. The middle of a face is nearest the camera, and moves most.
    fn locate(&self, x: f32, y: f32) -> (f32, f32) {
        let (x, y) = ((x - self.centre.0) / self.scale, (y - self.centre.1) / self.scale);
        let (u, v) = (x + self.roll * y, y - self.roll * x);
        let depth = (1.0 - 0.7 * u * u - 0.4 * v * v).max(0.0);
        (u - self.yaw * depth, v - self.pitch * depth)
    }

    fn place(&self, u: f32, v: f32) -> (f32, f32) {
        (0..12).fold(self.centre, |(x, y), _| {
            let found = self.locate(x, y);
            (x + (u - found.0) * self.scale, y + (v - found.1) * self.scale)
        })
    }
}

/// Smooth random marks over the face.
struct Texture(Vec<f32>);

impl Texture {
    const SIDE: usize = 48;

    /// A mix of independent random textures.
    fn mix(layers: &mut [(f32, Pcg64Mcg)]) -> Self {
        Self(
            (0..Self::SIDE * Self::SIDE)
                .map(|_| layers.iter_mut().map(|(weight, random)| *weight * random.random_range(-1.0..1.0)).sum())
                .collect(),
        )
    }

    fn at(&self, u: f32, v: f32, cells_per_unit: f32) -> f32 {
        let [x, y] =
            [u, v].map(|t| (t * cells_per_unit + Self::SIDE as f32 / 2.0).clamp(0.0, Self::SIDE as f32 - 1.01));
        let (left, top) = (x as u32, y as u32);
        let cell = &self.0[top as usize * Self::SIDE + left as usize..];
        let blend = |a: f32, b: f32, share: f32| a + (b - a) * share;
        blend(
            blend(cell[0], cell[1], x - left as f32),
            blend(cell[Self::SIDE], cell[Self::SIDE + 1], x - left as f32),
            y - top as f32,
        )
    }
}

/// 1 inside an ellipse, 0 outside, with a soft edge.
fn blob(u: f32, v: f32, half_width: f32, half_height: f32, sharpness: f32) -> f32 {
    ((1.0 - (u / half_width).powi(2) - (v / half_height).powi(2)) * sharpness).clamp(0.0, 1.0)
}

impl Shot {
    fn random(&self, purpose: &str, variant: usize) -> Pcg64Mcg {
        Pcg64Mcg::from_seed(
            crate::files::hash(format!("{} {} {purpose} {variant}", self.seed, self.subject).as_bytes()).to_le_bytes(),
        )
    }

    fn person(&self) -> Person {
        let mut random = self.random("person", 0);
        let mut near = |value: f32, spread: f32| value + spread * random.random_range(-1.0..1.0);
        Person {
            width: near(0.95, 0.05),
            chin: near(1.2, 0.06),
            eye_x: near(0.4, 0.03),
            eye_y: near(-0.28, 0.03),
            eye_width: near(0.17, 0.02),
            brow: near(0.22, 0.03),
            nose: near(0.25, 0.04),
            mouth_y: near(0.62, 0.04),
            mouth_width: near(0.3, 0.05),
            tone: near(150.0, 30.0),
            glasses: near(0.0, 1.0) > 0.6,
        }
    }

    fn pose(&self) -> Pose {
        let (mut random, (_, yaw, pitch)) = (self.random("pose", self.index), CAMERAS[self.index % 5]);
        let mut near = |value: f32, spread: f32| value + spread * random.random_range(-1.0..1.0);
        Pose {
            centre: (near(90.0, 5.0), near(110.0, 5.0)),
            scale: near(68.0, 4.0),
            roll: near(0.0, 0.06),
            yaw: near(yaw, 0.04),
            pitch: near(pitch, 0.03),
        }
    }

    fn landmarks(&self, person: &Person) -> Landmarks {
        let (pose, mut random) = (self.pose(), self.random("landmarks", self.index));
        let mut mark = |u: f32, v: f32| {
            let (x, y) = pose.place(u, v);
            Point { x: f64::from(x + random.random_range(-1.0..1.0)), y: f64::from(y + random.random_range(-1.0..1.0)) }
        };
        let Person { width, chin, eye_x, eye_y, eye_width, brow, .. } = *person;
        Landmarks {
            pupils: Some([-eye_x, eye_x].map(|u| mark(u, eye_y))),
            eye_corners: Some(
                [-eye_x - eye_width, eye_width - eye_x, eye_x - eye_width, eye_x + eye_width].map(|u| mark(u, eye_y)),
            ),
            outline: [(-width, 0.0), (width, 0.0), (0.0, chin), (eye_x, eye_y - brow - 0.05)]
                .map(|(u, v)| mark(u, v))
                .to_vec(),
        }
    }

    pub fn render(&self) -> Image {
        let (person, pose, session) = (self.person(), self.pose(), self.index / 5);
        let skin = Texture::mix(&mut [(1.0, self.random("skin", 0)), (1.1, self.random("session", session))]);
        let mut lighting = self.random("lighting", session);
        let [light_x, light_y, smile] = [0.35, 0.2, 0.25].map(|spread| lighting.random_range(-spread..spread));
        let mut noise = self.random("noise", self.index);
        Image::from_shape_fn((ROWS, COLUMNS), |(row, column)| {
            let (u, v) = pose.locate(column as f32, row as f32);
            let mut level = person.tone * (1.0 + 0.07 * skin.at(u, v, 5.0) + 0.04 * skin.at(v, u, 14.0));
            let (eye_u, eye_v) = (u.abs() - person.eye_x, v - person.eye_y);
            if eye_v < 0.22 {
                level *= 1.0 - 0.55 * blob(eye_u, eye_v + person.brow - 0.8 * eye_u * eye_u, 0.24, 0.045, 2.0);
                level += (225.0 - level) * blob(eye_u, eye_v, person.eye_width, 0.07, 4.0);
                level *= 1.0 - 0.8 * blob(eye_u, eye_v, 0.065, 0.065, 4.0);
                level *= 1.0
                    - 0.6
                        * f32::from(person.glasses)
                        * (blob(eye_u, eye_v, 0.31, 0.21, 12.0) - blob(eye_u, eye_v, 0.28, 0.18, 12.0));
                level *= 1.0 - 0.7 * ((-0.85 - v + 0.25 * u * u) * 12.0).clamp(0.0, 1.0);
            } else {
                level *= 1.0 - 0.5 * blob(u.abs() - 0.1, v - person.nose, 0.07, 0.04, 2.0);
                level *= 1.0 - 0.45 * blob(u, v - person.mouth_y + 3.0 * smile * u * u, person.mouth_width, 0.07, 3.0);
            }
            let lit = level * (1.0 + light_x * u + light_y * v) * (1.0 - 0.2 * u * u);
            (70.0 + (lit - 70.0) * blob(u, v, person.width, person.chin, 14.0) + noise.random_range(-4.0..4.0)) as u8
        })
    }
}
