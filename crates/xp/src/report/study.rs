//! The claims and the published values, across every combination of `[readings]`.

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::chart::figure::{Axis, Figure, Mark, Panel};
use super::chart::style::Style;
use super::claims::{Verdict, judge, pairs};
use super::published::runs_of;
use super::results::Results;
use super::sheet::{Cells, Sheet};
use super::text::{fixed, plain, pretty};
use crate::spec::measure::Measure;
use crate::spec::outputs::{Claim, Published};
use crate::spec::plan::{Member, Plan};

pub const CLAIMS: &str = "claim-shares";
pub const CHOICES: &str = "claim-choices";
pub const PUBLISHED: &str = "published-ranges";

/// The members of each reading.
pub fn readings(plan: &Plan) -> Vec<&[Member]> {
    plan.members.chunk_by(|a, b| a.reading == b.reading).collect()
}

/// Readings that are summarised together: those with one measure whose splits leak, or do not.
#[derive(Clone, Copy, PartialEq)]
struct Class {
    /// Its place in the readings' `measure`.
    measure: usize,
    leaks: bool,
}

struct Finding<T> {
    class: Class,
    reading: usize,
    runs: Vec<usize>,
    value: T,
}

struct Study<'a> {
    results: &'a Results<'a>,
    measures: Vec<Measure>,
}

