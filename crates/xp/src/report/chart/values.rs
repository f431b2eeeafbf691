//! Charts of one value per cell: lines, bars and heat maps.

use anyhow::Result;
use itertools::Itertools;

use super::figure::{Axis, Mark, Panel, Scale};
use super::style::{BLACK, Style};
use super::{Draft, Line, Place};
use crate::report::grid::Statistic;
use crate::report::results::Results;
use crate::report::table::{INTERVAL_NOTE, decimals};
use crate::spec::select::Facet;
use crate::text::fixed;

/// A cell that has a value.
struct Entry {
    panel: usize,
    series: usize,
    x: usize,
    mean: f64,
    text: String,
    statistic: Statistic,
}

impl Entry {
    fn place(&self) -> Place {
        Place { panel: self.panel, series: self.series }
    }
}

fn entries(draft: &mut Draft, results: &Results, intervals: bool) -> Result<Vec<Entry>> {
    let statistics = draft.grid.statistics(results, draft.published, intervals)?;
    let entry = |(cell, statistic): (&crate::report::grid::Cell, Statistic)| {
        let (mean, [panel, series, x]) = (statistic.mean?, [0, 1, 2].map(|axis| cell.at[axis]));
        Some(Entry { panel, series, x, mean, text: fixed(mean, decimals(cell.measure)), statistic })
    };
    let entries = draft.grid.cells.iter().zip(statistics).filter_map(entry).collect_vec();
    if entries.len() < draft.grid.cells.len() {
        draft
            .figure
            .notes
            .push("Runs that failed, lack the measure or have too little data for it are not shown.".into());
    }
    if entries.iter().any(|entry| entry.statistic.interval.is_some()) {
        draft.figure.notes.push(INTERVAL_NOTE.into());
    }
    Ok(entries)
}

fn value_axis(draft: &Draft) -> Axis {
    let axis = match draft.chart.output.measures[..] {
        [measure] if measure.is_count() => Axis::linear(&measure.title()),
        [measure] => Axis::percent(&measure.title()),
        ref several if several.iter().any(|measure| measure.is_count()) => Axis::linear("Value"),
        _ => Axis::percent("Rate (%)"),
    };
    Axis { shared: !draft.chart.panels.contains(&Facet::Measure), ..axis }
}

fn named_axis(draft: &Draft, axis: usize) -> Axis {
    Axis::names(&draft.grid.axes[axis].title(&draft.chart.output), draft.names(axis, false))
}

pub(super) fn lines(draft: &mut Draft, results: &Results) -> Result<()> {
    let count = draft.grid.axes[1].places.len();
    let entries = entries(draft, results, draft.chart.output.intervals.unwrap_or(count <= 4))?;
    let (mut across, numbers) = (named_axis(draft, 2), draft.grid.axes[2].numbers());
    if let Some(numbers) = &numbers {
        let geometric = numbers.len() > 2
            && numbers[0] > 0.0
            && numbers.iter().tuple_windows().all(|(a, b)| *b >= 1.9 * a)
            && numbers[numbers.len() - 1] >= 16.0 * numbers[0];
        across.scale = if geometric { Scale::Log } else { Scale::Linear };
        // The levels of different conditions are in different units.
        across.shared = !(draft.chart.x == [Facet::Level] && draft.chart.panels.contains(&Facet::Condition));
    }
    draft.set_axes(across, value_axis(draft));
    draft.figure.x.ticks = numbers.clone().unwrap_or_default();
    let xs = numbers.unwrap_or_else(|| (0..draft.grid.axes[2].places.len()).map(|place| place as f64).collect());
    for (place, panel) in draft.figure.panels.iter_mut().enumerate() {
        let own = entries.iter().filter(|entry| entry.panel == place).map(|entry| entry.x);
        panel.x_ticks = if draft.figure.x.shared { xs.clone() } else { own.sorted().dedup().map(|x| xs[x]).collect() };
    }

    // Series move a little apart, so that their intervals do not hide each other.
    let (scale, has_intervals) =
        (draft.figure.x.scale.clone(), entries.iter().any(|entry| entry.statistic.interval.is_some()));
    let spread_in = |panel: &Panel| {
        let gaps = panel.x_ticks.iter().tuple_windows().map(|(a, b)| scale.place(*b) - scale.place(*a)).collect_vec();
        if has_intervals { gaps.iter().copied().fold(0.25 * gaps.iter().sum::<f64>(), f64::min) * 0.3 } else { 0.0 }
    };
    let spreads = draft.figure.panels.iter().map(spread_in).collect_vec();
    let dodge = |Place { panel, series }, x: f64| {
        let shift = spreads[panel] * ((series as f64 + 0.5) / count as f64 - 0.5);
        if scale == Scale::Log { x * 10f64.powf(shift) } else { x + shift }
    };
    for entry in &entries {
        let (x, colour) = (dodge(entry.place(), xs[entry.x]), Style::series(entry.series).colour);
        draft.figure.panels[entry.panel].marks.extend(
            entry.statistic.interval.map(|interval| Mark::Whisker([(x, interval.low), (x, interval.high)], colour)),
        );
    }
    let lines = entries.chunk_by(|a, b| (a.panel, a.series) == (b.panel, b.series));
    let line = |entries: &[Entry]| Line {
        place: entries[0].place(),
        points: entries.iter().map(|entry| (xs[entry.x], entry.mean)).collect(),
    };
    let styles = draft.add_lines(lines.map(line).collect(), dodge);

    let published = entries.iter().filter_map(|entry| Some((entry, entry.statistic.published?))).collect_vec();
    for (entry, value) in &published {
        draft.figure.panels[entry.panel]
            .marks
            .push(Mark::Line(vec![(dodge(entry.place(), xs[entry.x]), *value)], styles[entry.series].published()));
    }
    let names = draft.names(1, true);
    let key = |series: usize| {
        (format!("{}, published", names[series]).trim_start_matches(", ").to_owned(), styles[series].published())
    };
    draft.figure.legend.extend(published.iter().map(|(entry, _)| entry.series).sorted().dedup().map(key));
    Ok(())
}

