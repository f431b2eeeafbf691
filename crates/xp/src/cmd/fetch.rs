use std::path::{Path, PathBuf};

use anyhow::Result;

use super::options::Options;
use crate::dataset::fetch::{Fetcher, TERMS};
use crate::dataset::{detector, muct};
use crate::problem::{say, tell, usage};

#[derive(clap::Args)]
pub struct Mirror {
    /// A URL that serves MUCT's archives and the detector in place of the official one
    #[arg(long, env = "XP_MIRROR", value_name = "URL", hide_env_values = true)]
    mirror: Option<String>,
}

impl Mirror {
    pub fn fetch(&self, data: &Path, from: Option<&Path>) -> Result<()> {
        tell(TERMS);
        if muct::is_present(&data.join("muct")) {
            Ok(())
        } else {
            Fetcher::new(self.mirror.as_deref()).fetch(data, from)
        }
    }
}

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_parser = ["muct", "detector"], ignore_case = true)]
    what: String,
    /// A folder of files that were downloaded by hand
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
    #[command(flatten)]
    mirror: Mirror,
}

impl Args {
    pub fn run(self, options: &Options) -> Result<()> {
        if self.what.eq_ignore_ascii_case("detector") {
            say!("The detector is {}", detector::fetch(self.mirror.mirror.as_deref(), self.from.as_deref())?.display());
            return Ok(());
        } else if let Some(from) = self.from.as_ref().filter(|from| !from.is_dir()) {
            return Err(usage!("--from: {} is not a folder", from.display()));
        }
        self.mirror.fetch(&options.data(), self.from.as_deref())?;
        say!("MUCT is in {}", options.data().join("muct").display());
        Ok(())
    }
}
