//! A sheet as LaTeX floats that fit their page at 7 pt or more, in one column or two, with booktabs alone.
//!
//! TeX itself picks the size of type. What it cannot do is decided here, from an estimate of the text's width:
//! whether the table spans both columns, which cells wrap, and where it is cut into parts.

use std::ops::Range;

use itertools::Itertools;

use super::latex::escape;
use super::sheet::{SYNTHETIC, Sheet};

/// Widths are in ems of 7 pt type. These are the narrowest usual column, a page of the `article` class, and two columns.
const COLUMN: f64 = 235.0 / 7.0;
const NARROW_PAGE: f64 = 340.0 / 7.0;
const WIDE_PAGE: f64 = 490.0 / 7.0;
const GAP: f64 = 6.0 / 7.0;
/// Lines of one float, and those that a header and its rules take.
const MAX_LINES: usize = 38;
const HEADER_LINES: usize = 5;

/// In ems. It is generous even for Computer Modern at 7 pt, which is wider than Times.
fn width_of(text: &str) -> f64 {
    let width = |c: char| match c {
        'i' | 'l' | 'j' | '.' | ',' | ':' | ';' | '[' | ']' | '\'' => 0.34,
        ' ' | '-' | '(' | ')' | 'f' | 't' | 'r' | 's' | 'I' => 0.46,
        'm' | 'w' | 'M' | 'W' | '%' | '+' | '=' => 0.98,
        'a'..='z' | '0'..='9' => 0.6,
        _ => 0.88,
    };
    text.chars().map(width).sum()
}

fn widest<'a>(texts: impl Iterator<Item = &'a str>) -> f64 {
    texts.map(width_of).fold(0.0, f64::max)
}

/// A line may break between these, so also in a setting such as `pca.components=10`.
fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(' ').flat_map(|word| word.split_inclusive('='))
}

/// The widths of a sheet's columns. Text that is wider than its column wraps.
struct Layout<'a> {
    sheet: &'a Sheet,
    widths: Vec<f64>,
}

impl<'a> Layout<'a> {
    /// Wraps as little as it takes to fit a width: nothing, the headings, or the columns of words too.
    fn new(sheet: &'a Sheet, page: f64) -> Self {
        let natural = Self::wrapped(sheet, f64::INFINITY, f64::INFINITY);
        let mut tighter = [f64::INFINITY, page / 3.0].into_iter().map(|words| Self::wrapped(sheet, 0.0, words));
        let fitting =
            [natural].into_iter().chain(&mut tighter).find(|layout| layout.width(0..layout.widths.len()) <= page);
        fitting.unwrap_or_else(|| Self::wrapped(sheet, 0.0, page / 2.0 / sheet.word_columns.max(2) as f64))
    }

    /// Headings and words are at most so wide, unless one word is wider.
    fn wrapped(sheet: &'a Sheet, headings: f64, words: f64) -> Self {
        let mut layout = Self { sheet, widths: Vec::new() };
        for column in 0..sheet.shown.header.len() {
            let (cells, heading) = (|| sheet.shown.rows.iter().map(|row| row[column].as_str()), layout.heading(column));
            let group = column.checked_sub(sheet.word_columns).and_then(|place| sheet.grouped.get(place));
            let texts = cells().chain([heading]).chain(group.map(|heading| heading.group.as_str()));
            let body = widest(cells()).min(if column < sheet.word_columns { words } else { f64::INFINITY });
            layout.widths.push(body.max(width_of(heading).min(headings)).max(widest(texts.flat_map(words_of))));
        }
        layout
    }

