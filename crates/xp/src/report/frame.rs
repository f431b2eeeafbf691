//! Tables in polars: holding, aggregating and writing them.

use std::io::Write;

use anyhow::Result;
use polars::prelude::*;

use super::text::inert;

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

/// The mean and the sample deviation of each group. A group without values has neither, and one
/// with a single value has no deviation.
pub fn aggregate(groups: &[Vec<f64>]) -> Result<Vec<(Option<f64>, Option<f64>)>> {
    let mut out = vec![(None, None); groups.len()];
    let (group, value): (Vec<u64>, Vec<f64>) =
        groups.iter().zip(0..).flat_map(|(values, group)| values.iter().map(move |&value| (group, value))).unzip();
    if value.is_empty() {
        return Ok(out);
    }
    let frame =
        DataFrame::new_infer_height(vec![Column::new("group".into(), group), Column::new("value".into(), value)])?;
    let grouped = frame.group_by_stable(["group"])?.select(["value"]);
    #[expect(deprecated, reason = "the replacement is the lazy engine, which would double the build")]
    let (means, deviations) = (grouped.mean()?, grouped.std(1)?);
    let (mean, deviation) = (means.column("value_mean")?.f64()?, deviations.columns()[1].f64()?);
    for (row, group) in means.column("group")?.u64()?.into_no_null_iter().enumerate() {
        out[group as usize] = (mean.get(row), deviation.get(row).filter(|deviation| deviation.is_finite()));
    }
    Ok(out)
}
