//! Development subjects, folds, thresholds that are carried over, selection and learned fusion.

use itertools::Itertools;
use ndarray::{Array2, s};
use ndarray_npy::write_npy;
use rand::{RngExt, SeedableRng};

use crate::{Lab, Row, assert_near};

const BASE: &str =
    "[base]\ndataset = \"m.csv\"\ntrain = 3\nface.features = \"strong.npy\"\nperiocular.features = \"weak.npy\"\n";

/// Forty synthetic subjects of six rows each, of which the last three probe.
fn view(noise: f64, seed: u64) -> Array2<f64> {
    let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(seed);
    let mut normal =
        |shape| Array2::from_shape_simple_fn(shape, || random.sample::<f64, _>(rand_distr::StandardNormal));
    let (people, errors) = (normal((40, 12)), normal((240, 12)));
    Array2::from_shape_fn((240, 12), |(row, column)| people[[row / 6, column]] + noise * errors[[row, column]])
}

pub fn lab(rest: &str) -> Lab {
    let lab = Lab::with_spec(&format!("{BASE}{rest}"));
    let row =
        |row: usize| format!("p{:02},{row},{},{:.1},yes\n", row / 6, ["f", "m"][row / 12 % 2], (row % 3).pow(2) as f64);
    lab.write("m.csv", format!("subject,name,gender,angle,synthetic_data\n{}", (0..240).map(row).join("")));
    write_npy(lab.path("strong.npy"), &view(0.6, 1)).unwrap();
    write_npy(lab.path("weak.npy"), &view(3.0, 2)).unwrap();
    lab
}

/// The impostor and the genuine scores.
fn scores<'a>(rows: impl IntoIterator<Item = &'a Row>) -> [Vec<f32>; 2] {
    let mut sides = [Vec::new(), Vec::new()];
    for row in rows {
        sides[usize::from(row["probe_subject_id"] == row["bio_ref_subject_id"])].push(row["score"].parse().unwrap());
    }
    sides
}

/// FMR and FNMR in percent.
fn errors([impostor, genuine]: &[Vec<f32>; 2], threshold: f32) -> [f64; 2] {
    let share = |scores: &[f32]| {
        100.0 * scores.iter().filter(|&&score| score >= threshold).count() as f64 / scores.len() as f64
    };
    [share(impostor), 100.0 - share(genuine)]
}

fn eer(sides: &[Vec<f32>; 2]) -> f64 {
    let all = sides.concat().into_iter().sorted_by(|a, b| b.total_cmp(a)).map(|threshold| errors(sides, threshold));
    all.min_by_key(|[a, b]| ((a - b).abs() * 1e9).round() as u64).map(|[a, b]| (a + b) / 2.0).unwrap()
}

#[test]
fn the_threshold_comes_from_the_development_subjects_and_holds_for_every_group() {
    let table = "[[table]]\nname = \"t\"\nrows = \"probe.gender\"\nvalue = [\"fmr\", \"fnmr\", \"eer\"]\n";
    let women = "[[table]]\nname = \"women\"\nwhere = { probe.gender = \"F\" }\nvalue = [\"hter\", \"eer\"]\nintervals = true\n";
    let lab = lab(&format!("method = \"face\"\ndev = 16\nthreshold = \"fmr=2\"\n{table}{women}"));
    lab.ok("run s.toml --scores bob");
    let run = &lab.rows("results/s/runs.csv")[0];
    let [dev, eval] = ["dev", "eval"].map(|side| lab.rows(&format!("results/s/scores/{}-{side}.csv", run["run"])));
    assert!(
        dev.iter().all(|row| *row["bio_ref_subject_id"] < *"p16")
            && eval.iter().all(|row| *row["bio_ref_subject_id"] >= *"p16")
    );
    assert_eq!([dev.len(), eval.len()], [48 * 16, 72 * 24]);

    let impostors = scores(&dev)[0].iter().copied().sorted_by(|a, b| b.total_cmp(a)).collect_vec();
    let threshold = impostors[impostors.len() * 2 / 100 - 1];
    let [fmr, fnmr] = errors(&scores(&eval), threshold);
    for (measure, expected) in
        [("fmr", fmr), ("fnmr", fnmr), ("hter", (fmr + fnmr) / 2.0), ("dev_eer", eer(&scores(&dev)))]
    {
        assert!(expected > 0.0);
        assert_near(&run[measure], expected);
    }
    for row in lab.rows("results/s/t.csv") {
        let own = scores(eval.iter().filter(|score| score["probe_gender"] == row["probe.gender"]));
        let [fmr, fnmr] = errors(&own, threshold);
        [("fmr", fmr), ("fnmr", fnmr), ("eer", eer(&own))]
            .into_iter()
            .for_each(|(name, value)| assert_near(&row[name], value));
    }
    assert_eq!(lab.column("results/s/women.csv", "eer")[0], lab.column("results/s/t.csv", "eer")[0]);
    let [low, value, high] = ["hter_low", "hter", "hter_high"].map(|name| lab.numbers("results/s/women.csv", name)[0]);
    assert!(low < value && value < high);
}

