//! Whole experiments on simulated people, repeated to see how often intervals and verdicts are right.
//! The coverage benchmark uses this file too.

use ndarray::{Array1, Array2, Axis};
use perifuse::features::Features;
use perifuse::fusion::Method;
use perifuse::metrics::{Estimate, Rate, Resamples, Summary, Tally};
use perifuse::pipeline::{Inputs, View};
use perifuse::{Recipe, Recognizer};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

pub const RATES: [Rate; 9] = [
    Rate::Rank(1),
    Rate::Rank(5),
    Rate::Rank(15),
    Rate::Rank1Theta,
    Rate::Eer,
    Rate::Fnmr(0.01),
    Rate::Fnmr(0.001),
    Rate::Dir(0.1),
    Rate::Dir(0.01),
];

/// Images of each person that enrol, and that probe.
const SHOTS: usize = 5;

/// Each person is a standard normal vector, and each image adds noise to it.
#[derive(Debug, Clone, Copy)]
pub struct World {
    /// `Concat` stands for one view as it is. Any other method has two views, and is fitted anew in each experiment.
    pub method: Method,
    pub enrolled: usize,
    pub strangers: usize,
    pub features: usize,
    pub noise: f64,
    /// The deviation of the logarithm of a factor on each person's noise: some are harder than others.
    pub unevenness: f64,
}

/// How one rate fared, as shares of the experiments in which the data supported it.
#[derive(Debug, Clone, Copy)]
pub struct Finding {
    pub rate: Rate,
    /// The mean over all experiments, which the intervals should cover.
    pub truth: f64,
    pub coverage: f64,
    /// How often the interval of the difference between two equally good views leaves out zero.
    pub false_verdicts: f64,
    /// The intervals' mean width, over that of the middle 95% of a normal law with the rate's real deviation.
    pub relative_width: f64,
}

impl World {
    /// One view of new people: a row for each entry of each list of subjects.
    fn photograph(&self, lists: [&[usize]; 2], random: &mut Pcg64Mcg) -> [Array2<f64>; 2] {
        let people = self.enrolled + self.strangers;
        let mut normal = |shape| Array2::<f64>::from_shape_simple_fn(shape, || random.sample(StandardNormal));
        let centres = normal((people, self.features));
        let noise = (normal((people, 1)) * self.unevenness).exp() * self.noise;
        lists.map(|subjects| {
            normal((subjects.len(), self.features)) * noise.select(Axis(0), subjects)
                + centres.select(Axis(0), subjects)
        })
    }

    /// One experiment on new people.
    pub fn run(&self, random: &mut Pcg64Mcg) -> perifuse::Result<Summary> {
        let subjects_of = |people: usize| Vec::from_iter((0..people * SHOTS).map(|row| row / SHOTS));
        let (known_subjects, probe_subjects) =
            (subjects_of(self.enrolled), subjects_of(self.enrolled + self.strangers));
        let (mut known, mut probes, mut views) = (Inputs::default(), Inputs::default(), Vec::new());
        for name in ["first", "second"].into_iter().take(if self.method == Method::Concat { 1 } else { 2 }) {
            let [of_known, of_probes] = self.photograph([&known_subjects, &probe_subjects], random);
            known.add_features(name, Features::new(of_known)?)?;
            probes.add_features(name, Features::new(of_probes)?)?;
            views.push(View { pca: None, ..View::of_features(name) });
        }
        let recognizer = Recognizer::fit(&Recipe::new(views, self.method), &known, &known_subjects)?;
        let gallery = recognizer.enrol(&known, &known_subjects)?;
        let mut tally = Tally::default();
        gallery.search(
            &recognizer.templates(&probes)?,
            |_, _| true,
            |probe, found| tally.add(probe_subjects[probe], found),
        )?;
        let mut summary = tally.finish(&[0.01, 0.001], gallery.theta_with_spread()?)?.summary;
        // On one view, theta itself would reject nearly every probe. Scaled to where it rejects some, it matters most.
        if let Some(theta) = summary.theta.as_mut().filter(|_| self.method == Method::Concat) {
            let factor = (2.0 - 4.0 / (self.features as f32).sqrt()).max(1.0);
            (theta.value, theta.spread) = (factor * theta.value, factor * theta.spread);
        }
        Ok(summary)
    }

    /// Repeats the experiment on two equally good views. Rates that the data cannot support are left out.
    pub fn study(&self, repeats: u64) -> perifuse::Result<Vec<Finding>> {
        let resamples = Resamples::new(self.enrolled + self.strangers);
        let two_views = |seed| {
            let mut random = Pcg64Mcg::seed_from_u64(seed);
            Ok([self.run(&mut random)?, self.run(&mut random)?])
        };
        let experiments: Vec<_> = (0..repeats).into_par_iter().map(two_views).collect::<perifuse::Result<_>>()?;
        let supported = RATES.into_iter().filter(|&rate| experiments[0][0].value(rate).is_ok());
        supported.map(|rate| judge(rate, &experiments, &resamples)).collect()
    }
}

fn judge(rate: Rate, experiments: &[[Summary; 2]], resamples: &Resamples) -> perifuse::Result<Finding> {
    let estimate = |[a, b]: &[Summary; 2]| Ok([a.estimate(rate, resamples)?, b.estimate(rate, resamples)?]);
    let estimates: Vec<[Estimate; 2]> = experiments.par_iter().map(estimate).collect::<perifuse::Result<_>>()?;
    let intervals = Vec::from_iter(estimates.iter().flatten().map(Estimate::interval));
    let values = Array1::from_iter(intervals.iter().map(|interval| interval.value));
    let truth = values.sum() / values.len() as f64;
    let covering = intervals.iter().filter(|interval| (interval.low..=interval.high).contains(&truth)).count();
    let width = intervals.iter().map(|interval| interval.high - interval.low).sum::<f64>() / intervals.len() as f64;
    let mut verdicts = 0;
    for [a, b] in &estimates {
        let difference = a.minus(b, [0.025; 2])?;
        verdicts += usize::from(difference.low > 0.0 || difference.high < 0.0);
    }
    Ok(Finding {
        rate,
        truth,
        coverage: covering as f64 / intervals.len() as f64,
        false_verdicts: verdicts as f64 / estimates.len() as f64,
        relative_width: width / (2.0 * 1.96 * values.std(1.0)),
    })
}
