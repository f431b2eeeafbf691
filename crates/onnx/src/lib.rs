//! The parts of perifuse that need a neural network, on a runtime in pure Rust.
//!
//! A [`Detector`] finds the eyes in a photo. [`ONNX`] is an extractor that runs any image model, and
//! can be [registered](perifuse::features::register) like any other. No model comes with this crate.

#![deny(missing_docs)]

mod detector;
mod embedder;
mod network;
pub mod refinement;
mod yunet;

pub use detector::{Detector, Face};
pub use embedder::{Embedder, ONNX};
pub use network::map_on_threads;
