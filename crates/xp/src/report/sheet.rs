//! A finished table, as CSV, Markdown, LaTeX and plain text.

use std::collections::HashSet;

use anyhow::Result;
use itertools::Itertools;

use super::csv::CsvFile;
use super::{latex, latex_table};
use crate::problem::notice;
use crate::sweep::ledger::Ledger;
use crate::text::{markdown, one_line};

pub const SYNTHETIC: &str = "SYNTHETIC DATA, not real faces";
pub const ENDINGS: [&str; 3] = ["csv", "md", "tex"];

/// A header and rows.
#[derive(Debug, Clone, Default)]
pub struct Cells {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Cells {
    pub fn new<S: ToString>(header: impl IntoIterator<Item = S>) -> Self {
        Self { header: header.into_iter().map(|name| name.to_string()).collect(), rows: Vec::new() }
    }

    /// Adds a row. One that is too short gets empty cells.
    pub fn push(&mut self, row: impl IntoIterator<Item = String>) {
        self.rows.push(row.into_iter().pad_using(self.header.len(), |_| String::new()).collect());
    }

    /// With a last column that says so if the data is synthetic.
    pub fn save(&self, ledger: &Ledger, name: &str, synthetic: bool) -> Result<()> {
        let is_marked = synthetic && !self.header.iter().any(|name| name == "dataset");
        ledger.stream(&format!("{name}.csv"), |file| {
            let mut table =
                CsvFile::start(file, self.header.iter().map(String::as_str).chain(is_marked.then_some("data")))?;
            for row in &self.rows {
                table.push(row.iter().map(String::as_str).chain(is_marked.then_some("synthetic")))?;
            }
            table.finish()
        })
    }
}

/// A column's heading in two lines, of which the upper one spans its neighbours.
#[derive(Debug, Clone)]
pub struct Heading {
    pub group: String,
    pub own: String,
}

#[derive(Debug, Clone, Default)]
pub struct Sheet {
    pub name: String,
    pub title: String,
    pub notes: Vec<String>,
    /// The user's own words, in place of the notes. In LaTeX they replace the title too.
    pub caption: Option<String>,
    /// For programs: plain values, one to a cell.
    pub data: Cells,
    /// For readers.
    pub shown: Cells,
    /// How many of the shown columns are words, and so aligned left.
    pub word_columns: usize,
    /// One for each column after those of words, if several facets make the columns.
    pub grouped: Vec<Heading>,
    /// The rows and columns, counted after those of words, whose values are set in bold.
    pub bold: HashSet<[usize; 2]>,
    pub synthetic: bool,
}

impl Sheet {
    pub fn heading(&self) -> String {
        if self.synthetic { format!("{} ({SYNTHETIC})", self.title) } else { self.title.clone() }
    }

    /// A shown cell, escaped, with its value marked if it is bold.
    pub fn spell(
        &self,
        [row, column]: [usize; 2],
        escape: fn(&str) -> String,
        embolden: fn(String) -> String,
    ) -> String {
        let text = &self.shown.rows[row][column];
        if !column.checked_sub(self.word_columns).is_some_and(|column| self.bold.contains(&[row, column])) {
            return escape(text);
        }
        let (value, rest) = text.split_at(text.find(' ').unwrap_or(text.len()));
        embolden(escape(value)) + &escape(rest)
    }

    /// `spec` is the name that keeps its label apart from those of other specs' tables.
    pub fn save(&self, ledger: &Ledger, spec: &str) -> Result<()> {
        self.data.save(ledger, &self.name, self.synthetic)?;
        ledger.put(
            &format!("{}.md", self.name),
            format!("**{}**\n\n{}", markdown(&self.heading()), self.markdown(usize::MAX)),
        )?;
        let mut texts = self
            .shown
            .rows
            .iter()
            .flatten()
            .chain(&self.shown.header)
            .chain(&self.notes)
            .chain(&self.caption)
            .chain([&self.title]);
        if let Some(unknown) = texts.find_map(|text| latex::first_unknown(text)) {
            notice(format!(
                "{}.tex: pdflatex shows a code in place of `{unknown}`; XeLaTeX and LuaLaTeX show it, given a font",
                self.name
            ));
        }
        ledger.put(&format!("{}.tex", self.name), latex_table::write(self, spec))
    }

    fn alignments<'a>(&self, left: &'a str, right: &'a str) -> impl Iterator<Item = &'a str> {
        (0..self.shown.header.len()).map(move |column| if column < self.word_columns { left } else { right })
    }

    /// The notes, with one more if only `max_rows` are shown.
    fn notes_for(&self, max_rows: usize) -> String {
        let cut = (self.shown.rows.len() > max_rows).then(|| {
            format!("The first {max_rows} of {} rows; {}.csv has them all.", self.shown.rows.len(), self.name)
        });
        self.caption.as_ref().map_or(&self.notes[..], std::slice::from_ref).iter().chain(&cut).join(" ")
    }

    pub fn markdown(&self, max_rows: usize) -> String {
        let line = |cells: &Vec<String>| format!("| {} |\n", cells.iter().map(|cell| markdown(cell)).join(" | "));
        let cell = |place| self.spell(place, markdown, |value| format!("**{value}**"));
        let row = |row| format!("| {} |\n", (0..self.shown.header.len()).map(|column| cell([row, column])).join(" | "));
        let body = (0..self.shown.rows.len().min(max_rows)).map(row).join("");
        let notes = Some(markdown(&self.notes_for(max_rows)))
            .filter(|notes| !notes.is_empty())
            .map_or(String::new(), |notes| format!("\n{notes}\n"));
        format!("{}|{}|\n{body}{notes}", line(&self.shown.header), self.alignments("---", "--:").join("|"))
    }

    pub fn terminal(&self, max_rows: usize) -> String {
        let lines = [&self.shown.header]
            .into_iter()
            .chain(self.shown.rows.iter().take(max_rows))
            .map(|cells| cells.iter().map(|cell| one_line(cell)).collect_vec())
            .collect_vec();
        let widths = (0..self.shown.header.len())
            .map(|column| lines.iter().map(|cells| cells[column].chars().count().min(200)).max().unwrap_or(0))
            .collect_vec();
        let pad = |(column, (cell, &width)): (usize, (&String, &usize))| {
            if column < self.word_columns { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
        };
        let body = lines
            .iter()
            .map(|cells| cells.iter().zip(&widths).enumerate().map(pad).join("  ").trim_end().to_owned())
            .join("\n  ");
        format!(
            "{}\n  {body}\n{}",
            one_line(&self.heading()),
            textwrap::fill(
                &one_line(&self.notes_for(max_rows)),
                textwrap::Options::new(110).initial_indent("  ").subsequent_indent("  ")
            )
        )
        .trim_end()
        .to_owned()
    }
}
