//! What a chart shows, in the coordinates of its data.

use super::style::{Colour, Style};
use crate::spec::outputs::AxisOptions;

pub type Point = (f64, f64);

#[derive(Debug, Clone, PartialEq)]
pub enum Scale {
    Linear,
    Log,
    /// Percentages, spaced as normal deviates.
    Probit,
    /// A name at 0, 1, 2..., from the left or the top.
    Names(Vec<String>),
}

#[derive(Debug, Clone)]
pub struct Axis {
    pub title: String,
    pub scale: Scale,
    pub limits: Option<[f64; 2]>,
    /// Values to put ticks at, if there is room for them all.
    pub ticks: Vec<f64>,
    /// No tick is put outside these.
    pub bounds: [f64; 2],
    /// How many bars stand at each name.
    pub bars: usize,
    /// Whether every panel has the same range.
    pub shared: bool,
}

impl Axis {
    pub fn linear(title: &str) -> Self {
        let bounds = [f64::MIN, f64::MAX];
        Self {
            title: title.into(),
            scale: Scale::Linear,
            limits: None,
            ticks: Vec::new(),
            bounds,
            bars: 1,
            shared: true,
        }
    }

    pub fn percent(title: &str) -> Self {
        Self { bounds: [0.0, 100.0], ..Self::linear(title) }
    }

    pub fn names(title: &str, names: Vec<String>) -> Self {
        Self { scale: Scale::Names(names), ..Self::linear(title) }
    }

    pub fn has_names(&self) -> bool {
        matches!(self.scale, Scale::Names(_))
    }

    /// With what the spec asks for.
    pub fn set(self, options: AxisOptions) -> Self {
        let scale = if self.scale == Scale::Log && options.limits.is_some_and(|[low, _]| low <= 0.0) {
            Scale::Linear
        } else {
            self.scale
        };
        Self {
            title: options.title.map_or(self.title, String::from),
            limits: options.limits.or(self.limits),
            scale,
            ..self
        }
    }
}

#[derive(Debug, Clone)]
pub enum Mark {
    Line(Vec<Point>, Style),
    Whisker([Point; 2], Colour),
    Block([Point; 2], Style),
    /// Text in the middle of a block of this colour, if it fits.
    Label([Point; 2], String, Colour),
    /// Text beyond the far end of a bar, if it fits.
    EndLabel([Point; 2], String),
}

impl Mark {
    pub fn points(&self) -> &[Point] {
        match self {
            Self::Line(points, _) => points,
            Self::Whisker(ends, _) | Self::Block(ends, _) | Self::Label(ends, ..) | Self::EndLabel(ends, _) => ends,
        }
    }

    /// With x and y exchanged.
    pub fn turned(mut self) -> Self {
        let points: &mut [Point] = match &mut self {
            Self::Line(points, _) => points,
            Self::Whisker(ends, _) | Self::Block(ends, _) | Self::Label(ends, ..) | Self::EndLabel(ends, _) => ends,
        };
        points.iter_mut().for_each(|point| *point = (point.1, point.0));
        self
    }
}

#[derive(Debug, Clone, Default)]
pub struct Panel {
    pub title: String,
    pub marks: Vec<Mark>,
    /// Where the panels do not share their x axis, these take the place of its ticks.
    pub x_ticks: Vec<f64>,
}

impl Panel {
    pub fn new(title: String, marks: Vec<Mark>) -> Self {
        Self { title, marks, x_ticks: Vec::new() }
    }
}

#[derive(Debug, Clone)]
pub struct Figure {
    pub name: String,
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    pub panels: Vec<Panel>,
    pub legend: Vec<(String, Style)>,
    /// The sentences of the caption.
    pub notes: Vec<String>,
    /// The user's own words, in place of those.
    pub caption: Option<String>,
    pub single_column: bool,
    /// Of the whole page, in inches.
    pub height: Option<f64>,
    pub synthetic: bool,
}

impl Figure {
    pub fn new(name: &str, title: &str, x: Axis, y: Axis) -> Self {
        Self {
            name: name.into(),
            title: title.into(),
            x,
            y,
            panels: Vec::new(),
            legend: Vec::new(),
            notes: Vec::new(),
            caption: None,
            single_column: false,
            height: None,
            synthetic: false,
        }
    }
}
