//! Drawing text, lines, markers and blocks with plotters.

use anyhow::Result;
use itertools::Itertools;
use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::{
    Circle, Color, DrawingArea, FontTransform, IntoFont, PathElement, Polygon, RGBColor, Rectangle, TextStyle,
};
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::canvas::Page;
use super::figure::{Mark, Point};
use super::font;
use super::style::{BLACK, Colour, Style, WHITE, blend, ink_on};

pub type Spot = (i32, i32);

const VALUE_TEXT: i32 = 62;
/// More points than this are not all marked.
const MARKED: usize = 16;

pub fn rgb([red, green, blue]: Colour) -> RGBColor {
    RGBColor(red, green, blue)
}

pub fn text_style(size: i32, colour: Colour, across: HPos, down: VPos) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(&rgb(colour)).pos(Pos::new(across, down))
}

pub fn upwards(style: TextStyle) -> TextStyle {
    style.transform(FontTransform::Rotate270)
}

/// The part of a segment that is inside the unit square.
fn clip(from: Point, to: Point) -> Option<[Point; 2]> {
    let (mut enter, mut leave) = (0.0f64, 1.0f64);
    for (start, step) in [(from.0, to.0 - from.0), (from.1, to.1 - from.1)] {
        let [a, b] = [-1e-9, 1.0 + 1e-9].map(|edge| (edge - start) / step);
        (enter, leave) = (enter.max(a.min(b)), leave.min(a.max(b)));
    }
    let along = |share: f64| {
        if share == 1.0 { to } else { (from.0 + share * (to.0 - from.0), from.1 + share * (to.1 - from.1)) }
    };
    (enter <= leave).then(|| [along(enter), along(leave)])
}

pub struct Pen<'a>(pub DrawingArea<&'a mut Page, Shift>);

