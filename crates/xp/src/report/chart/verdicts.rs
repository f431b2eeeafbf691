//! The claims of a spec, each with its margin and interval.

use perifuse::metrics::Verdict;

use super::figure::{Axis, Figure, Mark, Panel};
use super::style::{GREY, Style};
use crate::report::claims::Judged;
use crate::report::table::INTERVAL_NOTE;
use crate::spec::outputs::Chart;

fn style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Supported => Style::series(0).published(),
        Verdict::Contradicted => Style::series(1).published(),
        Verdict::Identical => Style::series(2).without_line(),
        Verdict::Undecided => Style::series(3).without_line(),
    }
}

pub(super) fn draw(mut figure: Figure, chart: &Chart, judged: &[Judged]) -> Figure {
    let mut marks = vec![Mark::Line(vec![(0.0, -0.5), (0.0, judged.len() as f64 - 0.5)], Style::rule(GREY))];
    for (row, Judged { outcome, .. }) in judged.iter().enumerate() {
        let Some(outcome) = outcome else { continue };
        let (y, margin, style) = (row as f64, outcome.overall.margin, style(outcome.overall.verdict));
        marks.extend([
            Mark::Whisker([(margin.low, y), (margin.high, y)], style.colour),
            Mark::Line(vec![(margin.value, y)], style),
        ]);
    }
    let occurs = |verdict: &Verdict| {
        judged.iter().flat_map(|own| &own.outcome).any(|outcome| outcome.overall.verdict == *verdict)
    };
    figure.notes.extend(["A margin is positive where the claim is right.", INTERVAL_NOTE].map(String::from));
    Figure {
        x: Axis::linear("Margin (points)").set(chart.axes[0]),
        y: Axis::names("", judged.iter().map(|own| own.claim.text.into()).collect()).set(chart.axes[1]),
        panels: vec![Panel::new(String::new(), marks)],
        legend: Verdict::ALL.into_iter().filter(occurs).map(|verdict| (verdict.to_string(), style(verdict))).collect(),
        ..figure
    }
}
