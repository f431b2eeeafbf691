//! CSV as spreadsheets save it.

use std::cmp::Reverse;

use csv::StringRecord;

/// The rows that are not empty, each with its line number, their cells trimmed.
pub fn rows(text: &str, separator: u8) -> impl Iterator<Item = (usize, StringRecord)> {
    let reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(text.as_bytes());
    let (mut line, mut counted) = (1, 0);
    // Text in memory with rows of any length leaves the reader nothing to fail on.
    reader.into_records().flatten().filter(|row| row.iter().any(|cell| !cell.is_empty())).map(move |row| {
        // The reader's own position is where the previous row ended, before any blank lines.
        let from = row.position().map_or(counted, |position| position.byte() as usize);
        let start = from + text.as_bytes()[from..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
        let ends_line = |&at: &usize| {
            matches!(text.as_bytes()[at..], [b'\n', ..])
                || matches!(text.as_bytes()[at..], [b'\r', next, ..] if next != b'\n')
        };
        line += (counted..start).filter(ends_line).count();
        counted = start;
        (line, row)
    })
}

/// A finite number. Where commas do not separate cells, one may be the decimal mark.
pub fn finite(cell: &str, separator: u8) -> Option<f64> {
    let parsed =
        if separator != b',' && cell.contains(',') { cell.replacen(',', ".", 1).parse() } else { cell.parse::<f64>() };
    parsed.ok().filter(|number| number.is_finite())
}

/// The same, or why the cell holds none.
pub fn number(cell: &str, separator: u8) -> Result<f64, String> {
    finite(cell, separator).ok_or_else(|| why_no_number(cell))
}

pub fn why_no_number(cell: &str) -> String {
    if cell.is_empty() { "the cell is empty".into() } else { format!("`{cell}` is not a finite number") }
}

/// A header cell, as columns are named here: `Left Eye X` is `left_eye_x`.
pub fn column_name(cell: &str) -> String {
    cell.to_lowercase().split([' ', '-', '_', '\u{a0}']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}

/// Whether a cell has more digits than a number keeps, and so must stay text.
pub fn is_long_id(cell: &str) -> bool {
    cell.len() > 15 && cell.bytes().all(|byte| byte.is_ascii_digit())
}

/// The row that names a file's columns, and the separator under which it does.
pub struct Header {
    pub line: usize,
    pub separator: u8,
    pub names: Vec<String>,
}

impl Header {
    /// The first row that has the most `known` names, under any separator. Titles may stand above it.
    pub fn find(text: &str, is_known: impl Fn(&str) -> bool) -> Option<Self> {
        const TITLE_ROWS: usize = 20;
        let mut candidates = Vec::new();
        for separator in *b",;\t|" {
            let header = |(line, row): (usize, StringRecord)| Self {
                line,
                separator,
                names: row.iter().map(column_name).collect(),
            };
            candidates.extend(rows(text, separator).take(TITLE_ROWS).map(header));
        }
        let known = |header: &Self| header.names.iter().filter(|name| is_known(name)).count();
        candidates.into_iter().min_by_key(|header| (Reverse(known(header)), header.line, Reverse(header.names.len())))
    }

    pub fn index(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|own| own == name)
    }
}
