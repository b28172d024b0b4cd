//! Takes a conversation to another provider.

use std::{fmt, sync::OnceLock};

use super::{
    Conversation,
    carry::{Carried, carry},
    changeover::Changeover,
    entry::Entry,
    history::History,
    waiting::OpenTurn,
};
use crate::{
    error::{Error, ErrorKind, Result},
    provider::{Format, check_can_carry},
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
    /// is dropped, and so is a remark after which the model has not yet gone on. So are the cues, nudges
    /// and asked thoughts of earlier messages. A tool that the provider ran becomes an ordinary call with its result.
    ///
    /// It fails, naming the cause, on an attachment or a part of the provider's own, or if the
    /// `format` cannot express a tool.
    pub fn into_format(self, format: Format) -> Result<Self, IntoFormatError> {
        self.in_format(format).map_err(|error| IntoFormatError(Box::new((error, self))))
    }

    fn in_format(&self, format: Format) -> Result<Self> {
        let open = self.open_turn.as_ref().map(OpenTurn::entry);
        let all: Vec<_> = self.history.entries().iter().cloned().chain(open.clone()).collect();
        check_can_carry(self.format, format, &self.writer().plain(&all, 0))?;

        let over = if self.is_models_turn() { self.history.latest_message() } else { all.len() };
        let entries = self.history.without_own_words(over).into_iter().chain(open);
        let Carried { mut entries, system, open_calls } =
            carry(self.format, format, entries, self.opens_in_prompt);
        // Claude refuses a request that ends in the model's own words.
        let last =
            entries.pop_if(|last| self.policy.has_begun() && matches!(last, Entry::Model { .. }));
        let open_turn =
            self.open_turn.as_ref().zip(last).map(|(open, last)| open.carried(last, open_calls));

        let prompts: Vec<_> = [self.system.clone()]
            .into_iter()
            .chain(system)
            .filter(|text| !text.is_empty())
            .collect();
        let mut moved = Self {
            run: self.run.clone(),
            format,
            system: prompts.join("\n\n"),
            // What was known of the old model says nothing of the new.
            opens_in_prompt: None,
            answer: self.answer.clone(),
            frame: OnceLock::new(),
            history: History::new(format, entries),
            policy: self.policy.clone(),
            awaits_thought: false.into(),
            has_shown_text: Default::default(),
            changeover: Changeover::default(),
            open_turn,
            ..*self
        };
        let frame = moved.frame()?;
        let has_tools = frame.form.is_some()
            || !frame.tools.is_empty()
            || self.run.toolset().names().next().is_some();
        if !has_tools && format == Format::Bedrock && !moved.history.call_ids().is_empty() {
            let message =
                "the history holds calls, which Bedrock takes only from an agent that has tools";
            return Err(Error::new(ErrorKind::Format, message));
        }
        moved.run.with_thinking(|thinking| {
            (thinking.is_native, thinking.has_changed_over) = (false, false)
        });
        moved.renew_ending();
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
