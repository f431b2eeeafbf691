use ndarray::{Array2, Axis, array, s};
use perifuse::fusion::{Cohort, Combination, Linking, Method, Normalisation, ScoreScaling};
use perifuse::matching::{Gallery, Matching, Metric, Templates};
use perifuse::pipeline::{KnownSamples, Threshold};
use perifuse::subspace::{CcaSettings, Components, Reduction};
use perifuse::{Conflict, Recipe, Recognizer, Sample};

use crate::{WHITENED, all_distances, assert_close, cache_of, normal, recipe_of, seeded, templates};

fn distances(values: &Array2<f64>) -> Array2<f64> {
    Array2::from_shape_fn((values.nrows(), values.nrows()), |(i, j)| {
        (&values.row(i) - &values.row(j)).pow2().sum().sqrt()
    })
}

#[test]
fn ties_go_to_the_earliest_image_and_theta_is_half_the_widest_subject() {
    let points = array![[4.0, 0.0], [-4.0, 0.0], [-4.0, 6.0], [9.0, 0.0], [0.0, 0.0]];
    for pca in [None, Some(Reduction::default())] {
        let all = templates(&recipe_of(1, Method::Concat, pca), &cache_of(&[&points]), &[7, 3, 3, 7]).unwrap();
        let gallery = Gallery::new(all.select(&[0, 1, 2, 3]), &[7, 3, 3, 7]).unwrap();
        let ranked = gallery.rank(&all.select(&[4])).unwrap();
        assert_eq!(
            ranked[0].iter().map(|c| (c.subject, c.image, c.distance)).collect::<Vec<_>>(),
            [(7, 0, 4.0), (3, 1, 4.0)]
        );
        assert_eq!(gallery.theta(), Ok(Some(3.0)));
        assert_eq!(Gallery::new(all.select(&[0, 1]), &[7, 3]).unwrap().theta(), Ok(None));
    }
}

#[test]
fn ffo2_is_the_sum_of_ffo1s_halves_and_ranks_alike_at_full_rank() {
    let mut random = seeded(0);
    let views = cache_of(&[&normal(&mut random, (20, 40)), &normal(&mut random, (20, 30))]);
    let subjects = Vec::from_iter(0..12);
    let [ffo1, ffo2] =
        [Method::Ffo1, Method::Ffo2].map(|fusion| templates(&recipe_of(2, fusion, None), &views, &subjects).unwrap());
    let halves = ffo1.to_array().unwrap();
    assert_close(ffo2.to_array().unwrap().view(), &(&halves.slice(s![.., ..11]) + &halves.slice(s![.., 11..])), 1e-12);
    let order = |all: Templates| {
        let ranked = Gallery::new(all.select(&subjects), &subjects).unwrap().rank(&all.select(&[12, 15, 19])).unwrap();
        ranked.concat().iter().map(|candidate| candidate.subject).collect::<Vec<_>>()
    };
    assert_eq!(order(ffo1), order(ffo2));
}

#[test]
fn the_controls_follow_their_definitions() {
    let mut random = seeded(1);
    let (x, y) = (normal(&mut random, (9, 4)), normal(&mut random, (9, 3)) * 50.0);
    let subjects = [0, 0, 1, 1, 2, 2];
    let between = |recipe: &Recipe| all_distances(recipe, &cache_of(&[&x, &y]), &subjects).unwrap();
    let joined = |a: &Array2<f64>, b: &Array2<f64>| ndarray::concatenate(Axis(1), &[a.view(), b.view()]).unwrap();
    let unit = |a: &Array2<f64>| a / &a.pow2().sum_axis(Axis(1)).sqrt().insert_axis(Axis(1));
    let mut concatenated = recipe_of(2, Method::Concat, None);
    assert_close(between(&concatenated).view(), &distances(&joined(&x, &y)), 1e-9);
    concatenated.views[1].channel = 1;
    assert_close(between(&concatenated).view(), &distances(&joined(&unit(&x), &unit(&y))), 1e-9);
    let cosine = Matching { metric: Metric::Cosine, projection: None };
    let angles = 1.0 - unit(&x).dot(&unit(&x).t());
    assert_close(between(&Recipe { matching: cosine, ..recipe_of(1, Method::Concat, None) }).view(), &angles, 1e-12);

    for normalisation in [Normalisation::ZScore, Normalisation::MinMax] {
        let scale = |all: Array2<f64>, cohort: ndarray::Array1<f64>| {
            let (least, most) = (cohort.fold(f64::MAX, |a, &b| a.min(b)), cohort.fold(0.0, |a: f64, &b| a.max(b)));
            match normalisation {
                Normalisation::ZScore => (all / cohort.std(0.0), cohort.mean().unwrap() / cohort.std(0.0)),
                _ => (all / (most - least), least / (most - least)),
            }
        };
        let by_training = |all: &Array2<f64>| {
            let training = all.slice(s![..6, ..6]);
            scale(all.clone(), training.indexed_iter().filter(|((i, j), _)| i / 2 != j / 2).map(|(_, &d)| d).collect())
                .0
        };
        let scaling = |cohort| Combination::Scores(ScoreScaling { normalisation, cohort, ..ScoreScaling::default() });
        let mut recipe = Recipe { combination: scaling(Cohort::Training), ..recipe_of(2, Method::Score, None) };
        assert_close(between(&recipe).view(), &(by_training(&distances(&x)) + by_training(&distances(&y))), 1e-9);
        (recipe.views[0].matching, recipe.views[1].weight) = (Some(cosine), 3.0);
        assert_close(between(&recipe).view(), &(by_training(&angles) + 3.0 * by_training(&distances(&y))), 1e-9);

        let by_gallery = |all: &Array2<f64>| {
            let (scaled, offset) = scale(all.slice(s![7..8, ..]).to_owned(), all.row(7).to_owned());
            scaled - offset
        };
        let actual = between(&Recipe { combination: scaling(Cohort::Gallery), ..recipe.clone() });
        assert_close(actual.slice(s![7..8, ..]), &(by_gallery(&angles) + 3.0 * by_gallery(&distances(&y))), 1e-9);
        assert_eq!(
            Recipe { combination: Combination::Concatenation, ..recipe }.check(),
            Err(Conflict::OwnMatching.into())
        );
    }
}

