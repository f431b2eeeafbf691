use ndarray::{Array2, ArrayView2, Axis, s};
use perifuse::features::Features;
use perifuse::fusion::Method;
use perifuse::subspace::{Cca, CcaSettings, Components, Dca, Discriminant, Pca, Projection, Reduction, Scaling};
use perifuse::{Error, Recipe};
use rand::RngExt;

use crate::{all_distances, assert_close, cache_of, normal, oracle, recipe_of, seeded};

fn views(matrices: &[Array2<f64>]) -> Vec<ArrayView2<'_, f64>> {
    matrices.iter().map(|matrix| matrix.view()).collect()
}

/// The fit, and the variates of the samples that it was fitted on.
fn cca(matrices: &[Array2<f64>], settings: CcaSettings) -> (Cca, Vec<Array2<f64>>) {
    let cca = Cca::fit(&views(matrices), settings).unwrap();
    let variates = cca.transform(&views(matrices)).unwrap();
    (cca, variates)
}

/// The variates of some of the oracle's matrices, whose subjects take turns.
fn dca<const N: usize>(names: [&str; N]) -> [Array2<f64>; N] {
    let (matrices, subjects) = (names.map(oracle), Vec::from_iter((0..24).map(|row| row % 4)));
    Dca::fit(&views(&matrices), &subjects).unwrap().transform(&views(&matrices)).unwrap().try_into().unwrap()
}

fn covariance(a: ArrayView2<f64>, b: ArrayView2<f64>) -> Array2<f64> {
    a.t().dot(&b) / a.nrows() as f64
}

fn centred(values: &Array2<f64>) -> Array2<f64> {
    values - values.mean_axis(Axis(0)).unwrap()
}

/// Each row replaced by its subject's mean, for subjects `row % count`.
fn subject_means(values: &Array2<f64>, count: usize) -> Array2<f64> {
    Array2::from_shape_fn(values.dim(), |(row, column)| values.slice(s![row % count..;count, column]).mean().unwrap())
}

#[test]
fn pca_matches_scikit_learn_on_both_routes() {
    for (input, training, name) in [("x", 20, "pca-tall"), ("wide", 6, "pca-wide")] {
        let all = oracle(input);
        let pca = Pca::fit(all.slice(s![..training, ..]), Components::All).unwrap();
        assert_close(pca.transform(all.view()).unwrap().abs().view(), &oracle(name).abs(), 1e-8);
    }
}

#[test]
fn pca_has_orthonormal_axes_keeps_inner_products_and_decorrelates() {
    for seed in 0..30 {
        let mut random = seeded(seed);
        let shape = (random.random_range(2..25), random.random_range(1..25));
        let values = normal(&mut random, shape) + 10.0;
        let pca = Pca::fit(values.view(), Components::All).unwrap();
        let z = pca.transform(values.view()).unwrap();
        assert_eq!(z.ncols(), shape.1.min(shape.0 - 1));
        assert_close(pca.axes().t().dot(&pca.axes()).view(), &Array2::eye(z.ncols()), 1e-7);
        assert_close(z.dot(&z.t()).view(), &centred(&values).dot(&centred(&values).t()), 1e-7);
        assert_close(covariance(z.view(), z.view()).view(), &Array2::from_diag(&pca.variances()), 1e-7);
        assert!(pca.variances().iter().is_sorted_by(|a, b| a >= b));
    }
}

#[test]
fn pca_stops_at_the_rank() {
    let doubled = normal(&mut seeded(0), (4, 30)).select(Axis(0), &[0, 1, 2, 3, 0, 1]);
    let keep = |components| Pca::fit(doubled.view(), components);
    assert_eq!(keep(Components::All).unwrap().variances().len(), 3);
    assert_eq!(keep(Components::Fraction(0.01)).unwrap().variances().len(), 1);
    assert_eq!(keep(Components::Fraction(0.99)).unwrap().variances().len(), 3);
    assert_eq!(
        keep(Components::Count(4)).unwrap_err(),
        Error::TooManyComponents { name: "pca.components", requested: 4, rank: 3 }
    );
    for shape in [(5, 9), (9, 2)] {
        assert!(Pca::fit(Array2::from_elem(shape, 0.1).view(), Components::All).is_err());
    }
    assert!(Features::new(ndarray::array![[1.0, f64::NAN]]).is_err());
}

