//! Files that hold several named arrays: NumPy's `.npz` and MATLAB's `.mat`.

use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use ndarray::Array2;
use perifuse::wording::suggest;

use super::{mat, npy};
use crate::limits::MATRIX_BYTES;

/// A file, and in a path such as `faces.mat:fea`, the name of one array in it.
pub struct ArrayPath {
    pub file: PathBuf,
    pub array: Option<String>,
}

impl ArrayPath {
    pub fn new(path: &Path) -> Self {
        let text = path.to_string_lossy();
        match text.rsplit_once(':').filter(|(file, _)| is_named_as_archive(file.as_ref())) {
            Some((file, array)) => Self { file: file.into(), array: Some(array.trim().into()) },
            None => Self { file: path.into(), array: None },
        }
    }
}

pub fn is_named_as_archive(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ["mat", "npz"].iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

/// The array that `path` names, if the bytes are those of an archive. One that holds a single array needs no name.
pub fn read(path: &ArrayPath, bytes: &[u8]) -> Option<Result<Array2<f64>>> {
    let values = if bytes.starts_with(b"PK") && matches!(bytes.get(2..4), Some([3, 4] | [5, 6])) {
        from_npz(path, bytes)
    } else if mat::is_mat(bytes) {
        mat::variables(bytes).and_then(|variables| {
            let names = Vec::from_iter(variables.iter().map(|variable| variable.name.as_str()));
            variables[choose(path, &names)?].matrix()
        })
    } else {
        return None;
    };
    Some(values.with_context(|| path.file.display().to_string()))
}

fn choose(path: &ArrayPath, names: &[&str]) -> Result<usize> {
    match (&path.array, names) {
        (_, []) => bail!("it holds no array"),
        (Some(wanted), _) => names
            .iter()
            .position(|name| name == wanted)
            .with_context(|| format!("it has no array `{wanted}`{}", suggest(wanted, names))),
        (None, [_]) => Ok(0),
        (None, [first, ..]) => bail!(
            "it holds the arrays {}; name one after a colon, as in \"{}:{first}\"",
            names.join(", "),
            path.file.file_name().unwrap_or_default().display()
        ),
    }
}

fn from_npz(path: &ArrayPath, bytes: &[u8]) -> Result<Array2<f64>> {
    const DAMAGED: &str = "the archive is truncated or damaged";
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).context(DAMAGED)?;
    let members =
        archive.file_names().map(|name| Ok(name?.to_string())).collect::<Result<Vec<_>>>().context(DAMAGED)?;
    let names = Vec::from_iter(members.iter().filter_map(|member| member.strip_suffix(".npy")));
    if names.is_empty() && !members.is_empty() {
        bail!("it is an Excel file or another archive without arrays; save the matrix with `numpy.save`, or as CSV");
    }
    let name = names[choose(path, &names)?];
    let member = archive.by_name(&format!("{name}.npy")).context(DAMAGED)?;
    if member.size() > MATRIX_BYTES {
        bail!("`{name}` is over the limit of {} MiB", MATRIX_BYTES >> 20);
    }
    let mut array = Vec::new();
    member.take(MATRIX_BYTES).read_to_end(&mut array).context(DAMAGED)?;
    npy::read(&array).with_context(|| format!("`{name}`"))
}
