//! From TOML to a validated list of runs.

pub mod breakdown;
mod choices;
mod conditions;
pub mod effect;
mod extends;
pub mod key;
pub mod kind;
pub mod layer;
pub mod measure;
pub mod node;
pub mod outputs;
pub mod parameters;
pub mod plan;
pub mod resolve;
mod resolver;
pub mod run;
pub mod select;
pub mod views;

use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;

use crate::problem::usage;
use crate::{files, limits};
use breakdown::Breakdown;
use extends::Ancestry;
use key::Key;
use layer::{Layer, Setting};
use measure::Measure;
use node::{Node, Origin, Text, keep};
use outputs::{Chart, Claim, Published, Select, Table, Timing};
use select::{Facet, Selector};
use views::ViewNames;

/// A spec that comes with the program. Its file is a copy of the one in `experiments/`, and a test keeps them equal.
struct BuiltIn {
    name: &'static str,
    text: &'static str,
}

const PAPER: &str = include_str!("../../specs/paper.toml");
pub const BEST: &str = include_str!("../../specs/best.toml");
const BUILT_IN: [BuiltIn; 2] = [BuiltIn { name: "paper", text: PAPER }, BuiltIn { name: "best", text: BEST }];

#[derive(Debug, Clone, Default)]
pub struct Spec {
    pub path: PathBuf,
    pub built_in: bool,
    pub text: String,
    pub title: Text,
    pub description: Option<Text>,
    pub base: Layer,
    pub sweeps: Vec<Layer>,
    /// Everything else is repeated under each combination of these.
    pub readings: Layer,
    /// The `--set` arguments.
    pub overrides: Vec<String>,
    pub selects: Vec<Select>,
    pub tables: Vec<Table>,
    pub charts: Vec<Chart>,
    pub claims: Vec<Claim>,
    pub published: Vec<Published>,
    pub timings: Vec<Timing>,
    /// Every view that it or an extended spec has named, even if a later `views` leaves that one out.
    view_names: ViewNames,
}

impl Spec {
    pub fn paper(overrides: &[String]) -> Result<Self> {
        Self { built_in: true, ..Self::parse(Path::new("paper.toml"), PAPER.into(), &mut Ancestry::default())? }
            .overridden(overrides)
    }

    pub fn load(path: &Path, overrides: &[String]) -> Result<Self> {
        Self::read(path, &mut Ancestry::default())?.overridden(overrides)
    }

    /// Comments and layout aside.
    pub fn is_paper(&self) -> bool {
        self.text == PAPER || self.stem() == "paper" && self.text.parse::<toml::Table>().ok() == PAPER.parse().ok()
    }

    /// What tells it from other specs of its name, where its path is not known: its title, if it has one.
    pub fn identity(&self) -> String {
        let settings = self.settings().map(|setting| format!("{}={:?}", setting.key, setting.values));
        if self.title == self.stem() || self.title.is_empty() {
            format!("{} {}", self.stem(), files::digest(settings.collect::<String>(), 8))
        } else {
            self.title.into()
        }
    }

    /// Whether the claims and published values are to be judged across `[readings]`.
    pub fn is_study(&self) -> bool {
        !(self.readings.settings.is_empty() && self.readings.measures.is_empty())
    }

