//! Runs that are chosen on the development subjects, and reported on the others.

use anyhow::Result;
use itertools::Itertools;

use super::frame::RunFrame;
use super::measures::Measured;
use super::results::Results;
use super::sheet::{Cells, Sheet};
use super::table::decimals;
use crate::files;
use crate::spec::key::Key;
use crate::spec::measure::Measure;
use crate::spec::outputs::Select;
use crate::spec::run::{Division, Run};
use crate::text::{fixed, plain};

pub const NAME: &str = "selection";

/// One choice among runs that differ only in the parameters that are chosen.
pub struct Chosen {
    pub select: Select,
    /// What stands for the choice in tables, charts and claims.
    pub run: Run,
    pub reading: usize,
    pub candidates: Vec<usize>,
    /// The parameters that tell it from the selection's other choices.
    apart_by: Vec<Key>,
}

/// Refuses candidates that would not be measured on the same probes.
fn check(select: &Select, runs: &[&Run]) -> Result<()> {
    let task = |run: &&Run| {
        let Run { selection, protocol, division, degrader, .. } = run;
        let samples = crate::dataset::Selection { detects: false, ..selection.clone() };
        let mut protocol = protocol.clone();
        (protocol.training_filter, protocol.training_limit) = Default::default();
        (samples, protocol, division.clone(), *degrader)
    };
    let cause = if runs[0].division == Division::None {
        "a selection chooses on development subjects; set `dev` or `folds`".into()
    } else if !runs.iter().map(task).all_equal() {
        "`over` must name parameters of the recipe; these runs differ in their data or their protocol".into()
    } else if runs[0].is_paired() && !runs.iter().map(|run| run.recipe.learns()).all_equal() {
        "under `pairs`, runs that fit nothing are developed on more folds than the others, so they cannot be compared; leave them out with `where`".into()
    } else if let Some((measure, cause)) = select.by.iter().find_map(|by| Some((by, by.objection(runs[0])?))) {
        format!("`by`: `{measure}` {cause}")
    } else {
        return Ok(());
    };
    Err(select.at.error(cause))
}

/// A choice for each combination of the parameters that the selection's runs vary, and that it does not choose.
pub fn choices_of(frame: &RunFrame, select: &Select) -> Result<Vec<Chosen>> {
    let plan = frame.plan;
    if plan.spec.sweeps.iter().any(|sweep| sweep.label == Some(select.label)) {
        return Err(select
            .at
            .error(format_args!("a sweep has the `label` \"{}\" too; give the selection another", select.label)));
    }
    let overlaps = |key: &Key, over: &Key| {
        key.parameter == over.parameter && (key.part.contains(over.part) || over.part.contains(key.part))
    };
    let mut choices = Vec::new();
    for (reading, runs) in frame.filter(&select.selector)?.runs_by_reading()? {
        let varying = plan.varying(runs.iter().map(|&run| &plan.runs[run]));
        if let Some(fixed) = select.over.iter().find(|over| !varying.iter().any(|key| overlaps(key, over))) {
            return Err(select.at.error(format_args!("`over`: the selection's runs do not differ in `{fixed}`")));
        }
        let apart_by =
            varying.into_iter().filter(|key| !select.over.iter().any(|over| overlaps(key, over))).collect_vec();
        let values = |&run: &usize| apart_by.iter().map(|&key| plan.runs[run].value(key)).collect_vec();
        for candidates in runs.into_iter().into_group_map_by(values).into_values().sorted() {
            let runs = candidates.iter().map(|&run| &plan.runs[run]).collect_vec();
            check(select, &runs)?;
            let id = format!(
                "c{}",
                files::digest(format!("{} {}", select.label, runs.iter().map(|run| &run.id).join(" ")), 12)
            );
            let run = runs[0].with_chosen(&select.over, id);
            choices.push(Chosen { select: select.clone(), run, reading, candidates, apart_by: apart_by.clone() });
        }
    }
    if choices.is_empty() { Err(select.at.error("the selection's `where` leaves no run")) } else { Ok(choices) }
}

impl Chosen {
    /// Higher is better. There is none if a measure is withheld.
    fn merit(&self, development: &Measured) -> Option<Vec<f64>> {
        let merit =
            |&by: &Measure| Some(development.value(by)? * if by.rate()?.lower_is_better() { -1.0 } else { 1.0 });
        self.select.by.iter().map(merit).collect()
    }

    /// The run that each fold chooses, or why there is none. A tie goes to the run that the spec has first.
    pub fn pick(&self, results: &Results) -> Result<Result<Vec<usize>, String>> {
        let mut best: Vec<(usize, Vec<f64>)> = Vec::new();
        for &run in &self.candidates {
            let merits = results
                .outcome(run)?
                .ok()
                .and_then(|own| own.development.iter().map(|fold| self.merit(fold)).collect::<Option<Vec<_>>>());
            let Some(merits) = merits.filter(|merits| !merits.is_empty()) else {
                let id = &results.plan.runs[run].id;
                return Ok(Err(format!(
                    "nothing is chosen as \"{}\": run {id} failed, or lacks the measure in `by`",
                    self.select.label
                )));
            };
            for (fold, merit) in merits.into_iter().enumerate() {
                match best.get_mut(fold) {
                    Some(leader) if merit > leader.1 => *leader = (run, merit),
                    Some(_) => {}
                    None => best.push((run, merit)),
                }
            }
        }
        Ok(Ok(best.into_iter().map(|(run, _)| run).collect()))
    }
}

/// A degradation that is off goes without saying.
fn setting_of(run: &Run, key: Key) -> Option<String> {
    let value = run.value(key).filter(|&value| !(value == "0" && key.parameter.name.starts_with("degrade.")))?;
    Some(format!("{key}={value}"))
}

/// What each fold chose, with the deciding measure on both of its sides.
pub fn sheet(results: &Results) -> Result<Sheet> {
    const BLANKS: &str = "Among several folds, the EER is given only for all their evaluation subjects together.";
    let header = ["label", "for", "fold", "choice", "run", "measure", "development", "evaluation"];
    let (mut data, mut shown, mut has_blanks) = (Cells::new(header), Cells::new(header), false);
    for (chosen, picks) in results.choices() {
        let measure = chosen.select.by[0];
        for (fold, &pick) in picks.iter().flatten().enumerate() {
            let (run, Ok(measured)) = (&results.plan.runs[pick], results.outcome(pick)?) else { continue };
            let spell = |keys: &[Key]| keys.iter().filter_map(|&key| setting_of(run, key)).join(" ");
            let words = [
                chosen.select.label.into(),
                spell(&chosen.apart_by),
                (fold + 1).to_string(),
                spell(&chosen.select.over),
                run.id.clone(),
                measure.to_string(),
            ];
            let values = [measured.development[fold].value(measure), measured.fold(fold).value(measure)];
            has_blanks |= values[1].is_none();
            data.push(words.iter().cloned().chain(values.map(|value| value.map(plain).unwrap_or_default())));
            shown.push(
                words
                    .into_iter()
                    .chain(values.map(|value| value.map(|value| fixed(value, decimals(measure))).unwrap_or_default())),
            );
        }
    }
    Ok(Sheet {
        name: NAME.into(),
        title: "What was chosen on the development subjects".into(),
        notes: Vec::from_iter(has_blanks.then(|| BLANKS.into())),
        data,
        shown,
        word_columns: 6,
        synthetic: results.plan.is_synthetic(),
        ..Sheet::default()
    })
}
