//! Any number of views through the one fit: with and without a cache, saved, imported, and from outside.

use ndarray::{Array2, Array3, Axis, array};
use perifuse::features::{Crops, Definition, Descriptor, Extractor, Output, register};
use perifuse::fusion::Method;
use perifuse::image::{Crop, Landmarks, Point, Region, Size};
use perifuse::matching::{Gallery, ImportedScores};
use perifuse::parameters::{Kind, Parameter};
use perifuse::pipeline::{Cache, Inputs, Photo, View};
use perifuse::subspace::{Cca, CcaSettings, Components, Reduction};
use perifuse::{Conflict, Error, Recipe, Recognizer};
use rand::RngExt;

use crate::features::descriptor;
use crate::{assert_close, cache_of, normal, recipe_of, seeded};

/// Twelve photos to train on, and then four more.
const SUBJECTS: [usize; 12] = [0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3];

/// Photos of coloured noise. Each depends on its own number alone.
fn photos(numbers: std::ops::Range<u64>) -> Inputs {
    let pupils = Some([Point { x: 14.0, y: 16.0 }, Point { x: 30.0, y: 17.0 }]);
    let photo = |number| {
        let mut random = seeded(number);
        let picture = Array3::from_shape_simple_fn((3, 48, 44), || random.random());
        Photo { picture, landmarks: Landmarks { pupils, ..Landmarks::default() } }
    };
    let mut inputs = Inputs::default();
    inputs.add_photos(numbers.map(photo).collect()).unwrap();
    inputs
}

fn view(name: &str, region: Region, extractor: &str) -> View {
    View::of_region(name, Crop::new(region.aligned(), (16, 16).into()), descriptor(extractor))
}

fn three_views(method: Method) -> Recipe {
    let face = view("face", Region::Face, "lbp divisions=2 lbp.mapping=uniform");
    let forehead = View { pca: None, ..view("forehead", Region::Forehead, "hog") };
    let eye = View {
        pca: Some(Reduction { components: Components::Count(7), whiten: true }),
        ..view("eye", Region::LeftEye, "lpq divisions=1")
    };
    Recipe::new(vec![face, forehead, eye], method)
}

fn distances(
    recognizer: &Recognizer,
    gallery: &Gallery,
    probes: impl Into<perifuse::pipeline::Samples>,
) -> Array2<f64> {
    let mut distances = Array2::zeros((4, 4));
    for (probe, candidates) in recognizer.identify(gallery, probes).unwrap().iter().enumerate() {
        candidates.iter().for_each(|candidate| distances[[probe, candidate.subject]] = candidate.distance.into());
    }
    distances
}

fn fitted(recipe: &Recipe) -> (Recognizer, Gallery) {
    let recognizer = Recognizer::fit(recipe, &photos(0..12), &SUBJECTS).unwrap();
    let gallery = recognizer.enrol(&photos(0..12), &SUBJECTS).unwrap();
    (recognizer, gallery)
}

#[test]
fn a_cache_changes_no_distance_whatever_it_has_held_before() {
    let known = Vec::from_iter((0..16).map(|row| row < 12));
    let (open, training) = (Cache::new(photos(0..16)), Vec::from_iter(0..12));
    for cache in [open.closed(&known).unwrap(), open] {
        // Another fit on other rows, and one with other labels, must leave no trace.
        Recognizer::fit(&three_views(Method::Ffo2), cache.select(&training[2..]), &SUBJECTS[2..]).unwrap();
        Recognizer::fit(&three_views(Method::Dca), cache.select(&training), &SUBJECTS.map(|label| label % 2)).unwrap();
        for (_, method) in Method::NAMED {
            let recipe = three_views(method);
            let (plain, plain_gallery) = fitted(&recipe);
            let cached = Recognizer::fit(&recipe, cache.select(&training), &SUBJECTS).unwrap();
            let gallery = cached.enrol(cache.select(&training), &SUBJECTS).unwrap();
            let expected = distances(&plain, &plain_gallery, &photos(12..16));
            assert_close(distances(&cached, &gallery, cache.select(&[12, 13, 14, 15])).view(), &expected, 1e-4);
        }
    }
}

#[test]
fn what_a_closed_cache_cannot_do_is_refused() {
    let cache = Cache::new(photos(0..16)).closed(&Vec::from_iter((0..16).map(|row| row < 12))).unwrap();
    let fit = |rows: std::ops::Range<usize>| {
        Recognizer::fit(&three_views(Method::Ffo2), cache.select(&Vec::from_iter(rows)), &SUBJECTS)
    };
    assert_eq!(fit(4..16).unwrap_err(), Conflict::NotKnown.into());
    std::assert_matches!(fit(5..17), Err(Error::OutOfRange { .. }));
    assert_eq!(fit(0..12).unwrap().templates(&photos(20..21)).unwrap_err(), Conflict::OutsideCache.into());
    assert!(serde_json::to_string(&fit(0..12).unwrap()).is_err());
}

#[test]
fn a_saved_recognizer_and_gallery_give_the_same_distances() {
    for (_, method) in Method::NAMED {
        let (recognizer, gallery) = fitted(&three_views(method));
        let saved = serde_json::to_string(&(&recognizer, &gallery)).unwrap();
        let (again, gallery_again): (Recognizer, Gallery) = serde_json::from_str(&saved).unwrap();
        assert_eq!(again.recipe().views.len(), 3);
        let expected = distances(&recognizer, &gallery, &photos(12..16));
        assert_close(distances(&again, &gallery_again, &photos(12..16)).view(), &expected, 1e-5);
        assert!(fitted(&three_views(method)).0.identify(&gallery_again, &photos(12..13)).is_err());
        let later = serde_json::from_str::<(Recognizer, Gallery)>(&saved.replace("\"version\":1", "\"version\":2"));
        assert!(later.unwrap_err().to_string().contains("later version"));
    }
}

