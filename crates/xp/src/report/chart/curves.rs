//! Charts of one curve per cell: CMC, ROC, DET and score distributions.

use anyhow::Result;
use itertools::Itertools;
use perifuse::metrics::{Distribution, StepCurve};

use super::figure::{Axis, Mark, Panel, Point, Scale};
use super::style::Style;
use super::{Draft, Line, Place};
use crate::limits::PANELS;
use crate::report::measures::Measured;
use crate::report::results::Results;
use crate::spec::outputs::ChartKind;

/// Points along a curve, however many probes there are.
const POINTS: usize = 120;

/// Something from each run of one cell.
struct Gathered<T> {
    place: Place,
    runs: Vec<T>,
}

/// Leaves out the cells in which some run has nothing to `take`.
fn gather<T: Send>(
    draft: &mut Draft,
    results: &Results,
    take: impl Fn(&Measured) -> Option<T> + Sync,
) -> Result<Vec<Gathered<T>>> {
    let cells = draft.grid.map_cells(results, |cell, runs| {
        let runs = runs.iter().map(&take).collect::<Option<Vec<_>>>().filter(|runs| !runs.is_empty())?;
        Some(Gathered { place: Place { panel: cell.at[0], series: cell.at[1] }, runs })
    })?;
    let found = cells.into_iter().flatten().collect_vec();
    if found.len() < draft.grid.cells.len() {
        draft.figure.notes.push("Runs that failed or have nothing to compare are not shown.".into());
    }
    Ok(found)
}

/// The mean of some runs' curves at `x`, in percent.
fn reached(runs: &[StepCurve], x: f64) -> f64 {
    100.0 * runs.iter().map(|curve| curve.at(x)).sum::<f64>() / runs.len() as f64
}

/// The mean true match rate of some runs' ROC curves at a false-match rate, both in percent.
fn true_matches(runs: &[StepCurve], false_match_rate: f64) -> f64 {
    reached(runs, false_match_rate / 100.0)
}

pub(super) fn cmc(draft: &mut Draft, results: &Results) -> Result<()> {
    let cells = gather(draft, results, |run| run.summary().cmc().ok())?;
    let ranks = cells.iter().flat_map(|cell| &cell.runs).flat_map(StepCurve::steps);
    let worst = ranks.fold(5.0, |worst: f64, &rank| worst.max(rank));
    let last = draft.chart.axes[0].limits.map_or(worst.min(20.0), |[_, high]| high.clamp(1.0, 1e9)).ceil() as usize;
    let ranks = (1..last).step_by(last.div_ceil(POINTS)).chain([last]).map(|rank| rank as f64).collect_vec();
    let ticks = if last <= 10 {
        ranks.clone()
    } else {
        [1.0].into_iter().chain((5..=last).step_by(5).take(20).map(|rank| rank as f64)).collect()
    };
    draft.set_axes(Axis { ticks, ..Axis::linear("Rank") }, Axis::percent("Identification rate (%)"));
    draft.add_lines(
        cells
            .into_iter()
            .map(|Gathered { place, runs }| Line {
                place,
                points: ranks.iter().map(|&rank| (rank, reached(&runs, rank))).collect(),
            })
            .collect(),
        |_, x| x,
    );
    Ok(())
}

/// One run's ROC curve.
struct Roc {
    curve: StepCurve,
    /// The false-match rate, in percent, that a single false match gives.
    finest_rate: f64,
}

impl Roc {
    fn of(run: &Measured) -> Option<Self> {
        let finest_rate = 100.0 / run.record.impostors.as_ref()?.count as f64;
        Some(Self { curve: run.summary().roc().ok()?, finest_rate })
    }
}

