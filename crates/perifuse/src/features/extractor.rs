//! What an extractor has to provide.

use ndarray::{Array2, ArrayView1};

use super::{Crops, Illustration, Output};
use crate::Result;
use crate::image::Size;
use crate::parameters::{Parameter, Values};

/// A way to turn crops into feature vectors. A crop's features must not depend on the other crops.
pub trait Extractor: Send + Sync {
    /// The number of features for a crop of this size, or why the settings do not suit it.
    fn width(&self, size: Size) -> Result<usize>;

    /// Gives the features of all the crops to `output`, at once or a group of columns at a time.
    /// [`width`](Self::width) has accepted their size.
    fn extract(&self, crops: &Crops, output: &mut Output) -> Result<()>;

    /// The only size of crop that it takes, if there is one. A view then gets that size by default.
    fn fixed_size(&self) -> Option<Size> {
        None
    }

    /// Pictures of what happens to the first of the crops, whose `features` are given.
    fn illustrate(&self, _crops: &Crops, _features: ArrayView1<f64>) -> Result<Vec<Illustration>> {
        Ok(Vec::new())
    }

    /// A vector of features as an image, if the features are the pixels of a crop of this size.
    fn as_image(&self, _features: ArrayView1<f64>, _size: Size) -> Option<Array2<f64>> {
        None
    }

    /// Whether the features are the raw counts of the built-in histograms, which the chi-square metric needs.
    #[doc(hidden)]
    fn gives_counts(&self) -> bool {
        false
    }

    /// Built-in extractors that give the same text here begin with the same work, which is then done once.
    #[doc(hidden)]
    fn first_stage(&self) -> Option<String> {
        None
    }
}

/// An extractor as users name and set it.
#[derive(Debug)]
pub struct Definition {
    /// The value of `extractor` that chooses it: lower-case letters, digits and `-`.
    pub name: &'static str,
    /// What can be set. Extractors may share a parameter by listing the same one.
    pub parameters: &'static [Parameter],
    /// Whether it needs red, green and blue planes. Otherwise photos are decoded to grey.
    pub in_colour: bool,
    /// Makes the extractor from a value for each of its parameters.
    pub build: fn(&Values) -> Result<Box<dyn Extractor>>,
}
