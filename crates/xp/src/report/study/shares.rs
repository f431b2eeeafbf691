//! The share of readings in which each claim gets each verdict.

use anyhow::Result;
use itertools::Itertools;
use perifuse::metrics::{Ruling, Verdict};

use super::{CHOICES, CLAIMS, Class, Finding, Observation, Outputs, Study, distinct, share};
use crate::report::chart::figure::{Axis, Figure, Mark};
use crate::report::chart::style::Style;
use crate::report::claims::{Contenders, is_ahead, judge};
use crate::report::sheet::{Cells, Sheet};
use crate::spec::outputs::Claim;
use crate::text::plain;

const TITLE: &str = "The share of readings with each verdict (%)";
const NOTE: &str = "Readings that give a claim the same runs count once. In a leaking split, one instant is in both gallery and probes. \
    Ahead: every pair's margin is positive, whatever its interval.";

fn share_of(rulings: &[Ruling], verdict: Verdict) -> f64 {
    share(rulings, |ruling| ruling.verdict == verdict)
}

/// One bar, with a stretch for each verdict.
fn stacked_bar(rulings: &[Ruling], row: usize) -> Vec<Mark> {
    let (mut marks, mut start, y) = (Vec::new(), 0.0, row as f64);
    for verdict in Verdict::ALL.into_iter().filter(|&verdict| share_of(rulings, verdict) > 0.0) {
        let end = start + share_of(rulings, verdict);
        marks.push(Mark::Block([(start, y - 0.36), (end, y + 0.36)], Style::verdict(verdict)));
        start = end;
    }
    marks
}

impl Study<'_> {
    fn rulings_on(&self, claim: &Claim) -> Result<Vec<Finding<Ruling>>> {
        // Under `--set` a claim may have lost its runs, and has then been reported as left out.
        let Ok(contenders) = Contenders::new(self.frame, claim) else { return Ok(Vec::new()) };
        self.survey(claim.measure, |reading, measure| {
            let Ok(pairs) = contenders.pairs(reading) else { return Ok(None) };
            let runs = pairs.iter().flat_map(|pair| pair.better.iter().chain(&pair.worse)).copied().collect();
            Ok(judge(self.results, claim, &pairs, measure)?.map(|outcome| Observation { runs, value: outcome.overall }))
        })
    }

    pub(super) fn add_claims(&self, outputs: &mut Outputs) -> Result<()> {
        let claims = &self.frame.plan.spec.claims;
        let findings: Vec<_> = claims.iter().map(|claim| self.rulings_on(claim)).try_collect()?;
        let (classes, verdicts) = (self.classes(&findings), Verdict::ALL.map(|verdict| verdict.to_string()));
        let header = ["claim", "splits", "measure", "readings"].into_iter().chain(verdicts.iter().map(String::as_str));
        let (mut data, mut panels) = (Cells::new(header.chain(["ahead"])), Vec::new());
        for &class in &classes {
            let mut marks = Vec::new();
            for (row, (claim, findings)) in claims.iter().zip(&findings).enumerate() {
                let rulings = distinct(findings, |finding| finding.class == class);
                if rulings.is_empty() {
                    continue;
                }
                let [splits, measure] = self.words(class, claim.measure);
                let shares = Verdict::ALL
                    .map(|verdict| share_of(&rulings, verdict))
                    .into_iter()
                    .chain([share(&rulings, is_ahead)]);
                data.push(
                    [claim.text.into(), splits, measure, rulings.len().to_string()]
                        .into_iter()
                        .chain(shares.map(plain)),
                );
                marks.extend(stacked_bar(&rulings, row));
            }
            panels.push(self.panel(class, marks));
        }
        let across = Axis { limits: Some([0.0, 100.0]), ..Axis::linear("Share of readings (%)") };
        let down = Axis::names("", claims.iter().map(|claim| claim.text.into()).collect());
        let legend = verdicts.into_iter().zip(Verdict::ALL.map(Style::verdict)).collect();
        outputs.figures.push(Figure { panels, legend, ..Figure::new(CLAIMS, TITLE, across, down) });
        outputs.sheets.push(self.sheet(CLAIMS, TITLE, NOTE, 3, data));
        outputs.sheets.push(self.by_choice(&findings, classes.first().copied()));
        Ok(())
    }

    /// Which choices matter: one class's shares under each value of each reading.
    fn by_choice(&self, findings: &[Vec<Finding<Ruling>>], class: Option<Class>) -> Sheet {
        let spec = &self.frame.plan.spec;
        let combinations = spec.readings.product().collect_vec();
        let mut data = Cells::new(["claim", "choice", "readings", "supported", "contradicted", "ahead"]);
        for (claim, findings) in spec.claims.iter().zip(findings) {
            for (index, setting) in spec.readings.settings.iter().enumerate() {
                for value in &setting.values {
                    let rulings = distinct(findings, |finding| {
                        Some(finding.class) == class && combinations[finding.reading][index].value == *value
                    });
                    if !rulings.is_empty() {
                        let words =
                            [claim.text.into(), format!("{} = {value}", setting.key), rulings.len().to_string()];
                        let decided =
                            [Verdict::Supported, Verdict::Contradicted].map(|verdict| share_of(&rulings, verdict));
                        data.push(
                            words.into_iter().chain(decided.map(plain)).chain([plain(share(&rulings, is_ahead))]),
                        );
                    }
                }
            }
        }
        let note = class.map_or(String::new(), |class| format!("For {}.", self.panel(class, Vec::new()).title));
        self.sheet(CHOICES, "The share of readings with each verdict, under each choice (%)", &note, 2, data)
    }
}
