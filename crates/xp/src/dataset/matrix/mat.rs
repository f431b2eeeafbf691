//! The numeric matrices in MATLAB's files of versions 5 to 7, which Octave and SciPy write too.
//!
//! After its header, such a file is a list of *elements*: a type, a length and that many bytes. A
//! variable is an element, perhaps compressed, that holds its class, shape, name and values as elements.

use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use ndarray::{Array2, ShapeBuilder};

use crate::limits::{MATRIX_BYTES, MATRIX_VALUES};

const HEADER_BYTES: usize = 128;
const DAMAGED: &str = "the file is truncated or damaged";
/// The types of the elements that hold a variable.
const MATRIX: u32 = 14;
const COMPRESSED: u32 = 15;

pub fn is_mat(bytes: &[u8]) -> bool {
    bytes.starts_with(b"MATLAB") || bytes.starts_with(b"\x89HDF")
}

#[derive(Clone, Copy)]
struct Element<'a> {
    kind: u32,
    bytes: &'a [u8],
}

fn word(bytes: &[u8]) -> Result<u32> {
    Ok(u32::from_le_bytes(*bytes.first_chunk().context(DAMAGED)?))
}

/// Takes the first element off `rest`. With `may_be_cut`, its bytes may end early.
fn take<'a>(rest: &mut &'a [u8], may_be_cut: bool) -> Result<Element<'a>> {
    let (tag, after) = rest.split_at_checked(8).context(DAMAGED)?;
    let first = word(tag)?;
    // An element of up to four bytes packs its type, its length and its data into eight.
    if first >> 16 != 0 {
        *rest = after;
        return Ok(Element { kind: first & 0xffff, bytes: tag[4..].get(..(first >> 16) as usize).context(DAMAGED)? });
    }
    let length = word(&tag[4..])? as usize;
    ensure!(may_be_cut || length <= after.len(), DAMAGED);
    let padded = if first == COMPRESSED { length } else { length.next_multiple_of(8) };
    *rest = after.get(padded..).unwrap_or_default();
    Ok(Element { kind: first, bytes: &after[..length.min(after.len())] })
}

impl Element<'_> {
    /// MATLAB stores values in the smallest type that holds them, whatever their class.
    fn numbers(self) -> Result<Vec<f64>> {
        fn all<const N: usize>(bytes: &[u8], number: fn([u8; N]) -> f64) -> Vec<f64> {
            bytes.as_chunks().0.iter().map(|&chunk| number(chunk)).collect()
        }
        Ok(match self.kind {
            1 => all(self.bytes, |bytes| i8::from_le_bytes(bytes).into()),
            2 => all(self.bytes, |bytes| u8::from_le_bytes(bytes).into()),
            3 => all(self.bytes, |bytes| i16::from_le_bytes(bytes).into()),
            4 => all(self.bytes, |bytes| u16::from_le_bytes(bytes).into()),
            5 => all(self.bytes, |bytes| i32::from_le_bytes(bytes).into()),
            6 => all(self.bytes, |bytes| u32::from_le_bytes(bytes).into()),
            7 => all(self.bytes, |bytes| f32::from_le_bytes(bytes).into()),
            9 => all(self.bytes, f64::from_le_bytes),
            12 => all(self.bytes, |bytes| i64::from_le_bytes(bytes) as f64),
            13 => all(self.bytes, |bytes| u64::from_le_bytes(bytes) as f64),
            _ => bail!(DAMAGED),
        })
    }

    /// Shows `read` the elements of the variable that this one holds, of which at most `limit` bytes are unpacked.
    fn open<T>(self, limit: u64, read: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        if self.kind == MATRIX {
            return read(self.bytes);
        }
        ensure!(self.kind == COMPRESSED, DAMAGED);
        let mut unpacked = Vec::new();
        flate2::read::ZlibDecoder::new(self.bytes).take(limit).read_to_end(&mut unpacked).context(DAMAGED)?;
        read(take(&mut &unpacked[..], true)?.bytes)
    }
}

/// What stands before a variable's values.
struct Heading {
    class: u8,
    is_complex: bool,
    shape: Vec<f64>,
    name: String,
}

impl Heading {
    fn take(rest: &mut &[u8]) -> Result<Self> {
        // Strings, tables and other objects have this class, and no shape.
        const OPAQUE: u8 = 17;
        let flags = word(take(rest, false)?.bytes)?;
        let class = flags as u8;
        let shape = if class == OPAQUE { Vec::new() } else { take(rest, false)?.numbers()? };
        let name = String::from_utf8_lossy(take(rest, false)?.bytes).into_owned();
        Ok(Self { class, is_complex: flags & 0x800 != 0, shape, name })
    }
}

pub struct Variable<'a> {
    pub name: String,
    element: Element<'a>,
}

/// Lists the variables, and unpacks no more of each than its name.
pub fn variables(bytes: &[u8]) -> Result<Vec<Variable<'_>>> {
    const HEADING_BYTES: u64 = 4096;
    let mut rest = match bytes.split_at_checked(HEADER_BYTES) {
        Some(([.., 0, 1, b'I', b'M'], rest)) => rest,
        Some(([.., b'M', b'I'], _)) => bail!("it is a big-endian MATLAB file; load it in MATLAB, and save it again"),
        _ if bytes.starts_with(b"MATLAB 7.3") || bytes.starts_with(b"\x89HDF") => bail!(
            "it is an HDF5 file, as MATLAB's version 7.3 is, and that is not read here; load it in MATLAB, and save it with `save('NAME.mat', '-v7')`"
        ),
        _ => bail!(DAMAGED),
    };
    let mut variables = Vec::new();
    while !rest.is_empty() {
        let element = take(&mut rest, false)?;
        let Heading { name, .. } = element.open(HEADING_BYTES, |mut parts| Heading::take(&mut parts))?;
        // MATLAB keeps the contents of objects in a last variable without a name.
        if !name.is_empty() {
            variables.push(Variable { name, element });
        }
    }
    Ok(variables)
}

impl Variable<'_> {
    pub fn matrix(&self) -> Result<Array2<f64>> {
        self.element.open(MATRIX_BYTES, |mut parts| {
            let Heading { class, is_complex, shape, name } = Heading::take(&mut parts)?;
            match class {
                6..=15 if is_complex => bail!("`{name}` is complex; save `abs({name})`, or its two parts side by side"),
                6..=15 => {}
                5 => bail!("`{name}` is sparse; save `full({name})`"),
                _ => bail!(
                    "`{name}` is text, a cell, a struct or an object; save the numeric matrix as a variable of its own"
                ),
            }
            let [rows, columns] = shape[..] else {
                bail!("expected a matrix with a row per sample, but the shape of `{name}` is {shape:?}")
            };
            ensure!(rows >= 1.0 && columns >= 1.0, "`{name}` is empty");
            ensure!(
                rows * columns <= MATRIX_VALUES as f64,
                "{rows} x {columns} values are over the limit of {MATRIX_VALUES}"
            );
            let by_column = (rows as usize, columns as usize).f();
            let values = Array2::from_shape_vec(by_column, take(&mut parts, false)?.numbers()?).context(DAMAGED)?;
            Ok(values.as_standard_layout().into_owned())
        })
    }
}