    fn heading(&self, column: usize) -> &'a str {
        let grouped = column.checked_sub(self.sheet.word_columns).and_then(|place| self.sheet.grouped.get(place));
        grouped.map_or(&self.sheet.shown.header[column], |heading| &heading.own)
    }

    fn width(&self, columns: impl IntoIterator<Item = usize>) -> f64 {
        columns.into_iter().map(|column| self.widths[column] + GAP).sum()
    }

    /// The columns of each part, if they must be cut into several to fit. Every part has the columns of words.
    fn parts(&self, page: f64) -> Vec<Vec<usize>> {
        let words = Vec::from_iter(0..self.sheet.word_columns.min(self.widths.len()));
        let mut parts = vec![words.clone()];
        for column in words.len()..self.widths.len() {
            let last = parts.last_mut().expect("there is a part");
            if last.len() > words.len() && self.width(last.iter().copied().chain([column])) > page {
                parts.push([&words[..], &[column]].concat());
            } else {
                last.push(column);
            }
        }
        parts
    }

    fn lines_of(&self, row: usize) -> usize {
        let lines = |(text, width): (&String, &f64)| {
            if width_of(text) > *width { (1.3 * width_of(text) / width).ceil() as usize } else { 1 }
        };
        self.sheet.shown.rows[row].iter().zip(&self.widths).map(lines).max().unwrap_or(1)
    }

    /// The rows of each page, with their number of lines.
    fn pages(&self) -> Vec<(Range<usize>, usize)> {
        let mut pages = vec![(0..0, HEADER_LINES)];
        for row in 0..self.sheet.shown.rows.len() {
            match pages
                .last_mut()
                .filter(|(rows, lines)| rows.end == rows.start || lines + self.lines_of(row) <= MAX_LINES)
            {
                Some((rows, lines)) => (rows.end, *lines) = (row + 1, *lines + self.lines_of(row)),
                None => pages.push((row..row + 1, HEADER_LINES + self.lines_of(row))),
            }
        }
        pages
    }

    fn header(&self, columns: &[usize]) -> String {
        let cell = |&column: &usize| {
            let side = if column < self.sheet.word_columns { "raggedright" } else { "raggedleft" };
            boxed(self.heading(column), escape(self.heading(column)), self.widths[column], "b", side)
        };
        format!("{}{} \\\\\n", self.groups(columns), columns.iter().map(cell).join(" & "))
    }

    /// The upper line of a grouped header, with a rule under each group.
    fn groups(&self, columns: &[usize]) -> String {
        let Sheet { grouped, word_columns, .. } = self.sheet;
        if grouped.is_empty() {
            return String::new();
        }
        let group = |column: usize| grouped[column - word_columns].group.as_str();
        let (mut cells, mut rules, mut first) = (vec![String::new(); *word_columns], String::new(), word_columns + 1);
        for span in columns[*word_columns..].chunk_by(|&a, &b| group(a) == group(b)) {
            let (name, width) = (group(span[0]), self.width(span.iter().copied()) - GAP);
            cells.push(format!(
                "\\multicolumn{{{}}}{{c}}{{{}}}",
                span.len(),
                boxed(name, escape(name), width, "b", "centering")
            ));
            rules += &format!("\\cmidrule(lr){{{first}-{}}}", first + span.len() - 1);
            first += span.len();
        }
        format!("{} \\\\\n{rules}\n", cells.join(" & "))
    }

    /// One tabular, in the largest of three sizes of type in which it fits.
    fn tabular(&self, rows: Range<usize>, columns: &[usize]) -> String {
        let cell = |row: usize, column: usize| {
            let spelt = self.sheet.spell([row, column], escape, |value| format!("\\textbf{{{value}}}"));
            boxed(&self.sheet.shown.rows[row][column], spelt, self.widths[column], "t", "raggedright")
        };
        let body = rows.map(|row| columns.iter().map(|&column| cell(row, column)).join(" & ") + " \\\\\n").join("");
        let sides = columns.iter().map(|&column| if column < self.sheet.word_columns { 'l' } else { 'r' }).join("");
        let smaller = |size: u8, gap: u8| {
            format!(
                "\\ifdim\\wd0>\\linewidth\\sbox0{{\\fontsize{{{size}}}{{{}}}\\selectfont\\tabcolsep={gap}pt\\xptable}}\\fi\n",
                size + 1
            )
        };
        format!(
            "\\def\\xptable{{\\begin{{tabular}}{{{sides}}}\n\\toprule\n{}\\midrule\n{body}\\bottomrule\n\\end{{tabular}}}}\n\\sbox0{{\\xptable}}\n{}{}\\usebox0\n",
            self.header(columns),
            smaller(8, 4),
            smaller(7, 3)
        )
    }

    /// The content of each float.
    fn floats(&self, page: f64) -> Vec<String> {
        let mut floats: Vec<(String, usize)> = Vec::new();
        for (columns, (rows, lines)) in self.parts(page).iter().cartesian_product(self.pages()) {
            let tabular = self.tabular(rows, columns);
            match floats.last_mut().filter(|(_, taken)| taken + lines <= MAX_LINES) {
                Some((content, taken)) => {
                    (*content, *taken) = (format!("{content}\\par\\medskip\n{tabular}"), *taken + lines)
                }
                None => floats.push((tabular, lines)),
            }
        }
        floats.into_iter().map(|(content, _)| content).collect()
    }
}

