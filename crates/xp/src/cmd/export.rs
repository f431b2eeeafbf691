//! `xp export`: what one run computes, as files that other programs can read.

use anyhow::{Context, Result};
use itertools::Itertools;
use ndarray::{Array2, Axis};
use ndarray_npy::WriteNpyExt;
use perifuse::fusion::Combination;
use perifuse::image::Picture;
use perifuse::matching::Metric;
use perifuse::pipeline::View;
use perifuse::protocol::Role;
use rayon::prelude::*;

use super::one_run::{OneRun, RunChoice};
use super::options::Options;
use crate::dataset::manifest::SYNTHETIC;
use crate::dataset::roles;
use crate::problem::{notice, say, usage};
use crate::report::sheet::Cells;
use crate::spec::key::{Key, Part};
use crate::spec::parameters;
use crate::spec::run::Run;
use crate::sweep::data::Data;
use crate::sweep::folder::ResultFolder;
use crate::sweep::ledger::Ledger;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum What {
    /// A PNG per sample and view, and a .npy of each view
    Crops,
    /// A .npy per view and extractor, before PCA
    Features,
    /// One .npy of the vectors that are matched
    Fused,
    /// A manifest of the photos with their eyes, to correct by hand
    Eyes,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    choice: RunChoice,
    #[arg(default_value = "features")]
    what: What,
}

/// The settings under which the exported files give the run's results, if there are any.
type Settings = Option<Vec<(String, String)>>;

/// The run's views, and its settings from the parameter `first` of the reference page on.
fn settings_from(run: &Run, first: &str) -> Vec<(Key, &'static str)> {
    let later = || parameters::all().iter().skip_while(|parameter| parameter.name != first);
    let mut settings = run.settings();
    settings.retain(|(key, _)| later().contains(key.parameter) || *key == Key::of("views"));
    // A view that runs alone under a name of its own has to be declared.
    if let Some(name) = run.value(Key::of("method")).filter(|&name| run.recipe.views[0].name == name)
        && !run.uses(Key::of("views"))
    {
        settings.push((Key::of("views"), name));
    }
    settings
}

fn put_matrix(ledger: &Ledger, name: &str, values: &Array2<f64>) -> Result<()> {
    // Half the size, where that loses nothing.
    let is_single = values.iter().all(|&value| f64::from(value as f32) == value);
    ledger.stream(name, |file| {
        Ok(if is_single { values.mapv(|value| value as f32).write_npy(file) } else { values.write_npy(file) }?)
    })
}

fn png_of(picture: &Picture) -> Result<Vec<u8>> {
    let (planes, rows, columns) = picture.dim();
    let interleaved = picture.view().permuted_axes([1, 2, 0]).iter().copied().collect_vec();
    let colour = if planes == 1 { image::ExtendedColorType::L8 } else { image::ExtendedColorType::Rgb8 };
    let mut bytes = Vec::new();
    let encoder = image::codecs::png::PngEncoder::new(&mut bytes);
    image::ImageEncoder::write_image(encoder, &interleaved, columns as u32, rows as u32, colour)?;
    Ok(bytes)
}

fn crops(one: &OneRun, ledger: &Ledger, labels: &mut Cells) -> Result<Settings> {
    if !one.run.sources.is_empty() {
        return Err(usage!("the run takes `features` or `scores` from a file, so it has no crops"));
    }
    let as_text = |(key, value): (Key, &str)| (key.to_string(), value.to_owned());
    let mut settings = settings_from(&one.run, "extractor").into_iter().map(as_text).collect_vec();
    let cuts = one.run.recipe.views.iter().filter_map(|view| Some((&view.name, view.cut()?))).collect_vec();
    // A view that one extractor reads in colour and another in grey is written in colour.
    for (view, cut) in cuts.iter().sorted_by_key(|(_, cut)| !cut.in_colour).unique_by(|(view, _)| view) {
        let (crops, size) = (&one.crops[cut][..labels.rows.len()], cut.crop.size);
        let name = |row: usize| format!("{view}/{row:05}.png");
        crops.par_iter().enumerate().try_for_each(|(row, crop)| ledger.put(&name(row), png_of(crop)?))?;
        let shape = (if cut.in_colour { 3 } else { 1 }, size.rows, size.columns);
        let planes: Option<Vec<_>> = crops.iter().map(|crop| crop.broadcast(shape)).collect();
        let stack = ndarray::stack(Axis(0), &planes.context("a crop has another size")?)?.into_dyn();
        let stack = if cut.in_colour { stack } else { stack.remove_axis(Axis(1)) };
        ledger.stream(&format!("{view}.npy"), |file| Ok(stack.write_npy(file)?))?;
        labels.header.push(view.to_string());
        labels.rows.iter_mut().enumerate().for_each(|(row, cells)| cells.push(name(row)));
        settings.push((format!("{view}.size"), size.to_string()));
    }
    Ok(Some(settings))
}

fn uses_chi_square(run: &Run) -> bool {
    run.recipe.views.iter().any(|view| run.recipe.matching_of(view).metric == Metric::ChiSquare)
}

