//! A finished table, as CSV, Markdown, LaTeX and plain text.

use anyhow::Result;
use itertools::Itertools;

use super::csv::write_csv;
use super::latex;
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
        let columns = self
            .header
            .iter()
            .enumerate()
            .map(|(index, name)| (name.clone(), self.rows.iter().map(|row| row[index].as_str()).collect()));
        let mark = (synthetic && !self.header.iter().any(|name| name == "dataset"))
            .then(|| ("data".to_owned(), vec!["synthetic"; self.rows.len()]));
        ledger.stream(&format!("{name}.csv"), |file| write_csv(columns.chain(mark), true, file))
    }
}

#[derive(Debug, Clone, Default)]
pub struct Sheet {
    pub name: String,
    pub title: String,
    pub notes: Vec<String>,
    /// For programs: plain values, one to a cell.
    pub data: Cells,
    /// For readers.
    pub shown: Cells,
    /// How many of the shown columns are words, and so aligned left.
    pub word_columns: usize,
    pub synthetic: bool,
}

impl Sheet {
    pub fn heading(&self) -> String {
        if self.synthetic { format!("{} ({SYNTHETIC})", self.title) } else { self.title.clone() }
    }

    pub fn save(&self, ledger: &Ledger) -> Result<()> {
        self.data.save(ledger, &self.name, self.synthetic)?;
        ledger.put(
            &format!("{}.md", self.name),
            format!("**{}**\n\n{}", markdown(&self.heading()), self.markdown(usize::MAX)),
        )?;
        let mut texts =
            self.shown.rows.iter().flatten().chain(&self.shown.header).chain(&self.notes).chain([&self.title]);
        if let Some(unknown) = texts.find_map(|text| latex::first_unknown(text)) {
            notice(format!(
                "{}.tex: pdflatex shows a code in place of `{unknown}`; XeLaTeX and LuaLaTeX show it, given a font",
                self.name
            ));
        }
        ledger.put(&format!("{}.tex", self.name), self.latex())
    }

    fn alignments<'a>(&self, left: &'a str, right: &'a str) -> impl Iterator<Item = &'a str> {
        (0..self.shown.header.len()).map(move |column| if column < self.word_columns { left } else { right })
    }

    /// The notes, with one more if only `max_rows` are shown.
    fn notes_for(&self, max_rows: usize) -> String {
        let cut = (self.shown.rows.len() > max_rows).then(|| {
            format!("The first {max_rows} of {} rows; {}.csv has them all.", self.shown.rows.len(), self.name)
        });
        self.notes.iter().chain(&cut).join(" ")
    }

    pub fn markdown(&self, max_rows: usize) -> String {
        let line = |cells: &Vec<String>| format!("| {} |\n", cells.iter().map(|cell| markdown(cell)).join(" | "));
        let body = self.shown.rows.iter().take(max_rows).map(line).join("");
        let notes = Some(markdown(&self.notes_for(max_rows)))
            .filter(|notes| !notes.is_empty())
            .map_or(String::new(), |notes| format!("\n{notes}\n"));
        format!("{}|{}|\n{body}{notes}", line(&self.shown.header), self.alignments("---", "--:").join("|"))
    }

    fn latex(&self) -> String {
        let line = |cells: &Vec<String>| format!("{} \\\\\n", cells.iter().map(|cell| latex::escape(cell)).join(" & "));
        let caption =
            latex::escape(format!("{}. {}", self.heading().trim_end_matches('.'), self.notes.join(" ")).trim());
        let label = self.name.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let tabular = format!(
            "\\begin{{tabular}}{{{}}}\n\\toprule\n{}\\midrule\n{}\\bottomrule\n\\end{{tabular}}",
            self.alignments("l", "r").join(""),
            line(&self.shown.header),
            self.shown.rows.iter().map(line).join("")
        );
        // Shrunk to the line's width where it would overflow, if the document has graphicx.
        let fit = "\\ifdefined\\resizebox\\ifdim\\wd0>\\linewidth\\sbox0{\\resizebox{\\linewidth}{!}{\\usebox0}}\\fi\\fi\n\\usebox0";
        format!(
            "% Needs \\usepackage{{booktabs}}.\n\\begin{{table}}\n\\centering\n\\caption{{{caption}}}\n\\label{{tab:{label}}}\n\\smallskip\n\\sbox0{{{tabular}}}\n{fit}\n\\end{{table}}\n"
        )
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
