//! Thresholds that are carried over.

use ndarray::Array2;
use perifuse::matching::Candidate;
use perifuse::metrics::{Criterion, Rate, Resamples, ScoreSet, Summary, Tally, Verification};

use crate::{normal, seeded};

#[test]
fn thresholds_lie_where_their_criteria_say() {
    let set = |distances: &[f32]| ScoreSet::new(distances.iter().copied()).unwrap();
    let overlapping = Verification::new(set(&[1.0, 2.0, 3.0, 7.0]), set(&[4.0, 6.0, 8.0, 9.0])).unwrap();
    let criteria = [Criterion::EqualError, Criterion::Accuracy, Criterion::FalseMatchRate(0.5)];
    assert_eq!(criteria.map(|criterion| overlapping.threshold(criterion)), [5.0, 3.5, 6.0]);
    let apart = Verification::new(set(&[1.0, 2.0]), set(&[10.0, Candidate::FAILED])).unwrap();
    assert_eq!(apart.threshold(Criterion::EqualError), 6.0);
}

/// Synthetic subjects, each a point with a noise level of its own, and five probes each.
fn decided(subjects: usize, seed: u64) -> Summary {
    let mut random = seeded(seed);
    let (people, levels) =
        (normal(&mut random, (subjects, 6)), normal(&mut random, (subjects, 1)).mapv(|x| 0.5 * (0.3 * x).exp()));
    let mut tally = Tally::default();
    tally.decide_at(1.7);
    for subject in (0..subjects).flat_map(|subject| [subject; 5]) {
        let offsets: Array2<f64> = normal(&mut random, (1, 6)) * levels[[subject, 0]] + people.row(subject) - &people;
        let candidate = |(other, offset): (usize, ndarray::ArrayView1<f64>)| Candidate {
            subject: other,
            image: other,
            distance: offset.dot(&offset).sqrt() as f32,
        };
        tally.add(subject, &Vec::from_iter(offsets.rows().into_iter().enumerate().map(candidate))).unwrap();
    }
    tally.finish(&[], None).unwrap().summary
}

#[test]
fn intervals_at_a_fixed_threshold_cover_the_truth_and_are_not_much_too_wide() {
    let (samples, resamples) = (Vec::from_iter((0..300).map(|seed| decided(40, seed))), Resamples::new(40));
    for rate in [Rate::FalseMatch, Rate::FalseNonMatch, Rate::HalfTotalError] {
        let intervals =
            Vec::from_iter(samples.iter().map(|sample| sample.estimate(rate, &resamples).unwrap().interval()));
        let values = ndarray::Array1::from_iter(intervals.iter().map(|interval| interval.value));
        let truth = values.mean().unwrap();
        let covered = intervals.iter().filter(|interval| (interval.low..=interval.high).contains(&truth)).count();
        let width = intervals.iter().map(|interval| interval.high - interval.low).sum::<f64>() / 300.0;
        assert!(covered >= 276 && width < 2.0 * 3.92 * values.std(1.0), "{rate:?}: {covered} of 300, {width} wide");
    }
}
