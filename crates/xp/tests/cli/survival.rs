use std::fs;
use std::process::Stdio;

use crate::{FOLDER, Lab, SMALL, face, repository};

const SWEEP: &str = "[[sweep]]\nextractor = [\"lbp\", \"gabor\"]\ndivisions = [2, 3]\nmethod = [\"face\", \"ffo2\"]\n";

#[test]
fn results_are_the_same_bytes_on_any_number_of_threads() {
    let lab = Lab::with_spec(&format!("{SMALL}{SWEEP}"));
    lab.ok("run s.toml --out a --jobs 1 --set subjects=30");
    lab.ok("run s.toml --out b --jobs 5 --set subjects=30");
    assert_eq!(lab.results("a/s"), lab.results("b/s"));
}

#[test]
fn only_what_is_missing_or_changed_is_computed() {
    let lab = Lab::with_spec(&format!("{FOLDER}{SWEEP}")).faces();
    lab.ok("run s.toml").says(&["6 computed, 0 reused"]);
    lab.write("s.toml", format!("# a comment\n{FOLDER}{SWEEP}[[chart]]\nname = \"c\"\nkind = \"cmc\"\nwhere = {{ extractor = \"gabor\" }}\nseries = \"method\"\n"));
    lab.ok("run s.toml").says(&["0 computed, 6 reused"]);
    assert!(lab.has("results/s/c.pdf") && !lab.has("results/s/summary.svg"));
    lab.write("s.toml", format!("{FOLDER}{}", SWEEP.replace("[2, 3]", "[2, 3, 4]")));
    lab.ok("run s.toml").says(&["2 computed, 6 reused"]);
    let resumed = lab.results("results/s");
    lab.ok("run s.toml --force").says(&["8 computed, 0 reused"]);
    assert_eq!(resumed, lab.results("results/s"));
    face(9, 9).save(lab.path("faces/s1/1.png")).unwrap();
    lab.ok("run s.toml").says(&["8 computed, 0 reused"]);
}

#[test]
fn another_build_never_gets_the_old_numbers() {
    let lab = Lab::with_spec(SMALL);
    lab.ok("run s.toml");
    // In a shell, so that no thread of this process holds the copy open for writing.
    let rebuilt = format!("cp '{}' rebuilt && echo >> rebuilt && ./rebuilt run s.toml", env!("CARGO_BIN_EXE_xp"));
    crate::Outcome::of(lab.program("sh").args(["-c", &rebuilt])).exits(0).says(&["1 computed, 0 reused"]);
}

#[test]
fn a_killed_or_damaged_sweep_resumes_to_the_same_bytes() {
    let lab = Lab::with_spec(&format!("{SMALL}split = \"random\"\nseed = {{ from = 1, to = 100 }}\n{SWEEP}"));
    lab.ok("run s.toml --out whole");
    let stored = || {
        let builds = fs::read_dir(lab.path("results/s/.store/runs")).into_iter().flatten().flatten();
        builds
            .flat_map(|build| fs::read_dir(build.path()).unwrap())
            .map(|entry| entry.unwrap().path())
            .collect::<Vec<_>>()
    };
    let mut process = lab.command("run s.toml --jobs 1").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while stored().len() < 20 && process.try_wait().unwrap().is_none() {}
    process.kill().unwrap();
    process.wait().unwrap();
    stored().iter().take(3).for_each(|path| fs::write(path, "{\"finis").unwrap());
    let summary = lab.ok("run s.toml").stderr;
    assert!(!summary.contains(" 0 reused") && !summary.contains("\n0 computed"), "{summary}");
    assert_eq!(lab.results("whole/s"), lab.results("results/s"));
}

#[test]
fn two_processes_in_one_folder_leave_it_whole() {
    let lab = Lab::with_spec(&format!("{SMALL}{SWEEP}"));
    lab.ok("run s.toml --out alone");
    std::thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(|| lab.ok("run s.toml --force"))));
    assert_eq!(lab.results("alone/s"), lab.results("results/s"));
}

#[test]
fn a_failed_run_is_recorded_and_the_others_finish() {
    let lab = Lab::with_spec(&format!("{SMALL}pca.components = [5, 500, 600, 7]\n"));
    lab.xp("run s.toml").exits(1).says(&["pca.components is 500", "pca.components is 600", "rank 39"]);
    assert_eq!(lab.column("results/s/runs.csv", "probes"), ["40", "", "", "40"]);
    assert!(lab.column("results/s/runs.csv", "error")[1].contains("rank 39"));
    lab.xp("run s.toml").exits(1).says(&["2 computed, 2 reused"]);
}

