//! Block histograms of local binary patterns. For WD-LBP the codes are taken from a wavelet's approximation band.

use ndarray::{Array2, ArrayView1, ArrayView2};
use rayon::prelude::*;

use super::crops::Plane;
use super::histogram::{DIVISIONS, GRID, Histograms, Mapping};
use super::illustration::stretch;
pub use super::lbp_codes::{Ties, codes};
use super::wavelet::{Approximation, Wavelet};
use super::{Crops, Definition, Extractor, Illustration, Output};
use crate::Result;
use crate::image::Size;
use crate::image::filter::Separable;
use crate::parameters::{Choices, Kind, Parameter, Values, words};

const TIE_RULES: Choices<Ties, 2> = [("zero", Ties::Zero), ("one", Ties::One)];
const MAPPINGS: Choices<Mapping, 3> =
    [("full", Mapping::Full), ("uniform", Mapping::Uniform), ("riu2", Mapping::RotationInvariant)];
#[rustfmt::skip]
const ORDERS: Choices<usize, 10> = [
    ("db1", 1), ("db2", 2), ("db3", 3), ("db4", 4), ("db5", 5), ("db6", 6), ("db7", 7), ("db8", 8), ("db9", 9), ("db10", 10),
];

const RADII: Parameter = Parameter {
    name: "lbp.radii",
    default: "1",
    kind: Kind::Wholes(32),
    help: "The distance of the eight neighbours; each radius has its own histograms",
};
const BLUR: Parameter = Parameter {
    name: "lbp.blur",
    default: "0",
    kind: Kind::Real(0.0, 4.0),
    help: "The deviation of a Gaussian blur before LBP, as a share of the radius",
};
const TIES: Parameter = Parameter {
    name: "lbp.ties",
    default: "zero",
    kind: Kind::Choice(&words(&TIE_RULES)),
    help: "The bit of a neighbour that equals the centre: the rule `>` or `>=`",
};
const MAPPING: Parameter = Parameter {
    name: "lbp.mapping",
    default: "full",
    kind: Kind::Choice(&words(&MAPPINGS)),
    help: "256 bins, 59 uniform bins, or 10 rotation-invariant uniform bins",
};
const ROOT: Parameter =
    Parameter { name: "lbp.sqrt", default: "false", kind: Kind::Flag, help: "Takes the square root of every count" };
const WAVELET: Parameter = Parameter {
    name: "wavelet.name",
    default: "db8",
    kind: Kind::Choice(&words(&ORDERS)),
    help: "WD-LBP's Daubechies wavelet",
};
const LEVELS: Parameter =
    Parameter { name: "wavelet.levels", default: "2", kind: Kind::Whole(1, 5), help: "Its levels of decomposition" };

pub(super) static LBP: Definition = Definition {
    name: "lbp",
    parameters: &[DIVISIONS, GRID, RADII, BLUR, TIES, MAPPING, ROOT],
    in_colour: false,
    build: |values| build(values, None),
};

pub(super) static WD_LBP: Definition = Definition {
    name: "wd-lbp",
    parameters: &[DIVISIONS, GRID, RADII, BLUR, TIES, MAPPING, ROOT, WAVELET, LEVELS],
    in_colour: false,
    build: |values| build(values, Some(Wavelet::new(values.choice(&WAVELET, &ORDERS)?, values.get(&LEVELS)?)?)),
};

fn build(values: &Values, wavelet: Option<Wavelet>) -> Result<Box<dyn Extractor>> {
    let (radii, blur, ties) = (values.wholes(&RADII)?, values.get(&BLUR)?, values.choice(&TIES, &TIE_RULES)?);
    let histograms = Histograms::new(values, values.choice(&MAPPING, &MAPPINGS)?, values.get(&ROOT)?)?;
    Ok(Box::new(Lbp { coder: Coder { wavelet, radii, blur, ties }, histograms }))
}

struct Lbp {
    coder: Coder,
    histograms: Histograms,
}

/// Everything before the histograms.
#[derive(Debug)]
struct Coder {
    wavelet: Option<Wavelet>,
    radii: Vec<usize>,
    blur: f64,
    ties: Ties,
}

/// A coder's filters, for crops of one size.
struct Filters {
    approximation: Option<Approximation>,
    /// One for each radius, if there is any blur.
    blurs: Vec<Separable<f64>>,
}

