//! Finds the provider for a format, a message or a response.

use serde_json::Value;

use super::{
    anthropic::Anthropic,
    bedrock::Bedrock,
    chat::Chat,
    fields::{kind, unread},
    format::Format,
    gemini::Gemini,
    responses::Responses,
    wire::{Ending, Wire},
};
use crate::{
    error::{Error, ErrorKind, Result},
    tool::Part,
    trace::Usage,
};

/// Chat Completions comes last, as a message of plain text looks the same in most forms.
const WIRES: [(Format, &dyn Wire); 5] = [
    (Format::Gemini, &Gemini),
    (Format::Anthropic, &Anthropic),
    (Format::Bedrock, &Bedrock),
    (Format::OpenAiResponses, &Responses),
    (Format::OpenAiChat, &Chat::Plain),
];

/// Keys of a message that are read, or that hold nothing of the conversation.
const MESSAGE_KEYS: &[&str] = &[
    "content",
    "tool_calls",
    "function_call",
    "annotations",
    "metadata",
    "provider_specific_fields",
    "usage",
];

impl Format {
    pub(super) fn wire(self) -> Result<&'static dyn Wire> {
        Ok(match self {
            Self::OpenAiChat | Self::OpenAiChatStrict => &Chat::Plain,
            Self::DeepSeek => &Chat::DeepSeek,
            Self::GeminiChat => &Chat::Gemini,
            Self::OpenAiResponses | Self::OpenAiResponsesStrict => &Responses,
            Self::Anthropic | Self::AnthropicStrict => &Anthropic,
            Self::Gemini => &Gemini,
            Self::Bedrock => &Bedrock,
            Self::Mcp => return Err(Error::new(ErrorKind::Format, "MCP has no messages")),
        })
    }

    /// The parts of `messages` that are known to be in this form.
    pub(crate) fn parts_of(self, messages: &[Value]) -> Vec<Part> {
        let parts =
            |message| Part::join_texts(read_message(self, 0, message).unwrap_or_default(), "");
        messages.iter().flat_map(parts).collect()
    }

    pub(super) fn of_response(response: &Value) -> Option<Self> {
        let found = WIRES.iter().find(|(_, wire)| wire.read_response(response).is_some());
        found.map(|(format, _)| *format)
    }
}

/// The parts of the message that stands at `number` in its conversation.
pub(crate) fn read_message(format: Format, number: usize, message: &Value) -> Result<Vec<Part>> {
    let read = format.wire()?.read_message(message);
    let mut parts = read
        .map_err(|problem| Error::new(ErrorKind::Format, format!("message {number} {problem}")))?;
    parts.retain(|part| !matches!(part, Part::Unread(_)));
    Ok(parts)
}

pub(crate) fn read_usage(format: Format, response: &Value) -> Option<Usage> {
    format.wire().ok()?.read_usage(response)
}

/// The tokens of a response in any provider's form.
#[cfg(feature = "rig044")]
pub(crate) fn usage_in(response: &Value) -> Option<Usage> {
    read_usage(Format::of_response(response)?, response)
}

/// The parts of a message in any provider's form.
pub(crate) fn read_any_message(message: &Value) -> Result<Vec<Part>, &'static str> {
    let has_foreign_parts = message["content"].is_null() && !message["parts"].is_null();
    match WIRES.iter().find(|(_, wire)| wire.recognizes(message)) {
        Some((format, wire)) if !has_foreign_parts || *format == Format::Gemini => {
            let mut parts = wire.read_message(message)?;
            parts.extend(unread_keys(*format, message));
            Ok(parts)
        }
        _ => Err("is in no provider's form"),
    }
}

/// Frameworks keep calls under keys of their own, such as `toolInvocations`.
fn unread_keys(format: Format, message: &Value) -> impl Iterator<Item = Part> {
    let is_read =
        move |key: &str| MESSAGE_KEYS.contains(&key) || key == "parts" && format == Format::Gemini;
    let has_contents = |value: &Value| {
        value.as_array().is_some_and(|items| !items.is_empty())
            || value.as_object().is_some_and(|fields| !fields.is_empty())
    };
    let fields = message.as_object().filter(|_| format != Format::OpenAiResponses);
    let others = fields
        .into_iter()
        .flatten()
        .filter(move |(key, value)| !is_read(key) && has_contents(value));
    others.filter_map(|(key, _)| unread(key))
}

/// Whether `value` is one message in some provider's form, and not something that holds messages.
pub(crate) fn is_message(value: &Value) -> bool {
    let is_item = ["_call", "_output", "reasoning"].iter().any(|end| kind(value).ends_with(end));
    value["role"].is_string() || value["parts"].is_array() || is_item
}

/// The model's messages, if this is a whole response in any provider's form.
pub(crate) fn messages_in_response(response: &Value) -> Option<Vec<Value>> {
    let (messages, ending) = WIRES.iter().find_map(|(_, wire)| wire.read_response(response))?;
    // Half a reply must not pass for an answer.
    (!matches!(ending, Ending::Truncated(_) | Ending::Failed(_))).then_some(messages)
}
