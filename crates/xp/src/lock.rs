//! Keeping other xp processes away from a folder or a file, where the file system can.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

use anyhow::{Context, Result};

use crate::problem::{notice, tell};

/// Held until it is dropped.
pub struct Lock {
    _file: File,
    /// False where the file system has no locks, so that another process may be at work too.
    pub is_held: bool,
}

impl Lock {
    /// Locks `file` for the sake of `folder`: alone, or with `shared`, together with others who share it.
    pub fn take(file: &Path, folder: &Path, shared: bool) -> Result<Self> {
        let cannot = || format!("cannot lock {}", file.display());
        let file = File::options().read(true).append(true).create(true).open(file).with_context(cannot)?;
        let outcome: io::Result<()> = match if shared { file.try_lock_shared() } else { file.try_lock() } {
            Ok(()) => Ok(()),
            Err(TryLockError::Error(error)) => Err(error),
            Err(TryLockError::WouldBlock) => {
                tell(format_args!("waiting for another xp to finish with {}", folder.display()));
                if shared { file.lock_shared() } else { file.lock() }
            }
        };
        // Lustre, NFS and FUSE mounts without locks each fail in their own way. Every file is
        // written whole and then renamed, so work can go on without one.
        if let Err(error) = &outcome {
            notice(format!(
                "{} cannot be locked ({error}), so do not write to it from two processes at once",
                folder.display()
            ));
        }
        Ok(Self { _file: file, is_held: outcome.is_ok() })
    }
}
