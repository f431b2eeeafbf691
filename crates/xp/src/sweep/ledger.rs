//! Writing into a folder without ever replacing or removing what xp did not write there.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use tempfile::TempPath;

use super::{scores, store};
use crate::files;
use crate::problem::{notice, refuse};
use perifuse::wording::examples;

/// Lists the files that xp wrote here, with their hashes, under a heading. It is committed along with them.
pub const LEDGER: &str = ".written";

/// The names of files, each with the hashes of what xp may have left in it. There are two while a
/// file is being replaced, and none where the version that wrote it recorded none.
type Entries = BTreeMap<String, BTreeSet<String>>;

struct Staged {
    name: String,
    draft: TempPath,
    hash: String,
}

/// What has become of a file that xp wrote.
#[derive(PartialEq)]
enum State {
    /// It is gone, or as xp left it, or just what would replace it.
    Replaceable,
    Edited,
    /// There is no hash to tell by.
    Unknown,
}

pub struct Ledger {
    folder: PathBuf,
    drafts: PathBuf,
    heading: String,
    written: Entries,
    staged: Mutex<Vec<Staged>>,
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
    read_entries(&folder.join(LEDGER)).into_keys().collect()
}

/// These files are not committed, and can differ between runs or machines. So their hashes are
/// kept in the store, where they change no committed file.
fn is_local(name: &str) -> bool {
    ["timings.csv", "provenance.json", "predictions.csv"].contains(&name) || name.starts_with(scores::FOLDER)
}

fn local_ledger(folder: &Path) -> PathBuf {
    folder.join(store::FOLDER).join("written")
}

fn read_entries(path: &Path) -> Entries {
    let text = fs::read_to_string(path).unwrap_or_default();
    let entry = |line: &str| {
        let mut cells = line.split('\t').map(String::from);
        let name = cells.next().filter(|name| !name.is_empty())?;
        let is_inside = Path::new(&name).components().all(|part| matches!(part, Component::Normal(_)));
        is_inside.then(|| (name, cells.collect()))
    };
    text.lines().skip(1).filter_map(entry).collect()
}

/// Git may change the line ends of a committed file, which is no edit.
fn hash_of(path: &Path, name: &str) -> std::io::Result<String> {
    let (mut reader, mut hasher) =
        (BufReader::with_capacity(1 << 16, File::open(path)?), xxhash_rust::xxh3::Xxh3::new());
    while let bytes @ [_, ..] = reader.fill_buf()? {
        if is_local(name) {
            hasher.update(bytes);
        } else {
            bytes.split(|&byte| byte == b'\r').for_each(|part| hasher.update(part));
        }
        let length = bytes.len();
        reader.consume(length);
    }
    Ok(format!("{:016x}", hasher.digest()))
}

impl Ledger {
    /// `drafts` is a folder on the same file system.
    pub fn open(folder: &Path, drafts: &Path, title: &str) -> Self {
        let mut written = read_entries(&folder.join(LEDGER));
        for (name, hashes) in read_entries(&local_ledger(folder)) {
            written.entry(name).and_modify(|known| known.extend(hashes));
        }
        Self {
            folder: folder.into(),
            drafts: drafts.into(),
            heading: heading_for(title),
            written,
            staged: Mutex::default(),
        }
    }

