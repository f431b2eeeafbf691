//! From crops to feature vectors (the paper's section III).

mod counts;
mod daubechies;
mod extractor;
pub mod gabor;
pub mod histogram;
pub mod lbp;
mod table;
pub mod wavelet;

pub(crate) use extractor::check_shape;
pub use extractor::{Descriptor, Extractor, Maps};
pub use table::Features;
