//! Which row of a file of features belongs to which sample.
//!
//! A *key* is a column of the file that repeats something that the data set knows of each sample:
//! its subject, its name or path, or a metadata column. Rows are joined on all keys together. A
//! file without keys has a row for each sample of the whole data set, in the data set's order.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};
use itertools::Itertools;

use super::table::Table;
use crate::dataset::{Dataset, Listed, Sample, sheet, walk};

/// Names are looked for among this many metadata columns. A manifest with more holds features.
const MAX_NAME_COLUMNS: usize = 20;

/// Something that the data set knows of each sample.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Field {
    Subject,
    Name,
    /// A manifest's `name`, where the sample is named by its path.
    Alias,
    RowName,
    /// The path of one of its own images, by its place, other than the one that names it.
    OtherPath(usize),
    Metadata(usize),
}

impl Field {
    fn of(self, sample: &Sample) -> std::borrow::Cow<'_, str> {
        match self {
            Self::Subject => sample.subject.as_str().into(),
            Self::Name => sample.name.as_str().into(),
            Self::RowName => sample.row_name.as_str().into(),
            Self::Alias => sample.alias.as_str().into(),
            Self::OtherPath(index) => sample.own_images[index].path.to_string_lossy(),
            Self::Metadata(index) => sample.metadata[index].as_str().into(),
        }
    }
}

/// One spelling of an id or a path: its last `depth` parts, in lower case and without a file ending.
/// Other programs keep paths from other roots, and drop the zeros of `007`.
pub fn spelling(text: &str, depth: usize) -> String {
    let text = text.trim_start_matches('\'').to_lowercase();
    let mut stem = text.as_str();
    while let Some((shorter, ending)) = stem.rsplit_once('.')
        && (walk::is_named_as_image(stem.as_ref()) || ["npy", "mat", "txt", "csv"].contains(&ending))
    {
        stem = shorter;
    }
    let part = |part: &str| match part.parse::<f64>() {
        Ok(number) if !sheet::is_long_id(part) => number.to_string(),
        _ => part.to_owned(),
    };
    stem.rsplit(['/', '\\']).take(depth).map(part).join("\\")
}

struct Key {
    column: usize,
    field: Field,
    depth: usize,
}

impl Key {
    fn in_file(&self, table: &Table, row: usize) -> String {
        spelling(&table.text(row, self.column), self.depth)
    }

    fn in_sample(&self, sample: &Sample) -> String {
        spelling(&self.field.of(sample), self.depth)
    }

    /// How many different values the column and the field have in common.
    fn overlap(&self, table: &Table, listing: &[&Sample]) -> usize {
        let in_file: HashSet<_> = (0..table.height()).map(|row| self.in_file(table, row)).collect();
        let in_samples: HashSet<_> = listing.iter().map(|sample| self.in_sample(sample)).collect();
        in_file.intersection(&in_samples).filter(|value| !value.is_empty()).count()
    }

    /// The key that compares as much of a path as any row and sample have in common, and its overlap.
    fn deepest(column: usize, field: Field, table: &Table, listing: &[&Sample]) -> Option<(Self, usize)> {
        let parts = table.text(0, column).split(['/', '\\']).count();
        let keys = (1..=parts.min(8)).rev().map(|depth| Self { column, field, depth });
        keys.map(|key| (key.overlap(table, listing), key))
            .find(|found| found.0 > 0)
            .map(|(overlap, key)| (key, overlap))
    }
}

/// For each column of the file, the metadata column that has the same heading. A manifest that holds
/// the features themselves shares most of its headings, and its numbers are then no metadata.
pub fn metadata_by_heading(table: &Table, dataset: &Dataset) -> Vec<Option<usize>> {
    let indices: HashMap<_, _> = dataset.columns.iter().map(String::as_str).zip(0..).collect();
    let shared = (0..table.width()).map(|column| indices.get(table.heading(column)).copied()).collect_vec();
    let holds_features = 2 * shared.iter().flatten().count() > table.width();
    shared
        .into_iter()
        .enumerate()
        .map(|(column, index)| index.filter(|_| !holds_features || table.has_text(column)))
        .collect()
}

