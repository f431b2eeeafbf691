//! Specs that start from others.

use crate::{FOLDER, Lab, Outcome, SMALL, repository};

fn ids(outcome: &Outcome) -> Vec<&str> {
    outcome.stdout.split_whitespace().filter(|word| word.len() == 13 && word.starts_with('r')).collect()
}

#[test]
fn a_chain_keeps_each_specs_paths_and_a_circle_is_refused() {
    let lab = Lab::with_spec(&format!("{FOLDER}divisions = 3\nextractor = \"lbp\"\n")).faces();
    lab.write("data.toml", format!("{FOLDER}divisions = 2\n"));
    lab.write("a/middle.toml", "extends = \"../data.toml\"\n[base]\nextractor = \"lbp\"\n");
    lab.write("a/b/last.toml", "extends = \"../middle.toml\"\n[base]\ndivisions = 3\n");
    assert_eq!(lab.matches("a/b/last.toml"), lab.matches("s.toml"));
    lab.write("data.toml", "extends = [\"s.toml\", \"a/b/last.toml\"]\n");
    lab.xp("run a/b/last.toml").exits(2).says(&["data.toml:1", "circle"]);
    lab.write("data.toml", "extends = \"bets\"\n");
    lab.xp("run data.toml").exits(2).says(&["\"best\""]);
}

#[test]
fn two_experiments_share_a_table_and_keep_their_own_runs_and_claims() {
    let claim = "[[claim]]\ntext = \"t\"\nbetter = { method = \"ffo2\" }\nworse = { method = \"face\" }\n";
    let lab =
        Lab::with_spec("extends = [\"a.toml\", \"b.toml\"]\n[[table]]\nname = \"t\"\nrows = [\"label\", \"method\"]\n");
    lab.write("a.toml", format!("{SMALL}divisions = 2\n[[sweep]]\nmethod = [\"face\", \"ffo2\"]\n{claim}"));
    lab.write("b.toml", format!("{SMALL}extractor = \"hog\"\n"));
    lab.ok("run s.toml a.toml b.toml");
    let apart = ["a", "b"].map(|name| lab.rows(&format!("results/{name}/runs.csv"))).concat();
    for column in ["run", "rank1", "eer"] {
        assert_eq!(
            lab.column("results/s/runs.csv", column),
            Vec::from_iter(apart.iter().map(|row| row[column].clone()))
        );
    }
    assert_eq!(lab.column("results/s/t.csv", "label"), ["a", "a", "b"]);
    assert_eq!(lab.read("results/s/comparisons.csv"), lab.read("results/a/comparisons.csv"));
    lab.ok("run s.toml --set divisions=3 --set subjects=5 --out o");
    assert_eq!(
        [lab.column("o/s/runs.csv", "divisions"), lab.column("o/s/runs.csv", "probes")],
        [["3", "3", ""], ["25"; 3]]
    );
}

#[test]
fn the_built_in_specs_are_the_shipped_ones_and_serve_other_data() {
    let lab = Lab::with_spec("extends = [\"paper\", \"best\"]\n").faces();
    let shipped = ["paper", "best"].map(|name| repository().join(format!("experiments/{name}.toml")));
    let expected = Outcome::of(lab.command("run --dry-run").args(shipped));
    assert_eq!(ids(&lab.ok("run s.toml --dry-run")), ids(&expected));
    assert_eq!(ids(&expected).len(), 64);

    lab.write("mine.toml", format!("extends = \"best\"\n{FOLDER}"));
    lab.ok("run mine.toml");
    let run = &lab.rows("results/mine/runs.csv")[0];
    assert_eq!(["method", "images", "crop", "probes"].map(|column| &run[column]), ["score", "all", "none", "8"]);
}

#[test]
fn a_base_that_the_extended_sweeps_overrule_is_reported() {
    let lab = Lab::with_spec(&format!("{SMALL}[[sweep]]\ndivisions = [3, 4]\n"));
    lab.write("child.toml", "extends = \"s.toml\"\n[base]\ndivisions = 2\n");
    lab.xp("run child.toml --dry-run").exits(2).says(&["child.toml:3", "gives way", "s.toml:7"]);
    lab.write("child.toml", lab.read("child.toml") + "[[sweep]]\nmethod = \"face\"\n");
    lab.ok("run child.toml --dry-run").says(&["gives way"]).prints(&["3 runs"]);
}
