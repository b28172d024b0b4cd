//! Who said what. These types are part of a saved conversation, so they keep their names.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    provider::{Format, edit_results},
    tool::{CallKind, CallResult, Ending, Nudge, Part},
};

/// Each `raw` is the provider's own JSON, so that signatures and attachments survive.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Entry {
    /// A system message that the host has added among the others.
    System(Value),
    User(UserMessage),
    Model {
        part: ModelPart,
        raw: Vec<Value>,
    },
    Results(Results),
    Host(Nudge),
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct UserMessage {
    pub text: String,
    /// Set if the host's message holds more than we would write.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub raw: Option<Value>,
    /// Set if the host's history has it straight after a result, where it must then stay.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub follows_results: bool,
}

/// What a message of the model's is. Any of them but an answer can hold calls.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ModelPart {
    /// Its text is a remark.
    #[default]
    Calls,
    /// A guided step that calls a tool. Its text is what the step opened with.
    Step,
    Thought,
    Answer,
    /// A reply that was turned down, and that the user never saw.
    Refused,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Results {
    pub results: Vec<(CallResult, CallKind)>,
    /// Set if the host's messages hold more than we would write.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub raw: Option<Vec<Value>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ending: Option<Ending>,
}

impl Entry {
    /// What is left once its turn is over and our words are dead weight.
    pub fn without_own_words(self, format: Format) -> Option<Self> {
        match self {
            Self::Host(_) | Self::Model { part: ModelPart::Refused, .. } => None,
            Self::Model { part: ModelPart::Thought, raw } => {
                let calls = format.parts_of(&raw).into_iter().filter_map(|part| match part {
                    Part::Call(call, kind) => Some((call, kind)),
                    _ => None,
                });
                let (calls, kinds): (Vec<_>, Vec<_>) = calls.unzip();
                let raw = match &calls[..] {
                    [] => return None,
                    calls if kinds.iter().all(|kind| *kind == CallKind::Function) => {
                        format.write_calls("", calls)
                    }
                    // We could not write these calls again.
                    _ => raw,
                };
                Some(Self::Model { part: ModelPart::Calls, raw })
            }
            Self::Results(results) => Some(Self::Results(Results { ending: None, ..results })),
            other => Some(other),
        }
    }

    /// Whether the model must seem to have replied between `earlier` and this. Mistral and Gemini
    /// refuse a user's text straight after a result, and some forms would join it to words of ours.
    pub fn needs_reply_after(&self, earlier: &Self) -> bool {
        match self {
            Self::Host(_) => !matches!(earlier, Self::Model { .. }),
            Self::User(user) => {
                !user.follows_results && matches!(earlier, Self::Results(_) | Self::Host(_))
            }
            _ => false,
        }
    }
}

impl Results {
    /// `edit` gives a text's replacement, if it needs one. This says whether any did.
    pub fn edit(&mut self, format: Format, edit: impl Fn(&str) -> Option<String>) -> bool {
        let mut has_changed = self.raw.as_mut().is_some_and(|raw| edit_results(format, raw, &edit));
        for (result, _) in &mut self.results {
            if let Some(content) = edit(&result.content) {
                (result.content, has_changed) = (content, true);
            }
        }
        has_changed
    }
}
