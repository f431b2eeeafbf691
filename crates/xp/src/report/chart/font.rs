//! The one font, DejaVu Sans, which is built in so that charts are the same on every machine.

use std::sync::LazyLock;

use textwrap::core::Fragment;
use ttf_parser::{Face, GlyphId};

use crate::text::one_line;

pub static FACE: LazyLock<Face<'static>> =
    LazyLock::new(|| Face::parse(dejavu::sans::regular(), 0).expect("the built-in font"));

pub fn glyph(c: char) -> GlyphId {
    FACE.glyph_index(c).unwrap_or_default()
}

/// As a share of the font's size.
pub fn advance(glyph: GlyphId) -> f32 {
    f32::from(FACE.glyph_hor_advance(glyph).unwrap_or(0)) / f32::from(FACE.units_per_em())
}

/// Of the longest line.
pub fn width(text: &str, size: i32) -> i32 {
    let line = |line: &str| (line.chars().map(|c| advance(glyph(c))).sum::<f32>() * size as f32).ceil() as i32;
    text.lines().map(line).max().unwrap_or(0)
}

pub fn height(text: &str, size: i32) -> i32 {
    text.lines().count() as i32 * size * 5 / 4
}

#[derive(Debug)]
struct Piece {
    text: String,
    size: i32,
}

impl Fragment for Piece {
    fn width(&self) -> f64 {
        width(self.text.trim_end(), self.size).into()
    }

    fn whitespace_width(&self) -> f64 {
        f64::from(width(&self.text, self.size)) - self.width()
    }

    fn penalty_width(&self) -> f64 {
        0.0
    }
}

/// Broken into lines that fit `room`, within words only where a word alone does not fit.
pub fn wrap(text: &str, size: i32, room: i32) -> String {
    const LONGEST: usize = 2000;
    let mut text = one_line(text);
    if let Some((end, _)) = text.char_indices().nth(LONGEST) {
        text.replace_range(end.., "…");
    }
    let parts = |word: &str| {
        if width(word.trim_end(), size) <= room {
            vec![word.to_owned()]
        } else {
            word.chars().map(String::from).collect()
        }
    };
    let pieces: Vec<_> = text.split_inclusive(' ').flat_map(parts).map(|text| Piece { text, size }).collect();
    let line =
        |pieces: &&[Piece]| pieces.iter().map(|piece| piece.text.as_str()).collect::<String>().trim_end().to_owned();
    textwrap::wrap_algorithms::wrap_first_fit(&pieces, &[room.into()]).iter().map(line).collect::<Vec<_>>().join("\n")
}
