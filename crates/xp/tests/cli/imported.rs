//! Another matcher's scores as a view.

use itertools::Itertools;

use crate::{FOLDER, Lab, SMALL, everyone};

const MEASURES: [&str; 7] = ["probes", "rank1", "rank5", "eer", "eer_high", "fnmr_1", "dir_10"];

/// With `face.csv` and `periocular.csv`, which xp itself has written.
fn with_scores() -> Lab {
    let base = SMALL.replace("subjects = 8", "subjects = 14\nstrangers = 3");
    let lab =
        Lab::with_spec(&format!("{base}method = [\"face\", \"periocular\", \"score\"]\nscore.cohort = \"gallery\"\n"));
    lab.ok("run s.toml --scores bob");
    for (view, id) in ["face", "periocular"].iter().zip(lab.column("results/s/runs.csv", "run")) {
        lab.write(&format!("{view}.csv"), lab.read(&format!("results/s/scores/{id}.csv")));
    }
    lab.write(
        "i.toml",
        format!("{base}views = \"a+b\"\na.scores = \"face.csv\"\nb.scores = \"periocular.csv\"\nmethod = \"score\"\n"),
    );
    lab
}

/// A score file with each row changed.
fn edited(text: &str, edit: impl Fn(&mut Vec<String>)) -> String {
    let row = |line: &str| {
        let mut cells = line.split(',').map(String::from).collect_vec();
        edit(&mut cells);
        cells.join(",")
    };
    text.lines().take(1).map(String::from).chain(text.lines().skip(1).map(row)).join("\n")
}

#[test]
fn exported_scores_come_back_with_the_same_measures_in_every_kind_of_output() {
    let lab = with_scores();
    let charts = ["cmc", "roc", "det", "scores"]
        .map(|kind| format!("[[chart]]\nname = \"{kind}\"\nkind = \"{kind}\"\nseries = \"method\"\n"));
    let claim =
        "[[claim]]\ntext = \"t\"\nbetter = { method = \"score\" }\nworse = { method = \"b\" }\nmeasure = \"eer\"\n";
    let table = "[[table]]\nname = \"t\"\nrows = \"method\"\ncolumns = \"probe.camera\"\nintervals = true\n";
    lab.write(
        "all.toml",
        format!("extends = \"i.toml\"\n[base]\nmethod = [\"a\", \"b\", \"score\"]\n{}{claim}{table}", charts.concat()),
    );
    lab.ok("run all.toml");
    for measure in MEASURES {
        let [ours, theirs] = ["s", "all"].map(|name| lab.column(&format!("results/{name}/runs.csv"), measure));
        assert!(ours[..2] == theirs[..2] && !theirs[2].is_empty(), "{measure}");
    }
    assert_eq!(lab.column("results/all/runs.csv", "rank1_theta"), [""; 3]);
    assert!(
        !lab.read("results/all/claims.csv").contains("not measured")
            && !lab.read("results/all/det.svg").contains("not shown")
    );
}

#[test]
fn fusion_does_not_depend_on_a_matchers_units_or_on_other_probes() {
    let lab = with_scores();
    let (clean, text) = (lab.matches("i.toml"), lab.read("face.csv"));
    lab.write(
        "face.csv",
        edited(&text, |cells| cells[5] = (cells[5].parse::<f64>().unwrap() * 1024.0 + 500.0).to_string()),
    );
    assert_eq!(lab.matches("i.toml"), clean);
    lab.write(
        "face.csv",
        edited(&text, |cells| {
            if cells[1] == "synthetic-000-2a" {
                cells[5] = cells[4].parse::<u8>().unwrap().to_string()
            }
        }),
    );
    let changed = lab.matches("i.toml");
    assert!(changed[0] != clean[0] && changed[1..] == clean[1..]);

    // With images too, a weight of zero leaves the other view's order.
    let predicted = |arguments| lab.matches(arguments).into_iter().map(|(subject, _)| subject).collect_vec();
    assert_eq!(predicted("i.toml --set views=b+face --set b.weight=0"), predicted("i.toml --set method=face"));
    lab.xp("run i.toml --set method=ffo2").exits(2).says(&["`a.scores`", "\"score\""]);
    lab.xp("run i.toml --set score.cohort=training").exits(2).says(&["`gallery`"]);
}

