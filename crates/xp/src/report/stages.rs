//! Pictures of what an extractor does to one crop (the paper's Figures 2 and 3).

use anyhow::{Context, Result};
use itertools::Itertools;
use ndarray::{ArrayView2, Axis, s};
use perifuse::features::{Descriptor, Extractor};
use perifuse::image::{Illumination, Image, Size, equalise, tan_triggs};

use super::chart::board::Tile;

/// From black at the smallest value to white at the largest.
fn stretch(values: ArrayView2<f64>) -> Image {
    let (low, high) = values.iter().copied().minmax().into_option().unwrap_or_default();
    values.mapv(|value| (255.0 * (value - low) / (high - low)) as u8)
}

/// Images of one size, row by row, with white between them.
fn mosaic(images: &[Image], columns: usize) -> Image {
    let (height, width) = (images[0].nrows() + 1, images[0].ncols() + 1);
    let mut sheet = Image::from_elem((images.len().div_ceil(columns) * height - 1, columns * width - 1), 255);
    for (index, image) in images.iter().enumerate() {
        let (top, left) = (index / columns * height, index % columns * width);
        sheet.slice_mut(s![top..top + height - 1, left..left + width - 1]).assign(image);
    }
    sheet
}

/// Dark bars on a light ground.
fn bar_chart(counts: &[f64]) -> Image {
    const SIDE: usize = 32;
    let bars = counts.chunks(counts.len().div_ceil(SIDE)).map(|counts| counts.iter().sum::<f64>()).collect_vec();
    let tallest = bars.iter().copied().fold(0.0, f64::max);
    Image::from_shape_fn((SIDE, SIDE), |(row, column)| {
        if bars[column * bars.len() / SIDE] / tallest * SIDE as f64 > (SIDE - 1 - row) as f64 { 0 } else { 215 }
    })
}

pub fn of(extractor: &Extractor, crop: ArrayView2<u8>) -> Result<Vec<Tile>> {
    let mut tiles = vec![Tile::new(crop.to_owned(), format!("crop, {}", Size::from(crop.dim())))];
    let lit = match extractor.illumination {
        Illumination::None => crop.mapv(f64::from),
        Illumination::Equalise => equalise(crop).mapv(f64::from),
        Illumination::TanTriggs => tan_triggs(crop).mapv(f64::from),
    };
    tiles.extend(
        (extractor.illumination != Illumination::None).then(|| Tile::new(stretch(lit.view()), "illumination evened")),
    );
    let maps = extractor.maps(&[crop])?;
    let values =
        extractor.features(&maps)?.to_array().context("the features were not kept")?.remove_axis(Axis(0)).to_vec();
    match &extractor.descriptor {
        Descriptor::Pixels => {}
        Descriptor::Gabor(bank) => {
            let shape = (crop.nrows().div_ceil(bank.step), crop.ncols().div_ceil(bank.step));
            let maps: Vec<_> = values
                .chunks(shape.0 * shape.1)
                .map(|map| ArrayView2::from_shape(shape, map).map(stretch))
                .try_collect()?;
            tiles.push(Tile::new(mosaic(&maps, bank.orientations), "magnitudes: scales down, orientations across"));
        }
        Descriptor::Lbp { wavelet, operator, histograms } => {
            for (level, bands) in wavelet.iter().flat_map(|wavelet| wavelet.bands(lit.view())).enumerate() {
                let caption = format!("level {}: A, H over V, D; each {}", level + 1, Size::from(bands[0].dim()));
                tiles.push(Tile::new(mosaic(&bands.map(|band| stretch(band.view())), 2), caption));
            }
            let per_radius = values.chunks(values.len() / operator.radii.len());
            for ((radius, codes), values) in operator.radii.iter().zip(maps.codes()).zip(per_radius) {
                tiles.push(Tile::new(codes[0].clone(), format!("LBP codes, radius {radius}")));
                let charts = values.chunks(histograms.mapping.width()).map(bar_chart).collect_vec();
                tiles.push(Tile::new(
                    mosaic(&charts, histograms.divisions.columns),
                    format!("histograms of {} blocks", histograms.divisions),
                ));
            }
        }
    }
    Ok(tiles)
}
