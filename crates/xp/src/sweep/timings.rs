//! Timing single runs. A sweep shares its stages, so these are fitted afresh, on one thread.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use itertools::Itertools;
use perifuse::Recognizer;
use perifuse::pipeline::{Inputs, TrainingSet};

use super::data::{Data, inputs_of};
use super::photos::{Photos, Shot};
use crate::spec::outputs::{Stage, Timing};
use crate::spec::run::Run;

pub const ROUNDS: usize = 5;

/// A claim about speed, with its faster and its slower run. They have the same images.
pub struct Race<'a> {
    pub claim: &'a Timing,
    pub runs: [&'a Run; 2],
}

/// How long one run took.
pub struct Times {
    /// For each round, the seconds for all probes, the shortest first.
    pub seconds: Vec<f64>,
    pub probes: usize,
}

/// A run's samples, each set apart from the others as a user of the library would have them.
struct Sets {
    training: Inputs,
    training_labels: Vec<usize>,
    copies: Inputs,
    originals: Vec<usize>,
    gallery: Inputs,
    gallery_labels: Vec<usize>,
    probes: Inputs,
}

impl Sets {
    fn new(run: &Run, data: &Data) -> Result<Self> {
        let (split, photos) = (data.split(&run.protocol)?, Photos::new(data, run.cuts()));
        let inputs = |shots: &[Shot]| inputs_of(&photos.cut(shots)?.0);
        let (mut shots, count) = (Shot::all_of(&split.training, None), split.training.len());
        let copies = Shot::add_copies(&mut shots, &Vec::from_iter(0..count), &run.augmentation);
        Ok(Self {
            training: inputs(&shots[..count])?,
            training_labels: data.labels_of(&split.training),
            copies: inputs(&shots[count..])?,
            originals: copies.iter().map(|copy| copy.original).collect(),
            gallery: inputs(&Shot::all_of(&split.gallery, run.gallery_degrader()))?,
            gallery_labels: data.labels_of(&split.gallery),
            probes: inputs(&Shot::all_of(&split.probes, run.degrader))?,
        })
    }

    fn time(&self, run: &Run, stage: Stage) -> Result<f64> {
        let fitting = Instant::now();
        let training = TrainingSet::new(&self.training, &self.training_labels)?;
        let recognizer = Recognizer::fit_on(&run.recipe, &training.with_copies(&self.copies, self.originals.clone())?)?;
        let gallery = recognizer.enrol(&self.gallery, &self.gallery_labels)?;
        let identifying = Instant::now();
        let templates = recognizer.templates(&self.probes)?;
        let matching = Instant::now();
        std::hint::black_box(gallery.rank(&templates)?);
        let start = match stage {
            Stage::Matching => matching,
            Stage::Identifying => identifying,
            Stage::Total => fitting,
        };
        Ok(start.elapsed().as_secs_f64())
    }
}

/// The times of both runs of each race. `folder` is the data folder.
pub fn measure(races: &[Race], folder: &Path) -> Result<Vec<[Times; 2]>> {
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let mut all = Vec::new();
    for races in races.chunk_by(|a, b| a.runs[0].selection == b.runs[0].selection) {
        let runs = races.iter().flat_map(|race| race.runs).collect_vec();
        let data = Data::load(&runs, folder)?;
        for Race { claim, runs } in races {
            let sets = [Sets::new(runs[0], &data)?, Sets::new(runs[1], &data)?];
            let mut times = sets.each_ref().map(|sets| Times { seconds: Vec::new(), probes: sets.probes.count() });
            // Taking turns spreads any drift of the machine over both.
            for side in (0..2).cycle().take(2 * ROUNDS) {
                times[side].seconds.push(one_thread.install(|| sets[side].time(runs[side], claim.stage))?);
            }
            times.iter_mut().for_each(|times| times.seconds.sort_by(f64::total_cmp));
            all.push(times);
        }
    }
    Ok(all)
}
