//! An extractor with its settings.

use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use ndarray::{Array2, ArrayView1, ArrayView2, ArrayView3, Axis};
use serde::{Deserialize, Serialize};

use super::{Crops, Definition, Extractor, Features, Illustration, Output, Vectors, registry};
use crate::error::within;
use crate::image::{Illumination, Size, grey_of};
use crate::parameters::{Choices, Kind, Parameter, Values, words};
use crate::{Error, Result};

const ILLUMINATIONS: Choices<Illumination, 4> = [
    ("none", Illumination::None),
    ("equalise", Illumination::Equalise),
    ("tan-triggs", Illumination::TanTriggs),
    ("local-contrast", Illumination::LocalContrast),
];

static ILLUMINATION: Parameter = Parameter {
    name: "illumination",
    default: "none",
    kind: Kind::Choice(&words(&ILLUMINATIONS)),
    help: "Applied to a crop before its features are taken",
};

impl Definition {
    /// Its own parameters, after `illumination`, which every extractor has.
    pub fn all_parameters(&self) -> impl Iterator<Item = &'static Parameter> + use<> {
        std::iter::once(&ILLUMINATION).chain(self.parameters)
    }
}

/// A registered extractor with a value for each of its parameters. Those identify it, and are all
/// that is saved of it. Clones share the extractor.
#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "Saved", try_from = "Saved")]
pub struct Descriptor {
    definition: &'static Definition,
    values: Arc<Values>,
    /// It is built when first needed, since that may read a file.
    extractor: Arc<OnceLock<Result<Box<dyn Extractor>>>>,
}

impl Descriptor {
    /// The most features that an extractor may give for one crop.
    pub const MAX_WIDTH: usize = 1 << 22;

    /// The extractor of this name, with some parameters set and the others at their defaults.
    ///
    /// ```
    /// let hog = perifuse::features::Descriptor::new("hog", &[("hog.cell", "10")])?;
    /// assert_eq!(hog.width((20, 20).into())?, 36);
    /// # Ok::<(), perifuse::Error>(())
    /// ```
    pub fn new(extractor: &str, settings: &[(&str, &str)]) -> Result<Self> {
        let definition = registry::find(extractor)?;
        let values = Values::new(&Vec::from_iter(definition.all_parameters()), settings)?;
        Ok(Self { definition, values: values.into(), extractor: Arc::default() })
    }

    /// The extractor's name and parameters.
    pub fn definition(&self) -> &'static Definition {
        self.definition
    }

    /// The files that its features depend on.
    pub fn files(&self) -> Vec<PathBuf> {
        let paths = self.definition.parameters.iter().filter(|parameter| parameter.kind == Kind::File);
        paths.flat_map(|parameter| self.values.get(parameter)).collect()
    }

    fn extractor(&self) -> Result<&dyn Extractor> {
        self.extractor.get_or_init(|| (self.definition.build)(&self.values)).as_deref().map_err(Error::clone)
    }

    /// The number of features for a crop of this size, or why the settings do not suit it.
    pub fn width(&self, size: Size) -> Result<usize> {
        size.check_as_crop()?;
        let width = self.extractor()?.width(size)?;
        within("the number of features per crop", width as f64, 1.0..=Self::MAX_WIDTH as f64)?;
        Ok(width)
    }

    /// The only size of crop that it takes, if it can be built and there is one.
    pub fn fixed_size(&self) -> Option<Size> {
        self.extractor().ok()?.fixed_size()
    }

    /// Whether its features are raw counts, which the chi-square metric can compare.
    pub fn gives_counts(&self) -> bool {
        self.extractor().is_ok_and(Extractor::gives_counts)
    }

    /// A row of features for each of some grey crops of one size.
    pub fn extract(&self, crops: &[ArrayView2<u8>]) -> Result<Features> {
        self.extract_from_pictures(crops.iter().map(|crop| crop.insert_axis(Axis(0))).collect())
    }

    /// The same for crops that may be in colour.
    pub fn extract_from_pictures(&self, crops: Vec<ArrayView3<u8>>) -> Result<Features> {
        let crops = self.prepare(crops)?;
        self.fill(&crops, Output::of_values(crops.count()))?.into_values()
    }

    /// Pictures of one crop, and of each thing that is done to it.
    pub fn illustrate(&self, crop: ArrayView3<u8>) -> Result<Vec<Illustration>> {
        let crops = self.prepare(vec![crop])?;
        let mut pictures = vec![Illustration::new(grey_of(crop).into_owned(), format!("crop, {}", crops.size()))];
        if self.illumination() != Illumination::None {
            pictures.push(Illustration::stretched(crops.grey(0).view(), "illumination evened"));
        }
        let features = self.fill(&crops, Output::of_values(1))?.into_values()?.to_array();
        pictures.extend(self.extractor()?.illustrate(&crops, features.row(0))?);
        Ok(pictures)
    }

    /// A vector of features as an image, if the features are the pixels of a crop of this size.
    pub fn as_image(&self, features: ArrayView1<f64>, size: Size) -> Option<Array2<f64>> {
        self.extractor().ok()?.as_image(features, size)
    }

    fn illumination(&self) -> Illumination {
        self.values.choice(&ILLUMINATION, &ILLUMINATIONS).expect("every extractor has this parameter")
    }

    pub(crate) fn prepare<'a>(&self, crops: Vec<ArrayView3<'a, u8>>) -> Result<Crops<'a>> {
        Crops::new(crops, self.illumination())
    }

    /// Whether [`Crops`] that one has been through have less left to do for the other.
    pub(crate) fn begins_like(&self, other: &Self) -> bool {
        let first_stage = |descriptor: &Self| descriptor.extractor().ok()?.first_stage();
        self.illumination() == other.illumination()
            && first_stage(self).is_some_and(|own| first_stage(other) == Some(own))
    }

    pub(crate) fn fill(&self, crops: &Crops, mut output: Output) -> Result<Vectors> {
        let width = self.width(crops.size())?;
        self.extractor()?.extract(crops, &mut output)?;
        output.finish(width)
    }
}

impl PartialEq for Descriptor {
    fn eq(&self, other: &Self) -> bool {
        self.definition.name == other.definition.name && self.values == other.values
    }
}

impl Eq for Descriptor {}

impl Hash for Descriptor {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.definition.name, &self.values).hash(state);
    }
}

impl fmt::Debug for Descriptor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple(self.definition.name).field(&self.values).finish()
    }
}

#[derive(Serialize, Deserialize)]
struct Saved {
    extractor: String,
    values: BTreeMap<String, String>,
}

impl From<Descriptor> for Saved {
    fn from(descriptor: Descriptor) -> Self {
        let values = descriptor.values.iter().map(|(name, value)| (name.into(), value.into())).collect();
        Self { extractor: descriptor.definition.name.into(), values }
    }
}

impl TryFrom<Saved> for Descriptor {
    type Error = Error;

    fn try_from(Saved { extractor, values }: Saved) -> Result<Self> {
        Self::new(&extractor, &Vec::from_iter(values.iter().map(|(name, value)| (name.as_str(), value.as_str()))))
    }
}
