//! Columns of a manifest that plainly hold the split or the eyes, under names that mean nothing here.
//! As mere metadata they would have no effect, and the rates would not be what their author meant.

use anyhow::Result;
use itertools::Itertools;

use super::{Dataset, Sample, sheet};
use crate::problem::usage;

/// The words for one side of a split.
struct Side {
    /// These count anywhere in a name, as in `TrainingSet`.
    stems: &'static [&'static str],
    /// These count only as the whole name.
    words: &'static [&'static str],
}

const KNOWN: Side =
    Side { stems: &["train", "enrol", "galler", "referen", "target"], words: &["tr", "trn", "ref", "known"] };
const PROBING: Side = Side {
    stems: &["test", "probe", "quer", "valid", "verif", "eval", "holdout", "heldout"],
    words: &["te", "ts", "tst", "val", "dev", "unknown"],
};

/// In lower case, without digits or punctuation.
fn letters(name: &str) -> String {
    name.to_lowercase().replace(|c: char| !c.is_alphabetic(), "")
}

impl Side {
    fn is_named_by(&self, name: &str) -> bool {
        let name = letters(name);
        self.words.contains(&name.as_str()) || self.stems.iter().any(|stem| name.contains(stem))
    }
}

/// Whether these are the names of the parts of a split, such as `train` and `test`.
pub fn name_a_split(names: &[&str]) -> bool {
    names
        .iter()
        .array_combinations()
        .any(|[a, b]| KNOWN.is_named_by(a) && PROBING.is_named_by(b) || KNOWN.is_named_by(b) && PROBING.is_named_by(a))
}

/// Whether a heading says that its column holds the split, as `split` and `is_train` do.
fn heads_a_split(heading: &str) -> bool {
    const HEADINGS: &[&str] =
        &["split", "partition", "train", "training", "test", "testing", "traintest", "probe", "gallery", "query"];
    HEADINGS.contains(&letters(heading).trim_start_matches("is").trim_end_matches("set"))
}

/// One coordinate in each row of a manifest, or NaN where its cell holds none.
struct Coordinate<'a> {
    heading: &'a str,
    values: Vec<f64>,
}

/// Its x and its y.
type Point<'a, 'b> = [&'a Coordinate<'b>; 2];

impl Dataset {
    /// Refuses a column that holds the split, if it `is_ignored`.
    pub fn refuse_split_column(&self, is_ignored: impl FnOnce(&str) -> bool) -> Result<()> {
        match self.split_column() {
            Some(column) if is_ignored(column) => Err(usage!(
                "{}: the column `{column}` holds a split, which would be ignored; head it `role`, with the values train and probe, or set `split` to ignore it",
                self.name
            )),
            _ => Ok(()),
        }
    }

    /// Refuses columns that hold the eyes of photos that would go without.
    pub fn refuse_eye_columns(&self) -> Result<()> {
        let lacks_eyes = |sample: &Sample| sample.file(None).is_some() && sample.landmarks.pupils.is_none();
        match self.samples.first().filter(|sample| lacks_eyes(sample)).and_then(|_| self.eye_columns()) {
            Some(columns) => Err(usage!(
                "{}: the columns {} hold two eyes, which would be ignored; head them left_eye_x, left_eye_y, right_eye_x and right_eye_y, with left as in the image, or set `crop = \"none\"` to ignore them",
                self.name,
                columns.join(", ")
            )),
            None => Ok(()),
        }
    }

    /// The column that holds the split: it has a few values, and they or its heading say so.
    fn split_column(&self) -> Option<&str> {
        const MAX_PARTS: usize = 5;
        let listing = self.listing();
        let holds_split = |&(index, heading): &(usize, &String)| {
            let values = listing.iter().map(|sample| sample.metadata[index].as_str());
            let values = values.unique().take(MAX_PARTS + 1).collect_vec();
            (2..=MAX_PARTS).contains(&values.len()) && (name_a_split(&values) || heads_a_split(heading))
        };
        self.columns.iter().enumerate().find(holds_split).map(|(_, heading)| heading.as_str())
    }

    /// The columns that hold the eyes: two points that lie side by side in nearly every row.
    fn eye_columns(&self) -> Option<Vec<&str>> {
        // A manifest with more columns than this holds features.
        const MAX_COLUMNS: usize = 200;
        let coordinates =
            (0..self.columns.len()).take(MAX_COLUMNS).flat_map(|index| self.coordinates_in(index)).collect_vec();
        // Points are known by headings that differ in x and y, or else by standing together.
        let are_x_and_y = |[x, y]: &Point| {
            x.heading != y.heading
                && x.heading.replace('x', "y") == y.heading.replace('x', "y")
                && x.heading.matches('x').count() > y.heading.matches('x').count()
        };
        let named =
            coordinates.iter().cartesian_product(&coordinates).map(|(x, y)| [x, y]).filter(are_x_and_y).collect_vec();
        let together = coordinates
            .iter()
            .tuple_windows()
            .flat_map(|(a, b, c, d)| [[[a, b], [c, d]], [[a, c], [b, d]], [[b, a], [d, c]]]);
        let [first, second] =
            named.into_iter().array_combinations().chain(together).find(|&[a, b]| lie_like_eyes(a, b))?;
        Some([first, second].as_flattened().iter().map(|coordinate| coordinate.heading).unique().collect())
    }

    /// A column of numbers holds one coordinate, and one of cells such as `(201, 310)` holds two.
    fn coordinates_in(&self, index: usize) -> Vec<Coordinate<'_>> {
        const ROWS_LOOKED_AT: usize = 200;
        let heading = self.columns[index].as_str();
        let cells = self
            .samples
            .iter()
            .take(ROWS_LOOKED_AT)
            .map(|sample| numbers_in(&sample.metadata[index]).unwrap_or_default());
        let rows = cells.collect_vec();
        let is_a_size = heading.split('_').any(|word| ["w", "h", "width", "height", "box", "bbox"].contains(&word));
        let parts = if is_a_size { 0 } else { rows.iter().map(Vec::len).max().unwrap_or(0).min(4) };
        let part = |part: usize| rows.iter().map(|row| row.get(part).copied().unwrap_or(f64::NAN)).collect();
        (0..parts).map(|index| Coordinate { heading, values: part(index) }).collect()
    }
}

fn numbers_in(cell: &str) -> Option<Vec<f64>> {
    if let Some(number) = sheet::finite(cell, b';') {
        return Some(vec![number]);
    }
    let parts = cell.split(|c: char| c.is_whitespace() || ",;()[]".contains(c)).filter(|part| !part.is_empty());
    parts.map(|part| sheet::finite(part, b',')).collect()
}

/// Whether two points are about level in most rows, with the same one on the left. A detector may have failed on the rest.
fn lie_like_eyes([first_x, first_y]: Point, [second_x, second_y]: Point) -> bool {
    let rows = itertools::izip!(&first_x.values, &first_y.values, &second_x.values, &second_y.values);
    let count_level = |direction: f64| {
        let is_level = |&(&x, &y, &other_x, &other_y): &(&f64, &f64, &f64, &f64)| {
            let apart = direction * (other_x - x);
            // Small counts, such as a session or a month, are no heights in an image, and a forehead needs room.
            let is_a_height = (y >= 8.0 || y.fract() != 0.0) && y > apart / 4.0;
            x.min(other_x) > 0.0 && is_a_height && apart > 3.0 * (other_y - y).abs()
        };
        rows.clone().filter(is_level).count()
    };
    4 * count_level(1.0).max(count_level(-1.0)) >= 3 * first_x.values.len()
}
