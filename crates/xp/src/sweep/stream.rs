//! Runs that fit on the training samples alone, and then take the other samples through in blocks.
//!
//! That suits degraded probes, which meet one fit again and again, and data sets too large to hold. Other
//! runs keep the inner products of all their samples, which makes further splits nearly free; see `execute`.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use anyhow::{Result, anyhow};
use itertools::Itertools;
use perifuse::Recognizer;
use perifuse::pipeline::{Cache, KnownSamples, SampleCopy, Source};
use perifuse::protocol::Fold;

use super::batches::{batches, group_by};
use super::data::Data;
use super::execute::Executor;
use super::folds::all_in;
use super::memory::Counts;
use super::photos::{Photos, Shot};
use super::scorecard::Scorecard;
use super::search::{Described, Describer};
use crate::dataset::degrader::Degrader;
use crate::spec::run::Run;

/// Samples whose features are held at once.
pub const BLOCK: usize = 1024;
/// Bytes that the fits of one batch may hold, unless one needs more.
const FIT_BUDGET: usize = 3 << 29;

impl Data {
    /// It does not depend on which of a plan's runs are computed together, so neither does any result.
    pub fn is_streamed(&self, run: &Run) -> bool {
        let is_limited = run.protocol.training_limit.is_some_and(|limit| self.labels.len() > 2 * limit.samples);
        is_limited || run.is_paired() || run.is_beside_degraded || !run.augmentation.is_empty()
    }
}

/// What a run holds while it waits for its probes.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Need<'a> {
    Features {
        view: &'a str,
        source: &'a Source,
        width: usize,
    },
    /// The fitted maps and the gallery of a recipe, by its first run.
    Fit {
        run: usize,
        views: usize,
    },
}

/// Samples, clean or with one degrader.
struct Feed<'a> {
    executor: &'a Executor<'a>,
    photos: &'a Photos<'a>,
    degrader: Option<Degrader>,
    /// The recipes of a batch ask for the same samples one after another, and so share their crops and features.
    last: RefCell<Option<Block>>,
}

#[derive(Clone)]
struct Block {
    samples: Vec<usize>,
    cache: Cache,
    faceless: HashSet<usize>,
}

impl<'a> Feed<'a> {
    fn new(executor: &'a Executor, photos: &'a Photos, degrader: Option<Degrader>) -> Self {
        Self { executor, photos, degrader, last: RefCell::default() }
    }

    fn block(&self, samples: &[usize]) -> Result<Block> {
        let mut last = self.last.borrow_mut();
        let block = match last.take().filter(|block| block.samples == samples) {
            Some(block) => block,
            None => self.executor.block(self.photos, &Shot::all_of(samples, self.degrader))?,
        };
        Ok(last.insert(block).clone())
    }

    fn describe(&self, recognizer: &Recognizer, samples: &[usize]) -> Result<Described> {
        let Block { samples, cache, faceless } = self.block(samples)?;
        let templates = self
            .executor
            .stopwatch
            .time("features and templates", samples.len(), || recognizer.templates(cache.all()))?;
        Ok(Described { samples, templates, faceless })
    }

    fn describe_all(&self, recognizer: &Recognizer, samples: &[usize]) -> Result<Described> {
        Describer { describe: &|block| self.describe(recognizer, block), block_size: BLOCK }.all(samples)
    }
}

/// The training samples of one fit, with their copies.
struct Training {
    block: Block,
    /// The rows that are no copies, which come first.
    rows: Vec<usize>,
    copies: Vec<SampleCopy>,
}

/// A recognizer, and its clean gallery if any run wants that.
struct Fitted {
    recognizer: Recognizer,
    enrolled: Option<Described>,
}

