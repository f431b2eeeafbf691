//! What the values in a column of a file show it to be, whatever its heading.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use anyhow::{Result, bail};
use itertools::Itertools;
use perifuse::protocol::number;

use super::join::{Rows, metadata_by_heading};
use super::table::Table;
use crate::dataset::subjects::numbered;
use crate::dataset::{Dataset, Sample};

/// With fewer rows or subjects than this, features may rise, or all differ, by chance.
const ENOUGH: usize = 12;

/// Why a column is no feature.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reason {
    Key,
    Empty,
    Text,
    Metadata,
    Counter,
    Label,
}

/// A table, with the samples that have a row in it. A *place* counts those in the data set's order.
pub struct Inspection<'a> {
    pub table: &'a Table,
    rows: &'a Rows,
    dataset: &'a Dataset,
    /// For each column, the manifest's column of the same heading.
    metadata: Vec<Option<usize>>,
    samples: Vec<&'a Sample>,
    /// The row of each sample.
    sample_rows: Vec<usize>,
    /// The places of each subject's samples.
    subjects: Vec<Vec<usize>>,
}

/// Whether values never turn back, and take enough steps for that to be no chance.
fn is_monotonic(values: impl Iterator<Item = f64> + Clone) -> bool {
    (values.clone().is_sorted_by(|a, b| a <= b) || values.clone().is_sorted_by(|a, b| a >= b))
        && values.dedup().count() > 3
}