#[test]
fn each_fold_is_the_run_with_the_others_as_development_subjects() {
    let lab = lab("method = \"score\"\nscore.rule = \"logistic\"\n");
    lab.ok("run s.toml --set folds=4 --out folds");
    let rotated = lab.rows("folds/s/predictions.csv");
    assert!(rotated.len() == 120 && rotated.iter().map(|row| &row["probe"]).all_unique());
    let others = (0..40).filter(|subject| subject % 4 != 1).map(|subject| format!("p{subject:02}")).join(",");
    lab.ok(&format!("run s.toml --set dev={others} --out one"));
    let outcome = |row: &Row| ["probe", "match", "distance", "rejected", "false_matches"].map(|name| row[name].clone());
    let second = rotated.iter().filter(|row| row["fold"] == "2").map(outcome).collect_vec();
    assert_eq!(second, lab.rows("one/s/predictions.csv").iter().map(outcome).collect_vec());
}

#[test]
fn no_evaluation_probe_moves_a_fit_a_weight_a_choice_or_a_threshold() {
    let sweeps = "[[sweep]]\npca.components = [2, 5, 12]\nmethod = [\"ffo2\", \"score\"]\nscore.rule = [\"sum\", \"logistic\", \"adaptive\"]\n";
    let lab = lab(&format!("dev = 20\nprojection = \"wccn\"\n{sweeps}[[select]]\nover = \"pca.components\"\n"));
    let observe = |out: &str| {
        lab.ok(&format!("run s.toml --out {out}"));
        let of_runs =
            ["threshold_distance", "dev_eer", "dev_hter"].map(|name| lab.column(&format!("{out}/s/runs.csv"), name));
        let unchanged = lab
            .rows(&format!("{out}/s/predictions.csv"))
            .into_iter()
            .filter(|row| row["subject"] == "p20")
            .collect_vec();
        (
            (of_runs, unchanged, lab.column(&format!("{out}/s/selection.csv"), "choice")),
            lab.column(&format!("{out}/s/runs.csv"), "eer"),
        )
    };
    let before = observe("a");
    for (file, mut values) in [("strong.npy", view(0.6, 1)), ("weak.npy", view(3.0, 2))] {
        (21..40).for_each(|subject| {
            values.slice_mut(s![6 * subject + 3..6 * subject + 6, ..]).mapv_inplace(|value| 1.0 - 2.0 * value)
        });
        write_npy(lab.path(file), &values).unwrap();
    }
    let after = observe("b");
    assert_eq!(before.0, after.0);
    assert!(before.0.2.len() == 4 && before.1.iter().zip(&after.1).all(|(before, after)| before != after));
}

