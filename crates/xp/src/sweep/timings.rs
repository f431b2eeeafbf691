//! Timing single runs. A sweep shares its stages, so these are fitted afresh, on one thread.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use itertools::Itertools;
use perifuse::Recognizer;
use perifuse::pipeline::Inputs;

use super::data::Data;
use crate::dataset::crops::Crops;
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
    gallery: Inputs,
    gallery_labels: Vec<usize>,
    probes: Inputs,
}

impl Sets {
    fn new(run: &Run, data: &Data, crops: &Crops) -> Result<Self> {
        let split = data.split(&run.protocol)?;
        let labels = |rows: &[usize]| rows.iter().map(|&row| data.labels[row]).collect();
        let inputs = |rows: &[usize]| -> Result<Inputs> {
            let mut inputs = Inputs::default();
            for cut in run.cuts() {
                let chosen: Arc<[_]> = rows.iter().map(|&row| crops[&cut][row].clone()).collect();
                inputs.add_crops(cut, chosen)?;
            }
            Ok(inputs)
        };
        Ok(Self {
            training: inputs(&split.training)?,
            training_labels: labels(&split.training),
            gallery: inputs(&split.gallery)?,
            gallery_labels: labels(&split.gallery),
            probes: inputs(&split.probes)?,
        })
    }

    fn time(&self, run: &Run, stage: Stage) -> Result<f64> {
        let fitting = Instant::now();
        let recognizer = Recognizer::fit(&run.recipe, &self.training, &self.training_labels)?;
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
        let crops = data.cut(&runs.iter().flat_map(|run| run.cuts()).unique().collect_vec())?;
        for Race { claim, runs } in races {
            let sets = [Sets::new(runs[0], &data, &crops)?, Sets::new(runs[1], &data, &crops)?];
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
