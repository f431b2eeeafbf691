//! The extractor `onnx` as xp has it: with progress, and with each crop embedded only once.

use itertools::Itertools;
use perifuse::features::{Crops, Definition, Extractor, Output};
use perifuse::image::Size;
use perifuse::parameters::Values;
use perifuse::{Error, Result};
use perifuse_onnx::{Embedder, ONNX};
use rayon::prelude::*;

use crate::problem::tell;
use crate::remembered::Remembered;
use crate::{files, folders, limits, progress};

pub static DEFINITION: Definition = Definition { build, ..ONNX };

/// So few crops are those of a question to `xp identify`, which is to leave no trace.
const FEW: usize = 8;

struct Remembering {
    embedder: Embedder,
    /// The hash of the model's file.
    model: u128,
}

fn build(values: &Values) -> Result<Box<dyn Extractor>> {
    let path = folders::or_among_models(Embedder::model_in(values)?.as_ref());
    let bytes = files::read(&path, limits::MODEL_BYTES).map_err(|error| Error::Extractor(format!("{error:#}")))?;
    Ok(Box::new(Remembering { model: files::hash(&bytes), embedder: Embedder::with_model(&path, values)? }))
}

impl Remembering {
    /// The model's input holds all that the crop and the settings have done.
    fn key(&self, crops: &Crops, index: usize) -> u128 {
        let input = self.embedder.input(crops, index);
        let mut bytes = format!("{} {:?}", self.model, input.dim()).into_bytes();
        bytes.extend(input.iter().flat_map(|level| level.to_le_bytes()));
        files::hash(&bytes)
    }
}

impl Extractor for Remembering {
    fn width(&self, size: Size) -> Result<usize> {
        self.embedder.width(size)
    }

    fn fixed_size(&self) -> Option<Size> {
        self.embedder.fixed_size()
    }

    fn extract(&self, crops: &Crops, output: &mut Output) -> Result<()> {
        if crops.count() <= FEW {
            return self.embedder.extract(crops, output);
        }
        let remembered = Remembered::open("embeddings");
        let keys: Vec<_> = (0..crops.count()).into_par_iter().map(|index| self.key(crops, index)).collect();
        let mut rows: Vec<_> = keys.par_iter().map(|&key| remembered.get(key)).collect();
        let missing = rows.iter().positions(Option::is_none).collect_vec();
        if !missing.is_empty() {
            let progress = progress::steps("embeddings", missing.len());
            let keep = |index: usize, row: &[f32]| {
                remembered.put(keys[index], row);
                progress.inc(1);
            };
            for (&index, row) in missing.iter().zip(self.embedder.embed(crops, &missing, keep)?) {
                rows[index] = Some(row);
            }
            progress.finish_and_clear();
            tell(format_args!("embedded {} crops", missing.len()));
        }
        let row = |index: usize| Ok(rows[index].iter().flatten().map(|&value| value.into()).collect());
        output.push_rows(self.width(crops.size())?, row)
    }
}
