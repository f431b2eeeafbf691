//! Claims about speed. A sweep shares its stages, so these go through the recognizer, on one thread.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use itertools::Itertools;
use perifuse::image::Region;
use perifuse::recipe::Source;
use perifuse::{Recipe, Recognizer, Sample};

use super::claims::Verdict;
use super::sheet::{Cells, Sheet};
use super::usable;
use crate::dataset::crops::Crops;
use crate::spec::outputs::{Stage, Timing};
use crate::spec::plan::Plan;
use crate::spec::run::Run;
use crate::sweep::data::{Data, cuts_of};
use crate::sweep::stopwatch::Stopwatch;

const ROUNDS: usize = 5;

/// A claim, with its faster and its slower run.
pub type Race<'a> = (&'a Timing, [&'a Run; 2]);

pub fn races(plan: &Plan) -> Result<Vec<Race<'_>>> {
    let race = |timing: &Timing| {
        timing.sides.iter().chain([&timing.common]).try_for_each(|selector| selector.check(plan))?;
        let members = timing.common.pick(plan, &plan.members);
        let runs = timing.sides.each_ref().map(|side| {
            side.pick(plan, &members).iter().map(|member| member.run).all_equal_value().ok().map(|run| &plan.runs[run])
        });
        match runs {
            [Some(a), Some(b)]
                if a.id != b.id
                    && a.selection == b.selection
                    && a.views().chain(b.views()).all(|view| view.cut().is_some()) =>
            {
                Ok([a, b])
            }
            _ => Err(timing.at.error("`faster` and `slower` must each select one run, on the same images")),
        }
    };
    plan.spec
        .timings
        .iter()
        .map(|timing| Ok(usable(plan, race(timing))?.map(|runs| (timing, runs))))
        .flatten_ok()
        .collect()
}

/// Seconds for all the probes, and how many those are.
fn time(run: &Run, stage: Stage, data: &Data, crops: &Crops) -> Result<(f64, usize)> {
    let channels = run.map_views(|view| {
        Ok(Source {
            region: view.region,
            extractor: view.extractor().expect("a view of images").clone(),
            pca: view.pca,
        })
    })?;
    let split = run.protocol.split(&data.dataset)?;
    let [faces, strips] = [Region::Face, Region::Periocular]
        .map(|region| run.views().find(|view| view.region == region).map(|view| crops.of(view)));
    let [training, gallery, probes] = [&split.training, &split.gallery, &split.probes].map(|rows| {
        let crop = |crops: &Option<Vec<ndarray::ArrayView2<u8>>>, row: usize| {
            crops.as_ref().map(|crops| crops[row].to_owned()).unwrap_or_default()
        };
        rows.iter()
            .map(|&row| (Sample { face: crop(&faces, row), periocular: crop(&strips, row) }, data.labels[row]))
            .unzip::<_, _, Vec<_>, Vec<_>>()
    });

    let fitting = Instant::now();
    let recognizer = Recognizer::fit(&Recipe { channels, fusion: run.fusion }, &training.0, &training.1)?;
    let gallery = recognizer.enrol(&gallery.0, &gallery.1)?;
    let identifying = Instant::now();
    let templates = recognizer.templates(&probes.0)?;
    let matching = Instant::now();
    std::hint::black_box(gallery.rank(&templates)?);
    let start = match stage {
        Stage::Matching => matching,
        Stage::Identifying => identifying,
        Stage::Total => fitting,
    };
    Ok((start.elapsed().as_secs_f64(), split.probes.len()))
}

/// The median times go to `stopwatch` too.
pub fn measure(plan: &Plan, races: &[Race], folder: &Path, stopwatch: &Stopwatch) -> Result<Option<Sheet>> {
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let mut shown = Cells::new(["claim", "verdict", "claimed faster", "claimed slower"]);
    for races in races.chunk_by(|a, b| a.1[0].selection == b.1[0].selection) {
        let runs = races.iter().flat_map(|race| race.1).collect_vec();
        let data = Data::load(&runs, folder)?;
        let crops = data.cut(&cuts_of(runs.iter().flat_map(|run| run.views())))?;
        for (timing, runs) in races {
            // Taking turns spreads any drift of the machine over both.
            let mut rounds = [Vec::new(), Vec::new()];
            for side in (0..2).cycle().take(2 * ROUNDS) {
                rounds[side].push(one_thread.install(|| time(runs[side], timing.stage, &data, &crops))?);
            }
            rounds.iter_mut().for_each(|times| times.sort_by(|a, b| a.0.total_cmp(&b.0)));
            let leads = |a: usize, b: usize| rounds[a][ROUNDS - 2].0 * 1.05 < rounds[b][1].0;
            let verdict = if leads(0, 1) {
                Verdict::Supported
            } else if leads(1, 0) {
                Verdict::Contradicted
            } else {
                Verdict::Undecided
            };
            let median = |side: usize| {
                let (seconds, probes) = rounds[side][ROUNDS / 2];
                stopwatch.add(&format!("{} ({})", timing.text, runs[side].describe_for_reader()), probes, seconds);
                if timing.stage == Stage::Total {
                    format!("{:.1} ms in all", 1e3 * seconds)
                } else {
                    format!("{:.1} µs a probe", 1e6 * seconds / probes as f64)
                }
            };
            shown.rows.push(vec![timing.text.into(), verdict.to_string(), median(0), median(1)]);
        }
    }
    let note = format!(
        "Medians of {ROUNDS} rounds on one thread. A verdict needs the three middle rounds of one side to be 5% under those of the other."
    );
    let sheet = Sheet {
        title: "Timing claims, on this machine".into(),
        notes: vec![note],
        shown,
        word_columns: 2,
        synthetic: plan.is_synthetic(),
        ..Sheet::default()
    };
    Ok((!races.is_empty()).then_some(sheet))
}
