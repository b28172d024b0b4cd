//! OpenAI's Responses API. What other forms call a message is an item here.
//!
//! The API gains kinds of call often, so they are told by their shape, and not from a list.

use schemars::Schema;
use serde_json::{Value, json};

use super::{
    binary::plain_without_binary,
    fields::{block_text, blocks, filled, kind, list, object, plain, unread},
    mend::{Mender, mend_text},
    step_schema::named,
    stream::{self, Assembler},
    wire::{Ending, Request, Speaker, Wire},
};
use crate::{
    tool::{CallKind, CallResult, OwnedCall, Part, Tool},
    trace::Usage,
};

/// Where calls without `arguments` keep what the model asked for.
const REQUEST_FIELDS: &[&str] = &["input", "action", "actions", "operation", "queries", "code"];

pub(super) struct Responses;

impl Wire for Responses {
    // A missing `strict` counts as true, and optional fields are then filled with noise.
    fn definition(&self, tool: &dyn Tool, schema: Schema, strict: bool) -> Value {
        json!({
            "type": "function",
            "name": tool.name(),
            "description": tool.description(),
            "parameters": schema,
            "strict": strict,
        })
    }

    fn recognizes(&self, item: &Value) -> bool {
        item["role"].is_null() && !kind(item).is_empty()
    }

    fn takes(&self, item: &Value) -> bool {
        let is_own = |block| {
            ["input_", "output_", "refusal"].iter().any(|start| kind(block).starts_with(start))
        };
        let content = &item["content"];
        self.recognizes(item)
            || Speaker::of(item).is_ok()
                && list(&item["tool_calls"]).is_empty()
                && (content.is_string() || content.is_array() && list(content).iter().all(is_own))
    }

    fn has_thinking(&self, item: &Value) -> bool {
        kind(item) == "reasoning"
    }