/// `spelt` is the text as LaTeX. If that is too wide, it is set as a paragraph, which lines up at its top or bottom.
fn boxed(text: &str, spelt: String, width: f64, anchor: &str, side: &str) -> String {
    // The em of Computer Modern at 7 pt is 8 pt wide.
    const TO_EMS_OF_TEX: f64 = 7.0 / 8.0;
    if width_of(text) <= width + 1e-6 {
        spelt
    } else {
        let (width, spelt) = (width * TO_EMS_OF_TEX, spelt.replace('=', "=\\allowbreak{}"));
        format!("\\parbox[{anchor}]{{{width:.1}em}}{{\\{side}\\strut {spelt}\\strut}}")
    }
}

fn caption_of(sheet: &Sheet) -> String {
    escape(
        match &sheet.caption {
            Some(caption) if sheet.synthetic => format!("{caption} ({SYNTHETIC})"),
            Some(caption) => caption.clone(),
            None => format!("{}. {}", sheet.heading().trim_end_matches('.'), sheet.notes.join(" ")),
        }
        .trim(),
    )
}

/// A table that is too long for a page goes on in further floats with the same number. Unlike
/// `longtable`, that works in two columns too.
fn floats_for(sheet: &Sheet, label: &str, environment: &str, page: f64) -> String {
    // LaTeX can keep only so many floats waiting.
    const WAITING: usize = 10;
    let float = |(turn, content): (usize, &String)| {
        let flush = if turn % WAITING == WAITING - 1 { "\\clearpage\n" } else { "" };
        let mark = if sheet.synthetic { format!(" ({SYNTHETIC})") } else { String::new() };
        let caption = match turn {
            0 => format!("\\caption{{{}}}\n\\label{{{label}}}", caption_of(sheet)),
            _ => format!("\\addtocounter{{table}}{{-1}}\\caption[]{{Continued{mark}.}}"),
        };
        format!(
            "\\begin{{{environment}}}\n\\centering\n{caption}\n\\smallskip\n{content}\\end{{{environment}}}\n{flush}"
        )
    };
    Layout::new(sheet, page).floats(page).iter().enumerate().map(float).join("")
}

pub fn write(sheet: &Sheet, spec: &str) -> String {
    let spell = |c: char| match c {
        _ if c.is_ascii_alphanumeric() || "-_.".contains(c) => c.to_string(),
        ' ' => "+".into(),
        _ => format!("+{:x}", u32::from(c)),
    };
    let label = format!("tab:{}", [spec, &sheet.name].map(|name| name.chars().map(spell).join("")).join(":"));
    let tight = Layout::wrapped(sheet, 0.0, f64::INFINITY);
    let floats = if tight.width(0..tight.widths.len()) <= COLUMN {
        floats_for(sheet, &label, "table", COLUMN)
    } else {
        match [WIDE_PAGE, NARROW_PAGE].map(|page| floats_for(sheet, &label, "table*", page)) {
            [wide, narrow] if wide == narrow => wide,
            [wide, narrow] => format!(
                "\\ifdim\\textwidth>{}pt\n{wide}\\else % the same, for a narrow page\n{narrow}\\fi\n",
                7.0 * WIDE_PAGE
            ),
        }
    };
    format!("% Needs \\usepackage{{booktabs}}.\n{floats}")
}
