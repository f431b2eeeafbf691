//! Runs biometric-fusion experiments from TOML specs, and reports them.
//!
//! This is the program `xp` as a library. A program of your own that first calls
//! [`perifuse::features::register`] and then [`main`] is `xp` with one more extractor:
//!
//! ```no_run
#![doc = include_str!("../examples/own_extractor.rs")]
//! ```

#![deny(missing_docs)]

// What every part needs.
mod files;
mod folders;
mod limits;
mod lock;
mod problem;
mod progress;
mod remembered;
mod text;

// Each of these imports only those before it.
mod embeddings;

mod dataset;

mod spec;

mod sweep;

mod report;

mod cmd;

mod cli;

use std::process::ExitCode;

use clap::Parser;
pub use perifuse;

/// Runs the command that the process was started with. Register any extractors before calling it.
pub fn main() -> ExitCode {
    let Err(error) = cli::Cli::parse().run().and_then(|()| problem::printed()) else { return ExitCode::SUCCESS };
    problem::tell(format_args!("error: {error:#}"));
    ExitCode::from(if error.is::<problem::Usage>() { 2 } else { 1 })
}