/// ROC or DET.
pub(super) fn trade_off(draft: &mut Draft, results: &Results) -> Result<()> {
    let cells = gather(draft, results, Roc::of)?;
    let runs = || cells.iter().flat_map(|cell| &cell.runs);
    let finest = runs().map(|run| run.finest_rate).fold(1.0, f64::min).max(1e-3);
    let is_det = draft.chart.kind == ChartKind::Det;
    let across = Axis {
        scale: if is_det { Scale::Probit } else { Scale::Log },
        limits: Some([finest, if is_det { 50.0 } else { 100.0 }]),
        ..Axis::percent("False match rate (%)")
    };
    let one_probe = runs().map(|run| 100.0 / run.curve.steps().len() as f64).fold(2.0, f64::min);
    let missed = runs().map(|run| 100.0 - true_matches(std::slice::from_ref(&run.curve), finest)).fold(20.0, f64::max);
    let down = match is_det {
        true => Axis {
            scale: Scale::Probit,
            limits: Some([one_probe / 2.0, (missed + 3.0).min(99.5)]),
            ..Axis::percent("False non-match rate (%)")
        },
        false => Axis::percent("True match rate (%)"),
    };
    draft.set_axes(across, down);

    let [low, high] = draft.figure.x.limits.unwrap_or([finest, 100.0]);
    let names = draft.names(1, true);
    let mut lines = Vec::new();
    for Gathered { place, runs } in cells {
        // A run says nothing about rates under one false match.
        let start = runs.iter().map(|run| run.finest_rate).fold(low, f64::max);
        let curves = runs.into_iter().map(|run| run.curve).collect_vec();
        let rates = (0..=POINTS).map(|step| start * (high / start).powf(step as f64 / POINTS as f64));
        let height = |rate| {
            let matched = true_matches(&curves, rate);
            if is_det { (100.0 - matched).max(0.0) } else { matched }
        };
        lines.push(Line { place, points: rates.map(|rate| (rate, height(rate))).collect() });
        if is_det && true_matches(&curves, start) >= 100.0 {
            let name = [&draft.figure.panels[place.panel].title, &names[place.series]]
                .into_iter()
                .filter(|name| !name.is_empty())
                .join(", ");
            draft.figure.notes.push(format!(
                "{} has no false non-match in this range, and so no curve.",
                if name.is_empty() { "The run" } else { &name }
            ));
        }
    }
    draft.add_lines(lines, |_, x| x);
    Ok(())
}

/// The outline of the mean of some histograms, on equal bins across all their spans.
fn outline(histograms: &[&Distribution]) -> Vec<Point> {
    let ends = histograms.iter().flat_map(|histogram| histogram.span).map(f64::from);
    let (low, high) = ends.minmax().into_option().unwrap_or_default();
    let bins = histograms[0].counts.len();
    let edges = (0..=bins).map(|edge| low + (high - low).max(1e-6) * edge as f64 / bins as f64);
    let steps = edges.tuple_windows().flat_map(|(left, right)| {
        let share = 100.0
            * histograms
                .iter()
                .map(|histogram| histogram.share_below(right) - histogram.share_below(left))
                .sum::<f64>()
            / histograms.len() as f64;
        [(left, share), (right, share)]
    });
    [(low, 0.0)].into_iter().chain(steps).chain([(high, 0.0)]).collect()
}

pub(super) fn distributions(draft: &mut Draft, results: &Results) -> Result<()> {
    let histograms = |run: &Measured| {
        let impostor = run.record.impostors.as_ref()?.distribution()?;
        Some([impostor.in_same_bins(run.mated().map(|probe| probe.own_distance)), impostor])
    };
    let (mut names, mut cells) = (draft.names(1, true), gather(draft, results, histograms)?);
    // More pairs of outlines than this cannot be told apart, so each gets a panel.
    if names.len() > 3 && cells.len() <= PANELS {
        let title = |Place { panel, series }| {
            [&draft.figure.panels[panel].title, &names[series]].into_iter().filter(|name| !name.is_empty()).join(", ")
        };
        draft.figure.panels = cells.iter().map(|cell| Panel::new(title(cell.place), Vec::new())).collect();
        cells.iter_mut().enumerate().for_each(|(panel, cell)| cell.place = Place { panel, series: 0 });
        names.truncate(1);
    }
    let style = |series: usize, side: usize| match names.len() {
        1 => Style { marker: None, ..Style::series(side) },
        _ => Style { dash: Style::series(side).dash, ..Style::series(series) },
    };
    for Gathered { place: Place { panel, series }, runs } in cells {
        let line =
            |side: usize| Mark::Line(outline(&runs.iter().map(|run| &run[side]).collect_vec()), style(series, side));
        draft.figure.panels[panel].marks.extend([0, 1].map(line));
    }
    // Distances from different methods have different units.
    draft.set_axes(
        Axis { shared: false, ..Axis::linear("Distance") },
        Axis { shared: false, ..Axis::percent("Share of comparisons (%)") },
    );
    let side = |(side, name): (usize, &str)| {
        (
            name.to_owned(),
            if names.len() == 1 {
                style(0, side)
            } else {
                Style { colour: super::style::GREY, marker: None, ..style(0, side) }
            },
        )
    };
    draft.figure.legend.extend(["genuine", "impostor"].into_iter().enumerate().map(side));
    draft.figure.legend.extend(
        names.iter().enumerate().filter(|_| names.len() > 1).map(|(series, name)| (name.clone(), style(series, 0))),
    );
    Ok(())
}
