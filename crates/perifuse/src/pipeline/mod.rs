//! The stages put together.
//!
//! A [`Recipe`] says what to do, and [`Inputs`] hold what the views show of some samples.
//! [`Recognizer::fit`] is the one place where the stages are wired. It takes each stage from a
//! [`Cache`], so a sweep over many recipes is the same call, with one cache kept between the calls.

mod cache;
mod calibration;
mod extraction;
mod inputs;
mod memo;
mod recipe;
mod recognizer;
mod samples;
mod saved;
mod training;

pub use cache::{Cache, LinkKey, PcaKey};
pub use calibration::{Calibration, KnownSamples, SampleCopy, Threshold};
pub use extraction::FeatureKey;
pub use inputs::{Inputs, Photo, Sample};
pub use recipe::{Cut, Imaging, Recipe, Source, View};
pub use recognizer::{Recognizer, ViewAxes};
pub use samples::Samples;
pub use saved::{Enrolment, SavedRecognizer};
pub use training::TrainingSet;
