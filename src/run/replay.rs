//! Records what happened elsewhere.

use std::collections::{HashMap, VecDeque};

use futures_util::FutureExt;
use serde_json::Value;

use super::{Run, calls::NOT_RUN};
use crate::{
    error::Result,
    provider::{Format, read_message},
    tool::{CallResult, OwnedCall, Part, Reply},
    trace::{Reason, lock},
};

/// The calls whose result is still to come, by id. One id can stand for several.
#[derive(Default)]
pub(super) struct OpenCalls(HashMap<String, VecDeque<OwnedCall>>);

impl OpenCalls {
    fn take(&mut self, id: &str) -> Option<OwnedCall> {
        let (id, mut calls) = self.0.remove_entry(id)?;
        let first = calls.pop_front();
        if !calls.is_empty() {
            self.0.insert(id, calls);
        }
        first
    }
}

impl Run {
    /// Records the messages of a conversation so far, so that the guards know of them.
    ///
    /// It is for a server that keeps nothing, and gets the whole conversation with each request.
    /// Reasoning calls become steps, and no tool of yours runs. Any other call is recorded when
    /// its result comes, also in a later replay. Sinks see all of it, so add them afterwards.
    ///
    /// It returns each of those results as the guards leave it, which can add a reminder or a signal.
    /// It fails, having recorded nothing, if a message is not in the `format`.
    ///
    /// ```
    /// use reasoning_toolkit::{Format, Toolset};
    /// use serde_json::json;
    ///
    /// let run = Toolset::builder().build()?.start_run();
    /// run.replay(Format::OpenAiChat, &[json!({ "role": "user", "content": "Hello" })])?;
    /// assert_eq!(run.events().len(), 1);
    /// # Ok::<(), reasoning_toolkit::Error>(())
    /// ```
    pub fn replay(&self, format: Format, messages: &[Value]) -> Result<Vec<Reply>> {
        let mut parts = Vec::new();
        for (number, message) in (1..).zip(messages) {
            parts.extend(Part::join_texts(read_message(format, number, message)?, "\n"));
        }
        Ok(parts.into_iter().filter_map(|part| self.record_part(part)).collect())
    }

    pub(super) fn record_part(&self, part: Part) -> Option<Reply> {
        match part {
            Part::UserMessage(text) => self.record_user_message(text),
            Part::Answer(text) | Part::Commentary(text) => self.record_answer(text),
            Part::Call(call, _) => {
                if self.0.journal.toolset.is_reasoning(&call.name) {
                    // Reasoning tools never wait, so one poll finishes them.
                    self.call_one(call.as_call()).now_or_never();
                }
                lock(&self.0.open_calls).0.entry(call.id.clone()).or_default().push_back(call);
            }
            Part::Result(result) => return self.record_result(&result),
            Part::Unread(_) => {}
        }
        None
    }

    fn record_result(&self, result: &CallResult) -> Option<Reply> {
        let call = lock(&self.0.open_calls).take(&result.id).unwrap_or_else(|| OwnedCall {
            id: result.id.clone(),
            name: if result.name.is_empty() { "unknown" } else { &result.name }.into(),
            arguments: String::new(),
        });
        let call = call.as_call();
        if self.0.journal.toolset.is_reasoning(call.name) {
            return None;
        }
        let mut reply = Reply::from_result(result);
        if result.is_error && result.content.starts_with(NOT_RUN) {
            reply = Reply::refusal(Reason::Checkpoint, result.content.lines().next()?);
        }
        Some(self.finish_tool_call(call, reply, None))
    }
}
