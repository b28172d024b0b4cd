//! One task of a suite.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::{expect::Expect, mock::Mock};

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "a task, with `id`, `user` and `expect`")]
pub struct Task {
    #[serde(deserialize_with = "text_or_number")]
    pub id: String,
    /// Each message follows the model's answer to the one before.
    pub user: Texts,
    #[serde(default)]
    pub results: Vec<Mock>,
    #[serde(default)]
    pub expect: Expect,
    /// In place of the suite's.
    pub check: Option<Texts>,
    /// Anything that the check needs to know.
    #[serde(default)]
    pub data: Value,
}

impl Task {
    pub fn first_message(&self) -> &str {
        self.user.as_slice().first().map_or("", String::as_str)
    }
}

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

fn text_or_number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected text or a whole number as the id")]
    enum Id {
        Text(String),
        Number(i64),
    }
    Ok(match Id::deserialize(deserializer)? {
        Id::Text(text) => text,
        Id::Number(number) => number.to_string(),
    })
}
