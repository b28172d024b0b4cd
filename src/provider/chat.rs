//! OpenAI's Chat Completions, which most other servers also speak.

use schemars::Schema;
use serde_json::{Value, json};

use super::{
    fields::{
        THINKING_KEYS, blocks, filled, kind, list, list_mut, object, plain, read_text_block,
        result_text,
    },
    gemini::NO_SIGNATURE,
    mend::{Mender, mend_text},
    step_schema::named,
    stream::{self, Assembler},
    wire::{Ending, Request, Speaker, Wire, role},
};
use crate::{
    input::is_blank,
    tool::{CallKind, CallResult, OwnedCall, Part, Tool},
    trace::Usage,
};

const CUT_OFF: [&str; 5] =
    ["length", "max_tokens", "max_output_tokens", "continuation", "model_context_window_exceeded"];
/// Each is a part of a reason, as in Gemini's `content_filter: RECITATION`.
const REFUSED: [&str; 8] = [
    "filter",
    "sensitive",
    "safety",
    "recitation",
    "prohibited",
    "blocklist",
    "refusal",
    "guardrail",
];
const FAILED: [&str; 5] = ["error", "abort", "cancel", "timeout", "insufficient_system_resource"];

#[derive(PartialEq)]
pub(super) enum Chat {
    Plain,
    DeepSeek,
    Gemini,
}

impl Chat {
    fn fit(&self, mut message: Value) -> Value {
        if *self == Self::DeepSeek
            && message["role"] == "assistant"
            && message["reasoning_content"].is_null()
        {
            message["reasoning_content"] = "".into();
        }
        message
    }
}

impl Wire for Chat {
    fn definition(&self, tool: &dyn Tool, schema: Schema, strict: bool) -> Value {
        let mut function =
            json!({ "name": tool.name(), "description": tool.description(), "parameters": schema });
        if strict {
            function["strict"] = true.into();
        }
        json!({ "type": "function", "function": function })
    }

    fn recognizes(&self, message: &Value) -> bool {
        message["role"].is_string()
    }

    fn takes(&self, message: &Value) -> bool {
        let is_foreign = |block: &Value| {
            let kind = kind(block);
            ["", "input_text", "input_image", "output_text", "redacted_thinking"].contains(&kind)
                || ["tool_use", "tool_result"].iter().any(|end| kind.ends_with(end))
                || !block["source"].is_null()
                || kind == "thinking" && block["thinking"].is_string()
        };
        // A tool's result can be any data.
        self.recognizes(message)
            && message["parts"].is_null()
            && (role(message) == "tool" || !list(&message["content"]).iter().any(is_foreign))
    }

