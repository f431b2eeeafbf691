use ndarray::{Array2, Array3, Axis, s};
use perifuse::image::{Crop, Degradation, Landmarks, Picture, Point, Region};
use rand::RngExt;

use crate::seeded;

const EYES: [Point; 2] = [Point { x: 70.0, y: 80.0 }, Point { x: 130.0, y: 80.0 }];
const NONE: Degradation =
    Degradation { mask: 0.0, sunglasses: 0.0, blur: 0.0, resolution: 0.0, noise: 0.0, jpeg: 0.0, eyes: 0.0 };

fn picture(level: impl Fn(f64, f64) -> f64) -> Picture {
    Array3::from_shape_fn((1, 220, 200), |(_, row, column)| level(column as f64, row as f64).round() as u8)
}

fn degraded(degradation: Degradation, picture: &Picture, seed: u64) -> Array2<f64> {
    degradation.apply(picture.view(), EYES, seed).unwrap().index_axis(Axis(0), 0).mapv(f64::from)
}

/// What is left of a wave with this period, as a share of it.
fn gain(degradation: Degradation, period: f64) -> f64 {
    let wave = picture(|x, _| 128.0 + 100.0 * (std::f64::consts::TAU * x / period).sin());
    degraded(degradation, &wave, 0).slice(s![100, 40..160]).std(0.0) / (100.0 / 2f64.sqrt())
}

#[test]
fn blur_resolution_and_noise_have_the_strength_that_they_state() {
    // A Gaussian of deviation s leaves exp(-2 (pi s / period)²) of a wave.
    let expected = (-2.0 * (std::f64::consts::PI * 3.0 / 20.0).powi(2)).exp();
    assert!((gain(Degradation { blur: 0.05, ..NONE }, 20.0) - expected).abs() < 0.01);
    // Ten pixels between the eyes hold no wave shorter than 12 of the photo's.
    let coarse = Degradation { resolution: 10.0, ..NONE };
    assert!(gain(coarse, 6.0) < 0.05 && gain(coarse, 60.0) > 0.95);
    assert_eq!(gain(Degradation { resolution: 60.0, ..NONE }, 6.0), gain(NONE, 6.0));
    let noisy = degraded(Degradation { noise: 12.0, ..NONE }, &picture(|_, _| 128.0), 0);
    assert!((noisy.std(0.0) - 12.0).abs() < 0.2 && (noisy.mean().unwrap() - 128.0).abs() < 0.2);
}

#[test]
fn a_lower_jpeg_quality_strays_further_from_the_photo() {
    let photo = picture(|x, y| 128.0 + 50.0 * (x / 3.0).sin() + 50.0 * (x * y / 400.0).cos());
    let error = |jpeg| (degraded(Degradation { jpeg, ..NONE }, &photo, 0) - degraded(NONE, &photo, 0)).std(0.0);
    let errors = [95.0, 50.0, 10.0, 1.0].map(error);
    assert!(errors[0] < 2.0 && errors.is_sorted_by(|finer, coarser| 1.2 * finer < *coarser), "{errors:?}");
}

#[test]
fn a_mask_hides_its_share_of_the_face_and_sunglasses_their_share_of_the_eyes() {
    let (black, white) = (picture(|_, _| 0.0), picture(|_, _| 250.0));
    let shows = |degradation, seed| (degraded(degradation, &white, seed) - degraded(degradation, &black, seed)) / 250.0;
    for seed in 0..10 {
        // The face spans 52.5 pixels above the eyes, and 97.5 below.
        let face = shows(Degradation { mask: 0.47, ..NONE }, seed).slice(s![28..178, 35..165]).mean().unwrap();
        assert!((face - 0.53).abs() < 0.01, "{face}");
        let shown = shows(Degradation { sunglasses: 0.8, ..NONE }, seed);
        assert!([70, 130].iter().all(|&x| (shown[[80, x]] - 0.2).abs() < 0.01) && shown[[140, 100]] == 1.0);
    }
    let mask = |seed| degraded(Degradation { mask: 0.47, ..NONE }, &black, seed);
    assert!(mask(1) == mask(1) && mask(1) != mask(2));
}

#[test]
fn misplaced_eyes_err_by_their_deviation_and_a_recropped_image_shows_the_same() {
    let (error, landmarks) =
        (Degradation { eyes: 0.05, ..NONE }, Landmarks { pupils: Some(EYES), ..Landmarks::default() });
    let moved = |seed| error.misplace(&landmarks, EYES, (220, 200).into(), seed).unwrap();
    let errors = ndarray::Array1::from_iter((0..2000).map(|seed| moved(seed).pupils.unwrap()[1].y - 80.0));
    assert!((errors.std(0.0) - 3.0).abs() < 0.15);
    let (photo, crop) =
        (picture(|x, y| 128.0 + 60.0 * (x / 9.0).sin() + 60.0 * (y / 7.0).cos()), Crop::aligned(Region::Periocular));
    let cut =
        |photo: &Picture, landmarks: &Landmarks| crop.apply_to_planes(photo.view(), landmarks).unwrap().mapv(f64::from);
    let gap = cut(&photo, &moved(3)) - cut(&error.recrop(&photo, EYES, 3).unwrap(), &landmarks);
    assert!(gap.abs().mean().unwrap() < 1.0);
}

#[test]
fn any_picture_keeps_its_shape_wherever_its_eyes_are() {
    let mut random = seeded(0);
    let all =
        Degradation { mask: 1.0, sunglasses: 0.5, blur: 0.3, resolution: 1.0, noise: 255.0, jpeg: 1.0, eyes: 0.5 };
    for seed in 0..200 {
        let shape = ([1, 3][seed as usize % 2], random.random_range(1..30), random.random_range(1..30));
        let eyes = [(); 2].map(|()| Point { x: random.random_range(-20.0..50.0), y: random.random_range(-20.0..50.0) });
        let degraded = all.apply(Picture::from_elem(shape, 99).view(), eyes, seed).unwrap();
        assert_eq!(all.recrop(&degraded, eyes, seed).unwrap().dim(), shape);
    }
}