#[test]
fn what_is_wrong_with_a_score_file_is_named() {
    let lab = with_scores();
    let text = lab.read("face.csv");
    let refused = |bad: String, words: &[&str]| {
        lab.write("face.csv", bad);
        lab.xp("run i.toml").exits(1).says(words);
    };
    let without = text.lines().filter(|line| !line.contains("-003-2c,003,007,")).join("\n");
    refused(without, &["face.csv has no score for the probe synthetic-003-2c against subject 007"]);
    refused(format!("{text}x,synthetic-003-2c,003,007,007,5,2,c,no\n"), &["face.csv:772", "another score"]);
    refused(text.replace("-003-2c,003,", "-003-2c,004,"), &["synthetic-003-2c is of subject 004 here"]);
    refused(text.replace("synthetic-", "other-"), &["none of its probes"]);
    refused(text.replacen(",-", ",x", 1), &["face.csv:2: `score`"]);
    refused(text.replacen("score", "distance", 1), &["face.csv:1", "needs a header"]);
    lab.write("face.csv", text.replace(",-", ","));
    lab.ok("run i.toml").says(&["negate distances", "1 computed"]);
    lab.write("face.csv", &text);
    lab.ok("run i.toml").says(&["1 computed"]);
}

#[test]
fn scores_of_all_images_against_all_follow_the_split() {
    let lab = Lab::with_spec(&format!("{FOLDER}views = \"theirs\"\ntheirs.scores = \"all.csv\"\n")).faces();
    // A probe is most like itself, then like its own subject's second image, and like the next subject's first.
    let score = |(subject, shot), other| match other {
        _ if other == (subject, shot) => 9.0,
        _ if other == (subject, 2) => 2.5,
        _ if other == (subject % 4 + 1, 1) => 1.5,
        _ => 0.0,
    };
    let rows = everyone().cartesian_product(everyone().collect_vec()).map(|(a, b)| {
        format!(
            "{};C:\\data\\s{}\\{};s{1};s{3}/{4}.PNG;s{3}",
            score(a, b).to_string().replace('.', ","),
            a.0,
            a.1,
            b.0,
            b.1
        )
    });
    let header = "My matcher\r\n\r\nScore;Probe Key;probe_subject_id;bio_ref_template_id;bio_ref_subject_id\r\n";
    lab.write("all.csv", header.to_owned() + &rows.collect_vec().join("\r\n"));
    let nearest = |arguments| lab.matches(arguments).swap_remove(0);
    assert_eq!(nearest("s.toml"), ("s1".into(), "-2.50000".into()));
    assert_eq!(nearest("s.toml --set enrol=1"), ("s2".into(), "-1.50000".into()));
}

#[test]
fn a_probe_is_never_matched_with_itself_however_the_paths_are_written() {
    let lab =
        Lab::with_spec("[base]\ndataset = \"m.csv\"\ntrain = 2\nviews = \"theirs\"\ntheirs.scores = \"all.csv\"\n");
    let listed = everyone().map(|(subject, shot)| format!("s{subject},img/s{subject}/{shot}.png\n"));
    lab.write("m.csv", "subject,name\n".to_owned() + &listed.collect::<String>());
    let write = |template: fn((u64, u64)) -> String| {
        let rows = everyone().cartesian_product(everyone().collect_vec()).map(|(a, b)| {
            let score = if a == b { 9 } else { u8::from(b == (a.0 % 4 + 1, 1)) };
            format!("s{0}/{1}.png,s{0},{2},s{3},{score}\n", a.0, a.1, template(b), b.0)
        });
        let header = "probe_key,probe_subject_id,bio_ref_template_id,bio_ref_subject_id,score\n";
        lab.write("all.csv", header.to_owned() + &rows.collect::<String>());
    };
    write(|(subject, shot)| format!("s{subject}/{shot}.png"));
    assert_eq!(lab.matches("s.toml")[0], ("s2".into(), "-1.00000".into()));
    write(|(subject, shot)| format!("template-{subject}-{shot}"));
    lab.xp("run s.toml").exits(1).says(&["s1 has 4 templates, and only 2 images"]);
}

#[test]
fn scores_that_single_precision_cannot_tell_apart_are_refused() {
    let lab = with_scores();
    let shifted = |cells: &mut Vec<String>| cells[5] = (cells[5].parse::<f64>().unwrap() + 1e12).to_string();
    lab.write("face.csv", edited(&lab.read("face.csv"), shifted));
    lab.xp("run i.toml").exits(1).says(&["face.csv", "hardly differ"]);
}
