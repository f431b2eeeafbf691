// `xp` with one more extractor, the mean colour of each horizontal band of a crop. With three numbers in
// gains.txt, try `cargo run --release --example own_extractor -- run SPEC` on a spec that has
// `extractor = "bands"` and `bands.gains = "gains.txt"`.

use std::process::ExitCode;

use perifuse::features::{Crops, Definition, Extractor, Output, register};
use perifuse::image::Size;
use perifuse::ndarray::Axis;
use perifuse::parameters::{Kind, Parameter, Values};
use perifuse::{Error, Result};

const HEIGHT: Parameter =
    Parameter { name: "bands.height", default: "4", kind: Kind::Whole(1, 64), help: "Rows of pixels in a band" };
// xp hashes the file, so a stored result is not reused once the file has changed.
const GAINS: Parameter =
    Parameter { name: "bands.gains", default: "", kind: Kind::File, help: "A file with a factor for each colour" };

static BANDS: Definition = Definition { name: "bands", parameters: &[HEIGHT, GAINS], in_colour: true, build };

struct Bands {
    height: usize,
    gains: [f64; 3],
}

fn build(values: &Values) -> Result<Box<dyn Extractor>> {
    let path: String = values.get(&GAINS)?;
    let text = std::fs::read_to_string(&path).map_err(|error| Error::Extractor(format!("{path}: {error}")))?;
    let numbers: Option<Vec<f64>> = text.split_whitespace().map(|word| word.parse().ok()).collect();
    let gains = numbers.and_then(|numbers| numbers.try_into().ok());
    let gains = gains.ok_or_else(|| Error::Extractor(format!("{path} must hold three numbers")))?;
    Ok(Box::new(Bands { height: values.get(&HEIGHT)?, gains }))
}

impl Extractor for Bands {
    fn width(&self, size: Size) -> Result<usize> {
        Ok(3 * size.rows.div_ceil(self.height))
    }

    fn extract(&self, crops: &Crops, output: &mut Output) -> Result<()> {
        output.push_rows(self.width(crops.size())?, |index| {
            let mut means = Vec::new();
            for (plane, gain) in crops.colour(index).outer_iter().zip(self.gains) {
                let bands = plane.axis_chunks_iter(Axis(0), self.height);
                means.extend(bands.flat_map(|band| band.mean()).map(|mean| gain * f64::from(mean)));
            }
            Ok(means)
        })
    }
}

fn main() -> ExitCode {
    register(&BANDS).expect("no other extractor has its name");
    perifuse_xp::main()
}
