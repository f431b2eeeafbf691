//! Writing tables of text as CSV.

use std::io::Write;

use anyhow::Result;
use polars::prelude::*;

use crate::text::inert;

/// Writes columns of text as CSV. An empty cell stands for a value that does not apply.
pub fn write_csv<S: AsRef<str>>(
    columns: impl IntoIterator<Item = (String, Vec<S>)>,
    header: bool,
    file: &mut dyn Write,
) -> Result<()> {
    let mut names = std::collections::HashSet::new();
    let column = |(name, cells): (String, Vec<S>)| {
        // A frame's names must differ, and two values may be spelt alike.
        let mut name = inert(&name).into_owned();
        while !names.insert(name.clone()) {
            name.push('_');
        }
        let cells: Vec<_> = cells.iter().map(|cell| inert(cell.as_ref())).collect();
        Column::new(
            name.into(),
            cells.iter().map(|cell| (!cell.is_empty()).then_some(cell.as_ref())).collect::<Vec<Option<&str>>>(),
        )
    };
    let mut frame = DataFrame::new_infer_height(columns.into_iter().map(column).collect())?;
    Ok(CsvWriter::new(file).include_header(header).finish(&mut frame)?)
}
