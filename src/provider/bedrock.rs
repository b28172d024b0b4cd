//! Bedrock's Converse API.

use schemars::Schema;
use serde_json::{Value, json};

use super::{
    fields::{filled, list, list_mut, object, plain, sum, unread_by_key},
    mend::{Mender, drop_blank_texts, mend_object, never_blank, to_object},
    stream::{self, Assembler},
    wire::{Ending, Request, Speaker, Wire},
};
use crate::{
    tool::{CallKind, CallResult, OwnedCall, Part, Tool, to_valid_name},
    trace::Usage,
};

/// A block has no `type`, and is told by its one key.
const BLOCK_KEYS: &[&str] = &["text", "toolUse", "toolResult", "reasoningContent"];
const ATTACHMENTS: &[&str] = &["image", "document", "video", "audio", "searchResult"];
/// Bedrock refuses a history that the model opens.
const BEFORE_GREETING: &str = "(The chat begins.)";

pub(super) struct Bedrock;

impl Wire for Bedrock {
    fn definition(&self, tool: &dyn Tool, schema: Schema, _strict: bool) -> Value {
        json!({ "toolSpec": {
            "name": tool.name(),
            "description": tool.description(),
            "inputSchema": { "json": schema },
        } })
    }

    fn recognizes(&self, message: &Value) -> bool {
        let is_ours = |block: &Value| {
            let mut keys = BLOCK_KEYS.iter().chain(ATTACHMENTS);
            block["type"].is_null() && keys.any(|key| block.get(key).is_some())
        };
        Speaker::of(message).is_ok() && list(&message["content"]).iter().any(is_ours)
    }

    fn takes(&self, message: &Value) -> bool {
        let is_own = |block: &Value| block.is_object() && block["type"].is_null();
        matches!(Speaker::of(message), Ok(Some(_)))
            && message["content"].as_array().is_some_and(|blocks| blocks.iter().all(is_own))
    }

    fn promises_call(&self, response: &Value) -> bool {
        response["stopReason"] == "tool_use"
    }

    fn has_thinking(&self, message: &Value) -> bool {
        list(&message["content"]).iter().any(|block| block["reasoningContent"].is_object())
    }

