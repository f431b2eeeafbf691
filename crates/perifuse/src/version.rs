//! The version of what serde saves.

use serde::{Deserialize, Serialize};

/// It is the first field of a recognizer and of a gallery, so that a later layout is refused before it is misread.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "u32")]
pub(crate) struct Version(u32);

impl Version {
    pub const CURRENT: Self = Self(1);
}

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        if version > Self::CURRENT.0 {
            return Err(format!("it was saved in format {version}, by a later version of perifuse"));
        }
        Ok(Self(version))
    }
}
