//! Telling one fit from another.

use std::hash::{BuildHasher, RandomState};

use serde::{Deserialize, Serialize};

/// Marks what a fit produces, so that the products of two fits cannot be mixed. They often have the
/// same shape, and would then give distances that look right. Clones and saved copies share the id.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct FitId(u64);

impl FitId {
    /// It is random, since a saved fit can meet those of another process.
    pub fn new() -> Self {
        Self(RandomState::new().hash_one(()))
    }
}
