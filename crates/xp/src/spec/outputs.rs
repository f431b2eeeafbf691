//! What a spec declares besides its runs: tables, charts, claims and published values.

use anyhow::Result;

use super::breakdown::Breakdown;
use super::key::Key;
use super::layer::flatten;
use super::measure::Measure;
use super::node::{Fields, Node, Origin, Text};
use super::select::{Facet, Selector};

/// What tables and charts have in common.
#[derive(Debug, Clone)]
pub struct Output {
    pub name: Text,
    pub title: Option<Text>,
    /// It takes the place of all the notes.
    pub caption: Option<Text>,
    /// It comes before the notes that xp writes.
    pub note: Option<Text>,
    pub selector: Selector,
    pub measures: Vec<Measure>,
    pub intervals: Option<bool>,
    /// What to print in place of a value or a parameter's name.
    pub names: Vec<(Text, Text)>,
    pub at: Origin,
}

const OUTPUT_KEYS: [&str; 7] = ["name", "title", "caption", "note", "where", "intervals", "names"];

impl Output {
    pub fn plain(name: Text, at: Origin) -> Self {
        Self {
            name,
            title: None,
            caption: None,
            note: None,
            selector: Selector::default(),
            measures: vec![Measure::Rank(1)],
            intervals: None,
            names: Vec::new(),
            at,
        }
    }

    /// How it divides the probes, with these facets on its axes.
    pub fn breakdown(&self, facets: &[Facet]) -> Breakdown {
        let columns = facets.iter().filter_map(|facet| facet.probe_column()).collect();
        Breakdown { filters: self.selector.probes.clone(), columns }
    }

    fn read(fields: &Fields, measure_key: &str) -> Result<Self> {
        if let Some((note, _)) = fields.get("note").zip(fields.get("caption")) {
            return Err(note.at.error("a `caption` is the whole text, so it leaves no place for a `note`"));
        }
        let node = fields.need("name")?;
        let name = node.text("name")?;
        if !(1..=100).contains(&name.len())
            || name.starts_with(['.', '-'])
            || !name.chars().all(|c| c.is_alphanumeric() || "-_. ".contains(c))
        {
            return Err(node.at.error(format_args!(
                "`name` becomes a file name, so it takes up to 100 letters, digits, `-`, `_` and `.`, not `{name}`"
            )));
        }
        let measures = fields.each(measure_key, Measure::read)?;
        let names = fields.get("names").map_or(Ok(Vec::new()), |names| flatten("names", names))?;
        Ok(Self {
            name,
            title: fields.text("title")?,
            caption: fields.text("caption")?,
            note: fields.text("note")?,
            selector: Selector::read("where", fields.get("where"))?,
            measures: if measures.is_empty() { vec![Measure::Rank(1)] } else { measures },
            intervals: fields.flag("intervals")?,
            names: names
                .into_iter()
                .map(|(value, node)| Ok((super::node::keep(value), node.text("names")?)))
                .collect::<Result<_>>()?,
            at: fields.at,
        })
    }
}

#[derive(Debug, Clone)]
pub struct Table {
    pub output: Output,
    pub rows: Vec<Facet>,
    pub columns: Vec<Facet>,
    pub bold: Option<Line>,
}

/// What the best value is looked for in.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Line {
    Row,
    Column,
}

impl Table {
    pub fn breakdown(&self) -> Breakdown {
        self.output.breakdown(&[&self.rows[..], &self.columns].concat())
    }

