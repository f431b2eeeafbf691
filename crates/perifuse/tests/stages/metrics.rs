use perifuse::Error;
use perifuse::matching::{Candidate, Theta};
use perifuse::metrics::{Evaluation, Rate, ScoreSet, Tally, Verification};
use rand::RngExt;

use crate::seeded;

fn set(distances: &[f32]) -> ScoreSet {
    ScoreSet::new(distances.iter().copied()).unwrap()
}

fn verification(genuine: &[f32], impostor: &[f32]) -> Verification {
    Verification::new(set(genuine), set(impostor)).unwrap()
}

/// The distance of a probe to each subject in turn.
pub fn candidates(distances: &[f32]) -> Vec<Candidate> {
    distances.iter().enumerate().map(|(subject, &distance)| Candidate { subject, image: subject, distance }).collect()
}

#[test]
fn eer_handles_separation_and_ties() {
    assert_eq!(verification(&[1.0, 2.0], &[3.0, 4.0]).eer(), 0.0);
    assert_eq!(verification(&[3.0, 4.0], &[1.0, 2.0]).eer(), 1.0);
    assert_eq!(verification(&[1.0; 3], &[1.0; 5]).eer(), 0.5);
    assert_eq!(Verification::new(ScoreSet::default(), set(&[1.0])), None);
}

#[test]
fn error_rates_equal_a_search_over_every_threshold() {
    for seed in 0..200 {
        let mut random = seeded(seed);
        // Powers of two keep the rates exact, so that ties between thresholds are ties here too.
        let genuine: Vec<f32> = (0..8).map(|_| random.random_range(0..9) as f32).collect();
        let impostor: Vec<f32> = (0..32).map(|_| random.random_range(3..14) as f32).collect();
        let share = |scores: &[f32], limit: i32| {
            scores.iter().filter(|&&d| d <= limit as f32).count() as f64 / scores.len() as f64
        };
        let rates: Vec<_> = (-1..14).map(|limit| (share(&impostor, limit), 1.0 - share(&genuine, limit))).collect();
        let closest = rates.iter().min_by(|a, b| (a.0 - a.1).abs().total_cmp(&(b.0 - b.1).abs())).unwrap();
        let measured = verification(&genuine, &impostor);
        assert_eq!(measured.eer(), (closest.0 + closest.1) / 2.0);
        let threshold = measured.scores()[1].threshold_for(0.3).unwrap();
        assert_eq!(measured.rates(threshold).false_match, rates.iter().rfind(|rates| rates.0 <= 0.3).unwrap().0);
    }
}

#[test]
fn a_tally_ranks_subjects_and_sets_strangers_apart() {
    let mut tally = Tally::default();
    [0, 1, 2, 9].into_iter().for_each(|subject| tally.add(subject, &candidates(&[2.0, 1.0, 2.0])).unwrap());
    let Evaluation { summary, verification } = tally.finish(&[], None).unwrap();
    let ranks = summary.outcomes.iter().map(|outcome| (outcome.own.map(|own| own.rank), outcome.ties_won));
    assert_eq!(Vec::from_iter(ranks), [(Some(2), 1), (Some(1), 0), (Some(3), 0), (None, 0)]);
    assert_eq!(Vec::from_iter(summary.outcomes.iter().map(|outcome| outcome.rivals.len())), [1, 0, 2, 0]);
    assert_eq!(verification.unwrap().scores().map(ScoreSet::count), [3, 9]);
}

