//! Trains the refinement of the eyes on MUCT's landmarks. `make refinement` runs it.
//!
//! The arguments are the data folder, with `muct/` and `models/`, and the file to write. It first trains on
//! every second subject and scores the others, which is how the docs' figures arise, and then trains on all.
//! With a third argument, the weights of that first half are written there.

use std::path::{Path, PathBuf};

use faer::linalg::solvers::Solve;
use ndarray::{Array1, Array2, s};
use perifuse::image::{Crop, Framing, Image, Landmarks, Point, Rectangle, Resize};
use perifuse_onnx::refinement::{FEATURES, Moves, Refinement, WIDTHS, describe, distance, moved, within};
use perifuse_onnx::{Detector, Face, map_on_threads};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The subjects that the shipped specs use, of whom the first ten images count.
const SUBJECTS: [std::ops::RangeInclusive<usize>; 4] = [0..=49, 200..=249, 400..=425, 600..=611];
/// Altered versions of each photo, and starting points on each of those.
const VERSIONS: usize = 8;
const STARTS: usize = 3;
/// In units of the number of examples.
const RIDGE: f32 = 0.02;

struct Photo {
    /// The subject's place among [`SUBJECTS`].
    subject: usize,
    pixels: Image,
    /// Midway between each eye's corners.
    eyes: [Point; 2],
}

/// A photo, and where the eyes are thought to be so far.
struct Example<'a> {
    photo: &'a Photo,
    guess: [Point; 2],
}

fn read_muct(root: &Path) -> Result<Vec<Photo>> {
    let text = std::fs::read_to_string(root.join("muct-landmarks/muct76-opencv.csv"))?;
    let mut photos = Vec::new();
    for (subject, id) in SUBJECTS.into_iter().flatten().enumerate() {
        let mut rows = Vec::from_iter(text.lines().filter(|row| row.starts_with(&format!("i{id:03}"))));
        rows.sort_unstable();
        for row in rows.iter().take(10) {
            let cells = Vec::from_iter(row.trim().split(','));
            let point = |index: usize| -> Result<_> {
                Ok(Point { x: cells[2 + 2 * index].parse()?, y: cells[3 + 2 * index].parse()? })
            };
            let corners = Landmarks {
                eye_corners: Some([point(27)?, point(29)?, point(32)?, point(34)?]),
                ..Landmarks::default()
            };
            let colour = image::open(root.join(format!("jpg/{}.jpg", cells[0])))?.into_rgb8();
            let levels = colour.pixels().map(|pixel| perifuse::image::luma(pixel.0)).collect();
            let pixels = Image::from_shape_vec((colour.height() as usize, colour.width() as usize), levels)?;
            photos.push(Photo { subject, pixels, eyes: corners.eyes(perifuse::image::Eyes::Corners)? });
        }
    }
    Ok(photos)
}

fn jitter(random: &mut Pcg64Mcg, deviation: f64) -> Moves {
    std::array::from_fn(|_| deviation * random.sample::<f64, _>(StandardNormal))
}

/// The moves that take `guess` to `truth`.
fn moves_to([left, right]: [Point; 2], truth: [Point; 2]) -> Moves {
    let (x, y) = (right.x - left.x, right.y - left.y);
    let along_and_across = |from: Point, to: Point| {
        let (dx, dy) = (to.x - from.x, to.y - from.y);
        [dx * x + dy * y, dy * x - dx * y].map(|length| length / (x * x + y * y))
    };
    let ([left_u, left_v], [right_u, right_v]) = (along_and_across(left, truth[0]), along_and_across(right, truth[1]));
    [left_u, left_v, right_u, right_v]
}

