//! A plotters back end that keeps what is drawn, so that one drawing becomes SVG, PNG and PDF.

use std::convert::Infallible;

use plotters_backend::text_anchor::{HPos, VPos};
use plotters_backend::{
    BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind, FontTransform,
};

use super::font;
use super::style::Colour;

/// Lengths are in tenths of a point, from the top left.
pub const UNITS_PER_POINT: f32 = 10.0;

#[derive(Debug)]
pub enum Outline {
    Open(Vec<BackendCoord>),
    Closed(Vec<BackendCoord>),
    Circle(BackendCoord, i32),
}

/// One line of text.
#[derive(Debug)]
pub struct Text {
    pub text: String,
    pub size: i32,
    /// A point on its baseline, and how much of the text comes before it, in halves.
    pub at: BackendCoord,
    pub halves: i32,
    /// Whether it reads upwards.
    pub turned: bool,
}

impl Text {
    pub fn start(&self) -> BackendCoord {
        let before = font::width(&self.text, self.size) * self.halves / 2;
        if self.turned { (self.at.0, self.at.1 + before) } else { (self.at.0 - before, self.at.1) }
    }
}

#[derive(Debug)]
pub enum Shape {
    Fill(Outline),
    Stroke(Outline, u32),
    Text(Text),
}

#[derive(Debug, Default)]
pub struct Page {
    pub size: (i32, i32),
    pub title: String,
    pub shapes: Vec<(Shape, Colour)>,
}

type Drawn<T = ()> = Result<T, DrawingErrorKind<Infallible>>;

impl Page {
    fn add(&mut self, shape: Shape, colour: BackendColor) -> Drawn {
        self.shapes.extend((colour.alpha > 0.0).then(|| (shape, colour.rgb.into())));
        Ok(())
    }

    fn paint(&mut self, outline: Outline, style: &impl BackendStyle, fill: bool) -> Drawn {
        self.add(if fill { Shape::Fill(outline) } else { Shape::Stroke(outline, style.stroke_width()) }, style.color())
    }
}

impl DrawingBackend for &mut Page {
    type ErrorType = Infallible;

    fn get_size(&self) -> (u32, u32) {
        (self.size.0 as u32, self.size.1 as u32)
    }

    fn ensure_prepared(&mut self) -> Drawn {
        Ok(())
    }

    fn present(&mut self) -> Drawn {
        Ok(())
    }

    fn draw_pixel(&mut self, point: BackendCoord, colour: BackendColor) -> Drawn {
        self.add(Shape::Fill(Outline::Circle(point, 1)), colour)
    }

    fn draw_line<S: BackendStyle>(&mut self, from: BackendCoord, to: BackendCoord, style: &S) -> Drawn {
        self.draw_path([from, to], style)
    }

    fn draw_rect<S: BackendStyle>(&mut self, a: BackendCoord, b: BackendCoord, style: &S, fill: bool) -> Drawn {
        self.paint(Outline::Closed(vec![a, (b.0, a.1), b, (a.0, b.1)]), style, fill)
    }

    fn draw_path<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(&mut self, path: I, style: &S) -> Drawn {
        let mut points = Vec::from_iter(path);
        points.dedup();
        match &points[..] {
            [first, .., last] if first == last => self.paint(Outline::Closed(points[1..].to_vec()), style, false),
            [_, _, ..] => self.paint(Outline::Open(points), style, false),
            _ => Ok(()),
        }
    }

    fn draw_circle<S: BackendStyle>(&mut self, centre: BackendCoord, radius: u32, style: &S, fill: bool) -> Drawn {
        self.paint(Outline::Circle(centre, radius as i32), style, fill)
    }

    fn fill_polygon<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(&mut self, corners: I, style: &S) -> Drawn {
        self.paint(Outline::Closed(Vec::from_iter(corners)), style, true)
    }

    fn draw_text<S: BackendTextStyle>(&mut self, text: &str, style: &S, (x, y): BackendCoord) -> Drawn {
        let (size, turned) = (style.size() as i32, matches!(style.transform(), FontTransform::Rotate270));
        let halves = match style.anchor().h_pos {
            HPos::Left => 0,
            HPos::Center => 1,
            HPos::Right => 2,
        };
        let top = match style.anchor().v_pos {
            VPos::Top => 0,
            VPos::Center => -font::height(text, size) / 2,
            VPos::Bottom => -font::height(text, size),
        };
        for (line, index) in text.lines().zip(0..) {
            let down = top + size * 19 / 20 + index * font::height(" ", size);
            let at = if turned { (x + down, y) } else { (x, y + down) };
            self.add(Shape::Text(Text { text: line.into(), size, at, halves, turned }), style.color())?;
        }
        Ok(())
    }

    fn estimate_text_size<S: BackendTextStyle>(&self, text: &str, style: &S) -> Drawn<(u32, u32)> {
        Ok((font::width(text, style.size() as i32) as u32, font::height(text, style.size() as i32) as u32))
    }
}
