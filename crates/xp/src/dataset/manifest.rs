//! A CSV file with a row per sample.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use csv::StringRecord;
use itertools::Itertools;
use perifuse::image::Point;

use super::sheet::{self, Header};
use super::{Contents, Dataset, OwnImage, Photo, Sample, roles, walk};
use crate::{files, limits};

pub const EYES: [&str; 4] = ["left_eye_x", "left_eye_y", "right_eye_x", "right_eye_y"];
/// These columns are always images. Any other is one only if a view of its name reads it.
const USUAL_IMAGES: [&str; 2] = ["face", "periocular"];
/// `xp export` marks samples that are synthetic with this column, so that results stay marked.
pub const SYNTHETIC: &str = "synthetic_data";

fn find_header(path: &Path, text: &str, needs_subject: bool) -> Result<Header> {
    let header = Header::find(text, |name| ["subject", "path"].contains(&name) || USUAL_IMAGES.contains(&name));
    let Some(header) = header else { bail!("{} is empty", path.display()) };
    let place = format!("{}:{}", path.display(), header.line);
    if needs_subject && header.index("subject").is_none() {
        bail!(
            "{place}: a manifest needs a header row with a `subject` column; this one has: {}",
            header.names.iter().take(12).join(", ")
        );
    } else if let Some(name) = header.names.iter().filter(|name| !name.is_empty()).duplicates().next() {
        bail!("{place}: two columns are named `{name}`");
    } else if let Some(name) = header.names.iter().find(|name| walk::is_named_as_image(Path::new(name))) {
        bail!("{place}: the header holds the file name `{name}`, so a row has run into it");
    } else if let Some(absent) = EYES.iter().find(|name| header.index(name).is_none()) {
        let about_eyes = header.names.iter().filter(|name| name.contains("eye") || name.contains("pupil"));
        if EYES.iter().any(|name| header.index(name).is_some()) {
            bail!("{place}: the eye columns go together, and `{absent}` is missing");
        } else if about_eyes.filter(|name| !image_columns(&header, text).contains(name)).count() >= 4 {
            bail!("{place}: name the eye columns {}, with left as in the image", EYES.join(", "));
        }
    }
    Ok(header)
}

fn body<'a>(header: &'a Header, text: &'a str) -> impl Iterator<Item = (usize, StringRecord)> {
    sheet::rows(text, header.separator).filter(|(line, _)| *line > header.line)
}

/// The columns that could be a view's own image, judging by the first few rows.
fn image_columns(header: &Header, text: &str) -> Vec<String> {
    let first_rows = body(header, text).take(20).map(|(_, row)| row).collect_vec();
    let holds_images = |column: usize| {
        first_rows.iter().filter_map(|row| row.get(column)).any(|cell| walk::is_named_as_image(cell.as_ref()))
    };
    let columns = header.names.iter().enumerate().filter(|(_, name)| !["path", "name"].contains(&name.as_str()));
    columns
        .filter(|&(column, name)| USUAL_IMAGES.contains(&name.as_str()) || holds_images(column))
        .map(|(_, name)| name.clone())
        .collect()
}

fn has_eyes(header: &Header) -> bool {
    ["path"].into_iter().chain(EYES).all(|name| header.index(name).is_some())
}

/// Whether a row leaves its eyes to the detector.
fn lacks_eyes(header: &Header, row: &StringRecord) -> bool {
    EYES.iter().all(|name| header.index(name).and_then(|index| row.get(index)).is_none_or(str::is_empty))
}

/// A path that names no file may lack its extension. If it lacks one of several, reading it will fail.
pub(super) fn locate(folder: &Path, written: &str) -> PathBuf {
    let path = folder.join(written);
    if walk::is_named_as_image(&path) || path.exists() {
        return path;
    }
    let endings = walk::IMAGE_ENDINGS.iter().flat_map(|&ending| [ending.to_owned(), ending.to_uppercase()]);
    let files = endings.map(|ending| path.with_added_extension(ending)).filter(|file| file.is_file());
    files.unique_by(|file| file.to_string_lossy().to_lowercase()).exactly_one().unwrap_or(path.clone())
}

/// How the rows of one manifest become samples.
struct Reader<'a> {
    header: &'a Header,
    /// Where its paths start.
    folder: &'a Path,
    /// The views that have a column of images.
    own_images: Vec<&'a str>,
    metadata: Vec<String>,
}

