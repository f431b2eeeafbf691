//! An extractor: an illumination step, then a descriptor.

use ndarray::{Array2, ArrayView2, Axis, CowArray, Ix2};
use rayon::prelude::*;

use super::batch::{BATCH, Batch, interleave};
use super::gabor::{Gabor, Scale};
use super::histogram::Histograms;
use super::lbp::{self, Lbp};
use super::table::{Features, Part};
use super::wavelet::Wavelet;
use crate::error::{same, within};
use crate::image::{Crop, Illumination, Size, TanTriggs, equalise, filter::Separable};
use crate::{Error, Result};

/// What is measured in a crop.
#[derive(Debug, Clone, PartialEq)]
pub enum Descriptor {
    /// The grey levels themselves.
    Pixels,
    /// Block histograms of LBP codes. With a wavelet this is WD-LBP: the codes are taken from its
    /// approximation band.
    #[allow(missing_docs)]
    Lbp { wavelet: Option<Wavelet>, operator: Lbp, histograms: Histograms },
    /// Gabor magnitudes.
    Gabor(Gabor),
}

/// Turns crops of one size into [`Features`].
#[derive(Debug, Clone, PartialEq)]
#[allow(missing_docs)]
pub struct Extractor {
    pub illumination: Illumination,
    pub descriptor: Descriptor,
}

/// A crop after its illumination step.
enum Plane<'a> {
    Bytes(CowArray<'a, u8, Ix2>),
    Reals(Array2<f32>),
}

macro_rules! with_pixels {
    ($plane:expr, |$pixels:ident| $body:expr) => {
        match $plane {
            Plane::Bytes($pixels) => $body,
            Plane::Reals($pixels) => $body,
        }
    };
}

/// The first half of extraction: a value per pixel. It does not depend on the histograms, so
/// extractors that differ only in those can share it.
pub struct Maps<'a> {
    made_by: Extractor,
    shape: (usize, usize),
    count: usize,
    planes: Vec<Plane<'a>>,
    batches: Vec<Batch>,
    codes: Vec<Vec<Array2<u8>>>,
}

impl Maps<'_> {
    /// The LBP codes of each radius and image. Other descriptors have none.
    pub fn codes(&self) -> &[Vec<Array2<u8>>] {
        &self.codes
    }
}

pub(crate) fn check_shape(expected: (usize, usize), found: (usize, usize)) -> Result<()> {
    same("rows of pixels", expected.0, found.0)?;
    same("columns of pixels", expected.1, found.1)?;
    [found.0, found.1]
        .into_iter()
        .try_for_each(|side| within("a crop's side", side as f64, 1.0..=Crop::MAX_SIDE as f64))
}

impl Extractor {
    /// The most values that an extractor may give for one crop.
    pub const MAX_WIDTH: usize = 1 << 22;

    /// The paper's LBP.
    pub fn lbp(divisions: usize) -> Self {
        Descriptor::Lbp { wavelet: None, operator: Lbp::default(), histograms: Histograms::square(divisions) }.into()
    }

    /// The paper's WD-LBP.
    pub fn wd_lbp(divisions: usize) -> Self {
        Descriptor::Lbp {
            wavelet: Some(Wavelet::default()),
            operator: Lbp::default(),
            histograms: Histograms::square(divisions),
        }
        .into()
    }

    /// The paper's 5 x 8 Gabor bank.
    pub fn gabor() -> Self {
        Descriptor::Gabor(Gabor::default()).into()
    }

    /// The number of values for a crop of this size, or why the settings do not suit it.
    pub fn width(&self, size: Size) -> Result<usize> {
        let shape = (size.rows, size.columns);
        check_shape(shape, shape)?;
        let width = match &self.descriptor {
            Descriptor::Pixels => size.rows * size.columns,
            Descriptor::Gabor(bank) => bank.check().map(|()| bank.scales * bank.scale_width(shape))?,
            Descriptor::Lbp { wavelet, operator, histograms } => {
                operator.check()?;
                let side = |length| wavelet.map_or(length, |wavelet| wavelet.output_length(length));
                histograms.check((side(size.rows), side(size.columns)).into())?;
                operator.radii.len()
                    * histograms.divisions.rows
                    * histograms.divisions.columns
                    * histograms.mapping.width()
            }
        };
        within("the number of features per crop", width as f64, 1.0..=Self::MAX_WIDTH as f64)?;
        Ok(width)
    }