#[test]
fn a_saved_recognizer_holds_nothing_of_samples_that_did_not_train() {
    let mut values = normal(&mut seeded(0), (6, 20));
    values[[5, 0]] = 123.456;
    let recognizer = Recognizer::fit(
        &recipe_of(1, Method::Concat, Some(Reduction::default())),
        cache_of(&[&values]).select(&[0, 1, 2]),
        &[0, 1, 2],
    );
    assert!(!serde_json::to_string(&recognizer.unwrap()).unwrap().contains("123.456"));
}

#[test]
fn recognizers_saved_in_every_format_still_open() {
    let saved: Vec<(Recognizer, Gallery, Array2<f64>)> = serde_json::from_str(include_str!("../saved-1.json")).unwrap();
    assert_eq!(saved.len(), 2);
    for (recognizer, gallery, expected) in saved {
        assert_close(distances(&recognizer, &gallery, &photos(12..16)).view(), &expected, 1e-3);
    }
}

#[test]
fn a_recognizers_axes_are_those_of_cca_on_plain_arrays() {
    let mut random = seeded(1);
    let [x, y] = [4, 3].map(|width| normal(&mut random, (30, width)));
    let recipe = Recipe { keeps_axes: true, ..recipe_of(2, Method::Ffo1, None) };
    let recognizer = Recognizer::fit(&recipe, cache_of(&[&x, &y]).all(), &[0; 30]).unwrap();
    let (axes, cca) =
        (recognizer.axes(1).unwrap().unwrap(), Cca::fit(&[x.view(), y.view()], CcaSettings::default()).unwrap());
    assert_close(cca.axes()[1], &axes.linked.unwrap(), 1e-9);
    assert_eq!(axes.correlations, cca.correlations());
}

#[test]
fn imported_scores_are_ranked_and_a_missing_one_is_named() {
    // Samples 0 to 2 are the gallery, and 3 and 4 probe.
    let scores = array![[-5.0, 2.0, 0.5], [7.0, f64::NAN, 1.0]];
    let (rows, columns) = (vec![None, None, None, Some(0), Some(1)], vec![Some(0), Some(1), Some(2), None, None]);
    let mut inputs = Inputs::default();
    inputs.add_scores("theirs", ImportedScores::new(scores, rows, columns).unwrap()).unwrap();
    let (cache, alone) = (Cache::new(inputs), Recipe::new(vec![View::of_scores("theirs")], Method::Concat));
    let recognizer = Recognizer::fit(&alone, cache.select(&[]), &[]).unwrap();
    let gallery = recognizer.enrol(cache.select(&[0, 1, 2]), &[7, 8, 9]).unwrap();
    let ranked = recognizer.identify(&gallery, cache.select(&[3])).unwrap();
    assert_eq!(
        Vec::from_iter(ranked[0].iter().map(|found| (found.subject, found.distance))),
        [(8, -2.0), (9, -0.5), (7, 5.0)]
    );
    assert_eq!(
        recognizer.identify(&gallery, cache.select(&[4])),
        Err(Error::MissingComparison { probe: 4, reference: 1 })
    );
    let linked = Recipe::new(vec![View::of_scores("theirs"), View::of_features("a")], Method::Ffo2);
    assert_eq!(linked.check(), Err(Conflict::ImportedScores.into()));
}

const PLANE: Parameter = Parameter { name: "plane.index", default: "0", kind: Kind::Whole(0, 3), help: "" };
static ONE_PLANE: Definition = Definition {
    name: "plane",
    parameters: &[PLANE],
    in_colour: true,
    build: |values| Ok(Box::new(OnePlane(values.get(&PLANE)?))),
};

/// One colour's levels. With a plane that does not exist it breaks its promise, and gives none.
struct OnePlane(usize);

impl Extractor for OnePlane {
    fn width(&self, size: Size) -> perifuse::Result<usize> {
        Ok(size.rows * size.columns)
    }

    fn extract(&self, crops: &Crops, output: &mut Output) -> perifuse::Result<()> {
        output.push_rows(self.width(crops.size())?, |index| {
            Ok(crops.colour(index).outer_iter().nth(self.0).into_iter().flatten().map(|&level| level.into()).collect())
        })
    }
}

#[test]
fn an_extractor_from_outside_gets_colour_and_is_checked() {
    register(&ONE_PLANE).unwrap();
    static IMPOSTOR: Definition = Definition { name: "hog", ..ONE_PLANE };
    assert_eq!(register(&IMPOSTOR), Err(Error::NameTaken("hog")));
    let picture = Array3::from_shape_fn((3, 1, 2), |(plane, _, column)| (10 * plane + column) as u8);
    let extract =
        |index, picture| Descriptor::new("plane", &[("plane.index", index)])?.extract_from_pictures(vec![picture]);
    assert_eq!(extract("2", picture.view()).unwrap().to_array(), array![[20.0, 21.0]]);
    let grey = picture.index_axis(Axis(0), 1).insert_axis(Axis(0));
    assert_eq!(extract("2", grey).unwrap().to_array(), array![[10.0, 11.0]]);
    std::assert_matches!(extract("3", picture.view()), Err(Error::Mismatch { expected: 2, found: 0, .. }));

    let by_plane = |index| {
        let (recognizer, gallery) = fitted(&Recipe::new(
            vec![view("face", Region::Face, &format!("plane plane.index={index}"))],
            Method::Concat,
        ));
        distances(&recognizer, &gallery, &photos(12..16))
    };
    assert_ne!(by_plane(0), by_plane(1));
}
