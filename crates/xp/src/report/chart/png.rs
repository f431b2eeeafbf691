//! A page as PNG.

use anyhow::{Context, Result};
use tiny_skia::{
    Color, FillRule, FilterQuality, IntSize, LineJoin, Paint, Path, PathBuilder, Pixmap, PixmapPaint, Stroke, Transform,
};

use super::canvas::{Outline, Page, Shape, Text, UNITS_PER_POINT};
use super::font::{self, FACE};

const DOTS_PER_INCH: f32 = 300.0;
/// A very tall chart gets fewer dots per inch.
const MAX_PIXELS: f32 = 3e7;

fn path(outline: &Outline) -> Option<Path> {
    let mut builder = PathBuilder::new();
    match outline {
        Outline::Circle((x, y), radius) => builder.push_circle(*x as f32, *y as f32, *radius as f32),
        Outline::Open(points) | Outline::Closed(points) => {
            builder.move_to(points.first()?.0 as f32, points[0].1 as f32);
            points[1..].iter().for_each(|&(x, y)| builder.line_to(x as f32, y as f32));
            if let Outline::Closed(_) = outline {
                builder.close();
            }
        }
    }
    builder.finish()
}

struct Glyph(PathBuilder);

impl ttf_parser::OutlineBuilder for Glyph {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.0.quad_to(x1, y1, x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0.cubic_to(x1, y1, x2, y2, x, y);
    }

    fn close(&mut self) {
        self.0.close();
    }
}

fn write_text(pixels: &mut Pixmap, text: &Text, paint: &Paint, view: Transform) {
    let ((x, y), size) = (text.start(), text.size as f32);
    let mut pen = view.pre_translate(x as f32, y as f32).pre_rotate(if text.turned { -90.0 } else { 0.0 });
    let scale = size / f32::from(FACE.units_per_em());
    for id in text.text.chars().map(font::glyph) {
        let mut glyph = Glyph(PathBuilder::new());
        FACE.outline_glyph(id, &mut glyph);
        if let Some(path) = glyph.0.finish() {
            pixels.fill_path(&path, paint, FillRule::Winding, pen.pre_scale(scale, -scale), None);
        }
        pen = pen.pre_translate(font::advance(id) * size, 0.0);
    }
}

/// A grey image, with its top left corner and the length of one of its pixels.
pub struct Picture<'a> {
    pub image: &'a perifuse::image::Image,
    pub at: (i32, i32),
    pub scale: f32,
}

fn paste(pixels: &mut Pixmap, Picture { image, at, scale }: &Picture, view: Transform) -> Option<()> {
    let size = IntSize::from_wh(image.ncols() as u32, image.nrows() as u32)?;
    let source = Pixmap::from_vec(image.iter().flat_map(|&grey| [grey, grey, grey, 255]).collect(), size)?;
    // Enlarged pixels stay square, so that they can be counted.
    let quality = if scale * view.sx > 2.0 { FilterQuality::Nearest } else { FilterQuality::Bilinear };
    let place = view.pre_translate(at.0 as f32, at.1 as f32).pre_scale(*scale, *scale);
    pixels.draw_pixmap(0, 0, source.as_ref(), &PixmapPaint { quality, ..PixmapPaint::default() }, place, None);
    Some(())
}

pub fn write(page: &Page, pictures: &[Picture]) -> Result<Vec<u8>> {
    let (width, height) = (page.size.0 as f32, page.size.1 as f32);
    let scale = (DOTS_PER_INCH / 72.0 / UNITS_PER_POINT).min((MAX_PIXELS / width / height).sqrt());
    let mut pixels = Pixmap::new((width * scale).round() as u32, (height * scale).round() as u32)
        .context("the chart is too large to draw")?;
    pixels.fill(Color::WHITE);
    let view = Transform::from_scale(scale, scale);
    pictures
        .iter()
        .try_for_each(|picture| paste(&mut pixels, picture, view))
        .context("an image is too large to draw")?;
    // The first shape is the white background.
    for (shape, [red, green, blue]) in page.shapes.iter().skip(1) {
        let mut paint = Paint::default();
        paint.set_color_rgba8(*red, *green, *blue, 255);
        match shape {
            Shape::Fill(outline) => path(outline)
                .into_iter()
                .for_each(|path| pixels.fill_path(&path, &paint, FillRule::EvenOdd, view, None)),
            Shape::Stroke(outline, width) => {
                let stroke = Stroke { width: *width as f32, line_join: LineJoin::Round, ..Stroke::default() };
                path(outline).into_iter().for_each(|path| pixels.stroke_path(&path, &paint, &stroke, view, None));
            }
            Shape::Text(text) => write_text(&mut pixels, text, &paint, view),
        }
    }

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, pixels.width(), pixels.height());
    let per_metre = (scale * UNITS_PER_POINT * 72.0 / 0.0254).round() as u32;
    encoder.set_pixel_dims(Some(png::PixelDimensions { xppu: per_metre, yppu: per_metre, unit: png::Unit::Meter }));
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fastest);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.data())?;
    writer.finish()?;
    Ok(file)
}
