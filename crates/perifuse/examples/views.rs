//! Three views of synthetic people, from a split to a verdict on whether fusing them helps.

use perifuse::Recipe;
use perifuse::features::Features;
use perifuse::fusion::Method;
use perifuse::metrics::{Contest, Judgement, Rate, Resamples, Side, Tally};
use perifuse::ndarray::{Array2, Axis};
use perifuse::pipeline::{Cache, Inputs, KnownSamples, View};
use perifuse::protocol::{Protocol, Roster};
use rand::{RngExt, SeedableRng};

const PEOPLE: usize = 60;
const NAMES: [&str; 3] = ["face", "ear", "voice"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let roster = Roster::of_subjects((0..10 * PEOPLE).map(|sample| sample / 10));
    let (subjects, split) = (roster.labels(), Protocol::default().split(&roster)?);

    // Every view shows the same eight traits of a person, under noise of its own.
    let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(0);
    let mut noise = |rows| Array2::from_shape_simple_fn((rows, 8), || random.random_range(-1.0..1.0));
    let traits = noise(PEOPLE).select(Axis(0), &subjects);
    let mut inputs = Inputs::default();
    for name in NAMES {
        inputs.add_features(name, Features::new(&traits + noise(subjects.len()) * 0.7)?)?;
    }

    let (cache, resamples) = (Cache::new(inputs), Resamples::new(PEOPLE));
    let known = KnownSamples {
        cache: &cache,
        subjects: &subjects,
        training: &split.training,
        gallery: &split.gallery,
        copies: &[],
    };
    let rank1 = |recipe: Recipe| -> perifuse::Result<Side> {
        let (recognizer, gallery) = known.enrol(&recipe)?;
        let (probes, mut tally) = (recognizer.templates(cache.select(&split.probes))?, Tally::default());
        gallery.search(&probes, |_, _| true, |probe, found| tally.add(subjects[split.probes[probe]], found))?;
        Side::new(&[&tally.finish(&[], None)?.summary], Rate::Rank(1), &resamples)
    };
    let face = rank1(Recipe::new(vec![View::of_features("face")], Method::Concat))?;
    let fused = rank1(Recipe::new(NAMES.map(View::of_features).to_vec(), Method::Ffo2))?;

    let verdict = Judgement::new(&[Contest { better: &fused, worse: &face }])?.overall.verdict;
    let [face, fused] = [face, fused].map(|side| 100.0 * side.interval().value);
    println!("On synthetic data, the face gives {face:.1}% and multiset CCA {fused:.1}%. That it helps is {verdict}.");
    Ok(())
}
