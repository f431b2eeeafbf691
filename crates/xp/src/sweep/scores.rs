//! Score files for bob.measure and PyEER: a score per probe and enrolled subject, higher for more alike.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::Result;
use itertools::Itertools;
use perifuse::matching::Candidate;
use tempfile::TempPath;

use super::ledger::Ledger;
use crate::dataset::Dataset;
use crate::files;
use crate::spec::run::Run;
use crate::text::csv_cell;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Format {
    Bob,
    Pyeer,
}

impl Format {
    const ALL: [Self; 2] = [Self::Bob, Self::Pyeer];

    /// What follows a run's id in the name of each of the format's files.
    fn endings(self) -> &'static [&'static str] {
        match self {
            Self::Bob => &[".csv"],
            Self::Pyeer => &["-genuine.txt", "-impostor.txt", "-cmc-scores.txt", "-cmc-true.txt"],
        }
    }

    /// The id of the run whose file this is, if it is one of this format's.
    fn run_of(self, file: &str) -> Option<&str> {
        let name =
            file.strip_prefix(FOLDER).filter(|name| self.endings().iter().any(|ending| name.ends_with(ending)))?;
        name.split(['-', '.']).next()
    }

    /// Bob reads the probes' metadata from further columns that begin with `probe_`.
    fn header(self, dataset: &Dataset) -> String {
        const BOB: [&str; 6] = [
            "probe_template_id",
            "probe_key",
            "probe_subject_id",
            "bio_ref_template_id",
            "bio_ref_subject_id",
            "score",
        ];
        let heading = |column: &String| {
            let name = format!("probe_{column}");
            csv_cell(&if BOB.contains(&name.as_str()) { format!("probe_own_{column}") } else { name }).into_owned()
        };
        match self {
            Self::Bob => BOB.map(String::from).into_iter().chain(dataset.columns.iter().map(heading)).join(",") + "\n",
            Self::Pyeer => String::new(),
        }
    }
}

/// Where a result folder has them.
pub const FOLDER: &str = "scores/";

/// The score files of a sweep, as drafts until the results are written.
#[derive(Default)]
pub struct ScoreFiles {
    /// The formats that were asked for.
    formats: Vec<Format>,
    /// The runs whose files the result folder has already. They are kept up to date without being asked for.
    existing: HashSet<(Format, String)>,
    drafts: PathBuf,
    finished: Mutex<Vec<(String, TempPath)>>,
}

struct OpenFile {
    name: String,
    writer: BufWriter<File>,
    draft: TempPath,
}

pub struct ScoreWriter<'a> {
    owner: &'a ScoreFiles,
    dataset: &'a Dataset,
    /// One for each sample. Bob and PyEER take scores with one key for those of one probe.
    keys: Vec<String>,
    /// The subjects' names, by their labels.
    subjects: Vec<&'a String>,
    /// By format: Bob's one, or PyEER's four.
    files: Vec<(Format, Vec<OpenFile>)>,
}

impl ScoreFiles {
    pub fn new(formats: &[Format], ledger: &Ledger, drafts: PathBuf) -> Self {
        let files = ledger.files().collect_vec().into_iter().cartesian_product(Format::ALL);
        Self {
            formats: formats.to_vec(),
            existing: files.filter_map(|(file, format)| Some((format, format.run_of(file)?.into()))).collect(),
            drafts,
            finished: Mutex::default(),
        }
    }

    /// The formats that a run's scores are written in whenever it is computed.
    pub fn formats_of(&self, run: &Run) -> Vec<Format> {
        let is_wanted =
            |format: &Format| self.formats.contains(format) || self.existing.contains(&(*format, run.id.clone()));
        Format::ALL.into_iter().filter(is_wanted).collect()
    }

    /// `side` follows the run's id in the files' names, as in `-dev`.
    pub fn open<'a>(&'a self, run: &Run, side: &str, dataset: &'a Dataset) -> Result<ScoreWriter<'a>> {
        let mut writer =
            ScoreWriter { owner: self, dataset, keys: Vec::new(), subjects: Vec::new(), files: Vec::new() };
        for format in self.formats_of(run) {
            let open = |ending: &&str| {
                let name = format!("{FOLDER}{}{side}{ending}", run.id);
                let draft = files::draft(&self.drafts, |file| Ok(file.write_all(format.header(dataset).as_bytes())?))?;
                Ok(OpenFile { name, writer: BufWriter::new(File::options().append(true).open(&draft)?), draft })
            };
            writer.files.push((format, format.endings().iter().map(open).collect::<Result<_>>()?));
        }
        if !writer.files.is_empty() {
            writer.keys = dataset.unique_names();
            writer.subjects = dataset.samples.iter().map(|sample| &sample.subject).unique().collect();
        }
        Ok(writer)
    }

    pub fn into_drafts(self) -> Vec<(String, TempPath)> {
        self.finished.into_inner().expect("no holder panics")
    }
}

/// PyEER splits lines at spaces.
fn one_word(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_whitespace() || c == '%' { format!("%{:02X}", u32::from(c)) } else { c.into() })
        .collect()
}

impl ScoreWriter<'_> {
    pub fn add(&mut self, sample: usize, candidates: &[Candidate]) -> Result<()> {
        if self.files.is_empty() {
            return Ok(());
        }
        let (probe, key) = (&self.dataset.samples[sample], &self.keys[sample]);
        let subject = |candidate: &Candidate| self.subjects[candidate.subject];
        for (format, files) in &mut self.files {
            // In our own order, which PyEER keeps among ties.
            let ranked = candidates
                .iter()
                .copied()
                .sorted_by(Candidate::order)
                .map(|candidate| (subject(&candidate), 0.0 - candidate.distance));
            if *format == Format::Bob {
                let (name, own) = (csv_cell(key), csv_cell(&probe.subject));
                let metadata = probe.metadata.iter().map(|value| format!(",{}", csv_cell(value))).join("");
                for (subject, score) in ranked {
                    writeln!(files[0].writer, "{name},{name},{own},{0},{0},{score}{metadata}", csv_cell(subject))?;
                }
                continue;
            }
            let (name, is_enrolled) =
                (one_word(key), candidates.iter().any(|candidate| *subject(candidate) == probe.subject));
            for (subject, score) in ranked {
                let line = format!("{name} {} {score}\n", one_word(subject));
                files[usize::from(*subject != probe.subject)].writer.write_all(line.as_bytes())?;
                if is_enrolled {
                    files[2].writer.write_all(line.as_bytes())?;
                }
            }
            if is_enrolled {
                writeln!(files[3].writer, "{name} {}", one_word(&probe.subject))?;
            }
        }
        Ok(())
    }

    pub fn close(self) -> Result<()> {
        for OpenFile { name, mut writer, draft } in self.files.into_iter().flat_map(|(_, files)| files) {
            writer.flush()?;
            self.owner.finished.lock().expect("no holder panics").push((name, draft));
        }
        Ok(())
    }
}
