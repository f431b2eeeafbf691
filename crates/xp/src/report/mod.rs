//! Tables, charts and verdicts, from stored results.

mod axis;
pub mod chart;
mod chosen;
mod claim_sheets;
mod claims;
pub mod compare;
mod csv;
mod defaults;
mod frame;
mod grid;
mod latex;
mod latex_table;
pub mod measures;
mod notices;
pub mod provenance;
mod published;
pub mod results;
mod runs;
pub mod sheet;
mod study;
mod table;
pub mod timings;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use crate::problem::notice;
use crate::spec::breakdown::Breakdown;
use crate::spec::node::{Origin, keep};
use crate::spec::outputs::{Chart, ChartKind, Table};
use crate::spec::plan::Plan;
use crate::sweep::ledger::Ledger;
use crate::sweep::store::Store;
use crate::sweep::timings::Race;
use crate::text::{markdown, markdown_with_code};
use chart::figure::Figure;
use claims::{Contenders, Judged};
use frame::RunFrame;
use published::Attached;
use results::Results;
use sheet::Sheet;

/// Rows of a table that the terminal and the README show.
pub const SHOWN_ROWS: usize = 80;

/// On the paper's page, the heading of the links to the other result folders.
pub const OTHERS: &str = "## Other experiments";

/// What a plan's report will hold, checked before any work.
pub struct Report<'a> {
    plan: &'a Plan,
    frame: RunFrame<'a>,
    tables: Vec<Table>,
    charts: Vec<Chart>,
    claims: Vec<Contenders<'a>>,
    published: Vec<Attached<'a>>,
    pub races: Vec<Race<'a>>,
}

/// What was written.
pub struct Written {
    pub sheets: Vec<Sheet>,
    /// Each chart's name and title.
    charts: Vec<(String, String)>,
    /// A message for each run that failed.
    pub failures: Vec<String>,
    pub notices: Vec<notices::Notice>,
    /// For the terminal alone, since it differs from run to run.
    pub timings: Option<Sheet>,
}

/// Whether something that a spec declares can be made. `--set` may rightly have emptied or blurred
/// it, and trying a value should not need the spec edited, so then it is only left out.
pub fn usable<T>(plan: &Plan, check: Result<T>) -> Result<Option<T>> {
    match check {
        Err(error) if !plan.spec.overrides.is_empty() => {
            notice(format!("left out under --set: {error}"));
            Ok(None)
        }
        check => check.map(Some),
    }
}

impl<'a> Report<'a> {
    pub fn new(plan: &'a Plan) -> Result<Self> {
        let spec = &plan.spec;
        let mut frame = RunFrame::new(plan, Vec::new())?;
        if !spec.selects.is_empty() {
            let choices = spec.selects.iter().map(|select| usable(plan, chosen::choices_of(&frame, select)));
            frame = RunFrame::new(plan, choices.flatten_ok().flatten_ok().try_collect()?)?;
        }
        let (published, races) = (published::attach(&frame), timings::races(&frame)?);
        let (tables, charts, claims) = Default::default();
        let mut report = Self { plan, frame: frame.clone(), tables, charts, claims, published, races };
        // In a study, each reading stands alone, and the first is checked for all.
        for claim in &spec.claims {
            let contenders = Contenders::new(&frame, claim).and_then(|own| own.pairs(0).map(|_| own));
            report.claims.extend(usable(plan, contenders)?);
        }
        for entry in spec.published.iter().filter(|_| spec.overrides.is_empty()) {
            let runs = frame.filter(&entry.selector)?.runs_by_reading()?.remove(&0).unwrap_or_default();
            published::check(&frame, entry, &runs)?;
        }
        for table in &spec.tables {
            report.tables.extend(usable(plan, table::layout(&frame, None, table))?.map(|_| table.clone()));
        }
        for chart in &spec.charts {
            let check = match chart.kind {
                ChartKind::Claims if report.claims.is_empty() || spec.is_study() => {
                    Err(chart.output.at.error("a chart of claims needs a [[claim]], and no [readings]"))
                }
                ChartKind::Claims => Ok(()),
                _ => chart::layout(&frame, None, chart).map(drop),
            };
            report.charts.extend(usable(plan, check)?.map(|()| chart.clone()));
        }
        if report.tables.is_empty() && report.charts.is_empty() && !spec.is_study() {
            let at = Origin { file: keep(spec.path.to_string_lossy()), line: 1 };
            // Not every sweep has a readable layout, and `runs.csv` has it all anyway.
            report
                .tables
                .extend(Some(defaults::table(plan, at)).filter(|table| table::layout(&frame, None, table).is_ok()));
            report
                .charts
                .extend(Some(defaults::chart(plan, at)).filter(|chart| chart::layout(&frame, None, chart).is_ok()));
        }

        let mut names = report.fixed_files();
        for (output, endings) in report
            .tables
            .iter()
            .map(|table| (&table.output, sheet::ENDINGS))
            .chain(report.charts.iter().map(|chart| (&chart.output, chart::ENDINGS)))
        {
            for name in endings.map(|ending| format!("{}.{ending}", output.name)) {
                if names.iter().any(|taken| taken.to_lowercase() == name.to_lowercase()) {
                    return Err(output
                        .at
                        .error(format_args!("the `name` \"{}\" is taken: another output writes {name}", output.name)));
                }
                names.push(name);
            }
        }
        Ok(report)
    }

