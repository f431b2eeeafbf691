//! `xp inspect`: pictures of what one run does.

use anyhow::Result;
use itertools::Itertools;
use ndarray::ArrayView2;
use perifuse::Recognizer;
use perifuse::features::Illustration;
use perifuse::image::grey_of;
use perifuse::matching::Candidate;
use perifuse::pipeline::{Imaging, View};
use perifuse::wording::suggest;

use super::eye_sheet;
use super::one_run::{OneRun, RunChoice};
use super::options::Options;
use crate::dataset::crops::ImageKey;
use crate::problem::{say, usage};
use crate::report::chart::board::{Board, Section, Tile};
use crate::sweep::folder::ResultFolder;
use crate::text::{fixed, pretty};

/// Pictures on one sheet.
const SHOWN: usize = 300;
const AXES_SHOWN: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    choice: RunChoice,
    /// The sample to follow through the stages, by its name in predictions.csv [default: the first, or the first degraded probe]
    #[arg(long, value_name = "NAME")]
    sample: Option<String>,
}

/// A probe whose nearest subject is not its own.
struct Miss {
    probe: usize,
    nearest: Candidate,
    own: Candidate,
}

/// A sample's crops, one above the other.
fn tile(one: &OneRun, sample: usize, caption: String) -> Tile {
    let images = one.run.cuts().iter().map(|cut| grey_of(one.crops[cut][sample].view()).into_owned()).collect();
    Tile { images, caption }
}

fn title_of(view: &View, imaging: &Imaging) -> String {
    format!("{}, {}", view.name, pretty(imaging.descriptor.definition().name, &[]))
}

/// Each view once, although one may stand in several channels.
fn distinct_views(one: &OneRun) -> impl Iterator<Item = &View> {
    one.run.recipe.views.iter().unique_by(|view| (&view.name, &view.source))
}

fn stages(one: &OneRun, sample: usize) -> Result<Vec<Section>> {
    let mut sections = Vec::new();
    for view in distinct_views(one) {
        let (Some(imaging), Some(cut)) = (view.source.imaging(), view.cut()) else {
            sections.push(from_file(one, view, sample)?);
            continue;
        };
        let (own, key) = (&one.data.dataset.samples[sample], ImageKey { in_colour: false, ..ImageKey::of(&cut) });
        let mut image = own.picture(key.own_image.as_deref(), false, &[], &|(rows, _)| rows)?;
        if let Some(degrader) = one.run.degrader.filter(|_| one.split.probes.contains(&sample)) {
            image = degrader.picture(own, &key, &image)?;
        }
        let mut tiles = vec![Tile::new(grey_of(image.view()).into_owned(), "image")];
        tiles.extend(imaging.descriptor.illustrate(one.crops[&cut][sample].view())?.into_iter().map(Tile::from));
        sections.push(Section { title: title_of(view, imaging), tiles });
    }
    Ok(sections)
}

/// A view without images: the sample's features as a square of grey levels, row by row.
fn from_file(one: &OneRun, view: &View, sample: usize) -> Result<Section> {
    if view.is_imported() {
        return Ok(Section {
            title: format!("{}: imported scores, which have no stages", view.name),
            tiles: Vec::new(),
        });
    }
    let values = one.cache.select(&[sample]).features(&one.run.recipe, view)?.to_array();
    let (count, lowest) = (values.len(), values.fold(f64::INFINITY, |a, &b| a.min(b)));
    let columns = (count as f64).sqrt().ceil() as usize;
    let square = ndarray::Array2::from_shape_fn((count.div_ceil(columns), columns), |(row, column)| {
        *values.get((0, row * columns + column)).unwrap_or(&lowest)
    });
    let picture = Illustration::stretched(square.view(), format!("its {count} features, row by row"));
    Ok(Section { title: format!("{}, from a file", view.name), tiles: vec![picture.into()] })
}

/// The leading columns as pictures.
fn axis_tiles(imaging: &Imaging, axes: ArrayView2<f64>, caption: impl Fn(usize) -> String) -> Vec<Tile> {
    let images = axes
        .columns()
        .into_iter()
        .take(AXES_SHOWN)
        .map_while(|axis| imaging.descriptor.as_image(axis, imaging.crop.size));
    images.enumerate().map(|(index, image)| Illustration::stretched(image.view(), caption(index)).into()).collect()
}

/// The imaging of a view whose features are pixels.
fn of_pixels(view: &View) -> Option<&Imaging> {
    view.source.imaging().filter(|imaging| imaging.gives_pixels())
}

