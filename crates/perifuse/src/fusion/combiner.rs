//! The last fitted step: from linked views to templates.

use ndarray::{Array1, Array2};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Cohort, Normalisation, ScoreScaling};
use crate::fit_id::FitId;
use crate::linalg::side_by_side;
use crate::matching::{Encoding, Evidence, Joined, Matching, Metric, Points, Templates, Term};
use crate::subspace::Discriminant;
use crate::{Conflict, Lack, Result};

/// Some views that are projected and scaled as one: a channel, or one view in score-level fusion.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Group {
    members: Vec<Member>,
    /// Whether the views are added. Otherwise they stand side by side.
    is_summed: bool,
    discriminant: Option<Discriminant>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Member {
    /// Its place among the recipe's views.
    view: usize,
    /// The training mean, if it is taken off before matching.
    origin: Option<Array1<f64>>,
}

/// What gives one term of the distance. Several groups are each brought to unit length and concatenated.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Matcher {
    groups: Vec<Group>,
    metric: Metric,
    weight: f64,
}

/// A fitted [`Combination`](super::Combination).
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Combiner {
    id: FitId,
    matchers: Vec<Matcher>,
    /// Where distances are scaled for each probe, how.
    per_probe: Option<Normalisation>,
}

/// The training samples, after their link.
#[derive(Clone, Copy)]
struct Training<'a> {
    views: &'a [Encoding],
    subjects: &'a [usize],
}

impl Combiner {
    /// For the views of each channel, concatenated or with `is_summed` added.
    pub fn fit_vectors(
        channels: &[Vec<usize>],
        is_summed: bool,
        matching: Matching,
        views: &[Encoding],
        subjects: &[usize],
    ) -> Result<Self> {
        let matcher = Matcher::fit(channels, is_summed, matching, Training { views, subjects })?;
        Ok(Self { id: FitId::new(), matchers: vec![matcher], per_probe: None })
    }

    /// For score-level fusion, with a matching and a weight for each view.
    pub fn fit_scores(
        scaling: ScoreScaling,
        settings: &[(Matching, f64)],
        views: &[Encoding],
        subjects: &[usize],
    ) -> Result<Self> {
        let training = Training { views, subjects };
        let fit = |(view, &(matching, weight)): (usize, &(Matching, f64))| {
            let matcher = Matcher::fit(&[vec![view]], false, matching, training)?;
            let divisor = match scaling.cohort {
                Cohort::Training => scaling.normalisation.divisor(matcher.impostor_distances(training)?.view())?,
                Cohort::Gallery => 1.0,
            };
            Ok(Matcher { weight: weight / divisor, ..matcher })
        };
        let matchers = crate::parallel::try_map(Vec::from_iter(settings.iter().enumerate()), fit)?;
        let per_probe = (scaling.cohort == Cohort::Gallery).then_some(scaling.normalisation);
        Ok(Self { id: FitId::new(), matchers, per_probe })
    }

    pub fn has_idle_projection(&self) -> bool {
        let groups = self.matchers.iter().flat_map(|matcher| &matcher.groups);
        groups.flat_map(|group| &group.discriminant).any(Discriminant::is_idle)
    }

    pub fn templates(&self, views: &[Encoding]) -> Result<Templates> {
        let terms = self.matchers.par_iter().map(|matcher| matcher.term(views)).collect::<Result<_>>()?;
        Ok(Templates::new(terms, self.per_probe, self.id))
    }
}

impl Matcher {
    fn fit(groups: &[Vec<usize>], is_summed: bool, matching: Matching, training: Training) -> Result<Self> {
        // Only plain Euclidean distances are the same from every origin.
        let may_shift = matching.metric == Metric::Euclidean && groups.len() == 1;
        let member =
            |&view: &usize| Member { view, origin: may_shift.then(|| far_origin(&training.views[view])).flatten() };
        let fit = |views: &Vec<usize>| {
            let mut group = Group { members: views.iter().map(member).collect(), is_summed, discriminant: None };
            if let Some(projection) = matching.projection {
                let values = dense(&group.points(training.views)?)?;
                group.discriminant = Some(Discriminant::fit(values.view(), training.subjects, projection)?);
            }
            Ok(group)
        };
        Ok(Self { groups: crate::parallel::try_map(groups, fit)?, metric: matching.metric, weight: 1.0 })
    }

    fn term(&self, views: &[Encoding]) -> Result<Term> {
        let evidence = if let Encoding::Imported(scores) = &views[self.groups[0].members[0].view] {
            Evidence::Imported(scores.clone())
        } else {
            let groups = self.groups.iter().map(|group| group.points(views)).collect::<Result<Vec<_>>>()?;
            // Counts cannot be rescaled, and chi-square distances add up as they are.
            let to_unit_length = groups.len() > 1 && self.metric != Metric::ChiSquare;
            Evidence::Vectors(Joined::new(groups, to_unit_length, self.metric))
        };
        Ok(Term { weight: self.weight, evidence })
    }

    /// The distances between training samples of different subjects.
    fn impostor_distances(&self, Training { views, subjects }: Training) -> Result<Array1<f64>> {
        // Millions of pairs pin a spread down well enough, and bound the work.
        const MAX_SAMPLES: usize = 2000;
        let Evidence::Vectors(vectors) = self.term(views)?.evidence else {
            return Err(Conflict::ImportedScoresInTraining.into());
        };
        let rows = Vec::from_iter((0..subjects.len()).step_by(subjects.len().div_ceil(MAX_SAMPLES).max(1)));
        let sample = vectors.select(&rows);
        let is_impostor = |&(i, j): &(usize, usize)| i < j && subjects[rows[i]] != subjects[rows[j]];
        let distances = sample.distances(&sample)?;
        Ok(distances.indexed_iter().filter(|(pair, _)| is_impostor(pair)).map(|(_, &distance)| distance).collect())
    }
}

impl Group {
    fn points(&self, views: &[Encoding]) -> Result<Vec<Points>> {
        let mut points = self.members.iter().map(|member| member.points(views)).collect::<Result<Vec<_>>>()?;
        if self.is_summed {
            points = vec![Points::Mapped(sum(&points)?.into())];
        }
        match &self.discriminant {
            Some(discriminant) => Ok(vec![Points::Mapped(discriminant.project(dense(&points)?.view())?.into())]),
            None => Ok(points),
        }
    }
}

impl Member {
    fn points(&self, views: &[Encoding]) -> Result<Points> {
        match (&views[self.view], &self.origin) {
            (Encoding::Imported(_), _) => Err(Conflict::ImportedScores.into()),
            (Encoding::Points(Points::Raw(vectors)), Some(origin)) => vectors.measured_from(origin).map(Points::Raw),
            (Encoding::Points(points), _) => Ok(points.clone()),
        }
    }
}

/// The mean of features that lie so far from zero that their inner products would lose their differences.
fn far_origin(view: &Encoding) -> Option<Array1<f64>> {
    let Encoding::Points(Points::Raw(vectors)) = view else { return None };
    vectors.columns().filter(|columns| columns.are_far_out()).map(|columns| columns.means)
}

fn sum(variates: &[Points]) -> Result<Array2<f64>> {
    let (first, others) = variates.split_first().ok_or(Lack::Views)?;
    let mut sum = first.to_array()?;
    for other in others {
        match other {
            Points::Mapped(values) if values.dim() == sum.dim() => sum += values,
            _ => return Err(Conflict::SumWithoutLink.into()),
        }
    }
    Ok(sum)
}

fn dense(group: &[Points]) -> Result<Array2<f64>> {
    Ok(side_by_side(group.iter().map(Points::to_array).collect::<Result<_>>()?))
}
