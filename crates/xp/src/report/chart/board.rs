//! A sheet of captioned pictures.

use anyhow::Result;
use perifuse::features::Illustration;
use perifuse::image::Image;
use plotters::prelude::IntoDrawingArea;
use plotters::style::text_anchor::{HPos, VPos};

use super::canvas::Page;
use super::marks::{Pen, rgb, text_style};
use super::style::{BLACK, VERMILION, WHITE};
use super::{font, png};
use crate::report::sheet::SYNTHETIC;

const WIDTH: i32 = 5040;
const GAP: i32 = 40;
const HEADING: i32 = 88;

pub struct Tile {
    /// One above the other.
    pub images: Vec<Image>,
    pub caption: String,
}

impl Tile {
    pub fn new(image: Image, caption: impl Into<String>) -> Self {
        Self { images: vec![image], caption: caption.into() }
    }
}

impl From<Illustration> for Tile {
    fn from(Illustration { image, caption }: Illustration) -> Self {
        Self::new(image, caption)
    }
}

pub struct Section {
    pub title: String,
    pub tiles: Vec<Tile>,
}

pub struct Board {
    pub title: String,
    pub synthetic: bool,
    pub columns: usize,
    pub sections: Vec<Section>,
}

impl Board {
    pub fn png(&self) -> Result<Vec<u8>> {
        let slot = (WIDTH - GAP) / self.columns as i32 - GAP;
        let (mut texts, mut pictures, mut top) = (Vec::new(), Vec::new(), GAP);
        let mut write = |text: &str, size: i32, colour, (x, y): (i32, i32), room: i32| {
            let text = font::wrap(text, size, room);
            let bottom = y + font::height(&text, size) + GAP / 2;
            texts.push((text, text_style(size, colour, HPos::Left, VPos::Top), (x, y)));
            bottom
        };
        top = write(&self.title, HEADING, BLACK, (GAP, top), WIDTH - 2 * GAP);
        top = write(if self.synthetic { SYNTHETIC } else { "" }, HEADING, VERMILION, (GAP, top), WIDTH);
        for Section { title, tiles } in &self.sections {
            top = write(title, 78, BLACK, (GAP, top + GAP), WIDTH - 2 * GAP);
            for row in tiles.chunks(self.columns) {
                let mut bottom = top;
                for (tile, column) in row.iter().zip(0..) {
                    let (x, mut y) = (GAP + column * (slot + GAP), top);
                    for image in &tile.images {
                        let scale = (slot as f32 / image.ncols() as f32).min(1.4 * slot as f32 / image.nrows() as f32);
                        pictures.push(png::Picture { image, at: (x, y), scale });
                        y += (scale * image.nrows() as f32) as i32 + GAP / 4;
                    }
                    bottom = bottom.max(write(&tile.caption, (slot / 9).min(62), BLACK, (x, y), slot));
                }
                top = bottom;
            }
        }
        let mut page = Page { size: (WIDTH, top + GAP), ..Page::default() };
        let pen = Pen((&mut page).into_drawing_area());
        pen.0.fill(&rgb(WHITE))?;
        texts.iter().try_for_each(|(text, style, at)| pen.text(text, style, *at))?;
        drop(pen);
        png::write(&page, &pictures)
    }
}
