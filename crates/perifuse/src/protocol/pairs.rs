//! Pairs of images in folds, as in Labeled Faces in the Wild.

use std::collections::HashSet;

use itertools::Itertools;

use super::{Fold, Problem, Protocol, Roster, Set, Split};

/// Two samples, by their places in the roster, of which it is asked whether they show one subject.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pair {
    /// It stands for the gallery.
    pub first: usize,
    /// It is the probe.
    pub second: usize,
}

fn subjects_of<'a>(pairs: impl IntoIterator<Item = &'a Pair>, labels: &[usize]) -> HashSet<usize> {
    pairs.into_iter().flat_map(|pair| [labels[pair.first], labels[pair.second]]).collect()
}

impl Protocol {
    /// A fold for each list of pairs. Its own subjects take no part in its training or in its development.
    ///
    /// A recipe that [`learns`](crate::Recipe::learns) develops on the next fold, and trains on everyone else: its
    /// distances between training samples would set a threshold that suits no one else. Any other recipe
    /// develops on all the other folds. Of the protocol, only the training filter and the limit apply.
    pub fn pair_folds(&self, roster: &Roster, folds: &[Vec<Pair>], learns: bool) -> Result<Vec<Fold>, Problem> {
        let (labels, mut common) = (roster.labels(), Split { is_paired: true, ..Split::default() });
        let admitted = self.training_filter.apply(Set::Training, roster, &mut common.caveats)?;
        let mut made = Vec::new();
        for (place, own) in folds.iter().enumerate() {
            let evaluated = subjects_of(own, &labels);
            let others = folds.iter().cycle().skip(place + 1).take(folds.len() - 1);
            let is_apart =
                |pair: &&Pair| [pair.first, pair.second].iter().all(|&one| !evaluated.contains(&labels[one]));
            let developing = others.take(if learns { 1 } else { usize::MAX }).flatten().filter(is_apart).collect_vec();
            let kinds = developing.iter().map(|pair| labels[pair.first] == labels[pair.second]).unique().count();
            if folds.len() > 1 && kinds < 2 {
                return Err(Problem::FoldSharesSubjects(place + 1));
            }

            let mut split = common.clone();
            if learns {
                let taken = &evaluated | &subjects_of(developing.iter().copied(), &labels);
                split.training =
                    (0..labels.len()).filter(|&one| admitted[one] && !taken.contains(&labels[one])).collect();
                self.limit_training(roster, &mut split);
            } else {
                // A fit needs a sample to see the size of the features by.
                split.training = folds.iter().flatten().take(1).map(|pair| pair.first).collect();
            }
            if learns && split.training.len() < 2 {
                return Err(Problem::NobodyToTrain(place + 1));
            }
            let with = |pairs: Vec<&Pair>| Split {
                gallery: pairs.iter().map(|pair| pair.first).collect(),
                probes: pairs.iter().map(|pair| pair.second).collect(),
                ..split.clone()
            };
            made.push(Fold {
                development: (folds.len() > 1).then(|| with(developing)),
                evaluation: with(own.iter().collect()),
            });
        }
        Ok(made)
    }
}
