//! Reading files within a limit, writing them whole, and hashing.

use std::fs::{self, File};
use std::io::{BufWriter, Read, Write};
use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Context, Result, bail};
use tempfile::TempPath;

/// The folder in which a result folder keeps its finished runs.
pub const STORE_FOLDER: &str = ".store";

fn open(path: &Path, limit: u64) -> Result<File> {
    let unreadable = || format!("cannot read {}", path.display());
    let metadata = fs::metadata(path).with_context(unreadable)?;
    if !metadata.is_file() {
        bail!("{} is not a file", path.display());
    } else if metadata.len() > limit {
        bail!("{} is over the limit of {} MiB", path.display(), limit >> 20);
    }
    File::open(path).with_context(unreadable)
}

pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path, limit)?.read_to_end(&mut bytes).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(bytes)
}

/// The same without a copy, for a large file that xp itself has written.
pub fn map(path: &Path, limit: u64) -> Result<memmap2::Mmap> {
    // SAFETY: xp replaces its files by renaming, so the one that is mapped does not change.
    unsafe { memmap2::Mmap::map(&open(path, limit)?) }.with_context(|| format!("cannot read {}", path.display()))
}

pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    String::from_utf8(read(path, limit)?)
        .with_context(|| format!("{} is not UTF-8 text; save it as UTF-8", path.display()))
}

pub fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot create the folder {}", path.display()))
}

/// A file in `folder` that is removed when dropped, unless it is given its name first.
pub fn draft(folder: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<TempPath> {
    let unwritable = || format!("cannot write in {}", folder.display());
    let file = tempfile::Builder::new().prefix(".draft").make_in(folder, |path| File::create_new(path));
    let (file, path) = file.with_context(unwritable)?.into_parts();
    let mut writer = BufWriter::with_capacity(1 << 16, file);
    fill(&mut writer).and_then(|()| Ok(writer.flush()?)).with_context(unwritable)?;
    Ok(path)
}

pub fn publish(draft: TempPath, path: &Path) -> Result<()> {
    draft.persist(path).map_err(|failure| failure.error).with_context(|| format!("cannot write {}", path.display()))
}

/// Writes a file whole, then renames it.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    publish(draft(folder_of(path), |file| Ok(file.write_all(bytes)?))?, path)
}

/// The same for a file that only its owner may read, and that must outlast a power cut.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = folder_of(path);
    let fill = || -> std::io::Result<TempPath> {
        // A temporary file is its owner's alone from the start.
        let mut file = tempfile::Builder::new().prefix(".draft").tempfile_in(folder)?;
        file.write_all(bytes).and_then(|()| file.as_file().sync_all()).map(|()| file.into_temp_path())
    };
    publish(fill().with_context(|| format!("cannot write in {}", folder.display()))?, path)
}

pub use xxhash_rust::xxh3::xxh3_128 as hash;

/// The first `digits` hexadecimal digits of a hash.
pub fn digest(bytes: impl AsRef<[u8]>, digits: usize) -> String {
    format!("{:032x}", hash(bytes.as_ref()))[..digits].to_owned()
}

/// A hash of this very program, so that no edit to it can be answered with old numbers.
pub fn build() -> Result<&'static str> {
    static BUILD: OnceLock<std::io::Result<String>> = OnceLock::new();
    let hash = || {
        // On Linux this is the running file, even after a rebuild has replaced it.
        let mut program = File::open("/proc/self/exe").or_else(|_| File::open(std::env::current_exe()?))?;
        let (mut hasher, mut buffer) = (xxhash_rust::xxh3::Xxh3::new(), vec![0; 1 << 17]);
        while let read @ 1.. = program.read(&mut buffer)? {
            hasher.update(&buffer[..read]);
        }
        Ok(format!("{:016x}", hasher.digest()))
    };
    BUILD.get_or_init(hash).as_deref().map_err(|error| anyhow::anyhow!("cannot read this program's own file: {error}"))
}

/// The folder that holds a file. For a bare name, that is the working folder.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.is_empty()).unwrap_or(Path::new("."))
}
