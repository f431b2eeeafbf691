//! The runner and the library are one pipeline, and others can build on both.

use std::path::Path;

use itertools::Itertools;
use perifuse::features::Descriptor;
use perifuse::fusion::Method;
use perifuse::image::{Crop, Image, Landmarks, Point, Region, picture_of};
use perifuse::matching::{Matching, Metric};
use perifuse::pipeline::{Inputs, Photo, View};
use perifuse::subspace::{Components, Projection, Reduction};
use perifuse::{Recipe, Recognizer};

use crate::{FOLDER, Lab, Outcome, everyone, face, repository};

const SPEC: &str = "[base]\ndataset = \"m.csv\"\ntrain = 2\nviews = \"face+left-eye+lower-face\"\nextractor = \"lbp\"\n\
    face.extractor = \"gabor\"\nleft-eye.extractor = \"hog\"\n\
    [[sweep]]\nmethod = [\"ffo2\", \"ffo1\", \"concat\", \"dca\", \"dca-sum\", \"score\", \"face\", \"left-eye\", \"lower-face\"]\n\
    [[sweep]]\nmethod = [\"ffo2\", \"ffo1\", \"concat\", \"dca\", \"dca-sum\", \"score\", \"face\", \"left-eye\", \"lower-face\"]\n\
    pca.components = 5\nmetric = \"cosine\"\nprojection = \"wccn\"\n";

fn photos(are_probes: bool) -> Inputs {
    let photo = |(subject, shot)| Photo {
        picture: picture_of(Image::from_shape_vec((48, 40), face(subject, shot).into_raw()).unwrap()),
        landmarks: Landmarks {
            pupils: Some([Point { x: 12.0, y: 17.0 }, Point { x: 28.0, y: 15.0 }]),
            ..Landmarks::default()
        },
    };
    let mut inputs = Inputs::default();
    inputs.add_photos(everyone().filter(|&(_, shot)| (shot > 2) == are_probes).map(photo).collect()).unwrap();
    inputs
}

/// What [`SPEC`] says, in the order of its runs.
fn recipes() -> Vec<Recipe> {
    let cosine = Matching { metric: Metric::Cosine, projection: Some(Projection::Wccn { ridge: 0.3 }) };
    let mut recipes = Vec::new();
    for (components, matching) in [(Components::All, Matching::default()), (Components::Count(5), cosine)] {
        let view = |name, region, extractor| View {
            pca: Some(Reduction { components, whiten: false }),
            ..View::of_region(name, Crop::aligned(region), Descriptor::new(extractor, &[]).unwrap())
        };
        let views = vec![
            view("face", Region::Face, "gabor"),
            view("left-eye", Region::LeftEye, "hog"),
            view("lower-face", Region::LowerFace, "lbp"),
        ];
        let fused = Method::NAMED.map(|(_, method)| Recipe::new(views.clone(), method));
        let alone = views.into_iter().map(|view| Recipe::new(vec![view], Method::Concat));
        recipes.extend(fused.into_iter().chain(alone).map(|recipe| Recipe { matching, ..recipe }));
    }
    recipes
}

#[test]
fn the_sweep_and_the_recognizer_give_the_same_distances_for_every_method() {
    let lab = Lab::with_spec(SPEC).faces();
    let rows =
        everyone().map(|(subject, shot)| format!("{subject},faces/s{subject}/{shot}.png,12,17,28,15")).join("\n");
    lab.write("m.csv", format!("subject,path,left_eye_x,left_eye_y,right_eye_x,right_eye_y\n{rows}"));
    lab.ok("run s.toml --scores bob");
    let subjects = [1, 1, 2, 2, 3, 3, 4, 4];
    for (id, recipe) in lab.column("results/s/runs.csv", "run").iter().zip_eq(recipes()) {
        let recognizer = Recognizer::fit(&recipe, &photos(false), &subjects).unwrap();
        let gallery = recognizer.enrol(&photos(false), &subjects).unwrap();
        let ranked = recognizer.identify(&gallery, &photos(true)).unwrap().concat();
        for (row, candidate) in lab.rows(&format!("results/s/scores/{id}.csv")).iter().zip_eq(ranked) {
            let swept = -row["score"].parse::<f32>().unwrap();
            assert_eq!(row["bio_ref_subject_id"], candidate.subject.to_string(), "{recipe:?}");
            assert!((swept - candidate.distance).abs() < 1e-4 * swept.max(0.01), "{swept} {candidate:?} {recipe:?}");
        }
    }
}

#[test]
fn the_example_adds_an_extractor_that_sees_colour_and_depends_on_its_file() {
    let lab = Lab::with_spec(&format!(
        "{FOLDER}extractor = \"bands\"\nbands.gains = \"gains.txt\"\nbands.height = [2, 4]\nmethod = \"face\"\n"
    ));
    // The subjects are in the blue plane, and the others hold a different person in every shot.
    for (subject, shot) in everyone() {
        let (own, other) = (face(subject, shot), face(10 * subject + shot, 0));
        let picture =
            image::RgbImage::from_fn(40, 48, |x, y| [other[(x, y)][0], other[(x, y)][0], own[(x, y)][0]].into());
        picture.save(lab.path(&format!("faces/s{subject}/{shot}.{}", if shot == 1 { "jpg" } else { "png" }))).unwrap();
    }
    // `cargo test` builds the examples too.
    let example = Path::new(env!("CARGO_BIN_EXE_xp")).with_file_name("examples/own_extractor");
    let run = |line: &str| Outcome::of(lab.program(example.to_str().unwrap()).args(line.split(' ')));
    run("run s.toml").exits(1).says(&["gains.txt"]);
    lab.write("gains.txt", "0 0 1");
    run("run s.toml").exits(0).says(&["2 computed"]);
    assert_eq!(lab.column("results/s/runs.csv", "rank1"), ["100"; 2]);
    run("run s.toml").says(&["0 computed"]);
    lab.write("gains.txt", "1 0 0");
    run("run s.toml").says(&["2 computed"]);
    assert!(lab.column("results/s/runs.csv", "rank1").iter().all(|rate| rate != "100"));
    std::fs::remove_file(lab.path("gains.txt")).unwrap();
    run("report s.toml").exits(0);
    run("parameters").prints(&["| `bands.height` | `4` |"]);
    lab.xp("run s.toml").exits(2).says(&["`bands`"]);
}

#[test]
fn imports_run_one_way() {
    let library = [
        "linalg",
        "image",
        "parameters",
        "features",
        "subspace",
        "matching",
        "fusion",
        "pipeline",
        "protocol",
        "metrics",
    ];
    for (source, layers) in [("perifuse", &library[..]), ("xp", &["dataset", "spec", "sweep", "report", "cmd", "cli"])]
    {
        for (place, layer) in layers.iter().enumerate() {
            let root = repository().join(format!("crates/{source}/src/{layer}"));
            let mut paths = vec![if root.is_dir() { root } else { root.with_extension("rs") }];
            while let Some(path) = paths.pop() {
                let Ok(text) = std::fs::read_to_string(&path) else {
                    paths.extend(std::fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
                    continue;
                };
                let code = text.lines().filter(|line| !line.trim_start().starts_with("//")).join("\n");
                let later = layers[place + 1..].iter().find(|later| code.contains(&format!("crate::{later}::")));
                assert_eq!(later, None, "in {}", path.display());
            }
        }
    }
}
