//! A file of pairs, in the format of Labeled Faces in the Wild.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, bail};
use itertools::Itertools;
use perifuse::protocol::Pair;
use perifuse::wording::suggest;

use super::{Dataset, Sample};
use crate::problem::refuse;
use crate::{files, limits};

pub struct PairsFile {
    pub folds: Vec<Vec<Pair>>,
    pub hash: u128,
}

/// A line's cells. A spreadsheet may have saved it with another separator, and an editor with spaces.
fn cells_of(line: &str) -> Vec<&str> {
    let separator = ['\t', ';', ','].into_iter().find(|&separator| line.contains(separator)).unwrap_or(' ');
    line.split(separator).map(|cell| cell.trim().trim_matches('"')).filter(|cell| !cell.is_empty()).collect()
}

/// The folds, and the pairs of each kind in a fold. A single number stands for one fold.
fn counts_in(cells: &[&str]) -> Option<[usize; 2]> {
    let count = |cell: &str| cell.parse().ok().filter(|&count: &usize| count > 0);
    match cells {
        [pairs] => Some([1, count(pairs)?]),
        [folds, pairs] => Some([count(folds)?, count(pairs)?]),
        _ => None,
    }
}

/// The number in a name such as `Ann_Lee/Ann_Lee_0003.jpg`.
fn number_in_name(sample: &Sample) -> Option<usize> {
    Path::new(&sample.name).file_stem()?.to_str()?.strip_prefix(&sample.subject)?.strip_prefix('_')?.parse().ok()
}

/// Finds the selected sample that a subject's name and an image's number stand for.
struct Finder<'a> {
    listed: HashMap<&'a str, Vec<&'a Sample>>,
    /// By subject and name. A copy leads to the sample that was kept.
    places: HashMap<[&'a str; 2], usize>,
    by_row: HashMap<usize, usize>,
}

impl<'a> Finder<'a> {
    fn new(dataset: &'a Dataset) -> Self {
        let listed = dataset.listing().into_iter().into_group_map_by(|sample| sample.subject.as_str());
        let mut finder = Self { listed, places: HashMap::new(), by_row: HashMap::new() };
        for (place, sample) in dataset.samples.iter().enumerate() {
            finder.by_row.insert(sample.row, place);
            finder.places.extend(sample.copies.iter().map(|copy| ([sample.subject.as_str(), copy], place)));
        }
        finder
    }

    fn find(&self, subject: &str, number: &str) -> Result<usize, String> {
        let Some(images) = self.listed.get(subject) else {
            return Err(format!(
                "the data set has no subject `{subject}`{}",
                suggest(subject, self.listed.keys().sorted())
            ));
        };
        let wanted: usize = number.parse().map_err(|_| format!("`{number}` is not the number of an image"))?;
        let found = match images.iter().all(|image| number_in_name(image).is_some()) {
            true => images.iter().find(|image| number_in_name(image) == Some(wanted)),
            false => wanted.checked_sub(1).and_then(|place| images.get(place)),
        };
        let image =
            found.ok_or_else(|| format!("{subject} has no image {wanted}, of {} that count from 1", images.len()))?;
        let place = self.by_row.get(&image.row).or(self.places.get(&[subject, image.name.as_str()]));
        place.copied().ok_or_else(|| {
            format!("{} is left out by `subjects`, `images`, `min_images` or `files.exclude`", image.name)
        })
    }

    fn pair(&self, cells: &[&str], is_matched: bool) -> Result<Pair, String> {
        let [first, second] = match (cells, is_matched) {
            (&[subject, first, second], true) => [self.find(subject, first), self.find(subject, second)],
            (&[subject, first, other, second], false) if subject != other => {
                [self.find(subject, first), self.find(other, second)]
            }
            (_, true) => return Err("by the counts in the first line, this should be a matched pair: NAME I J".into()),
            (_, false) => {
                return Err(
                    "by the counts in the first line, this should be a pair of two subjects: NAME I OTHER J".into()
                );
            }
        };
        let pair = Pair { first: first?, second: second? };
        if pair.first == pair.second { Err("the two images of this pair are the same".into()) } else { Ok(pair) }
    }
}

impl PairsFile {
    pub fn read(path: &Path, dataset: &Dataset) -> Result<Self> {
        const TITLE_ROWS: usize = 20;
        let (text, file) = (files::read_text(path, limits::MANIFEST_BYTES)?, path.display());
        let lines = text.lines().map(cells_of).zip(1..).filter(|(cells, _)| !cells.is_empty()).collect_vec();
        let mut counted = lines.iter().take(TITLE_ROWS).enumerate();
        let Some((start, [folds, each])) = counted.find_map(|(place, (cells, _))| Some((place + 1, counts_in(cells)?)))
        else {
            bail!(
                "{file}: the first line must give the number of folds and of matched pairs in each, such as `10 300`"
            );
        };
        let (body, finder) = (&lines[start..], Finder::new(dataset));
        if folds.saturating_mul(each).saturating_mul(2) != body.len() {
            bail!("{file}: it announces {folds} folds with {each} pairs of each kind, but has {} pairs", body.len());
        }
        let pair = |(place, (cells, line)): (usize, &(Vec<&str>, usize))| {
            finder.pair(cells, place % (2 * each) < each).map_err(|cause| format!("{file}:{line}: {cause}"))
        };
        let (pairs, problems): (Vec<_>, Vec<_>) = body.iter().enumerate().map(pair).partition_result();
        refuse(&file.to_string(), &problems)?;
        Ok(Self { folds: pairs.chunks(2 * each).map(<[_]>::to_vec).collect(), hash: files::hash(text.as_bytes()) })
    }
}
