//! The text of the spec that `xp init` writes.

use std::path::Path;

use itertools::Itertools;

use crate::dataset::pattern::BY_SUBJECT;
use crate::dataset::{Contents, Dataset, Look};
use crate::spec::{BEST, views};

/// What was understood of a data set.
pub struct Starter<'a> {
    pub title: &'a str,
    /// The data set's path from the spec.
    pub path: &'a str,
    pub pattern: &'a str,
    pub dataset: &'a Dataset,
    pub contents: &'a Contents,
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

impl Starter<'_> {
    fn has_images(&self) -> bool {
        self.contents.photos || !self.contents.image_columns.is_empty()
    }

    fn views(&self) -> Vec<&str> {
        let own =
            self.contents.image_columns.iter().map(String::as_str).filter(|name| views::objection(name).is_none());
        let usual = views::USUAL.into_iter().filter(|_| self.contents.photos || !self.has_images());
        usual.chain(own).unique().collect()
    }

    /// The number of images of each subject.
    fn counts(&self) -> Vec<usize> {
        self.dataset.roster(Vec::new()).by_subject().iter().map(Vec::len).collect()
    }

    /// Half of the images of the subject with the fewest, among those who can both enrol and probe.
    fn train(&self) -> usize {
        self.counts().into_iter().filter(|&count| count > 1).min().map_or(1, |fewest| fewest / 2)
    }

    /// Whether some subject trains with several images, which a projection needs.
    fn shows_variation(&self) -> bool {
        let training = self.dataset.samples.iter().filter(|sample| sample.role.trains);
        if self.contents.roles { !training.map(|sample| &sample.subject).all_unique() } else { self.train() > 1 }
    }

    fn base(&self) -> Vec<String> {
        let mut lines = vec![format!("[base] # holds for every sweep\ndataset = {}", quoted(self.path))];
        lines.extend((self.pattern != BY_SUBJECT).then(|| format!("files.pattern = {}", quoted(self.pattern))));
        if self.contents.roles {
            lines.push("# Each image's `role` says whether it trains, enrols or probes.".into());
        } else {
            let single = self.counts().iter().filter(|&&count| count == 1).count();
            lines.extend((single > 0).then(|| {
                format!("min_images = 2 # {single} subjects have one image, so they cannot both enrol and probe")
            }));
            lines.push(format!(
                "train = {} # images of each subject that train and enrol; the rest probe",
                self.train()
            ));
            lines.push("# split = \"random\" # in place of the first ones\n# seed = { from = 1, to = 10 } # tables and charts average over seeds".into());
        }
        match self.contents.look {
            Some(Look::Photos) => lines.push("eyes = \"detect\" # the images are photos, so each face is found and aligned".into()),
            Some(_) => lines.push(
                "crop = \"none\" # the face is the whole image, and the periocular strip is this band of it\nband.top = 0.3\nband.bottom = 0.6".into(),
            ),
            None => {}
        }
        lines.extend((self.views() != views::USUAL).then(|| format!("views = {}", quoted(&self.views().join("+")))));
        if !self.has_images() {
            lines.push("# The data set names no images. Give a matrix for each view, with a row per sample.".into());
            let matrix = |view| Path::new(self.path).with_file_name(format!("{view}.npy"));
            lines.extend(
                views::USUAL.map(|view| format!("{view}.features = {}", quoted(&matrix(view).to_string_lossy()))),
            );
        }
        lines
    }

    /// The settings of the built-in recipe from its views on, as far as they apply to this data.
    fn recipe(&self) -> String {
        let lines = BEST.lines().skip_while(|line| !line.starts_with("views"));
        let applies = |line: &&str| match line.split(['.', ' ']).next() {
            Some("" | "#") => false,
            Some("views" | "forehead") => self.contents.photos && self.views() == views::USUAL,
            Some("periocular") => self.views().contains(&"periocular"),
            Some("projection" | "wccn" | "augment") => self.shows_variation(),
            Some("score") => self.counts().len() >= 3,
            _ => true,
        };
        format!(
            "\n[[sweep]]\nlabel = \"recipe\" # ours, which is far better than the paper's\n{}",
            lines.filter(applies).join("\n")
        )
    }

    pub fn text(&self) -> String {
        let (subjects, samples, views) = (self.counts().len(), self.dataset.samples.len(), self.views());
        let mut lines = vec![
            format!("# {subjects} subjects, {samples} samples. `xp parameters` lists all that can be set."),
            format!("title = {}\n", quoted(self.title)),
        ];
        lines.extend(self.base());
        let methods = views.iter().copied().chain((views.len() > 1).then_some("ffo2")).map(quoted).join(", ");
        let (key, values) = if self.has_images() {
            ("extractor", r#""lbp", "wd-lbp", "gabor""#)
        } else {
            ("metric", r#""euclidean", "cosine""#)
        };
        lines.push(format!(
            "\n[[sweep]] # every combination of its lists\nlabel = \"paper\"\n{key} = [{values}]\nmethod = [{methods}]"
        ));
        lines.extend(self.has_images().then(|| self.recipe()));
        lines.push(format!("\n[[table]]\nname = \"rates\"\nrows = \"{key}\"\ncolumns = \"method\"\nvalue = \"rank1\" # or eer, rank5, fnmr_1...\nintervals = true"));
        lines.push(format!("\n[[chart]]\nname = \"rates\"\nkind = \"bar\" # or line, heatmap, cmc, roc, det, scores\nx = \"{key}\"\ny = \"rank1\"\nseries = \"method\"\n"));
        lines.join("\n")
    }
}
