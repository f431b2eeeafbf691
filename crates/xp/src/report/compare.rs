//! What differs between two result folders.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use csv::StringRecord;
use itertools::{EitherOrBoth, Itertools};

use crate::files;
use crate::spec::measure::Measure;
use crate::sweep::ledger::written_in;

/// Rates are percentages, so this is a two-hundredth of a point. Counts must be equal.
pub const TOLERANCE: f64 = 0.005;

fn same_number(a: &str, b: &str, tolerance: f64) -> bool {
    a == b || a.parse::<f64>().ok().zip(b.parse::<f64>().ok()).is_some_and(|(a, b)| (a - b).abs() <= tolerance)
}

fn open(path: &Path) -> Result<(StringRecord, impl Iterator<Item = Result<StringRecord>>)> {
    let unreadable = || format!("cannot read {}", path.display());
    let mut reader = csv::ReaderBuilder::new().flexible(true).from_path(path).with_context(unreadable)?;
    Ok((
        reader.headers().with_context(unreadable)?.clone(),
        reader.into_records().map(move |row| row.with_context(unreadable)),
    ))
}

/// Two rows' cells that differ, in the columns that both files have.
fn changed_cells(headers: [&StringRecord; 2], rows: [&StringRecord; 2]) -> Vec<String> {
    let change = |(index, name): (usize, &str)| {
        let other = if headers[1].get(index) == Some(name) {
            index
        } else {
            headers[1].iter().position(|other| other == name)?
        };
        let (a, b) = (rows[0].get(index).unwrap_or(""), rows[1].get(other).unwrap_or(""));
        let tolerance = match name {
            "distance" | "threshold_distance" => 1e-3 * a.parse::<f64>().unwrap_or(0.0).abs().max(0.01),
            // Parameters and ids are text.
            _ if crate::spec::key::Key::parse(name).is_ok() || ["subject", "predicted"].contains(&name) => -1.0,
            _ => TOLERANCE,
        };
        (a != b && !same_number(a, b, tolerance)).then(|| format!("{name} {a} -> {b}"))
    };
    let [a, b] = rows.map(|row| row.len());
    let ragged = (a != headers[0].len() || b != headers[1].len()).then(|| "a row does not fit its header".into());
    headers[0].iter().enumerate().filter_map(change).chain(ragged).collect()
}

/// Runs are matched by id. If the two folders share none but are equally long, as after a `--set`,
/// they are matched in order, so that the changed parameter shows with its effects.
fn runs(paths: [&Path; 2], names: [&str; 2]) -> Result<Vec<String>> {
    let ((left_header, left), (right_header, right)) = (open(paths[0])?, open(paths[1])?);
    let (left, right): (Vec<_>, Vec<_>) = (left.try_collect()?, right.try_collect()?);
    let id = |row: &StringRecord| row.get(0).unwrap_or("").to_owned();
    let [in_left, in_right] =
        [&left, &right].map(|rows| rows.iter().map(|row| (id(row), row)).collect::<HashMap<_, _>>());
    let in_order = left.len() == right.len() && in_left.keys().all(|id| !in_right.contains_key(id));
    let is_parameter = |name: &str| crate::spec::key::Key::parse(name).is_ok();
    let describe = |header: &StringRecord, rows: &[StringRecord]| {
        let varying = (0..header.len())
            .filter(|&column| {
                is_parameter(&header[column])
                    && !rows.iter().filter_map(|row| row.get(column)).filter(|cell| !cell.is_empty()).all_equal()
            })
            .collect_vec();
        let words = |row: &StringRecord| {
            varying
                .iter()
                .filter_map(|&column| {
                    Some(format!(" {}={}", &header[column], row.get(column).filter(|cell| !cell.is_empty())?))
                })
                .join("")
        };
        rows.iter().map(|row| format!("run {}{}", id(row), words(row))).collect_vec()
    };
    let mut lines = Vec::new();
    for (index, (row, name)) in left.iter().zip(describe(&left_header, &left)).enumerate() {
        match if in_order { right.get(index) } else { in_right.get(&id(row)).copied() } {
            Some(other) => lines.extend(
                Some(changed_cells([&left_header, &right_header], [row, other]))
                    .filter(|cells| !cells.is_empty())
                    .map(|cells| format!("{name}: {}", cells.join(", "))),
            ),
            None => lines.push(format!("{name}: only in {}", names[0])),
        }
    }
    let extra = right
        .iter()
        .zip(describe(&right_header, &right))
        .filter(|(row, _)| !in_order && !in_left.contains_key(&id(row)));
    lines.extend(extra.map(|(_, name)| format!("{name}: only in {}", names[1])));
    // A later version may have more parameters, but no measure may go missing.
    let lost = Measure::COLUMNS
        .map(|measure| measure.to_string())
        .into_iter()
        .filter(|name| left_header.iter().contains(name.as_str()) != right_header.iter().contains(name.as_str()));
    lines.extend(lost.map(|name| format!("only one has the column {name}")));
    lines.extend((in_left.len() < left.len() || in_right.len() < right.len()).then(|| "a run is listed twice".into()));
    Ok(lines)
}

