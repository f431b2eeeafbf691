//! Which sample a name in a score file stands for.

use std::collections::HashMap;

use itertools::Itertools;

use crate::dataset::matrix::spelling;
use crate::dataset::{Dataset, Sample};

/// No path is compared in more parts than this.
const MAX_DEPTH: usize = 8;

/// A probe or a template, as the file has it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Party {
    pub name: String,
    pub subject: String,
}

/// A sample, and in how many parts its path agrees with a name.
#[derive(Clone, Copy)]
struct Found<'a> {
    sample: &'a Sample,
    depth: usize,
}

/// The samples of a whole data set, by each ending of their names.
pub struct Names<'a>(HashMap<String, Vec<&'a Sample>>);

pub fn subject_spelling(subject: &str) -> String {
    spelling(subject, usize::MAX)
}

/// The endings of a path, the longest first, each with its number of parts.
fn endings(path: &str) -> impl Iterator<Item = (usize, String)> {
    (1..=path.split(['/', '\\']).count().min(MAX_DEPTH)).rev().map(move |depth| (depth, spelling(path, depth)))
}

impl<'a> Names<'a> {
    pub fn of(dataset: &'a Dataset) -> Self {
        let listed = dataset.listing().into_iter();
        let listed = listed.flat_map(|sample| [(sample.name.clone(), sample), (sample.alias.clone(), sample)]);
        // xp's own score files have these where names repeat.
        let made_unique = dataset.unique_names().into_iter().zip(&dataset.samples);
        let mut by_ending: HashMap<_, Vec<_>> = HashMap::new();
        for (name, sample) in listed.chain(made_unique).filter(|(name, _)| !name.is_empty()) {
            endings(&name).for_each(|(_, ending)| by_ending.entry(ending).or_default().push(sample));
        }
        Self(by_ending)
    }

    /// The sample of the party's subject whose path agrees with its name in the most parts. An error is the
    /// sample that has the very name, and another subject.
    fn find(&self, party: &Party) -> Result<Option<Found<'a>>, &'a Sample> {
        let subject = subject_spelling(&party.subject);
        for (depth, ending) in endings(&party.name) {
            let Some(samples) = self.0.get(&ending) else { continue };
            let own = samples.iter().filter(|sample| subject_spelling(&sample.subject) == subject);
            return match own.unique_by(|sample| sample.row).at_most_one() {
                Ok(Some(sample)) => Ok(Some(Found { sample, depth })),
                Ok(None) if is_only_bearer(samples, &party.name) => Err(samples[0]),
                _ => Ok(None),
            };
        }
        Ok(None)
    }

    /// Each party's sample, if it names one. Of `train/1.png` and `test/1.png`, only the closer names a sample.
    pub fn samples_of(&self, parties: &[Party]) -> Result<Vec<Option<&'a Sample>>, String> {
        let mislabelled = |party: &Party, sample: &Sample| {
            format!("{} is of subject {} here, and of {} in the data set", party.name, party.subject, sample.subject)
        };
        let found: Vec<_> =
            parties.iter().map(|party| self.find(party).map_err(|sample| mislabelled(party, sample))).try_collect()?;
        let deepest = found.iter().flatten().map(|found| (found.sample.row, found.depth)).into_grouping_map().max();
        let is_closest = |found: &Found| found.depth == deepest[&found.sample.row];
        Ok(found.into_iter().map(|found| found.filter(is_closest).map(|found| found.sample)).collect())
    }
}

fn is_only_bearer(samples: &[&Sample], name: &str) -> bool {
    samples.iter().map(|sample| sample.row).all_equal()
        && spelling(&samples[0].name, MAX_DEPTH) == spelling(name, MAX_DEPTH)
}
