//! One text or several, wherever a suite takes both.

use serde::{Deserialize, Serialize};

#[derive(Clone, Deserialize, Serialize)]
#[serde(untagged, expecting = "expected text, or a list of texts; put a number in quotes")]
pub enum Texts {
    One(String),
    Several(Vec<String>),
}

impl Texts {
    pub fn as_slice(&self) -> &[String] {
        match self {
            Self::One(text) => std::slice::from_ref(text),
            Self::Several(texts) => texts,
        }
    }

    pub(super) fn has_blank(&self) -> bool {
        self.as_slice().is_empty() || self.as_slice().iter().any(|text| text.trim().is_empty())
    }
}
