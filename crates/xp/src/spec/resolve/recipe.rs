//! Which views a run has, and how they are fused.

use anyhow::Result;
use itertools::Itertools;
use perifuse::Recipe;
use perifuse::fusion::{Cohort, Combination, Linking, Method, Rule, ScoreScaling};
use perifuse::matching::{Matching, Metric};
use perifuse::parameters::meaning;
use perifuse::pipeline::View;
use perifuse::subspace::{CcaSettings, Projection};

use super::Builder;
use crate::spec::choices::{self, ProjectionKind};
use crate::spec::key::{Key, Part};
use crate::spec::node::Text;
use crate::spec::run::Division;

/// A name from `views`, with one of the recipe's views for each of its extractors.
struct Named {
    name: Text,
    views: Vec<View>,
}

impl Named {
    fn is_imported(&self) -> bool {
        self.views.iter().any(View::is_imported)
    }
}

impl Builder<'_, '_> {
    pub(super) fn recipe(&mut self) -> Result<Recipe> {
        let listed = self.values.choice("views").map(|choice| choice.value);
        let only_view = listed.filter(|names| !names.contains('+'));
        let word = self.values.text_or("method", only_view.unwrap_or(Key::of("method").parameter.default));
        let mut recipe = match meaning(word, &Method::NAMED) {
            Some(method) => self.fused(method, word)?,
            None if only_view == Some(word) => {
                // Here `views` is what chose the view, so it is part of the run's id.
                self.values.text("views");
                self.alone(word)?
            }
            None => {
                if listed.is_some_and(|names| names.split('+').contains(&word)) {
                    self.values.count_as_applied("views");
                }
                self.alone(word)?
            }
        };
        self.check_metrics(&recipe)?;
        if !matches!(self.division, Division::Pairs(_)) && !recipe.views.iter().all(View::is_imported) {
            self.values.part = Part::default();
            recipe.averages = self.values.chosen("templates", &choices::TEMPLATES);
            if recipe.averages && self.values.text("match.across") != "none" {
                let message = "a mean template holds the very images that `match.across` keeps from a probe; use `templates = \"nearest\"`, or `gallery.where` and `probe.where`";
                return Err(self.values.error(&["templates", "match.across"], message));
            }
        }
        recipe.check().map_err(|cause| self.values.error(&["templates", "weight", "method", "views"], cause))?;
        Ok(recipe)
    }

    fn named(&mut self, name: Text) -> Result<Named> {
        Ok(Named { name, views: self.views_of(name)? })
    }

    fn alone(&mut self, name: Text) -> Result<Recipe> {
        let named = self.named(name)?;
        let matching = if named.is_imported() { Matching::default() } else { self.matching(Part::of_view(name)) };
        Ok(Recipe { matching, ..Recipe::new(self.in_channels(&[named])?, Method::Concat) })
    }

    fn fused(&mut self, method: Method, word: Text) -> Result<Recipe> {
        let all: Vec<_> = self.values.text("views").split('+').map(|name| self.named(name)).try_collect()?;
        self.values.part = Part::default();
        if method == Method::Score {
            return self.by_scores(all);
        } else if let Some(Named { name, .. }) = all.iter().find(|named| named.is_imported()) {
            let message = format!(
                "`{name}.scores` has no features for `{word}` to fuse; use `method = \"score\"`, or `\"{name}\"` alone"
            );
            return Err(self.values.error(&["method", "views"], message));
        } else if let [Named { name, .. }] = &all[..]
            && method.linking() != Linking::None
        {
            let message = format!("`{word}` needs at least two `views`; for one alone, use `method = \"{name}\"`");
            return Err(self.values.error(&["method"], message));
        }
        let mut recipe = Recipe::new(self.in_channels(&all)?, method);
        if let Linking::Cca(settings) = &mut recipe.linking {
            *settings = CcaSettings {
                ridge: self.values.value("cca.ridge"),
                components: self.values.optional("cca.components"),
                scaling: self.values.chosen("cca.scaling", &choices::SCALINGS),
            };
        }
        Ok(Recipe { matching: self.matching(Part::default()), ..recipe })
    }

