//! A page as SVG. Its text stays text, so it can be searched and edited.

use itertools::Itertools;

use super::canvas::{Outline, Page, Shape, Text, UNITS_PER_POINT};
use crate::text::xml;

fn element(outline: &Outline) -> String {
    let list = |points: &[(i32, i32)]| points.iter().map(|(x, y)| format!("{x},{y}")).join(" ");
    match outline {
        Outline::Open(points) => format!(r#"polyline points="{}""#, list(points)),
        Outline::Closed(points) => format!(r#"polygon points="{}""#, list(points)),
        Outline::Circle((x, y), radius) => format!(r#"circle cx="{x}" cy="{y}" r="{radius}""#),
    }
}

pub fn write(page: &Page) -> String {
    let shape = |(shape, [red, green, blue]): &(Shape, [u8; 3])| {
        let colour = format!("#{red:02x}{green:02x}{blue:02x}");
        match shape {
            Shape::Fill(outline) => format!(r#"<{} fill="{colour}"/>"#, element(outline)),
            Shape::Stroke(outline, width) => {
                format!(r#"<{} stroke="{colour}" stroke-width="{width}"/>"#, element(outline))
            }
            Shape::Text(Text { text, size, at: (x, y), halves, turned }) => {
                let turn = if *turned { format!(r#" transform="rotate(-90 {x} {y})""#) } else { String::new() };
                let anchor = ["start", "middle", "end"][*halves as usize];
                format!(
                    r#"<text x="{x}" y="{y}" font-size="{size}" text-anchor="{anchor}" fill="{colour}"{turn}>{}</text>"#,
                    xml(text)
                )
            }
        }
    };
    let (width, height) = page.size;
    let [points_wide, points_high] = [width, height].map(|length| length as f32 / UNITS_PER_POINT);
    let size = format!(r#"width="{points_wide}pt" height="{points_high}pt" viewBox="0 0 {width} {height}""#);
    let defaults = r#"fill="none" stroke-linejoin="round" font-family="DejaVu Sans, Verdana, sans-serif""#;
    let shapes = page.shapes.iter().map(shape).join("\n");
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" {size} {defaults}>\n<title>{}</title>\n{shapes}\n</svg>\n",
        xml(&page.title)
    )
}
