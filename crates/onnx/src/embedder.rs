//! Any ONNX image model as an extractor.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Mutex;

use ndarray::{Array2, Array3, Array4, Axis};
use perifuse::features::{Crops, Definition, Extractor, Output};
use perifuse::image::Size;
use perifuse::parameters::{Choices, Kind, Parameter, Values, words};
use perifuse::{Error, Result};

use crate::map_on_threads;
use crate::network::Network;

const MODEL: Parameter = Parameter {
    name: "onnx.model",
    default: "",
    kind: Kind::File,
    help: "An ONNX model that takes images. Its first output is the features",
};
/// For each of the model's channels, the colour plane that it gets.
const ORDERS: Choices<[usize; 3], 2> = [("rgb", [0, 1, 2]), ("bgr", [2, 1, 0])];
const CHANNELS: Parameter = Parameter {
    name: "onnx.channels",
    default: "rgb",
    kind: Kind::Choice(&words(&ORDERS)),
    help: "The order of colours that the model expects",
};
const MEAN: Parameter = Parameter {
    name: "onnx.mean",
    default: "0",
    kind: Kind::PerChannel(-1000.0, 1000.0),
    help: "Taken off the levels, which run from 0 to 255",
};
const SCALE: Parameter = Parameter {
    name: "onnx.scale",
    default: "1",
    kind: Kind::PerChannel(0.000001, 1.0),
    help: "What the levels are then multiplied by, such as 0.0078125 for 1/128",
};

/// The extractor `onnx`.
pub static ONNX: Definition = Definition {
    name: "onnx",
    parameters: &[MODEL, CHANNELS, MEAN, SCALE],
    in_colour: true,
    build: |values| Ok(Box::new(Embedder::new(values)?)),
};

/// Images in one pass, unless the model fixes their number. More gain nothing on a processor.
const BATCH: usize = 4;

/// What a model's input looks like.
struct Layout {
    batch: Option<usize>,
    channels: usize,
    channels_come_last: bool,
    size: Option<Size>,
}

impl Layout {
    fn of(shape: &[Option<usize>]) -> Option<Self> {
        let (batch, channels, rows, columns, channels_come_last) = match *shape {
            [batch, Some(channels @ (1 | 3)), rows, columns] => (batch, channels, rows, columns, false),
            [batch, rows, columns, Some(channels @ (1 | 3))] => (batch, channels, rows, columns, true),
            _ => return None,
        };
        let size = rows.zip(columns).map(Size::from);
        batch.is_none_or(|batch| (1..=1024).contains(&batch)).then_some(Self {
            batch,
            channels,
            channels_come_last,
            size,
        })
    }
}

/// A loaded model, with how its input is prepared.
pub struct Embedder {
    path: String,
    network: Network,
    layout: Layout,
    planes: [usize; 3],
    mean: [f64; 3],
    scale: [f64; 3],
    /// The number of features for each size of crop, which only running the model shows.
    widths: Mutex<HashMap<Size, usize>>,
}

impl Embedder {
    /// From a value for each of the parameters of [`ONNX`].
    pub fn new(values: &Values) -> Result<Self> {
        Self::with_model(Self::model_in(values)?.as_ref(), values)
    }

    /// The value of `onnx.model`.
    pub fn model_in(values: &Values) -> Result<String> {
        values.get(&MODEL)
    }

    /// The same, with this file in place of `onnx.model`.
    pub fn with_model(path: &Path, values: &Values) -> Result<Self> {
        let bytes = std::fs::read(path);
        let path = path.display().to_string();
        let failure = |cause: String| Error::Extractor(format!("cannot load the model {path}: {cause}"));
        let network = Network::load(bytes.map_err(|error| failure(error.to_string()))?).map_err(failure)?;
        let shape = network.input_shape().unwrap_or_default();
        let Some(layout) = Layout::of(&shape) else {
            let lengths =
                Vec::from_iter(shape.iter().map(|length| length.map_or("any".into(), |length| length.to_string())));
            return Err(failure(format!(
                "its input has the shape [{}], and must be images: N x 3 x H x W or N x H x W x 3, or with 1 in place of 3",
                lengths.join(", ")
            )));
        };
        let (planes, mean, scale) =
            (values.choice(&CHANNELS, &ORDERS)?, values.per_channel(&MEAN)?, values.per_channel(&SCALE)?);
        if layout.channels == 1 && (planes != ORDERS[0].1 || mean != [mean[0]; 3] || scale != [scale[0]; 3]) {
            return Err(failure(
                "it takes grey images, so `onnx.channels` and values for three channels do not apply".into(),
            ));
        }
        Ok(Self { path, network, layout, planes, mean, scale, widths: Mutex::default() })
    }

