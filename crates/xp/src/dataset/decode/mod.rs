//! From an image file to upright pixels.

mod deep;
mod jpeg;

use std::io::Cursor;

use anyhow::{Result, anyhow, bail};
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader};
use perifuse::image::{Image, Picture, luma, picture_of};

use crate::limits::IMAGE_PIXELS;

/// How many rows are needed, from the top of an image of some shape.
pub type Depth<'a> = &'a dyn Fn((usize, usize)) -> usize;

pub struct Grey {
    pub pixels: Image,
    /// Whether it had more than 8 bits, and its own range of levels was spread over them.
    pub is_stretched: bool,
}

/// An image as its file holds it.
struct Stored {
    image: DynamicImage,
    orientation: Orientation,
}

const DAMAGED: &str = "the image is truncated or damaged";

/// A message about a valid image of a kind that is not read here.
pub fn unsupported(kind: &str) -> String {
    format!("{kind} images are not supported; convert it to PNG")
}

/// The name of a format that is not read here, from its first bytes.
fn foreign_format(bytes: &[u8]) -> Option<&'static str> {
    // The offset of a signature, its bytes, and the format.
    const SIGNATURES: &[(usize, &[u8], &str)] = &[
        (0, b"II+\0", "BigTIFF"),
        (0, b"MM\0+", "BigTIFF"),
        (4, b"ftypavi", "AVIF"),
        (4, b"ftyphe", "HEIC"),
        (4, b"ftypmif1", "HEIC or HEIF"),
        (4, b"ftypmsf1", "HEIC or HEIF"),
        (4, b"jP  ", "JPEG 2000"),
        (0, b"\xff\x4f\xff\x51", "JPEG 2000"),
        (4, b"JXL ", "JPEG XL"),
        (0, b"\xff\x0a", "JPEG XL"),
        (0, b"8BPS", "Photoshop"),
        (128, b"DICM", "DICOM"),
    ];
    let found = SIGNATURES
        .iter()
        .find(|(offset, signature, _)| bytes.get(*offset..).is_some_and(|rest| rest.starts_with(signature)));
    found.map(|signature| signature.2)
}

/// What is wanted of an image.
#[derive(Clone, Copy)]
enum Wanted<'a> {
    Grey(Depth<'a>),
    Colour,
}

/// Rows beyond the `depth` may be left black. Alpha is dropped.
pub fn grey(bytes: &[u8], depth: Depth) -> Result<Grey> {
    let image = upright(bytes, Wanted::Grey(depth))?;
    let shape = (image.height() as usize, image.width() as usize);
    let (pixels, is_stretched) = match deep::to_eight_bits(image)? {
        deep::Reduced::Stretched(levels) => (levels, true),
        deep::Reduced::Scaled(image) if image.color().has_color() => {
            (image.into_rgb8().pixels().map(|pixel| luma(pixel.0)).collect(), false)
        }
        deep::Reduced::Scaled(image) => (image.into_luma8().into_raw(), false),
    };
    Ok(Grey { pixels: Image::from_shape_vec(shape, pixels)?, is_stretched })
}

/// A grey image keeps its one plane, and so does a deep one whose levels have to be stretched.
pub fn colour(bytes: &[u8]) -> Result<Picture> {
    let image = upright(bytes, Wanted::Colour)?;
    let (rows, columns) = (image.height() as usize, image.width() as usize);
    let levels = match deep::to_eight_bits(image)? {
        deep::Reduced::Scaled(image) if image.color().has_color() => {
            let interleaved = Picture::from_shape_vec((rows, columns, 3), image.into_rgb8().into_raw())?;
            return Ok(interleaved.permuted_axes([2, 0, 1]).as_standard_layout().into_owned());
        }
        deep::Reduced::Scaled(image) => image.into_luma8().into_raw(),
        deep::Reduced::Stretched(levels) => levels,
    };
    Ok(picture_of(Image::from_shape_vec((rows, columns), levels)?))
}

fn upright(bytes: &[u8], wanted: Wanted) -> Result<DynamicImage> {
    let Stored { mut image, orientation } = match image::guess_format(bytes) {
        Ok(ImageFormat::Jpeg) => jpeg::decode(bytes, wanted)?,
        Ok(ImageFormat::Tiff) if let Some(stored) = deep::wide_grey_tiff(bytes)? => stored,
        Ok(format) if format.reading_enabled() => other(bytes, format)?,
        guess => match (foreign_format(bytes), guess) {
            (Some(name), _) => bail!(unsupported(name)),
            (None, Ok(format)) => bail!(unsupported(&format!("{format:?}").to_uppercase())),
            (None, Err(_)) => bail!("not a JPEG, PNG, WebP, PGM, BMP, TIFF or GIF image"),
        },
    };
    image.apply_orientation(orientation);
    Ok(image)
}

fn check_size(width: usize, height: usize) -> Result<()> {
    if !(1..=IMAGE_PIXELS).contains(&width.saturating_mul(height)) {
        bail!("{width} x {height} pixels are none, or over the limit of {IMAGE_PIXELS}");
    }
    Ok(())
}

fn other(bytes: &[u8], format: ImageFormat) -> Result<Stored> {
    let explain = |error: ImageError| match error {
        ImageError::Unsupported(_) => {
            anyhow!(error).context(unsupported(&format!("such {}", format!("{format:?}").to_uppercase())))
        }
        _ => anyhow!(error).context(DAMAGED),
    };
    let mut decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder().map_err(explain)?;
    let (width, height) = decoder.dimensions();
    check_size(width as usize, height as usize)?;
    let orientation = decoder.orientation().map_err(explain)?;
    Ok(Stored { image: DynamicImage::from_decoder(decoder).map_err(explain)?, orientation })
}
