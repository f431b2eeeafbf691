//! `xp enrol`: changing who is in a saved recognizer's gallery.

use std::path::PathBuf;

use anyhow::{Context, Result};
use itertools::Itertools;
use perifuse::pipeline::Enrolment;
use perifuse::wording::suggest;

use super::kept::Kept;
use super::queries::{ImageOptions, UNKNOWN, inputs_for};
use crate::problem::{refuse, say, usage};
use crate::text::one_line;

#[derive(clap::Args)]
pub struct Args {
    /// A recognizer that `xp fit` wrote
    file: PathBuf,
    subject: String,
    /// The subject's images, or CSV manifests of them
    #[arg(value_name = "IMAGE", required_unless_present = "remove")]
    images: Vec<PathBuf>,
    #[command(flatten)]
    image_options: ImageOptions,
    /// Take the subject out of the gallery
    #[arg(long, conflicts_with = "images")]
    remove: bool,
}

impl Args {
    fn add(&self, kept: &mut Kept, subject: &str) -> Result<String> {
        if subject.is_empty() || subject == UNKNOWN || std::path::Path::new(subject).is_file() {
            return Err(usage!("`{subject}` cannot name a subject; the order is FILE SUBJECT IMAGE..."));
        }
        let queries = self.image_options.queries(&self.images, &kept.cuts(), None)?;
        let objection = |sample: &crate::dataset::Sample| match &sample.subject {
            _ if sample.is_faceless() => Some(format!("{}: no face was found, so nothing was enrolled", sample.name)),
            own if !own.is_empty() && own != subject => {
                Some(format!("{}{} is of {own}, not {subject}", sample.place, sample.name))
            }
            _ => None,
        };
        refuse(&queries.name, &queries.samples.iter().filter_map(objection).collect_vec())?;
        let enrolments =
            queries.samples.iter().map(|sample| Enrolment { subject: subject.into(), image: sample.name.clone() });
        kept.saved.enrol(&inputs_for(&queries, &kept.cuts())?, enrolments.collect())?;
        Ok(format!("Enrolled {} images of {subject}", queries.samples.len()))
    }

    fn take_out(&self, kept: &mut Kept, subject: &str) -> Result<String> {
        match kept.saved.remove(subject).with_context(|| format!("cannot take {subject} out"))? {
            0 => {
                let enrolled = kept.saved.enrolments().iter().map(|enrolment| &enrolment.subject).unique();
                Err(usage!("{} has no subject `{subject}`{}", self.file.display(), suggest(subject, enrolled)))
            }
            images => Ok(format!("Took out {images} images of {subject}")),
        }
    }

    pub fn run(self) -> Result<()> {
        self.image_options.check(self.images.len())?;
        std::fs::metadata(&self.file).with_context(|| format!("cannot read {}", self.file.display()))?;
        let (_lock, file) = Kept::lock(&self.file)?;
        let (mut kept, subject) = (Kept::open(&self.file)?, self.subject.trim());
        let done = if self.remove { self.take_out(&mut kept, subject)? } else { self.add(&mut kept, subject)? };
        kept.save(&file)?;
        say!("{}; {} has {}", one_line(&done), self.file.display(), kept.describe());
        Ok(())
    }
}
