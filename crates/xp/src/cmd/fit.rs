//! `xp fit`: one run of a spec, as a recognizer in a file.

use std::path::PathBuf;

use anyhow::Result;

use super::kept::Kept;
use super::one_run::{OneRun, RunChoice};
use super::options::Options;
use crate::problem::{notice, say, usage};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    choice: RunChoice,
    /// The file to write
    #[arg(short = 'o', long = "output", value_name = "FILE")]
    file: PathBuf,
    /// Replace the file, and lose whoever was enrolled in it
    #[arg(long)]
    force: bool,
}

impl Args {
    fn check_file(&self) -> Result<()> {
        let file = self.file.display();
        match self.file.exists() {
            true if !Kept::is_in(&self.file) => Err(usage!("{file} exists, and is no recognizer; name another file")),
            true if !self.force => {
                Err(usage!("{file} exists; --force replaces it, and loses whoever was enrolled since"))
            }
            _ => Ok(()),
        }
    }

    pub fn run(self, options: &Options) -> Result<()> {
        self.check_file()?;
        let (plan, mut run) = self.choice.pick(false)?;
        run.check_takes_images()?;
        run.recipe.check_for_saving().map_err(|cause| usage!("{cause}"))?;
        run.protocol.needs_probes = false;
        let one = OneRun::load(run, options)?;
        let mut kept = Kept::fit(&one, plan.is_synthetic())?;
        match one.calibrate() {
            Ok(calibration) => kept.saved.calibration = Some(calibration),
            Err(cause) => notice(format!(
                "no threshold could be calibrated, so `xp identify` will need --threshold none: {cause}"
            )),
        }
        self.file.parent().map(crate::files::create_folder).transpose()?;
        let (_lock, file) = Kept::lock(&self.file)?;
        self.check_file()?;
        kept.save(&file)?;
        say!("Wrote {}: {}", self.file.display(), kept.describe());
        Ok(())
    }
}
