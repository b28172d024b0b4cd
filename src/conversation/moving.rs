//! Takes a conversation to another provider.

use std::{fmt, sync::OnceLock};

use super::Conversation;
use crate::{
    error::{Error, ErrorKind, Result},
    provider::{Carried, Format, carry},
    tool::Part,
    toolset::Origin,
};

/// Why [`Conversation::into_format`] failed. It holds the conversation as it was, and `?` makes it an [`Error`].
#[derive(Debug)]
pub struct IntoFormatError(Box<(Error, Conversation)>);

impl IntoFormatError {
    /// The conversation, unchanged.
    pub fn into_conversation(self) -> Conversation {
        self.0.1
    }
}

impl Conversation {
    /// Carries the texts, calls and results over to another provider's `format`, at any point.
    ///
    /// Calls get new ids, and a waiting one keeps its [own](crate::WaitingCall::id). Native thinking
    /// is dropped, and so is a remark after which the model has not yet gone on. A tool that the
    /// provider ran becomes an ordinary call with its result.
    ///
    /// It fails, naming the cause, on an attachment or a part of the provider's own, or if the
    /// `format` cannot express a tool.
    pub fn into_format(self, format: Format) -> Result<Self, IntoFormatError> {
        self.in_format(format).map_err(|error| IntoFormatError(Box::new((error, self))))
    }

    fn in_format(&self, format: Format) -> Result<Self> {
        let open = self.open_turn.iter().flat_map(|open| &open.messages);
        let all: Vec<_> = self.messages.iter().chain(open).cloned().collect();
        let Carried { messages, system, open_messages, open_calls } =
            carry(self.format, format, &all, self.opens_in_prompt)?;
        let prompts: Vec<_> = [&self.system]
            .into_iter()
            .chain(&system)
            .filter(|text| !text.is_empty())
            .cloned()
            .collect();
        let mut moved = Self {
            run: self.run.clone(),
            format,
            system: prompts.join("\n\n"),
            // What was known of the old model says nothing of the new.
            opens_in_prompt: None,
            answer: self.answer.clone(),
            frame: OnceLock::new(),
            messages,
            policy: self.policy.clone(),
            open_turn: self.open_turn.as_ref().map(|open| open.carried(open_messages, open_calls)),
            ..*self
        };
        moved.policy.set_thinks_natively(false);
        // Claude refuses a request that ends in the model's own words.
        let is_mid_reply = moved.policy.has_begun() && moved.open_turn.is_none();
        if is_mid_reply && matches!(moved.last_part(), Some(Part::Answer(_))) {
            moved.messages.pop();
        }
        let has_results = || {
            moved
                .read_parts(&moved.messages, Origin::Unguarded)
                .concat()
                .iter()
                .any(|part| matches!(part, Part::Result(_)))
        };
        moved.frame()?;
        let has_tools = self.run.toolset().names().next().is_some()
            || self.answer.0.is_some()
            || self.run.toolset().guide().is_some();
        if !has_tools && format == Format::Bedrock && has_results() {
            let message =
                "the history holds calls, which Bedrock takes only from an agent that has tools";
            return Err(Error::new(ErrorKind::Format, message));
        }
        Ok(moved)
    }
}

impl fmt::Display for IntoFormatError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.0.fmt(f)
    }
}

impl std::error::Error for IntoFormatError {}

impl From<IntoFormatError> for Error {
    fn from(error: IntoFormatError) -> Self {
        error.0.0
    }
}
