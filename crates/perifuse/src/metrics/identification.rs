//! What happened to each probe. Verification uses one distance per probe and subject.

use super::{ScoreSet, Verification};
use crate::matching::Candidate;

/// The result of one search.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Outcome {
    /// The best match.
    pub nearest: Candidate,
    /// The place of the probe's own subject, from 1, and its distance. A stranger has none.
    pub own: Option<(usize, f32)>,
    /// How many other subjects are exactly as near as the probe's own, and were ranked after it.
    pub ties_won: usize,
}

/// Collects the searches of [`Gallery::search`](crate::matching::Gallery::search).
#[derive(Debug, Default)]
pub struct Tally {
    outcomes: Vec<Outcome>,
    impostor: ScoreSet,
    /// The bits of impostor distances that are not in the set yet.
    waiting: Vec<u32>,
}

impl Tally {
    /// Adds the search for a probe of `subject`, which needs at least one candidate.
    pub fn add(&mut self, subject: usize, candidates: &[Candidate]) -> crate::Result<()> {
        const MAX_WAITING: usize = 1 << 24;
        let nearest = candidates.iter().copied().min_by(Candidate::order);
        let nearest = nearest.ok_or(crate::Error::Degenerate("a probe has no gallery image to be compared with"))?;
        let own = candidates.iter().find(|candidate| candidate.subject == subject);
        let count = |test: &dyn Fn(&Candidate) -> bool| candidates.iter().filter(|&other| test(other)).count();
        self.outcomes.push(Outcome {
            nearest,
            own: own.map(|own| (1 + count(&|other| other.order(own).is_lt()), own.distance)),
            ties_won: own.map_or(0, |own| count(&|other| other.distance == own.distance && other.image > own.image)),
        });
        self.waiting
            .extend(candidates.iter().filter(|other| other.subject != subject).map(|other| other.distance.to_bits()));
        if self.waiting.len() >= MAX_WAITING {
            self.impostor.absorb(&mut self.waiting);
        }
        Ok(())
    }

    /// Ends the collection.
    pub fn finish(mut self) -> Evaluation {
        self.impostor.absorb(&mut self.waiting);
        let genuine = self.outcomes.iter().filter_map(|outcome| Some(outcome.own?.1)).collect();
        Evaluation { outcomes: self.outcomes, verification: Verification::new(genuine, self.impostor) }
    }
}

/// The results of all probes.
#[derive(Debug, Clone, PartialEq)]
#[allow(missing_docs)]
pub struct Evaluation {
    pub outcomes: Vec<Outcome>,
    pub verification: Option<Verification>,
}