#[test]
fn the_chosen_run_has_each_folds_probes_from_that_folds_best_run() {
    let outputs = "[[table]]\nname = \"t\"\nwhere = { label = \"chosen\" }\nvalue = [\"correct\", \"eer\", \"fnmr_1\"]\n\
        [[table]]\nname = \"all\"\nrows = [\"pca.components\", \"training.seed\"]\n\
        [[claim]]\ntext = \"c\"\nbetter = { label = \"chosen\" }\nworse = { pca.components = 1, training.seed = 1 }\n\
        [[chart]]\nname = \"c\"\nkind = \"det\"\nwhere = { label = \"chosen\" }\n";
    let lab = lab(&format!(
        "method = \"face\"\nfolds = 5\npca.components = [1, 9]\ntraining.max = 30\ntraining.seed = [1, 2, 3, 4, 5, 6]\n[[select]]\nover = [\"pca.components\", \"training.seed\"]\n{outputs}"
    ));
    lab.ok("run s.toml --scores bob");
    let (picks, ids) = (lab.column("results/s/selection.csv", "run"), lab.column("results/s/runs.csv", "run"));
    for (pick, fold) in picks.iter().zip(1..) {
        let on_development =
            |id: &String| eer(&scores(&lab.rows(&format!("results/s/scores/{id}-fold{fold}-dev.csv"))));
        assert_eq!(Some(pick), ids.iter().min_by(|a, b| on_development(a).total_cmp(&on_development(b))));
    }
    assert!(picks.len() == 5 && !picks.iter().all_equal(), "{picks:?}");
    let is_picked = |row: &&Row| picks[row["fold"].parse::<usize>().unwrap() - 1] == row["run"];
    let correct =
        lab.rows("results/s/predictions.csv").iter().filter(is_picked).filter(|row| row["correct"] == "1").count();
    assert_eq!(lab.numbers("results/s/t.csv", "correct"), [correct as f64]);
    let (chosen, eers) = (lab.numbers("results/s/t.csv", "eer")[0], lab.numbers("results/s/runs.csv", "eer"));
    assert!(eers.iter().any(|own| (own - chosen).abs() < 1.5), "{chosen} {eers:?}");
    assert_eq!(
        (lab.rows("results/s/all.csv").len(), lab.column("results/s/claims.csv", "verdict")[0].as_str()),
        (12, "supported")
    );
}

#[test]
fn learned_fusion_is_not_dragged_down_by_a_weak_view() {
    let lab = lab("[[sweep]]\nmethod = [\"face\", \"score\"]\nscore.rule = [\"sum\", \"logistic\"]\n");
    for division in ["dev=none", "dev=20", "folds=3"] {
        lab.ok(&format!("run s.toml --set {division} --out o"));
        let [strong, sum, learned] = lab.numbers("o/s/runs.csv", "eer")[..] else { panic!() };
        assert!(sum > strong + 2.0 && learned < strong + 1.0, "{division}: {strong} {sum} {learned}");
    }
}

#[test]
fn what_cannot_be_developed_is_refused_with_its_cause() {
    for (rest, cause) in [
        ("dev = 39\n", "1 enrolled evaluation subjects"),
        ("dev = \"p50\"\n", "`dev`: `p50` matches none"),
        ("dev = \"given\"\n", "column `group`"),
        ("templates = \"mean\"\nmatch.across = \"angle\"\n", "a mean template holds the very images"),
        ("dev = 5\nfolds = 2\n", "set all but one to `none`"),
        ("threshold = \"fmr=1\"\n", "needs `dev`, `folds` or `pairs`"),
        ("dev = 5\nthreshold = \"fmr=200\"\n", "in percent"),
        ("[[table]]\nname = \"t\"\nvalue = \"hter\"\n", "needs development subjects"),
        ("[[table]]\nname = \"t\"\nwhere = { probe.gender = \"x\" }\n", "no selected sample has `x`"),
        ("pca.components = [1, 2]\n[[select]]\nover = \"pca.components\"\n", "set `dev` or `folds`"),
        ("dev = 5\nenrol = [1, 2]\n[[select]]\nover = \"enrol\"\n", "parameters of the recipe"),
        ("dev = 5\n[[select]]\nover = \"metric\"\n", "do not differ in `metric`"),
    ] {
        lab(rest).xp("run s.toml").exits(2).says(&[cause]);
    }
    lab("probe.where = [\"gender=f\", \"gender=m\"]\n").ok("run s.toml").says(&["thresholds of its own"]);
}