/// The photo as another camera might have taken it: tilted, framed, sized, mirrored, blurred, lit and noisy at random.
fn altered(photo: &Photo, random: &mut Pcg64Mcg) -> perifuse::Result<Photo> {
    let tilt = random.random_range(-0.2..0.2);
    let frame = within(photo.pixels.view(), moved(photo.eyes, [0.0, tilt, 0.0, -tilt]));
    let (reach, unit) = (random.random_range(1.2..2.4), random.random_range(20.0..64.0));
    let area = Rectangle { left: -reach, top: -reach, right: reach, bottom: 1.4 * reach };
    let size = ((area.height() * unit) as usize, (area.width() * unit) as usize);
    let landmarks = Landmarks { pupils: Some(frame), ..Landmarks::default() };
    let mut pixels = Crop::new(Framing::EyeUnits(area), size.into()).apply(photo.pixels.view(), &landmarks)?;
    let [left_u, left_v, right_u, right_v] = moves_to(frame, photo.eyes);
    let mut eyes = [(left_u - 0.5, left_v), (right_u + 0.5, right_v)].map(|(u, v)| Point {
        x: (u - area.left) / area.width() * size.1 as f64 - 0.5,
        y: (v - area.top) / area.height() * size.0 as f64 - 0.5,
    });
    if random.random() {
        pixels = pixels.slice(s![.., ..;-1]).as_standard_layout().into_owned();
        eyes = [eyes[1], eyes[0]].map(|eye| Point { x: size.1 as f64 - 1.0 - eye.x, ..eye });
    }
    if random.random_bool(0.3) {
        let whole = |image: &Image| Rectangle {
            left: 0.0,
            top: 0.0,
            right: image.ncols() as f64,
            bottom: image.nrows() as f64,
        };
        let coarse = Resize::Bilinear.apply(pixels.view(), whole(&pixels), (size.0 / 2, size.1 / 2).into())?;
        pixels = Resize::Bicubic.apply(coarse.view(), whole(&coarse), size.into())?;
    }
    let (gamma, gain) = (random.random_range(-0.6..0.6f64).exp(), random.random_range(0.6..1.5));
    let (slope_x, slope_y, noise) =
        (random.random_range(-1.5..1.5), random.random_range(-0.8..0.8), random.random_range(0.1..5.0));
    for ((row, column), level) in pixels.indexed_iter_mut() {
        let light =
            (slope_x * (column as f64 / size.1 as f64 - 0.5) + slope_y * (row as f64 / size.0 as f64 - 0.5)).exp();
        *level =
            (255.0 * gain * light * (f64::from(*level) / 255.0).powf(gamma) + random.random_range(-noise..noise)) as u8;
    }
    Ok(Photo { subject: photo.subject, pixels, eyes })
}

/// Ridge regression from features to moves.
fn regress(features: &Array2<f32>, moves: &Array2<f32>) -> Result<Array2<f32>> {
    let as_matrix = |array: &'_ Array2<f32>| {
        faer::Mat::from_fn(array.nrows(), array.ncols(), |row, column| f64::from(array[[row, column]]))
    };
    let (x, y) = (as_matrix(features), as_matrix(moves));
    let mut scatter = x.transpose() * &x;
    (0..FEATURES - 1).for_each(|index| scatter[(index, index)] += f64::from(RIDGE) * x.nrows() as f64);
    let weights = scatter.llt(faer::Side::Lower)?.solve(x.transpose() * &y);
    Ok(Array2::from_shape_fn((4, FEATURES), |(output, feature)| weights[(feature, output)] as f32))
}

fn train(mut examples: Vec<Example>) -> Result<Refinement> {
    let (mut rounds, mut random) = (Vec::new(), Pcg64Mcg::seed_from_u64(1));
    for width in WIDTHS {
        // New subjects end up further off than those that were trained on, so each round practises on more error than is left.
        for Example { photo, guess } in &mut examples {
            *guess = within(photo.pixels.view(), moved(*guess, jitter(&mut random, 0.015)));
        }
        let rows = map_on_threads(examples.len(), |index| {
            describe(examples[index].photo.pixels.view(), examples[index].guess, width)
        });
        let rows: Vec<Array1<f32>> = rows.into_iter().collect::<perifuse::Result<_>>()?;
        let features = Array2::from_shape_fn((rows.len(), FEATURES), |(row, column)| rows[row][column]);
        let moves = Vec::from_iter(
            examples.iter().map(|example| moves_to(example.guess, example.photo.eyes).map(|length| length as f32)),
        );
        let weights = regress(&features, &Array2::from(moves))?;
        for (example, row) in examples.iter_mut().zip(&rows) {
            let predicted = weights.dot(row);
            example.guess = moved(example.guess, std::array::from_fn(|index| predicted[index].into()));
        }
        rounds.push(weights);
    }
    Ok(Refinement(rounds))
}