impl Coder {
    fn map_size(&self, crop: Size) -> Size {
        let side = |length| self.wavelet.map_or(length, |wavelet| wavelet.output_length(length));
        Size { rows: side(crop.rows), columns: side(crop.columns) }
    }

    /// For each radius, a map of codes for each crop.
    fn code_all(&self, crops: &Crops) -> Result<Vec<Vec<Array2<u8>>>> {
        let blur =
            |&radius: &usize| Separable::gaussian(self.map_size(crops.size()).shape(), self.blur * radius as f64);
        let filters = Filters {
            approximation: self.wavelet.map(|wavelet| wavelet.approximation(crops.size().shape())),
            blurs: self.radii.iter().filter(|_| self.blur > 0.0).map(blur).collect(),
        };
        let mut by_radius = vec![Vec::new(); self.radii.len()];
        let by_crop = (0..crops.count()).into_par_iter().map(|index| self.code(&crops.plane(index), &filters));
        for maps in by_crop.collect::<Result<Vec<_>>>()? {
            by_radius.iter_mut().zip(maps).for_each(|(all, map)| all.push(map));
        }
        Ok(by_radius)
    }

    /// A map for each radius.
    fn code(&self, plane: &Plane, filters: &Filters) -> Result<Vec<Array2<u8>>> {
        Ok(match (plane, &filters.approximation) {
            (Plane::Bytes(levels), None) if filters.blurs.is_empty() => {
                self.radii.iter().map(|&radius| codes(levels.view(), radius, self.ties)).collect()
            }
            (Plane::Bytes(levels), None) => self.code_reals(levels.view(), filters),
            (Plane::Reals(levels), None) => self.code_reals(levels.view(), filters),
            (Plane::Bytes(levels), Some(filter)) => self.code_reals(filter.apply(levels.view())?.view(), filters),
            (Plane::Reals(levels), Some(filter)) => self.code_reals(filter.apply(levels.view())?.view(), filters),
        })
    }

    fn code_reals<T: Copy + Into<f64>>(&self, levels: ArrayView2<T>, filters: &Filters) -> Vec<Array2<u8>> {
        let code = |(index, &radius): (usize, &usize)| {
            let steps =
                filters.blurs.get(index).map_or_else(|| rounded(levels), |blur| rounded(blur.apply(levels).view()));
            codes(steps.view(), radius, self.ties)
        };
        self.radii.iter().enumerate().map(code).collect()
    }
}

/// In whole steps of 1/1024. That makes flat areas tie, where rounding noise would give random codes.
fn rounded<T: Copy + Into<f64>>(levels: ArrayView2<T>) -> Array2<f32> {
    // Adding 1.5 x 2^52 rounds to an integer, and is far faster than a call to `round`.
    const ROUNDER: f64 = 6_755_399_441_055_744.0;
    levels.mapv(|level| ((level.into() * 1024.0 + ROUNDER) - ROUNDER) as f32)
}

impl Extractor for Lbp {
    fn width(&self, size: Size) -> Result<usize> {
        Ok(self.coder.radii.len() * self.histograms.width(self.coder.map_size(size))?)
    }

    fn extract(&self, crops: &Crops, output: &mut Output) -> Result<()> {
        for maps in crops.first_stage(|| self.coder.code_all(crops))?.iter() {
            output.push_part(self.histograms.count(maps));
        }
        Ok(())
    }

    fn illustrate(&self, crops: &Crops, features: ArrayView1<f64>) -> Result<Vec<Illustration>> {
        let mut pictures = Vec::new();
        let levels = self.coder.wavelet.map(|wavelet| wavelet.bands(crops.grey(0).mapv(f64::from).view()));
        for (bands, level) in levels.into_iter().flatten().zip(1..) {
            let caption = format!("level {level}: A, H over V, D; each {}", Size::from(bands[0].dim()));
            pictures.push(Illustration::mosaic(&bands.map(|band| stretch(band.view())), 2, caption));
        }
        let (radii, features) = (&self.coder.radii, features.to_vec());
        let per_radius = features.chunks(features.len() / radii.len());
        for ((radius, mut maps), features) in radii.iter().zip(self.coder.code_all(crops)?).zip(per_radius) {
            pictures.push(Illustration::new(maps.swap_remove(0), format!("LBP codes, radius {radius}")));
            pictures.push(self.histograms.illustrate(features));
        }
        Ok(pictures)
    }

    fn gives_counts(&self) -> bool {
        !self.histograms.root
    }

    fn first_stage(&self) -> Option<String> {
        Some(format!("{:?}", self.coder))
    }
}