    pub fn read(node: &Node) -> Result<Self> {
        let fields = node.fields("a table", &[&OUTPUT_KEYS[..], &["rows", "columns", "value", "bold"]].concat())?;
        let (rows, mut columns) = (fields.each("rows", Facet::read)?, fields.each("columns", Facet::read)?);
        let output = Output::read(&fields, "value")?;
        if (columns.is_empty() || output.measures.len() > 1)
            && !rows.iter().chain(&columns).any(|&facet| facet == Facet::Measure)
        {
            columns.push(Facet::Measure);
        }
        let lines =
            [("true", Some(Line::Column)), ("column", Some(Line::Column)), ("row", Some(Line::Row)), ("false", None)];
        Ok(Self { output, rows, columns, bold: fields.choice("bold", &lines)?.flatten() })
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ChartKind {
    Line,
    Bar,
    Heatmap,
    Cmc,
    Roc,
    Det,
    Scores,
    Claims,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct AxisOptions {
    pub title: Option<Text>,
    pub limits: Option<[f64; 2]>,
}

#[derive(Debug, Clone)]
pub struct Chart {
    pub output: Output,
    pub kind: ChartKind,
    pub x: Vec<Facet>,
    /// A heat map's rows are its series.
    pub series: Vec<Facet>,
    pub panels: Vec<Facet>,
    pub axes: [AxisOptions; 2],
    pub single_column: bool,
    /// In inches.
    pub height: Option<f64>,
    /// Whether all panels have one range along x, if the spec says.
    pub shared_x: Option<bool>,
}

impl Chart {
    pub fn read(node: &Node) -> Result<Self> {
        use ChartKind::*;
        const KEYS: [&str; 13] = [
            "kind", "x", "y", "value", "series", "panels", "x_title", "y_title", "x_limits", "y_limits", "width",
            "height", "shared_x",
        ];
        const KINDS: [(&str, ChartKind); 8] = [
            ("line", Line),
            ("bar", Bar),
            ("heatmap", Heatmap),
            ("cmc", Cmc),
            ("roc", Roc),
            ("det", Det),
            ("scores", Scores),
            ("claims", Claims),
        ];
        let fields = node.fields("a chart", &[&OUTPUT_KEYS[..], &KEYS].concat())?;
        let kind = fields.choice("kind", &KINDS)?.unwrap_or(Line);
        let (needed, unused): (&[&str], &[&str]) = match kind {
            Line => (&["x"], &["value"]),
            Bar => (&["x"], &["value", "shared_x"]),
            Heatmap => (&["x", "y"], &["series", "intervals", "x_limits", "y_limits", "shared_x"]),
            Claims => (&[], &["x", "y", "value", "series", "panels", "where", "intervals", "y_limits", "shared_x"]),
            Scores => (&[], &["x", "y", "value", "intervals"]),
            Cmc | Roc | Det => (&[], &["x", "y", "value", "intervals", "shared_x"]),
        };
        needed.iter().try_for_each(|key| fields.need(key).map(drop))?;
        if let Some((key, node)) = unused.iter().find_map(|key| Some((key, fields.get(key)?))) {
            return Err(node.at.error(format_args!("`{key}` does not apply to this `kind` of chart")));
        }
        let axis = |name: &str| -> Result<_> {
            let key = format!("{name}_limits");
            let limits = match fields.each(&key, |limit| limit.number(&key))?[..] {
                [] => None,
                [low, high]
                    if high - low > 1e-9 * high.abs().max(1.0)
                        && high - low < 1e12
                        && (low > 0.0 || !(kind == Det || kind == Roc && name == "x"))
                        && (high < 100.0 || kind != Det) =>
                {
                    Some([low, high])
                }
                _ => {
                    return Err(fields.need(&key)?.at.error(format_args!(
                        "`{key}` must be [low, high], under 1e12 apart; above 0 on a ROC's x axis, and between 0 and 100 on a DET"
                    )));
                }
            };
            Ok(AxisOptions { title: fields.text(&format!("{name}_title"))?, limits })
        };
        let mut chart = Self {
            output: Output::read(&fields, if kind == Heatmap { "value" } else { "y" })?,
            kind,
            x: fields.each("x", Facet::read)?,
            series: fields.each(if kind == Heatmap { "y" } else { "series" }, Facet::read)?,
            panels: fields.each("panels", Facet::read)?,
            axes: [axis("x")?, axis("y")?],
            single_column: fields.choice("width", &[("single", true), ("double", false)])?.unwrap_or(false),
            height: fields.get("height").map(height_of).transpose()?,
            shared_x: fields.flag("shared_x")?,
        };
        if chart.shared_x == Some(false) && chart.axes[0].limits.is_some() {
            return Err(fields.at.error("`x_limits` holds for every panel, so it leaves `shared_x = false` no effect"));
        } else if [Roc, Det, Scores].contains(&kind) {
            // These draw every comparison, so they need nothing of a run but that it has probes.
            chart.output.measures = vec![Measure::Probes];
        }
        if chart.output.measures.len() > 1 && !chart.facets().concat().contains(&Facet::Measure) {
            chart.series.push(Facet::Measure);
        }
        if kind == Scores && !chart.breakdown().is_whole() {
            return Err(fields.at.error("score distributions cannot be broken down by `probe.` columns"));
        }
        Ok(chart)
    }

    pub fn breakdown(&self) -> Breakdown {
        self.output.breakdown(&self.facets().concat())
    }

    pub fn facets(&self) -> [&[Facet]; 3] {
        [&self.panels, &self.series, &self.x]
    }
}

fn height_of(node: &Node) -> Result<f64> {
    let inches = Some(node.number("height")?).filter(|inches| (1.0..=20.0).contains(inches));
    inches.ok_or_else(|| node.at.error("`height` is in inches, from 1 to 20"))
}

/// "Of these runs, take the one that is best on the development subjects."
#[derive(Debug, Clone)]
pub struct Select {
    /// What tables, charts and claims call the chosen run.
    pub label: Text,
    pub selector: Selector,
    /// The parameters that are chosen.
    pub over: Vec<Key>,
    /// The first decides, and each later one breaks ties.
    pub by: Vec<Measure>,
    pub at: Origin,
}

impl Select {
    pub fn read(node: &Node) -> Result<Self> {
        let fields = node.fields("a selection", &["label", "where", "over", "by"])?;
        let key = |node: &Node| Key::parse(node.text("over")?).map_err(|cause| node.at.error(cause));
        let (over, by) = (fields.each("over", key)?, fields.each("by", Measure::read)?);
        if over.is_empty() {
            return Err(fields.at.error("a selection needs `over`: the parameters that it chooses"));
        } else if let Some(count) = by.iter().find(|measure| measure.rate().is_none()) {
            return Err(fields.at.error(format_args!("`by` must be a rate, and `{count}` is none")));
        }
        Ok(Self {
            label: fields.text("label")?.unwrap_or(super::run::CHOSEN),
            selector: Selector::read("where", fields.get("where"))?.without_probes(fields.at)?,
            over,
            by: if by.is_empty() { vec![Measure::Eer] } else { by.into_iter().map(Measure::plain).collect() },
            at: fields.at,
        })
    }
}

/// "These runs beat those, on this measure."
#[derive(Debug, Clone)]
pub struct Claim {
    pub text: Text,
    pub common: Selector,
    pub sides: [Selector; 2],
    pub measure: Measure,
    pub at: Origin,
}

impl Claim {
    pub fn read(node: &Node) -> Result<Self> {
        let fields = node.fields("a claim", &["text", "where", "better", "worse", "measure"])?;
        let measure = fields.get("measure").map_or(Ok(Measure::Rank(1)), Measure::read)?;
        if measure.rate().is_none() {
            return Err(fields
                .need("measure")?
                .at
                .error(format_args!("a claim's `measure` must be a rate, and `{measure}` is a count or an error")));
        }
        let side = |key| Selector::read(key, Some(fields.need(key)?));
        let (text, common) = (fields.need("text")?.text("text")?, Selector::read("where", fields.get("where"))?);
        Ok(Self { text, common, sides: [side("better")?, side("worse")?], measure, at: fields.at })
    }

    /// The probes that count on each side.
    pub fn breakdowns(&self) -> [Breakdown; 2] {
        self.sides
            .each_ref()
            .map(|side| Breakdown { filters: [&self.common.probes[..], &side.probes].concat(), columns: Vec::new() })
    }
}

/// A value from the literature, and the run that it is set beside.
#[derive(Debug, Clone)]
pub struct Published {
    pub selector: Selector,
    pub measure: Measure,
    pub value: f64,
    pub at: Origin,
}

impl Published {
    pub fn read(node: &Node) -> Result<Self> {
        let (values, keys): (Vec<_>, Vec<_>) =
            flatten("published", node)?.into_iter().partition(|(key, _)| Measure::named(key).is_some());
        let selector = Selector::from_entries(keys)?.without_probes(node.at)?;
        match values.first().and_then(|(name, value)| Some((name, Measure::named(name)?, value))) {
            Some((name, measure, value)) if values.len() == 1 => {
                Ok(Self { selector, measure, value: value.number(name)?, at: node.at })
            }
            _ => Err(node.at.error(
                "a published value needs one measure, such as `rank1 = 93.6`, beside the parameters of its run",
            )),
        }
    }
}

/// What a timing claim measures.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stage {
    /// From a probe's template to its best match.
    Matching,
    /// From a probe's crops to its best match.
    Identifying,
    /// Fitting, enrolling, and identifying every probe.
    Total,
}

/// "This run is faster than that one."
#[derive(Debug, Clone)]
pub struct Timing {
    pub text: Text,
    pub common: Selector,
    pub sides: [Selector; 2],
    pub stage: Stage,
    pub at: Origin,
}

impl Timing {
    pub fn read(node: &Node) -> Result<Self> {
        let fields = node.fields("a timing", &["text", "where", "faster", "slower", "stage"])?;
        let stage = fields.choice(
            "stage",
            &[("matching", Stage::Matching), ("identifying", Stage::Identifying), ("total", Stage::Total)],
        )?;
        let side = |key| Selector::read(key, Some(fields.need(key)?))?.without_probes(fields.at);
        Ok(Self {
            text: fields.need("text")?.text("text")?,
            common: Selector::read("where", fields.get("where"))?.without_probes(fields.at)?,
            sides: [side("faster")?, side("slower")?],
            stage: stage.unwrap_or(Stage::Total),
            at: fields.at,
        })
    }
}
