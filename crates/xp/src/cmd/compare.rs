use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::problem::say;
use crate::report::compare;

#[derive(clap::Args)]
pub struct Args {
    /// A result folder, such as results/paper
    a: PathBuf,
    /// Another
    b: PathBuf,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let (a, b) = (self.a.to_string_lossy(), self.b.to_string_lossy());
        let lines = compare::folders([&self.a, &self.b], [&a, &b])?;
        say!(
            "{}",
            if lines.is_empty() {
                format!("{a} and {b} hold the same results")
            } else {
                format!("{a} -> {b}\n  {}", lines.join("\n  "))
            }
        );
        ensure!(lines.is_empty(), "the results differ");
        Ok(())
    }
}
