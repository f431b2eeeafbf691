//! The images that `xp identify` and `xp enrol` are given, as samples.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use perifuse::image::{Framing, Landmarks, Point};
use perifuse::pipeline::{Cut, Inputs};

use super::one_run::OneRun;
use crate::dataset::{Dataset, OwnImage, Photo, Sample, Source, manifest, muct};
use crate::problem::{refuse, usage};
use crate::sweep::data::inputs_of;

/// The answer for someone who is not enrolled.
pub const UNKNOWN: &str = "unknown";

/// The data set that a recognizer was just fitted on.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub one: &'a OneRun,
    /// The data folder.
    pub data: &'a Path,
}

/// What can be said of a single image on the command line.
#[derive(clap::Args)]
pub struct ImageOptions {
    /// The eyes of the one image, in place of detected ones: left x, left y, right x, right y, with left as in the image
    #[arg(long, value_name = "X,Y,X,Y", value_delimiter = ',', allow_hyphen_values = true)]
    eyes: Vec<f64>,
    /// A view's own image of the one sample, where the data set has several images a sample
    #[arg(long = "view", value_name = "NAME=IMAGE", value_parser = parse_own_image)]
    views: Vec<OwnImage>,
    /// The same as --view periocular=IMAGE
    #[arg(long, value_name = "IMAGE")]
    periocular: Option<PathBuf>,
}

fn parse_own_image(text: &str) -> Result<OwnImage, &'static str> {
    let (view, path) = text.split_once('=').ok_or("expected NAME=IMAGE")?;
    Ok(OwnImage { view: view.to_lowercase(), path: path.into() })
}

fn is_manifest(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ["csv", "tsv"].iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

/// What a sample lacks for a cut, and how to give it.
fn advice(sample: &Sample, cut: &Cut) -> Option<&'static str> {
    match cut.crop.framing {
        _ if sample.file(cut.own_image.as_deref()).is_none() => {
            Some("it must be given as the data set's samples are: as a photo, or as crops")
        }
        Framing::Outline { .. } | Framing::EyeCorners { .. } if sample.landmarks.outline.is_empty() => {
            Some("`crop = \"box\"` needs landmarks; give the spec --set crop=aligned, or --set eyes=detect")
        }
        _ => None,
    }
}

/// The crops of some images.
pub fn inputs_for(queries: &Dataset, cuts: &[Cut]) -> Result<Inputs> {
    inputs_of(&queries.cut(cuts, &[], &indicatif::ProgressBar::hidden())?)
}

impl ImageOptions {
    /// `images` is the number of images and manifests that were named.
    pub fn check(&self, images: usize) -> Result<()> {
        if ![0, 4].contains(&self.eyes.len()) {
            Err(usage!("--eyes takes four numbers: left x, left y, right x, right y"))
        } else if images != 1 && !(self.eyes.is_empty() && self.own_images().is_empty()) {
            Err(usage!("--eyes, --view and --periocular describe one image; list several in a CSV manifest"))
        } else {
            Ok(())
        }
    }

    fn own_images(&self) -> Vec<OwnImage> {
        let periocular = self.periocular.iter().map(|path| OwnImage { view: "periocular".into(), path: path.clone() });
        self.views.iter().cloned().chain(periocular).collect()
    }

    /// The images, with the eyes that the cuts need. Those that nothing else supplies are detected.
    pub fn queries(&self, paths: &[PathBuf], cuts: &[Cut], origin: Option<Origin>) -> Result<Dataset> {
        let mut queries = Dataset::named("the list of images");
        let own_views = cuts.iter().filter_map(|cut| cut.own_image.as_deref()).unique().collect_vec();
        if !self.eyes.is_empty() && !cuts.iter().any(|cut| cut.crop.framing.is_aligned()) {
            return Err(usage!("--eyes applies only with `crop = \"aligned\"`; set that, or leave --eyes out"));
        }
        for path in paths {
            if is_manifest(path) {
                let listed = manifest::load(path, None, &own_views, false)?;
                queries.samples.extend(listed.samples);
                queries.problems.extend(listed.problems);
                continue;
            }
            match self.sample(path, cuts, origin) {
                Ok(sample) => queries.samples.push(sample),
                Err(error) => queries.problems.push(format!("{error:#}")),
            }
        }
        for sample in &queries.samples {
            let advice = cuts.iter().find_map(|cut| advice(sample, cut));
            queries.problems.extend(advice.map(|advice| format!("{}{}: {advice}", sample.place, sample.name)));
        }
        refuse(&queries.name, &queries.problems)?;
        queries.samples.iter_mut().for_each(|sample| sample.landmarks.take_pupils_for_corners());
        if cuts.iter().any(|cut| cut.crop.framing.is_aligned()) {
            let found = queries.find_eyes(|sample| sample.landmarks.pupils.is_none(), None);
            found.context("cannot find the eyes; they can be given with --eyes, or in a manifest")?;
        }
        Ok(queries)
    }

    /// An image from the command line. What its crops need may come from the data set, if that lists the file.
    fn sample(&self, path: &Path, cuts: &[Cut], origin: Option<Origin>) -> Result<Sample> {
        let name = path.display().to_string();
        let whole = path.canonicalize().with_context(|| format!("cannot read {name}"))?;
        let is_it =
            |file: &Path| file.file_name() == whole.file_name() && file.canonicalize().is_ok_and(|file| file == whole);
        let samples = origin.iter().flat_map(|origin| &origin.one.data.dataset.samples);
        let listed = samples.into_iter().find(|sample| sample.files().next().is_some_and(is_it));
        let in_muct = || {
            let Origin { one, data } = origin?;
            let has_its_eyes = one.run.selection.source == Source::Muct && !one.run.selection.detects;
            muct::landmarks_of(&data.join("muct"), path.file_stem()?.to_str()?).filter(|_| has_its_eyes)
        };
        let landmarks = match self.eyes[..] {
            [left_x, left_y, right_x, right_y] => Landmarks {
                pupils: Some([Point { x: left_x, y: left_y }, Point { x: right_x, y: right_y }]),
                ..Landmarks::default()
            },
            _ => listed.map(|sample| sample.landmarks.clone()).or_else(in_muct).unwrap_or_default(),
        };
        let mut own_images = self.own_images();
        if let Some(OwnImage { view, .. }) =
            own_images.iter().find(|image| cuts.iter().all(|cut| cut.own_image.as_ref() != Some(&image.view)))
        {
            bail!("--view and --periocular do not apply to `{view}`: the recognizer reads no images of its own for it");
        }
        // What is given comes first, so it is found first.
        own_images.extend(listed.iter().flat_map(|sample| sample.own_images.clone()));
        let mut sample =
            Sample { name, photo: Some(Photo::File(path.into())), own_images, landmarks, ..Sample::default() };

        // The image itself is the photo if the run reads one, and otherwise stands for the first view without an image.
        let mut is_spare = cuts.iter().all(|cut| cut.own_image.is_some());
        for view in cuts.iter().filter_map(|cut| cut.own_image.clone()) {
            if sample.file(Some(&view)).is_some() {
                continue;
            } else if !std::mem::take(&mut is_spare) {
                bail!(
                    "{}: the data set has several images a sample; give the {view} one with --view {view}=IMAGE",
                    sample.name
                );
            }
            sample.own_images.push(OwnImage { view, path: path.into() });
        }
        Ok(sample)
    }
}