#[test]
fn canonical_correlations_match_scipy() {
    for (ridge, name) in [(0.0, "cca"), (0.5, "cca-ridge")] {
        let (cca, _) = cca(&["x", "y"].map(oracle), CcaSettings { ridge, ..CcaSettings::default() });
        assert_close(cca.correlations().insert_axis(Axis(0)), &oracle(name), 1e-8);
    }
}

#[test]
fn one_dimension_gives_pearsons_correlation() {
    let columns = [[1.0, 2.0, 3.0, 4.0], [1.0, 3.0, 2.0, 4.0]].map(|column| ndarray::arr2(&[column]).reversed_axes());
    assert!((cca(&columns, CcaSettings::default()).0.correlations()[0] - 0.8).abs() < 1e-12);
}

#[test]
fn variates_are_white_and_paired_on_average_for_any_shape_and_number_of_views() {
    for seed in 0..90 {
        let mut random = seeded(seed);
        let (samples, count) = (random.random_range(4..20), 2 + seed as usize % 3);
        let widths = Vec::from_iter((0..count).map(|_| random.random_range(1..30)));
        let matrices = Vec::from_iter(widths.iter().map(|&width| normal(&mut random, (samples, width))));
        let (cca, variates) = cca(&matrices, CcaSettings::default());
        let axes = cca.correlations().len();
        let (mut within, mut between) = (Array2::zeros((axes, axes)), Array2::zeros((axes, axes)));
        for (a, b) in (0..count * count).map(|pair| (pair / count, pair % count)) {
            *(if a == b { &mut within } else { &mut between }) += &covariance(variates[a].view(), variates[b].view());
        }
        assert_close((within / count as f64).view(), &Array2::eye(axes), 1e-6);
        assert_close((between / (count * (count - 1)) as f64).view(), &Array2::from_diag(&cca.correlations()), 1e-6);
        if count == 2 {
            assert_close(covariance(variates[0].view(), variates[0].view()).view(), &Array2::eye(axes), 1e-6);
        }
        assert_close(centred(&matrices[1]).dot(&cca.axes()[1]).view(), &variates[1], 1e-7);
    }
}

#[test]
fn multiset_cca_matches_cca_zoo() {
    let (_, variates) =
        cca(&["x", "y", "z"].map(oracle), CcaSettings { components: Some(2), ..CcaSettings::default() });
    let (ours, theirs) = (ndarray::concatenate(Axis(1), &views(&variates)).unwrap(), oracle("mcca"));
    // Each axis has one free factor, which is the same for all three views.
    let factors = ndarray::Array1::from_shape_fn(6, |column| theirs[[0, column % 2]] / ours[[0, column % 2]]);
    assert_close((ours * factors).view(), &theirs, 1e-6);
}

#[test]
fn multiset_cca_of_two_views_given_twice_is_their_cca() {
    let (pair, variates) = cca(&["x", "y"].map(oracle), CcaSettings::default());
    let (doubled, again) = cca(&["x", "y", "x", "y"].map(oracle), CcaSettings::default());
    for (again, expected) in again.iter().zip(variates.iter().cycle()) {
        assert_close(again.view(), expected, 1e-7);
    }
    // Of each view's three partners, one is itself.
    let expected = (&pair.correlations() * 2.0 + 1.0) / 3.0;
    assert_close(doubled.correlations().insert_axis(Axis(0)), &expected.insert_axis(Axis(0)), 1e-9);
    assert_eq!(Cca::fit(&[oracle("x").view()], CcaSettings::default()).unwrap_err(), perifuse::Lack::SecondView.into());
}

#[test]
fn perfect_correlations_get_the_axes_of_a_vanishing_ridge() {
    let mut random = seeded(3);
    for count in [2, 3] {
        let matrices = Vec::from_iter((0..count).map(|_| normal(&mut random, (8, 20))));
        let variates =
            |ridge| cca(&matrices, CcaSettings { ridge, components: Some(4), scaling: Scaling::UnitLength }).1;
        for (exact, limit) in variates(0.0).iter().zip(variates(1e-6)) {
            assert_close(exact.view(), &limit, 1e-3);
        }
    }
}