    /// A row of features for each crop.
    pub fn extract(&self, crops: &[ArrayView2<u8>]) -> Result<Features> {
        self.features(&self.maps(crops)?)
    }

    /// Whether [`Maps`] made by one extractor serve the other.
    pub fn shares_maps_with(&self, other: &Self) -> bool {
        self.illumination == other.illumination
            && match (&self.descriptor, &other.descriptor) {
                (Descriptor::Lbp { wavelet, operator, .. }, Descriptor::Lbp { wavelet: w, operator: o, .. }) => {
                    (wavelet, operator) == (w, o)
                }
                (own, other) => std::mem::discriminant(own) == std::mem::discriminant(other),
            }
    }

    /// The first half of [`extract`](Self::extract).
    pub fn maps<'a>(&self, crops: &[ArrayView2<'a, u8>]) -> Result<Maps<'a>> {
        let shape = crops.first().ok_or(Error::Degenerate("there are no images"))?.dim();
        crops.iter().try_for_each(|crop| check_shape(shape, crop.dim()))?;
        self.width(shape.into())?;
        let tan_triggs = (self.illumination == Illumination::TanTriggs).then(|| TanTriggs::new(shape));
        let light = |&crop: &ArrayView2<'a, u8>| match &tan_triggs {
            Some(chain) => Plane::Reals(chain.apply(crop)),
            None if self.illumination == Illumination::Equalise => Plane::Bytes(equalise(crop).into()),
            None => Plane::Bytes(crop.into()),
        };
        let mut maps = Maps {
            made_by: self.clone(),
            shape,
            count: crops.len(),
            planes: Vec::new(),
            batches: Vec::new(),
            codes: Vec::new(),
        };
        if let Descriptor::Gabor(_) = self.descriptor {
            let batch = |crops: &[ArrayView2<'a, u8>]| {
                let (planes, mut bytes, mut reals) = (Vec::from_iter(crops.iter().map(light)), Vec::new(), Vec::new());
                planes.iter().for_each(|plane| match plane {
                    Plane::Bytes(pixels) => bytes.push(pixels.view()),
                    Plane::Reals(pixels) => reals.push(pixels.view()),
                });
                if reals.is_empty() { Batch::Bytes(interleave(&bytes)) } else { Batch::Reals(interleave(&reals)) }
            };
            return Ok(Maps { batches: crops.par_chunks(BATCH).map(batch).collect(), ..maps });
        }
        let Descriptor::Lbp { wavelet, operator, .. } = &self.descriptor else {
            maps.planes = crops.par_iter().map(light).collect();
            return Ok(maps);
        };

        let side = |length| wavelet.map_or(length, |wavelet| wavelet.output_length(length));
        let approximation = wavelet.map(|wavelet| wavelet.approximation(shape));
        let blur = |&radius: &usize| {
            (operator.blur > 0.0)
                .then(|| Separable::gaussian((side(shape.0), side(shape.1)), operator.blur * radius as f64))
        };
        let blurs: Vec<Option<Separable<f64>>> = operator.radii.iter().map(blur).collect();
        let encode = |crop| {
            let plane = light(crop);
            let band = approximation
                .as_ref()
                .map(|filter| with_pixels!(&plane, |pixels| filter.apply(pixels.view())))
                .transpose()?;
            let codes = |(&radius, blur): (&usize, &Option<Separable<f64>>)| match (&band, blur, &plane) {
                (None, None, Plane::Bytes(pixels)) => lbp::codes(pixels.view(), radius, operator.ties),
                (None, None, Plane::Reals(pixels)) => real_codes(pixels.mapv(f64::from).view(), radius, operator),
                (None, Some(blur), _) => {
                    real_codes(with_pixels!(&plane, |pixels| blur.apply(pixels.view())).view(), radius, operator)
                }
                (Some(band), None, _) => real_codes(band.view(), radius, operator),
                (Some(band), Some(blur), _) => real_codes(blur.apply(band.view()).view(), radius, operator),
            };
            Ok(operator.radii.iter().zip(&blurs).map(codes).collect())
        };
        maps.codes = vec![Vec::new(); operator.radii.len()];
        for image in crops.par_iter().map(encode).collect::<Result<Vec<Vec<_>>>>()? {
            maps.codes.iter_mut().zip(image).for_each(|(radius, codes)| radius.push(codes));
        }
        Ok(maps)
    }

    /// The second half of [`extract`](Self::extract).
    pub fn features(&self, maps: &Maps) -> Result<Features> {
        Ok(Features::from_parts(self.parts(maps)?.collect()))
    }

    /// The same as [`Features::tabulate`] on [`features`](Self::features), without ever holding
    /// all of those in memory. Only the `known` crops can then train or enrol.
    pub fn tabulate(&self, maps: &Maps, known: &[bool]) -> Result<Features> {
        same("flags for the crops", maps.count, known.len())?;
        Ok(Features::from_gram_of(self.parts(maps)?, known))
    }

    /// The features, a group of columns at a time.
    fn parts<'a>(&'a self, maps: &'a Maps) -> Result<Box<dyn Iterator<Item = Part> + 'a>> {
        const PIXELS_PER_PART: usize = 4096;
        if !self.shares_maps_with(&maps.made_by) {
            return Err(Error::Incompatible("the maps were made by another kind of extractor"));
        }
        self.width(maps.shape.into())?;
        let planes = &maps.planes;
        Ok(match &self.descriptor {
            Descriptor::Lbp { histograms, .. } => Box::new(maps.codes.iter().map(|codes| histograms.count(codes))),
            Descriptor::Gabor(bank) => Box::new((0..bank.scales).map(move |scale| {
                let mut values = Array2::zeros((maps.count, bank.scale_width(maps.shape)));
                let batches = values.axis_chunks_iter_mut(Axis(0), BATCH).into_par_iter().zip(&maps.batches);
                // Few tasks, since each sets up its own room to work in.
                batches.with_min_len(maps.batches.len().div_ceil(4 * rayon::current_num_threads())).for_each_init(
                    || Scale::new(*bank, scale, maps.shape),
                    |scale, (rows, batch)| scale.apply(batch, rows.into_slice().expect("whole rows")),
                );
                Part::Single(values)
            })),
            Descriptor::Pixels => {
                let (rows, columns) = maps.shape;
                let band = PIXELS_PER_PART.div_ceil(columns);
                Box::new((0..rows).step_by(band).map(move |top| {
                    let lines = top..rows.min(top + band);
                    let mut values = Vec::with_capacity(planes.len() * lines.len() * columns);
                    for plane in planes {
                        with_pixels!(plane, |pixels| pixels
                            .slice(ndarray::s![lines.clone(), ..])
                            .iter()
                            .for_each(|&p| values.push(f64::from(p))));
                    }
                    Part::Double(
                        Array2::from_shape_vec((planes.len(), lines.len() * columns), values)
                            .expect("filled to this shape"),
                    )
                }))
            }
        })
    }
}

impl From<Descriptor> for Extractor {
    fn from(descriptor: Descriptor) -> Self {
        Self { illumination: Illumination::None, descriptor }
    }
}

/// Rounding to 1/1024 first makes flat areas tie, where rounding noise would give random codes.
fn real_codes(values: ArrayView2<f64>, radius: usize, operator: &Lbp) -> Array2<u8> {
    // Adding 1.5 x 2^52 rounds to an integer, and is far faster than a call to `round`.
    const ROUNDER: f64 = 6_755_399_441_055_744.0;
    lbp::codes(values.mapv(|x| ((x * 1024.0 + ROUNDER) - ROUNDER) as f32).view(), radius, operator.ties)
}