fn axes(recognizer: &Recognizer) -> Result<Vec<Section>> {
    let mut sections = Vec::new();
    for (place, view) in recognizer.recipe().views.iter().enumerate() {
        let Some(imaging) = of_pixels(view) else { continue };
        let Some(axes) = recognizer.axes(place)? else { continue };
        let title = title_of(view, imaging);
        let tiles = axis_tiles(imaging, axes.principal.view(), |index| format!("axis {}", index + 1));
        sections.push(Section { title: format!("{title}: PCA"), tiles });
        if let Some(linked) = &axes.linked {
            let tiles = axis_tiles(imaging, linked.view(), |index| match axes.correlations.get(index) {
                Some(&correlation) => format!("axis {}, rho {}", index + 1, fixed(correlation, 3)),
                None => format!("axis {}", index + 1),
            });
            let link = if axes.correlations.is_empty() { "DCA" } else { "CCA" };
            sections.push(Section { title: format!("{title}: {link}"), tiles });
        }
    }
    Ok(sections)
}

fn misses(one: &OneRun, recognizer: &Recognizer) -> Result<Section> {
    let (samples, mut misses) = (&one.data.dataset.samples, Vec::new());
    one.probe(recognizer, |probe, candidates| {
        let own = candidates.iter().find(|candidate| candidate.subject == one.data.labels[probe]);
        if let (Some(&nearest), Some(&own)) = (candidates.iter().min_by(|a, b| a.order(b)), own)
            && nearest != own
            && own.distance < Candidate::FAILED
        {
            misses.push(Miss { probe, nearest, own });
        }
    })?;
    let matched = |words: &str, candidate: Candidate| {
        let sample = candidate.image;
        tile(one, sample, format!("{words} {} at {:.3}", samples[sample].name, candidate.distance))
    };
    let mut tiles = Vec::new();
    for &Miss { probe, nearest, own } in misses.iter().take(SHOWN / 3) {
        tiles.push(tile(one, probe, format!("probe {}", samples[probe].name)));
        tiles.extend([matched("taken for", nearest), matched("its own", own)]);
    }
    let cut = if misses.len() > SHOWN / 3 { "; the first are shown" } else { "" };
    Ok(Section {
        title: format!("{} of {} probes are misidentified{cut}", misses.len(), one.split.probes.len()),
        tiles,
    })
}

fn contact_sheet(one: &OneRun) -> Section {
    let samples = &one.data.dataset.samples;
    let shown = (0..samples.len()).step_by(samples.len().div_ceil(SHOWN));
    let tiles = shown.map(|sample| tile(one, sample, samples[sample].name.clone())).collect_vec();
    Section { title: format!("{} of {} samples, evenly spaced", tiles.len(), samples.len()), tiles }
}

impl Args {
    pub fn run(self, options: &Options) -> Result<()> {
        let (plan, mut run) = self.choice.pick(true)?;
        if run.cuts().is_empty() {
            return Err(usage!("the run takes its `features` or `scores` from files, so there is no image to show"));
        }
        run.recipe.keeps_axes = run.recipe.views.iter().any(|view| of_pixels(view).is_some());
        let one = OneRun::load(run, options)?;
        let names = one.data.dataset.samples.iter().map(|sample| sample.name.as_str()).collect_vec();
        let first = one.run.degrader.and(one.split.probes.first().copied()).unwrap_or(0);
        let sample = self.sample.as_deref().map_or(Ok(first), |name| {
            names
                .iter()
                .position(|own| *own == name)
                .ok_or_else(|| usage!("--sample: there is no sample `{name}`{}", suggest(name, &names)))
        })?;
        let recognizer = one.fit()?;
        let board = |title: &str, columns, sections| Board {
            title: title.into(),
            synthetic: plan.is_synthetic(),
            columns,
            sections,
        };
        let mut boards = vec![
            ("stages.png", board(&format!("{} at each stage", names[sample]), 6, stages(&one, sample)?)),
            ("crops.png", board("Crops", 12, vec![contact_sheet(&one)])),
            (
                "eyes.png",
                board("Detected eyes, the least confident first", 10, eye_sheet::sections(&one.data.dataset)?),
            ),
            ("misses.png", board("Misidentified probes", 9, vec![misses(&one, &recognizer)?])),
            ("axes.png", board("The leading axes", AXES_SHOWN, axes(&recognizer)?)),
        ];
        boards.retain(|(_, board)| !board.sections.is_empty());
        let folder = ResultFolder::open(&plan.spec, options.out.as_deref(), false, &one.data.footprint)?;
        let (path, ledger) = folder.private("inspect")?;
        boards.iter().try_for_each(|(name, board)| ledger.put(name, board.png()?))?;
        ledger.commit(|_| false)?;
        let files = boards.iter().map(|(name, _)| name).join(", ");
        say!("Wrote {files} to {}. They show faces, so Git is told to ignore them.", path.display());
        Ok(())
    }
}
