//! Errors and notices, as the user reads them.

use std::collections::HashSet;
use std::fmt;
use std::io::Write;
use std::sync::{LazyLock, Mutex, OnceLock};

use anyhow::{Result, bail};

/// A bad command line or spec, which exits with 2. Every other error exits with 1.
#[derive(Debug)]
pub struct Usage(pub String);

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

macro_rules! usage {
    ($($message:tt)*) => { anyhow::Error::new($crate::problem::Usage(format!($($message)*))) };
}
pub(crate) use usage;

static UNPRINTED: OnceLock<std::io::Error> = OnceLock::new();

/// Writes to stdout. A failure waits for [`printed`], so that it costs no work.
pub fn print(message: fmt::Arguments) {
    // A reader that has gone away, such as `head`, is not an error.
    if let Some(error) =
        writeln!(std::io::stdout(), "{message}").err().filter(|error| error.kind() != std::io::ErrorKind::BrokenPipe)
    {
        let _ = UNPRINTED.set(error);
    }
}

pub fn printed() -> Result<()> {
    UNPRINTED.get().map_or(Ok(()), |error| bail!("cannot write to stdout: {error}"))
}

macro_rules! say {
    ($($message:tt)*) => { $crate::problem::print(format_args!($($message)*)) };
}
pub(crate) use say;

/// Writes to stderr.
pub fn tell(message: impl fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{message}");
}

fn is_new(message: &str) -> bool {
    static SAID: LazyLock<Mutex<HashSet<String>>> = LazyLock::new(Mutex::default);
    SAID.lock().is_ok_and(|mut said| said.insert(message.into()))
}

/// Tells the user something once, however many runs it holds for. What qualifies a number must
/// also be stored with the run.
pub fn notice(message: String) {
    if is_new(&message) {
        tell(format_args!("notice: {message}"));
    }
}

/// The same, with the place that it is about.
pub fn notice_at(place: impl fmt::Display, message: &str) {
    if is_new(message) {
        tell(format_args!("notice: {place}: {message}"));
    }
}

/// One message that lists every problem.
pub fn list(subject: &str, problems: &[String]) -> String {
    const SHOWN: usize = 100;
    if let [only] = problems {
        return only.clone();
    }
    let more = problems.len().saturating_sub(SHOWN);
    let tail = if more > 0 { format!("\n  and {more} more") } else { String::new() };
    format!("{subject} has {} problems:\n  {}{tail}", problems.len(), problems[..problems.len() - more].join("\n  "))
}

/// Fails if there is any problem, listing them all.
pub fn refuse(subject: &str, problems: &[String]) -> Result<()> {
    if !problems.is_empty() {
        bail!("{}", list(subject, problems));
    }
    Ok(())
}
