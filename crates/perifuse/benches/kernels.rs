//! Times the kernels and the recognizer on one thread, and prints `name,microseconds per image`.
//!
//! The argument is a file of 150 x 130 crops as raw bytes, which `scripts/bench.py` also gives to
//! the Python peers. Without one, the crops are noise.

use std::hint::black_box;
use std::time::Instant;

use perifuse::features::{Descriptor, wavelet::Wavelet};
use perifuse::ndarray::{Array2, Array3, s};
use perifuse::subspace::{Components, Pca};
use perifuse::{Recipe, Recognizer, Sample};
use rand::{RngExt, SeedableRng};

const SHAPE: (usize, usize) = (150, 130);

fn time<T>(name: &str, images: usize, mut work: impl FnMut() -> perifuse::Result<T>) -> perifuse::Result<()> {
    let mut best = f64::INFINITY;
    for _ in 0..7 {
        let start = Instant::now();
        black_box(work()?);
        best = best.min(start.elapsed().as_secs_f64());
    }
    println!("{name},{:.2}", 1e6 * best / images as f64);
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let bytes = match std::env::args().skip(1).find(|argument| !argument.starts_with('-')) {
        Some(path) => std::fs::read(path)?,
        None => rand_pcg::Pcg64Mcg::seed_from_u64(0).random_iter().take(500 * SHAPE.0 * SHAPE.1).collect(),
    };
    let stack = Array3::from_shape_vec((bytes.len() / (SHAPE.0 * SHAPE.1), SHAPE.0, SHAPE.1), bytes)?;
    let (crops, count) = (Vec::from_iter(stack.outer_iter()), stack.dim().0);

    // Made once, as the reference caches its matrices.
    let approximation = Wavelet::default().approximation(SHAPE);
    for count in [count, 1] {
        let crops = &crops[..count];
        for name in ["lbp", "gabor", "hog", "lpq"] {
            let descriptor = Descriptor::new(name, &[])?;
            time(&format!("{name} of {count}"), count, || descriptor.extract(crops))?;
        }
        time(&format!("db8 of {count}"), count, || {
            crops.iter().map(|&crop| approximation.apply(crop)).collect::<perifuse::Result<Vec<_>>>()
        })?;
    }
    for name in ["lbp", "wd-lbp", "gabor"] {
        let features = Descriptor::new(name, &[])?.extract(&crops)?;
        time(&format!("gram matrix of {name}"), count, || Ok(features.gram()))?;
    }

    for samples in [250, 690] {
        let noise = rand_pcg::Pcg64Mcg::seed_from_u64(0).random_iter().take(samples * 1000).collect();
        let values = Array2::from_shape_vec((samples, 1000), noise)?;
        time(&format!("pca of {samples} samples of 1000 features"), samples, || {
            Pca::fit(values.view(), Components::All)
        })?;
    }

    let sample = |crop: &perifuse::ndarray::ArrayView2<u8>| Sample {
        face: crop.to_owned(),
        periocular: crop.slice(s![25..75, ..]).to_owned(),
    };
    let samples = Vec::from_iter(crops.iter().map(sample));
    let (known, probes) = samples.split_at(count / 2);
    let subjects = Vec::from_iter((0..known.len()).map(|index| index / 5));
    let fit = || Recognizer::fit(&Recipe::default(), known, &subjects);
    let recognizer = fit()?;
    let gallery = recognizer.enrol(known, &subjects)?;
    time("recognizer: fit", known.len(), fit)?;
    time("recognizer: enrol", known.len(), || recognizer.enrol(known, &subjects))?;
    time("recognizer: identify", probes.len(), || recognizer.identify(&gallery, probes))?;
    time("recognizer: identify a single probe", 1, || recognizer.identify(&gallery, &probes[..1]))?;
    Ok(())
}
