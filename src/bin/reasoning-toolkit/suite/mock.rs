//! Tools whose results the suite spells out.

use reasoning_toolkit::Reply;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

use super::pattern::{Arguments, is_subset};

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "a tool, with `name`, `description` and `parameters`")]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    #[serde(default = "no_parameters")]
    pub parameters: Arguments,
    /// For the calls that none of a task's results match.
    #[serde(default, deserialize_with = "as_text")]
    pub result: Option<String>,
    #[serde(default, alias = "endsRun")]
    pub ends_run: bool,
}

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
    pub fn reply_to(&self, tool: &str, arguments: &Arguments) -> Option<Reply> {
        if self.tool != tool || !is_subset(&self.arguments, arguments) {
            return None;
        }
        self.result.clone().map(Reply::ok).or_else(|| self.error.clone().map(Reply::error))
    }
}

fn no_parameters() -> Arguments {
    Arguments::from_iter([("type".into(), json!("object")), ("properties".into(), json!({}))])
}

/// A string as it is, and anything else as JSON, null too.
fn as_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Ok(Some(match Value::deserialize(deserializer)? {
        Value::String(text) => text,
        other => other.to_string(),
    }))
}
