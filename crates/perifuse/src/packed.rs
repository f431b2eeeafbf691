//! Saving large matrices as bytes, which load ten times faster than lists of numbers.
//!
//! It is for `#[serde(with = "crate::packed")]`. A format that people read, such as JSON, still gets the numbers.

use std::borrow::Cow;

use ndarray::{Array2, ArrayBase, Data, DataOwned, Ix2};
use rayon::prelude::*;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub(crate) trait Number: Copy + Default + Send + Serialize + DeserializeOwned {
    fn append_to(self, bytes: &mut Vec<u8>);
    fn unpack(bytes: &[u8], numbers: &mut [Self]);
}

macro_rules! number {
    ($float:ty) => {
        impl Number for $float {
            fn append_to(self, bytes: &mut Vec<u8>) {
                bytes.extend(self.to_le_bytes());
            }

            fn unpack(bytes: &[u8], numbers: &mut [Self]) {
                numbers
                    .iter_mut()
                    .zip(bytes.as_chunks().0)
                    .for_each(|(number, &bytes)| *number = Self::from_le_bytes(bytes));
            }
        }
    };
}
number!(f32);
number!(f64);

#[derive(Serialize, Deserialize)]
struct Packed<'a> {
    columns: usize,
    #[serde(borrow)]
    rows: Vec<Row<'a>>,
}

/// Little-endian numbers.
#[derive(Serialize, Deserialize)]
struct Row<'a>(#[serde(borrow, with = "serde_bytes")] Cow<'a, [u8]>);

pub(crate) fn serialize<T: Number, S: Serializer>(
    matrix: &ArrayBase<impl Data<Elem = T>, Ix2>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    if serializer.is_human_readable() {
        return matrix.serialize(serializer);
    }
    let pack = |row: ndarray::ArrayView1<T>| {
        let mut bytes = Vec::with_capacity(row.len() * size_of::<T>());
        row.iter().for_each(|number| number.append_to(&mut bytes));
        Row(bytes.into())
    };
    Packed { columns: matrix.ncols(), rows: matrix.rows().into_iter().map(pack).collect() }.serialize(serializer)
}

pub(crate) fn deserialize<'de, T: Number, O: DataOwned<Elem = T>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<ArrayBase<O, Ix2>, D::Error> {
    if deserializer.is_human_readable() {
        let matrix = Array2::<T>::deserialize(deserializer)?;
        return ArrayBase::from_shape_vec(matrix.dim(), matrix.into_iter().collect()).map_err(D::Error::custom);
    }
    let Packed { columns, rows } = Packed::deserialize(deserializer)?;
    if rows.iter().any(|row| Some(row.0.len()) != columns.checked_mul(size_of::<T>())) {
        return Err(D::Error::custom("the rows of a matrix differ in length"));
    }
    let mut numbers = vec![T::default(); rows.len() * columns];
    numbers.par_chunks_mut(columns.max(1)).zip(&rows).for_each(|(numbers, row)| T::unpack(&row.0, numbers));
    ArrayBase::from_shape_vec((rows.len(), columns), numbers).map_err(D::Error::custom)
}
