//! What messages hold, in no provider's form.

use super::OwnedCall;
use crate::input::is_blank;

/// One piece of a message. Providers read their messages into these, and write them from these.
#[derive(Clone, Debug)]
pub(crate) enum Part {
    UserMessage(String),
    /// What the model says to the user.
    Answer(String),
    /// The same, marked as said on the way to the answer.
    Commentary(String),
    Call(OwnedCall, CallKind),
    Result(CallResult),
    /// Something in no known form, by the name that it has there.
    Unread(String),
}

/// Who runs a call, and what they send back.
#[derive(Clone, Copy, Debug, PartialEq)]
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

#[derive(Clone, Debug)]
pub(crate) struct CallResult {
    pub id: String,
    /// Empty where the form names the tool in the call alone.
    pub name: String,
    pub content: String,
    pub is_error: bool,
}

impl Part {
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