fn features(one @ OneRun { run, .. }: &OneRun, ledger: &Ledger) -> Result<Settings> {
    if !run.sources.scores.is_empty() {
        return Err(usage!("the run takes `scores` from a file, so it has no features"));
    }
    let (views, mut settings) = (&run.recipe.views, Vec::new());
    let has_one_extractor_each = views.iter().map(|view| &view.name).all_unique();
    let file = |view: &View| match view.source.imaging() {
        _ if has_one_extractor_each => format!("{}.npy", view.name),
        Some(imaging) => format!("{}-{}.npy", view.name, imaging.descriptor.definition().name),
        None => format!("{}-features.npy", view.name),
    };
    for view in views.iter().unique_by(|view| file(view)) {
        let features = one.samples().features(&run.recipe, view)?;
        put_matrix(ledger, &file(view), &features.to_array())?;
        settings.push((format!("{}.features", view.name), file(view)));
        settings.push((format!("{}.columns", view.name), format!("1-{}", features.width())));
    }
    let for_matrix = |(key, value): (Key, &str)| {
        (Key { part: Part { extractor: None, ..key.part }, ..key }.to_string(), value.into())
    };
    settings.extend(settings_from(run, "pca.components").into_iter().map(for_matrix));
    Ok((has_one_extractor_each && !uses_chi_square(run)).then_some(settings))
}

fn fused(one: &OneRun, ledger: &Ledger) -> Result<Settings> {
    if matches!(one.run.recipe.combination, Combination::Scores(_)) || !one.run.sources.scores.is_empty() {
        return Err(usage!("`method = \"score\"` and imported scores have only distances, and no fused vectors"));
    }
    let vectors = one.fit()?.templates(one.samples())?.to_array().context("the fused vectors were not kept")?;
    put_matrix(ledger, "fused.npy", &vectors)?;
    let columns = format!("1-{}", vectors.ncols());
    let settings = [
        ("face.features", "fused.npy"),
        ("face.columns", &columns),
        ("method", "face"),
        ("pca.components", "none"),
        ("metric", one.run.value(Key::of("metric")).unwrap_or_default()),
    ];
    Ok((!uses_chi_square(&one.run)).then(|| settings.map(|(key, value)| (key.into(), value.into())).to_vec()))
}

/// A manifest with a row for each row of the matrices.
fn labels(OneRun { data, split, .. }: &OneRun, synthetic: bool) -> Cells {
    let dataset = &data.dataset;
    let lacks = |name: &str| !dataset.columns.iter().any(|column| column == name);
    let (instant, mark) = (dataset.instant.filter(|_| lacks("instant")), synthetic && lacks(SYNTHETIC));
    let extra = instant.map(|_| "instant").into_iter().chain(mark.then_some(SYNTHETIC));
    let mut labels = Cells::new(
        ["subject", "name", "role"].into_iter().chain(dataset.columns.iter().map(String::as_str)).chain(extra),
    );
    for (index, sample) in dataset.samples.iter().enumerate() {
        let is_in = |set: &[usize]| !sample.is_faceless() && set.binary_search(&index).is_ok();
        let role = Role { trains: is_in(&split.training), enrols: is_in(&split.gallery), probes: is_in(&split.probes) };
        let own = [sample.subject.clone(), sample.name.clone(), roles::spell(role)];
        let extra = instant.map(|column| sample.metadata[column].clone()).into_iter().chain(mark.then(|| "yes".into()));
        labels.rows.push(own.into_iter().chain(sample.metadata.clone()).chain(extra).collect());
    }
    labels
}

/// Writes one kind of file for every sample. It may add columns to their labels.
type Writer = fn(&OneRun, &Ledger, &mut Cells) -> Result<Settings>;

impl Args {
    pub fn run(self, options: &Options) -> Result<()> {
        match self.what {
            What::Crops => self.export("crops", crops, options),
            What::Features => self.export("features", |one, ledger, _| features(one, ledger), options),
            What::Fused => self.export("fused", |one, ledger, _| fused(one, ledger), options),
            What::Eyes => self.export_eyes(options),
        }
    }

    /// The eyes need no split and no crop, so they can be had under any protocol.
    fn export_eyes(&self, options: &Options) -> Result<()> {
        let (plan, run) = self.choice.pick(true)?;
        let data = Data::load(&[&run], &options.data())?;
        let folder = ResultFolder::open(&plan.spec, options.out.as_deref(), false, &data.footprint)?;
        let (path, ledger) = folder.private("export/eyes")?;
        super::eye_sheet::export(&data, &run, &path, ledger)
    }

    fn export(&self, what: &str, write: Writer, options: &Options) -> Result<()> {
        let (plan, mut run) = self.choice.pick(false)?;
        run.recipe.keeps_axes = true;
        let one = OneRun::load(run, options)?;
        let folder = ResultFolder::open(&plan.spec, options.out.as_deref(), false, &one.data.footprint)?;
        let (path, ledger) = folder.private(&format!("export/{what}"))?;
        let mut labels = labels(&one, plan.is_synthetic());
        let settings = write(&one, &ledger, &mut labels)?;
        if one.data.dataset.samples.iter().any(|sample| sample.is_faceless()) {
            notice(
                "photos without a face are exported as `unused`, so rates from these files leave out their failures"
                    .into(),
            );
        }
        labels.save(&ledger, "labels", false)?;
        if !one.run.augmentation.is_empty() && self.what != What::Fused {
            notice("no spec is written: the files lack the copies that `augment.` trains on".into());
        } else if let Some(mut settings) = settings {
            settings.extend(one.run.recipe.averages.then(|| ("templates".into(), "mean".into())));
            settings.extend(one.run.protocol.across.clone().map(|column| ("match.across".into(), column)));
            let line = |(key, value): &(String, String)| format!("{key} = {}\n", toml::Value::from(value.as_str()));
            let heading = format!(
                "# The same results as run {}, from these files.\n[base]\ndataset = \"labels.csv\"\n",
                one.run.id
            );
            ledger.put(&format!("{what}.toml"), heading + &settings.iter().map(line).join(""))?;
        } else {
            notice("no spec is written: one reads a single matrix for each view, and not as counts".into());
        }
        ledger.commit(|_| false)?;
        say!("Wrote the {what} of {} samples to {}; labels.csv has a row for each", labels.rows.len(), path.display());
        Ok(())
    }
}