/// The key that a column is, if any. Text is known by its values. Numbers could match by chance, so
/// they must stand under the data set's own heading, or be all the ids that it has.
fn key_in(
    column: usize,
    same_heading: Option<Field>,
    table: &Table,
    dataset: &Dataset,
    listing: &[&Sample],
) -> Option<Key> {
    let (heading, is_text) = (table.heading(column), table.has_text(column));
    if heading == "subject" {
        return Some(Key { column, field: Field::Subject, depth: usize::MAX });
    }
    let names = || {
        let names_samples = |field: &Field| listing.iter().map(|sample| field.of(sample)).all_unique();
        let metadata = (0..dataset.columns.len().min(MAX_NAME_COLUMNS)).map(Field::Metadata).filter(names_samples);
        let images = listing.first().map_or(0..0, |first| usize::from(first.photo.is_none())..first.own_images.len());
        [Field::Name, Field::Alias].into_iter().chain(images.map(Field::OtherPath)).chain(metadata)
    };
    let best_of = |fields: Vec<Field>, least_overlap: usize| {
        let found = fields.into_iter().filter_map(|field| Key::deepest(column, field, table, listing));
        found.filter(|(_, overlap)| *overlap >= least_overlap).max_by_key(|(_, overlap)| *overlap).map(|(key, _)| key)
    };
    if is_text {
        best_of(names().chain([Field::Subject]).chain(same_heading).collect(), 1)
    } else if heading == "name" {
        best_of(vec![Field::Name, Field::Alias], 1)
    } else if !(same_heading.is_some() || table.is_near_an_end(column)) || !table.is_whole(column) {
        None
    } else if let Some(field) = same_heading {
        best_of(vec![field], 1)
    } else if table.is_consecutive(column) {
        // A plain count says nothing of names such as `7.png`, but a shuffled one may be the manifest's own.
        best_of(vec![Field::RowName], listing.len()).filter(|_| !table.values.column(column).iter().is_sorted())
    } else {
        best_of(names().chain([Field::RowName]).collect(), listing.len())
    }
}

/// The row of each sample.
pub struct Rows {
    keys: Vec<Key>,
    /// By the sample's row in the whole data set. A file with keys may lack samples that no run selects.
    rows: Vec<Option<usize>>,
    /// Whether the keys tell all samples apart, so that the order of the rows does not matter.
    pub are_joined: bool,
}

impl Rows {
    /// `listing` is the whole data set, and `features` are columns that the spec says are no keys.
    pub fn find(table: &Table, dataset: &Dataset, listing: &[&Sample], features: &[usize]) -> Result<Self> {
        let others = (0..table.width()).filter(|column| features.binary_search(column).is_err());
        let metadata = metadata_by_heading(table, dataset);
        let keys = others
            .filter_map(|column| key_in(column, metadata[column].map(Field::Metadata), table, dataset, listing))
            .collect_vec();
        let mut this = Self { keys, rows: (0..listing.len()).map(Some).collect(), are_joined: false };
        if this.keys.is_empty() {
            check_without_keys(table, dataset, listing)?;
            return Ok(this);
        }
        let in_file = (0..table.height()).map(|row| this.keys.iter().map(|key| key.in_file(table, row)).collect_vec());
        let in_listing = listing.iter().map(|sample| this.keys.iter().map(|key| key.in_sample(sample)).collect_vec());
        let (in_file, in_listing) = (in_file.collect_vec(), in_listing.collect_vec());
        this.are_joined = this.tell_samples_apart(listing, &in_listing);
        if this.are_joined {
            if in_file != in_listing {
                this.rows = this.look_up(table, &in_file, &in_listing)?;
            }
        } else {
            this.check_order(table, dataset, listing, &in_file, &in_listing)?;
        }
        Ok(this)
    }

    pub fn of(&self, sample: &Sample) -> Option<usize> {
        self.rows[sample.row]
    }

    pub fn is_key(&self, column: usize) -> bool {
        self.keys.iter().any(|key| key.column == column)
    }

    /// Whether the rows were matched by their subjects or names, and not by their order alone.
    pub fn are_checked(&self) -> bool {
        !self.keys.is_empty()
    }

    /// A sample, by what the keys say of it.
    pub fn describe(&self, sample: &Sample) -> String {
        self.keys.iter().map(|key| format!("`{}` in column {}", key.field.of(sample), key.column + 1)).join(" with ")
    }