#[test]
fn dca_pairs_the_views_and_keeps_subject_means_uncorrelated_in_each() {
    let [u, v] = dca(["x", "y"]);
    assert_close(u.t().dot(&v).view(), &Array2::eye(3), 1e-9);
    for variates in [u, v] {
        let means = subject_means(&variates, 4);
        let between = means.t().dot(&means);
        assert_close(between.view(), &Array2::from_diag(&between.diag()), 1e-9);
    }
    let [u, v, w] = dca(["x", "y", "z"]);
    let pairs = u.t().dot(&v) + u.t().dot(&w) + v.t().dot(&w);
    assert_close(((&pairs + &pairs.t()) / 6.0).view(), &Array2::eye(3), 1e-9);
}

#[test]
fn lda_matches_scikit_learn_and_wccn_whitens_within_subjects() {
    let (x, subjects) = (oracle("x"), Vec::from_iter((0..24).map(|row| row % 4)));
    let project = |projection| Discriminant::fit(x.view(), &subjects, projection).unwrap().project(x.view()).unwrap();
    assert_close(project(Projection::Lda { ridge: 0.0 }).abs().view(), &oracle("lda").abs(), 1e-7);

    // With W'(S + rI)W = I, the projected inner products are x (S + rI)^-1 x'.
    for ridge in [0.0, 0.3] {
        let residuals = &x - subject_means(&x, 4);
        let within = covariance(residuals.view(), residuals.view());
        let regularised = &within + Array2::<f64>::eye(5) * ridge * within.diag().mean().unwrap();
        let fitted = Discriminant::fit(x.view(), &subjects, Projection::Wccn { ridge }).unwrap();
        let axes = fitted.project(Array2::eye(5).view()).unwrap();
        assert_close(axes.t().dot(&regularised).dot(&axes).view(), &Array2::eye(5), 1e-9);
    }
    assert!(Discriminant::fit(x.view(), &Vec::from_iter(0..24), Projection::Wccn { ridge: 0.3 }).is_err());
}

#[test]
fn any_basis_gives_the_distances_of_the_principal_one() {
    for seed in 0..40 {
        let mut random = seeded(seed);
        let count = random.random_range(3..25);
        let mut views = [0, 1, 2].map(|_| normal(&mut random, (count + 6, 30)) + 10.0);
        if seed % 4 == 0 {
            // A repeated sample leaves the span a dimension short.
            let repeated = views[0].row(seed as usize % (count - 1) + 1).to_owned();
            views[0].row_mut(0).assign(&repeated);
        }
        let cache = cache_of(&[&views[0], &views[1], &views[2]]);
        for (method, whiten) in
            [(Method::Concat, false), (Method::Concat, true), (Method::Ffo1, false), (Method::Ffo2, false)]
        {
            let recipe = recipe_of(2 + seed as usize % 2, method, Some(Reduction { whiten, ..Reduction::default() }));
            let distances =
                |keeps_axes| all_distances(&Recipe { keeps_axes, ..recipe.clone() }, &cache, &vec![0; count]);
            if seed % 4 == 0 && (whiten || method != Method::Concat) {
                let refusal = Err(Error::NearlyEqual { first: 0, second: seed as usize % (count - 1) + 1 });
                assert_eq!([distances(false), distances(true)], [refusal.clone(), refusal]);
            } else {
                assert_close(distances(false).unwrap().view(), &distances(true).unwrap(), 1e-6);
            }
        }
    }
}

#[test]
fn dca_matches_the_authors_steps_in_numpy() {
    let [u, v] = dca(["x", "y"]);
    // Inner products do not depend on the axes' signs.
    assert_close(u.dot(&v.t()).slice(s![..4, ..]), &oracle("dca"), 1e-8);
}

#[test]
fn a_projection_is_idle_once_each_subjects_samples_are_equal() {
    let (subjects, wccn) = (Vec::from_iter((0..24).map(|row| row % 4)), Projection::Wccn { ridge: 0.3 });
    let collapsed = subject_means(&oracle("x"), 4);
    let fitted = Discriminant::fit(collapsed.view(), &subjects, wccn).unwrap();
    assert!(fitted.is_idle() && !Discriminant::fit(oracle("x").view(), &subjects, wccn).unwrap().is_idle());
    assert_close(fitted.project(oracle("x").view()).unwrap().view(), &oracle("x"), 0.0);
}
