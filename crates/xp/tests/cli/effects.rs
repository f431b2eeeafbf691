//! What a user sets, or plainly means, takes effect or is refused.

use itertools::Itertools;

use crate::files::{manifest, with_manifest};
use crate::{FOLDER, Lab, SMALL, everyone, face};

#[test]
fn a_value_that_is_tried_and_would_change_nothing_is_refused() {
    for (spec, arguments, cause) in [
        ("wd-lbp.divisions = 4", "--set divisions=3", "the spec's `wd-lbp.divisions`"),
        (
            "face.lbp.grid = \"even\"\nextractor = [\"lbp\", \"wd-lbp\"]\nmethod = \"face\"",
            "--set face.grid=floor",
            "`face.lbp.grid`",
        ),
        (
            "face.divisions = 2\nperiocular.divisions = 2\n[[sweep]]\ndivisions = [3, 4]",
            "",
            "s.toml:9: `divisions` has no effect",
        ),
        (
            "wd-lbp.divisions = 2\n[[sweep]]\nlabel = \"three\"\ndivisions = 3",
            "",
            "s.toml:9: `divisions` has no effect",
        ),
        ("wd-lbp.divisions = 2\n[readings]\ndivisions = [3, 4]", "", "`divisions` has no effect"),
        ("seed = [1, 2, 3]", "", "`seed` applies to none"),
        ("", "--set gabor.scales=2", "`gabor.scales` applies to none"),
        ("", "--set divisions=2 --set Divisions=3", "set twice"),
    ] {
        Lab::with_spec(&format!("{SMALL}{spec}\n")).xp(&format!("run s.toml {arguments}")).exits(2).says(&[cause]);
    }
}

#[test]
fn a_value_that_reaches_some_views_is_run_and_the_results_say_which_it_missed() {
    let lab = Lab::with_spec(&format!("{SMALL}periocular.divisions = 2\n[[sweep]]\ndivisions = [2, 3]\n"));
    lab.ok("run s.toml --out o --set divisions=4");
    assert!(lab.read("o/s/README.md").contains("`periocular.divisions` = 2 still holds"));
    // Fixing what a sweep varies is what `--set` is for.
    lab.ok("run s.toml --dry-run --set extractor=gabor").prints(&["1 run"]);
    lab.ok("run s.toml --dry-run --set face.divisions=5").prints(&["1 run"]);
}

fn with_column(heading: &str, cell: impl Fn(usize) -> String) -> String {
    let cells = [heading.to_owned()].into_iter().chain((0..).map(cell));
    manifest().lines().zip(cells).map(|(line, cell)| format!("{line},{cell}")).join("\n")
}

#[test]
fn strangers_without_probes_are_refused() {
    let lab = with_manifest();
    lab.write("m.csv", with_column("role", |row| if row % 4 == 0 && row < 8 { "probe" } else { "train" }.into()));
    lab.xp("run s.toml --set strangers=2").exits(2).says(&["no probe has a gallery image", "`strangers`"]);
    lab.xp("run s.toml --set strangers=1 --set probe.where=subject=006").exits(2).says(&["`strangers`", "(007)"]);
}

#[test]
fn an_unused_row_never_trains() {
    let lab = with_manifest();
    lab.write("m.csv", with_column("role", |row| ["train", "train", "probe", "unused"][row % 4].into()));
    lab.ok("run s.toml --dry-run --set unseen=true").prints(&["6 training, 4 gallery, 2 probes"]);
}