#[test]
fn trying_something_never_costs_a_result() {
    let lab = Lab::with_spec(SMALL);
    lab.write("results/s/notes.txt", "mine");
    lab.ok("run s.toml");
    let kept = lab.results("results/s");
    lab.ok("run s.toml --set divisions=2");
    lab.write("other/s.toml", format!("{SMALL}divisions = 3\n"));
    lab.ok("run other/s.toml").says(&["another spec"]);
    assert_eq!((lab.results("results/s"), fs::read_dir(lab.path("results")).unwrap().count()), (kept, 3));

    lab.write("o/s/runs.csv", "mine");
    lab.xp("run s.toml --out o").exits(1).says(&["runs.csv is in the way"]);
    assert_eq!([lab.read("o/s/runs.csv"), lab.read("results/s/notes.txt")], ["mine", "mine"]);
}

#[test]
fn shards_merge_to_the_local_result_and_what_is_amiss_is_named() {
    let lab = Lab::with_spec(&format!("{FOLDER}{SWEEP}")).faces();
    lab.ok("run s.toml --out local");
    lab.ok("run s.toml --shard 1/3").says(&["2 computed"]);
    lab.ok("run s.toml --shard 3/3 --out elsewhere").says(&["2 computed"]);
    lab.xp("merge s.toml elsewhere").exits(1).says(&["shard 2/3 is missing"]);
    lab.ok("run s.toml --shard 2/3 --out changed --set train=3");
    lab.xp("merge s.toml changed").exits(1).says(&["shard 2/3 in changed/s comes from another spec"]);
    face(9, 9).save(lab.path("faces/s1/1.png")).unwrap();
    lab.ok("run s.toml --shard 2/3 --out changed");
    face(1, 1).save(lab.path("faces/s1/1.png")).unwrap();
    lab.xp("merge s.toml changed").exits(1).says(&["another data set"]);
    assert!(!lab.has("results/s/runs.csv"));

    lab.ok("run s.toml --shard 2/3");
    lab.ok("merge s.toml elsewhere");
    assert_eq!(lab.results("local/s"), lab.results("results/s"));
    lab.xp("run s.toml --shard 0/3").exits(2);
}

#[test]
fn results_stored_in_every_format_still_open_whole() {
    for (format, notice) in [(1, "stored by an earlier version"), (2, "fewer images"), (3, "fewer images")] {
        let (lab, fixture) = (Lab::new(), repository().join(format!("crates/xp/tests/format-{format}.json")));
        let files: std::collections::BTreeMap<String, String> =
            serde_json::from_slice(&fs::read(fixture).unwrap()).unwrap();
        files.iter().for_each(|(name, text)| lab.write(name, text));
        let before = ["runs", "predictions"].map(|name| lab.rows(&format!("results/s/{name}.csv")));
        lab.ok("report results/s").says(&[notice, "leaks"]);
        for (name, before) in ["runs", "predictions"].into_iter().zip(before) {
            let after = lab.rows(&format!("results/s/{name}.csv"));
            assert_eq!(before.len(), after.len());
            for (before, after) in before.iter().zip(&after) {
                for (column, cell) in before {
                    // Intervals are not stored, and those that were written with format 1 came from another method.
                    let is_redone = format == 1 && (column.ends_with("_low") || column.ends_with("_high"));
                    assert!(if is_redone { !after[column].is_empty() } else { after[column] == *cell }, "{column}");
                }
            }
        }
    }
}

#[test]
fn a_folder_keeps_its_spec_in_a_fresh_clone_and_when_copied() {
    let (lab, titled) = (Lab::new(), format!("title = \"Mine\"\n{SMALL}"));
    for (first, text) in [("a/x.toml", SMALL), ("experiments/y.toml", &titled)] {
        let name = &first[first.len() - 6..][..1];
        lab.write(first, text);
        lab.write(&format!("b/{name}.toml"), format!("{text}divisions = 2\n"));
        lab.ok(&format!("run {first}"));
        fs::rename(lab.path(&format!("results/{name}")), lab.path(&format!("far/away/{name}"))).unwrap();
        lab.ok(&format!("verify {first} --out far/away"));
        lab.ok(&format!("run {first}"));
        fs::remove_dir_all(lab.path(&format!("results/{name}/.store"))).unwrap();
        lab.ok(&format!("run b/{name}.toml")).says(&["another spec"]);
        lab.ok(&format!("verify {first}"));
    }
}

#[test]
fn the_papers_spec_keeps_its_results_when_it_is_edited() {
    let (lab, options) = (Lab::new(), "--set dataset=synthetic --set subjects=4 --out results");
    let paper = fs::read_to_string(repository().join("experiments/paper.toml")).unwrap();
    lab.write("experiments/paper.toml", &paper);
    lab.ok(&format!("reproduce {options}"));
    lab.write("experiments/paper.toml", paper.replace("Divisions along", "Blocks along"));
    lab.ok(&format!("run experiments/paper.toml {options}")).says(&["0 computed"]);
    assert!(lab.read("results/paper/figure4.svg").contains("Blocks along") && !lab.has("results/paper/README.md"));
    lab.ok(&format!("verify experiments/paper.toml {options}"));
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_cannot_be_written_is_an_error() {
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    crate::Outcome::of(Lab::new().command("parameters").stdout(full)).exits(1).says(&["stdout"]);
}
