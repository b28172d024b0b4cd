//! Few-shot examples as the messages that each provider expects.

use serde_json::Value;

use super::{format::Format, wire::Speaker};
use crate::{
    error::{Error, ErrorKind, Result},
    tool::{CallKind, Part},
};

pub(crate) fn few_shot_messages(parts: Vec<Part>, format: Format) -> Result<Vec<Value>> {
    if parts.is_empty() {
        return Ok(Vec::new());
    }
    let wire = format.wire().map_err(|_| {
        Error::new(ErrorKind::Format, "MCP has no earlier turns; switch `few_shot_as_turns` off")
    })?;
    let write = |part| match part {
        Part::UserMessage(text) => vec![wire.write_text(Speaker::User, &text)],
        Part::Answer(text) | Part::Commentary(text) => vec![wire.write_text(Speaker::Model, &text)],
        Part::Call(call, _) => vec![wire.write_call(&call)],
        Part::Unread(_) => Vec::new(),
        Part::Result(mut result) => {
            // Gemini's calls are written without an id, so their results name none.
            if format == Format::Gemini {
                result.id.clear();
            }
            wire.write_results(&[(result, CallKind::Function)])
        }
    };
    let mut messages = parts.into_iter().flat_map(write).collect();
    if let Some(key) = wire.joining_key() {
        join_neighbours(&mut messages, key);
    }
    Ok(messages)
}

/// Joins messages of one role that follow each other, such as a remark and the call after it.
fn join_neighbours(messages: &mut Vec<Value>, list_key: &str) {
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
}
