//! One pass of the YuNet face detector (Wu, Peng and Yu, 2023).

use ndarray::{Array4, ArrayView2, s};
use perifuse::image::{Point, Rectangle, Resize, Size};
use perifuse::{Error, Result};
use rten::NodeId;

use crate::network::Network;

/// It has an output for each cell of three grids, whose cells have these sides.
const STRIDES: [usize; 3] = [8, 16, 32];
const OUTPUTS: [&str; 4] = ["cls", "obj", "bbox", "kps"];

/// What one cell says of a face, in the photo's coordinates.
#[derive(Debug, Clone, Copy)]
pub struct Sighting {
    pub score: f64,
    pub area: Rectangle,
    pub eyes: [Point; 2],
}

pub struct YuNet {
    network: Network,
    /// The four outputs of each stride in turn.
    outputs: Vec<NodeId>,
}

fn failure(cause: String) -> Error {
    Error::Extractor(format!("the face detector: {cause}"))
}

impl YuNet {
    pub fn load(bytes: Vec<u8>) -> Result<Self> {
        let network = Network::load(bytes).map_err(failure)?;
        let names = STRIDES.iter().flat_map(|stride| OUTPUTS.map(|output| format!("{output}_{stride}")));
        let outputs = names.map(|name| network.output_named(&name).map_err(failure)).collect::<Result<_>>()?;
        Ok(Self { network, outputs })
    }

    /// Looks at a part of the photo, which lies inside it, at `zoom` times its size. `margin` pixels of grey
    /// go around that, since a face that touches the edges is easily missed.
    pub fn look(
        &self,
        photo: ArrayView2<u8>,
        part: Rectangle,
        zoom: f64,
        margin: usize,
        least_score: f64,
    ) -> Result<Vec<Sighting>> {
        let side = |length: f64| ((length * zoom).round() as usize).max(1);
        let size = Size { rows: side(part.height()), columns: side(part.width()) };
        let small = Resize::Bilinear.apply(photo, part, size)?;
        let [rows, columns] = [size.rows, size.columns].map(|side| (side + 2 * margin).next_multiple_of(STRIDES[2]));
        let mut input = Array4::from_elem((1, 3, rows, columns), 128.0);
        input
            .slice_mut(s![0, .., margin..margin + size.rows, margin..margin + size.columns])
            .assign(&small.mapv(f32::from));

        let outputs = self.network.run(input.view(), &self.outputs).map_err(failure)?;
        let in_photo = |x: f64, y: f64| Point {
            x: part.left + (x - margin as f64) * part.width() / size.columns as f64,
            y: part.top + (y - margin as f64) * part.height() / size.rows as f64,
        };
        let mut sightings = Vec::new();
        for (stride, outputs) in STRIDES.into_iter().zip(outputs.chunks(OUTPUTS.len())) {
            let values = |output: usize| outputs[output].as_slice().expect("standard layout");
            let cells =
                values(0).iter().zip(values(1)).zip(values(2).as_chunks::<4>().0).zip(values(3).as_chunks::<10>().0);
            for (cell, (((class, object), bounds), points)) in cells.enumerate() {
                let score = f64::from(class * object).sqrt();
                if score < least_score || score.is_nan() {
                    continue;
                }
                let (row, column) = (cell / (columns / stride), cell % (columns / stride));
                let place = |x: f32, y: f32| {
                    in_photo(
                        (column as f64 + f64::from(x)) * stride as f64,
                        (row as f64 + f64::from(y)) * stride as f64,
                    )
                };
                let [half_width, half_height] = [bounds[2], bounds[3]].map(|log| log.exp() / 2.0);
                let (first, last) = (
                    place(bounds[0] - half_width, bounds[1] - half_height),
                    place(bounds[0] + half_width, bounds[1] + half_height),
                );
                let area = Rectangle { left: first.x, top: first.y, right: last.x, bottom: last.y };
                sightings.push(Sighting {
                    score,
                    area,
                    eyes: [place(points[0], points[1]), place(points[2], points[3])],
                });
            }
        }
        Ok(sightings)
    }
}
