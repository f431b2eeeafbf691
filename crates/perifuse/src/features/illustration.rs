//! Pictures of what an extractor does to a crop (the paper's Figures 2 and 3).

use itertools::Itertools;
use ndarray::{ArrayView2, s};

use crate::image::Image;

/// A picture with its caption.
#[derive(Debug, Clone, PartialEq)]
pub struct Illustration {
    /// The picture.
    pub image: Image,
    /// What it shows.
    pub caption: String,
}

impl Illustration {
    /// An image as it is.
    pub fn new(image: Image, caption: impl Into<String>) -> Self {
        Self { image, caption: caption.into() }
    }

    /// Any values, from black at the smallest to white at the largest.
    pub fn stretched<T: Copy + Into<f64>>(values: ArrayView2<T>, caption: impl Into<String>) -> Self {
        Self::new(stretch(values), caption)
    }

    /// One or more images of one size, in rows of `columns`, with white between them.
    pub(super) fn mosaic(images: &[Image], columns: usize, caption: impl Into<String>) -> Self {
        let (height, width) = (images[0].nrows() + 1, images[0].ncols() + 1);
        let mut sheet = Image::from_elem((images.len().div_ceil(columns) * height - 1, columns * width - 1), 255);
        for (index, image) in images.iter().enumerate() {
            let (top, left) = (index / columns * height, index % columns * width);
            sheet.slice_mut(s![top..top + height - 1, left..left + width - 1]).assign(image);
        }
        Self::new(sheet, caption)
    }
}

pub(super) fn stretch<T: Copy + Into<f64>>(values: ArrayView2<T>) -> Image {
    let values = values.mapv(Into::into);
    let (low, high) = values.iter().copied().minmax().into_option().unwrap_or_default();
    values.mapv(|value| (255.0 * (value - low) / (high - low)) as u8)
}
