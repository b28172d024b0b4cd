//! Follows the tools that the client or the upstream runs, from each call to its output.
//!
//! The API gains kinds of call often, so they are told by their shape, and not from a list.

use std::collections::HashMap;

use reasoning_toolkit::{Call, Reply, Run};
use serde_json::Value;

use super::fields::{text, words};

/// Where calls without `arguments` keep what the model asked for.
const REQUEST_FIELDS: &[&str] = &["input", "action", "actions", "operation", "queries", "code"];

pub fn is_call(item: &Value) -> bool {
    kind(item).ends_with("_call") || is_approval_request(item)
}

/// Whether the gateway can answer the call in its tool's place, as the output is plain text.
pub fn can_be_answered(item: &Value) -> bool {
    matches!(kind(item), "function_call" | "custom_tool_call")
}

fn is_approval_request(item: &Value) -> bool {
    kind(item) == "mcp_approval_request"
}

fn kind(item: &Value) -> &str {
    item["type"].as_str().unwrap_or_default()
}

/// A call of any kind, in the terms of a function call.
pub struct ToolUse {
    pub name: String,
    pub arguments: String,
    id: String,
}

impl ToolUse {
    pub fn of(item: &Value) -> Self {
        let built_in = kind(item).trim_end_matches("_output").trim_end_matches("_call");
        let field = |key: &&str| Some((key.to_string(), item.get(key)?.clone()));
        let arguments = match item.get("arguments") {
            Some(arguments) => text(arguments),
            None => REQUEST_FIELDS.iter().filter_map(field).collect::<Value>().to_string(),
        };
        // A local shell's output has the call's id in `id`.
        let id = text(item.get("call_id").unwrap_or(&item["id"]));
        Self { name: item["name"].as_str().unwrap_or(built_in).into(), arguments, id }
    }

    pub fn call(&self) -> Call<'_> {
        Call::new(&self.name, &self.arguments).id(&self.id)
    }
}

/// The calls that still wait for their output, by id.
#[derive(Default)]
pub struct OpenCalls(HashMap<String, ToolUse>);

impl OpenCalls {
    /// Takes in the next item, and records a call in `run` once its result is known.
    pub fn observe(&mut self, run: &Run, item: &Value) {
        if !is_call(item) && !kind(item).ends_with("_output") {
            return;
        }
        let tool_use = ToolUse::of(item);
        if waits(item) {
            self.0.insert(tool_use.id.clone(), tool_use);
        } else {
            let opened = self.0.remove(&tool_use.id);
            run.record_tool_call(opened.unwrap_or(tool_use).call(), result(item), None);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// A call that holds its own result, such as a web search, has no `call_id` to be answered under.
fn waits(item: &Value) -> bool {
    let has_no_result_yet = !text(&item["call_id"]).is_empty() && item["output"].is_null();
    can_be_answered(item) || is_approval_request(item) || is_call(item) && has_no_result_yet
}

fn result(item: &Value) -> Reply {
    // Of content parts only the words are kept, so that no image or file goes into the log.
    let content = match &item["output"] {
        part if part["type"].is_string() => text(&part["text"]),
        parts if parts[0]["type"].is_string() => words(parts),
        other => text(other),
    };
    if item["status"] == "failed" { Reply::error(content) } else { Reply::ok(content) }
}
