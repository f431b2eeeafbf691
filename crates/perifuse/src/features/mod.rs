//! From crops to feature vectors (the paper's section III).
//!
//! An [`Extractor`] measures something in crops. Its [`Definition`] gives it a name and parameters, and
//! is listed in the [`registry`]. A [`Descriptor`] is an extractor with a value for each parameter.

mod batch;
mod columns;
mod compact;
mod counts;
mod crops;
mod daubechies;
mod descriptor;
mod extractor;
mod gabor;
mod gabor_bank;
pub mod histogram;
mod hog;
mod illustration;
pub mod lbp;
mod lbp_codes;
mod lpq;
mod output;
mod pixels;
mod products;
mod registry;
mod values;
mod vectors;
pub mod wavelet;

pub(crate) use columns::Columns;
pub use crops::Crops;
pub use descriptor::Descriptor;
pub use extractor::{Definition, Extractor};
pub use illustration::Illustration;
pub use output::Output;
pub use registry::{register, registry};
pub use values::Features;
pub(crate) use vectors::Vectors;

/// The start of a large sum. Plain zeros come as shared pages, which fault twice when added to.
const UNTOUCHED: f64 = -0.0;
