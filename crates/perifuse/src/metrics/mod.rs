//! Error rates and their uncertainty. Everything here depends on distances and labels alone.

mod identification;
mod interval;
mod scores;
mod verification;

pub use identification::{Evaluation, Outcome, Tally};
pub use interval::{Estimate, Interval, Resamples, Trials};
pub use scores::ScoreSet;
pub use verification::{ErrorRates, Verification};