    fn read_message(&self, item: &Value) -> Result<Vec<Part>, &'static str> {
        Ok(if is_call(item) {
            let (call, kind) = (read_call(item), call_kind(item));
            let own_result = (kind == CallKind::Hosted).then(|| read_result(item));
            [Part::Call(call, kind)].into_iter().chain(own_result).collect()
        } else if kind(item).ends_with("_output") {
            vec![read_result(item)]
        } else if item["role"].is_null() && kind(item) != "message" {
            unread(kind(item)).into_iter().collect()
        } else {
            let Some(speaker) = Speaker::of(item)? else { return Ok(Vec::new()) };
            let is_commentary = speaker == Speaker::Model && item["phase"] == "commentary";
            let part = if is_commentary { Part::Commentary } else { Part::Answer };
            let read = |block| block_text(block).map(part).or_else(|| unread(kind(block)));
            speaker.claim(blocks(&item["content"]).iter().filter_map(read).collect())
        })
    }

    fn read_response(&self, response: &Value) -> Option<(Vec<Value>, Ending)> {
        let mut items = response["output"].as_array()?.clone();
        for message in items.iter_mut().filter(|item| kind(item) == "message") {
            message["role"] = "assistant".into();
        }
        let mut parts = items.iter().flat_map(|item| list(&item["content"]));
        let refusal = parts.find(|part| kind(part) == "refusal").and_then(block_text);
        let reason = plain(&response["incomplete_details"]["reason"]);
        let ending = match (plain(&response["status"]).as_str(), refusal) {
            (_, Some(refusal)) => Ending::Refused(refusal),
            ("" | "completed", _) => Ending::Done,
            ("incomplete", _) if reason == "content_filter" => Ending::Refused(reason),
            ("incomplete", _) => Ending::Truncated(reason),
            (status, _) => Ending::Failed(format!("its status is {status}")),
        };
        Some((items, ending))
    }

    fn read_usage(&self, response: &Value) -> Option<Usage> {
        let usage = &response["usage"];
        Usage::reported(usage["input_tokens"].as_u64(), usage["output_tokens"].as_u64())
    }

    fn mend(&self, item: &mut Value, mender: &mut Mender<'_>) {
        if matches!(kind(item), "function_call" | "custom_tool_call") {
            mender.id(&mut item["call_id"]);
        }
        if kind(item) == "function_call" {
            mender.name(item);
            mend_text(&mut item["arguments"]);
        }
    }

    fn write_request(&self, request: Request<'_>) -> Value {
        object([
            ("tools", filled(request.tools)),
            ("instructions", filled(request.system)),
            ("input", Some(request.messages.into())),
            ("tool_choice", request.forbids_calls.then(|| "none".into())),
            (
                "text",
                request.schema.map(|schema| {
                    let mut format = named(schema);
                    format["type"] = "json_schema".into();
                    json!({ "format": format })
                }),
            ),
        ])
    }

    fn arguments_mut<'a>(&self, item: &'a mut Value) -> Vec<&'a mut Value> {
        Vec::from_iter(match kind(item) {
            "function_call" => item.get_mut("arguments"),
            "custom_tool_call" => item.get_mut("input"),
            _ => None,
        })
    }

    fn results_mut<'a>(&self, message: &'a mut Value) -> Vec<&'a mut Value> {
        let is_result = matches!(kind(message), "function_call_output" | "custom_tool_call_output");
        Vec::from_iter(message.get_mut("output").filter(|_| is_result))
    }

    fn assembler(&self) -> Box<dyn Assembler> {
        Box::<stream::Responses>::default()
    }

    fn calls_key(&self) -> Option<&'static str> {
        None
    }

    // OpenAI lets a message leave out its type, but llama.cpp does not.
    fn write_text(&self, speaker: Speaker, text: &str) -> Value {
        json!({ "type": "message", "role": speaker.role(), "content": text })
    }

    fn write_calls(&self, text: &str, calls: &[OwnedCall]) -> Vec<Value> {
        let write = |call: &OwnedCall| json!({ "type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments });
        let text = (!text.is_empty()).then(|| self.write_text(Speaker::Model, text));
        text.into_iter().chain(calls.iter().map(write)).collect()
    }

    fn write_results(&self, results: &[(CallResult, CallKind)]) -> Vec<Value> {
        let write = |(result, kind): &(CallResult, _)| {
            let kind = match kind {
                CallKind::FreeText => "custom_tool_call_output",
                _ => "function_call_output",
            };
            json!({ "type": kind, "call_id": result.id, "output": result.marked_content() })
        };
        results.iter().map(write).collect()
    }
}

fn is_call(item: &Value) -> bool {
    kind(item).ends_with("_call") || kind(item) == "mcp_approval_request"
}

fn call_kind(call: &Value) -> CallKind {
    match kind(call) {
        "function_call" => CallKind::Function,
        "custom_tool_call" => CallKind::FreeText,
        "mcp_approval_request" => CallKind::BuiltIn,
        // A call that holds its own result, such as a web search, has no `call_id` to be answered under.
        _ if !plain(&call["call_id"]).is_empty() && call["output"].is_null() => CallKind::BuiltIn,
        _ => CallKind::Hosted,
    }
}

fn read_call(item: &Value) -> OwnedCall {
    let field = |key: &&str| Some((key.to_string(), item.get(key)?.clone()));
    let arguments = match item.get("arguments") {
        Some(arguments) => plain(arguments),
        None => REQUEST_FIELDS.iter().filter_map(field).collect::<Value>().to_string(),
    };
    OwnedCall { id: call_id(item), name: tool_name(item), arguments }
}

fn read_result(item: &Value) -> Part {
    // Of content parts only the words are kept, so that no image or file goes into the log.
    let content = match blocks(&item["output"]) {
        [] => plain(item.get("error").filter(|error| !error.is_null()).unwrap_or(&item["output"])),
        parts if !kind(&parts[0]).is_empty() => {
            parts.iter().filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n")
        }
        _ => plain_without_binary(&item["output"]),
    };
    let is_error = item["status"] == "failed";
    Part::Result(
        CallResult { id: call_id(item), name: tool_name(item), content, is_error }
            .marked_by_words(),
    )
}

/// A local shell's output has the call's id in `id`.
fn call_id(item: &Value) -> String {
    plain(item.get("call_id").unwrap_or(&item["id"]))
}

fn tool_name(item: &Value) -> String {
    let built_in = kind(item).trim_end_matches("_output").trim_end_matches("_call");
    item["name"].as_str().unwrap_or(built_in).into()
}
