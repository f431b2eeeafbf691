//! NumPy's `.npy` files.

use anyhow::{Result, bail};
use ndarray::{Array2, ArrayD};
use ndarray_npy::npy::header::Header;
use ndarray_npy::{ReadNpyExt, ReadableElement};

use crate::limits::MATRIX_VALUES;

fn widen<T: ReadableElement + Copy>(bytes: &[u8], to_real: fn(T) -> f64) -> Result<Vec<f64>> {
    Ok(ArrayD::<T>::read_npy(bytes)?.iter().map(|&value| to_real(value)).collect())
}

pub fn read(bytes: &[u8]) -> Result<Array2<f64>> {
    let mut data = bytes;
    let header = Header::from_reader(&mut data)?;
    let (rows, columns) = match header.shape[..] {
        [rows, columns] => (rows, columns),
        // Labels come like this, and so may a single feature.
        [rows] => (rows, 1),
        _ => bail!("expected a matrix with a row per sample, but its shape is {:?}", header.shape),
    };
    if rows.saturating_mul(columns) > MATRIX_VALUES {
        bail!("{rows} x {columns} values are over the limit of {MATRIX_VALUES}");
    } else if rows * columns > data.len() || rows * columns == 0 {
        bail!("the file is truncated or empty: its shape is {rows} x {columns}, and it holds {} bytes", data.len());
    }
    let values = match header.type_descriptor.as_string().and_then(|descriptor| descriptor.get(1..)) {
        Some("f8") => widen::<f64>(bytes, |x| x),
        Some("f4") => widen::<f32>(bytes, f64::from),
        Some("i8") => widen::<i64>(bytes, |x| x as f64),
        Some("i4") => widen::<i32>(bytes, f64::from),
        Some("i2") => widen::<i16>(bytes, f64::from),
        Some("i1") => widen::<i8>(bytes, f64::from),
        Some("u8") => widen::<u64>(bytes, |x| x as f64),
        Some("u4") => widen::<u32>(bytes, f64::from),
        Some("u2") => widen::<u16>(bytes, f64::from),
        Some("u1") => widen::<u8>(bytes, f64::from),
        Some("b1") => widen::<bool>(bytes, f64::from),
        _ => bail!("values of type {} are not supported; save them as float32 or float64", header.type_descriptor),
    }?;
    Ok(Array2::from_shape_vec((rows, columns), values)?)
}