impl<'a> Inspection<'a> {
    pub fn new(table: &'a Table, rows: &'a Rows, dataset: &'a Dataset, listing: &[&'a Sample]) -> Self {
        let (samples, sample_rows): (Vec<_>, Vec<_>) =
            listing.iter().filter_map(|&sample| Some((sample, rows.of(sample)?))).unzip();
        let subjects =
            (0..samples.len()).into_group_map_by(|&place| &samples[place].subject).into_values().sorted().collect();
        Self { table, rows, dataset, metadata: metadata_by_heading(table, dataset), samples, sample_rows, subjects }
    }

    fn value(&self, place: usize, column: usize) -> f64 {
        self.table.values[[self.sample_rows[place], column]]
    }

    /// The value of each subject's first sample.
    fn subject_values(&self, column: usize) -> impl Iterator<Item = f64> {
        self.subjects.iter().map(move |places| self.value(places[0], column))
    }

    /// For each column, why it is no feature, or `None` if it is one.
    pub fn reasons(&self) -> Vec<Option<Reason>> {
        let table = self.table;
        let mut reasons = (0..table.width()).map(|column| self.plain_reason(column)).collect_vec();
        // One-hot labels tell the subjects apart together, so neighbouring columns are judged as one.
        let fixed = (0..table.width()).filter(|&column| reasons[column].is_none() && self.is_fixed_by_subject(column));
        for run in fixed.collect_vec().chunk_by(|a, b| a + 1 == *b) {
            if self.tell_subjects_apart(run) {
                run.iter().for_each(|&column| reasons[column] = Some(Reason::Label));
            }
        }
        let whole = (0..table.width()).map(|column| table.is_whole(column)).collect_vec();
        let mostly_fractions = 2 * whole.iter().filter(|&&whole| whole).count() <= table.width();
        for (column, reason) in reasons.iter_mut().enumerate().filter(|(_, reason)| reason.is_none()) {
            let stands_out = whole[column] && mostly_fractions;
            if self.is_counter(column, whole[column])
                || stands_out && (self.is_serial_number(column) || self.numbers_the_shots(column))
            {
                *reason = Some(Reason::Counter);
            } else if stands_out && self.has_a_range_for_each_subject(column) {
                *reason = Some(Reason::Label);
            }
        }
        reasons
    }

    /// What a column is without a look at the order of its values.
    fn plain_reason(&self, column: usize) -> Option<Reason> {
        if self.rows.is_key(column) {
            Some(Reason::Key)
        } else if self.table.is_blank(column) {
            Some(Reason::Empty)
        } else if self.table.is_all_text(column) {
            Some(Reason::Text)
        } else if self.table.is_row_names(column) {
            Some(Reason::Counter)
        } else {
            self.metadata[column].map(|_| Reason::Metadata)
        }
    }

    fn is_counter(&self, column: usize, is_whole: bool) -> bool {
        let in_file = self.table.values.column(column);
        if in_file.len() < ENOUGH {
            return in_file.len() > 3 && is_whole && in_file.iter().tuple_windows().all(|(a, b)| b - a == 1.0);
        }
        // A file may be sorted by a true feature, but that would not rise in equal steps.
        let first_step = in_file[1] - in_file[0];
        let has_equal_steps =
            || in_file.iter().tuple_windows().all(|(a, b)| (b - a - first_step).abs() < 0.01 * first_step.abs());
        is_monotonic((0..self.samples.len()).map(|place| self.value(place, column)))
            || has_equal_steps()
            || is_whole && (is_monotonic(in_file.iter().copied()) || self.mostly_counts_up(column))
    }

    /// A counter may start again, for each subject or in each of several joined files.
    fn mostly_counts_up(&self, column: usize) -> bool {
        let by_one = self.table.values.column(column).iter().tuple_windows().filter(|(a, b)| *b - *a == 1.0).count();
        2 * by_one >= self.table.height()
    }

    fn is_serial_number(&self, column: usize) -> bool {
        let values = self.table.values.column(column);
        values.len() >= ENOUGH
            && values.iter().all(|value| (0.0..1e15).contains(value))
            && values.iter().map(|value| value.to_bits()).all_unique()
    }

    /// Whether each subject's samples have consecutive numbers, in any order.
    fn numbers_the_shots(&self, column: usize) -> bool {
        let are_consecutive = |places: &Vec<usize>| {
            places
                .iter()
                .map(|&place| self.value(place, column))
                .sorted_by(f64::total_cmp)
                .tuple_windows()
                .all(|(a, b)| b - a == 1.0)
        };
        self.samples.len() >= self.subjects.len() + ENOUGH && self.subjects.iter().all(are_consecutive)
    }

    fn has_shots_out_of_order(&self, column: usize) -> bool {
        self.numbers_the_shots(column)
            && !self.subjects.iter().all(|places| places.is_sorted_by_key(|&place| self.value(place, column)))
    }

    /// An id such as 1702, for session 2 of subject 17, gives each subject a range of their own.
    fn has_a_range_for_each_subject(&self, column: usize) -> bool {
        let range = |places: &Vec<usize>| places.iter().map(|&place| self.value(place, column)).minmax().into_option();
        let ranges = self.subjects.iter().filter_map(range).sorted_by(|a, b| a.0.total_cmp(&b.0));
        self.subjects.len() >= ENOUGH && ranges.tuple_windows().all(|(lower, upper)| lower.1 < upper.0)
    }

    /// The places whose value is not that of their subject's previous sample.
    fn changes_within_subjects(&self, column: usize) -> impl Iterator<Item = usize> {
        let neighbours = self.subjects.iter().flat_map(|places| places.iter().tuple_windows());
        neighbours.filter(move |&(&a, &b)| self.value(a, column) != self.value(b, column)).map(|(_, &place)| place)
    }

    /// Whether each subject has one value, and not all the same one.
    fn is_fixed_by_subject(&self, column: usize) -> bool {
        self.samples.len() > self.subjects.len()
            && self.changes_within_subjects(column).next().is_none()
            && !self.subject_values(column).all_equal()
    }

    /// Whether it is fixed by the subject, as gender is. A rare count can be so by chance, so a tenth
    /// of the subjects must have other values than the commonest.
    pub fn is_a_trait(&self, column: usize) -> bool {
        let commonest = || self.subject_values(column).map(f64::to_bits).counts().into_values().max().unwrap_or(0);
        self.is_fixed_by_subject(column) && 10 * commonest() <= 9 * self.subjects.len()
    }

    /// Whether most subjects differ from the next, or have values of their own. Gender does neither.
    fn tell_subjects_apart(&self, columns: &[usize]) -> bool {
        let values =
            |places: &Vec<usize>| columns.iter().map(|&column| self.value(places[0], column).to_bits()).collect_vec();
        let codes = number(self.subjects.iter().map(values));
        4 * codes.iter().dedup().count() > 3 * codes.len() || 2 * codes.iter().unique().count() > codes.len()
    }

    /// Why a column cannot be trusted to be what it seems, or shows the rows to be in another order
    /// than the samples. `features` runs from the first feature to the last.
    pub fn doubt_about(
        &self,
        column: usize,
        reason: Option<Reason>,
        features: RangeInclusive<usize>,
    ) -> Option<String> {
        if let Some(place) = reason.is_none().then(|| self.exception_to_labels(column)).flatten() {
            let (row, subject) = (self.sample_rows[place], &self.samples[place].subject);
            return Some(format!(
                "labels the subjects, except that row {} disagrees with the others of {subject}",
                row + 1
            ));
        }
        let doubt = match reason {
            Some(Reason::Text) if features.contains(&column) => "holds text among the features",
            _ if self.rows.are_joined => return None,
            Some(Reason::Counter) if self.has_shots_out_of_order(column) => {
                "numbers the rows, which are out of that order"
            }
            _ if self.rows.are_checked() => return None,
            Some(Reason::Text) if self.could_name_samples(column) => "holds names that the data set does not have",
            Some(Reason::Counter) if self.is_shuffled_counter(column) => {
                "numbers the rows, which are out of that order"
            }
            Some(Reason::Label) if self.labels_in_another_order(column) => "labels the subjects, but in another order",
            None if self.table.is_near_an_end(column) && self.has_the_subjects_sizes(column) => {
                "seems to label the subjects, but in another order"
            }
            _ => return None,
        };
        Some(doubt.into())
    }

    /// The first sample that keeps a column from being a label, if there are only a few.
    fn exception_to_labels(&self, column: usize) -> Option<usize> {
        let few = (self.samples.len() - self.subjects.len()) / 5;
        let exceptions = self.changes_within_subjects(column).take(few + 1).collect_vec();
        let are_distinct = || 2 * self.subject_values(column).map(f64::to_bits).unique().count() > self.subjects.len();
        let place = *exceptions.first()?;
        // A cell that is no number has a message of its own.
        let is_numeric = || self.table.values.column(column).iter().all(|value| value.is_finite());
        (exceptions.len() <= few && self.subjects.len() >= 4 && are_distinct() && is_numeric()).then_some(place)
    }

    /// Text that has a value for each subject, or for each sample, was meant to be joined on.
    fn could_name_samples(&self, column: usize) -> bool {
        let distinct = self.table.words[column].iter().map(|word| &word.text).unique().count();
        let has_names = self.samples.iter().any(|sample| !sample.is_unnamed());
        distinct >= self.subjects.len() && (has_names || distinct < self.table.height())
    }

    /// Names that the data set lacks may still spell out their subjects, as `s13/4.png` does.
    pub fn check_subjects_in_names(&self, column: usize) -> Result<()> {
        let ids: HashSet<_> = self.samples.iter().map(|sample| sample.subject.as_str()).collect();
        let ids_in = |row: usize| {
            let name = &self.table.words[column][row].text;
            let parts = name.split(['/', '\\']).chain(name.split(|c: char| !c.is_alphanumeric()));
            parts.filter(|part| ids.contains(part)).collect_vec()
        };
        let named = self.sample_rows.iter().map(|&row| ids_in(row)).collect_vec();
        let spell_subjects =
            named.iter().all(|ids| !ids.is_empty()) && named.iter().flatten().unique().count() == ids.len();
        let mismatch = (0..named.len()).find(|&place| !named[place].contains(&self.samples[place].subject.as_str()));
        if let Some(place) = mismatch.filter(|_| spell_subjects && !self.rows.are_checked()) {
            let (row, subject) = (self.sample_rows[place], &self.samples[place].subject);
            bail!(
                "{} `{}` stands where {} has subject {subject}; put the rows in its order, or give both files the samples' names",
                self.table.place(row),
                self.table.text(row, column),
                self.dataset.name
            );
        }
        Ok(())
    }

    fn is_shuffled_counter(&self, column: usize) -> bool {
        !self.table.values.column(column).iter().is_sorted()
            && (self.table.is_consecutive(column) || self.table.is_row_names(column) && !self.mostly_counts_up(column))
    }

    /// Labels are in order if they are the numbers in the subjects' ids. Other labels are, if they
    /// rise with the data set's order or with the ids, as the codes of an encoder do.
    fn labels_in_another_order(&self, column: usize) -> bool {
        let ids = self.subjects.iter().map(|places| self.samples[places[0]].subject.as_str()).collect_vec();
        let labels = self.subject_values(column).collect_vec();
        if !labels.iter().map(|label| label.to_bits()).all_unique() {
            return false;
        }
        let id_number = |id: &&str| numbered(id).map(|(_, number)| number as f64);
        let numbers = ids.iter().filter_map(id_number).collect_vec();
        let sorted = |values: &[f64]| values.iter().copied().sorted_by(f64::total_cmp).collect_vec();
        if sorted(&numbers) == sorted(&labels) {
            return numbers != labels;
        }
        let by_label = labels.iter().zip(&ids).sorted_by(|a, b| a.0.total_cmp(b.0)).map(|(_, id)| id).collect_vec();
        let rise_with_numbers = by_label.iter().copied().map(id_number).is_sorted_by(|a, b| a < b);
        !(labels.is_sorted() || by_label.is_sorted() || rise_with_numbers)
    }

    /// Whether a column's values fall into groups of exactly the sizes that the subjects have.
    fn has_the_subjects_sizes(&self, column: usize) -> bool {
        let groups: HashMap<_, _> = self.table.values.column(column).iter().map(|value| value.to_bits()).counts();
        self.subjects.len() >= 4
            && self.samples.len() >= 2 * self.subjects.len()
            && groups.into_values().sorted().eq(self.subjects.iter().map(Vec::len).sorted())
    }
}
