use perifuse::matching::Candidate;
use perifuse::metrics::{Estimate, Resamples, ScoreSet, Tally, Trials, Verification};
use rand::Rng;
use rand_distr::{Beta, StandardNormal};

use crate::seeded;

fn verification(genuine: &[f32], impostor: &[f32]) -> Verification {
    Verification::new(genuine.iter().copied().collect(), impostor.iter().copied().collect()).unwrap()
}

#[test]
fn eer_handles_separation_and_ties() {
    assert_eq!(verification(&[1.0, 2.0], &[3.0, 4.0]).eer(), 0.0);
    assert_eq!(verification(&[3.0, 4.0], &[1.0, 2.0]).eer(), 1.0);
    assert_eq!(verification(&[1.0; 3], &[1.0; 5]).eer(), 0.5);
    assert_eq!(Verification::new(ScoreSet::default(), [1.0].into_iter().collect()), None);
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
    let candidates =
        [(0, 2.0), (1, 1.0), (2, 2.0)].map(|(subject, distance)| Candidate { subject, image: subject, distance });
    let mut tally = Tally::default();
    [0, 1, 2, 9].into_iter().for_each(|subject| tally.add(subject, &candidates).unwrap());
    let evaluation = tally.finish();
    let ranks: Vec<_> =
        evaluation.outcomes.iter().map(|outcome| (outcome.own.map(|own| own.0), outcome.ties_won)).collect();
    assert_eq!(ranks, [(Some(2), 1), (Some(1), 0), (Some(3), 0), (None, 0)]);
    assert_eq!(evaluation.verification.unwrap().scores().map(ScoreSet::count), [3, 9]);
}

const SUBJECTS: usize = 50;
const SIMULATIONS: u64 = 2000;

/// The share of simulated experiments whose interval holds the truth.
fn coverage(mut covers: impl FnMut(&mut rand_pcg::Pcg64Mcg, &Resamples) -> bool) -> f64 {
    let resamples = Resamples::new(SUBJECTS);
    (0..SIMULATIONS).filter(|&seed| covers(&mut seeded(seed), &resamples)).count() as f64 / SIMULATIONS as f64
}

/// Five probes of each subject, who each have a rate of their own.
fn hits(random: &mut impl Rng, rates: &[f64], resamples: &Resamples) -> Estimate {
    let trials = (0..5 * SUBJECTS).map(|probe| (probe / 5, random.random_bool(rates[probe / 5]))).collect();
    Estimate::new(&Trials::Hits(trials), resamples).unwrap()
}

fn subject_rates(random: &mut impl Rng, mean: f64) -> Vec<f64> {
    (0..SUBJECTS).map(|_| random.sample(Beta::new(2.0 * mean, 2.0 * (1.0 - mean)).unwrap())).collect()
}

#[test]
fn rate_intervals_cover_the_truth_when_probes_cluster_by_subject() {
    for (truth, at_most) in [(0.6, 0.985), (0.9, 0.995), (0.99, 1.0)] {
        let share = coverage(|random, resamples| {
            let rates = subject_rates(random, truth);
            let interval = hits(random, &rates, resamples).interval();
            (interval.low..=interval.high).contains(&truth)
        });
        println!("coverage {share}");
        assert!((0.93..=at_most).contains(&share), "{share} at {truth}");
    }
}

#[test]
fn paired_intervals_cover_the_true_difference() {
    for factor in [1.0, 0.9] {
        let share = coverage(|random, resamples| {
            let rates = subject_rates(random, 0.9);
            let lower: Vec<_> = rates.iter().map(|rate| rate * factor).collect();
            let interval = hits(random, &rates, resamples).minus(&hits(random, &lower, resamples), [0.025; 2]);
            (interval.low..=interval.high).contains(&(0.9 * (1.0 - factor)))
        });
        println!("coverage {share}");
        assert!((0.925..0.985).contains(&share), "{share} at {factor}");
    }
}

#[test]
fn eer_intervals_cover_the_truth() {
    // Two unit normals 2 x 1.645 apart have an equal error rate of 5%.
    let share = coverage(|random, resamples| {
        let mut noise = || random.sample::<f32, _>(StandardNormal) * 0.5f32.sqrt();
        let offsets: Vec<_> = (0..2 * SUBJECTS).map(|_| noise()).collect();
        let genuine: Vec<_> = (0..250).map(|probe| 10.0 + offsets[probe / 5] + noise()).collect();
        let shared = |probe: usize| 0.5 * offsets[SUBJECTS + probe / 5];
        let impostor: Vec<_> = (0..250 * 49).map(|pair| 13.29 + shared(pair / 49) + 1.75f32.sqrt() * noise()).collect();
        let measured = verification(&genuine, &impostor);
        let placements =
            genuine.iter().enumerate().map(|(probe, &d)| (probe / 5, measured.rates(d).false_match)).collect();
        let interval = Estimate::new(&Trials::EqualError(measured.eer(), placements), resamples).unwrap().interval();
        (interval.low..=interval.high).contains(&0.05)
    });
    println!("coverage {share}");
    assert!((0.93..1.0).contains(&share), "{share}");
}

#[test]
fn a_perfect_run_has_a_lower_bound_and_a_few_subjects_decide_nothing() {
    let resamples = Resamples::new(SUBJECTS);
    let failing = |count| {
        Estimate::new(&Trials::Hits((0..250).map(|probe| (probe / 5, probe / 5 >= count)).collect()), &resamples)
            .unwrap()
    };
    let perfect = failing(0).interval();
    assert!(perfect.high == 1.0 && (0.94..0.96).contains(&perfect.low), "{perfect:?}");
    assert!(failing(0).minus(&failing(5), [0.025; 2]).low <= 0.0);
    assert!(failing(0).minus(&failing(10), [0.025; 2]).low > 0.0);
}

#[test]
fn where_the_eer_threshold_falls_is_no_evidence_of_a_difference() {
    let resamples = Resamples::new(SUBJECTS);
    let estimate = |eer, scale: f64| {
        let placements =
            (0..250).map(|probe| (probe / 5, if probe % 125 == 0 { 0.5 } else { scale * probe as f64 })).collect();
        Estimate::new(&Trials::EqualError(eer, placements), &resamples).unwrap()
    };
    let difference = estimate(0.008, 1e-7).minus(&estimate(0.006, 2e-7), [0.025; 2]);
    assert!(difference.low <= 0.0 && difference.high >= 0.002, "{difference:?}");
}
