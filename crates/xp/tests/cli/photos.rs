//! Real photos and the real detector. `make check-models` runs these, with MUCT and the model in `XP_DATA`.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;

use image::{GrayImage, imageops};
use itertools::Itertools;

use crate::Lab;
use crate::manual::follow;

const MODEL: &str = "models/yunet_s_dynamic.onnx";
const SPEC: &str = "[base]\ndataset = \"faces\"\nextractor = \"lbp\"\n";

fn real(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("XP_DATA").expect("XP_DATA")).join(name)
}

/// Ten photos each of `anna` and three others, in `faces/`, and the detector.
fn with_photos(change: impl Fn(GrayImage) -> GrayImage) -> Lab {
    let lab = Lab::with_spec(SPEC);
    fs::copy(real(MODEL), lab.path(&format!("data/{MODEL}"))).unwrap();
    let files = fs::read_dir(real("muct/jpg")).unwrap().map(|entry| entry.unwrap().path()).sorted().collect_vec();
    for (id, subject) in ["anna", "b", "c", "d"].iter().enumerate() {
        let own = files.iter().filter(|file| file.to_string_lossy().contains(&format!("/i00{id}")));
        for (file, shot) in own.zip(1..=10) {
            change(image::open(file).unwrap().into_luma8())
                .save(lab.path(&format!("faces/{subject}/{shot}.jpg")))
                .unwrap();
        }
    }
    lab
}

fn blacked_out(mut photo: GrayImage) -> GrayImage {
    imageops::replace(&mut photo, &GrayImage::new(320, 400), 80, 150);
    photo
}

fn eyes_in(lab: &Lab) -> Vec<f64> {
    lab.ok("export s.toml eyes --set eyes=detect --out o");
    let rows = lab.rows("o/s/export/eyes/eyes.csv");
    rows.iter().flat_map(|row| ["left_eye_x", "left_eye_y"].map(|column| row[column].parse().unwrap())).collect()
}

#[test]
#[ignore = "needs the detector"]
fn the_tutorial_works_on_photos_and_finds_no_face_once_they_are_blacked_out() {
    let lab = with_photos(|photo| photo);
    follow(&lab, "tutorial.md").exits(0).prints(&["the eyes will be detected", "faces/anna/1.jpg: anna"]);
    follow(&with_photos(blacked_out), "tutorial.md").exits(1).says(&["no faces were found"]);
}

#[test]
#[ignore = "needs the detector"]
fn photos_are_detected_by_default_once_and_exported_eyes_give_the_same_results() {
    let lab = with_photos(|photo| photo);
    lab.ok("run s.toml").says(&["photos and not crops", "looked for the eyes"]);
    assert_eq!(lab.column("results/s/runs.csv", "eyes"), ["detect"]);
    assert!(!lab.ok("run s.toml --force").stderr.contains("looked for"));
    lab.ok("export s.toml eyes");
    let (manifest, detected) = ("results/s/export/eyes/eyes.csv", lab.matches("s.toml"));
    assert_eq!(lab.matches(&format!("s.toml --set dataset={manifest}")), detected);
    let blank_eyes =
        |line: &str| line.split(',').enumerate().map(|(place, cell)| if place < 2 { cell } else { "" }).join(",");
    let partly = lab
        .read(manifest)
        .lines()
        .map(|line| if line.contains("/7.jpg") { blank_eyes(line) } else { line.into() })
        .join("\n");
    lab.write(manifest, partly);
    assert_eq!(lab.matches(&format!("s.toml --set dataset={manifest}")), detected);
    fs::remove_dir_all(lab.path("faces")).unwrap();
    lab.ok("report s.toml");
}

#[test]
#[ignore = "needs the detector"]
fn detection_replaces_the_landmarks_of_any_part_of_muct() {
    let lab = Lab::with_spec("[base]\nsubjects = 4\nimages = 8\neyes = [\"given\", \"detect\"]\n");
    lab.ok(&format!("run s.toml --data {}", real("").display())).says(&["looked for the eyes in 32 photos"]);
    let distances = lab.column("results/s/predictions.csv", "distance");
    let (given, detected) = distances.split_at(distances.len() / 2);
    assert!(given.iter().zip(detected).all(|(given, detected)| given != detected));
}

#[test]
#[ignore = "needs the detector"]
fn faces_that_a_degradation_hides_from_the_detector_get_a_notice() {
    with_photos(|photo| photo).ok("run s.toml --set degrade.mask=1").says(&["no face in some degraded probes"]);
}

#[test]
#[ignore = "needs the detector"]
fn a_probe_without_a_face_is_a_failure_in_every_measure() {
    let lab = with_photos(|photo| photo);
    let chart = |kind: &str| format!("[[chart]]\nname = \"{kind}\"\nkind = \"{kind}\"\n");
    lab.write("s.toml", SPEC.to_owned() + &["cmc", "det", "scores"].map(chart).concat());
    for name in ["anna/1", "b/9"].map(|name| lab.path(&format!("faces/{name}.jpg"))) {
        blacked_out(image::open(&name).unwrap().into_luma8()).save(name).unwrap();
    }
    lab.ok("run s.toml").says(&["no face was found in 2 of 40 photos", "anna/1.jpg"]);
    let row = &lab.rows("results/s/runs.csv")[0];
    assert_eq!([&row["probes"], &row["failed_probes"], &row["rank10"]], ["20", "1", "95"]);
    assert!(row["eer"].parse::<f64>().unwrap() >= 2.5);
    lab.ok("fit s.toml -o r").prints(&["19 images"]);
    lab.ok("identify r faces/b/9.jpg").prints(&["no face was found"]);
    lab.xp("enrol r b faces/b/9.jpg").exits(1).says(&["nothing was enrolled"]);
}

#[test]
#[ignore = "needs the detector"]
fn a_small_face_in_a_large_photo_has_the_same_eyes_and_a_crop_is_no_photo() {
    let in_a_corner = |photo: GrayImage| {
        let mut large = GrayImage::from_pixel(3000, 2000, [90].into());
        imageops::replace(&mut large, &photo, 2400, 1200);
        large
    };
    let (plain, small) = (eyes_in(&with_photos(|photo| photo)), eyes_in(&with_photos(in_a_corner)));
    for ((plain, small), shift) in plain.iter().zip_eq(small).zip([2400.0, 1200.0].iter().cycle()) {
        assert!((plain + shift - small).abs() < 4.0, "{plain} {small}");
    }
    let cropped = with_photos(|photo| imageops::crop_imm(&photo, 125, 220, 230, 280).to_image());
    cropped.ok("init faces").prints(&["The images are crops"]);
}

#[test]
#[ignore = "needs the detector"]
fn the_detector_is_fetched_when_it_is_first_needed() {
    let (lab, listener) = (with_photos(|photo| photo), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    fs::remove_dir_all(lab.path("data/models")).unwrap();
    let mirror = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let (mut stream, model) = (listener.accept().unwrap().0, fs::read(real(MODEL)).unwrap());
        BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).for_each(drop);
        write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", model.len()).unwrap();
        stream.write_all(&model).unwrap();
    });
    crate::Outcome::of(lab.command("init faces").env("XP_MIRROR", mirror)).exits(0).says(&["downloading yunet"]);
    lab.ok("fetch detector");
}
