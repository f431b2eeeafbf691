//! Pairs in LFW's format.

use itertools::Itertools;

use crate::{Lab, Row, assert_near, face};

const SPEC: &str = "[base]\ndataset = \"faces\"\npairs = \"pairs.txt\"\nface.size = \"48x40\"\nperiocular.size = \"16x40\"\nextractor = \"lbp\"\nlbp.radii = 4\ndivisions = 8\nmetric = \"cosine\"\n";

/// Four folds of three subjects, as LFW lays them out. Each has the images 1, 2 and 4.
pub fn with_pairs(spec: &str) -> Lab {
    let (lab, mut text) = (Lab::with_spec(spec), "4\t6\n".to_owned());
    for (subject, shot) in (0..12).cartesian_product([1, 2, 4]) {
        face(subject, shot).save(lab.path(&format!("faces/P_{subject}/P_{subject}_{shot:04}.png"))).unwrap();
    }
    for first in [0, 3, 6, 9] {
        let own = || (first..first + 3).cartesian_product([2, 4]);
        text += &own().map(|(subject, shot)| format!("P_{subject}\t1\t{shot}\n")).join("");
        text +=
            &own().map(|(subject, shot)| format!("P_{subject}\t1\tP_{}\t{shot}\n", first + (subject + 1) % 3)).join("");
    }
    lab.write("pairs.txt", text);
    lab
}

#[test]
fn every_method_gives_an_accuracy_and_nothing_is_fitted_on_a_folds_own_subjects() {
    let sweep = "method = [\"face\", \"ffo1\", \"ffo2\", \"concat\", \"dca\", \"score\"]\nscore.rule = [\"sum\", \"logistic\", \"adaptive\"]\n";
    let lab = with_pairs(&format!("{SPEC}{sweep}"));
    lab.ok("run s.toml --out a").prints(&["Accuracy"]);
    for run in lab.rows("a/s/runs.csv") {
        let rows = lab.rows("a/s/predictions.csv").into_iter().filter(|row| row["run"] == run["run"]).collect_vec();
        let is_right = |row: &&Row| row["rejected"] == "0" && row["false_matches"] == "0";
        let folds =
            ndarray::Array1::from_iter(rows.chunks(12).map(|fold| fold.iter().filter(is_right).count() as f64 / 0.12));
        assert_near(&run["accuracy"], folds.mean().unwrap());
        assert_near(&run["accuracy_se"], folds.std(1.0) / 2.0);
        assert!(folds.len() == 4 && run["rank1"].is_empty());
        assert!(folds.mean().unwrap() > 80.0, "{} {}: {folds}", run["method"], run["score.rule"]);
        assert_eq!([&rows[1]["match"], &rows[1]["probe"]], ["P_0/P_0_0001.png", "P_0/P_0_0004.png"]);
    }
    // One image of the first fold changes. Its other pairs fare the same, and the folds that it serves do not.
    face(77, 0).save(lab.path("faces/P_2/P_2_0004.png")).unwrap();
    lab.ok("run s.toml --out b");
    let of_fold = |out: &str, fold: &str| {
        let rows = lab.rows(&format!("{out}/s/predictions.csv")).into_iter();
        rows.filter(|row| row["fold"] == fold && !row["probe"].ends_with("P_2_0004.png")).collect_vec()
    };
    assert_eq!(of_fold("a", "1"), of_fold("b", "1"));
    assert_ne!(of_fold("a", "2"), of_fold("b", "2"));
}

#[test]
fn a_file_as_people_save_it_gives_the_same_and_a_wrong_one_says_where() {
    let lab = with_pairs(SPEC);
    let (clean, expected) = (lab.read("pairs.txt"), lab.matches("s.toml"));
    for saved in [
        clean.replace('\t', " "),
        format!("\u{feff}My pairs\r\n\r\n{}", clean.replace('\t', ";").replace('\n', ";\r\n")),
    ] {
        lab.write("pairs.txt", saved);
        assert_eq!(lab.matches("s.toml"), expected);
    }
    for (from, to, words) in [
        ("P_0\t1\t4", "P_0\t1\t3", "pairs.txt:3: P_0 has no image 3"),
        ("P_1\t1\t2", "Q_1\t1\t2", "pairs.txt:4: the data set has no subject `Q_1`"),
        ("4\t6", "4\t5", "but has 48 pairs"),
        ("P_0\t1\t2", "P_0\t1\tP_1\t2", "pairs.txt:2: by the counts"),
    ] {
        lab.write("pairs.txt", clean.replacen(from, to, 1));
        lab.xp("run s.toml").exits(1).says(&[words]);
    }
    let first_fold = clean.lines().skip(1).take(12).join("\n");
    lab.write("pairs.txt", format!("2 6\n{first_fold}\n{first_fold}"));
    lab.xp("run s.toml").exits(2).says(&["subjects of fold 1 are in the other folds"]);
    lab.write("pairs.txt", format!("6\n{first_fold}"));
    lab.ok("run s.toml").says(&["single fold"]);
    assert!(!lab.column("results/s/runs.csv", "eer")[0].is_empty());
}

#[test]
fn runs_with_other_development_folds_are_not_chosen_among() {
    let rest = "method = \"face\"\npca.components = [\"none\", 5]\n[[select]]\nover = \"pca.components\"\n";
    with_pairs(&format!("{SPEC}{rest}")).xp("run s.toml").exits(2).says(&["cannot be compared"]);
}
