//! Progress bars. They go to stderr, and only if that is a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

fn bar(template: &str, message: &str, length: Option<u64>) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("a fixed template");
    length
        .map_or_else(ProgressBar::no_length, ProgressBar::new)
        .with_style(style)
        .with_message(message.to_owned())
        .with_finish(ProgressFinish::AndClear)
}

pub fn steps(what: &str, count: usize) -> ProgressBar {
    bar("{msg:>10} {wide_bar} {pos}/{len} {elapsed}", what, Some(count as u64))
}

pub fn bytes(what: &str, count: Option<u64>) -> ProgressBar {
    bar("{msg} {wide_bar} {bytes}/{total_bytes} {eta}", what, count)
}
