//! A recorded conversation in order, with each result joined to its call.

use std::collections::{HashMap, VecDeque};

use serde_json::Value;

use crate::{
    input::shorten,
    provider::read_any_message,
    tool::{CallResult, OwnedCall, Part},
    toolset::{Origin, Toolset},
    trace::StepKind,
};

pub(super) enum Entry {
    UserMessage(String),
    Answer(String),
    Announcement(String),
    Thought(StepKind, String),
    /// With its place in its response.
    Call(OwnedCall, usize, Option<CallResult>),
}

/// `lose` hears of each thing in the messages that is in no known form.
pub(super) fn entries(
    toolset: &Toolset,
    messages: &[Value],
    mut lose: impl FnMut(String),
) -> Result<Vec<Entry>, String> {
    let mut read = Vec::new();
    for (number, message) in (1..).zip(messages) {
        let parts =
            read_any_message(message).map_err(|problem| format!("message {number} {problem}"))?;
        read.push(Part::join_texts(parts, "\n"));
    }
    let mut all = read.concat();
    toolset.mark_own_words(&mut all, Origin::Unguarded);
    // Examples with nothing after them are what the user wants to see.
    let examples = Some(toolset.count_example_parts(&all)).filter(|&count| count < all.len());
    let mut timeline = Timeline { examples: examples.unwrap_or(0), ..Timeline::default() };
    let mut all = all.into_iter();
    for ((number, message), parts) in (1..).zip(messages).zip(read) {
        let parts = all.by_ref().take(parts.len()).collect();
        timeline
            .add(message, parts, toolset.kind_of_thought())
            .map_err(|problem| format!("message {number} {problem}"))?;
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
    calls_in_a_row: usize,
    /// How many parts of example turns are still to come.
    examples: usize,
    unread: Vec<String>,
}

impl Timeline {
    fn add(
        &mut self,
        message: &Value,
        parts: Vec<Part>,
        kind_of_thought: StepKind,
    ) -> Result<(), &'static str> {
        // The calls of one turn of the Responses API are items in a row, which have no role.
        if !message["role"].is_null() {
            (self.turn_start, self.calls_in_a_row) = (self.entries.len(), 0);
        }
        let examples = self.examples.min(parts.len());
        self.examples -= examples;
        for part in parts.into_iter().skip(examples) {
            match part {
                Part::UserMessage(text) => self.entries.push(Entry::UserMessage(text)),
                Part::Answer(text) | Part::Commentary(text) => {
                    self.entries.push(Entry::Answer(text))
                }
                Part::Thought(text) => self.entries.push(Entry::Thought(kind_of_thought, text)),
                Part::Opening(text) => self.entries.extend(
                    Part::telling_opening(&text)
                        .map(|text| Entry::Thought(StepKind::Think, text.into())),
                ),
                Part::Announcement(text) => self.entries.push(Entry::Announcement(text)),
                Part::Call(call, _) => self.start_call(call)?,
                Part::Result(result) => self.finish_call(result)?,
                Part::Nudge(_) | Part::Ending(_) | Part::NoReply => {}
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
        self.entries.push(Entry::Call(call, self.calls_in_a_row, None));
        self.calls_in_a_row += 1;
        Ok(())
    }

    fn finish_call(&mut self, result: CallResult) -> Result<(), &'static str> {
        let position = self.waiting.get_mut(&result.id).and_then(VecDeque::pop_front);
        let Some(Entry::Call(.., slot)) =
            position.and_then(|position| self.entries.get_mut(position))
        else {
            return Err("is the result of a call that was never made");
        };
        (*slot, self.calls_in_a_row) = (Some(result), 0);
        Ok(())
    }
}
