//! The command line.

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::cmd::options::Options;
use crate::cmd::*;
use crate::problem::say;

/// Runs biometric-fusion experiments from TOML specs, and reports them
#[derive(Parser)]
#[command(
    name = "xp",
    version,
    after_help = "Exit codes: 0 on success, 1 on a failed run or check, 2 on a bad command line or spec."
)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    options: Options,
}

#[derive(Subcommand)]
enum Command {
    /// Run the paper's experiments afresh, fetching MUCT if it is not there
    Reproduce(reproduce::Args),
    /// Run specs, computing only what is not stored yet
    Run(run::Args),
    /// Run afresh, and exit with 1 if any result differs from the result folder's
    Verify(verify::Args),
    /// Download MUCT, or the face detector
    Fetch(fetch::Args),
    /// Redraw tables and charts from stored results
    Report(report::Args),
    /// Show what differs between two result folders; exits with 1 if anything does
    Compare(compare::Args),
    /// Join the shares of `run --shard`, and write the results
    Merge(merge::Args),
    /// Write a starter spec for a folder of images or a manifest
    Init(init::Args),
    /// Draw one image at each stage, all the crops, the fitted axes, and the misidentified probes
    Inspect(inspect::Args),
    /// Write crops, features or fused vectors for NumPy, or the eyes as a manifest
    Export(export::Args),
    /// Fit one run of a spec, enrol its gallery, and save the recognizer
    Fit(fit::Args),
    /// Add a subject's images to a saved recognizer, or take a subject out
    Enrol(enrol::Args),
    /// Say who is in each image, from a saved recognizer or a spec
    Identify(identify::Args),
    /// List every parameter, as Markdown
    Parameters,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

impl Cli {
    pub fn run(self) -> Result<()> {
        crate::folders::set_data(self.options.data());
        perifuse::features::register(&crate::embeddings::DEFINITION)?;
        if let Some(name) = crate::spec::parameters::clash() {
            anyhow::bail!("a registered extractor uses the name `{name}`, which xp has for something else");
        }
        let options = &self.options;
        rayon::ThreadPoolBuilder::new().num_threads(options.jobs.map_or(0, usize::from)).build_global()?;
        match self.command {
            Command::Reproduce(args) => args.run(options),
            Command::Run(args) => args.run(options),
            Command::Verify(args) => args.run(options),
            Command::Fetch(args) => args.run(options),
            Command::Report(args) => args.run(options),
            Command::Compare(args) => args.run(),
            Command::Merge(args) => args.run(options),
            Command::Init(args) => args.run(),
            Command::Inspect(args) => args.run(options),
            Command::Export(args) => args.run(options),
            Command::Fit(args) => args.run(options),
            Command::Enrol(args) => args.run(),
            Command::Identify(args) => args.run(options),
            Command::Parameters => {
                say!("{}", parameters::page());
                Ok(())
            }
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "xp", &mut script);
                say!("{}", String::from_utf8(script)?);
                Ok(())
            }
        }
    }
}
