//! Writes a conversation in a provider's form.

use serde_json::Value;

use super::{
    format::Format,
    wire::{Request, Speaker},
};
use crate::{
    error::{Error, ErrorKind, Result},
    input::depth_of,
    tool::{CallKind, CallResult, OwnedCall},
};

/// serde_json reads 128 levels, and a saved conversation adds a few.
pub(super) const MAX_MESSAGE_DEPTH: usize = 100;

impl Format {
    pub(crate) fn check_has_messages(self) -> Result<()> {
        self.wire().map(drop)
    }

    pub(crate) fn write_request(self, request: Request<'_>) -> Result<Value> {
        Ok(self.wire()?.write_request(request))
    }

    pub(crate) fn is_chat_completions(self) -> bool {
        matches!(
            self,
            Self::OpenAiChat | Self::OpenAiChatStrict | Self::DeepSeek | Self::GeminiChat
        )
    }

    /// Whether a request can carry the schema of its reply. DeepSeek can only be asked for JSON.
    pub(crate) fn takes_reply_schema(self) -> bool {
        self != Self::DeepSeek
    }

    /// Whether the two differ at most in how they write tools.
    pub(super) fn has_messages_of(self, other: Self) -> bool {
        self.name().trim_end_matches("-strict") == other.name().trim_end_matches("-strict")
    }

    /// Claude binds its signed thinking to the list of tools, and refuses a changed one.
    pub(crate) fn may_change_tools(self) -> bool {
        !matches!(self, Self::Anthropic | Self::AnthropicStrict | Self::Bedrock)
    }

    /// Fails unless a history could hold the message that stands at `number`, and still be saved.
    pub(crate) fn check_message(self, number: usize, message: &Value) -> Result<()> {
        let problem = if depth_of(message) > MAX_MESSAGE_DEPTH {
            format!("nests deeper than {MAX_MESSAGE_DEPTH} levels")
        } else if !self.wire()?.takes(message) {
            format!("is not in the format {self}")
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::Format, format!("message {number} {problem}")))
    }

    pub(crate) fn write_text(self, speaker: Speaker, text: &str) -> Option<Value> {
        Some(self.wire().ok()?.write_text(speaker, text))
    }

    pub(crate) fn write_calls(self, text: &str, calls: &[OwnedCall]) -> Vec<Value> {
        self.wire().map(|wire| wire.write_calls(text, calls)).unwrap_or_default()
    }

    /// For calls that this provider's model has not written so.
    pub(crate) fn excuse_signatures(self, messages: &mut [Value]) {
        if let Ok(wire) = self.wire() {
            messages.iter_mut().for_each(|message| wire.excuse_signature(message));
        }
    }

    pub(crate) fn write_results(self, results: &[(CallResult, CallKind)]) -> Vec<Value> {
        self.wire().map(|wire| wire.write_results(results)).unwrap_or_default()
    }

    /// Where the roles must take turns, a message joins the one before it if that has its role.
    pub(crate) fn append(self, messages: &mut Vec<Value>, more: impl IntoIterator<Item = Value>) {
        let key = self.wire().ok().and_then(|wire| wire.joining_key());
        for mut next in more {
            if let Some(key) = key
                && let Some(last) = messages.last_mut().filter(|last| last["role"] == next["role"])
                && let (Some(Value::Array(kept)), Some(Value::Array(added))) =
                    (last.get_mut(key), next.get_mut(key))
            {
                kept.append(added);
            } else {
                messages.push(next);
            }
        }
    }
}