/// Four probes of the three enrolled subjects, and four strangers. All distances move by `shift`.
///
/// The genuine distances are 1, 4, 9 and 6, at ranks 1, 2, 3 and 1. The 20 impostor distances are
/// 2, 3, 5, 7, 8 and then 10 to 24. The strangers come as near as 2, 7, 10 and 22.
fn worked_example(shift: f32) -> Evaluation {
    let searches = [
        (0, [1.0, 11.0, 12.0]),
        (1, [3.0, 4.0, 13.0]),
        (2, [5.0, 8.0, 9.0]),
        (0, [6.0, 14.0, 15.0]),
        (3, [16.0, 2.0, 17.0]),
        (4, [18.0, 19.0, 7.0]),
        (5, [10.0, 20.0, 21.0]),
        (6, [22.0, 23.0, 24.0]),
    ];
    let mut tally = Tally::default();
    for (subject, distances) in searches {
        tally.add(subject, &candidates(&distances.map(|distance| distance + shift))).unwrap();
    }
    tally.finish(&[0.01, 0.1, 0.15, 0.2, 0.3], Some(Theta { value: 6.0 + shift, subject: 0, spread: 0.0 })).unwrap()
}

#[test]
fn every_rate_has_its_worked_value_with_distances_of_either_sign() {
    for shift in [0.0, -5.0, -100.0] {
        let summary = worked_example(shift).summary;
        for (rate, expected) in [
            (Rate::Rank(1), 0.5),
            (Rate::Rank(2), 0.75),
            (Rate::Rank(3), 1.0),
            // The second hit is at theta, and not under it.
            (Rate::Rank1Theta, 0.25),
            // The thresholds are just under 2, then 3, 5, 7 and 10.
            (Rate::Fnmr(0.01), 0.75),
            (Rate::Fnmr(0.1), 0.75),
            (Rate::Fnmr(0.15), 0.5),
            (Rate::Fnmr(0.2), 0.25),
            (Rate::Fnmr(0.3), 0.0),
            // The thresholds are 2, 7 and 10. The probe at 4 is accepted by two of them, but is at rank 2.
            (Rate::Dir(0.25), 0.25),
            (Rate::Dir(0.5), 0.5),
            (Rate::Dir(0.75), 0.5),
            // At 8, five of 20 impostors are accepted, and one of four genuine distances is not.
            (Rate::Eer, 0.25),
        ] {
            assert_eq!(summary.observed(rate), Ok(expected), "{rate:?} with a shift of {shift}");
        }
    }
}

#[test]
fn the_curves_have_their_worked_points() {
    let summary = worked_example(0.0).summary;
    assert_eq!([1.0, 2.0, 3.0].map(|rank| summary.cmc().unwrap().at(rank)), [0.5, 0.75, 1.0]);
    // The genuine distances are accepted after 0, 2, 3 and 5 of the 20 impostors.
    let false_match_rates = [0.0, 0.05, 0.1, 0.15, 0.2, 0.25];
    assert_eq!(false_match_rates.map(|rate| summary.roc().unwrap().at(rate)), [0.25, 0.25, 0.5, 0.75, 0.75, 1.0]);
}

#[test]
fn a_rate_that_the_data_cannot_support_is_withheld() {
    let summary = worked_example(0.0).summary;
    assert_eq!(summary.value(Rate::Dir(0.25)), Ok(0.25));
    assert_eq!(summary.value(Rate::Dir(0.01)), Err(Error::TooFew { what: "strangers", found: 4, needed: 25 }));
    assert_eq!(summary.value(Rate::Dir(0.1)), Err(Error::TooFew { what: "probes of strangers", found: 4, needed: 10 }));
    assert_eq!(summary.value(Rate::Fnmr(0.1)), Ok(0.75));
    assert_eq!(
        summary.value(Rate::Fnmr(0.01)),
        Err(Error::TooFew { what: "impostor comparisons", found: 20, needed: 100 })
    );
}

#[test]
fn negative_scores_keep_their_order_and_nan_is_refused() {
    let scores = set(&[3.0, -1.0, -0.0, -2.5, 0.0]);
    assert_eq!([0, 1, 2, 3, 4].map(|index| scores.nth(index).unwrap()), [-2.5, -1.0, 0.0, 0.0, 3.0]);
    assert_eq!(verification(&[-0.9, -0.8], &[-0.2, -0.1]).eer(), 0.0);
    assert_eq!(ScoreSet::new([1.0, f32::NAN]), Err(Error::NotFinite { row: 2, column: 1 }));
    assert!(Tally::default().add(0, &candidates(&[1.0, f32::NAN])).is_err());
}