    pub fn stem(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    fn read(path: &Path, ancestry: &mut Ancestry) -> Result<Self> {
        let text = files::read_text(path, limits::SPEC_BYTES).map_err(|error| usage!("{error:#}"))?;
        Self::parse(path, text, ancestry)
    }

    fn parse(path: &Path, text: String, ancestry: &mut Ancestry) -> Result<Self> {
        const KEYS: &[&str] = &[
            "title",
            "description",
            "extends",
            "base",
            "sweep",
            "condition",
            "readings",
            "select",
            "table",
            "chart",
            "claim",
            "published",
            "timing",
        ];
        let root = Node::parse(keep(path.to_string_lossy()), &text)?;
        let entries = layer::flatten("a spec", &root)?;
        // `base.divisions` would pass for a parameter of a view, and `[bsae]` for one of a view that does not exist.
        let is_parameter = |name: &str| Key::parse(name).is_ok_and(|key| key.part.view.is_none_or(views::is_built_in));
        if let Some((name, node)) = entries.iter().find(|(name, _)| is_parameter(name)) {
            return Err(node.at.error(format_args!("`{name}` is a parameter; put it under [base] or [[sweep]]")));
        } else if entries.is_empty() {
            return Err(root.at.error("the spec is empty; it needs [base] or [[sweep]]"));
        }
        let fields = root.fields("a spec", KEYS)?;
        let mut spec = match fields.get("extends") {
            Some(node) => ancestry.inherit(path, node)?,
            None => Self::default(),
        };
        let layer = |name| fields.get(name).map_or(Ok(Layer::default()), |node| Layer::read(name, node));
        (spec.path, spec.text) = (path.into(), text);
        spec.title = fields.text("title")?.unwrap_or(keep(spec.stem()));
        spec.description = fields.text("description")?;
        spec.base = spec.base.under(&layer("base")?);
        spec.readings = layer("readings")?;
        spec.sweeps.extend(fields.each("sweep", |node| Layer::read("sweep", node))?);
        fields.get("condition").map(|conditions| spec.repeat_under(conditions)).transpose()?;
        spec.selects.extend(fields.each("select", Select::read)?);
        spec.claims.extend(fields.each("claim", Claim::read)?);
        spec.published.extend(fields.each("published", Published::read)?);
        spec.tables = fields.each("table", Table::read)?;
        spec.charts = fields.each("chart", Chart::read)?;
        spec.timings = fields.each("timing", Timing::read)?;
        spec.view_names = spec.view_names.with_those_of(spec.settings());
        Ok(spec)
    }

    fn overridden(mut self, overrides: &[String]) -> Result<Self> {
        for argument in overrides {
            let at = Origin { file: keep(format!("--set {argument}")), line: 0 };
            let (name, value) = argument.split_once('=').ok_or_else(|| at.error("expected KEY=VALUE"))?;
            let setting = Setting::read(name, &Node::parse_argument(at, value.trim()))?;
            self.sweeps
                .iter_mut()
                .chain([&mut self.base, &mut self.readings])
                .for_each(|layer| layer.remove(setting.key));
            self.base.settings.push(setting);
        }
        if !overrides.is_empty() {
            // What was typed about the spec's own runs may be false of these.
            let note = Some(keep(format!("Run with {}.", overrides.join(", "))));
            self.description = note;
            self.tables.iter_mut().for_each(|table| table.output.note = note);
            self.charts.iter_mut().for_each(|chart| chart.output.note = note);
        }
        self.overrides = overrides.to_vec();
        self.check_names(&self.view_names.with_those_of(self.settings()))?;
        Ok(self.without_muct_choices_on_other_data())
    }

    fn check_names(&self, views: &ViewNames) -> Result<()> {
        self.settings()
            .chain(self.selectors().flat_map(|selector| &selector.settings))
            .try_for_each(|own| views.check(own))?;
        for (facet, at) in self.facets() {
            facet.key().map_or(Ok(()), |key| views.check_key(key, at))?;
        }
        Ok(())
    }

    /// All that set a parameter of some run.
    pub fn settings(&self) -> impl Iterator<Item = &Setting> + Clone {
        let layers = [&self.base, &self.readings].into_iter().chain(&self.sweeps);
        layers.flat_map(|layer| layer.inherited.iter().chain(&layer.settings))
    }

    fn selectors(&self) -> impl Iterator<Item = &Selector> {
        (self.tables.iter().map(|table| &table.output.selector))
            .chain(self.charts.iter().map(|chart| &chart.output.selector))
            .chain(self.claims.iter().flat_map(|claim| claim.sides.iter().chain([&claim.common])))
            .chain(self.timings.iter().flat_map(|timing| timing.sides.iter().chain([&timing.common])))
            .chain(self.published.iter().map(|entry| &entry.selector))
            .chain(self.selects.iter().map(|select| &select.selector))
    }

    /// The groups of probes whose EER a table, a chart or a claim asks for.
    pub fn breakdowns_of_eer(&self) -> Vec<Breakdown> {
        let has_eer = |measures: &[Measure]| measures.iter().any(|measure| measure.plain() == Measure::Eer);
        (self.tables.iter().filter(|table| has_eer(&table.output.measures)).map(Table::breakdown))
            .chain(self.charts.iter().filter(|chart| has_eer(&chart.output.measures)).map(Chart::breakdown))
            .chain(self.claims.iter().filter(|claim| has_eer(&[claim.measure])).flat_map(Claim::breakdowns))
            .filter(|breakdown| !breakdown.is_whole())
            .unique()
            .collect()
    }

    /// What the axes of its tables and charts go by, each with where its table or chart was written.
    fn facets(&self) -> Vec<(Facet, Origin)> {
        let mut facets = Vec::new();
        for table in &self.tables {
            facets.extend(table.rows.iter().chain(&table.columns).map(|&facet| (facet, table.output.at)));
        }
        for chart in &self.charts {
            facets.extend(chart.facets().concat().into_iter().map(|facet| (facet, chart.output.at)));
        }
        for select in &self.selects {
            facets.extend(select.over.iter().map(|&key| (Facet::Parameter(key), select.at)));
        }
        facets
    }

    /// Every key that it sets, selects by or puts on an axis.
    pub fn keys(&self) -> impl Iterator<Item = Key> {
        let settings = self.settings().chain(self.selectors().flat_map(|selector| &selector.settings));
        settings.map(|setting| setting.key).chain(self.facets().into_iter().filter_map(|(facet, _)| facet.key()))
    }
}
