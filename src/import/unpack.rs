//! Turns the forms in which data sets keep conversations into messages of Chat Completions.

use serde_json::{Value, json};

use crate::provider::is_message;

/// The list of messages that a database has kept as JSON text, if `text` is one.
pub(super) fn list_in(text: &str) -> Option<Vec<Value>> {
    let list: Vec<Value> = serde_json::from_str(text).ok()?;
    list.first().is_some_and(|first| is_message(first) || is_share_gpt(first)).then_some(list)
}

pub(super) fn messages(list: &[Value]) -> Result<Vec<Value>, String> {
    let mut messages = Vec::new();
    for (number, item) in (1..).zip(list) {
        let mut message = decoded(item);
        if is_share_gpt(&message) {
            let more = from_share_gpt(&message, messages.last());
            messages.extend(more.map_err(|problem| format!("message {number} {problem}"))?);
            continue;
        }
        for key in ["tool_calls", "function_call"] {
            message.get_mut(key).into_iter().for_each(|calls| *calls = decoded(calls));
        }
        if let Some(lone) =
            message.get_mut("tool_calls").filter(|calls| calls.get("function").is_some())
        {
            *lone = json!([lone.take()]);
        }
        messages.push(message);
    }
    Ok(messages)
}

fn decoded(value: &Value) -> Value {
    value.as_str().and_then(|text| text.parse().ok()).unwrap_or_else(|| value.clone())
}

fn is_share_gpt(message: &Value) -> bool {
    message["from"].is_string() && message.get("value").is_some()
}

fn from_share_gpt(message: &Value, last: Option<&Value>) -> Result<Vec<Value>, &'static str> {
    let value = &message["value"];
    let said = |role: &str, content: &Value| json!({ "role": role, "content": content });
    Ok(match message["from"].as_str().unwrap_or_default().to_lowercase().as_str() {
        "system" => vec![said("system", value)],
        "human" | "user" => vec![said("user", value)],
        "gpt" | "assistant" | "chatgpt" | "model" => vec![said("assistant", value)],
        "function_call" | "tool_call" => {
            let calls = match decoded(value) {
                Value::Array(calls) => calls,
                call => vec![call],
            };
            if calls.iter().any(|call| !call["name"].is_string()) {
                return Err("is a `function_call` that is no JSON with a `name`");
            }
            let calls: Value = calls.iter().map(|call| json!({ "function": call })).collect();
            vec![json!({ "role": "assistant", "tool_calls": calls })]
        }
        // Calls that came together have one list for their results.
        "observation" | "tool" | "function_response" => {
            let calls = last.and_then(|last| last["tool_calls"].as_array()).map_or(0, Vec::len);
            match decoded(value) {
                Value::Array(results) if calls > 1 && results.len() == calls => {
                    results.iter().map(|result| said("tool", result)).collect()
                }
                _ => vec![said("tool", value)],
            }
        }
        _ => return Err("is `from` neither human, gpt, system, function_call nor observation"),
    })
}
