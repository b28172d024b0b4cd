//! Anthropic's Messages API.

use schemars::Schema;
use serde_json::{Value, json};

use super::{
    fields::{
        blocks, filled, kind, list, list_mut, object, plain, read_text_block, result_text, sum,
    },
    mend::{Mender, drop_blank_texts, mend_object, never_blank, to_object},
    stream::{self, Assembler},
    wire::{Ending, Request, Speaker, Wire},
};
use crate::{
    tool::{CallKind, CallResult, OwnedCall, Part, Tool},
    trace::Usage,
};

pub(super) struct Anthropic;

impl Wire for Anthropic {
    fn definition(&self, tool: &dyn Tool, schema: Schema, strict: bool) -> Value {
        let mut definition = json!({ "name": tool.name(), "description": tool.description(), "input_schema": schema });
        if strict {
            definition["strict"] = true.into();
        }
        definition
    }

    fn recognizes(&self, message: &Value) -> bool {
        let is_about_tools = |block| is_call(block) || is_result(block);
        Speaker::of(message).is_ok() && list(&message["content"]).iter().any(is_about_tools)
    }

    fn takes(&self, message: &Value) -> bool {
        let is_own = |block| {
            !["", "image_url", "input_text", "input_image", "output_text", "file"]
                .contains(&kind(block))
        };
        let content = &message["content"];
        Speaker::of(message).is_ok()
            && list(&message["tool_calls"]).is_empty()
            && (content.is_string() || content.is_array() && list(content).iter().all(is_own))
    }

    fn promises_call(&self, response: &Value) -> bool {
        response["stop_reason"] == "tool_use"
    }

    fn has_thinking(&self, message: &Value) -> bool {
        list(&message["content"]).iter().any(|block| kind(block).ends_with("thinking"))
    }

    fn read_message(&self, message: &Value) -> Result<Vec<Part>, &'static str> {
        let Some(speaker) = Speaker::of(message)? else { return Ok(Vec::new()) };
        Ok(speaker.claim(blocks(&message["content"]).iter().filter_map(read_block).collect()))
    }

    fn read_response(&self, response: &Value) -> Option<(Vec<Value>, Ending)> {
        let content = response.get("content").filter(|content| content.is_array())?;
        let reason = plain(&response["stop_reason"]);
        let ending = match reason.as_str() {
            "max_tokens" | "model_context_window_exceeded" => Ending::Truncated(reason),
            "refusal" => {
                let category = response["stop_details"]["category"].as_str();
                Ending::Refused(category.map_or(reason, str::to_owned))
            }
            "schema_enforcement_failed" => Ending::Malformed(reason),
            "server_timeout" => Ending::Failed(reason),
            "pause_turn" | "compaction" => Ending::Paused,
            _ => Ending::Done,
        };
        let ending = ending.unless_unfinished(response.get("stop_reason"));
        Some((vec![json!({ "role": "assistant", "content": content })], ending))
    }

    fn read_usage(&self, response: &Value) -> Option<Usage> {
        let input = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
        let usage = &response["usage"];
        // The counts at the top leave out what a compaction took.
        let compactions =
            list(&usage["iterations"]).iter().filter(|pass| kind(pass) == "compaction");
        let passes: Vec<_> = [usage].into_iter().chain(compactions).collect();
        let total =
            |keys: &[&str]| sum(passes.iter().flat_map(|pass| keys.iter().map(|key| &pass[key])));
        Usage::reported(total(&input), total(&["output_tokens"]))
    }

    fn mend(&self, message: &mut Value, mender: &mut Mender<'_>) {
        drop_blank_texts(message);
        for call in
            list_mut(message, "content").iter_mut().filter(|block| kind(block) == "tool_use")
        {
            mender.id(&mut call["id"]);
            mender.name(call);
            mend_object(&mut call["input"]);
        }
    }

    fn write_request(&self, request: Request<'_>) -> Value {
        let mark = request.marks_cache.then(|| json!({ "type": "ephemeral" }));
        // Conversations share the system prompt, so it has a mark of its own.
        let system = filled(request.system).map(|text| match &mark {
            Some(mark) => json!([{ "type": "text", "text": text, "cache_control": mark }]),
            None => text,
        });
        object([
            ("tools", filled(request.tools)),
            ("system", system),
            ("messages", Some(request.messages.into())),
            ("tool_choice", request.forbids_calls.then(|| json!({ "type": "none" }))),
            (
                "output_config",
                request
                    .schema
                    .map(|schema| json!({ "format": { "type": "json_schema", "schema": schema } })),
            ),
            // At the top it marks the last block, so no message has to change.
            ("cache_control", mark),
        ])
    }

    fn arguments_mut<'a>(&self, message: &'a mut Value) -> Vec<&'a mut Value> {
        let calls =
            list_mut(message, "content").iter_mut().filter(|block| kind(block) == "tool_use");
        calls.filter_map(|call| call.get_mut("input")).collect()
    }

    fn results_mut<'a>(&self, message: &'a mut Value) -> Vec<&'a mut Value> {
        let results =
            list_mut(message, "content").iter_mut().filter(|block| kind(block) == "tool_result");
        results.filter_map(|block| block.get_mut("content")).collect()
    }

    fn assembler(&self) -> Box<dyn Assembler> {
        Box::<stream::Anthropic>::default()
    }

    fn calls_key(&self) -> Option<&'static str> {
        Some("content")
    }

    fn write_text(&self, speaker: Speaker, text: &str) -> Value {
        json!({ "role": speaker.role(), "content": text })
    }

    fn write_calls(&self, text: &str, calls: &[OwnedCall]) -> Vec<Value> {
        let write = |call: &OwnedCall| json!({ "type": "tool_use", "id": call.id, "name": call.name, "input": to_object(&call.arguments) });
        let text = filled(text).map(|text| json!({ "type": "text", "text": text }));
        let content: Value = text.into_iter().chain(calls.iter().map(write)).collect();
        vec![json!({ "role": "assistant", "content": content })]
    }

    fn write_results(&self, results: &[(CallResult, CallKind)]) -> Vec<Value> {
        let write = |(result, _): &(CallResult, _)| {
            let content = never_blank(&result.content);
            let mut block =
                json!({ "type": "tool_result", "tool_use_id": result.id, "content": content });
            if result.is_error {
                block["is_error"] = true.into();
            }
            block
        };
        vec![json!({ "role": "user", "content": results.iter().map(write).collect::<Value>() })]
    }
}

fn read_block(block: &Value) -> Option<Part> {
    if is_call(block) {
        let call = OwnedCall {
            id: plain(&block["id"]),
            name: plain(&block["name"]),
            arguments: plain(&block["input"]),
        };
        let is_ours = kind(block) == "tool_use";
        Some(Part::Call(call, if is_ours { CallKind::Function } else { CallKind::Hosted }))
    } else if is_result(block) {
        let content = &block["content"];
        Some(Part::Result(CallResult {
            id: plain(&block["tool_use_id"]),
            name: kind(block).strip_suffix("_tool_result").unwrap_or_default().into(),
            content: result_text(content),
            is_error: block["is_error"] == true || kind(content).ends_with("tool_result_error"),
        }))
    } else {
        read_text_block(block)
    }
}

/// Also `server_tool_use` and `mcp_tool_use`, which Anthropic runs.
fn is_call(block: &Value) -> bool {
    kind(block).ends_with("tool_use")
}

fn is_result(block: &Value) -> bool {
    kind(block).ends_with("tool_result")
}
