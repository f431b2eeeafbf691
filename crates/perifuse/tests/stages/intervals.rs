use perifuse::fusion::Method;
use perifuse::metrics::{Estimate, Rate, Resamples, Summary, Tally};

use crate::metrics::candidates;
use crate::seeded;
use crate::simulation::{Finding, RATES, World};

/// A few of the benchmark's worlds: the smallest, one in which people are confused in pairs, and
/// one in which a few gallery images draw everyone.
#[test]
fn every_rate_is_covered_and_equal_systems_rarely_get_a_verdict() {
    let worlds = [
        World { method: Method::Concat, enrolled: 20, strangers: 10, features: 32, noise: 1.3, unevenness: 0.1 },
        World { method: Method::Concat, enrolled: 50, strangers: 25, features: 4, noise: 0.4, unevenness: 0.0 },
        World { method: Method::Concat, enrolled: 50, strangers: 25, features: 256, noise: 2.0, unevenness: 0.0 },
    ];
    let findings = worlds.map(|world| world.study(400).unwrap()).concat();
    assert!(RATES.iter().all(|&rate| findings.iter().any(|finding| finding.rate == rate)));
    for finding @ Finding { rate, truth, coverage, false_verdicts, relative_width } in &findings {
        assert!(*coverage >= 0.925 && *false_verdicts <= 0.075, "{finding:?}");
        // Covering the truth is easy for an interval that says nothing. Those near 0 and 1 are wide on purpose.
        assert!(*relative_width < 2.6 || !(0.1..0.9).contains(truth), "{rate:?} is too wide: {finding:?}");
    }
}

#[test]
fn a_clearly_better_system_gets_its_verdict_on_every_rate() {
    let resamples = Resamples::new(138);
    let world =
        |noise| World { method: Method::Concat, enrolled: 100, strangers: 38, features: 32, noise, unevenness: 0.0 };
    let [good, bad] = [0.5, 1.5].map(|noise| world(noise).run(&mut seeded(1)).unwrap());
    for rate in RATES.into_iter().filter(|&rate| rate != Rate::Rank1Theta) {
        let [good, bad] = [&good, &bad].map(|summary| summary.estimate(rate, &resamples).unwrap());
        let difference = good.minus(&bad, [0.025; 2]).unwrap();
        let is_error_rate = matches!(rate, Rate::Eer | Rate::Fnmr(_));
        assert!(if is_error_rate { difference.high < 0.0 } else { difference.low > 0.0 }, "{rate:?}: {difference:?}");
    }
}

/// Five probes of each subject. Those of the first few are all taken for two other people.
fn failing(subjects: usize, failing: usize) -> Summary {
    let mut tally = Tally::default();
    for subject in (0..5 * subjects).map(|probe| probe / 5) {
        let mut distances = vec![2.0; subjects];
        distances[subject] = 1.0;
        if subject < failing {
            (distances[subject + 1], distances[subject + 2]) = (0.5, 0.5);
        }
        tally.add(subject, &candidates(&distances)).unwrap();
    }
    tally.finish(&[], None).unwrap().summary
}

#[test]
fn a_perfect_run_has_a_lower_bound_and_a_few_subjects_decide_nothing() {
    let estimate = |count| failing(50, count).estimate(Rate::Rank(1), &Resamples::new(50)).unwrap();
    let perfect = estimate(0).interval();
    assert!(perfect.high == 1.0 && (0.94..0.96).contains(&perfect.low), "{perfect:?}");
    assert!(estimate(0).minus(&estimate(5), [0.025; 2]).unwrap().low <= 0.0);
    assert!(estimate(0).minus(&estimate(10), [0.025; 2]).unwrap().low > 0.0);
}

#[test]
fn where_the_eer_threshold_falls_is_no_evidence_of_a_difference() {
    let estimate = |eer, scale: u64| {
        let mut summary = failing(50, 0);
        for (probe, outcome) in (0..).zip(&mut summary.outcomes) {
            outcome.own.as_mut().unwrap().placement = if probe % 125 == 0 { 5_000_000 } else { scale * probe };
        }
        let impostors = summary.impostors.as_mut().unwrap();
        (impostors.count, impostors.eer) = (10_000_000, eer);
        summary.estimate(Rate::Eer, &Resamples::new(50)).unwrap()
    };
    let difference = estimate(0.008, 1).minus(&estimate(0.006, 2), [0.025; 2]).unwrap();
    assert!(difference.low <= 0.0 && difference.high >= 0.002, "{difference:?}");
}

#[test]
fn estimates_are_combined_only_if_they_are_of_one_rate_on_the_same_subjects() {
    let estimate = |subjects, count, rate| failing(subjects, count).estimate(rate, &Resamples::new(subjects)).unwrap();
    let (first, second) = (estimate(20, 2, Rate::Rank(1)), estimate(20, 6, Rate::Rank(1)));
    assert!((Estimate::mean(&[first.clone(), second]).unwrap().interval().value - 0.8).abs() < 1e-12);
    for other in [estimate(30, 2, Rate::Rank(1)), estimate(20, 2, Rate::Rank(2))] {
        assert!(first.minus(&other, [0.025; 2]).is_err());
        assert!(Estimate::mean(&[first.clone(), other]).is_err());
    }
    assert!(Estimate::mean(&[]).is_err());
    assert!(failing(20, 2).estimate(Rate::Rank(1), &Resamples::new(19)).is_err());
}