fn worse_error(found: [Point; 2], truth: [Point; 2]) -> f64 {
    distance(found[0], truth[0]).max(distance(found[1], truth[1])) / distance(truth[0], truth[1])
}

/// Prints how near the refined eyes come on some photos. One in which no face was found counts as a miss.
fn score(what: &str, refinement: &Refinement, photos: &[(&Photo, Option<Face>)]) -> Result<()> {
    let mut errors = Vec::new();
    for &(photo, rough) in photos {
        let face = rough.map(|rough| refinement.apply(photo.pixels.view(), rough)).transpose()?;
        errors.push(face.map_or(f64::INFINITY, |face| worse_error(face.eyes, photo.eyes)));
    }
    errors.sort_by(f64::total_cmp);
    let share = |limit: f64| 100.0 * errors.partition_point(|&error| error <= limit) as f64 / errors.len() as f64;
    let (found, median) = (share(f64::MAX), errors[errors.len() / 2]);
    println!(
        "{what}: {found:.1}% of {} found; median {median:.3}; {:.1}% within 0.05, {:.1}% within 0.1",
        errors.len(),
        share(0.05),
        share(0.1)
    );
    Ok(())
}

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1).map(PathBuf::from));
    let [data, out, half_out @ ..] = &arguments[..] else {
        return Err("give the data folder and the file to write".into());
    };
    let detector = Detector::new(std::fs::read(data.join("models/yunet_s_dynamic.onnx"))?)?;
    let originals = read_muct(&data.join("muct"))?;
    let versions = map_on_threads(VERSIONS * originals.len(), |index| {
        altered(&originals[index / VERSIONS], &mut Pcg64Mcg::seed_from_u64(index as u64))
    });
    let versions: Vec<_> = versions.into_iter().collect::<perifuse::Result<_>>()?;
    let all = Vec::from_iter(originals.iter().chain(&versions));
    let rough = map_on_threads(all.len(), |index| detector.find_roughly(all[index].pixels.view()));
    let sighted = Vec::from_iter(all.into_iter().zip(rough.into_iter().collect::<perifuse::Result<Vec<_>>>()?));

    let examples = |trains: fn(&Photo) -> bool| {
        let (mut examples, mut random) = (Vec::new(), Pcg64Mcg::seed_from_u64(0));
        for &(photo, rough) in sighted.iter().filter(|(photo, _)| trains(photo)) {
            // Where the detector has failed altogether, there is nothing to learn.
            let Some(Face { eyes, .. }) = rough.filter(|face| worse_error(face.eyes, photo.eyes) < 0.6) else {
                continue;
            };
            examples.extend(
                (0..STARTS)
                    .map(|start| Example { photo, guess: moved(eyes, jitter(&mut random, 0.04 * start as f64)) }),
            );
        }
        examples
    };
    let half = train(examples(|photo| photo.subject % 2 == 0))?;
    let (plain, changed) = sighted.split_at(originals.len());
    for (what, photos) in [("photos", plain), ("altered photos", changed)] {
        let unseen = Vec::from_iter(photos.iter().copied().filter(|(photo, _)| photo.subject % 2 == 1));
        score(&format!("YuNet alone, {what}"), &Refinement(Vec::new()), &unseen)?;
        score(&format!("refined, {what} of unseen subjects"), &half, &unseen)?;
    }
    half_out.iter().try_for_each(|path| std::fs::write(path, half.to_bytes()))?;
    Ok(std::fs::write(out, train(examples(|_| true))?.to_bytes())?)
}
