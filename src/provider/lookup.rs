//! Finds the provider for a format, a message or a response.

use serde_json::Value;

use super::{
    anthropic::Anthropic, bedrock::Bedrock, chat::Chat, format::Format, gemini::Gemini,
    responses::Responses, wire::Wire,
};
use crate::{
    error::{Error, ErrorKind, Result},
    tool::Part,
};

/// Chat Completions comes last, as a message of plain text looks the same in most forms.
const WIRES: [(Format, &dyn Wire); 5] = [
    (Format::Gemini, &Gemini),
    (Format::Anthropic, &Anthropic),
    (Format::Bedrock, &Bedrock),
    (Format::OpenAiResponses, &Responses),
    (Format::OpenAiChat, &Chat),
];

impl Format {
    pub(super) fn wire(self) -> Result<&'static dyn Wire> {
        Ok(match self {
            Self::OpenAiChat | Self::OpenAiChatStrict => &Chat,
            Self::OpenAiResponses | Self::OpenAiResponsesStrict => &Responses,
            Self::Anthropic | Self::AnthropicStrict => &Anthropic,
            Self::Gemini => &Gemini,
            Self::Bedrock => &Bedrock,
            Self::Mcp => return Err(Error::new(ErrorKind::Format, "MCP has no messages")),
        })
    }

    pub(super) fn of_response(response: &Value) -> Option<Self> {
        let found = WIRES.iter().find(|(_, wire)| wire.read_response(response).is_some());
        found.map(|(format, _)| *format)
    }
}

/// The parts of the message that stands at `number` in its conversation.
pub(crate) fn read_message(format: Format, number: usize, message: &Value) -> Result<Vec<Part>> {
    let parts = format.wire()?.read_message(message);
    parts.map_err(|problem| Error::new(ErrorKind::Format, format!("message {number} {problem}")))
}

/// The parts of a message in any provider's form.
pub(crate) fn read_any_message(message: &Value) -> Result<Vec<Part>, &'static str> {
    let has_foreign_parts = message["content"].is_null() && !message["parts"].is_null();
    match WIRES.iter().find(|(_, wire)| wire.recognizes(message)) {
        Some((format, wire)) if !has_foreign_parts || *format == Format::Gemini => {
            wire.read_message(message)
        }
        _ => Err("is in no provider's form"),
    }
}
