//! Hashes of the samples' files, and of their pixels, which find copies saved in another format.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use ndarray::{ArrayView2, s};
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
    /// Whether the rows that were looked at have nearly one grey level.
    is_flat: bool,
}

/// What is known of the files of some samples without decoding them whole.
#[derive(Default)]
pub struct Files {
    /// For each sample, the hashes of its files' bytes.
    pub hashes: Vec<Vec<u128>>,
    /// One for the photos, and one for each view's own images.
    pub views: Vec<ViewHashes>,
    pub unreadable: Vec<String>,
    pub notices: Vec<String>,
}

fn is_flat(levels: ArrayView2<u8>) -> bool {
    const MOST_DEVIATION: f32 = 3.0;
    let some = levels.slice(s![..;3, ..;5]).mapv(f32::from);
    some.std(0.0) < MOST_DEVIATION
}

/// The images that are flat all the way down.
fn blank_files<'a>(samples: &'a [Sample], own_image: Option<&str>, glances: &[Glance]) -> Vec<&'a Path> {
    // Most images show something within the first of these depths, which spares decoding the rest.
    let is_blank =
        |path: &&Path| [128, usize::MAX].iter().all(|&rows| look_at(path, rows).is_ok_and(|look| look.is_flat));
    let suspects =
        samples.par_iter().zip(glances).filter(|(sample, glance)| glance.is_flat && sample.landmarks.pupils.is_none());
    suspects.filter_map(|(sample, _)| sample.file(own_image)).filter(is_blank).collect()
}

/// It suggests the last word of their names if they share it, and otherwise their paths' ends.
fn notice_of_blank(files: &[&Path]) -> String {
    let last_word = |file: &&Path| Some(file.file_name()?.to_str()?.rsplit_once(['_', '-'])?.1.to_owned());
    let is_a_word = |word: &String| word.starts_with(char::is_alphabetic);
    let end_of = |file: &&Path| file.iter().tail(2).map(|name| name.to_string_lossy()).join("/");
    let globs = match files.iter().map(last_word).all_equal_value().ok().flatten().filter(is_a_word) {
        Some(word) => format!("*{}", glob::Pattern::escape(&word)),
        None => files.iter().take(20).map(|file| format!("*{}", glob::Pattern::escape(&end_of(file)))).join(","),
    };
    format!(
        "some images are nearly blank, and such a gallery image draws the probes of others: {}; to leave them out, write files.exclude = {}",
        examples(&files.iter().map(end_of).collect_vec()),
        toml::Value::from(globs)
    )
}

/// A file that does not decode goes by its bytes. Cutting its crops will say what is wrong with it.
fn look_at(path: &Path, rows: usize) -> Result<Glance> {
    let content = files::read(path, limits::IMAGE_BYTES)?;
    let bytes = files::hash(&content);
    let Ok(image) = decode::grey(&content, &|(height, _)| rows.min(height)) else {
        return Ok(Glance { bytes, first_rows: bytes, is_stretched: false, is_flat: false });
    };
    let (height, width) = image.pixels.dim();
    let first_rows = image.pixels.slice(s![..rows.min(height), ..]);
    let is_flat = is_flat(first_rows);
    let shape = (height as u128) << 64 | width as u128;
    let first_rows = files::hash(first_rows.to_slice().expect("standard layout")) ^ shape;
    Ok(Glance { bytes, first_rows, is_stretched: image.is_stretched, is_flat })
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
        let (mut stretched, mut blank) = (Vec::new(), Vec::new());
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
            blank.extend(blank_files(samples, own_image, &glances));
            stretched.extend(glances.iter().positions(|glance| glance.is_stretched).map(|place| &samples[place].name));
        }
        this.notices.extend((!blank.is_empty()).then(|| notice_of_blank(&blank)));
        this.notices.extend((!stretched.is_empty()).then(|| {
            format!(
                "images of more than 8 bits that use little of their range are each stretched to 256 levels: {}",
                examples(&stretched)
            )
        }));
        this
    }
}
