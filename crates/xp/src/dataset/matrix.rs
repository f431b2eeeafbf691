//! Features computed elsewhere: a `.npy` or CSV matrix with a row per sample.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use itertools::Itertools;
use ndarray::Array2;
use ndarray_npy::npy::header::Header;
use ndarray_npy::{ReadNpyExt, ReadableElement};

use super::sheet;
use crate::problem::refuse;
use crate::{files, limits};

const SUBJECT_WORDS: &[&str] = &["subject", "label", "class", "identity", "person", "target"];
const OTHER_WORDS: &[&str] = &["id", "name", "index", "unnamed", "path", "file", "filename", "sample"];

pub struct Matrix {
    pub values: Array2<f64>,
    /// Each row's subject, if a CSV file has such a column.
    pub subjects: Vec<String>,
    /// Of the file.
    pub hash: u128,
}

pub fn read(path: &Path) -> Result<Matrix> {
    let bytes = files::read(path, limits::MATRIX_BYTES)?;
    let (values, subjects) = if bytes.starts_with(b"\x93NUMPY")
        || path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("npy"))
    {
        (from_npy(&bytes).with_context(|| path.display().to_string())?, Vec::new())
    } else {
        from_csv(
            path,
            str::from_utf8(&bytes).with_context(|| format!("{} is neither .npy nor UTF-8 text", path.display()))?,
        )?
    };
    let bad_cell = |(row, values): (usize, ndarray::ArrayView1<f64>)| {
        let column = values.iter().position(|value| !value.is_finite())?;
        Some(format!(
            "{}: row {}, column {} (counting from 1) is {}",
            path.display(),
            row + 1,
            column + 1,
            values[column]
        ))
    };
    refuse(
        &path.display().to_string(),
        &values.rows().into_iter().enumerate().filter_map(bad_cell).collect::<Vec<_>>(),
    )?;
    Ok(Matrix { values, subjects, hash: files::hash(&bytes) })
}

fn from_npy(bytes: &[u8]) -> Result<Array2<f64>> {
    fn widen<T: ReadableElement + Copy>(bytes: &[u8], to_real: fn(T) -> f64) -> Result<Array2<f64>> {
        Ok(Array2::<T>::read_npy(bytes)?.mapv(to_real))
    }
    let mut data = bytes;
    let header = Header::from_reader(&mut data)?;
    let [rows, columns] = header.shape[..] else {
        bail!("expected a matrix with a row per sample, but its shape is {:?}", header.shape)
    };
    if rows.saturating_mul(columns) > limits::MATRIX_VALUES {
        bail!("{rows} x {columns} values are over the limit of {}", limits::MATRIX_VALUES);
    } else if rows * columns > data.len() || rows * columns == 0 {
        bail!("the file is truncated or empty: its shape is {rows} x {columns}, and it holds {} bytes", data.len());
    }
    match header.type_descriptor.as_string().and_then(|descriptor| descriptor.get(1..)) {
        Some("f8") => widen::<f64>(bytes, |x| x),
        Some("f4") => widen::<f32>(bytes, f64::from),
        Some("i8") => widen::<i64>(bytes, |x| x as f64),
        Some("i4") => widen::<i32>(bytes, f64::from),
        Some("u1") => widen::<u8>(bytes, f64::from),
        _ => {
            Err(anyhow!("values of type {} are not supported; save them as float32 or float64", header.type_descriptor))
        }
    }
}

/// Whether a column's name is made of these words, as `# Subject ID` and `Unnamed: 0` are. `id_7` is a feature's.
fn is_named(cell: &str, words: &[&[&str]]) -> bool {
    let name = cell.to_lowercase();
    let own = Vec::from_iter(name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()));
    own.first().is_some_and(|&first| first == "unnamed" && words.concat().contains(&first))
        || !own.is_empty() && own.iter().all(|word| words.concat().contains(word))
}

fn from_csv(path: &Path, text: &str) -> Result<(Array2<f64>, Vec<String>)> {
    // The last row is data whatever stands above, so it shows the separator.
    let last = text.lines().rfind(|line| line.contains(|c: char| c.is_ascii_digit())).unwrap_or("").trim();
    let separator = b";\t, ".iter().copied().find(|&separator| last.contains(char::from(separator))).unwrap_or(b',');
    let (mut values, mut problems, mut width, mut skipped) = (Vec::new(), Vec::new(), None, Vec::new());
    let (mut header, mut subject_column, mut subjects): (Vec<String>, _, _) = (Vec::new(), None, Vec::new());
    for (line, row) in sheet::rows(text, separator) {
        let is_number = |cell: &str| cell.replacen(',', ".", 1).parse::<f64>().is_ok();
        // pandas heads its index column with nothing, and unnamed columns with 0, 1, 2...
        let pandas = row.len() > 2
            && row.iter().skip(1).zip(0..).all(|(cell, index)| cell == index.to_string())
            && row[0].is_empty();
        if width.is_none() && (pandas || !row.iter().any(is_number)) {
            // A header, or a title above it. A title's empty cells name no columns, nor does NumPy's `#`.
            let is_header = row.iter().filter(|cell| !cell.is_empty()).count() > 1;
            header =
                row.iter().filter(|&cell| is_header && !(separator == b' ' && cell == "#")).map(String::from).collect();
            skipped = header
                .iter()
                .positions(|name| name.is_empty() || is_named(name, &[SUBJECT_WORDS, OTHER_WORDS]))
                .collect();
            subject_column = skipped.iter().copied().find(|&column| {
                header[column].split(|c: char| !c.is_alphanumeric()).any(|word| is_named(word, &[SUBJECT_WORDS]))
                    && !header[column].to_lowercase().contains("sample")
            });
            continue;
        } else if width.is_none()
            && !header.is_empty()
            && row.len() == header.len() + 1
            && !row[header.len()].is_empty()
        {
            bail!(
                "{}:{line}: the row has one more cell than the header; if the first column holds row names, head it `index`",
                path.display()
            );
        }
        subjects.extend(subject_column.map(|column| row.get(column).unwrap_or("").to_owned()));
        let mut cells: Vec<_> = row
            .iter()
            .enumerate()
            .filter(|(index, cell)| !(skipped.contains(index) || separator == b' ' && cell.is_empty()))
            .collect();
        while cells.len() > width.unwrap_or(0) && cells.last().is_some_and(|(_, cell)| cell.is_empty()) {
            cells.pop();
        }
        let expected = *width.get_or_insert(cells.len());
        if cells.len() != expected {
            problems.push(format!(
                "{}:{line}: the row has {} values, and the first has {expected}",
                path.display(),
                cells.len()
            ));
            continue;
        }
        let parse = |(index, cell)| {
            sheet::number(cell, separator)
                .map_err(|cause| format!("{}:{line}: column {}: {cause}", path.display(), index + 1))
        };
        match cells.into_iter().map(parse).collect::<Result<Vec<_>, _>>() {
            Ok(row) => values.extend(row),
            Err(problem) => problems.push(problem),
        }
    }
    refuse(&path.display().to_string(), &problems)?;
    let width = width.filter(|&width| width > 0).with_context(|| format!("{} holds no numbers", path.display()))?;
    Ok((Array2::from_shape_vec((values.len() / width, width), values)?, subjects))
}
