//! Refusing a run that cannot fit in memory, before it starts.

use std::sync::LazyLock;

use anyhow::Result;
use perifuse::matching::Metric;
use perifuse::pipeline::{Source, View};
use perifuse::protocol::{Fold, Split};
use perifuse::subspace::Components;

use super::data::Data;
use super::folds::all_in;
use super::stream::BLOCK;
use crate::limits;
use crate::problem::usage;
use crate::spec::run::{Division, Run};

/// The numbers of samples that one fit deals with.
#[derive(Debug, Clone, Copy)]
pub struct Counts {
    pub training: usize,
    pub gallery: usize,
    pub probes: usize,
}

impl Counts {
    pub fn of(folds: &[Fold]) -> Self {
        Self {
            training: folds.iter().map(|fold| fold.evaluation.training.len()).max().unwrap_or(0),
            gallery: all_in(folds, |split| &split.gallery).len(),
            probes: all_in(folds, |split| &split.probes).len(),
        }
    }
}

/// In bytes: `XP_MEMORY` gigabytes, or else what the machine or the container has.
fn available() -> Result<f64> {
    static INSTALLED: LazyLock<u64> = LazyLock::new(|| {
        // Where the machine does not tell, no run is refused.
        let Ok(mut system) = sysinfo::System::new() else { return u64::MAX };
        system.refresh_memory();
        let limit = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory);
        Some(system.total_memory()).filter(|&total| total > 0).unwrap_or(u64::MAX).min(limit)
    });
    let Ok(given) = std::env::var("XP_MEMORY") else { return Ok(*INSTALLED as f64) };
    let gigabytes = given.trim().parse::<f64>().ok().filter(|&gigabytes| gigabytes > 0.0);
    gigabytes
        .map(|gigabytes| gigabytes * 1e9)
        .ok_or_else(|| usage!("XP_MEMORY must be a number of gigabytes, not `{given}`"))
}

/// How a run's samples go through it.
#[derive(Clone, Copy, PartialEq)]
enum Passage {
    /// All at once, as inner products where those are smaller than the features.
    Tabulated,
    /// The training samples, and then the others in blocks.
    Streamed,
    /// All at once, with their features.
    Whole,
}

/// What decides how much one view of a run takes.
struct Load {
    passage: Passage,
    /// The samples whose features are held at once.
    held: usize,
    /// Those whose templates are.
    described: usize,
    training: usize,
    width: usize,
    pixels: usize,
}

impl Load {
    fn new(data: &Data, run: &Run, view: &View, counts: Counts, passage: Passage) -> Result<Self> {
        let (mut held, mut described) = (data.labels.len(), counts.gallery + counts.probes);
        if passage == Passage::Streamed {
            let probes = if run.division == Division::None { counts.probes.min(BLOCK) } else { counts.probes };
            described = counts.gallery + probes;
            let is_reduced = run.recipe.reduction_of(view).is_some();
            held = if is_reduced { counts.training * (1 + run.augmentation.len()) } else { described };
        }
        let pixels = view.source.imaging().map_or(0, |imaging| imaging.crop.size.rows * imaging.crop.size.columns);
        Ok(Self { passage, held, described, training: counts.training, width: data.width(view)?, pixels })
    }

    /// It errs on the low side, so that only what cannot fit is refused.
    fn bytes(&self, run: &Run, view: &View) -> usize {
        let Self { passage, held, described, training, width, pixels } = *self;
        let features = match view.source {
            _ if run.recipe.matching_of(view).metric == Metric::ChiSquare => 0,
            Source::Features(_) => 8 * held * width,
            _ if passage != Passage::Tabulated || width < held => 2 * held * width,
            _ => 8 * held * held,
        };
        let rank = training.min(width);
        let fitted = run.recipe.reduction_of(view).map_or(0, |reduction| {
            let kept = if let Components::Count(count) = reduction.components { count.min(rank) } else { rank };
            16 * rank * rank + 8 * described * if passage == Passage::Streamed { kept } else { rank + kept }
        });
        held * pixels + features + fitted
    }

    fn check_limits(&self, run: &Run, view: &View) -> Result<()> {
        let Self { passage, held, training, width, pixels, .. } = *self;
        let kind = view.source.imaging().map_or("features", |imaging| imaging.descriptor.definition().name);
        let what = || format!("{held} samples with {width} {} features each ({kind})", view.name);
        let side = if passage == Passage::Whole { training } else { held };
        if side.min(width) > limits::MATRIX_SIDE && run.recipe.matching_of(view).metric != Metric::ChiSquare {
            let limit = limits::MATRIX_SIDE;
            return Err(usage!(
                "{} are over the limit: one of the two must be at most {limit}; {}",
                what(),
                advice(run, passage)
            ));
        } else if held * width.max(pixels) > 4 * limits::MATRIX_VALUES {
            let limit = 4 * limits::MATRIX_VALUES;
            return Err(usage!("{} are over the limit of {limit} values or pixels; {}", what(), advice(run, passage)));
        }
        Ok(())
    }
}

fn advice(run: &Run, passage: Passage) -> &'static str {
    match run.protocol.training_limit {
        _ if passage == Passage::Whole => "this command holds all samples at once, so use fewer `subjects` or `images`",
        Some(_) => "lower `training.max`, or use fewer `subjects`",
        None => {
            "set `training.max = 1000`, which fits on that many samples and streams the others, or use fewer `subjects`"
        }
    }
}

/// For a run of a sweep.
pub fn check(data: &Data, run: &Run, counts: Counts) -> Result<()> {
    check_passage(data, run, counts, if data.is_streamed(run) { Passage::Streamed } else { Passage::Tabulated })
}

/// For the commands that look inside one run, and so keep the crops and features of every sample.
pub fn check_holding_all(data: &Data, run: &Run, split: &Split) -> Result<()> {
    let counts = Counts { training: split.training.len(), gallery: split.gallery.len(), probes: split.probes.len() };
    check_passage(data, run, counts, Passage::Whole)
}

fn check_passage(data: &Data, run: &Run, counts: Counts, passage: Passage) -> Result<()> {
    let mut needed = 0.0;
    for view in &run.recipe.views {
        let load = Load::new(data, run, view, counts, passage)?;
        load.check_limits(run, view)?;
        needed += load.bytes(run, view) as f64;
    }
    let available = available()?;
    if needed > available {
        let [needed, available] = [needed, available].map(|bytes| bytes / 1e9);
        return Err(usage!(
            "run {} needs at least {needed:.1} GB of memory, and there are {available:.1}; {}",
            run.id,
            advice(run, passage)
        ));
    }
    Ok(())
}
