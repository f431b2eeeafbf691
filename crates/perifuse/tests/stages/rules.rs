//! The adaptive and the logistic rule, averaged templates, and copies in training.

use ndarray::{Array2, Axis, s};
use perifuse::fusion::{Combination, Method, Rule, ScoreScaling};
use perifuse::matching::{Matching, Metric, Trials};
use perifuse::pipeline::TrainingSet;
use perifuse::subspace::{Discriminant, Projection};
use perifuse::{Recipe, Recognizer};

use crate::{all_distances, assert_close, cache_of, normal, recipe_of, seeded, templates};

fn by(rule: Rule, views: usize) -> Recipe {
    Recipe {
        combination: Combination::Scores(ScoreScaling { rule, ..ScoreScaling::default() }),
        ..recipe_of(views, Method::Score, None)
    }
}

fn between(a: &Array2<f64>, b: &Array2<f64>) -> Array2<f64> {
    Array2::from_shape_fn((a.nrows(), b.nrows()), |(i, j)| (&a.row(i) - &b.row(j)).pow2().sum().sqrt())
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

#[test]
fn the_adaptive_rule_follows_its_definition_for_any_gallery() {
    let mut random = seeded(0);
    let (x, y) = (normal(&mut random, (15, 4)), 50.0 * normal(&mut random, (15, 3)));
    let support = |view: &Array2<f64>| {
        let mut all = between(view, view);
        for mut row in all.rows_mut() {
            let middle = median(row.iter().copied().take(9));
            let spread = 1.4826 * median(row.iter().take(9).map(|distance| (distance - middle).abs()));
            row.mapv_inplace(|distance| (middle - distance) / spread - 1.0);
        }
        -(&all + (all.pow2() + 0.5).sqrt())
    };
    let all = templates(&by(Rule::Adaptive, 2), &cache_of(&[&x, &y]), &Vec::from_iter(0..9)).unwrap();
    let expected = support(&x) + support(&y);
    assert_close(all.distances(&all).unwrap().view(), &expected, 1e-6);
    let alone = all.select(&[14]).distances(&all.select(&[11])).unwrap();
    assert_close(alone.view(), &expected.slice(s![14..15, 11..12]).to_owned(), 1e-6);
}

#[test]
fn learned_weights_give_the_true_likelihood_ratio() {
    // Scores that are normal with unit variance, and whose genuine mean is m, have the log ratio m s - m² / 2.
    let (count, means, mut random) = (2000, [2.0, 0.5, 0.0], seeded(1));
    let mut inputs = perifuse::pipeline::Inputs::default();
    let subjects = Vec::from_iter((0..count).map(|sample| sample % 10));
    for (name, mean) in crate::NAMES.into_iter().zip(means) {
        let scores = normal(&mut random, (count, 10))
            + Array2::from_shape_fn((count, 10), |(i, j)| mean * f64::from(i % 10 == j));
        let table = perifuse::matching::ImportedScores::new(
            scores,
            (0..count).map(Some).collect(),
            subjects.iter().copied().map(Some).collect(),
        );
        inputs.add_scores(name, table.unwrap()).unwrap();
    }
    let recipe = Recipe {
        views: crate::NAMES[..3].iter().map(|name| perifuse::pipeline::View::of_scores(name)).collect(),
        ..by(Rule::LogisticOnDevelopment, 3)
    };
    let all = Recognizer::fit(&recipe, &inputs, &subjects).unwrap().templates(&inputs).unwrap();
    let mut trials = Trials::default();
    trials.add((&all.select(&subjects[..10]), &subjects[..10]), (&all, &subjects), &|_, _| true).unwrap();
    let weights = trials.learn().unwrap();
    assert!(
        weights.factors.iter().zip(means).all(|(&factor, mean)| factor >= 0.0 && (factor - mean).abs() < 0.1),
        "{weights:?}"
    );
    assert!((weights.offset - 2.125).abs() < 0.15, "{weights:?}");
}

#[test]
fn averaged_templates_are_the_means_of_their_images() {
    let x = normal(&mut seeded(2), (8, 5)) + 1.0;
    let means =
        Array2::from_shape_fn((8, 5), |(row, column)| (x[[row / 2 * 2, column]] + x[[row / 2 * 2 + 1, column]]) / 2.0);
    let unit = |a: &Array2<f64>| a / &a.pow2().sum_axis(Axis(1)).sqrt().insert_axis(Axis(1));
    let subjects = [0, 0, 1, 1, 2, 2, 3, 3];
    for (metric, expected) in
        [(Metric::Euclidean, between(&x, &means)), (Metric::Cosine, 1.0 - unit(&x).dot(&unit(&means).t()))]
    {
        let recipe = Recipe { matching: Matching { metric, projection: None }, ..recipe_of(1, Method::Concat, None) };
        let all = templates(&recipe, &cache_of(&[&x]), &subjects).unwrap();
        assert_close(all.distances(&all.clone().averaged(&subjects).unwrap()).unwrap().view(), &expected, 1e-9);
    }
}

#[test]
fn copies_join_the_within_subject_covariance() {
    let (x, subjects) = (normal(&mut seeded(3), (30, 4)), Vec::from_iter((0..30).map(|row| row % 5)));
    let projection = Projection::Wccn { ridge: 0.2 };
    let recipe = Recipe {
        matching: Matching { projection: Some(projection), ..Matching::default() },
        ..recipe_of(1, Method::Concat, None)
    };
    let (cache, rows) = (cache_of(&[&x]), Vec::from_iter(0..30));
    let training = TrainingSet::new(cache.select(&rows[..15]), &subjects[..15]).unwrap();
    let training = training.with_copies(cache.select(&rows[15..]), rows[..15].to_vec()).unwrap();
    let all = Recognizer::fit_on(&recipe, &training).unwrap().templates(cache.all()).unwrap();
    let white = Discriminant::fit(x.view(), &subjects, projection).unwrap().project(x.view()).unwrap();
    assert_close(all.distances(&all).unwrap().view(), &between(&white, &white), 1e-6);
    assert_ne!(all.distances(&all), all_distances(&recipe, &cache, &subjects[..15]));
    assert!(Recognizer::fit_on(&recipe_of(1, Method::Concat, None), &training).is_err());
}
