//! From a list of subjects to a verdict, with the library alone.

use perifuse::fusion::Method;
use perifuse::metrics::{Contest, Judgement, Rate, Resamples, Side, Summary, Tally, Verdict};
use perifuse::pipeline::KnownSamples;
use perifuse::protocol::{Caveat, Filter, Order, Problem, Protocol, Roster, Set};

use crate::{cache_of, normal, recipe_of, seeded};

/// Four subjects with four samples each, of which two show each instant.
fn roster() -> Roster {
    let mut roster =
        Roster { columns: vec!["instant".into()], instant: Some(0), ..Roster::of_subjects((0..16).map(|row| row / 4)) };
    roster.entries.iter_mut().zip(0..).for_each(|(entry, row)| entry.metadata = vec![(row % 4 / 2).to_string()]);
    roster
}

#[test]
fn a_protocol_divides_subjects_and_finds_leaks() {
    let plain = Protocol { train: 2, ..Protocol::default() };
    let split = Protocol { unseen: true, enrol: Some(1), strangers: 1, ..plain.clone() }.split(&roster()).unwrap();
    assert_eq!(
        [split.training, split.gallery, split.probes],
        [vec![0, 1, 2, 3, 8, 9, 10, 11], vec![4], vec![6, 7, 14, 15]]
    );
    assert_eq!(split.caveats, []);

    let leaking = Protocol { order: Order::Alternate, ..plain.clone() }.split(&roster()).unwrap();
    assert_eq!((leaking.leaked, leaking.caveats), (leaking.probes, vec![Caveat::LeakIntoGallery]));
    let nobody = Protocol { probe_filter: Filter::parse("Instant=0").unwrap(), ..plain };
    assert_eq!(nobody.split(&roster()).unwrap_err(), Problem::EmptySet(Set::Probes).into());
    assert_eq!(Protocol::default().split(&roster()).unwrap_err().0.len(), 4);
}

#[test]
fn a_clearly_better_view_gets_its_verdict_on_rates_and_on_errors() {
    let roster = Roster::of_subjects((0..240).map(|row| row / 6));
    let (labels, split) = (roster.labels(), Protocol { train: 3, ..Protocol::default() }.split(&roster).unwrap());
    let run = |noise: f64| -> Summary {
        let mut random = seeded(0);
        let values =
            normal(&mut random, (40, 10)).select(ndarray::Axis(0), &labels) + normal(&mut random, (240, 10)) * noise;
        let cache = cache_of(&[&values]);
        let known = KnownSamples {
            cache: &cache,
            subjects: &labels,
            training: &split.training,
            gallery: &split.gallery,
            copies: &[],
        };
        let (recognizer, gallery) = known.enrol(&recipe_of(1, Method::Concat, None)).unwrap();
        let mut tally = Tally::default();
        for (candidates, &probe) in
            recognizer.identify(&gallery, cache.select(&split.probes)).unwrap().iter().zip(&split.probes)
        {
            tally.add(labels[probe], candidates).unwrap();
        }
        tally.finish(&[], None).unwrap().summary
    };
    for rate in [Rate::Rank(1), Rate::Eer] {
        let [sharp, noisy] = [0.4, 1.2].map(|noise| Side::new(&[&run(noise)], rate, &Resamples::new(40)).unwrap());
        let verdict = |better, worse| Judgement::new(&[Contest { better, worse }]).unwrap().overall.verdict;
        let verdicts = [verdict(&sharp, &noisy), verdict(&noisy, &sharp), verdict(&noisy, &noisy)];
        assert_eq!(verdicts, [Verdict::Supported, Verdict::Contradicted, Verdict::Identical]);
    }
}
