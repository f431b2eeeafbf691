//! Protocol folders of Bob.

use itertools::Itertools;

use crate::{Lab, face};

const SPEC: &str = "[base]\ndataset = \"protocol\"\nfiles.root = \"faces\"\nmethod = \"face\"\nextractor = \"pixels\"\nface.size = \"48x40\"\n";

/// Subjects 1 to 3 train, 4 to 6 develop and 7 to 9 are evaluated. Each enrols two images as one template.
pub fn with_protocol(spec: &str) -> Lab {
    let lab = Lab::with_spec(spec);
    for (subject, shot) in (1..=9).cartesian_product(1..=4) {
        face(subject, shot).save(lab.path(&format!("faces/s{subject}/{shot}.png"))).unwrap();
    }
    let training = (1..=3).cartesian_product(1..=4).map(|(subject, shot)| format!("s{subject}/{shot},{subject}\n"));
    lab.write("protocol/train/for_background_model.csv", format!("path,subject_id\n{}", training.collect::<String>()));
    for (group, first) in [("dev", 4), ("eval", 7)] {
        for (list, shots) in [("enrolling", [1, 2]), ("probing", [3, 4])] {
            let row = |(subject, shot)| {
                format!("s{subject}/{shot},{subject},{},{shot}\n", if shot < 3 { subject } else { 10 * subject + shot })
            };
            let rows = (first..first + 3).cartesian_product(shots).map(row).join("");
            lab.write(&format!("protocol/{group}/for_{list}.csv"), format!("PATH,subject_id,template_id,shot\n{rows}"));
        }
    }
    lab
}

#[test]
fn a_protocol_folder_is_read_as_it_is_with_nearest_or_mean_templates() {
    let lab = with_protocol(&format!("{SPEC}pca.components = \"none\"\ntemplates = [\"nearest\", \"mean\"]\n"));
    lab.ok("run s.toml --dry-run").prints(&["12 training, 6 gallery, 6 probes; for development, 6 gallery, 6 probes"]);
    lab.ok("run s.toml --scores bob");
    let pixels = |shot| ndarray::Array1::from_iter(face(7, shot).into_raw().into_iter().map(f64::from));
    let to = |template: ndarray::Array1<f64>| (template - pixels(3)).pow2().sum().sqrt();
    let expected = [to(pixels(1)).min(to(pixels(2))), to((pixels(1) + pixels(2)) / 2.0)];
    for (id, expected) in lab.column("results/s/runs.csv", "run").iter().zip_eq(expected) {
        let best = &lab.rows(&format!("results/s/scores/{id}-eval.csv"))[0];
        assert_eq!([&best["probe_key"], &best["bio_ref_subject_id"], &best["probe_shot"]], ["s7/3", "7", "3"]);
        assert!((best["score"].parse::<f64>().unwrap() + expected).abs() < 1e-3, "{best:?} {expected}");
    }
    std::fs::remove_dir_all(lab.path("protocol")).unwrap();
    lab.ok("report s.toml").prints(&["HTER"]);
}

#[test]
fn only_listed_comparisons_are_made_and_a_bad_row_is_named() {
    let lab = with_protocol(SPEC);
    lab.write("protocol/eval/for_matching.csv", "enroll_template_id,probe_template_id\n7,73\n8,73\n8,84\n9,84\n");
    lab.ok("run s.toml --scores bob");
    let id = &lab.column("results/s/runs.csv", "run")[0];
    let [dev, eval] = ["dev", "eval"].map(|side| lab.rows(&format!("results/s/scores/{id}-{side}.csv")));
    let made =
        eval.iter().map(|row| format!("{} {}", row["probe_key"], row["bio_ref_subject_id"])).sorted().collect_vec();
    assert_eq!((dev.len(), made.join(", ").as_str()), (18, "s7/3 7, s7/3 8, s8/4 8, s8/4 9"));
    lab.write("protocol/dev/for_probing.csv", "path,subject_id\ns4/3,4\ns5/3,\n");
    lab.xp("run s.toml").exits(1).says(&["for_probing.csv:3", "subject_id"]);
}

#[test]
fn background_subjects_are_neither_strangers_nor_evaluated() {
    let lab = with_protocol(SPEC);
    lab.ok("run s.toml --set strangers=1 --out o");
    assert_eq!(["probes", "stranger_probes"].map(|name| lab.numbers("o/s/runs.csv", name)[0]), [4.0, 2.0]);
    lab.xp("run s.toml --set split=random --set train=2").exits(2).says(&["training subjects"]);
    lab.xp("run s.toml --set subjects=4").exits(2).says(&["cannot be a count", "every list"]);
}

#[test]
fn exported_eyes_keep_the_protocol() {
    let lab = with_protocol(SPEC);
    for list in
        ["train/for_background_model", "dev/for_enrolling", "dev/for_probing", "eval/for_enrolling", "eval/for_probing"]
    {
        let (path, headings) = (format!("protocol/{list}.csv"), "reye_x,reye_y,leye_x,leye_y");
        let eyes = [headings].into_iter().chain(std::iter::repeat("12,18,28,18"));
        lab.write(&path, lab.read(&path).lines().zip(eyes).map(|(line, eyes)| format!("{line},{eyes}\n")).join(""));
    }
    lab.ok("export s.toml eyes").prints(&["`files.root = \"none\"`, `dev = \"given\"`"]);
    lab.ok("run s.toml --out a");
    lab.ok("run s.toml --out b --set dataset=results/s/export/eyes/eyes.csv --set files.root=none --set dev=given");
    let [own, exported] = ["a", "b"].map(|out| lab.column(&format!("{out}/s/predictions.csv"), "distance"));
    assert!(own.len() == 6 && own == exported);
}
