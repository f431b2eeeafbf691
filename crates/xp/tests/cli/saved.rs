//! A recognizer that is kept in a file.

use std::fs;

use itertools::Itertools;

use crate::{FOLDER, Lab, face, repository};

const RECIPE: &str = "extractor = \"lbp+gabor\"\ndivisions = 2\ngabor.step = 16\ngabor.scales = 1\npca.whiten = true\n\
    projection = \"wccn\"\nmetric = \"cosine\"\nmethod = \"score\"\n";

/// With `r`, and without its spec.
fn fitted() -> Lab {
    let lab = Lab::with_spec(&format!("{FOLDER}{RECIPE}")).faces();
    lab.ok("fit s.toml -o r").prints(&["4 subjects with 8 images"]);
    fs::rename(lab.path("s.toml"), lab.path("gone.toml")).unwrap();
    (5..=12).for_each(|subject| face(subject, 1).save(lab.path(&format!("new/{subject}.png"))).unwrap());
    lab
}

/// The nearest subject and its distance.
fn nearest(lab: &Lab, file: &str, image: &str) -> (String, f32) {
    let printed = lab.ok(&format!("identify {file} {image} --threshold none")).stdout;
    let words = printed.lines().nth(1).unwrap().split_whitespace().collect_vec();
    (words[1].into(), words[3].parse().unwrap())
}

#[test]
fn it_gives_the_sweeps_distances_without_the_spec_or_the_data() {
    let lab = fitted();
    let swept = lab.matches("gone.toml").swap_remove(0);
    fs::rename(lab.path("faces/s1/3.png"), lab.path("probe.png")).unwrap();
    fs::remove_dir_all(lab.path("faces")).unwrap();
    let (subject, distance) = nearest(&lab, "r", "probe.png");
    assert!(subject == swept.0 && (distance - swept.1.parse::<f32>().unwrap()).abs() < 2e-4, "{distance} {swept:?}");
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&lab.path("r").metadata().unwrap()) & 0o777, 0o600);
}

#[test]
fn subjects_come_and_go_and_enrolments_at_once_lose_nothing() {
    let lab = fitted();
    let enrol = |subject| lab.command(&format!("enrol r n{subject} new/{subject}.png")).spawn().unwrap();
    for mut process in (5..=12).map(enrol).collect_vec() {
        assert!(process.wait().unwrap().success());
    }
    assert!((5..=12).all(|subject| nearest(&lab, "r", &format!("new/{subject}.png")) == (format!("n{subject}"), 0.0)));
    lab.ok("enrol r n5 --remove").prints(&["11 subjects with 15 images"]);
    assert_ne!(nearest(&lab, "r", "new/5.png").0, "n5");
    lab.xp("enrol r n5 --remove").exits(2).says(&["no subject `n5`"]);
    lab.xp("enrol r new/5.png new/6.png").exits(2).says(&["FILE SUBJECT IMAGE"]);
    lab.xp("fit gone.toml -o r").exits(2).says(&["--force"]);
    lab.xp("fit gone.toml -o gone.toml --force").exits(2).says(&["no recognizer"]);
    lab.xp("fit gone.toml -o other --set extractor=pixels").exits(2).says(&["the faces themselves"]);
}

#[test]
fn a_damaged_or_newer_file_is_refused_and_left_alone() {
    let lab = fitted();
    let whole = fs::read(lab.path("r")).unwrap();
    let changed = |place: usize| [&whole[..place], &[whole[place] ^ 2], &whole[place + 1..]].concat();
    for (bytes, cause) in [
        (whole[..whole.len() / 2].to_vec(), "truncated or damaged"),
        (changed(whole.len() / 2), "truncated or damaged"),
        (changed("perifuse recognizer\n".len()), "later version"),
        (changed(0), "not a saved recognizer"),
    ] {
        lab.write("r", &bytes);
        lab.xp("identify r new/5.png").exits(1).says(&["cannot use r", cause]);
        lab.xp("enrol r n new/5.png").exits(1).says(&[cause]);
        assert!(fs::read(lab.path("r")).unwrap() == bytes);
    }
}

/// The file is what [`fitted`] wrote in format 1. It must never be written again.
#[test]
fn format_1_opens_whole() {
    let lab = fitted();
    fs::copy(repository().join("crates/xp/tests/recognizer-1.bin"), lab.path("old")).unwrap();
    let [old, new] = ["old", "r"].map(|file| nearest(&lab, file, "faces/s3/4.png"));
    assert!(old.0 == "s3" && (old.1 - new.1).abs() < 1e-3, "{old:?} {new:?}");
    lab.ok("enrol old n new/5.png").prints(&["5 subjects with 9 images"]);
    lab.ok("identify old new/5.png").prints(&["new/5.png: n"]);
}
