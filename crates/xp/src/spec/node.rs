//! TOML as a tree in which every value knows where it was written.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Error, Result};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::problem::usage;
use perifuse::wording::suggest;

/// A spec's text lives as long as the program, so that thousands of runs share it for free.
pub type Text = &'static str;

pub fn keep(text: impl Into<String>) -> Text {
    text.into().leak()
}

/// The same for text that many runs make anew, which is then kept only once.
pub fn intern(text: &str) -> Text {
    static KEPT: Mutex<BTreeSet<Text>> = Mutex::new(BTreeSet::new());
    let mut kept = KEPT.lock().expect("no holder panics");
    let text = kept.get(text).copied().unwrap_or_else(|| keep(text));
    kept.insert(text);
    text
}

/// A line of a spec, or with line 0, a `--set` argument.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Origin {
    pub file: Text,
    pub line: usize,
}

impl Origin {
    pub fn error(self, message: impl fmt::Display) -> Error {
        usage!("{self}: {message}")
    }

    pub fn is_argument(self) -> bool {
        self.line == 0
    }

    /// Where a path that was written here leads.
    pub fn locate(self, path: &str) -> PathBuf {
        let folder = Path::new(self.file).parent().filter(|_| !self.is_argument());
        folder.unwrap_or(Path::new("")).join(path)
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.is_argument() { f.write_str(self.file) } else { write!(f, "{}:{}", self.file, self.line) }
    }
}

#[derive(Debug, Clone)]
pub enum Item {
    Flag(bool),
    Whole(i64),
    Real(f64),
    Text(Text),
    List(Vec<Node>),
    Table(Vec<(Text, Node)>),
}

#[derive(Debug, Clone)]
pub struct Node {
    pub item: Item,
    pub at: Origin,
}

impl Node {
    pub fn parse(file: Text, text: &str) -> Result<Self> {
        let ends: Vec<_> = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let origin = |offset: usize| Origin { file, line: ends.partition_point(|&end| end < offset) + 1 };
        let table = DeTable::parse(text).map_err(|error| {
            let at = origin(error.span().map_or(0, |span| span.start));
            let line: String = text.lines().nth(at.line - 1).unwrap_or("").trim().chars().take(100).collect();
            at.error(format_args!("{}, in `{line}`", error.message()))
        })?;
        Self::convert(Spanned::new(table.span(), DeValue::Table(table.into_inner())), &origin)
    }

    /// The VALUE of `--set`: TOML, or else the text itself.
    pub fn parse_argument(at: Origin, text: &str) -> Self {
        let parsed = DeValue::parse(text)
            .ok()
            .filter(|_| !text.starts_with("0x"))
            .and_then(|value| Self::convert(value, &|_| at).ok());
        parsed.unwrap_or(Self { item: Item::Text(keep(text)), at })
    }

    fn convert(value: Spanned<DeValue>, origin: &dyn Fn(usize) -> Origin) -> Result<Self> {
        let at = origin(value.span().start);
        let item = match value.into_inner() {
            DeValue::Boolean(flag) => Item::Flag(flag),
            DeValue::Integer(whole) => {
                Item::Whole(i64::from_str_radix(whole.as_str(), whole.radix()).map_err(|error| at.error(error))?)
            }
            DeValue::Float(real) => Item::Real(real.as_str().parse().map_err(|error| at.error(error))?),
            DeValue::String(text) => Item::Text(keep(text)),
            DeValue::Datetime(_) => return Err(at.error("a date is not a value here; put it in quotes")),
            DeValue::Array(list) => {
                Item::List(list.into_iter().map(|value| Self::convert(value, origin)).collect::<Result<_>>()?)
            }
            DeValue::Table(table) => Item::Table(
                (table.into_iter())
                    .map(|(key, value)| Ok((keep(key.into_inner()), Self::convert(value, origin)?)))
                    .collect::<Result<_>>()?,
            ),
        };
        Ok(Self { item, at })
    }

    /// A scalar as it would be typed, without quotes.
    pub fn written(&self) -> Option<String> {
        match self.item {
            Item::Flag(flag) => Some(flag.to_string()),
            Item::Whole(whole) => Some(whole.to_string()),
            Item::Real(real) => Some(real.to_string()),
            Item::Text(text) => Some(text.to_owned()),
            Item::List(_) | Item::Table(_) => None,
        }
    }

    pub fn text(&self, name: &str) -> Result<Text> {
        self.written().map(keep).ok_or_else(|| self.at.error(format_args!("`{name}` must be text")))
    }

    pub fn number(&self, name: &str) -> Result<f64> {
        match self.item {
            Item::Whole(whole) => Ok(whole as f64),
            Item::Real(real) if real.is_finite() => Ok(real),
            _ => Err(self.at.error(format_args!("`{name}` must be a finite number"))),
        }
    }

    /// The items of a list, or this alone.
    pub fn items(&self) -> &[Self] {
        if let Item::List(items) = &self.item { items } else { std::slice::from_ref(self) }
    }

    pub fn entries(&self, name: &str) -> Result<&[(Text, Self)]> {
        match &self.item {
            Item::Table(entries) => Ok(entries),
            _ => Err(self.at.error(format_args!("`{name}` must be a table"))),
        }
    }

    /// A table that may hold only the `known` keys.
    pub fn fields<'a>(&'a self, name: &'a str, known: &[&str]) -> Result<Fields<'a>> {
        let entries = self.entries(name)?;
        for (index, (key, node)) in entries.iter().enumerate() {
            if !known.iter().any(|known| known.eq_ignore_ascii_case(key)) {
                return Err(node.at.error(format_args!("{name} has no key `{key}`{}", suggest(key, known))));
            } else if entries[..index].iter().any(|(earlier, _)| earlier.eq_ignore_ascii_case(key)) {
                return Err(node.at.error(format_args!("`{key}` is given twice")));
            }
        }
        Ok(Fields { name, entries, at: self.at })
    }
}

pub struct Fields<'a> {
    name: &'a str,
    entries: &'a [(Text, Node)],
    pub at: Origin,
}

impl<'a> Fields<'a> {
    pub fn get(&self, key: &str) -> Option<&'a Node> {
        self.entries.iter().find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, node)| node)
    }

    pub fn need(&self, key: &str) -> Result<&'a Node> {
        self.get(key).ok_or_else(|| self.at.error(format_args!("{} needs `{key}`", self.name)))
    }

    pub fn text(&self, key: &str) -> Result<Option<Text>> {
        self.get(key).map(|node| node.text(key)).transpose()
    }

    pub fn flag(&self, key: &str) -> Result<Option<bool>> {
        let flag = |node: &Node| match node.item {
            Item::Flag(flag) => Ok(flag),
            _ => Err(node.at.error(format_args!("`{key}` must be true or false"))),
        };
        self.get(key).map(flag).transpose()
    }

    pub fn choice<T: Copy>(&self, key: &str, options: &[(&str, T)]) -> Result<Option<T>> {
        let choose = |node: &Node| {
            let given = node.text(key)?;
            let found = options.iter().find(|(name, _)| name.eq_ignore_ascii_case(given)).map(|option| option.1);
            found.ok_or_else(|| {
                node.at.error(format_args!(
                    "`{key}` cannot be `{given}`{}",
                    suggest(given, options.iter().map(|option| option.0))
                ))
            })
        };
        self.get(key).map(choose).transpose()
    }

    /// Reads the value of `key`, or each of its items.
    pub fn each<T>(&self, key: &str, read: impl FnMut(&'a Node) -> Result<T>) -> Result<Vec<T>> {
        self.get(key).map_or(&[][..], Node::items).iter().map(read).collect()
    }
}