impl Reader<'_> {
    fn cell<'r>(&self, row: &'r StringRecord, name: &str) -> Option<&'r str> {
        self.header.index(name).map(|index| row.get(index).unwrap_or(""))
    }

    fn shape_problem(&self, row: &StringRecord) -> Option<String> {
        let width = self.header.names.len();
        let is_a_row = |line: &str| line.matches(char::from(self.header.separator)).count() + 1 >= width;
        if row.iter().skip(width).any(|cell| !cell.is_empty()) {
            Some(format!(
                "the row has {} cells, and the header {width}; quote cells that hold the separator",
                row.len()
            ))
        } else if row.iter().any(|cell| cell.lines().skip(1).any(is_a_row)) {
            Some("a quote is not closed, so this row runs on into the next ones".into())
        } else {
            None
        }
    }

    fn sample(&self, row: &StringRecord) -> Result<Sample, Vec<String>> {
        if let Some(problem) = self.shape_problem(row) {
            return Err(vec![problem]);
        }
        let mut problems = Vec::new();
        let mut filled = |name: &str| {
            self.cell(row, name).inspect(|cell| problems.extend(cell.is_empty().then(|| format!("`{name}` is empty"))))
        };
        let subject = filled("subject").unwrap_or("").to_owned();
        let mut path_in = |name: &str| filled(&sheet::column_name(name)).map(|cell| cell.replace('\\', "/"));
        let photo = path_in("path");
        let own_paths = self.own_images.iter().filter_map(|view| path_in(view)).collect_vec();
        let own_image =
            |(view, path): (&&str, &String)| OwnImage { view: (*view).into(), path: locate(self.folder, path) };
        let text = |name: &str| self.cell(row, name).unwrap_or("").to_owned();
        let mut sample = Sample {
            name: photo.iter().chain(&own_paths).next().cloned().unwrap_or_else(|| text("name")),
            alias: text("name"),
            row_name: text(""),
            subject,
            metadata: self.metadata.iter().map(|column| text(column)).collect(),
            photo: photo.map(|path| Photo::File(locate(self.folder, &path))),
            own_images: self.own_images.iter().zip(&own_paths).map(own_image).collect(),
            ..Sample::default()
        };

        if has_eyes(self.header) && !lacks_eyes(self.header, row) {
            let coordinate = |name| {
                sheet::number(&text(name), self.header.separator)
                    .map_err(|cause| problems.push(format!("`{name}`: {cause}")))
            };
            if let [Ok(left_x), Ok(left_y), Ok(right_x), Ok(right_y)] = EYES.map(coordinate) {
                sample.landmarks.pupils = Some([Point { x: left_x, y: left_y }, Point { x: right_x, y: right_y }]);
            }
        }
        match self.cell(row, "role").map(roles::parse) {
            Some(Ok(role)) => sample.role = role,
            Some(Err(problem)) => problems.push(problem),
            None => {}
        }
        if problems.is_empty() { Ok(sample) } else { Err(problems) }
    }
}

pub(super) fn contents(path: &Path) -> Result<Contents> {
    let text = files::read_text(path, limits::MANIFEST_BYTES)?;
    let header = find_header(path, &text, true)?;
    let has = |name| header.index(name).is_some();
    Ok(Contents {
        photos: has("path"),
        image_columns: image_columns(&header, &text),
        eyes: has_eyes(&header),
        some_eyes_are_missing: has_eyes(&header) && body(&header, &text).any(|(_, row)| lacks_eyes(&header, &row)),
        roles: has("role"),
        synthetic: has(SYNTHETIC),
        ..Contents::default()
    })
}

/// `own_images` are the views that read a column of their name, if there is one. Paths start at `root`,
/// or else beside the manifest.
pub fn load(path: &Path, root: Option<&Path>, own_images: &[&str], needs_subject: bool) -> Result<Dataset> {
    let text = files::read_text(path, limits::MANIFEST_BYTES)?;
    let header = find_header(path, &text, needs_subject)?;
    let own_images = USUAL_IMAGES.iter().chain(own_images).copied().unique();
    let own_images = own_images.filter(|view| header.index(&sheet::column_name(view)).is_some()).collect_vec();
    let is_reserved = |name: &str| {
        ["", "subject", "role", "name", "path"].contains(&name)
            || EYES.contains(&name)
            || own_images.iter().any(|view| sheet::column_name(view) == name)
    };
    let columns = header.names.iter().filter(|name| !is_reserved(name)).cloned().collect_vec();
    let folder = root.or(path.parent()).unwrap_or(Path::new(""));
    let reader = Reader { header: &header, folder, own_images, metadata: columns.clone() };
    let mut dataset = Dataset { instant: columns.iter().position(|name| name == "instant"), ..Dataset::default() };
    let mut rows = 0;
    for (line, row) in body(&header, &text) {
        let place = format!("{}:{line}: ", path.display());
        match reader.sample(&row) {
            Ok(sample) => {
                let name = if sample.name.is_empty() { format!("row {}", rows + 1) } else { sample.name };
                dataset.samples.push(Sample { name, row: rows, place, ..sample });
            }
            Err(problems) => dataset.problems.extend(problems.iter().map(|problem| format!("{place}{problem}"))),
        }
        rows += 1;
        if rows > 10 * limits::SAMPLES {
            bail!("{} has more rows than the limit of {}", path.display(), 10 * limits::SAMPLES);
        }
    }
    if rows == 0 {
        bail!("{} has a header, but no rows", path.display());
    }
    if let Some(subject) = dataset
        .samples
        .iter()
        .map(|sample| &sample.subject)
        .unique()
        .duplicates_by(|subject| subject.to_lowercase())
        .next()
    {
        dataset.notices.push(format!(
            "some subjects, such as {subject}, differ only in letter case; they count as different people"
        ));
    }
    roles::complete(&mut dataset.samples);
    Ok(Dataset { columns, ..dataset })
}
