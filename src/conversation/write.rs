//! Writes entries as a provider's messages. Only now do our cues and nudges get their words.

use std::mem::take;

use serde_json::Value;

use super::{
    dead_ends::leading_dead_end,
    entry::{Entry, ModelPart, Results, UserMessage},
};
use crate::{
    input::is_blank,
    provider::{Format, Speaker, edit_texts, extend_last_result, split_thinking},
    tool::{Part, wording::NO_REPLY},
    toolset::{AnswerForm, Toolset, users_line},
};

pub(super) struct Writer<'a> {
    pub toolset: &'a Toolset,
    pub format: Format,
}

impl Writer<'_> {
    /// The entries from `start` on, with calls as calls.
    pub fn plain(&self, entries: &[Entry], start: usize) -> Vec<Value> {
        let mut messages = Vec::new();
        for (place, entry) in entries.iter().enumerate().skip(start) {
            let earlier = &entries[..place];
            if lacks_reply(earlier, entry) {
                self.format.append(&mut messages, self.format.write_text(Speaker::Model, NO_REPLY));
            }
            let written = match entry {
                Entry::System(raw) | Entry::User(UserMessage { raw: Some(raw), .. }) => {
                    vec![raw.clone()]
                }
                // Several providers refuse a blank text.
                Entry::User(user) if is_blank(&user.text) => self.users("(empty message)"),
                Entry::User(user) => self.users(&user.text),
                Entry::Model { raw, .. } => raw.clone(),
                Entry::Results(results) => {
                    let raw = results.raw.clone();
                    let mut raw =
                        raw.unwrap_or_else(|| self.format.write_results(&results.results));
                    if let Some(ending) = self.ending(results, earlier) {
                        extend_last_result(self.format, &mut raw, &ending);
                    }
                    raw
                }
                Entry::Host(nudge) => self.users(&nudge.words()),
            };
            self.format.append(&mut messages, written);
        }
        messages
    }

    /// The entries as a guided model reads them, with each call as the step that stands for it.
    pub fn guided(
        &self,
        entries: &[Entry],
        answer: &AnswerForm,
        opens_in_prompt: Option<bool>,
    ) -> Vec<Value> {
        let (mut messages, mut parts) = (Vec::new(), Vec::new());
        let in_form = |parts| {
            self.toolset.in_form(parts, answer).into_iter().filter_map(|part| match part {
                Part::Answer(text) => self.format.write_text(Speaker::Model, &text),
                Part::UserMessage(text) => self.format.write_text(Speaker::User, &text),
                _ => None,
            })
        };
        let mut hidden_until = 0;
        for (place, entry) in entries.iter().enumerate() {
            let (earlier, rest) = entries.split_at(place);
            let dead_end = leading_dead_end(rest, self.format, self.toolset.actions());
            hidden_until = hidden_until.max(place + dead_end);
            if place < hidden_until {
                continue;
            }
            parts.extend(lacks_reply(earlier, entry).then_some(Part::NoReply));
            match entry {
                Entry::System(raw) => {
                    messages.extend(in_form(take(&mut parts)).chain([raw.clone()]))
                }
                Entry::User(UserMessage { raw: Some(raw), .. }) => {
                    messages.extend(
                        in_form(take(&mut parts)).chain([edit_texts(raw.clone(), users_line)]),
                    );
                }
                Entry::User(user) => parts.push(Part::UserMessage(user.text.clone())),
                Entry::Model { part, raw } => {
                    parts.extend(self.models_parts(*part, raw, opens_in_prompt))
                }
                Entry::Results(results) => {
                    parts.extend(
                        results.results.iter().map(|(result, _)| Part::Result(result.clone())),
                    );
                    parts.extend(self.ending(results, earlier).map(Part::Ending));
                }
                Entry::Host(nudge) => parts.push(Part::Nudge(nudge.clone())),
            }
        }
        messages.extend(in_form(parts));
        messages
    }

    fn models_parts(
        &self,
        is: ModelPart,
        raw: &[Value],
        opens_in_prompt: Option<bool>,
    ) -> Vec<Part> {
        let marked = self.format.parts_of(raw).into_iter().filter_map(|part| {
            // Shown a step that it cannot take, a model is forced onto one that it can.
            if matches!(&part, Part::Call(call, _) if self.toolset.has_replaced(&call.name)) {
                return None;
            }
            let (Part::Answer(text) | Part::Commentary(text)) = &part else { return Some(part) };
            let text = split_thinking(text, opens_in_prompt).rest.to_owned();
            match is {
                // A step has no place for a remark.
                ModelPart::Calls => None,
                ModelPart::Step => Some(Part::Opening(text)),
                ModelPart::Thought => Some(Part::Thought(text)),
                ModelPart::Answer | ModelPart::Refused => Some(Part::Answer(text)),
            }
        });
        marked.collect()
    }

    fn users(&self, text: &str) -> Vec<Value> {
        Vec::from_iter(self.format.write_text(Speaker::User, text))
    }

    fn ending(&self, results: &Results, earlier: &[Entry]) -> Option<String> {
        self.toolset.write_ending(results.ending.as_ref()?, &unanswered_in(earlier))
    }
}

fn lacks_reply(earlier: &[Entry], entry: &Entry) -> bool {
    earlier.last().is_some_and(|last| entry.needs_reply_after(last))
}

/// All that the user has said since the model last answered.
fn unanswered_in(entries: &[Entry]) -> String {
    let is_answer = |entry: &Entry| matches!(entry, Entry::Model { part: ModelPart::Answer, .. });
    let since = entries.rsplit(is_answer).next().unwrap_or_default();
    let texts = since.iter().filter_map(|entry| match entry {
        Entry::User(user) => Some(user.text.as_str()),
        _ => None,
    });
    texts.collect::<Vec<_>>().join("\n")
}
