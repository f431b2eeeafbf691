//! Downloading a file whose hash is known.

use std::io::Read;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use sha2::{Digest, Sha256};

use super::network::{agent_for, without_secrets};
use crate::problem::tell;
use crate::{files, progress};

const MAX_BYTES: u64 = 128 << 20;
const ATTEMPTS: u32 = 3;

/// A file, and the only content that it may have.
#[derive(Clone, Copy)]
pub struct Pinned<'a> {
    pub name: &'a str,
    pub hash: &'a str,
    /// What the hash is made with.
    pub hasher: fn(&[u8]) -> String,
}

/// The hash that Git has for a file.
pub fn blob_id(bytes: &[u8]) -> String {
    let mut hash = sha1_smol::Sha1::from(format!("blob {}\0", bytes.len()));
    hash.update(bytes);
    hash.digest().to_string()
}

pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Pinned<'_> {
    fn checked(&self, bytes: Vec<u8>) -> Result<Vec<u8>> {
        let found = (self.hasher)(&bytes);
        if found != self.hash {
            bail!("wrong hash: expected {}, found {found}", self.hash);
        }
        Ok(bytes)
    }

    /// A copy that is already on this machine.
    pub fn read(&self, path: &Path) -> Result<Vec<u8>> {
        self.checked(files::read(path, MAX_BYTES)?).with_context(|| format!("{}; replace or remove it", path.display()))
    }
}

/// A URL that serves files by their names.
pub struct Server {
    pub(super) url: String,
    /// How long it may stay silent.
    pub(super) patience: Duration,
    /// The wait before the second attempt; it doubles after that.
    pub(super) pause: Duration,
}

impl Server {
    pub fn new(official: &str, mirror: Option<&str>) -> Self {
        let url = mirror.filter(|url| !url.is_empty()).unwrap_or(official).trim_end_matches('/').into();
        Self { url, patience: Duration::from_secs(30), pause: Duration::from_secs(1) }
    }

    /// `by_hand` says what the user can do if it fails.
    pub fn download(&self, file: Pinned, by_hand: &str) -> Result<Vec<u8>> {
        self.try_several_times(file).with_context(|| {
            format!("cannot download {}/{}; {by_hand}, or set XP_MIRROR", without_secrets(&self.url), file.name)
        })
    }

    fn try_several_times(&self, file: Pinned) -> Result<Vec<u8>> {
        let (agent, name) = (agent_for(&self.url, self.patience)?, file.name);
        let attempt = || {
            let body = agent.get(format!("{}/{name}", self.url)).call().map_err(discreet)?.into_body();
            let (bar, mut bytes) = (progress::bytes(name, body.content_length()), Vec::new());
            bar.wrap_read(body.into_reader().take(MAX_BYTES)).read_to_end(&mut bytes)?;
            file.checked(bytes)
        };
        tell(format_args!("downloading {name}"));
        for retry in 0..ATTEMPTS - 1 {
            match attempt() {
                Err(error) if !matches!(error.downcast_ref(), Some(ureq::Error::StatusCode(400..=407))) => {
                    tell(format_args!("{name}: {error:#}; trying again"))
                }
                outcome => return outcome,
            }
            std::thread::sleep(self.pause * (1 << retry));
        }
        attempt()
    }
}

/// Some errors quote the URL, password and all.
fn discreet(error: ureq::Error) -> anyhow::Error {
    match error {
        ureq::Error::BadUri(_) | ureq::Error::Http(_) => anyhow!("that is not a valid URL"),
        error if error.to_string().contains('@') => anyhow!("{}", without_secrets(&error.to_string())),
        error => error.into(),
    }
}
