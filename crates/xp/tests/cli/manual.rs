//! The docs and the shipped specs stay true.

use std::fs;

use crate::{Lab, Outcome, everyone, face, repository};

/// Runs the shell commands of a page of the docs.
pub fn follow(lab: &Lab, page: &str) -> Outcome {
    let page = fs::read_to_string(repository().join("docs").join(page)).unwrap();
    let commands: String = page.split("```sh\n").skip(1).map(|block| block.split("```").next().unwrap()).collect();
    let script = format!("xp() {{ '{}' \"$@\"; }}\n{commands}", env!("CARGO_BIN_EXE_xp"));
    Outcome::of(lab.program("sh").args(["-ec", &script]))
}

#[test]
fn the_tutorials_commands_make_the_files_that_it_includes() {
    let (lab, page) = (Lab::new(), fs::read_to_string(repository().join("docs/tutorial.md")).unwrap());
    for (subject, shot) in everyone() {
        face(subject, shot)
            .save(lab.path(&format!("faces/{}/{shot}.jpg", ["anna", "b", "c", "d"][subject as usize - 1])))
            .unwrap();
    }
    follow(&lab, "tutorial.md").exits(0).prints(&["faces/anna/1.jpg: anna"]);
    let named: Vec<_> = page.split(['{', '}', '`']).filter(|word| word.starts_with("results/")).collect();
    assert!(named.len() == 3 && named.iter().all(|name| lab.has(name)), "{named:?}");
}

#[test]
fn the_parameter_reference_is_current() {
    let page = fs::read_to_string(repository().join("docs/parameters.md")).unwrap();
    assert!(Lab::new().ok("parameters").stdout == page, "run `xp parameters > docs/parameters.md`");
}

#[test]
fn the_examples_of_the_spec_reference_run_as_one_spec() {
    let page = fs::read_to_string(repository().join("docs/specs.md")).unwrap();
    let blocks = page.split("```toml\n").skip(1).map(|block| block.split("```").next().unwrap());
    Lab::with_spec(&blocks.filter(|block| !block.contains("extends")).collect::<String>())
        .ok("run s.toml --dry-run")
        .prints(&["52 runs"]);
}

#[test]
fn each_example_of_the_how_to_pages_runs() {
    for page in ["protocols.md", "degradations.md", "large-data.md"] {
        let text = fs::read_to_string(repository().join("docs").join(page)).unwrap();
        let examples: Vec<_> =
            text.split("```toml\n").skip(1).map(|block| block.split("```").next().unwrap()).collect();
        assert!(!examples.is_empty());
        for example in examples {
            let example = example.replace("\"muct\"", "\"synthetic\"").replace("subjects = 50", "subjects = 12");
            let lab = match () {
                _ if example.contains("pairs.txt") => crate::pairs::with_pairs(&example),
                _ if example.contains("files.root") => crate::bob::with_protocol(&example),
                _ => Lab::with_spec(&example).faces(),
            };
            lab.ok("run s.toml");
        }
    }
}

#[test]
fn every_shipped_spec_is_valid() {
    let paths = fs::read_dir(repository().join("experiments")).unwrap().map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.is_file()) {
        Outcome::of(Lab::new().command("run --dry-run").arg(path)).exits(0).prints(&[" run"]);
    }
}

#[test]
fn the_last_step_of_the_ablation_is_the_recipe() {
    let plan = |name: &str| {
        Outcome::of(Lab::new().command("run --dry-run").arg(repository().join("experiments").join(name))).stdout
    };
    assert!(plan("ablation.toml").contains(plan("best.toml").split_whitespace().last().unwrap()));
}