pub(super) fn bars(draft: &mut Draft, results: &Results) -> Result<()> {
    let entries = entries(draft, results, draft.chart.output.intervals.unwrap_or(true))?;
    let (count, names) = (draft.grid.axes[1].places.len(), draft.names(2, false));
    let panels_across = if draft.chart.single_column { 2 } else { draft.figure.panels.len().min(3) };
    let longest = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
    let lying = names.len() * panels_across * (count * 5).max(longest + 1) > 100;
    draft.set_axes(Axis { bars: count, ..named_axis(draft, 2) }, value_axis(draft));

    let (width, published) = (0.8 / count as f64, Style::rule(BLACK).published());
    for Entry { panel, series, x, mean, text, statistic } in &entries {
        let left = *x as f64 - 0.4 + width * *series as f64;
        let (middle, right) = (left + width / 2.0, left + width);
        let top = statistic
            .interval
            .map(|interval| interval.high)
            .into_iter()
            .chain(statistic.published)
            .fold(*mean, f64::max);
        let marks = [
            Some(Mark::Block([(left, 0.0), (right, *mean)], Style::bar(*series, count > 1))),
            statistic.interval.map(|interval| Mark::Whisker([(middle, interval.low), (middle, interval.high)], BLACK)),
            statistic.published.map(|value| Mark::Line(vec![(middle, value)], published)),
            Some(Mark::EndLabel([(left, 0.0), (right, top)], text.clone())),
        ];
        draft.figure.panels[*panel]
            .marks
            .extend(marks.into_iter().flatten().map(|mark| if lying { mark.turned() } else { mark }));
    }
    if lying {
        std::mem::swap(&mut draft.figure.x, &mut draft.figure.y);
    }
    let keys = draft
        .names(1, true)
        .into_iter()
        .enumerate()
        .filter(|(_, name)| !name.is_empty())
        .map(|(series, name)| (name, Style::bar(series, count > 1)));
    draft.figure.legend.extend(keys.chain(
        entries.iter().any(|entry| entry.statistic.published.is_some()).then(|| ("published".into(), published)),
    ));
    Ok(())
}

pub(super) fn heat_map(draft: &mut Draft, results: &Results) -> Result<()> {
    let entries = entries(draft, results, false)?;
    draft.set_axes(
        named_axis(draft, 2),
        Axis { bars: if draft.grid.axes[1].places.len() > 12 { 1 } else { 2 }, ..named_axis(draft, 1) },
    );
    let Some((low, high)) = entries.iter().map(|entry| entry.mean).minmax().into_option() else { return Ok(()) };
    let style = |value: f64| Style::heat(if high > low { (value - low) / (high - low) } else { 0.5 });
    for entry in entries {
        let corners = [-0.5, 0.5].map(|edge| (entry.x as f64 + edge, entry.series as f64 + edge));
        draft.figure.panels[entry.panel].marks.extend([
            Mark::Block(corners, style(entry.mean)),
            Mark::Label(corners, entry.text, style(entry.mean).colour),
        ]);
    }
    let steps = (0..5).map(|step| low + (high - low) * f64::from(step) / 4.0);
    draft.figure.legend = steps
        .map(|value| (fixed(value, decimals(draft.chart.output.measures[0])), style(value)))
        .dedup_by(|a, b| a.0 == b.0)
        .collect();
    let title = value_axis(draft).title;
    draft.figure.notes.push(format!("Shading: {title}."));
    Ok(())
}
