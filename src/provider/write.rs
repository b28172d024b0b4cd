//! Writes a conversation in a provider's form.

use serde_json::Value;

use super::{
    format::Format,
    wire::{Request, Speaker},
};
use crate::{
    error::Result,
    tool::{CallKind, CallResult},
};

impl Format {
    pub(crate) fn check_has_messages(self) -> Result<()> {
        self.wire().map(drop)
    }

    pub(crate) fn write_request(self, request: Request<'_>) -> Result<Value> {
        // A choice among no tools is refused.
        let forbids_calls = request.forbids_calls && !request.tools.is_empty();
        Ok(self.wire()?.write_request(Request { forbids_calls, ..request }))
    }

    pub(crate) fn write_text(self, speaker: Speaker, text: &str) -> Option<Value> {
        Some(self.wire().ok()?.write_text(speaker, text))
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
