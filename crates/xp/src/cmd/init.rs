//! `xp init`: understanding a data set, and writing a spec for it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use perifuse::wording::examples;

use super::starter::Starter;
use crate::dataset::matrix::ArrayPath;
use crate::dataset::pattern::BY_SUBJECT;
use crate::dataset::shapes::{Shape, shapes_of};
use crate::dataset::{Contents, DATASETS, Dataset, Layout, Look, Selection, Source, bob};
use crate::files;
use crate::problem::{notice, refuse, say, usage};
use crate::spec::node::keep;

#[derive(clap::Args)]
pub struct Args {
    /// A folder of images, or a CSV manifest
    dataset: PathBuf,
    /// The spec to write [default: the data set's name, with .toml]
    spec: Option<PathBuf>,
    /// What the paths in the folder mean, such as '{subject}_*.jpg' [default: guessed]
    #[arg(long, value_name = "PATTERN")]
    pattern: Option<String>,
    /// The images are already cropped, so look for no faces in them
    #[arg(long)]
    crops: bool,
}

fn say_what_was_understood(dataset: &Dataset, contents: &Contents, pattern: Option<&str>) {
    let subjects = dataset.samples.iter().map(|sample| &sample.subject).unique().collect_vec();
    let paths = pattern.map(|pattern| format!(", with paths like {pattern}")).unwrap_or_default();
    say!("Found {} samples of {} subjects ({}){paths}.", dataset.samples.len(), subjects.len(), examples(&subjects));
    if !contents.image_columns.is_empty() {
        say!("Each sample has an image for the views {}.", contents.image_columns.join(", "));
    }
    match contents.look {
        Some(Look::Photos) => say!("The images are photos, so the eyes will be detected."),
        Some(_) => say!("The images are crops, so they will be used whole."),
        None => {}
    }
}

impl Args {
    fn is_folder_of_images(&self) -> bool {
        self.dataset.is_dir() && !bob::is_protocol(&self.dataset)
    }

    fn pattern(&self) -> Result<&'static str> {
        let folder = self.dataset.display();
        match &self.pattern {
            Some(_) if !self.is_folder_of_images() => {
                Err(usage!("--pattern applies to a folder of images, and {folder} is none"))
            }
            Some(pattern) => Ok(keep(pattern.replace('\\', "/"))),
            None if !self.is_folder_of_images() => Ok(BY_SUBJECT),
            None => match &shapes_of(&self.dataset)?[..] {
                [] => Err(usage!(
                    "the paths in {folder} do not show several subjects with several images; say what they mean, as in --pattern '{{subject}}_*.jpg'"
                )),
                [only] => Ok(keep(&only.pattern)),
                several => Err(usage!(
                    "{folder} can be read in several ways; choose one:\n  --pattern {}",
                    several.iter().map(Shape::describe).join("\n  --pattern ")
                )),
            },
        }
    }

    /// What the photos are, unless the data set has their eyes or has no photos.
    fn look(&self, dataset: &Dataset, contents: &Contents) -> Result<Option<Look>> {
        match (contents.photos && !contents.eyes, self.crops) {
            (false, true) if contents.eyes => Err(usage!("--crops does not apply: the manifest has eyes to align by")),
            (false, _) => Ok(None),
            (true, true) => Ok(Some(Look::Crops)),
            (true, false) => match dataset.look()? {
                Look::NoFaces => bail!(
                    "no faces were found in a sample of the images in {}; if they are crops, or show something else, add --crops",
                    dataset.name
                ),
                look => Ok(Some(look)),
            },
        }
    }

    pub fn run(self) -> Result<()> {
        let source = Source::Path { name: keep(self.dataset.to_string_lossy()), path: self.dataset.clone() };
        let layout = Layout { pattern: self.pattern()?, ..Layout::default() };
        let (pattern, mut contents) = (layout.pattern, source.contents(&layout, "xp init")?);
        let dataset = Dataset::load(&Selection::whole(source, layout), &[], Path::new(""))?;
        refuse(&dataset.name, &dataset.problems)?;
        dataset.notices.iter().cloned().for_each(notice);
        if !contents.roles {
            dataset.refuse_split_column(|_| true)?;
        }
        dataset.refuse_eye_columns()?;
        contents.look = self.look(&dataset, &contents)?;
        say_what_was_understood(&dataset, &contents, self.is_folder_of_images().then_some(pattern));

        let whole = ArrayPath::new(&self.dataset).file.canonicalize()?;
        let name =
            if whole.is_dir() { whole.file_name() } else { whole.file_stem() }.unwrap_or_default().to_string_lossy();
        let spec = self.spec.unwrap_or_else(|| format!("{name}.toml").into());
        if spec.symlink_metadata().is_ok() {
            return Err(usage!("{} exists already; name another file after the data set", spec.display()));
        }
        let folder = files::folder_of(&spec);
        files::create_folder(folder)?;
        let from_spec = match folder == Path::new(".") || self.dataset.is_absolute() {
            true => self.dataset.clone(),
            false => {
                let path = pathdiff::diff_paths(&whole, folder.canonicalize()?).unwrap_or(whole.clone());
                // An array's name follows that of its file.
                if self.dataset.exists() {
                    path
                } else {
                    path.with_file_name(self.dataset.file_name().unwrap_or_default())
                }
            }
        };
        let path = from_spec
            .to_str()
            .with_context(|| format!("{} is not UTF-8, so a spec cannot name it", from_spec.display()))?;
        // A bare `orl` would mean the named data set.
        let path = if DATASETS.contains(&path.to_lowercase().as_str()) || path.is_empty() {
            format!("./{path}")
        } else {
            path.into()
        };
        files::write(
            &folder.join(spec.file_name().unwrap_or_default()),
            Starter { title: &name, path: &path, pattern, dataset: &dataset, contents: &contents }.text().as_bytes(),
        )?;
        say!("Wrote {0}. Check it with `xp run {0} --dry-run`, then run it without --dry-run.", spec.display());
        if Path::new(".").canonicalize()?.starts_with(&whole) {
            say!("Results cannot go inside the data set, so add --out with a folder outside it, such as ../results.");
        }
        Ok(())
    }
}