    /// One crop as the model gets it, channel by channel.
    pub fn input(&self, crops: &Crops, index: usize) -> Array3<f32> {
        let mut input = match self.layout.channels {
            1 => crops.grey(index).insert_axis(Axis(0)),
            _ => crops.colour(index).select(Axis(0), &self.planes),
        };
        for (channel, mut levels) in input.outer_iter_mut().enumerate() {
            levels.mapv_inplace(|level| ((f64::from(level) - self.mean[channel]) * self.scale[channel]) as f32);
        }
        input
    }

    /// The features of some of the crops, by their indices. `done` is shown each one's as soon as it has them.
    pub fn embed(
        &self,
        crops: &Crops,
        indices: &[usize],
        done: impl Fn(usize, &[f32]) + Sync,
    ) -> Result<Vec<Vec<f32>>> {
        let batches = Vec::from_iter(indices.chunks(self.layout.batch.unwrap_or(BATCH)));
        let embed = |batch: usize| -> Result<Vec<Vec<f32>>> {
            let outputs = self.run(&Vec::from_iter(batches[batch].iter().map(|&index| self.input(crops, index))))?;
            let rows = Vec::from_iter(outputs.rows().into_iter().take(batches[batch].len()).map(|row| row.to_vec()));
            batches[batch].iter().zip(&rows).for_each(|(&index, row)| done(index, row));
            Ok(rows)
        };
        Ok(map_on_threads(batches.len(), embed).into_iter().collect::<Result<Vec<_>>>()?.concat())
    }

    /// A row for each input, and perhaps more.
    fn run(&self, inputs: &[Array3<f32>]) -> Result<Array2<f32>> {
        // A lone row would take another path through the products, and could differ in its last bits.
        let (count, (channels, rows, columns)) = (self.layout.batch.unwrap_or(inputs.len().max(2)), inputs[0].dim());
        let mut batch = Array4::zeros((count, channels, rows, columns));
        batch.outer_iter_mut().zip(inputs).for_each(|(mut place, input)| place.assign(input));
        let batch = if self.layout.channels_come_last { batch.permuted_axes([0, 2, 3, 1]) } else { batch };
        let failure = |cause: String| {
            Error::Extractor(format!("the model {} fails on {rows}x{columns} crops: {cause}", self.path))
        };
        let output = self.network.run(batch.view(), &[self.network.first_output()]).map_err(failure)?.remove(0);
        if count > 1 && output.shape().first() != Some(&count) {
            return Err(failure(format!("for {count} images, its output has the shape {:?}", output.shape())));
        }
        let width = output.len() / count;
        output.into_shape_with_order((count, width)).map_err(|error| failure(error.to_string()))
    }
}

impl Extractor for Embedder {
    fn width(&self, size: Size) -> Result<usize> {
        if let Some(fixed) = self.layout.size.filter(|&fixed| fixed != size) {
            return Err(Error::Extractor(format!(
                "the model {} takes images of the shape {fixed}, not {size}",
                self.path
            )));
        } else if let Some(&width) = self.widths.lock().expect("no holder panics").get(&size) {
            return Ok(width);
        }
        let width = self.run(&[Array3::zeros((self.layout.channels, size.rows, size.columns))])?.ncols();
        self.widths.lock().expect("no holder panics").insert(size, width);
        Ok(width)
    }

    fn extract(&self, crops: &Crops, output: &mut Output) -> Result<()> {
        let rows = self.embed(crops, &Vec::from_iter(0..crops.count()), |_, _| ())?;
        output.push_rows(self.width(crops.size())?, |index| Ok(rows[index].iter().map(|&value| value.into()).collect()))
    }

    fn fixed_size(&self) -> Option<Size> {
        self.layout.size
    }
}
