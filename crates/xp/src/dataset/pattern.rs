//! `files.pattern`: what the parts of a file's path mean.

use std::collections::HashSet;

use itertools::Itertools;

/// The pattern of a folder with a folder per subject.
pub const BY_SUBJECT: &str = "{subject}/*";
/// Bounds the search for a path's readings.
const MAX_STEPS: usize = 100_000;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Takes {
    /// What `*` does, which may be nothing.
    Anything,
    Something,
    Digits,
    Exactly(usize),
}

#[derive(Debug, Clone)]
enum Token {
    Literal(char),
    /// A run of characters within one name. It is a field's value unless it is a `*`.
    Run {
        takes: Takes,
        field: Option<usize>,
    },
}

#[derive(Debug, Clone)]
pub struct Pattern {
    tokens: Vec<Token>,
    /// In lower case, in the order in which they are written.
    pub fields: Vec<String>,
}

/// A value for each of a pattern's fields.
pub type Reading = Vec<String>;

/// What a pattern makes of one path.
pub enum Match {
    None,
    One(Reading),
    /// It can be read as either of these subjects.
    Two([String; 2]),
}

fn parse_field(written: &str) -> Result<(String, Takes), String> {
    let (name, takes) = match written.split_once(':') {
        None => (written, Some(Takes::Something)),
        Some((name, "d")) => (name, Some(Takes::Digits)),
        Some((name, width)) => (name, width.parse().ok().filter(|&width| width > 0).map(Takes::Exactly)),
    };
    let is_plain = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    let field = takes.filter(|_| is_plain).map(|takes| (name.to_lowercase(), takes));
    field.ok_or_else(|| format!("has `{{{written}}}`; a field is `{{name}}`, `{{name:d}}` for digits, or `{{name:3}}` for so many characters"))
}

impl Pattern {
    /// An error is the end of a message about the parameter.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (mut this, mut rest) = (Self { tokens: Vec::new(), fields: Vec::new() }, text.trim_start_matches("./"));
        while let Some(first) = rest.chars().next() {
            rest = &rest[first.len_utf8()..];
            let token = match first {
                '*' if rest.starts_with('*') => return Err("has `**`; write a `*/` for each level of folders".into()),
                '*' => Token::Run { takes: Takes::Anything, field: None },
                '{' => {
                    let (written, after) = rest.split_once('}').ok_or("has a `{` that is not closed")?;
                    let (name, takes) = parse_field(written)?;
                    if this.field(&name).is_some() {
                        return Err(format!("has `{{{name}}}` twice; write `*` for the second"));
                    }
                    rest = after;
                    this.fields.push(name);
                    Token::Run { takes, field: Some(this.fields.len() - 1) }
                }
                other => Token::Literal(other),
            };
            this.tokens.push(token);
        }
        this.field("subject").map(|_| this).ok_or("needs a `{subject}`, as in `{subject}/*`".into())
    }

    pub fn field(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| field == name)
    }

    pub fn subject_in<'a>(&self, reading: &'a Reading) -> &'a str {
        self.field("subject").map_or("", |field| &reading[field])
    }

    /// How many names a path has that it matches.
    pub fn depth(&self) -> usize {
        1 + self.tokens.iter().filter(|token| matches!(token, Token::Literal('/'))).count()
    }

    /// Where a path can be read as several subjects, the one counts that other paths plainly have.
    pub fn match_all(&self, paths: &[&str]) -> Vec<Match> {
        let all = paths.iter().map(|path| self.readings(path)).collect_vec();
        let plain = all.iter().filter(|readings| readings.len() == 1);
        let known: HashSet<_> = plain.map(|readings| self.subject_in(&readings[0])).collect();
        let decide = |readings: &Vec<Reading>| match &readings[..] {
            [] => Match::None,
            [only] => Match::One(only.clone()),
            [first, second, ..] => {
                match readings.iter().filter(|reading| known.contains(self.subject_in(reading))).exactly_one() {
                    Ok(reading) => Match::One(reading.clone()),
                    Err(_) => Match::Two([first, second].map(|reading| self.subject_in(reading).into())),
                }
            }
        };
        all.iter().map(decide).collect()
    }

    /// For each subject that the path can be read as, the reading in which the earlier fields are shortest.
    fn readings(&self, path: &str) -> Vec<Reading> {
        let mut search = Search { values: vec![""; self.fields.len()], found: Vec::new(), steps: 0 };
        search.go_on(&self.tokens, path);
        search.found.into_iter().unique_by(|reading| self.subject_in(reading).to_owned()).collect()
    }
}

struct Search<'a> {
    values: Vec<&'a str>,
    found: Vec<Reading>,
    steps: usize,
}

impl<'a> Search<'a> {
    fn go_on(&mut self, tokens: &[Token], rest: &'a str) {
        self.steps += 1;
        match tokens.split_first() {
            _ if self.steps > MAX_STEPS => {}
            None if rest.is_empty() => self.found.push(self.values.iter().map(|&value| value.into()).collect()),
            None => {}
            Some((Token::Literal(wanted), later)) => {
                if let Some(rest) = rest.strip_prefix(|c: char| c.eq_ignore_ascii_case(wanted)) {
                    self.go_on(later, rest);
                }
            }
            Some((&Token::Run { takes, field }, later)) => {
                let ends_run = |c: char| c == '/' || takes == Takes::Digits && !c.is_ascii_digit();
                let longest = &rest[..rest.find(ends_run).unwrap_or(rest.len())];
                for (length, end) in longest.char_indices().map(|(end, _)| end).chain([longest.len()]).enumerate() {
                    let fits = match takes {
                        Takes::Anything => true,
                        Takes::Something | Takes::Digits => length > 0,
                        Takes::Exactly(width) => length == width,
                    };
                    if fits {
                        field.into_iter().for_each(|field| self.values[field] = &rest[..end]);
                        self.go_on(later, &rest[end..]);
                    }
                }
            }
        }
    }
}