#[test]
fn the_calibrated_threshold_holds_its_rate_on_new_strangers() {
    // 119 is the rank.
    for (pca, cca) in [
        (Components::All, None),
        (Components::Count(112), None),
        (Components::Count(40), None),
        (Components::All, Some(112)),
    ] {
        let rate = false_match_rate(pca, cca);
        assert!((0.04..0.15).contains(&rate), "{rate} with {pca:?} and {cca:?}");
    }
}

/// Under a threshold that was calibrated to a tenth.
fn false_match_rate(components: Components, cca: Option<usize>) -> f64 {
    let (mut accepted, mut searches) = (0, 0);
    for seed in 0..6 {
        let mut random = seeded(seed);
        let subjects = Vec::from_iter((0..120).map(|row| row / 3).chain(40..440));
        let [x, y] = [(); 2]
            .map(|()| normal(&mut random, (440, 200)).select(Axis(0), &subjects) + normal(&mut random, (520, 200)));
        let (cache, rows) = (cache_of(&[&x, &y]), Vec::from_iter(0..120));
        let known = KnownSamples { cache: &cache, subjects: &subjects, training: &rows, gallery: &rows, copies: &[] };
        let linking = Linking::Cca(CcaSettings { components: cca, ..CcaSettings::default() });
        let recipe = Recipe { linking, ..recipe_of(2, Method::Ffo2, Some(Reduction { components, whiten: false })) };
        let threshold = Threshold::calibrate(&recipe, known, 0.1).unwrap();
        let (recognizer, gallery) = known.enrol(&recipe).unwrap();
        let ranked = recognizer.identify(&gallery, cache.select(&Vec::from_iter(120..520))).unwrap();
        accepted += ranked.iter().filter(|candidates| threshold.accepts(candidates)).count();
        searches += ranked.len();
    }
    accepted as f64 / searches as f64
}

#[test]
fn a_recognizer_refuses_crops_of_another_size() {
    let mut random = seeded(2);
    let mut sample = |rows| {
        let face = normal(&mut random, (rows, 40)).mapv(|x| (128.0 + 30.0 * x) as u8);
        Sample { periocular: face.slice(s![..30, ..]).to_owned(), face }
    };
    let recognizer = Recognizer::fit(&Recipe::default(), &[sample(40), sample(40), sample(40)], &[0, 1, 2]).unwrap();
    assert_eq!(
        recognizer.templates(&[sample(44)]).unwrap_err().to_string(),
        "expected 40 rows of pixels, but found 44"
    );
    assert!(Recognizer::fit(&Recipe::default(), &[] as &[Sample], &[]).is_err());
}

#[test]
fn a_gallery_serves_only_the_recognizer_that_enrolled_it() {
    let mut random = seeded(3);
    let mut samples = || {
        let faces = [(); 4].map(|()| normal(&mut random, (40, 40)).mapv(|x| (128.0 + 30.0 * x) as u8));
        faces.map(|face| Sample { periocular: face.slice(s![..30, ..]).to_owned(), face })
    };
    let (ours, theirs, subjects) = (samples(), samples(), [0, 0, 1, 1]);
    let [own, other] = [&ours, &theirs].map(|samples| Recognizer::fit(&Recipe::default(), samples, &subjects).unwrap());
    let gallery = own.enrol(&ours, &subjects).unwrap();
    assert_eq!(own.clone().identify(&gallery, &ours[2..3]).unwrap()[0][0].subject, 1);
    assert!(other.identify(&gallery, &ours).unwrap_err().to_string().contains("another recognizer"));
}

#[test]
fn score_fusion_scales_each_view_by_its_own_rule() {
    let mut random = seeded(4);
    let (wide, narrow) = (normal(&mut random, (6, 20)), normal(&mut random, (6, 3)));
    let mut recipe = recipe_of(2, Method::Score, None);
    recipe.views[0].pca = WHITENED;
    let all = templates(&recipe, &cache_of(&[&wide, &narrow]), &[0, 0, 1, 1, 2, 2]).unwrap();
    // Whitened, all six are equally far apart, and that distance becomes 1.
    let plain = distances(&narrow);
    let impostors =
        ndarray::Array1::from_iter(plain.indexed_iter().filter(|((i, j), _)| i / 2 != j / 2).map(|(_, &d)| d));
    assert_close(
        all.distances(&all).unwrap().view(),
        &(1.0 - Array2::<f64>::eye(6) + &plain / impostors.std(0.0)),
        1e-6,
    );
}