    fn fixed_files(&self) -> Vec<String> {
        let mut names =
            ["runs.csv", "predictions.csv", "timings.csv", "provenance.json", "README.md"].map(String::from).to_vec();
        let files = |stems: &[&str], endings: &[&str]| {
            stems.iter().cartesian_product(endings).map(|(stem, ending)| format!("{stem}.{ending}")).collect_vec()
        };
        if !self.frame.chosen.is_empty() {
            names.extend(files(&[chosen::NAME], &sheet::ENDINGS));
        }
        if self.plan.spec.is_study() {
            names.extend(files(&[study::CLAIMS, study::CHOICES, study::PUBLISHED], &sheet::ENDINGS));
            names.extend(files(&[study::CLAIMS, study::PUBLISHED], &chart::ENDINGS));
        } else if !self.claims.is_empty() {
            names.extend(files(&["claims"], &sheet::ENDINGS).into_iter().chain(["comparisons.csv".into()]));
        }
        names
    }

    /// Refuses now any file that would be in the way once the work is done.
    pub fn reserve(&self, ledger: &Ledger) -> Result<()> {
        let tables =
            self.tables.iter().flat_map(|table| sheet::ENDINGS.map(|ending| format!("{}.{ending}", table.output.name)));
        let charts =
            self.charts.iter().flat_map(|chart| chart::ENDINGS.map(|ending| format!("{}.{ending}", chart.output.name)));
        self.fixed_files().into_iter().chain(tables).chain(charts).try_for_each(|name| ledger.reserve(&name))
    }

    /// How its tables, charts and claims divide the probes.
    pub fn breakdowns(&self) -> Vec<Breakdown> {
        let of_tables = self.tables.iter().map(Table::breakdown);
        let of_claims = self.claims.iter().flat_map(|contenders| contenders.claim.breakdowns());
        of_tables.chain(self.charts.iter().map(Chart::breakdown)).chain(of_claims).collect()
    }

    pub fn write(&self, store: &Store, keys: &[String], ledger: &Ledger) -> Result<Written> {
        let results = &Results::new(self.plan, store, keys).with_chosen(&self.frame.chosen)?;
        let mut remarks = runs::Remarks::default();
        let (listed, summarised) = rayon::join(
            || {
                ledger.stream("runs.csv", |file| runs::write_runs(results, file).map(|found| remarks = found))?;
                ledger.stream("predictions.csv", |file| runs::write_predictions(results, file))
            },
            || self.summarise(results, ledger),
        );
        listed?;
        remarks.failures.extend(results.choices().iter().filter_map(|(_, picks)| picks.clone().err()));
        Ok(Written { failures: remarks.failures, notices: remarks.notices.with_those_of(self.plan), ..summarised? })
    }

    fn summarise(&self, results: &Results, ledger: &Ledger) -> Result<Written> {
        let plan = self.plan;
        let (mut sheets, mut figures, mut judged) = (Vec::new(), Vec::new(), Vec::new());
        if plan.spec.is_study() {
            study::Outputs { sheets, figures } = study::build(&self.frame, results)?;
        } else if !self.claims.is_empty() {
            for contenders @ Contenders { claim, .. } in &self.claims {
                judged.push(Judged {
                    claim,
                    outcome: claims::judge(results, claim, &contenders.pairs(0)?, claim.measure)?,
                });
            }
            claim_sheets::comparisons(&self.frame, &judged).save(ledger, "comparisons", plan.is_synthetic())?;
            sheets.push(claim_sheets::verdicts(plan, &judged));
        }
        let draw = |figure: Figure| {
            let figure = Figure { synthetic: plan.is_synthetic(), ..figure };
            chart::save(&figure, ledger).map(|()| (figure.name, figure.title))
        };
        let declared =
            self.charts.par_iter().map(|chart| chart::build(&self.frame, results, &self.published, chart, &judged));
        let charts =
            figures.into_par_iter().map(Ok).chain(declared).map(|figure| draw(figure?)).collect::<Result<_>>()?;
        for table in &self.tables {
            sheets.push(table::build(&self.frame, results, &self.published, table)?);
        }
        if !self.frame.chosen.is_empty() {
            sheets.push(chosen::sheet(results)?);
        }
        sheets.iter().try_for_each(|sheet| sheet.save(ledger, &plan.spec.stem()))?;
        // This one is for looking things up, and too long to show.
        sheets.retain(|sheet| !(plan.spec.is_study() && sheet.name == study::CHOICES));
        Ok(Written { sheets, charts, failures: Vec::new(), notices: Vec::new(), timings: None })
    }
}

impl Written {
    /// One page with everything. `prefix` leads from the page to the result folder.
    pub fn readme(&self, plan: &Plan, prefix: &str) -> String {
        let mut page = format!("# {}\n", markdown(plan.spec.title));
        let mut paragraph = |text: String| page += &format!("\n{}\n", text.trim_end());
        if plan.is_synthetic() {
            paragraph(format!("**{}.**", sheet::SYNTHETIC));
        }
        plan.spec.description.into_iter().for_each(|description| paragraph(markdown(description)));
        if !self.failures.is_empty() {
            paragraph(format!(
                "**{} of the runs failed.** The `error` column of runs.csv says why.",
                self.failures.len()
            ));
        }
        if !self.notices.is_empty() {
            let items = self.notices.iter().map(|notice| format!("- {}.", markdown_with_code(&notice.in_full(plan))));
            paragraph(format!("## Notices\n\n{}", items.collect_vec().join("\n")));
        }
        for sheet in &self.sheets {
            paragraph(format!("## {}\n\n{}", markdown(&sheet.heading()), sheet.markdown(SHOWN_ROWS)));
        }
        for (name, title) in &self.charts {
            paragraph(format!("![{}]({prefix}{}.svg)", markdown(title), name.replace(' ', "%20")));
        }
        paragraph(format!(
            "Written by xp from {} ({} {}).",
            markdown(&format!("{}.toml", plan.spec.stem())),
            plan.runs.len(),
            if plan.runs.len() == 1 { "run" } else { "runs" }
        ));
        page
    }
}
