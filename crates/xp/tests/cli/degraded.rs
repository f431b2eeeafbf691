//! Degraded probes, and training on degraded copies.

use itertools::Itertools;

use crate::{FOLDER, Lab, SMALL};

const ALL: [&str; 7] = ["mask=0.5", "sunglasses=1", "blur=0.1", "resolution=6", "noise=30", "jpeg=5", "eyes=0.1"];

#[test]
fn each_degradation_changes_the_probes_alone_on_photos_and_on_crops() {
    for lab in [Lab::with_spec(SMALL), Lab::with_spec(FOLDER).faces()] {
        let crops = |setting: &str| {
            lab.ok(&format!("export s.toml crops --out o --set degrade.{setting}"));
            lab.results("o/s/export/crops/face").into_values().collect_vec()
        };
        let clean = crops("mask=0");
        let probes = lab.column("o/s/export/crops/labels.csv", "role").iter().map(|role| role == "probe").collect_vec();
        for setting in ALL {
            assert_eq!(
                crops(setting).iter().zip(&clean).map(|(own, clean)| own != clean).collect_vec(),
                probes,
                "{setting}"
            );
        }
    }
}

#[test]
fn a_sweep_fits_once_and_gives_what_single_runs_give() {
    let lab = Lab::with_spec(SMALL);
    lab.ok("run s.toml --out o --set degrade.noise=[0,20,60] --jobs 1");
    let stages = lab.rows("o/s/timings.csv");
    assert_eq!(stages.iter().filter(|row| row["stage"].contains("fit")).map(|row| &row["items"]).collect_vec(), ["1"]);
    assert_eq!(stages.iter().filter(|row| row["stage"] == "matching").map(|row| &row["items"]).collect_vec(), ["3"]);
    let together = lab
        .rows("o/s/predictions.csv")
        .into_iter()
        .map(|row| (row["predicted"].clone(), row["distance"].clone()))
        .collect_vec();
    assert_eq!(together, [0, 20, 60].map(|noise| lab.matches(&format!("s.toml --set degrade.noise={noise}"))).concat());

    let masked = |rest: &str| lab.matches(&format!("s.toml --set degrade.mask=0.5 {rest}"));
    assert!([masked(""), masked("--set seed=1"), masked("--set degrade.gallery=true")].iter().all_unique());
    lab.ok("inspect s.toml --set degrade.mask=0.5");
}

#[test]
fn conditions_repeat_every_sweep_and_give_each_panel_its_own_levels() {
    let conditions = "[[condition]]\nlabel = \"noise\"\ndegrade.noise = [0, 80]\n[[condition]]\nlabel = \"mask\"\ndegrade.mask = [0, 0.75]\n";
    let outputs = "[[table]]\nname = \"t\"\nrows = [\"condition\", \"level\"]\ncolumns = \"method\"\n\
        [[chart]]\nname = \"c\"\nx = \"level\"\nseries = \"method\"\npanels = \"condition\"\n";
    let lab = Lab::with_spec(&format!("{SMALL}method = [\"face\", \"periocular\"]\n{conditions}{outputs}"));
    lab.ok("run s.toml").says(&["6 computed"]);
    assert_eq!(lab.column("results/s/t.csv", "level"), ["0", "80", "0", "0.75"]);
    let face = lab.numbers("results/s/t.csv", "face");
    assert!(face[0] == face[2] && face[1] < face[0] && face[3] < face[0], "{face:?}");
    assert!([">80<", ">0.75<"].iter().all(|tick| lab.read("results/s/c.svg").contains(tick)));
}

#[test]
fn coarse_copies_teach_the_projection_and_need_one() {
    let lab = Lab::with_spec(
        "extends = \"best\"\n[base]\ndataset = \"synthetic\"\nsubjects = 12\ndegrade.resolution = 10\naugment.resolution = [0, 10]\n",
    );
    lab.ok("run s.toml");
    let eers = lab.numbers("results/s/runs.csv", "eer");
    assert!(eers[1] < eers[0], "{eers:?}");
    Lab::with_spec(&format!("{SMALL}augment.blur = 0.1\n")).xp("run s.toml").exits(2).says(&["needs a `projection`"]);
    Lab::with_spec(SMALL).xp("run s.toml --set degrade.gallery=true").exits(2).says(&["applies to none"]);
    crate::development::lab("degrade.blur = 0.1\n").xp("run s.toml").exits(2).says(&["cannot reach `features`"]);
}
