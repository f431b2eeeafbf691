//! Writing into a folder without ever replacing or removing a file that xp did not write.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Result, bail};
use itertools::Itertools;
use tempfile::TempPath;

use crate::files;

/// Lists the files that xp wrote here, under a heading. It is committed along with them.
pub const LEDGER: &str = ".written";

pub struct Ledger {
    folder: PathBuf,
    drafts: PathBuf,
    heading: String,
    written: BTreeSet<String>,
    staged: Mutex<Vec<(String, TempPath)>>,
}

pub fn heading_for(title: &str) -> String {
    format!("# Files that xp wrote for: {}", title.split_whitespace().join(" "))
}

/// The heading of the ledger in a folder, if it has one.
pub fn heading_in(folder: &Path) -> Option<String> {
    Some(fs::read_to_string(folder.join(LEDGER)).ok()?.lines().next()?.into())
}

/// The files that xp wrote in a folder.
pub fn written_in(folder: &Path) -> BTreeSet<String> {
    let text = fs::read_to_string(folder.join(LEDGER)).unwrap_or_default();
    let inside =
        |name: &&str| !name.is_empty() && Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
    text.lines().skip(1).filter(inside).map(String::from).collect()
}

impl Ledger {
    /// `drafts` is a folder on the same file system.
    pub fn open(folder: &Path, drafts: &Path, title: &str) -> Self {
        Self {
            folder: folder.into(),
            drafts: drafts.into(),
            heading: heading_for(title),
            written: written_in(folder),
            staged: Mutex::default(),
        }
    }

    /// Refuses a name that someone else's file has.
    pub fn reserve(&self, name: &str) -> Result<()> {
        let path = self.folder.join(name);
        if !self.written.contains(name) && path.symlink_metadata().is_ok() {
            bail!(
                "{} is in the way, and xp did not write it; move it, or choose another folder with --out",
                path.display()
            );
        }
        Ok(())
    }

    pub fn add(&self, name: &str, draft: TempPath) -> Result<()> {
        self.reserve(name)?;
        self.staged.lock().expect("no holder panics").push((name.into(), draft));
        Ok(())
    }

    pub fn stream(&self, name: &str, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        self.add(name, files::draft(&self.drafts, fill)?)
    }

    pub fn put(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.stream(name, |file| Ok(file.write_all(bytes.as_ref())?))
    }

    /// Gives the staged files their names, and removes earlier ones unless `keep` says otherwise.
    pub fn commit(self, keep: impl Fn(&str) -> bool) -> Result<()> {
        let staged = std::mem::take(&mut *self.staged.lock().expect("no holder panics"));
        let current: BTreeSet<_> =
            staged.iter().map(|(name, _)| name).chain(self.written.iter().filter(|name| keep(name))).cloned().collect();
        // Listed before they appear, so that a crash leaves no file of ours unlisted.
        self.save(current.union(&self.written))?;
        for (name, draft) in staged {
            let path = self.folder.join(name);
            path.parent().map(files::create_folder).transpose()?;
            files::publish(draft, &path)?;
        }
        for obsolete in self.written.difference(&current) {
            let _ = fs::remove_file(self.folder.join(obsolete));
        }
        self.save(current.iter())
    }

    fn save<'a>(&self, names: impl Iterator<Item = &'a String>) -> Result<()> {
        let text = names.fold(format!("{}\n", self.heading), |text, name| text + name + "\n");
        files::create_folder(&self.folder)?;
        files::publish(
            files::draft(&self.drafts, |file| Ok(file.write_all(text.as_bytes())?))?,
            &self.folder.join(LEDGER),
        )
    }
}
