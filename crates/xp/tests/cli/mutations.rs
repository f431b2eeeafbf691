//! Seeded random damage to what users type. Each must end in a result or a message, never a panic.

use itertools::Itertools;
use ndarray::Array2;
use ndarray_npy::read_npy;
use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use rand_pcg::Pcg64Mcg;

use crate::files::{manifest, with_manifest, with_matrix};
use crate::{FOLDER, Lab, Outcome, embeddings};

const PIECES: &[&str] = &[
    "\"",
    ",",
    ";",
    "\n",
    "\r",
    "\t",
    " ",
    "=",
    "[",
    "]",
    "{",
    "}",
    ".",
    "-",
    "0",
    "99999999999999999999",
    "1e308",
    "nan",
    "é",
    "\0",
    "+",
    "#",
    "\\",
];

fn mutate(clean: &[u8], seed: u64) -> Vec<u8> {
    let (mut random, mut bytes) = (Pcg64Mcg::seed_from_u64(seed), clean.to_vec());
    let start = random.random_range(0..bytes.len());
    let end = bytes.len().min(start + random.random_range(0..3));
    let piece = if random.random_bool(0.25) { "" } else { PIECES.choose(&mut random).unwrap() };
    bytes.splice(start..end, piece.bytes());
    bytes
}

/// Calls `accepted` for each mutation that is not refused.
fn try_mutations(lab: &Lab, file: &str, clean: &[u8], command: &str, accepted: impl Fn(Outcome, &str)) {
    let mut refused = 0;
    for seed in 0..150 {
        let bytes = mutate(clean, seed);
        lab.write(file, &bytes);
        let (outcome, text) = (lab.xp(command), String::from_utf8_lossy(&bytes));
        match outcome.code {
            Some(0) => accepted(outcome, &text),
            Some(1 | 2) if outcome.stderr.contains("error: ") => refused += 1,
            _ => panic!("{text}\n{}", outcome.stderr),
        }
    }
    assert!((30..150).contains(&refused), "{refused}");
}

#[test]
fn a_damaged_spec_is_run_or_refused() {
    let spec = format!(
        "{FOLDER}[[sweep]]\ndivisions = {{ from = 2, to = 3 }}\nmethod = [\"face\", \"ffo2\"]\ncca.ridge = 0.5\n[[chart]]\nname = \"c\"\nx = \"divisions\"\nseries = \"method\"\ny_limits = [10, 100]\n"
    );
    try_mutations(&Lab::new().faces(), "s.toml", spec.as_bytes(), "run s.toml", |outcome, _| {
        drop(outcome.prints(&["Results are in"]))
    });
}

#[test]
fn a_damaged_manifest_never_loses_a_sample_silently() {
    try_mutations(&with_manifest(), "m.csv", manifest().as_bytes(), "run s.toml --dry-run", |outcome, text| {
        assert!(outcome.stdout.contains("4 subjects, 16 images"), "{text}\n{}", outcome.stdout);
    });
}

#[test]
fn a_damaged_matrix_never_loses_a_row_silently() {
    let lab = with_matrix();
    let values = embeddings(0);
    let text = values.rows().into_iter().map(|row| row.iter().join(",") + "\n").join("");
    for (file, clean) in [("a.npy", std::fs::read(lab.path("a.npy")).unwrap()), ("a.csv", text.into_bytes())] {
        // The export shows the very rows that a run would use.
        let export = format!("export s.toml features --out o --set face.features={file}");
        try_mutations(&lab, file, &clean, &export, |_, text| {
            let read: Array2<f64> = read_either_precision(&lab.path("o/s/export/features/face.npy"));
            assert_eq!(read.dim(), values.dim(), "{text}");
            // Damage to two bytes can reach two values. A lost row would move all those below it.
            assert!(read.iter().zip(&values).filter(|(a, b)| a != b).count() <= 2, "{text}");
        });
    }
}

fn read_either_precision(path: &std::path::Path) -> Array2<f64> {
    read_npy(path).unwrap_or_else(|_| read_npy::<_, Array2<f32>>(path).unwrap().mapv(f64::from))
}
