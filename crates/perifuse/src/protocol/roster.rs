//! What a protocol needs to know of the samples.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Problem, number};

/// What a data set itself says that a sample is for.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Role {
    /// It is fitted on.
    pub trains: bool,
    /// It is in the gallery.
    pub enrols: bool,
    /// It is searched for.
    pub probes: bool,
}

impl Role {
    /// Whether it is for anything.
    pub fn is_used(self) -> bool {
        self.trains || self.enrols || self.probes
    }
}

/// One sample of a [`Roster`].
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Entry {
    /// What messages call it.
    pub name: String,
    /// Whose it is.
    pub subject: String,
    /// A value for each of the roster's columns.
    pub metadata: Vec<String>,
    /// Only [`Order::Role`](super::Order::Role) reads it.
    pub role: Role,
    /// How many copies of it were left out of the roster.
    pub copies: usize,
}

/// Samples that are the same in one view, which is no chance.
#[derive(Debug, Clone, PartialEq)]
pub struct Twins {
    /// Their places in the roster, in order.
    pub samples: Vec<usize>,
    /// If it is a row of features that they share, its length. Otherwise they share an image.
    pub features: Option<usize>,
}

/// The samples that a protocol divides.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Roster {
    /// A subject's images count as first, second and so on in this order.
    pub entries: Vec<Entry>,
    /// The names of the metadata columns, in lower case.
    pub columns: Vec<String>,
    /// Samples that share a subject and a value in the column at this place show the same instant.
    pub instant: Option<usize>,
    /// The samples that are known to be the same in some view.
    pub twins: Vec<Twins>,
    /// The only comparisons that are to be made, if the data set lists them.
    pub comparisons: Option<Arc<Comparisons>>,
}

/// Which templates are compared with which.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Comparisons {
    /// The number of each sample's template.
    pub templates: Vec<usize>,
    /// Each is an enrolled template and a probing one.
    pub listed: HashSet<[usize; 2]>,
}

impl Roster {
    /// Samples of which only the subjects are known. They are named by their places, from 1.
    pub fn of_subjects(subjects: impl IntoIterator<Item = impl ToString>) -> Self {
        let entry =
            |(subject, place): (String, usize)| Entry { name: format!("sample {place}"), subject, ..Entry::default() };
        let entries = subjects.into_iter().map(|subject| subject.to_string()).zip(1..).map(entry).collect();
        Self { entries, ..Self::default() }
    }

    /// Each sample's subject, as a number.
    pub fn labels(&self) -> Vec<usize> {
        number(self.entries.iter().map(|entry| &entry.subject))
    }

    /// The samples of each subject, with the subjects in the order in which they first appear.
    pub fn by_subject(&self) -> Vec<Vec<usize>> {
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for (sample, label) in self.labels().into_iter().enumerate() {
            groups.resize_with(groups.len().max(label + 1), Vec::new);
            groups[label].push(sample);
        }
        groups
    }

    /// Each sample's value in a metadata column, or its `subject`. `setting` is what asks, for the message.
    pub fn column(&self, setting: &str, name: &str) -> Result<Vec<&str>, Problem> {
        match self.columns.iter().position(|column| column == name) {
            Some(place) => Ok(self.entries.iter().map(|entry| entry.value(place)).collect()),
            None if name == "subject" => Ok(self.entries.iter().map(|entry| entry.subject.as_str()).collect()),
            None => Err(Problem::UnknownColumn {
                setting: setting.into(),
                column: name.into(),
                known: self.columns.clone(),
            }),
        }
    }
}

impl Entry {
    /// It is empty where the entry has too few.
    pub(super) fn value(&self, column: usize) -> &str {
        self.metadata.get(column).map_or("", String::as_str)
    }
}