impl Study<'_> {
    /// Looks at something under every reading and measure. `find` gives its runs and its value.
    fn survey<T: Send>(
        &self,
        own: Measure,
        find: impl Fn(&[Member], Measure) -> Result<Option<(Vec<usize>, T)>> + Sync,
    ) -> Result<Vec<Finding<T>>> {
        // Only `rank1` is read in several ways; what is stated of another measure keeps to it.
        let measures = if own == Measure::Rank(1) { &self.measures[..] } else { &[own] };
        let look = |(members, (index, &measure)): (&[Member], (usize, &Measure))| {
            let Some((runs, value)) = find(members, measure)? else { return Ok(None) };
            let leaks = self.results.outcome(runs[0])?.is_ok_and(|run| !run.record.leaked.is_empty());
            Ok(Some(Finding { class: Class { measure: index, leaks }, reading: members[0].reading, runs, value }))
        };
        let cases =
            readings(self.results.plan).into_iter().cartesian_product(measures.iter().enumerate()).collect_vec();
        Ok(cases.into_par_iter().map(look).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// The classes that occur.
    fn classes<T>(&self, findings: &[Vec<Finding<T>>]) -> Vec<Class> {
        let all = [false, true]
            .into_iter()
            .flat_map(|leaks| (0..self.measures.len()).map(move |measure| Class { measure, leaks }));
        all.filter(|class| findings.iter().flatten().any(|finding| finding.class == *class)).collect()
    }

    fn words(&self, class: Class, own: Measure) -> [String; 2] {
        let measure = if own == Measure::Rank(1) { self.measures[class.measure] } else { own };
        [if class.leaks { "leaking" } else { "clean" }.into(), measure.to_string()]
    }

    fn panel(&self, class: Class, marks: Vec<Mark>) -> Panel {
        let [splits, measure] = self.words(class, Measure::Rank(1));
        Panel { title: format!("{measure}, {splits} splits"), marks }
    }

    fn sheet(&self, name: &str, title: &str, note: &str, word_columns: usize, data: Cells) -> Sheet {
        let round = |(column, cell): (usize, &String)| {
            cell.parse().ok().filter(|_| column > word_columns).map_or(cell.clone(), |number| fixed(number, 1))
        };
        let rows = data.rows.iter().map(|row| row.iter().enumerate().map(round).collect()).collect();
        let shown = Cells { header: data.header.iter().map(|name| name.replace('_', " ")).collect(), rows };
        Sheet {
            name: name.into(),
            title: title.into(),
            notes: vec![note.into()],
            data,
            shown,
            word_columns,
            synthetic: self.results.plan.is_synthetic(),
        }
    }

    fn claims(&self, sheets: &mut Vec<Sheet>, figures: &mut Vec<Figure>) -> Result<()> {
        let (results, plan) = (self.results, self.results.plan);
        let survey = |claim: &Claim| {
            self.survey(claim.measure, |members, measure| {
                let Ok(pairs) = pairs(plan, members, claim) else { return Ok(None) };
                let runs = pairs.concat().concat();
                Ok(judge(results, claim, pairs, measure)?
                    .map(|judged| (runs, (judged.verdict, judged.margin.value > 1e-9))))
            })
        };
        let findings = plan.spec.claims.iter().map(survey).collect::<Result<Vec<_>>>()?;
        let share = |found: &[&(Verdict, bool)], test: &dyn Fn(&(Verdict, bool)) -> bool| {
            100.0 * found.iter().filter(|found| test(found)).count() as f64 / found.len() as f64
        };

        let mut data = Cells::new(
            ["claim", "splits", "measure", "readings"]
                .map(String::from)
                .into_iter()
                .chain(Verdict::ALL.map(|verdict| verdict.to_string()))
                .chain(["ahead".into()]),
        );
        let mut panels = Vec::new();
        for class in self.classes(&findings) {
            let mut marks = Vec::new();
            for (row, (claim, findings)) in plan.spec.claims.iter().zip(&findings).enumerate() {
                let found = distinct(findings.iter().filter(|finding| finding.class == class));
                if found.is_empty() {
                    continue;
                }
                let shares = Verdict::ALL.map(|verdict| share(&found, &|found| found.0 == verdict));
                data.rows.push(
                    [
                        &[claim.text.into()][..],
                        &self.words(class, claim.measure),
                        &[found.len().to_string()],
                        &shares.map(plain),
                        &[plain(share(&found, &|found| found.1))],
                    ]
                    .concat(),
                );
                for (index, verdict) in Verdict::ALL.into_iter().enumerate().filter(|(index, _)| shares[*index] > 0.0) {
                    let start: f64 = shares[..index].iter().sum();
                    marks.push(Mark::Block(
                        [(start, row as f64 - 0.36), (start + shares[index], row as f64 + 0.36)],
                        Style::verdict(verdict),
                    ));
                }
            }
            panels.push(self.panel(class, marks));
        }
        let title = "The share of readings with each verdict (%)";
        let note = "Readings that give a claim the same runs count once. In a leaking split, one instant is in both gallery and probes. \
            Ahead: every pair's margin is positive, whatever its interval.";
        sheets.push(self.sheet(CLAIMS, title, note, 3, data));
        let names = Axis::names("", plan.spec.claims.iter().map(|claim| claim.text.into()).collect());
        let legend = Verdict::ALL.map(|verdict| (verdict.to_string(), Style::verdict(verdict))).to_vec();
        figures.push(Figure {
            panels,
            legend,
            ..Figure::new(
                CLAIMS,
                title,
                Axis { limits: Some([0.0, 100.0]), ..Axis::linear("Share of readings (%)") },
                names,
            )
        });

        // Which choices matter: the first class's share of support under each value of each reading.
        let (combinations, first) =
            (plan.spec.readings.product().collect_vec(), self.classes(&findings).first().copied());
        let mut data = Cells::new(["claim", "choice", "readings", "supported", "contradicted", "ahead"]);
        for (claim, findings) in plan.spec.claims.iter().zip(&findings) {
            for (index, setting) in plan.spec.readings.settings.iter().enumerate() {
                for value in &setting.values {
                    let found = distinct(findings.iter().filter(|finding| {
                        Some(finding.class) == first && combinations[finding.reading][index].value == *value
                    }));
                    let shares = [
                        share(&found, &|found| found.0 == Verdict::Supported),
                        share(&found, &|found| found.0 == Verdict::Contradicted),
                        share(&found, &|found| found.1),
                    ];
                    data.rows.extend((!found.is_empty()).then(|| {
                        [
                            &[claim.text.into(), format!("{} = {value}", setting.key), found.len().to_string()][..],
                            &shares.map(plain),
                        ]
                        .concat()
                    }));
                }
            }
        }
        let note = first.map_or(String::new(), |class| format!("For {}.", self.panel(class, Vec::new()).title));
        sheets.push(self.sheet(
            CHOICES,
            "The share of readings with each verdict, under each choice (%)",
            &note,
            2,
            data,
        ));
        Ok(())
    }

    fn published(&self, sheets: &mut Vec<Sheet>, figures: &mut Vec<Figure>) -> Result<()> {
        let (results, plan) = (self.results, self.results.plan);
        let survey = |entry: &Published| {
            self.survey(entry.measure, |members, measure| {
                let Ok(runs) = runs_of(plan, members, entry) else { return Ok(None) };
                let values = results
                    .all(&runs)?
                    .and_then(|runs| runs.iter().map(|run| run.value(measure)).collect::<Option<Vec<_>>>());
                Ok(values.map(|values| (runs, values.iter().sum::<f64>() / values.len() as f64)))
            })
        };
        let findings = plan.spec.published.iter().map(survey).collect::<Result<Vec<_>>>()?;
        let name = |entry: &Published| {
            let word = |setting: &crate::spec::layer::Setting| match setting.key.parameter.name {
                "extractor" | "method" | "divisions" => pretty(setting.values[0], &[]),
                _ => format!("{} {}", setting.key, setting.values[0]),
            };
            entry.selector.settings.iter().map(word).join(", ")
        };
        let mut data =
            Cells::new(["run", "splits", "measure", "readings", "published", "min", "median", "max", "share_below"]);
        let (ours, theirs) = (Style::series(0).without_line(), Style::series(1).without_line().published());
        let mut panels = Vec::new();
        for class in self.classes(&findings) {
            let mut marks = Vec::new();
            for (row, (entry, findings)) in plan.spec.published.iter().zip(&findings).enumerate() {
                let values = distinct(findings.iter().filter(|finding| finding.class == class))
                    .into_iter()
                    .copied()
                    .sorted_by(f64::total_cmp)
                    .collect_vec();
                let (Some(&min), Some(&max)) = (values.first(), values.last()) else { continue };
                let median = (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0;
                let below = 100.0 * values.iter().filter(|&&value| value < entry.value - 1e-9).count() as f64
                    / values.len() as f64;
                data.rows.push(
                    [
                        &[name(entry)][..],
                        &self.words(class, entry.measure),
                        &[values.len().to_string()],
                        &[entry.value, min, median, max, below].map(plain),
                    ]
                    .concat(),
                );
                let y = row as f64;
                marks.extend([
                    Mark::Whisker([(min, y), (max, y)], ours.colour),
                    Mark::Line(vec![(median, y)], ours),
                    Mark::Line(vec![(entry.value, y)], theirs),
                ]);
            }
            panels.push(self.panel(class, marks));
        }
        let title = "Published values, and our range across the readings";
        sheets.push(self.sheet(
            PUBLISHED,
            title,
            "Share below: the percentage of readings in which ours is under the published value.",
            3,
            data,
        ));
        let legend = vec![("our median and range".into(), ours), ("published".into(), theirs)];
        figures.push(Figure {
            panels,
            legend,
            ..Figure::new(
                PUBLISHED,
                title,
                Axis::percent("Rate (%)"),
                Axis::names("", plan.spec.published.iter().map(name).collect()),
            )
        });
        Ok(())
    }
}

/// A reading that changes none of the runs is not a further piece of evidence.
fn distinct<'a, T>(findings: impl Iterator<Item = &'a Finding<T>>) -> Vec<&'a T> {
    findings.unique_by(|finding| &finding.runs).map(|finding| &finding.value).collect()
}

pub fn build(results: &Results) -> Result<(Vec<Sheet>, Vec<Figure>)> {
    let spec = &results.plan.spec;
    let measures =
        if spec.readings.measures.is_empty() { vec![Measure::Rank(1)] } else { spec.readings.measures.clone() };
    let (study, mut sheets, mut figures) = (Study { results, measures }, Vec::new(), Vec::new());
    if !spec.claims.is_empty() {
        study.claims(&mut sheets, &mut figures)?;
    }
    if !spec.published.is_empty() {
        study.published(&mut sheets, &mut figures)?;
    }
    Ok((sheets, figures))
}
