//! Hashes of the samples' files, and of their pixels, which find copies saved in another format.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use ndarray::s;
use rayon::prelude::*;

use super::copies::{ViewHashes, groups_of};
use super::{Dataset, Photo, Sample, decode};
use crate::{files, limits};
use perifuse::wording::examples;

/// Images that differ nearly always do so in their first rows, and a JPEG's decode quickly.
const ROWS_GLANCED_AT: usize = 16;

/// What a first look at an image file shows.
#[derive(Clone, Copy)]
struct Glance {
    bytes: u128,
    first_rows: u128,
    is_stretched: bool,
}

/// What is known of the files of some samples without decoding them whole.
#[derive(Default)]
pub struct Files {
    /// For each sample, the hashes of its files' bytes.
    pub hashes: Vec<Vec<u128>>,
    /// One for the photos, and one for each view's own images.
    pub views: Vec<ViewHashes>,
    pub unreadable: Vec<String>,
    pub notice: Option<String>,
}

/// A file that does not decode goes by its bytes. Cutting its crops will say what is wrong with it.
fn look_at(path: &Path, rows: usize) -> Result<Glance> {
    let content = files::read(path, limits::IMAGE_BYTES)?;
    let bytes = files::hash(&content);
    let Ok(image) = decode::grey(&content, &|(height, _)| rows.min(height)) else {
        return Ok(Glance { bytes, first_rows: bytes, is_stretched: false });
    };
    let (height, width) = image.pixels.dim();
    let first_rows = image.pixels.slice(s![..rows.min(height), ..]);
    let shape = (height as u128) << 64 | width as u128;
    let first_rows = files::hash(first_rows.to_slice().expect("standard layout")) ^ shape;
    Ok(Glance { bytes, first_rows, is_stretched: image.is_stretched })
}

/// Only images that begin alike, and are not the very same file, are decoded whole.
fn hash_pixels(samples: &[Sample], own_image: Option<&str>, glances: &[Glance]) -> Vec<u128> {
    let mut hashes = glances.iter().map(|glance| glance.first_rows).collect_vec();
    let mut in_doubt = groups_of(&hashes);
    in_doubt.retain(|group| !group.iter().map(|&place| glances[place].bytes).all_equal());
    let decode_whole = |place: usize| {
        let whole = samples[place].file(own_image).and_then(|path| look_at(path, usize::MAX).ok());
        (place, whole.map_or(glances[place].bytes, |whole| whole.first_rows))
    };
    for (place, hash) in in_doubt.concat().into_par_iter().map(decode_whole).collect::<Vec<_>>() {
        hashes[place] = hash;
    }
    hashes
}

impl Files {
    /// For runs that read no images.
    pub fn none(samples: usize) -> Self {
        Self { hashes: vec![Vec::new(); samples], ..Self::default() }
    }

    pub fn read(Dataset { samples, .. }: &Dataset) -> Self {
        let mut this = Self::none(samples.len());
        let Some(first) = samples.first() else { return this };
        let mut images = first.own_images.iter().map(|image| Some(image.view.as_str())).collect_vec();
        match first.photo {
            Some(Photo::File(_)) => images.insert(0, None),
            Some(Photo::Synthetic(_)) => {
                this.views.push(ViewHashes::of_images((0..samples.len() as u128).collect(), samples))
            }
            None => {}
        }
        let mut stretched = Vec::new();
        for own_image in images {
            let look = |sample: &Sample| {
                let path = sample.file(own_image).expect("all samples have the same kinds of image");
                look_at(path, ROWS_GLANCED_AT).map_err(|error| format!("{}{error:#}", sample.place))
            };
            let (glances, unreadable): (Vec<_>, Vec<_>) =
                samples.par_iter().map(look).collect::<Vec<_>>().into_iter().partition_result();
            if !unreadable.is_empty() {
                this.unreadable.extend(unreadable);
                continue;
            }
            this.hashes.iter_mut().zip(&glances).for_each(|(hashes, glance)| hashes.push(glance.bytes));
            this.views.push(ViewHashes::of_images(hash_pixels(samples, own_image, &glances), samples));
            stretched.extend(glances.iter().positions(|glance| glance.is_stretched).map(|place| &samples[place].name));
        }
        this.notice = (!stretched.is_empty()).then(|| {
            format!(
                "images of more than 8 bits that use little of their range are each stretched to 256 levels: {}",
                examples(&stretched)
            )
        });
        this
    }
}
