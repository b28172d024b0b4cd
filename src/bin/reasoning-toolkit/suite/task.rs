//! One task of a suite.

use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::{
    check::Check,
    expect::Expect,
    messages::Messages,
    mock::Mock,
    pattern::Pattern,
    tool::{ToolSpec, read_tools},
};

/// Its JSON is part of a fingerprint, so a new key is left out of it unless it is used.
#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "a task, with `id`, `user` and `expect`")]
pub struct Task {
    #[serde(deserialize_with = "text_or_number")]
    pub id: String,
    /// Chat Completions messages that come first. Nothing in them is scored or run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<Value>,
    /// Each message follows the model's answer to the one before.
    pub user: Messages,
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

    pub fn first_message(&self) -> &str {
        self.user.as_slice().first().map_or("", |message| &message.say)
    }

    /// Those of its messages, each with its position, and then that of the whole run.
    pub fn expectations(&self) -> impl Iterator<Item = (Option<usize>, &Expect)> {
        let messages = self.user.as_slice().iter().enumerate();
        messages
            .filter_map(|(position, message)| Some((Some(position), message.expect.as_ref()?)))
            .chain([(None, &self.expect)])
    }

    pub fn expected_calls(&self) -> impl Iterator<Item = &Pattern> {
        self.expectations().flat_map(|(_, expect)| &expect.calls)
    }

    pub(super) fn expect_of_message(&self, position: usize) -> Option<&Expect> {
        self.user.as_slice().get(position)?.expect.as_ref()
    }

    pub(super) fn judges_messages(&self) -> bool {
        self.user.as_slice().iter().any(|message| message.expect.is_some())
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
