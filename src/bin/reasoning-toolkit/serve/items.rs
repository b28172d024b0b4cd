//! Hands items of the Responses API to the library, which knows their shapes.

use reasoning_toolkit::{Format, ModelResponse, Reply, Run};
use serde_json::{Value, json};

/// The items as one response. `None` if they hold neither text nor a call that waits for its output.
pub fn read(items: &[Value]) -> Option<ModelResponse> {
    ModelResponse::read(Format::OpenAiResponses, &json!({ "output": items })).ok()
}

/// Returns the result that the item holds, as the guards leave it.
pub fn record(run: &Run, item: &Value) -> Option<Reply> {
    // An item that cannot be read is passed on all the same, for its receiver to judge.
    run.replay(Format::OpenAiResponses, std::slice::from_ref(item)).ok()?.pop()
}

/// Whether the gateway can answer the call in its tool's place, as the output is plain text.
pub fn can_be_answered(item: &Value) -> bool {
    item["type"] == "function_call" || item["type"] == "custom_tool_call"
}

/// Such a call has no `call_id` to be answered under, or holds its own result.
pub fn was_run_by_upstream(item: &Value) -> bool {
    let is_call = item["type"].as_str().is_some_and(|kind| kind.ends_with("_call"));
    is_call && (item["call_id"].is_null() || !item["output"].is_null())
}

pub fn is_output(item: &Value) -> bool {
    item["type"].as_str().is_some_and(|kind| kind.ends_with("_output"))
}

pub fn is_from_model(item: &Value) -> bool {
    let kind = item["type"].as_str().unwrap_or_default();
    item["role"] == "assistant" || kind.ends_with("_call") || kind == "mcp_approval_request"
}
