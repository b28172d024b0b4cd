//! Records what happened elsewhere.

use std::collections::{HashMap, VecDeque};

use futures_util::FutureExt;
use serde_json::Value;

use super::{Run, moves::Fault};
use crate::{
    error::Result,
    provider::Format,
    tool::{CallResult, OwnedCall, Part, Reply},
    trace::{StepKind, lock},
};

/// The calls whose result is still to come, by id. One id can stand for several.
#[derive(Default)]
pub(super) struct OpenCalls {
    by_id: HashMap<String, VecDeque<(OwnedCall, usize)>>,
    /// The calls since the last result or message of the user's, which came in one response.
    in_a_row: usize,
}

impl OpenCalls {
    /// Returns the call's place in its response.
    fn add(&mut self, call: OwnedCall) -> usize {
        self.by_id.entry(call.id.clone()).or_default().push_back((call, self.in_a_row));
        self.in_a_row += 1;
        self.in_a_row - 1
    }

    fn take(&mut self, id: &str) -> Option<(OwnedCall, usize)> {
        self.in_a_row = 0;
        let (id, mut calls) = self.by_id.remove_entry(id)?;
        let first = calls.pop_front();
        if !calls.is_empty() {
            self.by_id.insert(id, calls);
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
    /// Example turns are passed over.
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
        Ok(self.record_parts(self.toolset().read_history(format, messages)?))
    }

    pub(crate) fn record_parts(&self, parts: Vec<Part>) -> Vec<Reply> {
        parts.into_iter().filter_map(|part| self.record_part(part)).collect()
    }

    pub(super) fn record_part(&self, part: Part) -> Option<Reply> {
        match part {
            Part::UserMessage(text) => {
                lock(&self.0.open_calls).in_a_row = 0;
                self.record_user_message(text);
            }
            Part::Answer(text) | Part::Commentary(text) => self.record_answer(text),
            Part::Thought(text) => self.record_asked_thought(&text),
            Part::Opening(text) => {
                self.record_asked(StepKind::Think, Part::telling_opening(&text)?)
            }
            Part::Announcement(text) => drop(self.refuse(&Fault::Announcement(text))),
            Part::Call(call, _) => {
                let position = lock(&self.0.open_calls).add(call.clone());
                if self.0.journal.toolset.is_reasoning(&call.name) {
                    // Reasoning tools never wait, so one poll finishes them.
                    self.call_one(call.as_call().at(position)).now_or_never();
                }
            }
            Part::Result(result) => return self.record_result(&result),
            Part::Nudge(_) | Part::Ending(_) | Part::NoReply | Part::Unread(_) => {}
        }
        None
    }

    fn record_result(&self, result: &CallResult) -> Option<Reply> {
        let (call, position) = lock(&self.0.open_calls).take(&result.id).unwrap_or_else(|| {
            let name = if result.name.is_empty() { "unknown" } else { &result.name }.into();
            (OwnedCall { id: result.id.clone(), name, arguments: String::new() }, 0)
        });
        let call = call.as_call().at(position);
        (!self.0.journal.toolset.is_reasoning(call.name))
            .then(|| self.finish_tool_call(call, Reply::from_result(result), None))
    }
}