    /// The first extractors of all views make one channel, and so on. A view with one extractor joins every channel.
    fn in_channels(&self, all: &[Named]) -> Result<Vec<View>> {
        let channels = all.iter().map(|named| named.views.len()).max().unwrap_or(0);
        if all.iter().any(|named| ![1, channels].contains(&named.views.len())) {
            let keys = all.iter().map(|named| format!("`{}.extractor`", named.name)).join(" and ");
            let message = format!("{keys} are paired in order, so they need equally many, or one");
            return Err(self.values.error(&["extractor", "views"], message));
        }
        let member =
            |(channel, named): (usize, &Named)| View { channel, ..named.views[channel % named.views.len()].clone() };
        Ok((0..channels).cartesian_product(all).map(member).collect())
    }

    fn by_scores(&mut self, mut all: Vec<Named>) -> Result<Recipe> {
        let scaling = self.scaling(all.iter().find(|named| named.is_imported()).map(|named| named.name))?;
        let learns_weights = matches!(scaling.rule, Rule::Logistic | Rule::LogisticOnDevelopment);
        let most = all.iter().map(|named| named.views.len()).max().unwrap_or(0);
        for named in &mut all {
            self.values.part = Part::of_view(named.name);
            // A name weighs the same however many extractors it has.
            let own: f64 = if learns_weights { 1.0 } else { self.values.value("weight") };
            let weight = own * (most as f64 / named.views.len() as f64);
            let matching = (!named.is_imported()).then(|| self.matching(Part::of_view(named.name)));
            named.views.iter_mut().for_each(|view| (view.weight, view.matching) = (weight, matching));
        }
        let views = (0..most).cartesian_product(&all).filter_map(|(turn, named)| named.views.get(turn).cloned());
        Ok(Recipe { combination: Combination::Scores(scaling), ..Recipe::new(views.collect(), Method::Score) })
    }

    /// `imported` is a view that has another matcher's scores.
    fn scaling(&mut self, imported: Option<Text>) -> Result<ScoreScaling> {
        let values = &mut *self.values;
        let mut scaling =
            ScoreScaling { rule: values.chosen("score.rule", &choices::RULES), ..ScoreScaling::default() };
        match (scaling.rule, &self.division, imported) {
            (Rule::Logistic, Division::None, Some(name)) => {
                let message = format!(
                    "`{name}.scores` does not compare training samples, so `score.rule = \"logistic\"` needs `dev` or `folds` to learn on"
                );
                return Err(values.error(&["score.rule"], message));
            }
            (Rule::Logistic, Division::None, None) => return Ok(scaling),
            (Rule::Logistic, ..) => return Ok(ScoreScaling { rule: Rule::LogisticOnDevelopment, ..scaling }),
            (Rule::Sum, ..) => scaling.normalisation = values.chosen("score.norm", &choices::NORMALISATIONS),
            _ => {}
        }
        scaling.cohort =
            values.chosen_or("score.cohort", imported.map_or("training", |_| "gallery"), &choices::COHORTS);
        let message = match (scaling.cohort, &self.division, imported) {
            (Cohort::Training, _, Some(name)) => {
                format!("`{name}.scores` does not compare training samples, so `score.cohort` must be `gallery`")
            }
            (Cohort::Gallery, Division::Pairs(_), _) => {
                "`pairs` have no gallery to scale scores over; use `score.cohort = \"training\"`, or with imported scores, `score.rule = \"logistic\"`".into()
            }
            _ => return Ok(scaling),
        };
        Err(values.error(&["score.cohort", "pairs"], message))
    }

    fn matching(&mut self, part: Part) -> Matching {
        let values = &mut *self.values;
        values.part = part;
        let projection = match values.chosen("projection", &choices::PROJECTIONS) {
            ProjectionKind::Wccn => Some(Projection::Wccn { ridge: values.value("wccn.ridge") }),
            ProjectionKind::Lda => Some(Projection::Lda { ridge: values.value("lda.ridge") }),
            ProjectionKind::None => None,
        };
        Matching { projection, metric: values.chosen("metric", &choices::METRICS) }
    }

    fn check_metrics(&self, recipe: &Recipe) -> Result<()> {
        for view in recipe.views.iter().filter(|view| recipe.matching_of(view).metric == Metric::ChiSquare) {
            let has_counts = view.source.imaging().is_some_and(|imaging| imaging.descriptor.gives_counts());
            if !has_counts || recipe.reduction_of(view).is_some() {
                let needs = "an LBP or LPQ `extractor` without square roots, `pca.components = \"none\"`, no `projection`, and a `method` without CCA or DCA";
                let message =
                    format!("`metric = \"chi-square\"` compares raw counts, so `{}` needs {needs}", view.name);
                return Err(self.values.error(&["metric"], message));
            }
        }
        Ok(())
    }
}
