//! Linear maps that are fitted on training samples.
//!
//! [`Pca`], [`Cca`], [`Dca`] and [`Discriminant`] take plain arrays with a row per sample. A
//! [`Recognizer`](crate::Recognizer) fits the same maps on its views.

mod alike;
mod arrays;
mod cca;
mod classes;
mod coordinates;
mod dca;
mod graded;
mod lda;
mod pairing;
mod pca;
mod span;

pub use arrays::{Cca, Dca, Pca};
pub use cca::{CcaSettings, Scaling};
pub use coordinates::{Components, Reduction};
pub use lda::{Discriminant, Projection};

pub(crate) use cca::fit as fit_cca;
pub(crate) use classes::members;
pub(crate) use coordinates::{Coordinates, Frame};
pub(crate) use dca::fit as fit_dca;
pub(crate) use pairing::Pairing;
pub(crate) use pca::{Basis, Subspace};