    fn read_message(&self, message: &Value) -> Result<Vec<Part>, &'static str> {
        let Some(speaker) = Speaker::of(message)? else { return Ok(Vec::new()) };
        Ok(speaker.claim(list(&message["content"]).iter().filter_map(read_block).collect()))
    }

    fn read_response(&self, response: &Value) -> Option<(Vec<Value>, Ending)> {
        let mut message =
            response["output"].get("message").filter(|message| message.is_object())?.clone();
        message["role"] = "assistant".into();
        let reason = plain(&response["stopReason"]);
        let ending = match reason.as_str() {
            "max_tokens" | "model_context_window_exceeded" => Ending::Truncated(reason),
            "guardrail_intervened" | "content_filtered" | "refusal" => Ending::Refused(reason),
            "malformed_tool_use" | "malformed_model_output" => Ending::Malformed(reason),
            _ => Ending::Done,
        };
        Some((vec![message], ending.unless_unfinished(response.get("stopReason"))))
    }

    fn read_usage(&self, response: &Value) -> Option<Usage> {
        let input = ["inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens"];
        let usage = &response["usage"];
        Usage::reported(sum(input.map(|key| &usage[key])), usage["outputTokens"].as_u64())
    }

    fn mend(&self, message: &mut Value, mender: &mut Mender<'_>) {
        drop_blank_texts(message);
        let calls =
            list_mut(message, "content").iter_mut().filter_map(|block| block.get_mut("toolUse"));
        for call in calls.filter(|call| call.is_object() && !is_hosted(call)) {
            mender.id(&mut call["toolUseId"]);
            mender.name(call);
            // Bedrock has no tool of any other name, and refuses one in the history.
            call["name"] = to_valid_name(&plain(&call["name"])).into();
            mend_object(&mut call["input"]);
        }
    }

    // There is no way to forbid calls, and the tools must stay while the history holds any.
    fn write_request(&self, mut request: Request<'_>) -> Value {
        if request
            .messages
            .first()
            .is_some_and(|first| Speaker::of(first) == Ok(Some(Speaker::Model)))
        {
            request.messages.insert(0, self.write_text(Speaker::User, BEFORE_GREETING));
        }
        object([
            ("toolConfig", filled(request.tools).map(|tools| json!({ "tools": tools }))),
            ("system", filled(request.system).map(|text| json!([{ "text": text }]))),
            ("messages", Some(request.messages.into())),
            (
                "outputConfig",
                request.schema.map(|schema| {
                    let structure =
                        json!({ "jsonSchema": { "name": "step", "schema": schema.to_string() } });
                    json!({ "textFormat": { "type": "json_schema", "structure": structure } })
                }),
            ),
        ])
    }

    fn arguments_mut<'a>(&self, message: &'a mut Value) -> Vec<&'a mut Value> {
        let calls =
            list_mut(message, "content").iter_mut().filter_map(|block| block.get_mut("toolUse"));
        calls.filter(|call| !is_hosted(call)).filter_map(|call| call.get_mut("input")).collect()
    }

    fn results_mut<'a>(&self, message: &'a mut Value) -> Vec<&'a mut Value> {
        list_mut(message, "content")
            .iter_mut()
            .filter_map(|block| block.pointer_mut("/toolResult/content"))
            .collect()
    }

    fn assembler(&self) -> Box<dyn Assembler> {
        Box::<stream::Bedrock>::default()
    }

    fn calls_key(&self) -> Option<&'static str> {
        Some("content")
    }

    fn write_text(&self, speaker: Speaker, text: &str) -> Value {
        json!({ "role": speaker.role(), "content": [{ "text": text }] })
    }

    fn write_calls(&self, text: &str, calls: &[OwnedCall]) -> Vec<Value> {
        let write = |call: &OwnedCall| json!({ "toolUse": { "toolUseId": call.id, "name": call.name, "input": to_object(&call.arguments) } });
        let text = filled(text).map(|text| json!({ "text": text }));
        let content: Value = text.into_iter().chain(calls.iter().map(write)).collect();
        vec![json!({ "role": "assistant", "content": content })]
    }

    fn write_results(&self, results: &[(CallResult, CallKind)]) -> Vec<Value> {
        // Not every model takes a `status`, so a failure is marked in its text.
        let write = |(result, _): &(CallResult, _)| {
            let content = json!([{ "text": never_blank(&result.marked_content()) }]);
            json!({ "toolResult": { "toolUseId": result.id, "content": content } })
        };
        vec![json!({ "role": "user", "content": results.iter().map(write).collect::<Value>() })]
    }

    fn joining_key(&self) -> Option<&'static str> {
        Some("content")
    }
}

fn read_block(block: &Value) -> Option<Part> {
    let (call, result) = (&block["toolUse"], &block["toolResult"]);
    if call.is_object() {
        let kind = if is_hosted(call) { CallKind::Hosted } else { CallKind::Function };
        let (id, name) = (plain(&call["toolUseId"]), plain(&call["name"]));
        Some(Part::Call(OwnedCall { id, name, arguments: plain(&call["input"]) }, kind))
    } else if result.is_object() {
        let texts: Vec<_> = list(&result["content"]).iter().filter_map(block_text).collect();
        Some(Part::Result(
            CallResult {
                id: plain(&result["toolUseId"]),
                name: String::new(),
                content: texts.join("\n"),
                is_error: result["status"] == "error",
            }
            .marked_by_words(),
        ))
    } else {
        block_text(block).map(Part::Answer).or_else(|| unread_by_key(block))
    }
}

fn block_text(block: &Value) -> Option<String> {
    let cited = || {
        let pieces = block["citationsContent"]["content"].as_array()?;
        Some(pieces.iter().map(|piece| plain(&piece["text"])).collect())
    };
    let mark =
        || ATTACHMENTS.iter().find(|key| block.get(key).is_some()).map(|key| format!("[{key}]"));
    block.get("text").or(block.get("json")).map(plain).or_else(cited).or_else(mark)
}

fn is_hosted(call: &Value) -> bool {
    call["type"] == "server_tool_use"
}
