//! JPEG files: in grey only their luma plane, and no more rows of it than are needed.

use anyhow::{Context, Result, bail, ensure};
use image::metadata::Orientation;
use image::{DynamicImage, GrayImage, RgbImage};
use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};
use zune_jpeg::{JpegDecoder, ScanlineReadStatus};

use super::{DAMAGED, Stored, Wanted, check_size, unsupported};

/// What a JPEG's frame header says about how it is coded.
struct Frame {
    marker: u8,
    bits: u8,
    /// For each component, how often it is sampled across and down.
    sampling: Vec<[u8; 2]>,
}

impl Frame {
    /// Walks the segments at the start of a file, over any padding between them.
    fn find(bytes: &[u8]) -> Option<Self> {
        let mut rest = bytes.get(2..)?;
        loop {
            let start = rest.array_windows().position(|&[first, next]| first == 0xff && ![0, 0xff].contains(&next))?;
            let [_, marker, high, low] = *rest[start..].first_chunk()?;
            let (segment, after) = rest[start + 2..].split_at_checked(usize::from(u16::from_be_bytes([high, low])))?;
            if matches!(marker, 0xc0..=0xc3 | 0xc5..=0xc7 | 0xc9..=0xcb | 0xcd..=0xcf | 0xf7) {
                let (components, _) = segment.get(8..)?.as_chunks();
                let sampling = components.iter().map(|[_, factors, _]| [factors >> 4, factors & 15]).collect();
                return Some(Self { marker, bits: segment[2], sampling });
            }
            rest = after;
        }
    }

    /// The name of its coding, if that is valid but not decoded here.
    fn foreign_coding(&self) -> Option<&'static str> {
        let first = *self.sampling.first()?;
        let is_odd = |&[across, down]: &[u8; 2]| across == 3 || down == 3 || across > first[0] || down > first[1];
        match self.marker {
            0xc9..=0xcf => Some("arithmetic-coded JPEG"),
            0xc3 | 0xf7 => Some("lossless JPEG"),
            0xc5..=0xc7 => Some("hierarchical JPEG"),
            _ if self.bits == 12 => Some("12-bit JPEG"),
            _ if self.sampling.iter().any(is_odd) => Some("unusually subsampled JPEG"),
            _ => None,
        }
    }

    /// The decoder loses its place in a 4:4:0 file if it is asked for the luma alone.
    fn needs_all_components(&self) -> bool {
        self.sampling.len() > 1 && self.sampling[0] == [1, 2]
    }
}

pub(super) fn decode(bytes: &[u8], wanted: Wanted) -> Result<Stored> {
    let frame = Frame::find(bytes).context(DAMAGED)?;
    if let Some(coding) = frame.foreign_coding() {
        bail!(unsupported(coding));
    }
    let options = DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options.set_strict_mode(false));
    decoder.decode_headers().context(DAMAGED)?;
    let (width, height) = decoder.dimensions().context(DAMAGED)?;
    check_size(width, height)?;
    let output = match decoder.input_colorspace() {
        Some(ColorSpace::YCbCr) if matches!(wanted, Wanted::Colour) => ColorSpace::RGB,
        Some(ColorSpace::YCbCr) if frame.needs_all_components() => ColorSpace::YCbCr,
        Some(ColorSpace::YCbCr | ColorSpace::Luma) => ColorSpace::Luma,
        _ => ColorSpace::RGB,
    };
    // Padding between headers is harmless, but a truncated scan would be filled in with grey unless this is strict.
    decoder.set_options(options.set_strict_mode(true).jpeg_set_out_colorspace(output));
    let orientation =
        decoder.exif().and_then(|exif| Orientation::from_exif_chunk(exif)).unwrap_or(Orientation::NoTransforms);
    // A file without the marker of its end is decoded whole, which finds out if it is truncated.
    let may_stop =
        output == ColorSpace::Luma && orientation == Orientation::NoTransforms && bytes.ends_with(&[0xff, 0xd9]);
    let rows = match wanted {
        Wanted::Grey(depth) if may_stop => depth((height, width)),
        _ => height,
    };
    let pixels = if rows < height {
        let (mut pixels, mut session) = (vec![0; width * height], decoder.scanline_output());
        while session.output_scanline() < rows {
            let done = session.output_scanline();
            let wanted = &mut pixels[done * width..rows * width];
            let status = session.read_scanlines(wanted, width).context(DAMAGED)?;
            ensure!(matches!(status, ScanlineReadStatus::RowsProcessed { rows: 1.. }), DAMAGED);
        }
        pixels
    } else {
        decoder.decode().context(DAMAGED)?
    };
    let (width, height) = (width as u32, height as u32);
    let image = match output {
        ColorSpace::Luma => GrayImage::from_raw(width, height, pixels).map(DynamicImage::from),
        ColorSpace::YCbCr => {
            GrayImage::from_raw(width, height, pixels.into_iter().step_by(3).collect()).map(DynamicImage::from)
        }
        _ => RgbImage::from_raw(width, height, pixels).map(DynamicImage::from),
    };
    Ok(Stored { image: image.context(DAMAGED)?, orientation })
}
