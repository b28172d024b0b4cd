//! Few-shot examples as the messages that each provider expects.

use serde_json::{Value, json};

use super::Format;
use crate::{
    error::{Error, ErrorKind, Result},
    tool::{Turn, TurnCall},
};

pub(crate) fn turns(turns: &[Turn], format: Format) -> Result<Vec<Value>> {
    let render: fn(&Turn, String) -> Vec<Value> = match format {
        Format::OpenAiChat | Format::OpenAiChatStrict => chat,
        Format::OpenAiResponses | Format::OpenAiResponsesStrict => responses,
        Format::Anthropic | Format::AnthropicStrict => anthropic,
        Format::Gemini => gemini,
        Format::Bedrock => bedrock,
        Format::Mcp if turns.is_empty() => return Ok(Vec::new()),
        Format::Mcp => {
            let message = "MCP has no earlier turns; switch `few_shot_as_turns` off";
            return Err(Error::new(ErrorKind::Format, message));
        }
    };
    let messages =
        turns.iter().enumerate().flat_map(|(at, turn)| render(turn, TurnCall::id_at(at)));
    Ok(match format {
        Format::Gemini => alternating(messages, "parts"),
        Format::Bedrock => alternating(messages, "content"),
        _ => messages.collect(),
    })
}

/// Joins neighbours of one role, such as a remark and the call after it, for providers that want
/// the roles to take turns.
fn alternating(messages: impl Iterator<Item = Value>, list_key: &str) -> Vec<Value> {
    let mut messages: Vec<_> = messages.collect();
    messages.dedup_by(|next, kept| {
        let is_same_role = next["role"] == kept["role"];
        if is_same_role
            && let (Value::Array(next), Value::Array(kept)) =
                (&mut next[list_key], &mut kept[list_key])
        {
            kept.append(next);
        }
        is_same_role
    });
    messages
}

fn chat(turn: &Turn, id: String) -> Vec<Value> {
    match turn {
        Turn::User(text) => vec![json!({ "role": "user", "content": text })],
        Turn::Answer(text) => vec![json!({ "role": "assistant", "content": text })],
        Turn::Call(TurnCall { name, arguments, result }) => vec![
            json!({ "role": "assistant", "content": null, "tool_calls": [{
                "id": id,
                "type": "function",
                "function": { "name": name, "arguments": arguments.to_string() },
            }] }),
            json!({ "role": "tool", "tool_call_id": id, "content": result }),
        ],
    }
}

fn responses(turn: &Turn, id: String) -> Vec<Value> {
    // OpenAI lets a message leave out its type, but llama.cpp does not.
    let message = |role, text| json!({ "type": "message", "role": role, "content": text });
    match turn {
        Turn::User(text) => vec![message("user", text)],
        Turn::Answer(text) => vec![message("assistant", text)],
        Turn::Call(TurnCall { name, arguments, result }) => vec![
            json!({
                "type": "function_call",
                "call_id": id,
                "name": name,
                "arguments": arguments.to_string(),
            }),
            json!({ "type": "function_call_output", "call_id": id, "output": result }),
        ],
    }
}

fn anthropic(turn: &Turn, id: String) -> Vec<Value> {
    let Turn::Call(TurnCall { name, arguments, result }) = turn else { return chat(turn, id) };
    vec![
        json!({ "role": "assistant", "content": [
            { "type": "tool_use", "id": id, "name": name, "input": arguments },
        ] }),
        json!({ "role": "user", "content": [
            { "type": "tool_result", "tool_use_id": id, "content": result },
        ] }),
    ]
}

fn gemini(turn: &Turn, _id: String) -> Vec<Value> {
    let message = |role, part| json!({ "role": role, "parts": [part] });
    match turn {
        Turn::User(text) => vec![message("user", json!({ "text": text }))],
        Turn::Answer(text) => vec![message("model", json!({ "text": text }))],
        Turn::Call(TurnCall { name, arguments, result }) => {
            let call = json!({ "name": name, "args": arguments });
            let response = json!({ "name": name, "response": { "output": result } });
            vec![
                message("model", json!({ "functionCall": call })),
                message("user", json!({ "functionResponse": response })),
            ]
        }
    }
}

fn bedrock(turn: &Turn, id: String) -> Vec<Value> {
    let message = |role, block| json!({ "role": role, "content": [block] });
    match turn {
        Turn::User(text) => vec![message("user", json!({ "text": text }))],
        Turn::Answer(text) => vec![message("assistant", json!({ "text": text }))],
        Turn::Call(TurnCall { name, arguments, result }) => vec![
            message(
                "assistant",
                json!({ "toolUse": { "toolUseId": id, "name": name, "input": arguments } }),
            ),
            message(
                "user",
                json!({ "toolResult": { "toolUseId": id, "content": [{ "text": result }] } }),
            ),
        ],
    }
}
