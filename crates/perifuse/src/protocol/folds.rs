//! Development and evaluation subjects.

use itertools::Itertools;

use super::{Problem, Roster, Split};

/// Two splits with the same training samples. Parameters, weights and thresholds are chosen on the
/// first, and measured on the second.
#[derive(Debug, Clone)]
pub struct Fold {
    /// There is none if nothing is set aside to choose on.
    pub development: Option<Split>,
    /// What is reported.
    pub evaluation: Split,
}

impl From<Split> for Fold {
    fn from(evaluation: Split) -> Self {
        Self { development: None, evaluation }
    }
}

impl Split {
    /// Gives each gallery image and each probe to one of two sides, which are never compared with each other.
    pub fn divide(&self, roster: &Roster, is_development: impl Fn(usize) -> bool) -> Result<Fold, Problem> {
        Ok(Fold {
            development: Some(self.side(roster, "development", &is_development)?),
            evaluation: self.side(roster, "evaluation", |sample| !is_development(sample))?,
        })
    }

    /// Deals the subjects out to `count` folds in turn. Each fold evaluates its own, and develops on all the others.
    pub fn in_folds(&self, roster: &Roster, count: usize) -> Result<Vec<Fold>, Problem> {
        let labels = roster.labels();
        let mut turns = vec![0; labels.len()];
        self.subjects(&labels).into_iter().enumerate().for_each(|(turn, subject)| turns[subject] = turn);
        (0..count).map(|fold| self.divide(roster, |sample| turns[labels[sample]] % count != fold)).collect()
    }

    /// The labels of the subjects who enrol or probe, in rising order.
    pub fn subjects(&self, labels: &[usize]) -> Vec<usize> {
        let samples = self.gallery.iter().chain(&self.unenrolled).chain(&self.probes);
        samples.map(|&sample| labels[sample]).sorted().dedup().collect()
    }

    fn side(&self, roster: &Roster, name: &'static str, has: impl Fn(usize) -> bool) -> Result<Self, Problem> {
        let mut side = self.clone();
        for samples in [&mut side.gallery, &mut side.probes, &mut side.leaked, &mut side.unenrolled] {
            samples.retain(|&sample| has(sample));
        }
        let subject = |&sample: &usize| &roster.entries[sample].subject;
        let enrolled = side.gallery.iter().map(subject).counts();
        if enrolled.len() < 2 || !side.probes.iter().any(|probe| enrolled.contains_key(subject(probe))) {
            return Err(Problem::TooFewSubjects { side: name, enrolled: enrolled.len() });
        }
        Ok(side)
    }
}
