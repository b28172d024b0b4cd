//! What messages hold, in no provider's form.

use serde::{Deserialize, Serialize};

use super::{Nudge, OwnedCall, wording};
use crate::input::is_blank;

/// One piece of a message. Providers read their messages into these, and write them from these.
#[derive(Clone, Debug)]
pub(crate) enum Part {
    UserMessage(String),
    /// What the model says to the user.
    Answer(String),
    /// The same, marked as said on the way to the answer.
    Commentary(String),
    /// What it says when the host asks for a thought.
    Thought(String),
    /// What it writes before a guided step: the facts that it lacks, or what is left to do.
    Opening(String),
    /// An answer that was turned down, as it came in place of an action.
    Announcement(String),
    /// What we say in the user's place.
    Nudge(Nudge),
    /// What we add to the result before it.
    Ending(String),
    /// What stands in the model's place where it has said nothing.
    NoReply,
    Call(OwnedCall, CallKind),
    Result(CallResult),
    /// Something in no known form, by the name that it has there.
    Unread(String),
}

/// Who runs a call, and what they send back.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CallKind {
    /// The host runs it, and answers with text.
    Function,
    /// The same with free text for arguments, which is read as `{"input": …}`.
    FreeText,
    /// The host runs it, and answers in a form of that tool's own, as for a shell.
    BuiltIn,
    /// The provider runs it.
    Hosted,
}

/// It is part of a saved conversation, so its fields keep their names.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CallResult {
    pub id: String,
    /// Empty where the form names the tool in the call alone.
    pub name: String,
    pub content: String,
    pub is_error: bool,
}

impl CallResult {
    /// Reads a result in a format that has no mark for a failure, so that our words serve as one.
    pub fn marked_by_words(self) -> Self {
        Self { is_error: self.is_error || wording::is_failure(&self.content), ..self }
    }

    /// The content for such a format.
    pub fn marked_content(&self) -> String {
        let needs_mark = self.is_error && !wording::is_failure(&self.content);
        [if needs_mark { wording::FAILED } else { "" }, &self.content].concat()
    }
}

impl Part {
    /// The opening of a guided step, unless it only says that nothing is missing or left.
    pub fn telling_opening(text: &str) -> Option<&str> {
        let word = text.trim_matches(|letter: char| !letter.is_alphanumeric()).to_lowercase();
        (!["", "none", "nothing", "n/a", "null"].contains(&word.as_str())).then_some(text)
    }

    /// Joins texts of the model's that follow each other, and drops texts that are blank.
    pub fn join_texts(mut parts: Vec<Self>, separator: &str) -> Vec<Self> {
        parts.dedup_by(|next, kept| match (next, kept) {
            (Self::Answer(next), Self::Answer(kept))
            | (Self::Commentary(next), Self::Commentary(kept)) => {
                kept.extend([separator, next]);
                true
            }
            _ => false,
        });
        parts.retain(|part| match part {
            Self::UserMessage(text) | Self::Answer(text) | Self::Commentary(text) => {
                !is_blank(text)
            }
            _ => true,
        });
        parts
    }
}

/// The id of a call in an example: nine letters and digits, which is the strictest rule among
/// providers (Mistral's).
pub(crate) fn example_id(position: usize) -> String {
    format!("shot{position:05}")
}

pub(crate) fn is_example_id(id: &str) -> bool {
    id.strip_prefix("shot")
        .and_then(|digits| digits.parse().ok())
        .is_some_and(|position| id == example_id(position))
}
