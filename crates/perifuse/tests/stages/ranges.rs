//! Features from elsewhere can have any offsets and units. What does not depend on them in theory must not in practice.

use ndarray::{Array1, Array2, Axis};
use perifuse::Recipe;
use perifuse::features::Features;
use perifuse::fusion::Method;
use perifuse::subspace::{Components, Pca, Projection, Reduction};
use rand::RngExt;

use crate::{WHITENED, all_distances, assert_close, cache_of, normal, recipe_of, seeded};

const TRAINING: usize = 40;

/// Two views of ten subjects, with four training samples of each and then one probe.
fn views(seed: u64, width: usize) -> [Array2<f64>; 2] {
    let (mut random, subjects) = (seeded(seed), Vec::from_iter((0..TRAINING + 10).map(|row| row % 10)));
    [(); 2].map(|()| {
        normal(&mut random, (10, width)).select(Axis(0), &subjects) + normal(&mut random, (subjects.len(), width))
    })
}

/// From the probes to the training samples, as shares of their mean. A closed cache keeps only inner products where it can.
fn distances(recipe: &Recipe, [x, y]: &[Array2<f64>; 2], is_closed: bool) -> Array2<f64> {
    let cache = cache_of(&[x, y]);
    let cache = if is_closed { cache.closed(&vec![true; x.nrows()]).unwrap() } else { cache };
    let all = all_distances(recipe, &cache, &Vec::from_iter((0..TRAINING).map(|row| row % 10))).unwrap();
    let distances = all.slice(ndarray::s![TRAINING.., ..TRAINING]);
    &distances / distances.mean().unwrap()
}

#[test]
fn no_method_depends_on_an_offset_or_on_the_scale_of_all_features() {
    let methods = [
        (1, Method::Concat),
        (2, Method::Concat),
        (2, Method::Score),
        (2, Method::Ffo1),
        (2, Method::Ffo2),
        (2, Method::Dca),
    ];
    for (seed, width) in (0..).zip([6, 25, 100]) {
        let plain = views(seed, width);
        let offsets = normal(&mut seeded(seed + 10), (1, width));
        for (offset, scale) in [(1e4, 1.0), (1e9, 1.0), (0.0, 1e-20), (3e6, 1e15)] {
            let moved = plain.each_ref().map(|view| (view + &offsets * offset) * scale);
            let reductions = [None, Some(Reduction::default()), WHITENED];
            for recipe in
                methods.iter().flat_map(|&(views, method)| reductions.map(|pca| recipe_of(views, method, pca)))
            {
                let expected = distances(&recipe, &plain, false);
                for keeps_axes in [false, true] {
                    assert_close(
                        distances(&Recipe { keeps_axes, ..recipe.clone() }, &moved, true).view(),
                        &expected,
                        1e-4,
                    );
                }
            }
        }
    }
}

#[test]
fn whitening_cca_dca_and_lda_do_not_depend_on_the_units_of_any_column() {
    let mut lda = recipe_of(1, Method::Concat, None);
    lda.matching.projection = Some(Projection::Lda { ridge: 0.0 });
    for seed in 0..12 {
        let (mut random, plain) = (seeded(100 + seed), views(seed, 12));
        let reach = [2.0, 4.0, 7.0][seed as usize % 3];
        let scaled = plain
            .each_ref()
            .map(|view| view * Array1::from_shape_simple_fn(12, || 10f64.powf(random.random_range(-reach..reach))));
        let linked = [Method::Ffo2, Method::Dca].map(|method| recipe_of(2, method, None));
        for recipe in linked.iter().chain([&recipe_of(1, Method::Concat, WHITENED), &lda]) {
            assert_close(distances(recipe, &scaled, false).view(), &distances(recipe, &plain, false), 1e-6);
        }
    }
}

#[test]
fn pca_keeps_its_rank_and_its_inner_products_beside_one_wide_column() {
    for (shape, rank) in [((30, 8), 6), ((12, 40), 11)] {
        for factor in [1e4, 1e7, 1e12] {
            let mut values = normal(&mut seeded(5), shape);
            // A constant column and a repeated one add nothing to the rank.
            let repeated = values.column(2).to_owned();
            values.column_mut(0).fill(0.1);
            values.column_mut(1).assign(&repeated);
            values.column_mut(3).mapv_inplace(|value| value * factor);
            let pca = Pca::fit(values.view(), Components::All).unwrap();
            assert_eq!(pca.variances().len(), rank);
            let (centred, coordinates) =
                (&values - values.mean_axis(Axis(0)).unwrap(), pca.transform(values.view()).unwrap());
            assert_close(coordinates.dot(&coordinates.t()).view(), &centred.dot(&centred.t()), 1e-12 * factor * factor);
            let white = coordinates / pca.variances().sqrt();
            assert_close((white.t().dot(&white) / shape.0 as f64).view(), &Array2::eye(rank), 1e-14 * factor + 1e-9);
        }
    }
}

#[test]
fn features_whose_distances_would_overflow_or_vanish_are_refused() {
    for scale in [1e-40, 1e40] {
        let error = Features::new(normal(&mut seeded(0), (4, 3)) * scale).unwrap_err();
        assert!(error.to_string().contains("rescale"), "{error}");
    }
}
