//! Score files for bob.measure and PyEER: a score per probe and enrolled subject, higher for more alike.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::Result;
use itertools::Itertools;
use perifuse::matching::Candidate;
use tempfile::TempPath;

use crate::dataset::{Dataset, split::Split};
use crate::files;
use crate::report::text::csv_cell;
use crate::spec::run::Run;

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Bob,
    Pyeer,
}

/// The score files of a sweep, as drafts until the results are written.
#[derive(Default)]
pub struct ScoreFiles {
    formats: Vec<Format>,
    drafts: PathBuf,
    finished: Mutex<Vec<(String, TempPath)>>,
}

/// Its name, and its draft.
type OpenFile = (String, BufWriter<File>, TempPath);

pub struct ScoreWriter<'a> {
    owner: &'a ScoreFiles,
    dataset: &'a Dataset,
    split: &'a Split,
    /// By format: Bob's one, or PyEER's four.
    files: Vec<(Format, Vec<OpenFile>)>,
}

impl ScoreFiles {
    pub fn new(formats: &[Format], drafts: PathBuf) -> Self {
        let formats = [Format::Bob, Format::Pyeer].into_iter().filter(|format| formats.contains(format)).collect();
        Self { formats, drafts, finished: Mutex::default() }
    }

    /// The id of the run that a file in a result folder holds the scores of.
    pub fn run_of(name: &str) -> Option<&str> {
        name.strip_prefix("scores/")?.split(['.', '-']).next()
    }

    pub fn open<'a>(&'a self, run: &Run, dataset: &'a Dataset, split: &'a Split) -> Result<ScoreWriter<'a>> {
        let open = |(ending, header): &(&str, &str)| {
            let draft = files::draft(&self.drafts, |file| Ok(file.write_all(header.as_bytes())?))?;
            Ok((
                format!("scores/{}{ending}", run.id),
                BufWriter::new(File::options().append(true).open(&draft)?),
                draft,
            ))
        };
        let open_format = |&format: &Format| {
            let files: &[_] = match format {
                Format::Bob => &[(
                    ".csv",
                    "probe_template_id,probe_key,probe_subject_id,bio_ref_template_id,bio_ref_subject_id,score\n",
                )],
                Format::Pyeer => {
                    &[("-genuine.txt", ""), ("-impostor.txt", ""), ("-cmc-scores.txt", ""), ("-cmc-true.txt", "")]
                }
            };
            Ok((format, files.iter().map(open).collect::<Result<_>>()?))
        };
        Ok(ScoreWriter {
            owner: self,
            dataset,
            split,
            files: self.formats.iter().map(open_format).collect::<Result<_>>()?,
        })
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
    pub fn add(&mut self, probe: usize, candidates: &[Candidate]) -> Result<()> {
        let probe = &self.dataset.samples[self.split.probes[probe]];
        let subject = |candidate: &Candidate| &self.dataset.samples[self.split.gallery[candidate.image]].subject;
        for (format, files) in &mut self.files {
            // In our own order, which PyEER keeps among ties.
            let ranked = candidates
                .iter()
                .copied()
                .sorted_by(Candidate::order)
                .map(|candidate| (subject(&candidate), 0.0 - candidate.distance));
            if *format == Format::Bob {
                let (name, own) = (csv_cell(&probe.name), csv_cell(&probe.subject));
                for (subject, score) in ranked {
                    writeln!(files[0].1, "{name},{name},{own},{0},{0},{score}", csv_cell(subject))?;
                }
                continue;
            }
            let (name, is_enrolled) =
                (one_word(&probe.name), candidates.iter().any(|candidate| *subject(candidate) == probe.subject));
            for (subject, score) in ranked {
                let line = format!("{name} {} {score}\n", one_word(subject));
                files[usize::from(*subject != probe.subject)].1.write_all(line.as_bytes())?;
                if is_enrolled {
                    files[2].1.write_all(line.as_bytes())?;
                }
            }
            if is_enrolled {
                writeln!(files[3].1, "{name} {}", one_word(&probe.subject))?;
            }
        }
        Ok(())
    }

    pub fn close(self) -> Result<()> {
        for (name, mut file, draft) in self.files.into_iter().flat_map(|(_, files)| files) {
            file.flush()?;
            self.owner.finished.lock().expect("no holder panics").push((name, draft));
        }
        Ok(())
    }
}
