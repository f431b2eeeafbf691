//! The options that several commands take.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::spec::Spec;
use crate::spec::plan::Plan;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Options of every command")]
pub struct Options {
    /// The folder that holds muct/, orl/ and models/ [default: XP_DATA, or else your cache folder]
    #[arg(long, global = true, value_name = "DIR")]
    data: Option<PathBuf>,
    /// Where each spec's result folder goes [default: results]
    #[arg(long, global = true, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Threads to use; results do not depend on it [default: one per core]
    #[arg(long, short, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub jobs: Option<u16>,
}

impl Options {
    pub fn data(&self) -> PathBuf {
        self.data.clone().unwrap_or_else(|| crate::folders::named_by("XP_DATA"))
    }
}

#[derive(clap::Args)]
pub struct Overrides {
    /// Replaces a parameter wherever it stands; VALUE is TOML, or else plain text
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
}

impl Overrides {
    pub fn plan(&self, spec: &Path) -> Result<Plan> {
        Plan::new(Spec::load(spec, &self.set)?)
    }
}
