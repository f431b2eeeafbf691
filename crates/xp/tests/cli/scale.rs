//! Bounded fits, and runs that are too large.

use itertools::Itertools;

use crate::{Lab, Outcome};

#[test]
fn a_streamed_run_over_several_blocks_equals_a_held_one_on_the_same_training_samples() {
    let lab = Lab::with_spec(
        "[base]\ndataset = \"m.csv\"\nface.features = \"f.csv\"\nmethod = \"face\"\npca.whiten = true\nprojection = \"wccn\"\n",
    );
    lab.write(
        "m.csv",
        format!("subject,synthetic_data\n{}", (0..2500).map(|row| format!("{},yes\n", row / 10)).join("")),
    );
    let value = |seed: usize| (xxhash_rust::xxh3::xxh3_64(&seed.to_le_bytes()) % 1000) as f64 / 999.0;
    lab.write(
        "f.csv",
        (0..2500)
            .map(|row| {
                (0..6).map(|column| value(row / 10 * 6 + column) + 0.2 * value(9999 + row * 6 + column)).join(",")
            })
            .join("\n"),
    );
    let streamed = lab.matches("s.toml --set training.max=100");
    assert_ne!(streamed, lab.matches("s.toml --set training.max=100 --set training.seed=1"));
    lab.ok("export s.toml features --set training.max=100 --out o");
    let training = lab.rows("o/s/export/features/labels.csv").into_iter().filter(|row| row["role"].contains("train"));
    assert_eq!(training.map(|row| row["subject"].clone()).counts().into_values().collect_vec(), [5; 20]);
    assert_eq!(streamed, lab.matches("o/s/export/features/features.toml"));
}

#[test]
fn a_run_that_cannot_fit_in_memory_is_refused_with_the_setting_that_helps() {
    let lab = Lab::with_spec("[base]\ndataset = \"synthetic\"\nsubjects = 300\n");
    let dry_run =
        |rest: &str| Outcome::of(lab.command(&format!("run s.toml --dry-run {rest}")).env("XP_MEMORY", "0.2"));
    dry_run("").exits(2).says(&["GB of memory", "training.max"]);
    dry_run("--set training.max=200").exits(0);
}

#[test]
fn commands_that_hold_every_sample_are_refused_where_a_streamed_run_would_fit() {
    let lab =
        Lab::with_spec("[base]\ndataset = \"synthetic\"\nsubjects = 1000\ntraining.max = 100\ncrop = \"aligned\"\n");
    let xp = |command: &str| Outcome::of(lab.command(command).env("XP_MEMORY", "0.2"));
    xp("run s.toml --dry-run").exits(0);
    for command in ["fit s.toml -o saved", "inspect s.toml", "export s.toml"] {
        xp(command).exits(2).says(&["GB of memory", "holds all samples at once"]);
    }
}
