//! The command line, as users meet it. All faces here are synthetic.

mod archives;
mod bob;
mod charts;
mod commands;
mod copies;
mod degraded;
mod development;
mod effects;
mod extends;
mod features;
mod files;
mod images;
mod imported;
mod keeping;
mod library;
mod manual;
mod measures;
mod mutations;
mod networks;
mod outside;
mod pairs;
mod photos;
mod protocols;
mod saved;
mod scale;
mod shapes;
mod specs;
mod survival;
mod typesetting;
mod views;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use image::GrayImage;
use ndarray::Array2;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

type Row = BTreeMap<String, String>;

/// Eight synthetic subjects, with small crops.
const SMALL: &str =
    "[base]\ndataset = \"synthetic\"\nsubjects = 8\nface.size = \"48x40\"\nperiocular.size = \"16x40\"\n";

/// The same crops, from the folder that [`Lab::faces`] fills.
const FOLDER: &str = "[base]\ndataset = \"faces\"\ntrain = 2\nface.size = \"48x40\"\nperiocular.size = \"16x40\"\n";

#[track_caller]
fn assert_near(found: &str, expected: f64) {
    assert!((found.parse::<f64>().unwrap() - expected).abs() < 1e-3, "{found}, expected {expected}");
}

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

struct Outcome {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Outcome {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        self
    }

    /// On stderr.
    #[track_caller]
    fn says(self, words: &[&str]) -> Self {
        words.iter().for_each(|word| assert!(self.stderr.contains(word), "no `{word}` in:\n{}", self.stderr));
        self
    }

    #[track_caller]
    fn prints(self, words: &[&str]) -> Self {
        words.iter().for_each(|word| assert!(self.stdout.contains(word), "no `{word}` in:\n{}", self.stdout));
        self
    }
}

/// An empty working folder.
struct Lab(tempfile::TempDir);

impl Lab {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With `s.toml`.
    fn with_spec(text: &str) -> Self {
        let lab = Self::new();
        lab.write("s.toml", text);
        lab
    }

    /// Its folder exists.
    fn path(&self, name: &str) -> PathBuf {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn has(&self, name: &str) -> bool {
        self.0.path().join(name).exists()
    }

    fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        // The mirror is no URL, so nothing here can reach the network.
        command.current_dir(&self.0).env("XP_DATA", self.0.path().join("data")).env("XP_MIRROR", "no mirror");
        command.env("XP_CACHE", self.0.path().join("cache"));
        command
    }

    /// `line` is split at spaces.
    fn command(&self, line: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_xp"));
        command.args(line.split_whitespace());
        command
    }

    fn xp(&self, line: &str) -> Outcome {
        Outcome::of(&mut self.command(line))
    }

    #[track_caller]
    fn ok(&self, line: &str) -> Outcome {
        self.xp(line).exits(0)
    }

    fn rows(&self, name: &str) -> Vec<Row> {
        csv::Reader::from_path(self.path(name)).unwrap().deserialize().map(Result::unwrap).collect()
    }

    fn column(&self, name: &str, column: &str) -> Vec<String> {
        self.rows(name).into_iter().map(|row| row[column].clone()).collect()
    }

    fn numbers(&self, name: &str, column: &str) -> Vec<f64> {
        self.column(name, column).iter().map(|cell| cell.parse().unwrap()).collect()
    }

    /// The files of a result folder that must never vary.
    fn results(&self, folder: &str) -> BTreeMap<String, u128> {
        let entries =
            fs::read_dir(self.path(folder)).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
        let hashed = entries.map(|path| {
            (
                path.file_name().unwrap().to_str().unwrap().to_owned(),
                xxhash_rust::xxh3::xxh3_128(&fs::read(&path).unwrap()),
            )
        });
        hashed.filter(|(name, _)| !["timings.csv", "provenance.json"].contains(&name.as_str())).collect()
    }

    /// Runs a spec, and gives each probe's match and its distance, which show any change in what was read.
    #[track_caller]
    fn matches(&self, arguments: &str) -> Vec<(String, String)> {
        let out = tempfile::tempdir().unwrap();
        self.ok(&format!("run {arguments} --out {}", out.path().display()));
        let folder = fs::read_dir(&out).unwrap().next().unwrap().unwrap().path();
        let rows = self.rows(folder.join("predictions.csv").to_str().unwrap());
        rows.into_iter().map(|row| (row["predicted"].clone(), row["distance"].clone())).collect()
    }

    /// `faces/s1/1.png` and so on: four subjects with four images each.
    fn faces(self) -> Self {
        everyone().for_each(|(subject, shot)| {
            face(subject, shot).save(self.path(&format!("faces/s{subject}/{shot}.png"))).unwrap()
        });
        self
    }
}

fn everyone() -> impl Iterator<Item = (u64, u64)> {
    (1..=4).flat_map(|subject| (1..=4).map(move |shot| (subject, shot)))
}

/// A subject's own pattern of patches, under noise.
fn face(subject: u64, shot: u64) -> GrayImage {
    let (mut own, mut noise) = (Pcg64Mcg::seed_from_u64(subject), Pcg64Mcg::seed_from_u64(1000 * subject + shot));
    let patches: Vec<u8> = (0..120).map(|_| own.random_range(0..220)).collect();
    GrayImage::from_fn(40, 48, |x, y| [patches[(y / 4 * 10 + x / 4) as usize] + noise.random_range(0..30)].into())
}

/// A row for each of [`everyone`], in values that single precision and short decimals both hold.
fn embeddings(seed: u64) -> Array2<f64> {
    let mut random = Pcg64Mcg::seed_from_u64(seed);
    Array2::from_shape_fn((16, 5), |(row, column)| {
        f64::from(random.random_range(-8..8)) / 4.0 + if row / 4 == column { 9.0 } else { 0.0 }
    })
}
