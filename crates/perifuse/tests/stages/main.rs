//! Each stage against other libraries' values (`scripts/oracle_values.py`, which records their
//! versions), worked examples, and the properties that define it.

mod decisions;
mod degradations;
mod features;
mod images;
mod intervals;
mod metrics;
mod pipeline;
mod protocols;
mod ranges;
mod recognition;
mod rules;
mod simulation;
mod subspaces;

use ndarray::{Array2, ArrayView2};
use perifuse::features::Features;
use perifuse::fusion::Method;
use perifuse::matching::Templates;
use perifuse::pipeline::{Cache, Inputs, View};
use perifuse::subspace::Reduction;
use perifuse::{Recipe, Recognizer};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

fn oracle(name: &str) -> Array2<f64> {
    let all: serde_json::Value = serde_json::from_str(include_str!("../oracle.json")).unwrap();
    let rows: Vec<Vec<f64>> = serde_json::from_value(all[name].clone()).unwrap();
    Array2::from_shape_vec((rows.len(), rows[0].len()), rows.concat()).unwrap()
}

fn oracle_image(name: &str) -> Array2<u8> {
    oracle(name).mapv(|level| level as u8)
}

fn seeded(seed: u64) -> Pcg64Mcg {
    Pcg64Mcg::seed_from_u64(seed)
}

fn normal(random: &mut Pcg64Mcg, shape: (usize, usize)) -> Array2<f64> {
    Array2::from_shape_simple_fn(shape, || random.sample(rand_distr::StandardNormal))
}

const NAMES: [&str; 4] = ["a", "b", "c", "d"];
const WHITENED: Option<Reduction> = Some(Reduction { components: perifuse::subspace::Components::All, whiten: true });

/// A cache of matrices, under the first few [`NAMES`].
fn cache_of(views: &[&Array2<f64>]) -> Cache {
    let mut inputs = Inputs::default();
    for (name, &values) in NAMES.into_iter().zip(views) {
        inputs.add_features(name, Features::new(values.clone()).unwrap()).unwrap();
    }
    Cache::new(inputs)
}

/// A recipe of so many of those matrices.
fn recipe_of(views: usize, method: Method, pca: Option<Reduction>) -> Recipe {
    Recipe::new(NAMES[..views].iter().map(|name| View { pca, ..View::of_features(name) }).collect(), method)
}

/// The templates of all samples, fitted on as many of the first ones as there are labels.
fn templates(recipe: &Recipe, cache: &Cache, subjects: &[usize]) -> perifuse::Result<Templates> {
    Recognizer::fit(recipe, cache.select(&Vec::from_iter(0..subjects.len())), subjects)?.templates(cache.all())
}

/// The distances between all those templates.
fn all_distances(recipe: &Recipe, cache: &Cache, subjects: &[usize]) -> perifuse::Result<Array2<f64>> {
    let all = templates(recipe, cache, subjects)?;
    all.distances(&all)
}

#[track_caller]
fn assert_close<T: Copy + Into<f64>>(actual: ArrayView2<T>, expected: &Array2<f64>, tolerance: f64) {
    assert_eq!(actual.dim(), expected.dim());
    for ((place, &actual), expected) in actual.indexed_iter().zip(expected) {
        let actual = actual.into();
        assert!((actual - expected).abs() <= tolerance, "at {place:?}: {actual}, expected {expected}");
    }
}
