//! The tables of a spec's claims.

use itertools::Itertools;
use perifuse::metrics::{Ruling, Verdict};

use super::claims::{Comparison, Judged, Outcome, is_ahead};
use super::frame::RunFrame;
use super::sheet::{Cells, Sheet};
use super::table::{INTERVAL_NOTE, decimals};
use crate::spec::plan::Plan;
use crate::text::{fixed, plain, signed};

const RULE: &str = "The margin is in points, and positive where the claim is right; of several pairs of runs, it is the smallest. \
    A claim is supported if the interval is above zero, contradicted if it is below, and identical if every probe fares the same.";

/// The verdict, the margin and its two bounds.
fn cells_of(Ruling { margin, verdict }: &Ruling) -> [String; 4] {
    [verdict.to_string(), plain(margin.value), plain(margin.low), plain(margin.high)]
}

/// `claims`, with a row per claim.
pub fn verdicts(plan: &Plan, judged: &[Judged]) -> Sheet {
    let mut data = Cells::new(["claim", "measure", "verdict", "difference", "low", "high", "pairs", "pairs_ahead"]);
    let mut shown = Cells::new(["claim", "verdict", "measure", "margin", "95% interval", "pairs ahead"]);
    for Judged { claim, outcome } in judged {
        let (text, measure) = (claim.text.to_owned(), claim.measure.to_string());
        let Some(Outcome { overall, comparisons }) = outcome else {
            data.push([text.clone(), measure.clone(), "not measured".into()]);
            shown.push([text, "not measured".into(), measure]);
            continue;
        };
        let (pairs, ahead) = (comparisons.len(), comparisons.iter().filter(|own| is_ahead(&own.ruling)).count());
        let counts = [pairs.to_string(), ahead.to_string()];
        data.push([text.clone(), measure.clone()].into_iter().chain(cells_of(overall)).chain(counts));
        let (margin, digits) = (overall.margin, decimals(claim.measure));
        let interval = format!("{} to {}", fixed(margin.low, digits), fixed(margin.high, digits));
        shown.push([
            text,
            overall.verdict.to_string(),
            measure,
            signed(margin.value, digits),
            interval,
            format!("{ahead} of {pairs}"),
        ]);
    }
    let verdicts = judged.iter().flat_map(|own| &own.outcome).map(|outcome| outcome.overall.verdict).collect_vec();
    let count = |verdict| format!("{} {verdict}", verdicts.iter().filter(|&&own| own == verdict).count());
    let counts = Verdict::ALL.into_iter().filter(|verdict| verdicts.contains(verdict)).map(count).join(", ");
    Sheet {
        name: "claims".into(),
        title: format!("Claims: {counts}").trim_end_matches(": ").into(),
        notes: vec![RULE.into(), INTERVAL_NOTE.into()],
        data,
        shown,
        word_columns: 3,
        synthetic: plan.is_synthetic(),
        ..Sheet::default()
    }
}

/// `comparisons`, with a row per pair of runs.
pub fn comparisons(frame: &RunFrame, judged: &[Judged]) -> Cells {
    let header =
        ["claim", "measure", "better", "worse", "better_value", "worse_value", "verdict", "difference", "low", "high"];
    let mut cells = Cells::new(header);
    let ids = |runs: &[usize]| runs.iter().map(|&run| &frame.run(run).id).join(" ");
    for Judged { claim, outcome } in judged {
        for Comparison { pair, values, ruling } in outcome.iter().flat_map(|outcome| &outcome.comparisons) {
            let words = [claim.text.into(), claim.measure.to_string(), ids(&pair.better), ids(&pair.worse)];
            cells.push(words.into_iter().chain(values.map(plain)).chain(cells_of(ruling)));
        }
    }
    cells
}
