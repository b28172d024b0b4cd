//! The start of a run, as a task's `history`.

use reasoning_toolkit::{Event, EventKind};
use serde_json::{Value, json};

use super::exchange::made_call;

/// Chat Completions messages. Thoughts and refusals are left out, as they belong to one setup.
pub fn messages(events: &[Event]) -> Vec<Value> {
    let mut messages = Vec::<Value>::new();
    // The position of the message that holds the calls of the current response.
    let (mut response, mut count) = (None, 0);
    for event in events {
        let role_and_text = match event.kind() {
            EventKind::UserMessage(text) => Some(("user", text)),
            EventKind::Answer(text) => Some(("assistant", text)),
            _ => None,
        };
        if role_and_text.is_some() || (event.tool_name().is_some() && !event.is_parallel()) {
            response = None;
        }
        if let Some((role, text)) = role_and_text.filter(|(_, text)| !text.trim().is_empty()) {
            messages.push(json!({ "role": role, "content": text }));
        }
        let Some((tool, arguments, call)) = made_call(event) else { continue };
        let position = *response.get_or_insert_with(|| {
            // Words just before a call came with it.
            if messages.last().is_none_or(|last| last["role"] != "assistant") {
                messages.push(json!({ "role": "assistant", "content": null }));
            }
            messages.len() - 1
        });
        // A log's ids can be missing or come twice. Nine letters and digits suit every provider.
        count += 1;
        let id = format!("call{count:05}");
        let function = json!({ "name": tool, "arguments": Value::Object(arguments).to_string() });
        let made = json!({ "id": id, "type": "function", "function": function });
        match &mut messages[position]["tool_calls"] {
            Value::Array(calls) => calls.push(made),
            none => *none = json!([made]),
        }
        messages.push(json!({ "role": "tool", "tool_call_id": id, "content": call.result() }));
    }
    messages
}