    fn read_message(&self, message: &Value) -> Result<Vec<Part>, &'static str> {
        let content = &message["content"];
        if matches!(role(message).as_str(), "tool" | "function") {
            // Some frameworks keep a result's id in its block, in a form of their own.
            let is_foreign = |block| kind(block).ends_with("-result");
            if message["tool_call_id"].is_null() && list(content).iter().any(is_foreign) {
                return Ok(list(content).iter().filter_map(read_text_block).collect());
            }
            return Ok(vec![Part::Result(
                CallResult {
                    id: plain(&message["tool_call_id"]),
                    name: plain(&message["name"]),
                    content: result_text(content),
                    is_error: false,
                }
                .marked_by_words(),
            )]);
        }
        let Some(speaker) = Speaker::of(message)? else { return Ok(Vec::new()) };
        if speaker == Speaker::User && content.is_null() {
            return Err("has no `content`");
        }
        if message["tool_calls"].as_str().is_some_and(|text| !text.trim().is_empty()) {
            return Err("has `tool_calls` that are no list");
        }
        let texts = blocks(content).iter().filter_map(read_text_block);
        let texts = texts.chain(refusal(message).map(Part::Answer));
        let calls = list(&message["tool_calls"]).iter().map(read_call);
        let legacy = Some(&message["function_call"]).filter(|call| has_name(call));
        let legacy = legacy.map(|call| read_call(&json!({ "function": call })));
        Ok(speaker.claim(texts.chain(calls).chain(legacy).collect()))
    }

    fn read_response(&self, response: &Value) -> Option<(Vec<Value>, Ending)> {
        let Some(choice) = response["choices"].as_array()?.first() else {
            return Some((Vec::new(), Ending::Done));
        };
        let reason = plain(&choice["finish_reason"]);
        // OpenRouter ends a cut-off call as any other, and tells only in the second.
        let reasons = [reason, plain(&choice["native_finish_reason"])];
        let with = |words: &[&str]| {
            reasons
                .iter()
                .find(|reason| words.iter().any(|word| reason.to_lowercase().contains(word)))
                .cloned()
        };
        let failure = choice["error"]["message"].as_str().map(str::to_owned);
        let ending = refusal(&choice["message"])
            .map(Ending::Refused)
            .or_else(|| with(&CUT_OFF).map(Ending::Truncated))
            .or_else(|| with(&["malformed", "unexpected_tool_call"]).map(Ending::Malformed))
            .or_else(|| with(&REFUSED).map(Ending::Refused))
            .or_else(|| with(&FAILED).map(|reason| Ending::Failed(failure.unwrap_or(reason))));
        let Some(mut message) =
            choice.get("message").filter(|message| message.is_object()).cloned()
        else {
            return Some((Vec::new(), ending?));
        };
        message["role"] = "assistant".into();
        let ending = ending.unwrap_or(Ending::Done).unless_unfinished(choice.get("finish_reason"));
        Some((vec![self.fit(message)], ending))
    }

    fn promises_call(&self, response: &Value) -> bool {
        let reason = &response["choices"][0]["finish_reason"];
        ["tool_calls", "tool_use", "function_call"].iter().any(|promise| reason == promise)
    }

    fn has_thinking(&self, message: &Value) -> bool {
        THINKING_KEYS.iter().any(|key| message[key].as_str().is_some_and(|text| !is_blank(text)))
            || !list(&message["reasoning_details"]).is_empty()
            || list(&message["content"]).iter().any(|block| kind(block) == "thinking")
    }

    fn misplaced_text<'a>(&self, message: &'a Value) -> Option<&'a str> {
        THINKING_KEYS.iter().filter_map(|key| message[key].as_str()).find(|text| !is_blank(text))
    }

    fn read_usage(&self, response: &Value) -> Option<Usage> {
        let usage = &response["usage"];
        let [input, output, total] =
            ["prompt_tokens", "completion_tokens", "total_tokens"].map(|key| usage[key].as_u64());
        // Gemini and xAI count native thinking in the total alone.
        let rest = total.zip(input).map(|(total, input)| total.saturating_sub(input));
        Usage::reported(input, output.max(rest))
    }

    fn mend(&self, message: &mut Value, mender: &mut Mender<'_>) {
        for call in list_mut(message, "tool_calls").iter_mut().filter(|call| call.is_object()) {
            mender.id(&mut call["id"]);
            if call["function"].is_object() && !has_name(&call["custom"]) {
                call["type"] = "function".into();
                mender.name(&mut call["function"]);
                mend_text(&mut call["function"]["arguments"]);
            }
        }
        // Several servers send an empty list, and OpenAI refuses one.
        if message["tool_calls"] == json!([])
            && let Some(fields) = message.as_object_mut()
        {
            fields.shift_remove("tool_calls");
        }
    }

    fn write_request(&self, request: Request<'_>) -> Value {
        let system =
            filled(request.system).map(|text| json!({ "role": "system", "content": text }));
        object([
            ("tools", filled(request.tools)),
            ("messages", Some(system.into_iter().chain(request.messages).collect())),
            ("tool_choice", request.forbids_calls.then(|| "none".into())),
            (
                "response_format",
                request.schema.map(|schema| match self {
                    // It refuses a schema, so only the prompt gives the form.
                    Self::DeepSeek => json!({ "type": "json_object" }),
                    _ => json!({ "type": "json_schema", "json_schema": named(schema) }),
                }),
            ),
        ])
    }

    fn arguments_mut<'a>(&self, message: &'a mut Value) -> Vec<&'a mut Value> {
        let arguments = |call: &'a mut Value| {
            let is_custom = has_name(&call["custom"]);
            call.pointer_mut(if is_custom { "/custom/input" } else { "/function/arguments" })
        };
        list_mut(message, "tool_calls").iter_mut().filter_map(arguments).collect()
    }

    fn excuse_signature(&self, message: &mut Value) {
        if let (Self::Gemini, [call, ..]) = (self, list_mut(message, "tool_calls")) {
            call["extra_content"] = json!({ "google": { "thought_signature": NO_SIGNATURE } });
        }
    }

    fn results_mut<'a>(&self, message: &'a mut Value) -> Vec<&'a mut Value> {
        let is_result = matches!(role(message).as_str(), "tool" | "function");
        Vec::from_iter(message.get_mut("content").filter(|_| is_result))
    }

    fn assembler(&self) -> Box<dyn Assembler> {
        Box::<stream::Chat>::default()
    }

    fn calls_key(&self) -> Option<&'static str> {
        Some("tool_calls")
    }

    fn write_text(&self, speaker: Speaker, text: &str) -> Value {
        self.fit(json!({ "role": speaker.role(), "content": text }))
    }

    fn write_calls(&self, text: &str, calls: &[OwnedCall]) -> Vec<Value> {
        let write = |call: &OwnedCall| json!({ "id": call.id, "type": "function", "function": { "name": call.name, "arguments": call.arguments } });
        let calls: Value = calls.iter().map(write).collect();
        vec![self.fit(json!({ "role": "assistant", "content": filled(text), "tool_calls": calls }))]
    }

    fn write_results(&self, results: &[(CallResult, CallKind)]) -> Vec<Value> {
        let write = |(result, _): &(CallResult, _)| match result.id.as_str() {
            // Only the older `function_call` has no id.
            "" => {
                json!({ "role": "function", "name": result.name, "content": result.marked_content() })
            }
            id => json!({ "role": "tool", "tool_call_id": id, "content": result.marked_content() }),
        };
        results.iter().map(write).collect()
    }
}

fn read_call(call: &Value) -> Part {
    let (id, function, custom) = (plain(&call["id"]), &call["function"], &call["custom"]);
    let (name, arguments, kind) = if has_name(custom) {
        (&custom["name"], json!({ "input": custom["input"] }).to_string(), CallKind::FreeText)
    } else {
        (&function["name"], plain(&function["arguments"]), CallKind::Function)
    };
    Part::Call(OwnedCall { id, name: plain(name), arguments }, kind)
}

/// Some servers fill every field that is not in use with empty strings.
fn has_name(call: &Value) -> bool {
    call["name"].as_str().is_some_and(|name| !name.is_empty())
}

fn refusal(message: &Value) -> Option<String> {
    Some(plain(&message["refusal"])).filter(|text| !text.is_empty())
}
