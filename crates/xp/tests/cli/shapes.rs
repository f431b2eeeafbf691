//! Data sets as they are distributed.

use itertools::Itertools;

use crate::{FOLDER, Lab, everyone, face};

/// With the usual faces under `d/`, as PNG whatever they are called.
fn laid_out(path: impl Fn(u64, u64) -> String) -> Lab {
    let lab = Lab::new();
    for (subject, shot) in everyone() {
        let file = lab.path(&format!("d/{}", path(subject, shot)));
        face(subject, shot).save_with_format(file, image::ImageFormat::Png).unwrap();
    }
    lab
}

/// The distances of the spec that `xp init` writes.
fn distances(lab: &Lab, understood: &str) -> Vec<String> {
    lab.ok("init d").prints(&["16 samples of 4 subjects", understood]);
    lab.matches("d.toml").into_iter().map(|(_, distance)| distance).collect()
}

#[test]
fn init_reads_each_shape_as_it_reads_a_folder_per_subject() {
    let clean = distances(&laid_out(|subject, shot| format!("s{subject}/{shot}.png")), "{subject}/*");
    let part = |shot| if shot <= 2 { "train" } else { "test" };
    let moods = ["glasses", "happy", "sad", "wink"];
    for (lab, pattern) in [
        (laid_out(|subject, shot| format!("subject0{subject}.{}", moods[shot as usize - 1])), "{subject}.*"),
        (laid_out(|subject, shot| format!("Name_Of_{subject}/Name_Of_{subject}_000{shot}.jpg")), "{subject}/*"),
        (laid_out(|subject, shot| format!("{}/s{subject}/{shot}.png", part(shot))), "{role}/{subject}/*"),
        (laid_out(|subject, shot| format!("{}/s{subject}_{shot}.png", part(shot))), "{role}/{subject}_*"),
    ] {
        assert_eq!(distances(&lab, pattern), clean, "{pattern}");
    }
}

#[test]
fn a_folder_per_eye_gives_a_view_for_each() {
    let lab = laid_out(|subject, shot| format!("00{subject}/L/S{subject}L{shot}.jpg"));
    for (subject, shot) in everyone() {
        face(subject + 10, shot).save(lab.path(&format!("d/00{subject}/R/S{subject}R{shot}.jpg"))).unwrap();
    }
    distances(&lab, "the views l, r");
    assert!(lab.read("d.toml").contains("views = \"l+r\""));
}

#[test]
fn two_readings_are_both_shown_and_the_chosen_one_gives_metadata() {
    let lab = laid_out(|subject, shot| format!("{subject}_{shot}.png"));
    lab.xp("init d").exits(2).says(&["'{subject}_*.*'", "'*_{subject}.*'"]);
    assert!(!lab.has("d.toml"));
    lab.ok("init d --pattern {subject}_{shot}.png");
    lab.ok("run d.toml --set probe.where=shot=4 --out o");
    assert_eq!(lab.column("o/d/runs.csv", "probes").into_iter().dedup().collect_vec(), ["4"]);
}

#[test]
fn strays_blanks_and_lone_images_are_reported_with_what_to_write() {
    let lab = Lab::with_spec(FOLDER).faces();
    let clean = lab.matches("s.toml");
    lab.write("faces/s1/s1.info", "text");
    std::fs::copy(lab.path("faces/s1/1.png"), lab.path("faces/s1/9.png.bad")).unwrap();
    image::GrayImage::from_fn(64, 48, |x, _| [x as u8 % 3].into()).save(lab.path("faces/s2/s2_Ambient.png")).unwrap();
    lab.ok("run s.toml").says(&["s1/9.png.bad", "nearly blank", "files.exclude = \"*Ambient.png\""]);
    face(5, 1).save(lab.path("faces/s5/1.png")).unwrap();
    let tidied = "s.toml --set files.exclude=*ambient* --set min_images=2";
    assert_eq!(lab.matches(tidied), clean);
    lab.ok(&format!("run {tidied}")).says(&["1 of 5 subjects have fewer than 2 images"]);
    lab.xp("run s.toml --set files.exclude=*typo*").exits(2).says(&["`*typo*` matches nothing"]);
}

#[test]
fn a_manifests_paths_may_start_elsewhere_and_lack_their_endings() {
    let lab = Lab::with_spec(FOLDER).faces();
    let rows = everyone().map(|(subject, shot)| format!("s{subject},s{subject}/{shot}")).join("\n");
    lab.write("lists/m.csv", format!("subject,path\n{rows}"));
    assert_eq!(lab.matches("s.toml --set dataset=lists/m.csv --set files.root=faces"), lab.matches("s.toml"));
    lab.xp("run s.toml --set files.root=faces").exits(2).says(&["applies to none"]);
}

#[test]
fn without_the_detector_large_images_are_not_guessed_at() {
    let lab = Lab::with_spec(FOLDER);
    for (subject, shot) in everyone() {
        let large = image::imageops::resize(&face(subject, shot), 200, 240, image::imageops::Nearest);
        large.save(lab.path(&format!("faces/s{subject}/{shot}.png"))).unwrap();
    }
    lab.xp("run s.toml").exits(1).says(&["photos or crops", "the face detector cannot be had"]);
    lab.ok("run s.toml --set crop=none");
    lab.ok("init faces --crops");
    lab.write("yunet_s_dynamic.onnx", "something else");
    lab.xp("fetch detector --from .").exits(1).says(&["wrong hash"]);
    assert!(!lab.has("data/models/yunet_s_dynamic.onnx"));
}
