//! Who trains, who is enrolled and who probes, and whether that leaks.
//!
//! A [`Roster`] lists the samples, and a [`Protocol`] divides them into a [`Split`]. A [`Fold`] keeps the
//! subjects that choices are made on apart from those that are evaluated. What makes a split impossible
//! is a [`Problem`], and what qualifies its results is a [`Caveat`].

mod filter;
mod findings;
mod folds;
mod leaks;
mod limit;
mod pairs;
mod roster;
mod split;

pub use filter::Filter;
pub use findings::{Caveat, Problem, Problems, Set, UnknownValue};
pub use folds::Fold;
pub use limit::TrainingLimit;
pub use pairs::Pair;
pub use roster::{Comparisons, Entry, Role, Roster, Twins};
pub use split::{Order, Protocol, Split};

pub use crate::ordering::number;
