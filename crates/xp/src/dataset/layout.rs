//! The `files.` parameters: how a data set's files are found.

use std::path::PathBuf;

use anyhow::Result;
use glob::MatchOptions;

use super::pattern::BY_SUBJECT;
use crate::problem::usage;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Layout {
    /// For a folder.
    pub pattern: &'static str,
    /// Globs, joined by commas.
    pub exclude: Option<&'static str>,
    /// Where a manifest's paths start, if not beside it.
    pub root: Option<PathBuf>,
}

impl Default for Layout {
    fn default() -> Self {
        Self { pattern: BY_SUBJECT, exclude: None, root: None }
    }
}

/// The globs of `files.exclude`, each with whether it has matched anything yet.
#[derive(Default)]
pub struct Exclusions(Vec<(glob::Pattern, bool)>);

impl Exclusions {
    /// An error is the end of a message about the parameter.
    pub fn parse(text: &str) -> Result<Self, String> {
        let parse =
            |written: &str| match glob::Pattern::new(written.trim().trim_start_matches("./").trim_end_matches('/')) {
                Ok(glob) => Ok((glob, false)),
                Err(error) => Err(format!("has `{written}`, which is no glob: {}", error.msg)),
            };
        text.split(',').filter(|written| !written.trim().is_empty()).map(parse).collect::<Result<_, _>>().map(Self)
    }

    pub fn of(layout: &Layout) -> Result<Self> {
        Self::parse(layout.exclude.unwrap_or("")).map_err(|cause| usage!("`files.exclude` {cause}"))
    }

    /// Whether a path is left out: a glob matches it, a folder that it lies in, or one of the names in it.
    pub fn take(&mut self, path: &str) -> bool {
        let options = MatchOptions { case_sensitive: false, ..MatchOptions::new() };
        let mut is_taken = false;
        for (glob, has_matched) in &mut self.0 {
            let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
            if folders.chain([path]).chain(path.split('/')).any(|part| glob.matches_with(part, options)) {
                (*has_matched, is_taken) = (true, true);
            }
        }
        is_taken
    }

    /// Refuses a glob that has left nothing out, since it is most likely mistyped.
    pub fn check(&self, dataset: &std::path::Path) -> Result<()> {
        match self.0.iter().find(|(_, has_matched)| !has_matched) {
            Some((glob, _)) => Err(usage!("`files.exclude`: `{glob}` matches nothing in {}", dataset.display())),
            None => Ok(()),
        }
    }
}
