//! The table and chart of a spec that declares neither.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::spec::key::Key;
use crate::spec::layer::Setting;
use crate::spec::measure::Measure;
use crate::spec::node::{Origin, Text, keep};
use crate::spec::outputs::{Chart, ChartKind, Output, Table};
use crate::spec::plan::Plan;
use crate::spec::run::{Division, Run};
use crate::spec::select::Facet;

const NAME: &str = "summary";

fn headline(plan: &Plan) -> Measure {
    if plan.runs.iter().all(Run::is_paired) { Measure::Accuracy } else { Measure::Rank(1) }
}

/// Every run that differs in more than its seed has a row.
pub fn table(plan: &Plan, at: Origin) -> Table {
    let mut measures = vec![headline(plan), Measure::Eer];
    if measures[0] == Measure::Accuracy {
        measures.insert(1, Measure::AccuracyError);
    } else if plan.runs.iter().any(|run| run.division != Division::None) {
        measures.extend([Measure::FalseMatch, Measure::FalseNonMatch, Measure::Hter]);
    }
    measures.extend(plan.runs.iter().any(|run| run.protocol.strangers > 0).then_some(Measure::Dir(0)));
    let rows = swept(plan).into_iter().map(Facet::Parameter).collect();
    Table {
        output: Output { measures, intervals: Some(true), ..Output::plain(NAME, at) },
        rows,
        columns: vec![Facet::Measure],
        bold: None,
    }
}

fn swept(plan: &Plan) -> Vec<Key> {
    let first_written = |key: &Key| plan.spec.settings().position(|setting| setting.key == *key);
    plan.varying(plan.runs.iter()).into_iter().filter(|key| !key.is_seed()).sorted_by_key(first_written).collect()
}

/// The parameter with the most values, a numeric one if there is any, goes along the x axis. The
/// others become series and panels while those stay readable, and the rest are held at one value.
pub fn chart(plan: &Plan, at: Origin) -> Chart {
    let values = |key: Key| -> Vec<Text> { plan.runs.iter().filter_map(|run| run.value(key)).unique().collect() };
    let is_numeric = |key: Key| values(key).iter().all(|value| value.parse::<f64>().is_ok());
    let mut chart = Chart {
        output: Output { measures: vec![headline(plan)], ..Output::plain(NAME, at) },
        kind: if headline(plan) == Measure::Accuracy { ChartKind::Roc } else { ChartKind::Cmc },
        x: Vec::new(),
        series: Vec::new(),
        panels: Vec::new(),
        axes: Default::default(),
        single_column: false,
        height: None,
        shared_x: None,
    };
    let mut keys = swept(plan);
    let Some(x) = keys.iter().copied().min_by_key(|&key| (!is_numeric(key), Reverse(values(key).len()))) else {
        return Chart { single_column: true, ..chart };
    };
    keys.retain(|&key| key != x);
    (chart.kind, chart.x) = (if is_numeric(x) { ChartKind::Line } else { ChartKind::Bar }, vec![Facet::Parameter(x)]);

    let drawn = plan.runs.iter().filter(|run| run.value(x).is_some()).collect_vec();
    let count = |facets: &[Key]| {
        drawn.iter().map(|run| facets.iter().map(|&key| run.value(key)).collect_vec()).unique().count()
    };
    let (mut series, mut panels, mut held) = (Vec::new(), Vec::new(), Vec::new());
    for key in keys.into_iter().rev().filter(|&key| count(&[key]) > 1) {
        if count(&[&series[..], &[key]].concat()) <= 6 || series.is_empty() && count(&[key]) <= 12 {
            series.insert(0, key);
        } else if count(&[&panels[..], &[key]].concat()) <= 4 {
            panels.insert(0, key);
        } else if let Some(value) = drawn.iter().find_map(|run| run.value(key)) {
            held.push(Setting { key, values: vec![value], at });
        }
    }
    if !held.is_empty() {
        chart.output.note = Some(keep(format!(
            "At {}.",
            held.iter().map(|setting| format!("{} = {}", setting.key, setting.values[0])).join(", ")
        )));
    }
    chart.output.selector.settings = held;
    [chart.series, chart.panels] = [series, panels].map(|keys| keys.into_iter().map(Facet::Parameter).collect());
    chart
}
