//! The results that a task spells out.

use reasoning_toolkit::Reply;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::pattern::{Arguments, is_subset};

/// What a tool gives back in one task, when a call has these arguments among its own.
#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "a result, with `tool`, `arguments` and `result`")]
pub struct Mock {
    pub(super) tool: String,
    #[serde(default)]
    pub(super) arguments: Arguments,
    #[serde(default, deserialize_with = "as_text")]
    pub(super) result: Option<String>,
    pub(super) error: Option<String>,
}

impl Mock {
    pub fn matches(&self, tool: &str, arguments: &Arguments) -> bool {
        self.tool == tool && is_subset(&self.arguments, arguments)
    }

    pub fn reply(&self) -> Reply {
        self.error
            .as_ref()
            .map_or_else(|| Reply::ok(self.result.clone().unwrap_or_default()), Reply::error)
    }
}

/// A string as it is, and anything else as JSON, null too.
pub(super) fn as_text<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<String>, D::Error> {
    Ok(Some(match Value::deserialize(deserializer)? {
        Value::String(text) => text,
        other => other.to_string(),
    }))
}
