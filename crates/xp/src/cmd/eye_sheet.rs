//! The eyes of a run's photos, as a picture to check and as a manifest to correct.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use ndarray::s;
use perifuse::image::{Eyes, Image, Point, Rectangle, Resize, Size, grey_of};
use rayon::prelude::*;

use crate::dataset::manifest::EYES;
use crate::dataset::{Dataset, Detection, Sample, roles};
use crate::problem::{notice, say, usage};
use crate::report::chart::board::{Section, Tile};
use crate::report::sheet::Cells;
use crate::spec::run::{Division, Run};
use crate::sweep::data::Data;
use crate::sweep::ledger::Ledger;

const SHOWN: usize = 60;
/// The longer side of a tile, in pixels.
const SIDE: f64 = 240.0;

/// A photo without a face comes before any other.
fn confidence(sample: &Sample) -> Option<f64> {
    match sample.detection {
        Detection::NotTried => None,
        Detection::NoFace => Some(-1.0),
        Detection::Found { confidence } => Some(confidence),
    }
}

/// A white dot in a black square, which shows on any skin.
fn mark(image: &mut Image, Point { x, y }: Point) {
    for (reach, level) in [(6.0, 0), (4.0, 255)] {
        let span = |middle: f64, length: usize| {
            ((middle - reach).round() as usize).min(length)..((middle + reach).round() as usize).min(length)
        };
        let (rows, columns) = image.dim();
        image.slice_mut(s![span(y, rows), span(x, columns)]).fill(level);
    }
}

/// The face with its eyes marked, or the whole photo if it shows none.
fn tile(sample: &Sample) -> Result<Tile> {
    let photo = sample.picture(None, false, &[], &|(rows, _)| rows)?;
    let photo = grey_of(photo.view());
    let mut area = Rectangle { left: 0.0, top: 0.0, right: photo.ncols() as f64, bottom: photo.nrows() as f64 };
    if let Some([left, right]) = sample.landmarks.pupils {
        let (unit, level) = (right.x - left.x, (left.y + right.y) / 2.0);
        area = Rectangle {
            left: left.x - unit,
            top: level - 1.2 * unit,
            right: right.x + unit,
            bottom: level + 1.8 * unit,
        };
    }
    let zoom = SIDE / area.width().max(area.height());
    let size = Size { rows: (area.height() * zoom).ceil() as usize, columns: (area.width() * zoom).ceil() as usize };
    let mut image = Resize::Bilinear.apply(photo.view(), area, size)?;
    for eye in sample.landmarks.pupils.into_iter().flatten() {
        mark(&mut image, Point { x: (eye.x + 0.5 - area.left) * zoom, y: (eye.y + 0.5 - area.top) * zoom });
    }
    let verdict =
        confidence(sample).filter(|_| !sample.is_faceless()).map_or("no face".into(), |value| format!("{value:.2}"));
    Ok(Tile::new(image, format!("{verdict} {}", sample.name)))
}

/// There is none unless eyes were detected.
pub fn sections(dataset: &Dataset) -> Result<Vec<Section>> {
    let tried = dataset.samples.iter().filter_map(|sample| Some((confidence(sample)?, sample)));
    let tried = tried.sorted_by(|a, b| a.0.total_cmp(&b.0)).collect_vec();
    let tiles: Vec<_> = tried.par_iter().take(SHOWN).map(|(_, sample)| tile(sample)).collect::<Result<_>>()?;
    let title = format!("{} of {} photos", tiles.len(), tried.len());
    Ok(Vec::from_iter((!tiles.is_empty()).then_some(Section { title, tiles })))
}

/// Writes the manifest into `folder`, from which its paths start.
pub fn export(data: &Data, run: &Run, folder: &Path, ledger: Ledger) -> Result<()> {
    let (dataset, cuts) = (&data.dataset, run.cuts());
    let eyes: Option<Eyes> = cuts.iter().find(|cut| cut.crop.framing.is_aligned()).map(|cut| cut.crop.eyes);
    let Some(eyes) = eyes.filter(|_| dataset.samples.iter().all(|sample| sample.file(None).is_some())) else {
        return Err(usage!("the run aligns no photo files by their eyes; set `eyes = \"detect\"`"));
    };
    let has_roles = dataset.samples.iter().any(|sample| sample.role.probes);
    let metadata = dataset.columns.iter().enumerate().filter(|(_, column)| *column != "confidence").collect_vec();
    let instant = dataset.instant.filter(|&column| dataset.columns[column] != "instant");
    let optional = has_roles.then_some("role").into_iter().chain(instant.map(|_| "instant"));
    let headings = ["subject", "path"].into_iter().chain(EYES).chain(["confidence"]).chain(optional);
    let mut cells = Cells::new(headings.chain(metadata.iter().map(|(_, column)| column.as_str())));
    crate::files::create_folder(folder)?;
    let home = folder.canonicalize()?;
    for sample in &dataset.samples {
        let file = sample.file(None).unwrap_or(folder).canonicalize()?;
        let path = pathdiff::diff_paths(&file, &home).unwrap_or(file);
        let found = sample.landmarks.eyes(eyes).ok().map(|[left, right]| [left.x, left.y, right.x, right.y]);
        let mut row = vec![sample.subject.clone(), path.to_string_lossy().into_owned()];
        row.extend(found.map_or_else(Default::default, |numbers| numbers.map(|number| number.to_string())));
        row.push(found.and(confidence(sample)).map(|value| value.to_string()).unwrap_or_default());
        row.extend(has_roles.then(|| roles::spell(sample.role)));
        row.extend(
            instant
                .into_iter()
                .chain(metadata.iter().map(|&(column, _)| column))
                .map(|column| sample.metadata[column].clone()),
        );
        cells.rows.push(row);
    }
    cells.save(&ledger, "eyes", false)?;
    ledger.commit(|_| false)?;
    let path = folder.join("eyes.csv");
    let root = if run.selection.layout.root.is_some() { ", `files.root = \"none\"`" } else { "" };
    let dev = if run.division == Division::Given { ", `dev = \"given\"`" } else { "" };
    say!("Wrote {}. Correct it, and use it as the `dataset`, with `eyes = \"given\"`{root}{dev}.", path.display());
    if data.roster.comparisons.is_some() {
        notice(
            "a manifest cannot hold `for_matching.csv`; to keep it, copy the eyes into the protocol's own lists".into(),
        );
    }
    Ok(())
}