impl Pen<'_> {
    pub fn text(&self, text: &str, style: &TextStyle, at: Spot) -> Result<()> {
        Ok(self.0.draw_text(text, style, at)?)
    }

    pub fn line(&self, spots: Vec<Spot>, style: Style) -> Result<()> {
        let stroke = if style.wide {
            rgb(blend(style.colour, WHITE, 0.3)).stroke_width(28)
        } else {
            rgb(style.colour).stroke_width(10)
        };
        match style.dash.filter(|_| !style.wide) {
            Some((dash, gap)) => self.0.draw(&DashedPathElement::new(spots, dash, gap, stroke))?,
            None => self.0.draw(&PathElement::new(spots, stroke))?,
        }
        Ok(())
    }

    pub fn marker(&self, (x, y): Spot, style: Style) -> Result<()> {
        let Some(outline) = style.marker else { return Ok(()) };
        let (radius, colour) = (if style.wide { 40.0 } else { 22.0 }, rgb(style.colour));
        let inside = if style.filled { colour } else { rgb(WHITE) }.filled();
        if outline.is_empty() {
            return [inside, colour.stroke_width(8)]
                .into_iter()
                .try_for_each(|paint| Ok(self.0.draw(&Circle::new((x, y), radius as i32, paint))?));
        }
        let corners = outline
            .iter()
            .chain(&outline[..1])
            .map(|(u, v)| (x + (u * radius).round() as i32, y + (v * radius).round() as i32))
            .collect_vec();
        self.0.draw(&Polygon::new(&corners[1..], inside))?;
        Ok(self.0.draw(&PathElement::new(corners, colour.stroke_width(8)))?)
    }

    /// Its marker stands at the foot, the side of `a`, where it cannot be taken for a value.
    pub fn block(&self, [a, b]: [Spot; 2], style: Style, lying: bool) -> Result<()> {
        let area = style.area.unwrap_or(style.colour);
        self.0.draw(&Rectangle::new([a, b], rgb(area).filled()))?;
        if area != style.colour {
            self.0.draw(&Rectangle::new([a, b], rgb(style.colour).stroke_width(5)))?;
        }
        let roomy = (a.0 - b.0).abs().min((a.1 - b.1).abs()) >= 45;
        let (across, up) = ((b.0 - a.0) / 2, (b.1 - a.1) / 2);
        let foot =
            if lying { (a.0 + across.clamp(-45, 45), a.1 + up) } else { (a.0 + across, a.1 + up.clamp(-45, 45)) };
        if roomy { self.marker(foot, style) } else { Ok(()) }
    }

    /// Draws a panel's marks between two corners. `share` gives a point's place in the unit square,
    /// and `lying` says that bars run along x.
    pub fn marks(
        &self,
        marks: &[Mark],
        [low, high]: [Spot; 2],
        share: impl Fn(Point) -> Point,
        lying: bool,
    ) -> Result<()> {
        let along =
            |share: f64, from: i32, to: i32| from + (share.clamp(0.0, 1.0) * f64::from(to - from)).round() as i32;
        let spot = |(x, y): Point| (along(x, low.0, high.0), along(y, low.1, high.1));
        let inside = |point: &Point| clip(*point, *point).is_some();
        let mut markers = Vec::new();
        for (index, mark) in marks.iter().enumerate() {
            let points = mark.points().iter().map(|&point| share(point)).collect_vec();
            let corners = || [spot(points[0]), spot(points[1])];
            match mark {
                Mark::Line(_, style) => {
                    let segments =
                        points.iter().tuple_windows().filter(|_| style.line).filter_map(|(&a, &b)| clip(a, b));
                    let joined = segments.map(|ends| ends.map(spot).to_vec()).coalesce(|mut a, b| {
                        if a.last() == b.first() {
                            a.push(b[1]);
                            Ok(a)
                        } else {
                            Err((a, b))
                        }
                    });
                    joined.into_iter().try_for_each(|spots| self.line(spots, *style))?;
                    let visible = points.iter().copied().filter(inside).collect_vec();
                    let stride = if visible.len() > MARKED && style.line { visible.len().div_ceil(6) } else { 1 };
                    // Staggered, so that the markers of close curves do not pile up.
                    markers.extend(
                        visible.into_iter().skip(index * 5 % stride).step_by(stride).map(|point| (spot(point), *style)),
                    );
                }
                Mark::Whisker(_, colour) => {
                    let Some(ends) = clip(points[0], points[1]) else { continue };
                    let (stroke, (u, v)) =
                        (rgb(*colour).stroke_width(6), if points[0].0 == points[1].0 { (14, 0) } else { (0, 14) });
                    self.0.draw(&PathElement::new(ends.map(spot), stroke))?;
                    for (x, y) in points.iter().copied().filter(inside).map(spot) {
                        self.0.draw(&PathElement::new([(x - u, y - v), (x + u, y + v)], stroke))?;
                    }
                }
                Mark::Block(_, style) => self.block(corners(), *style, lying)?,
                Mark::Label(_, text, background) => {
                    let [a, b] = corners();
                    if font::width(text, VALUE_TEXT) + 8 <= (a.0 - b.0).abs() && VALUE_TEXT <= (a.1 - b.1).abs() {
                        self.text(
                            text,
                            &text_style(VALUE_TEXT, ink_on(*background), HPos::Center, VPos::Center),
                            ((a.0 + b.0) / 2, (a.1 + b.1) / 2),
                        )?;
                    }
                }
                Mark::EndLabel(_, text) => {
                    let ([a, b], width) = (corners(), font::width(text, VALUE_TEXT));
                    if lying && b.0 + 25 + width <= high.0 + 60 {
                        self.text(
                            text,
                            &text_style(VALUE_TEXT, BLACK, HPos::Left, VPos::Center),
                            (b.0 + 25, (a.1 + b.1) / 2),
                        )?;
                    } else if !lying && width <= (a.0 - b.0).abs() && b.1 - VALUE_TEXT > high.1 {
                        self.text(
                            text,
                            &text_style(VALUE_TEXT, BLACK, HPos::Center, VPos::Bottom),
                            ((a.0 + b.0) / 2, b.1 - 15),
                        )?;
                    }
                }
            }
        }
        markers.into_iter().try_for_each(|(spot, style)| self.marker(spot, style))
    }
}
