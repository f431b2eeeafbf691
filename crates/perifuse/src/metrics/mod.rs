//! Error rates and their uncertainty. Everything here depends on distances and labels alone.
//!
//! A [`Tally`] collects searches, and ends in a [`Summary`] that is small enough to keep. The summary
//! gives each [`Rate`], as a value or as an [`Estimate`] with intervals. A [`Judgement`] compares runs.

mod alarms;
mod bootstrap;
mod decision;
mod distribution;
mod interval;
mod rates;
mod resamples;
mod scores;
mod tally;
mod verdict;
mod verification;

pub use decision::Decision;
pub use distribution::Distribution;
pub use interval::{Estimate, Interval};
pub use rates::{ImpostorShare, Impostors, OperatingPoint, Outcome, OwnSubject, Rate, StepCurve, Summary};
pub use resamples::Resamples;
pub use scores::ScoreSet;
pub use tally::{Evaluation, Tally};
pub use verdict::{Contest, Judgement, Ruling, Side, Verdict};
pub use verification::{Criterion, ErrorRates, Verification};