impl Executor<'_> {
    pub(super) fn stream(&self, runs: &[usize]) -> Result<()> {
        for runs in group_by(runs.iter().copied(), |&run| (self.runs[run].folds_key(), &self.runs[run].augmentation)) {
            let folds = self.data.folds(&self.runs[runs[0]])?;
            let Counts { training, gallery, .. } = Counts::of(&folds);
            let first_alike = self.first_with_same_recipe(&runs);
            let bytes = |need: &Need| match *need {
                Need::Features { width, .. } => 4 * width * (2 * training + BLOCK),
                Need::Fit { views, .. } => 8 * views * training * (4 * training + gallery),
            };
            for batch in batches(&runs, |run| self.needs(run, first_alike[&run]), bytes, FIT_BUDGET) {
                self.stream_batch(&batch.runs, &first_alike, &folds)?;
            }
        }
        Ok(())
    }

    fn first_with_same_recipe(&self, runs: &[usize]) -> HashMap<usize, usize> {
        let mut firsts: Vec<usize> = Vec::new();
        let mut first_of = |run: usize| {
            let earlier = firsts.iter().rev().copied().find(|&first| self.runs[first].recipe == self.runs[run].recipe);
            firsts.extend(earlier.is_none().then_some(run));
            earlier.unwrap_or(run)
        };
        runs.iter().map(|&run| (run, first_of(run))).collect()
    }

    fn needs(&self, run: usize, first_alike: usize) -> Vec<Need<'_>> {
        let views = &self.runs[run].recipe.views;
        let features = views.iter().map(|view| Need::Features {
            view: &view.name,
            source: &view.source,
            width: self.data.width(view).unwrap_or(0),
        });
        features.chain([Need::Fit { run: first_alike, views: views.len() }]).collect()
    }

    fn block(&self, photos: &Photos, shots: &[Shot]) -> Result<Block> {
        let samples = shots.iter().map(|shot| shot.sample).collect_vec();
        let (crops, faceless) = self.stopwatch.time("decode and crop", shots.len(), || photos.cut(shots))?;
        Ok(Block { cache: Cache::new(self.data.inputs(&crops, &samples)?), samples, faceless })
    }

    /// `runs` have the same folds and the same augmentation. `first_alike` has the first run with each one's recipe.
    fn stream_batch(&self, runs: &[usize], first_alike: &HashMap<usize, usize>, folds: &[Fold]) -> Result<()> {
        let cuts = runs.iter().flat_map(|&run| self.runs[run].cuts()).unique().collect_vec();
        let by_degrader = group_by(runs.iter().copied(), |&run| self.runs[run].degrader);
        let by_recipe = group_by(runs.iter().copied(), |run| first_alike[run]);
        let (decoding, holding) = (Photos::new(self.data, cuts.clone()), Photos::new(self.data, cuts).holding());
        let for_probes = if by_degrader.len() > 1 { &holding } else { &decoding };
        let for_gallery = if runs.iter().any(|&run| self.runs[run].degrades_gallery) { for_probes } else { &decoding };
        let new_card = |&run: &usize| (run, Scorecard::new(&self.runs[run], self.data, self.scores, folds.len()));
        let mut cards: HashMap<_, _> = runs.iter().map(new_card).collect();

        let mut fits = folds.chunk_by(|a, b| a.evaluation.training == b.evaluation.training).peekable();
        while let Some(folds) = fits.next() {
            let recipes = by_recipe.iter().map(|runs| first_alike[&runs[0]]);
            let fitted: HashMap<_, _> = recipes.zip(self.fit_all(&by_recipe, folds, for_gallery)?).collect();
            for runs in &by_degrader {
                let probes = Feed::new(self, for_probes, self.runs[runs[0]].degrader);
                for &run in runs {
                    // A run that has failed has no card left.
                    let Some(mut card) = cards.remove(&run) else { continue };
                    let fitted = fitted[&first_alike[&run]].as_ref().map_err(|error| anyhow!("{error:#}"));
                    match fitted.and_then(|fitted| self.score(&mut card, &self.runs[run], folds, fitted, &probes)) {
                        Ok(()) if fits.peek().is_some() => drop(cards.insert(run, card)),
                        outcome => self.end(run, outcome.and_then(|()| card.finish()))?,
                    }
                }
            }
        }
        Ok(())
    }

    /// A fit for each group of runs with one recipe.
    fn fit_all(&self, by_recipe: &[Vec<usize>], folds: &[Fold], photos: &Photos) -> Result<Vec<Result<Fitted>>> {
        let samples = &folds[0].evaluation.training;
        let (mut shots, rows) = (Shot::all_of(samples, None), Vec::from_iter(0..samples.len()));
        let copies = Shot::add_copies(&mut shots, &rows, &self.runs[by_recipe[0][0]].augmentation);
        let (training, gallery) =
            (Training { block: self.block(photos, &shots)?, rows, copies }, Feed::new(self, photos, None));
        let gallery_samples = all_in(folds, |split| &split.gallery);
        let fit = |runs: &Vec<usize>| {
            let Training { block: Block { samples: all, cache, .. }, rows, copies } = &training;
            let subjects = self.data.labels_of(all);
            let known = KnownSamples { cache, subjects: &subjects, training: rows, gallery: &[], copies };
            let recognizer = self
                .stopwatch
                .time("features and fit", 1, || self.data.fit(&self.runs[runs[0]].recipe, known, samples))?;
            let among_training: Option<Vec<_>> =
                gallery_samples.iter().map(|sample| samples.binary_search(sample).ok()).collect();
            let enrolled = match among_training {
                _ if runs.iter().all(|&run| self.runs[run].degrades_gallery) => None,
                Some(rows) => {
                    let templates = recognizer.templates(cache.select(&rows))?;
                    Some(Described { samples: gallery_samples.clone(), templates, faceless: HashSet::new() })
                }
                None => Some(gallery.describe_all(&recognizer, &gallery_samples)?),
            };
            Ok(Fitted { recognizer, enrolled })
        };
        Ok(by_recipe.iter().map(fit).collect())
    }

    fn score(&self, card: &mut Scorecard, run: &Run, folds: &[Fold], fitted: &Fitted, probes: &Feed) -> Result<()> {
        let Fitted { recognizer, enrolled } = fitted;
        let degraded;
        let enrolled = match enrolled.as_ref().filter(|_| !run.degrades_gallery) {
            Some(clean) => clean,
            None => {
                let gallery = Feed::new(self, probes.photos, run.gallery_degrader());
                degraded = gallery.describe_all(recognizer, &all_in(folds, |split| &split.gallery))?;
                &degraded
            }
        };
        let describe = |samples: &[usize]| probes.describe(recognizer, samples);
        let describer = Describer { describe: &describe, block_size: BLOCK };
        self.stopwatch.time_rest("matching", 1, || card.add(folds, recognizer, enrolled, describer))
    }
}