#[test]
fn a_column_that_holds_the_split_is_not_ignored() {
    let lab = with_manifest();
    for (heading, values) in [
        ("set", ["Test", "Train"]),
        ("x", ["query", "gallery"]),
        ("usage", ["PublicTest", "Training"]),
        ("istrain", ["False", "True"]),
        ("is_test", ["1", "0"]),
        ("split", ["b", "a"]),
    ] {
        lab.write("m.csv", with_column(heading, |row| values[usize::from(row % 4 > 0)].into()));
        lab.xp("run s.toml").exits(2).says(&[&format!("`{heading}` holds a split"), "`role`"]);
        lab.xp("init m.csv").exits(2);
        lab.ok("run s.toml --dry-run --set split=first");
    }
    lab.ok("run s.toml --dry-run --set probe.where=split=a");
    for (heading, values) in [("test_session", ["1", "2"]), ("valid", ["yes", "no"]), ("scene", ["train", "bus"])] {
        lab.write("m.csv", with_column(heading, |row| values[row % 2].into()));
        lab.ok("run s.toml --dry-run");
    }
}

#[test]
fn columns_that_hold_the_eyes_are_not_ignored() {
    let lab = with_manifest();
    let write = |heading: &str, cells: &str| {
        let rows = everyone().map(|(subject, shot)| format!("{subject},faces/s{subject}/{shot}.png,{cells}\n"));
        lab.write("m.csv", format!("subject,path,{heading}\n{}", rows.collect::<String>()));
    };
    for (heading, cells) in [
        ("x1,y1,x2,y2", "11,16,28,15"),
        ("a,b,c,d", "28,11,16,15"),
        ("lx,ly,lc,rx,ry,rc", "11,16,0.9,28,15,0.8"),
        ("left,right", "\"(11, 16)\",\"(28, 15)\""),
    ] {
        write(heading, cells);
        // The detector failed on one photo.
        lab.write("m.csv", lab.read("m.csv").replacen("s2/1.png,11", "s2/1.png,NA", 1));
        lab.xp("run s.toml").exits(2).says(&["hold two eyes", "left_eye_x"]);
        lab.ok("run s.toml --dry-run --set crop=none");
    }
    for (heading, cells) in [
        ("x1,y1,x2,y2", "5,9,35,44"),
        ("x,y,w,h", "5,30,30,31"),
        ("session,camera,age,lamp", "1,2,35,2"),
        ("age,month,year,day", "30,11,2020,14"),
    ] {
        write(heading, cells);
        lab.ok("run s.toml --dry-run");
    }
}

#[test]
fn the_parts_of_a_split_are_not_taken_for_people() {
    for parts in [["train", "test"], ["Gallery", "Probes"], ["TrainingSet", "holdout"]] {
        let lab = Lab::with_spec(FOLDER);
        for (subject, shot) in everyone() {
            face(subject, shot)
                .save(lab.path(&format!("faces/{}/{subject}.{shot}.png", parts[shot as usize % 2])))
                .unwrap();
        }
        lab.xp("run s.toml").exits(1).says(&["parts of a split", "files.pattern"]);
    }
}

#[cfg(unix)]
#[test]
fn a_dangling_link_is_refused() {
    for link in ["faces/s5", "faces/s1/5.png", "faces/s1/more"] {
        let lab = Lab::with_spec(FOLDER).faces();
        std::os::unix::fs::symlink("unmounted/disk", lab.path(link)).unwrap();
        lab.xp("run s.toml").exits(1).says(&[link, "unmounted/disk"]);
    }
}

#[test]
fn a_merge_refuses_a_folder_that_adds_nothing() {
    let lab = Lab::with_spec(SMALL);
    lab.ok("run s.toml --shard 1/1");
    lab.ok("run s.toml --out foreign --set divisions=2");
    lab.xp("merge s.toml foreign").exits(1).says(&["foreign/s holds no run of this spec"]);
}

#[test]
fn identify_refuses_options_that_do_not_apply() {
    let lab = Lab::with_spec(FOLDER).faces();
    lab.xp("identify s.toml faces/s1/1.png --eyes 11,16,28,15").exits(2).says(&["--eyes"]);
    lab.xp("identify s.toml faces/s1/1.png --threshold none --false-match-rate 5")
        .exits(2)
        .says(&["--false-match-rate"]);
}
