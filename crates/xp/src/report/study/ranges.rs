//! Our range across the readings, beside each published value.

use anyhow::Result;
use itertools::Itertools;

use super::{Finding, Observation, Outputs, PUBLISHED, Study, distinct, share};
use crate::report::chart::figure::{Axis, Figure, Mark};
use crate::report::chart::style::Style;
use crate::report::published;
use crate::report::sheet::Cells;
use crate::spec::layer::Setting;
use crate::spec::outputs::Published;
use crate::text::{plain, pretty};

const TITLE: &str = "Published values, and our range across the readings";
const NOTE: &str = "Share below: the percentage of readings in which ours is under the published value.";

fn name_of(entry: &Published) -> String {
    let word = |setting: &Setting| match setting.key.parameter.name {
        "extractor" | "method" | "divisions" => pretty(setting.values[0], &[]),
        _ => format!("{} {}", setting.key, setting.values[0]),
    };
    entry.selector.settings.iter().map(word).join(", ")
}

impl Study<'_> {
    /// Our mean over seeds under each reading.
    fn values_beside(&self, entry: &Published) -> Result<Vec<Finding<f64>>> {
        let Ok(selected) = self.frame.filter(&entry.selector) else { return Ok(Vec::new()) };
        let by_reading = selected.runs_by_reading()?;
        self.survey(entry.measure, |reading, measure| {
            let runs = by_reading.get(&reading).filter(|runs| published::check(self.frame, entry, runs).is_ok());
            let Some(runs) = runs else { return Ok(None) };
            let sum =
                self.results.all(runs)?.and_then(|runs| runs.iter().map(|run| run.value(measure)).sum::<Option<f64>>());
            Ok(sum.map(|sum| Observation { runs: runs.clone(), value: sum / runs.len() as f64 }))
        })
    }

    pub(super) fn add_published(&self, outputs: &mut Outputs) -> Result<()> {
        let entries = &self.frame.plan.spec.published;
        let findings: Vec<_> = entries.iter().map(|entry| self.values_beside(entry)).try_collect()?;
        let mut data =
            Cells::new(["run", "splits", "measure", "readings", "published", "min", "median", "max", "share_below"]);
        let (ours, theirs) = (Style::series(0).without_line(), Style::series(1).without_line().published());
        let mut panels = Vec::new();
        for class in self.classes(&findings) {
            let mut marks = Vec::new();
            for (row, (entry, findings)) in entries.iter().zip(&findings).enumerate() {
                let mut values = distinct(findings, |finding| finding.class == class);
                values.sort_by(f64::total_cmp);
                let (Some(&min), Some(&max)) = (values.first(), values.last()) else { continue };
                let median = (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0;
                let below = share(&values, |&value| value < entry.value - 1e-9);
                let ([splits, measure], y) = (self.words(class, entry.measure), row as f64);
                let words = [name_of(entry), splits, measure, values.len().to_string()];
                data.push(words.into_iter().chain([entry.value, min, median, max, below].map(plain)));
                marks.extend([
                    Mark::Whisker([(min, y), (max, y)], ours.colour),
                    Mark::Line(vec![(median, y)], ours),
                    Mark::Line(vec![(entry.value, y)], theirs),
                ]);
            }
            panels.push(self.panel(class, marks));
        }
        outputs.sheets.push(self.sheet(PUBLISHED, TITLE, NOTE, 3, data));
        let legend = vec![("our median and range".into(), ours), ("published".into(), theirs)];
        let names = Axis::names("", entries.iter().map(name_of).collect());
        outputs.figures.push(Figure {
            panels,
            legend,
            ..Figure::new(PUBLISHED, TITLE, Axis::percent("Rate (%)"), names)
        });
        Ok(())
    }
}
