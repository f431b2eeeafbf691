//! A page as vector PDF, with the glyphs that it uses embedded.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::{Result, anyhow};
use pdf_writer::types::{CidFontType, FontFlags, LineJoinStyle, SystemInfo, UnicodeCmap};
use pdf_writer::{Content, Filter, Name, Pdf, Rect, Ref, Str, TextStr};
use subsetter::GlyphRemapper;

use super::canvas::{Outline, Page, Shape, UNITS_PER_POINT};
use super::font::{self, FACE};

const FONT: Name = Name(b"F");
const IDENTITY: SystemInfo = SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };

fn deflate(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes)?;
    Ok(encoder.finish()?)
}

fn trace<'a>(content: &'a mut Content, outline: &Outline) -> &'a mut Content {
    match outline {
        Outline::Circle((x, y), radius) => {
            // The control points of a quarter circle stand this far along its tangents.
            const HANDLE: f32 = 0.5523;
            let (x, y, mut u, mut v) = (*x as f32, *y as f32, *radius as f32, 0.0);
            content.move_to(x + u, y);
            for _ in 0..4 {
                content.cubic_to(
                    x + u - HANDLE * v,
                    y + v + HANDLE * u,
                    x - v + HANDLE * u,
                    y + u + HANDLE * v,
                    x - v,
                    y + u,
                );
                (u, v) = (-v, u);
            }
        }
        Outline::Open(points) | Outline::Closed(points) => {
            for (index, &(x, y)) in points.iter().enumerate() {
                if index == 0 {
                    content.move_to(x as f32, y as f32)
                } else {
                    content.line_to(x as f32, y as f32)
                };
            }
        }
    }
    if let Outline::Open(_) = outline { content } else { content.close_path() }
}

/// Adds the font as the objects from `first` on. `used` has the character of each new glyph number.
fn embed_font(pdf: &mut Pdf, first: i32, glyphs: &GlyphRemapper, used: &BTreeMap<u16, char>) -> Result<()> {
    let [font, descendant, descriptor, file, unicode] = [0, 1, 2, 3, 4].map(|offset| Ref::new(first + offset));
    // A subset is named by six capitals that tell it from other subsets in the same document.
    let hash = crate::files::hash(String::from_iter(used.values()).as_bytes()).to_le_bytes();
    let name = format!("{}+DejaVuSans", String::from_iter(hash[..6].iter().map(|byte| char::from(b'A' + byte % 26))));
    let name = Name(name.as_bytes());
    pdf.type0_font(font)
        .base_font(name)
        .encoding_predefined(Name(b"Identity-H"))
        .descendant_font(descendant)
        .to_unicode(unicode);
    let widths = glyphs.remapped_gids().map(|id| 1000.0 * font::advance(ttf_parser::GlyphId(id)));
    (pdf.cid_font(descendant)
        .subtype(CidFontType::Type2)
        .base_font(name)
        .system_info(IDENTITY)
        .font_descriptor(descriptor))
    .cid_to_gid_map_predefined(Name(b"Identity"))
    .widths()
    .consecutive(0, widths);
    let (scaled, bounds) =
        (|length: i16| 1000.0 * f32::from(length) / f32::from(FACE.units_per_em()), FACE.global_bounding_box());
    (pdf.font_descriptor(descriptor)
        .name(name)
        .flags(FontFlags::SYMBOLIC)
        .italic_angle(0.0)
        .stem_v(80.0)
        .font_file2(file))
    .bbox(Rect::new(scaled(bounds.x_min), scaled(bounds.y_min), scaled(bounds.x_max), scaled(bounds.y_max)))
    .ascent(scaled(FACE.ascender()))
    .descent(scaled(FACE.descender()))
    .cap_height(scaled(FACE.capital_height().unwrap_or(FACE.ascender())));
    let subset = subsetter::subset(dejavu::sans::regular(), 0, glyphs)
        .map_err(|cause| anyhow!("cannot embed the font: {cause}"))?;
    pdf.stream(file, &deflate(&subset)?).filter(Filter::FlateDecode).pair(Name(b"Length1"), subset.len() as i32);
    let mut characters = UnicodeCmap::new(Name(b"Custom"), IDENTITY);
    used.iter().for_each(|(&id, &c)| characters.pair(id, c));
    pdf.cmap(unicode, &characters.finish());
    Ok(())
}

pub fn write(page: &Page) -> Result<Vec<u8>> {
    let [width, height] = [page.size.0, page.size.1].map(|length| length as f32 / UNITS_PER_POINT);
    let (mut content, mut glyphs, mut used) = (Content::new(), GlyphRemapper::new(), BTreeMap::new());
    content
        .transform([UNITS_PER_POINT.recip(), 0.0, 0.0, -UNITS_PER_POINT.recip(), 0.0, height])
        .set_line_join(LineJoinStyle::RoundJoin);
    for (shape, colour) in &page.shapes {
        let [red, green, blue] = colour.map(|channel| f32::from(channel) / 255.0);
        match shape {
            Shape::Fill(outline) => trace(content.set_fill_rgb(red, green, blue), outline).fill_even_odd(),
            Shape::Stroke(outline, width) => {
                trace(content.set_stroke_rgb(red, green, blue).set_line_width(*width as f32), outline).stroke()
            }
            Shape::Text(text) => {
                let code = |c| {
                    let id = glyphs.remap(font::glyph(c).0);
                    used.insert(id, c);
                    id.to_be_bytes()
                };
                let (codes, (x, y)) = (Vec::from_iter(text.text.chars().flat_map(code)), text.start());
                let [a, b, c, d] = if text.turned { [0.0, -1.0, -1.0, 0.0] } else { [1.0, 0.0, 0.0, -1.0] };
                content.set_fill_rgb(red, green, blue).begin_text().set_font(FONT, text.size as f32);
                content.set_text_matrix([a, b, c, d, x as f32, y as f32]).show(Str(&codes)).end_text()
            }
        };
    }

    let (mut pdf, [catalogue, tree, leaf, stream, about, font]) = (Pdf::new(), [1, 2, 3, 4, 5, 6].map(Ref::new));
    // The latest version that pdflatex includes without a warning.
    pdf.set_version(1, 5);
    pdf.catalog(catalogue).pages(tree);
    pdf.pages(tree).kids([leaf]).count(1);
    pdf.page(leaf)
        .parent(tree)
        .media_box(Rect::new(0.0, 0.0, width, height))
        .contents(stream)
        .resources()
        .fonts()
        .pair(FONT, font);
    pdf.stream(stream, &deflate(&content.finish())?).filter(Filter::FlateDecode);
    pdf.document_info(about).title(TextStr(&page.title));
    embed_font(&mut pdf, font.get(), &glyphs, &used)?;
    Ok(pdf.finish())
}
