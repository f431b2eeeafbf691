use std::fs;

use crate::files::with_manifest;
use crate::{FOLDER, Lab, SMALL, face};

#[test]
fn reproduce_works_in_an_empty_folder_and_verify_notices_any_changed_number() {
    let (lab, options) = (Lab::new(), "--set dataset=synthetic --set subjects=8 --out o");
    lab.ok(&format!("reproduce {options}"))
        .prints(&["Table I:", "Table II:", "(93.6, ", "SYNTHETIC", "a probe"])
        .says(&["63 computed"]);
    assert!(
        lab.read("o/README.md").contains("(paper/figure4.svg)") && lab.read("o/paper/table2.csv").contains("synthetic")
    );
    for file in ["README.md", "paper/figure4.svg", "paper/verdicts.svg", "paper/table1.tex"] {
        let text = lab.read(&format!("o/{file}"));
        assert!(!text.contains("MUCT") && text.contains("Run with dataset=synthetic, subjects=8."), "{file}");
    }
    lab.ok(&format!("verify {options}"));
    for (file, from, to) in
        [("paper/runs.csv", ",40,", ",41,"), ("paper/table2.csv", "93.6", "93.7"), ("README.md", "93.6", "93.7")]
    {
        let (file, clean) = (format!("o/{file}"), lab.read(&format!("o/{file}")));
        lab.write(&file, clean.replacen(from, to, 1));
        lab.xp(&format!("verify {options}")).exits(1).prints(&[file.rsplit('/').next().unwrap()]);
        lab.write(&file, clean);
    }
}

#[test]
fn nothing_stands_in_for_muct() {
    let lab = Lab::with_spec("[base]\nimages = 10\n");
    lab.xp("run s.toml").exits(1).says(&["xp fetch muct"]);
    lab.xp("verify").exits(1);
    lab.xp("reproduce").exits(1).says(&["Milborrow", "cannot download", "XP_MIRROR"]);
    assert!(!lab.has("results"));
}

#[test]
fn report_redraws_without_the_data_and_computes_nothing() {
    let lab = Lab::with_spec(&format!("{FOLDER}divisions = [2, 3]\n")).faces();
    lab.ok("run s.toml --scores bob");
    let (before, id) = (lab.results("results/s"), &lab.column("results/s/runs.csv", "run")[0]);
    fs::remove_dir_all(lab.path("faces")).unwrap();
    fs::remove_file(lab.path("results/s/summary.png")).unwrap();
    lab.ok("report results/s");
    assert_eq!(before, lab.results("results/s"));
    assert_eq!(lab.rows(&format!("results/s/scores/{id}.csv")).len(), 8 * 4);
    lab.write("s.toml", format!("{FOLDER}divisions = [2, 4]\n"));
    lab.xp("report s.toml").exits(1).says(&["divisions=4", "xp run"]);
}

#[test]
fn compare_names_what_differs() {
    let lab = Lab::with_spec(SMALL);
    ["a", "b", "c --set method=periocular"].iter().for_each(|out| drop(lab.ok(&format!("run s.toml --out {out}"))));
    lab.ok("compare a/s b/s").prints(&["the same"]);
    lab.xp("compare a/s c/s").exits(1).prints(&["method ffo2 -> periocular", "eer "]);
}

#[test]
fn what_is_exported_gives_the_same_results_again() {
    let lab = Lab::with_spec(&format!(
        "{SMALL}crop = \"aligned\"\nperiocular.divisions = 2\npca.components = 20\ncca.ridge = 1\nmetric = \"cosine\"\nunseen = true\nenrol = 2\nmatch.across = \"camera\"\n"
    ));
    let direct = lab.matches("s.toml");
    for what in ["crops", "features", "fused"] {
        lab.ok(&format!("export s.toml {what}"));
        assert_eq!(lab.matches(&format!("results/s/export/{what}/{what}.toml")), direct, "{what}");
        assert_eq!(lab.read(&format!("results/s/export/{what}/.gitignore")), "*\n");
    }
    lab.ok("run results/s/export/fused/fused.toml").prints(&["SYNTHETIC"]);
}

#[test]
fn identify_names_the_enrolled_and_not_strangers() {
    let lab = Lab::with_spec(&FOLDER.replace("train = 2", "train = 4\nextractor = \"pixels\"\nmethod = \"face\""));
    for (subject, shot) in itertools::iproduct!(1..=30, 1..=4) {
        face(subject, shot).save(lab.path(&format!("faces/s{subject}/{shot}.png"))).unwrap();
    }
    face(12, 9).save(lab.path("new.png")).unwrap();
    face(99, 1).save(lab.path("stranger.png")).unwrap();
    lab.ok("identify s.toml new.png stranger.png")
        .prints(&["new.png: s12\n  1. s12  distance ", "stranger.png: unknown"]);
    lab.ok("identify s.toml stranger.png --threshold none").prints(&["stranger.png: s"]);
    lab.ok("identify s.toml stranger.png --threshold paper").prints(&["unknown"]);
    lab.ok("identify s.toml --evaluate --set train=3 --set strangers=5")
        .prints(&["25 named rightly", "5 probes of strangers"]);
    lab.xp("identify s.toml absent.png s.toml").exits(1).says(&["absent.png"]);
    lab.xp("identify s.toml new.png --set divisions=[2,3] --set extractor=lbp").exits(2).says(&["`divisions`"]);
}

#[test]
fn identify_asks_for_the_eyes_that_an_aligned_crop_needs() {
    let lab = with_manifest();
    face(2, 9).save(lab.path("new.png")).unwrap();
    lab.xp("identify s.toml new.png").exits(1).says(&["cannot find the eyes", "--eyes"]);
    lab.ok("identify s.toml new.png --eyes 11.5,16,28.25,11 --threshold none").prints(&["new.png: 007"]);
    lab.ok("identify s.toml m.csv --threshold none").prints(&["faces/s4/1.png: 009"]);
}

#[test]
fn inspect_draws_where_git_does_not_look() {
    let lab = Lab::with_spec(&format!("{SMALL}extractor = \"wd-lbp+gabor\"\n"));
    lab.ok("inspect s.toml --sample synthetic-003-1b");
    assert!(
        ["stages", "crops", "misses"]
            .iter()
            .all(|name| image::open(lab.path(&format!("results/s/inspect/{name}.png"))).is_ok())
    );
    assert_eq!(lab.read("results/s/inspect/.gitignore"), "*\n");
}

#[test]
fn init_writes_a_spec_that_runs_and_never_replaces_one() {
    let lab = with_manifest();
    lab.ok("init m.csv specs/mine.toml");
    lab.ok("run specs/mine.toml").says(&["10 computed"]);
    lab.xp("init faces s.toml").exits(2).says(&["exists already"]);
    lab.ok("completions bash").prints(&["--dry-run"]);
}
