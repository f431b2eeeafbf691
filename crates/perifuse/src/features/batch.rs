//! Images laid side by side in vector lanes, so that no pass of a filter needs a transpose.

use std::borrow::Cow;

use ndarray::ArrayView2;
use rayon::prelude::*;

use super::Crops;
use super::crops::Plane;
use crate::image::filter::mirror;

/// The number of lanes.
pub(super) const BATCH: usize = 16;

/// Up to [`BATCH`] images, column by column, with the same pixel of each side by side.
pub(super) enum Batch {
    Bytes(Vec<[u8; BATCH]>),
    Reals(Vec<[f32; BATCH]>),
}

impl Batch {
    pub fn all_of(crops: &Crops) -> Vec<Self> {
        let batch = |indices: &[usize]| Self::of(&Vec::from_iter(indices.iter().map(|&index| crops.plane(index))));
        Vec::from_iter(0..crops.count()).par_chunks(BATCH).map(batch).collect()
    }

    /// The planes are all of one type, since they had the same illumination step.
    fn of(planes: &[Plane]) -> Self {
        let (mut bytes, mut reals) = (Vec::new(), Vec::new());
        for plane in planes {
            match plane {
                Plane::Bytes(levels) => bytes.push(levels.view()),
                Plane::Reals(levels) => reals.push(levels.view()),
            }
        }
        if reals.is_empty() { Self::Bytes(interleave(&bytes)) } else { Self::Reals(interleave(&reals)) }
    }
}

fn interleave<T: Copy + Default>(images: &[ArrayView2<T>]) -> Vec<[T; BATCH]> {
    let (rows, columns) = images[0].dim();
    let (mut pixels, mut line) = (vec![[T::default(); BATCH]; rows * columns], vec![[T::default(); BATCH]; columns]);
    for row in 0..rows {
        for (lane, image) in images.iter().enumerate().take(BATCH) {
            ndarray::Zip::from(&mut line[..]).and(image.row(row)).for_each(|lanes, &pixel| lanes[lane] = pixel);
        }
        pixels.chunks_exact_mut(rows).zip(&line).for_each(|(column, &lanes)| column[row] = lanes);
    }
    pixels
}

/// How a batch's images share the lanes. Where they are few, each is cut across into slices that
/// take a lane each, so that one image does not cost as much as sixteen.
#[derive(Clone, Copy)]
pub(super) struct Slices {
    per_image: usize,
    image_height: usize,
    step: usize,
    /// Of one slice, which keeps every `step`th row.
    pub kept_rows: usize,
    /// Rows above a slice's first kept one. A whole image has none, and is mirrored as it is filtered.
    pub margin: usize,
    /// With both margins.
    pub height: usize,
}

impl Slices {
    /// For a filter that looks `reach` rows up and down.
    pub fn new(images: usize, image_height: usize, step: usize, reach: usize) -> Self {
        let all_kept = image_height.div_ceil(step);
        let kept_rows = all_kept.div_ceil(BATCH / images);
        let per_image = all_kept.div_ceil(kept_rows);
        let (margin, height) =
            if per_image == 1 { (0, image_height) } else { (reach, (kept_rows - 1) * step + 1 + 2 * reach) };
        Self { per_image, image_height, step, kept_rows, margin, height }
    }

    /// From an image in each lane to a slice in each lane.
    pub fn spread<T: Copy>(self, pixels: &[[T; BATCH]]) -> Cow<'_, [[T; BATCH]]> {
        if self.per_image == 1 {
            return pixels.into();
        }
        let source = |row: usize, lane: usize| {
            let row = lane % self.per_image * self.kept_rows * self.step + row;
            mirror(row as isize - self.margin as isize, self.image_height) * BATCH + lane / self.per_image
        };
        let sources = Vec::from_iter((0..self.height).map(|row| std::array::from_fn(|lane| source(row, lane))));
        let mut slices = Vec::with_capacity(pixels.len() / self.image_height * self.height);
        for column in pixels.chunks_exact(self.image_height).map(<[_]>::as_flattened) {
            slices.extend(sources.iter().map(|sources| sources.map(|source| column[source])));
        }
        slices.into()
    }
}
