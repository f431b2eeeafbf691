//! From an image file to upright grey pixels.

use std::io::Cursor;

use anyhow::{Context, Result, bail, ensure};
use image::metadata::Orientation;
use image::{DynamicImage, GrayImage, ImageDecoder, ImageError, ImageFormat, ImageReader, RgbImage};
use perifuse::image::{Image, luma};
use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};
use zune_jpeg::{JpegDecoder, ScanlineReadStatus};

use crate::limits::IMAGE_PIXELS;

/// How many rows are needed, from the top of an image of some shape.
pub type Depth<'a> = &'a dyn Fn((usize, usize)) -> usize;

/// Rows beyond the `depth` may be left black.
pub fn grey(bytes: &[u8], depth: Depth) -> Result<Image> {
    let format =
        image::guess_format(bytes).ok().filter(|format| *format == ImageFormat::Jpeg || format.reading_enabled());
    let (mut image, orientation) = match format.context("not a JPEG, PNG, PGM, BMP, TIFF or GIF image")? {
        ImageFormat::Jpeg => jpeg(bytes, depth)?,
        format => other(bytes, format)?,
    };
    let brightest = (image.color().bits_per_pixel() == 16 * u16::from(image.color().channel_count()))
        .then(|| image.to_rgb16().iter().copied().max())
        .flatten();
    if let Some(level @ 1..4096) = brightest {
        bail!(
            "its 16 bits hold no level above {level}, which would be nearly black in 8 bits; scale it to the full range"
        );
    }
    image.apply_orientation(orientation);
    let shape = (image.height() as usize, image.width() as usize);
    // Alpha is dropped, and 16 bits become 8.
    let pixels = if image.color().has_color() {
        image.into_rgb8().pixels().map(|pixel| luma(pixel.0)).collect()
    } else {
        image.into_luma8().into_raw()
    };
    Ok(Image::from_shape_vec(shape, pixels)?)
}

fn check_size(width: usize, height: usize) -> Result<()> {
    if !(1..=IMAGE_PIXELS).contains(&width.saturating_mul(height)) {
        bail!("{width} x {height} pixels are none, or over the limit of {IMAGE_PIXELS}");
    }
    Ok(())
}

const DAMAGED: &str = "the image is truncated or damaged";

fn jpeg(bytes: &[u8], depth: Depth) -> Result<(DynamicImage, Orientation)> {
    // Strict, or a truncated file would be filled in with grey.
    let options = DecoderOptions::default().set_strict_mode(true).set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().context(DAMAGED)?;
    let (width, height) = decoder.dimensions().context(DAMAGED)?;
    check_size(width, height)?;
    let has_luma = matches!(decoder.input_colorspace(), Some(ColorSpace::YCbCr | ColorSpace::Luma));
    decoder.set_options(options.jpeg_set_out_colorspace(if has_luma { ColorSpace::Luma } else { ColorSpace::RGB }));
    let orientation =
        decoder.exif().and_then(|exif| Orientation::from_exif_chunk(exif)).unwrap_or(Orientation::NoTransforms);
    // A file without the marker of its end is decoded whole, which finds out if it is truncated.
    let may_stop = has_luma && orientation == Orientation::NoTransforms && bytes.ends_with(&[0xff, 0xd9]);
    let rows = if may_stop { depth((height, width)) } else { height };
    let pixels = if rows < height {
        let (mut pixels, mut session) = (vec![0; width * height], decoder.scanline_output());
        while session.output_scanline() < rows {
            let done = session.output_scanline();
            let status = session.read_scanlines(&mut pixels[done * width..], width).context(DAMAGED)?;
            ensure!(matches!(status, ScanlineReadStatus::RowsProcessed { rows: 1.. }), DAMAGED);
        }
        pixels
    } else {
        decoder.decode().context(DAMAGED)?
    };
    let image = match has_luma {
        true => GrayImage::from_raw(width as u32, height as u32, pixels).map(DynamicImage::from),
        false => RgbImage::from_raw(width as u32, height as u32, pixels).map(DynamicImage::from),
    };
    Ok((image.context(DAMAGED)?, orientation))
}

fn other(bytes: &[u8], format: ImageFormat) -> Result<(DynamicImage, Orientation)> {
    let explain = |error: ImageError| match error {
        ImageError::Unsupported(_) => {
            anyhow::Error::new(error).context("this kind of image is not supported; convert it to PNG")
        }
        _ => anyhow::Error::new(error).context(DAMAGED),
    };
    let mut decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder().map_err(explain)?;
    let (width, height) = decoder.dimensions();
    check_size(width as usize, height as usize)?;
    let orientation = decoder.orientation().map_err(explain)?;
    Ok((DynamicImage::from_decoder(decoder).map_err(explain)?, orientation))
}
