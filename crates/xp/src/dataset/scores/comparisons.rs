//! The rows of a score file in Bob's CSV format.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::names::Party;
use crate::dataset::sheet::{self, Header};
use crate::{files, limits};

const COLUMNS: [&str; 6] =
    ["probe_key", "probe_template_id", "probe_subject_id", "bio_ref_template_id", "bio_ref_subject_id", "score"];

/// One row, with its probe and its template by their places in [`Comparisons`].
pub struct Comparison {
    pub line: usize,
    pub probe: usize,
    pub template: usize,
    pub score: f64,
}

/// A file's rows, without those that have no score.
pub struct Comparisons {
    pub probes: Vec<Party>,
    pub templates: Vec<Party>,
    pub rows: Vec<Comparison>,
    /// Of the file's bytes.
    pub hash: u128,
}

/// Numbers parties in the order in which they are met.
#[derive(Default)]
struct Parties {
    places: HashMap<Party, usize>,
    list: Vec<Party>,
}

impl Parties {
    fn place_of(&mut self, name: &str, subject: &str) -> usize {
        *self.places.entry(Party { name: name.into(), subject: subject.into() }).or_insert_with_key(|party| {
            self.list.push(party.clone());
            self.list.len() - 1
        })
    }
}

/// Where a file has what is needed of it.
struct Columns {
    probe: usize,
    probe_subject: usize,
    template: usize,
    template_subject: usize,
    score: usize,
}

impl Columns {
    fn of(header: &Header) -> Option<Self> {
        let template_subject = header.index("bio_ref_subject_id")?;
        Some(Self {
            probe: header.index("probe_key").or(header.index("probe_template_id"))?,
            probe_subject: header.index("probe_subject_id")?,
            template: header.index("bio_ref_template_id").unwrap_or(template_subject),
            template_subject,
            score: header.index("score")?,
        })
    }
}

impl Comparisons {
    pub fn read(path: &Path) -> Result<Self> {
        let (text, file) = (files::read_text(path, limits::MATRIX_BYTES)?, path.display());
        let header = Header::find(&text, |name| COLUMNS.contains(&name)).with_context(|| format!("{file} is empty"))?;
        let Some(columns) = Columns::of(&header) else {
            bail!(
                "{file}:{}: a score file needs a header with `probe_key`, `probe_subject_id`, `bio_ref_subject_id` and `score`",
                header.line
            );
        };
        let (mut probes, mut templates, mut rows) = (Parties::default(), Parties::default(), Vec::new());
        for (line, row) in sheet::rows(&text, header.separator).filter(|(line, _)| *line > header.line) {
            let cell = |column: usize| row.get(column).unwrap_or("");
            let probe = probes.place_of(cell(columns.probe), cell(columns.probe_subject));
            let template = templates.place_of(cell(columns.template), cell(columns.template_subject));
            // Bob writes these where a comparison failed. They are an error only if a split needs them.
            if ["", "nan", "none"].iter().any(|word| cell(columns.score).eq_ignore_ascii_case(word)) {
                continue;
            }
            match sheet::number(cell(columns.score), header.separator) {
                Ok(score) => rows.push(Comparison { line, probe, template, score }),
                Err(cause) => bail!("{file}:{line}: `score`: {cause}"),
            }
        }
        Ok(Self { probes: probes.list, templates: templates.list, rows, hash: files::hash(text.as_bytes()) })
    }
}