/// The first few of the differences that `describe` finds, row by row, and how many there are.
fn in_order<T>(
    left: impl Iterator<Item = Result<T>>,
    right: impl Iterator<Item = Result<T>>,
    first_line: usize,
    describe: impl Fn(&T, &T) -> Option<String>,
) -> Result<Vec<String>> {
    const SHOWN: usize = 5;
    let (mut lines, mut count) = (Vec::new(), 0);
    for (index, pair) in left.zip_longest(right).enumerate() {
        let difference =
            if let EitherOrBoth::Both(a, b) = pair { describe(&a?, &b?) } else { Some("only one has it".into()) };
        count += usize::from(difference.is_some());
        lines.extend(
            difference
                .filter(|_| count <= SHOWN)
                .map(|difference| format!("line {}: {difference}", index + first_line)),
        );
    }
    lines.extend((count > SHOWN).then(|| format!("and {} more lines", count - SHOWN)));
    Ok(lines)
}

fn table(paths: [&Path; 2]) -> Result<Vec<String>> {
    let ((left_header, left), (right_header, right)) = (open(paths[0])?, open(paths[1])?);
    if left_header != right_header {
        return Ok(vec!["the columns differ".into()]);
    }
    in_order(left, right, 2, |a, b| {
        (a != b).then(|| changed_cells([&left_header; 2], [a, b]).join(", ")).filter(|cells| !cells.is_empty())
    })
}

/// What a page says of other result folders is left out.
pub fn text(paths: [&Path; 2]) -> Result<Vec<String>> {
    let texts = [files::read_text(paths[0], u64::MAX)?, files::read_text(paths[1], u64::MAX)?];
    let [left, right] = texts.each_ref().map(|text| text.split(super::OTHERS).next().unwrap_or("").trim_end());
    let short = |line: &str| line.chars().take(100).collect::<String>();
    in_order(left.lines().map(Ok), right.lines().map(Ok), 1, |a, b| {
        (a != b).then(|| format!("{} -> {}", short(a), short(b)))
    })
}

/// A repository need not hold `predictions.csv`, nor another format of a table whose CSV it has, or of a chart whose SVG it has.
fn may_be_left_out(name: &str, folder: &Path) -> bool {
    let is_there_as = |ending: &str| folder.join(name).with_extension(ending).exists();
    match name.rsplit('.').next() {
        Some("md" | "tex") => is_there_as("csv"),
        Some("png" | "pdf") => is_there_as("svg"),
        _ => name == "predictions.csv",
    }
}

/// A line for each difference, from `folders[0]` to `folders[1]`. PNG and PDF files are drawn from
/// the same shapes as the SVG, so only their presence is compared.
pub fn folders(folders: [&Path; 2], names: [&str; 2]) -> Result<Vec<String>> {
    for folder in folders {
        anyhow::ensure!(
            folder.join("runs.csv").is_file(),
            "{} is not a result folder: it has no runs.csv",
            folder.display()
        );
    }
    let varies =
        |name: &String| ["timings.csv", "provenance.json"].contains(&name.as_str()) || name.starts_with("scores/");
    let files = ["runs.csv".to_owned()]
        .into_iter()
        .chain(folders.into_iter().flat_map(written_in).sorted())
        .unique()
        .filter(|name| !varies(name));
    let mut lines = Vec::new();
    for name in files {
        let owned = folders.map(|folder| folder.join(&name));
        let paths = owned.each_ref().map(|path| path.as_path());
        let found = match (paths.iter().position(|path| !path.exists()), name.rsplit('.').next()) {
            (Some(absent), _) if may_be_left_out(&name, folders[absent]) => Vec::new(),
            (Some(absent), _) => vec![format!("missing from {}", names[absent])],
            _ if name == "runs.csv" => runs(paths, names)?,
            (_, Some("csv")) => table(paths)?,
            (_, Some("md" | "tex")) => text(paths)?,
            (_, Some("svg")) => text(paths)?.first().map(|_| "the chart differs".into()).into_iter().collect(),
            _ => Vec::new(),
        };
        lines.extend(found.into_iter().map(|line| format!("{name}: {line}")));
    }
    Ok(lines)
}
