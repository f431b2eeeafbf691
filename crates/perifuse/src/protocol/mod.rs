//! Who trains, who is enrolled and who probes, and whether that leaks.
//!
//! A [`Roster`] lists the samples, and a [`Protocol`] divides them into a [`Split`]. What makes a
//! split impossible is a [`Problem`], and what qualifies its results is a [`Caveat`].

mod filter;
mod findings;
mod leaks;
mod roster;
mod split;

pub use filter::Filter;
pub use findings::{Caveat, Problem, Problems, Set, UnknownValue};
pub use roster::{Entry, Role, Roster, Twins, number};
pub use split::{Order, Protocol, Split};
