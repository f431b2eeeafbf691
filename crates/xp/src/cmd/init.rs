use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;

use crate::dataset::{Contents, DATASETS, Dataset, Selection, Source};
use crate::files;
use crate::problem::{notice, refuse, say, usage};
use crate::spec::node::keep;
use crate::spec::views;

#[derive(clap::Args)]
pub struct Args {
    /// A folder with a folder per subject, or a CSV manifest
    dataset: PathBuf,
    /// The spec to write [default: the data set's name, with .toml]
    spec: Option<PathBuf>,
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

fn starter(name: &str, path: &str, dataset: &Dataset, contents: &Contents) -> String {
    let subjects = dataset.roster(Vec::new()).by_subject();
    let fewest = subjects.iter().map(Vec::len).min().unwrap_or(0);
    let own_images = contents.image_columns.iter().map(String::as_str).filter(|name| views::objection(name).is_none());
    let usual = views::USUAL.into_iter().filter(|_| contents.photos || contents.image_columns.is_empty());
    let names = usual.chain(own_images).unique().collect_vec();
    let mut lines = vec![
        format!(
            "# {} subjects, {} samples. `xp parameters` lists all that can be set.",
            subjects.len(),
            dataset.samples.len()
        ),
        format!("title = {}\n\n[base] # holds for every sweep\ndataset = {}", quoted(name), quoted(path)),
    ];
    if contents.roles {
        lines.push("# The manifest's `role` column says who trains, enrols and probes.".into());
    } else {
        lines.push(format!(
            "train = {} # images of each subject that train and enrol; the rest probe",
            (fewest / 2).max(1)
        ));
        lines.push("# split = \"random\" # in place of the first ones\n# seed = { from = 1, to = 10 } # tables and charts average over seeds".into());
    }
    if contents.photos && !contents.eyes {
        lines.push("# Without eye coordinates, the face is the whole image and the periocular strip is this band of it.\nband.top = 0.3\nband.bottom = 0.6".into());
    }
    if names != views::USUAL {
        lines.push(format!("views = {}", quoted(&names.join("+"))));
    }
    let methods =
        format!("[{}]", names.iter().copied().chain((names.len() > 1).then_some("ffo2")).map(quoted).join(", "));
    let (sweep, by) = if contents.photos || !contents.image_columns.is_empty() {
        (r#"extractor = ["lbp", "wd-lbp", "gabor"]"#.to_owned() + "\n", ["extractor", "method"])
    } else {
        lines.push("# The manifest names no images. Give a matrix for each view, with a row per sample.".into());
        let beside = Path::new(path).parent().unwrap_or(Path::new(""));
        lines.extend(views::USUAL.map(|region| {
            format!("{region}.features = {}", quoted(&beside.join(format!("{region}.npy")).to_string_lossy()))
        }));
        ("metric = [\"euclidean\", \"cosine\"]\n".into(), ["metric", "method"])
    };
    lines.push(format!("\n[[sweep]] # every combination of its lists\n{sweep}method = {methods}"));
    lines.push(format!("\n[[table]]\nname = \"rates\"\nrows = \"{}\"\ncolumns = \"{}\"\nvalue = \"rank1\" # or eer, rank5, fnmr_1...\nintervals = true", by[0], by[1]));
    lines.push(format!("\n[[chart]]\nname = \"rates\"\nkind = \"bar\" # or line, heatmap, cmc, roc, det, scores\nx = \"{}\"\ny = \"rank1\"\nseries = \"{}\"\n", by[0], by[1]));
    lines.iter().join("\n")
}

impl Args {
    pub fn run(self) -> Result<()> {
        let source = Source::Path { name: keep(self.dataset.to_string_lossy()), path: self.dataset.clone() };
        let contents = source.contents("xp init")?;
        let dataset = Dataset::load(&Selection { source, subjects: "all", images: None }, &[], Path::new(""))?;
        refuse(&dataset.name, &dataset.problems)?;
        dataset.notices.iter().cloned().for_each(notice);
        if !contents.roles {
            dataset.refuse_split_column(|_| true)?;
        }
        dataset.refuse_eye_columns()?;

        let whole = self.dataset.canonicalize()?;
        let name =
            if whole.is_dir() { whole.file_name() } else { whole.file_stem() }.unwrap_or_default().to_string_lossy();
        let spec = self.spec.unwrap_or_else(|| format!("{name}.toml").into());
        if spec.symlink_metadata().is_ok() {
            return Err(usage!("{} exists already; name another file after the data set", spec.display()));
        }
        let folder = spec.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        files::create_folder(folder)?;
        let from_spec = match folder == Path::new(".") || self.dataset.is_absolute() {
            true => self.dataset.clone(),
            false => pathdiff::diff_paths(&whole, folder.canonicalize()?).unwrap_or(whole.clone()),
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
            starter(&name, &path, &dataset, &contents).as_bytes(),
        )?;
        say!("Wrote {0}. Check it with `xp run {0} --dry-run`, then run it without --dry-run.", spec.display());
        if Path::new(".").canonicalize()?.starts_with(&whole) {
            say!("Results cannot go inside the data set, so add --out with a folder outside it, such as ../results.");
        }
        Ok(())
    }
}
