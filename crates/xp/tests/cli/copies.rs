//! Samples that show the same thing twice.

use itertools::Itertools;
use ndarray::Array2;
use ndarray_npy::write_npy;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::features::{two_views, values};
use crate::files::{manifest, with_manifest};
use crate::{FOLDER, Lab, everyone, face};

#[test]
fn a_copy_counts_once_in_any_format_and_wherever_it_falls() {
    let lab = Lab::with_spec(FOLDER).faces();
    let clean = lab.matches("s.toml");
    for (shot, copy) in [(1, "1 - Copy.png"), (1, "5.bmp"), (2, "2b.webp"), (4, "9.tif")] {
        let path = lab.path(&format!("faces/s1/{copy}"));
        face(1, shot).save(&path).unwrap();
        assert_eq!(lab.matches("s.toml"), clean, "{copy}");
        assert_eq!(lab.matches("s.toml --set images=4"), clean, "{copy}");
        lab.ok("run s.toml --dry-run").prints(&["16 images"]).says(&["count once", copy]);
        std::fs::remove_file(path).unwrap();
    }
}

#[test]
fn images_that_only_begin_alike_are_no_copies() {
    let lab = Lab::with_spec(FOLDER).faces();
    let mut almost = face(1, 1);
    almost[(39, 47)][0] ^= 1;
    almost.save(lab.path("faces/s1/5.png")).unwrap();
    lab.ok("run s.toml --dry-run").prints(&["17 images"]);
}

#[test]
fn one_sample_under_two_subjects_is_refused_unless_it_shows_two_faces() {
    let lab = with_manifest();
    face(1, 1).save(lab.path("copy.bmp")).unwrap();
    lab.write("m.csv", manifest().replace("faces/s2/1.png", "copy.bmp"));
    lab.xp("run s.toml").exits(1).says(&["m.csv:6: copy.bmp of subject 007", "faces/s1/1.png of subject 006"]);
    lab.write("m.csv", manifest().replace("faces/s2/1.png,11.5,16,28.25,11", "copy.bmp,11,40,28,40"));
    lab.ok("run s.toml --dry-run").prints(&["16 images"]);
}

#[test]
fn a_copy_of_an_enrolled_image_never_stays_as_a_probe() {
    let lab = with_manifest();
    let roles = ["role"].into_iter().chain(["probe", "train", "train", "probe"].into_iter().cycle());
    lab.write("m.csv", manifest().lines().zip(roles).map(|(line, role)| format!("{line},{role}")).join("\n"));
    face(1, 2).save(lab.path("faces/s1/1.png")).unwrap();
    lab.ok("run s.toml --dry-run").prints(&["8 training, 8 gallery, 7 probes"]);
}

#[test]
fn a_subject_whose_only_probe_was_a_copy_is_still_enrolled() {
    let lab = Lab::with_spec(FOLDER).faces();
    face(1, 1).save(lab.path("faces/s1/4.png")).unwrap();
    lab.ok("run s.toml --set train=3 --dry-run")
        .prints(&["12 gallery, 3 probes"])
        .says(&["no image left to probe: s1"]);
}

#[test]
fn rows_are_copies_only_if_every_view_agrees() {
    let lab = two_views();
    let repeat = |file: &str, seed, width, from: usize, to: usize| {
        let mut values = values(seed, width);
        let row = values.row(from).to_owned();
        values.row_mut(to).assign(&row);
        write_npy(lab.path(file), &values).unwrap();
    };
    repeat("a.npy", 0, 6, 0, 4);
    lab.ok("run s.toml --dry-run").prints(&["24 training, 24 gallery, 24 probes"]);
    repeat("b.npy", 1, 6, 0, 4);
    lab.xp("run s.toml").exits(1).says(&["s2_0.png of subject s2 has the same content as s1_0.png"]);
    repeat("a.npy", 0, 6, 0, 3);
    repeat("b.npy", 1, 6, 0, 3);
    lab.ok("run s.toml --dry-run").prints(&["47 images", "23 probes"]);

    // In a wide view, two equal training rows would draw the probes of everyone.
    write_npy(lab.path("b.npy"), &values(1, 200)).unwrap();
    repeat("a.npy", 0, 200, 0, 1);
    lab.ok("run s.toml").says(&["left out of training and the gallery: s1_1.png"]);
    assert_eq!(lab.column("results/s/runs.csv", "correct"), ["24"]);
}

#[test]
fn rows_of_a_coarse_view_may_agree_by_chance() {
    let lab = two_views();
    let coarse = values(0, 3).mapv(|value| (value / 2.0).round());
    assert!(!coarse.rows().into_iter().map(|row| format!("{row}")).all_unique());
    write_npy(lab.path("a.npy"), &coarse).unwrap();
    lab.ok("run s.toml --set method=face --dry-run").prints(&["48 images"]);
}

#[test]
fn a_probe_that_shares_one_of_its_two_crops_with_the_gallery_is_refused() {
    let lab = Lab::with_spec(&FOLDER.replace("\"faces\"", "\"m.csv\"")).faces();
    let row = |(subject, shot): (u64, u64)| {
        format!("s{subject},faces/s{subject}/{shot}.png,faces/s{subject}/{}.png\n", shot % 2 + 1)
    };
    lab.write("m.csv", format!("subject,face,periocular\n{}", everyone().map(row).join("")));
    lab.xp("run s.toml")
        .exits(1)
        .says(&["m.csv:4: the probe faces/s1/3.png has an image with the same content as faces/s1/1.png"]);
}

#[test]
fn training_images_with_nearly_the_same_features_are_refused_where_they_would_draw_most_probes() {
    let lab = Lab::with_spec(FOLDER).faces();
    let mut brighter = face(1, 1);
    brighter.iter_mut().for_each(|level| *level += 5);
    brighter.save(lab.path("faces/s1/2.png")).unwrap();
    for line in ["run s.toml", "identify s.toml faces/s2/3.png", "run s.toml --set method=face --set pca.whiten=true"] {
        lab.xp(line).exits(1).says(&["s1/1.png and s1/2.png have nearly the same features"]);
    }
    for settings in ["method=face", "pca.components=3", "cca.ridge=1", "metric=cosine"] {
        lab.ok(&format!("run s.toml --set {settings}"));
    }
}

#[test]
fn a_subject_who_draws_the_probes_of_others_is_reported() {
    let lab = Lab::with_spec("[base]\ndataset = \"m.csv\"\ntrain = 2\nface.features = \"a.npy\"\nmethod = \"face\"\n");
    let mut random = Pcg64Mcg::seed_from_u64(0);
    let mut values = Array2::from_shape_simple_fn((96, 30), || random.random_range(-1.0..1.0));
    lab.write("m.csv", format!("subject\n{}", (0..96).map(|row| row / 4).join("\n")));
    write_npy(lab.path("a.npy"), &values).unwrap();
    assert!(!lab.ok("run s.toml").stderr.contains("wrongly the nearest"));
    // An embedding that failed lies in the middle of everyone.
    [0, 6, 10].into_iter().for_each(|row| values.row_mut(row).fill(0.0));
    write_npy(lab.path("a.npy"), &values).unwrap();
    lab.ok("run s.toml").says(&["all zeros", "row 1, row 7, row 11", "subject 0 is wrongly the nearest"]);
}
