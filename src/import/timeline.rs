//! A recorded conversation in order, with each result joined to its call.

use std::collections::{HashMap, VecDeque};

use serde_json::Value;

use crate::{
    input::shorten,
    provider::read_any_message,
    tool::{CallResult, OwnedCall, Part},
};

pub(super) enum Entry {
    UserMessage(String),
    Answer(String),
    Call(OwnedCall, Option<CallResult>),
}

/// `lose` hears of each thing in the messages that is in no known form.
pub(super) fn entries(
    messages: &[Value],
    mut lose: impl FnMut(String),
) -> Result<Vec<Entry>, String> {
    let mut timeline = Timeline::default();
    for (number, message) in (1..).zip(messages) {
        timeline.add(message).map_err(|problem| format!("message {number} {problem}"))?;
    }
    for kind in timeline.unread {
        lose(format!(
            "parts of messages left out, as `{}` is no known form",
            shorten(&kind, 80).escape_debug()
        ));
    }
    Ok(timeline.entries)
}

#[derive(Default)]
struct Timeline {
    entries: Vec<Entry>,
    /// The positions of the calls that wait for a result. One id can stand for several.
    waiting: HashMap<String, VecDeque<usize>>,
    turn_start: usize,
    unread: Vec<String>,
}

impl Timeline {
    fn add(&mut self, message: &Value) -> Result<(), &'static str> {
        // The calls of one turn of the Responses API are items in a row, which have no role.
        if !message["role"].is_null() {
            self.turn_start = self.entries.len();
        }
        for part in Part::join_texts(read_any_message(message)?, "\n") {
            match part {
                Part::UserMessage(text) => self.entries.push(Entry::UserMessage(text)),
                Part::Answer(text) | Part::Commentary(text) => {
                    self.entries.push(Entry::Answer(text))
                }
                Part::Call(call, _) => self.start_call(call)?,
                Part::Result(result) => self.finish_call(result)?,
                Part::Unread(kind) => self.unread.push(kind),
            }
        }
        Ok(())
    }

    fn start_call(&mut self, call: OwnedCall) -> Result<(), &'static str> {
        if call.name.is_empty() {
            return Err("has a tool call without a name");
        }
        let waiting = self.waiting.entry(call.id.clone()).or_default();
        // A call of an earlier turn that went unanswered must not take this one's result.
        if waiting.back().is_some_and(|&position| position < self.turn_start) {
            waiting.clear();
        }
        waiting.push_back(self.entries.len());
        self.entries.push(Entry::Call(call, None));
        Ok(())
    }

    fn finish_call(&mut self, result: CallResult) -> Result<(), &'static str> {
        let position = self.waiting.get_mut(&result.id).and_then(VecDeque::pop_front);
        let Some(Entry::Call(_, slot)) =
            position.and_then(|position| self.entries.get_mut(position))
        else {
            return Err("is the result of a call that was never made");
        };
        *slot = Some(result);
        Ok(())
    }
}
