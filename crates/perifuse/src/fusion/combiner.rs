//! The last fitted step: from linked views to templates.

use itertools::Itertools;
use ndarray::{Array1, Array2, Axis};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Cohort, Normalisation, Rule, ScoreScaling};
use crate::fit_id::FitId;
use crate::linalg::{one_after_another, side_by_side};
use crate::matching::{Encoding, Evidence, Joined, Matching, Metric, Points, Templates, Term, Weights};
use crate::ordering::evenly_spaced;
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
    /// Under the adaptive rule, the training samples that each sample's distances are scaled by.
    #[serde(default)]
    cohort: Option<Joined>,
}

/// A fitted [`Combination`](super::Combination).
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Combiner {
    id: FitId,
    matchers: Vec<Matcher>,
    /// Where distances are scaled for each probe, how.
    per_probe: Option<Normalisation>,
    #[serde(default)]
    rule: Rule,
    #[serde(default)]
    offset: f64,
}

/// Some samples, after their link.
pub(crate) struct Encoded {
    pub views: Vec<Encoding>,
    pub subjects: Vec<usize>,
}

pub(crate) struct Training {
    pub originals: Encoded,
    /// These teach only the projections.
    pub copies: Option<Encoded>,
}

impl Combiner {
    /// For the views of each channel, concatenated or with `is_summed` added.
    pub fn fit_vectors(
        channels: &[Vec<usize>],
        is_summed: bool,
        matching: Matching,
        training: &Training,
    ) -> Result<Self> {
        let matchers = vec![Matcher::fit(channels, is_summed, matching, training)?];
        Ok(Self { id: FitId::new(), matchers, per_probe: None, rule: Rule::Sum, offset: 0.0 })
    }

    /// For score-level fusion, with a matching and a weight for each view.
    pub fn fit_scores(scaling: ScoreScaling, settings: &[(Matching, f64)], training: &Training) -> Result<Self> {
        let fit = |(view, &(matching, weight)): (usize, &(Matching, f64))| {
            Matcher { weight, ..Matcher::fit(&[vec![view]], false, matching, training)? }
                .scaled(scaling, &training.originals)
        };
        let matchers = crate::parallel::try_map(Vec::from_iter(settings.iter().enumerate()), fit)?;
        let per_probe = match (scaling.rule, scaling.cohort) {
            (Rule::Sum, Cohort::Gallery) => Some(scaling.normalisation),
            (Rule::Adaptive, Cohort::Gallery) => Some(Normalisation::Median),
            _ => None,
        };
        Ok(Self { id: FitId::new(), matchers, per_probe, rule: scaling.rule, offset: 0.0 })
    }

    pub fn weigh_by(&mut self, weights: &Weights) {
        self.matchers.iter_mut().zip(&weights.factors).for_each(|(matcher, factor)| matcher.weight *= factor);
        self.offset = weights.offset;
    }

    pub fn has_idle_projection(&self) -> bool {
        let groups = self.matchers.iter().flat_map(|matcher| &matcher.groups);
        groups.flat_map(|group| &group.discriminant).any(Discriminant::is_idle)
    }

    pub fn templates(&self, views: &[Encoding]) -> Result<Templates> {
        let terms = self.matchers.par_iter().map(|matcher| matcher.term(views)).collect::<Result<_>>()?;
        Ok(Templates { terms, per_probe: self.per_probe, rule: self.rule, offset: self.offset, made_by: self.id })
    }
}

impl Matcher {
    fn fit(groups: &[Vec<usize>], is_summed: bool, matching: Matching, training: &Training) -> Result<Self> {
        // Only plain Euclidean distances are the same from every origin.
        let may_shift = matching.metric == Metric::Euclidean && groups.len() == 1;
        let origin = |view: usize| far_origin(&training.originals.views[view]);
        let member = |&view: &usize| Member { view, origin: may_shift.then(|| origin(view)).flatten() };
        let fit = |views: &Vec<usize>| {
            let mut group = Group { members: views.iter().map(member).collect(), is_summed, discriminant: None };
            if let Some(projection) = matching.projection {
                let Training { originals, copies } = training;
                let (mut values, mut subjects) = (dense(&group.points(&originals.views)?)?, originals.subjects.clone());
                if let Some(copies) = copies {
                    values = one_after_another(values, dense(&group.points(&copies.views)?)?.view())?;
                    subjects.extend(&copies.subjects);
                }
                group.discriminant = Some(Discriminant::fit(values.view(), &subjects, projection)?);
            }
            Ok(group)
        };
        Ok(Self { groups: crate::parallel::try_map(groups, fit)?, metric: matching.metric, weight: 1.0, cohort: None })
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
        let scales = match (&self.cohort, &evidence) {
            (Some(cohort), Evidence::Vectors(vectors)) => {
                let distances = vectors.distances(cohort)?;
                let rows = distances.axis_iter(Axis(0)).into_par_iter();
                Some(rows.map(|row| Normalisation::Median.scale_of(row).unwrap_or_default()).collect())
            }
            _ => None,
        };
        Ok(Term { weight: self.weight, evidence, scales })
    }

    fn vectors(&self, training: &Encoded) -> Result<Joined> {
        match self.term(&training.views)?.evidence {
            Evidence::Vectors(vectors) => Ok(vectors),
            Evidence::Imported(_) => Err(Conflict::ImportedScoresInTraining.into()),
        }
    }

    /// Readies one view's distances to be added to those of others.
    fn scaled(
        mut self,
        ScoreScaling { normalisation, cohort, rule }: ScoreScaling,
        training: &Encoded,
    ) -> Result<Self> {
        // A median of this many is within a few percent, and they cost less than a gallery does.
        const COHORT: usize = 400;
        let is_imported = matches!(training.views[self.groups[0].members[0].view], Encoding::Imported(_));
        match (rule, cohort) {
            (Rule::Sum | Rule::Adaptive, Cohort::Gallery) => {}
            (Rule::Adaptive, Cohort::Training) if training.subjects.iter().unique().count() < 3 => {
                return Err(Lack::TrainingCohort.into());
            }
            (Rule::Adaptive, Cohort::Training) => {
                self.cohort = Some(self.vectors(training)?.select(&evenly_spaced(training.subjects.len(), COHORT)));
            }
            (Rule::Logistic | Rule::LogisticOnDevelopment, _) if is_imported => {}
            _ => self.weight /= normalisation.divisor(self.impostor_distances(training)?.view())?,
        }
        Ok(self)
    }

    /// The distances between training samples of different subjects.
    fn impostor_distances(&self, training: &Encoded) -> Result<Array1<f64>> {
        // Millions of pairs pin a spread down well enough, and bound the work.
        const MAX_SAMPLES: usize = 2000;
        let (vectors, subjects) = (self.vectors(training)?, &training.subjects);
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