    /// The files that xp wrote here, and that are still there.
    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.written.keys().filter(|name| self.folder.join(name).exists())
    }

    /// Refuses a name that someone else's file has.
    pub fn reserve(&self, name: &str) -> Result<()> {
        let path = self.folder.join(name);
        if !self.written.contains_key(name) && path.symlink_metadata().is_ok() {
            bail!(
                "{} is in the way, and xp did not write it; move it, or choose another folder with --out",
                path.display()
            );
        }
        Ok(())
    }

    pub fn add(&self, name: &str, draft: TempPath) -> Result<()> {
        self.reserve(name)?;
        let hash = hash_of(&draft, name).with_context(|| format!("cannot read {}", draft.display()))?;
        self.staged.lock().expect("no holder panics").push(Staged { name: name.into(), draft, hash });
        Ok(())
    }

    pub fn stream(&self, name: &str, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        self.add(name, files::draft(&self.drafts, fill)?)
    }

    pub fn put(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.stream(name, |file| Ok(file.write_all(bytes.as_ref())?))
    }

    fn state(&self, name: &str, replacement: Option<&String>) -> State {
        let (path, Some(known)) = (self.folder.join(name), self.written.get(name)) else { return State::Replaceable };
        match hash_of(&path, name) {
            Err(_) if path.symlink_metadata().is_err() => State::Replaceable,
            Ok(hash) if known.contains(&hash) || Some(&hash) == replacement => State::Replaceable,
            _ if known.is_empty() => State::Unknown,
            _ => State::Edited,
        }
    }

    /// Refuses to go on if a staged file would replace one that was edited. Gives the names of
    /// those of which that cannot be told.
    pub fn check_edits(&self) -> Result<Vec<String>> {
        let (mut unknown, mut edited) = (Vec::new(), Vec::new());
        for Staged { name, hash, .. } in
            self.staged.lock().expect("no holder panics").iter().sorted_by_key(|file| &file.name)
        {
            match self.state(name, Some(hash)) {
                State::Replaceable => {}
                State::Unknown => unknown.push(name.clone()),
                State::Edited => edited.push(format!(
                    "{} was edited since xp wrote it, so nothing was replaced; rename it to keep it, or delete it",
                    self.folder.join(name).display()
                )),
            }
        }
        refuse(&self.folder.display().to_string(), &edited).map(|()| unknown)
    }

    /// Gives the staged files their names, and removes earlier ones unless `keep` says otherwise.
    /// An earlier one that was edited stays, and is the user's from now on.
    pub fn commit(self, keep: impl Fn(&str) -> bool) -> Result<()> {
        let mut unknown = self.check_edits()?;
        let staged = std::mem::take(&mut *self.staged.lock().expect("no holder panics"));
        let mut current: Entries = staged.iter().map(|file| (file.name.clone(), [file.hash.clone()].into())).collect();
        let mut obsolete = Vec::new();
        for (name, hashes) in self.written.iter().filter(|(name, _)| !current.contains_key(*name)).collect_vec() {
            if keep(name) {
                current.insert(name.clone(), hashes.clone());
                continue;
            }
            match self.state(name, None) {
                State::Replaceable => obsolete.push(self.folder.join(name)),
                State::Unknown => unknown.push(name.clone()),
                State::Edited => notice(format!(
                    "{} is no longer among the results; it was edited, so it is left as it is",
                    self.folder.join(name).display()
                )),
            }
        }
        self.set_aside(&unknown)?;

        // Listed before they appear, so that a crash leaves no file of ours unlisted.
        let mut both = self.written.clone();
        current.iter().for_each(|(name, hashes)| both.entry(name.clone()).or_default().extend(hashes.clone()));
        self.save(&both)?;
        for Staged { name, draft, .. } in staged {
            let path = self.folder.join(name);
            path.parent().map(files::create_folder).transpose()?;
            files::publish(draft, &path)?;
        }
        obsolete.iter().for_each(|path| drop(fs::remove_file(path)));
        self.save(&current)
    }

    /// Moves files into a new folder.
    fn set_aside(&self, names: &[String]) -> Result<()> {
        if names.is_empty() {
            return Ok(());
        }
        let mut candidates = (1..).map(|number| self.folder.join(format!("earlier-{number}")));
        let aside = candidates.find(|folder| folder.symlink_metadata().is_err()).expect("numbers do not run out");
        for name in names {
            let (from, to) = (self.folder.join(name), aside.join(name));
            to.parent().map(files::create_folder).transpose()?;
            fs::rename(&from, &to).with_context(|| format!("cannot move {} to {}", from.display(), to.display()))?;
        }
        notice(format!(
            "there is no record of whether these files were edited, so they were moved to {}: {}",
            aside.display(),
            examples(names)
        ));
        Ok(())
    }

    fn save(&self, entries: &Entries) -> Result<()> {
        let (mut shared, mut local) = (format!("{}\n", self.heading), format!("{}\n", self.heading));
        for (name, hashes) in entries {
            let line = [name].into_iter().chain(hashes).join("\t") + "\n";
            if is_local(name) {
                shared += &format!("{name}\n");
                local += &line;
            } else {
                shared += &line;
            }
        }
        let write = |text: &str, path: &Path| {
            files::publish(files::draft(&self.drafts, |file| Ok(file.write_all(text.as_bytes())?))?, path)
        };
        files::create_folder(&self.folder)?;
        if entries.keys().any(|name| is_local(name)) {
            write(&local, &local_ledger(&self.folder))?;
        }
        write(&shared, &self.folder.join(LEDGER))
    }
}
