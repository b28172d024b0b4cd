//! One task of a suite.

use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::{
    check::Check,
    expect::Expect,
    mock::Mock,
    pattern::Arguments,
    texts::Texts,
    tool::{ToolSpec, read_tools},
};

/// Its JSON is part of a fingerprint, so a new key is left out of it unless it is used.
#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "a task, with `id`, `user` and `expect`")]
pub struct Task {
    #[serde(deserialize_with = "text_or_number")]
    pub id: String,
    /// Each message follows the model's answer to the one before.
    pub user: Texts,
    /// Beside the suite's.
    #[serde(default, deserialize_with = "read_tools", skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<Arc<ToolSpec>>,
    #[serde(default)]
    pub results: Vec<Mock>,
    #[serde(default)]
    pub expect: Expect,
    /// In place of the suite's.
    pub check: Option<Check>,
    /// Anything that the check needs to know.
    #[serde(default)]
    pub data: Value,
}

impl Task {
    /// Its id and its first message.
    pub fn identity(&self) -> (&str, &str) {
        (&self.id, self.first_message())
    }

    /// The arguments with which it expects `tool` to be called, or has a result for it.
    pub fn arguments_for(&self, tool: &str) -> impl Iterator<Item = &Arguments> {
        let expected = self.expect.calls.iter().map(|call| (&call.tool, &call.arguments));
        let mocked = self.results.iter().map(|mock| (&mock.tool, &mock.arguments));
        expected.chain(mocked).filter(move |(name, _)| *name == tool).map(|(_, given)| given)
    }

    pub fn first_message(&self) -> &str {
        self.user.as_slice().first().map_or("", String::as_str)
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
