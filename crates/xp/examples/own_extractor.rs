// `xp` with one more extractor, the mean colour of each horizontal band of a crop. Try it with
// `cargo run --release --example own_extractor -- run SPEC --set extractor=bands`.

use std::process::ExitCode;

use perifuse::Result;
use perifuse::features::{Crops, Definition, Extractor, Output, register};
use perifuse::image::Size;
use perifuse::ndarray::Axis;
use perifuse::parameters::{Kind, Parameter};

const HEIGHT: Parameter =
    Parameter { name: "bands.height", default: "4", kind: Kind::Whole(1, 64), help: "Rows of pixels in a band" };

static BANDS: Definition = Definition {
    name: "bands",
    parameters: &[HEIGHT],
    in_colour: true,
    build: |values| Ok(Box::new(Bands { height: values.get(&HEIGHT)? })),
};

struct Bands {
    height: usize,
}

impl Extractor for Bands {
    fn width(&self, size: Size) -> Result<usize> {
        Ok(3 * size.rows.div_ceil(self.height))
    }

    fn extract(&self, crops: &Crops, output: &mut Output) -> Result<()> {
        output.push_rows(self.width(crops.size())?, |index| {
            let mut means = Vec::new();
            for plane in crops.colour(index).outer_iter() {
                means.extend(plane.axis_chunks_iter(Axis(0), self.height).flat_map(|band| band.mean()).map(f64::from));
            }
            Ok(means)
        })
    }
}

fn main() -> ExitCode {
    register(&BANDS).expect("no other extractor has its name");
    perifuse_xp::main()
}
