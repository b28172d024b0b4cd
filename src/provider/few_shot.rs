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
        Part::Call(call, _) => wire.write_calls("", &[call]),
        Part::Result(mut result) => {
            // Gemini's calls are written without an id, so their results name none.
            if format == Format::Gemini {
                result.id.clear();
            }
            wire.write_results(&[(result, CallKind::Function)])
        }
        _ => Vec::new(),
    };
    let mut messages = Vec::new();
    format.append(&mut messages, parts.into_iter().flat_map(write));
    Ok(messages)
}