    /// A manifest may list one image twice, and both then get its row.
    fn tell_samples_apart(&self, listing: &[&Sample], in_listing: &[Vec<String>]) -> bool {
        let has_name = self.keys.iter().any(|key| matches!(key.field, Field::Name | Field::OtherPath(_)));
        let groups = in_listing.iter().zip(listing).into_group_map();
        let is_one_image = |samples: &[&&Sample]| {
            has_name
                && samples[0].files().next().is_some()
                && samples.iter().map(|sample| (&sample.name, &sample.subject)).all_equal()
        };
        groups.values().all(|samples| samples.len() == 1 || is_one_image(samples))
    }

    fn look_up(
        &self,
        table: &Table,
        in_file: &[Vec<String>],
        in_listing: &[Vec<String>],
    ) -> Result<Vec<Option<usize>>> {
        let (wanted, mut rows): (HashSet<_>, _) = (in_listing.iter().collect(), HashMap::new());
        for (row, values) in in_file.iter().enumerate().filter(|(_, values)| wanted.contains(values)) {
            let first = *rows.entry(values).or_insert(row);
            let differs = |column| !table.is_row_names(column) && table.text(first, column) != table.text(row, column);
            if first != row && (0..table.width()).any(differs) {
                let cells = self.keys.iter().map(|key| table.text(row, key.column)).join(", ");
                bail!("{} `{cells}` has an earlier row with other values; keep one of them", table.place(row));
            }
        }
        Ok(in_listing.iter().map(|values| rows.get(values).copied()).collect())
    }

    /// Keys that several samples share cannot put rows in order. They can only confirm the order.
    fn check_order(
        &self,
        table: &Table,
        dataset: &Dataset,
        listing: &[&Sample],
        in_file: &[Vec<String>],
        in_listing: &[Vec<String>],
    ) -> Result<()> {
        const WAY_ON: &str = "give each row its sample's name or path, as the data set has it";
        if let Some(row) = in_file.iter().zip(in_listing).position(|(a, b)| a != b) {
            let cells = self.keys.iter().map(|key| table.text(row, key.column)).join(", ");
            bail!(
                "{} the file lists other samples than {}, or in another order: row {} has `{cells}`, where {} is expected; {WAY_ON}",
                table.place(row),
                dataset.name,
                row + 1,
                self.describe(listing[row])
            );
        }
        // Paths that agree in their last part alone, such as `1.png`, name other files.
        for key in &self.keys {
            let whole = (0..table.height()).map(|row| table.text(row, key.column)).unique().count();
            if whole > (0..table.height()).map(|row| key.in_file(table, row)).unique().count() {
                let (column, first) = (table.column_name(key.column), table.text(0, key.column));
                bail!("{}: {column} names other files than {}, such as `{first}`; {WAY_ON}", table.name, dataset.name);
            }
        }
        check_count(table, dataset, listing)
    }
}

fn check_count(table: &Table, dataset: &Dataset, listing: &[&Sample]) -> Result<()> {
    let (rows, expected) = (table.height(), listing.len());
    let hint = if rows == expected {
        return Ok(());
    } else if table.width() == expected {
        "it may be transposed"
    } else if rows == expected + 1 {
        "if its first row is a header of numbers, remove that"
    } else {
        "it needs a row for each, whatever `subjects` and `images` select, or else a column with the samples' names"
    };
    bail!("{} has {rows} rows, but {} has {expected} samples; {hint}", table.name, dataset.name)
}

fn check_without_keys(table: &Table, dataset: &Dataset, listing: &[&Sample]) -> Result<()> {
    let doubt = match dataset.listed {
        Listed::AsSelected => "has no fixed list of them",
        Listed::Naturally if !listing.is_sorted_by_key(|sample| &sample.name) => {
            "can be put in order in two ways (2 before 10, or after it)"
        }
        Listed::Naturally | Listed::AsWritten => return check_count(table, dataset, listing),
    };
    bail!(
        "{} names no samples, and {} {doubt}; add a column with names such as `{}`, or list the samples in a manifest in the rows' order",
        table.name,
        dataset.name,
        listing.first().map_or("", |sample| &sample.name)
    )
}
