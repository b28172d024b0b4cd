//! Sorts plain messages into entries: those that the host adds, and those of a save of version 1.

use serde_json::Value;

use super::entry::{Entry, ModelPart, Results, UserMessage};
use crate::{
    provider::{Format, Speaker, split_off_results},
    tool::{CallKind, CallResult, Nudge, OwnedCall, Part},
    toolset::{Origin, Toolset},
};

struct Sorter {
    format: Format,
    entries: Vec<Entry>,
    /// The calls that wait for the host's result.
    open: Vec<(OwnedCall, CallKind)>,
    /// Whether the last message stood in for a reply of the model's. The writer puts that back.
    is_after_stand_in: bool,
}

pub(super) fn into_entries(
    toolset: &Toolset,
    format: Format,
    messages: &[Value],
    origin: Origin,
) -> Vec<Entry> {
    let messages: Vec<_> =
        messages.iter().flat_map(|message| split_off_results(format, message)).collect();
    let read: Vec<_> =
        messages.iter().map(|message| format.parts_of(std::slice::from_ref(message))).collect();
    let mut marked = read.concat();
    toolset.mark_own_words(&mut marked, origin);

    let (entries, open) = Default::default();
    let (mut sorter, mut marked) =
        (Sorter { format, entries, open, is_after_stand_in: false }, &marked[..]);
    for (message, parts) in messages.into_iter().zip(read) {
        let own = marked.split_off(..parts.len()).unwrap_or_default();
        sorter.add(message, parts, own);
    }
    for entry in &mut sorter.entries {
        if let Entry::Results(results) = entry {
            take_ending_off(toolset, format, results);
        }
    }
    sorter.entries
}

impl Sorter {
    /// `marked` is the message's `parts` with our own words marked.
    fn add(&mut self, raw: Value, parts: Vec<Part>, marked: &[Part]) {
        let results: Vec<_> =
            parts.into_iter().filter_map(|part| self.hosts_result(part)).collect();
        let was_after_stand_in =
            std::mem::replace(&mut self.is_after_stand_in, matches!(marked, [Part::NoReply]));
        match marked {
            _ if !results.is_empty() => self.add_results(raw, results),
            [Part::NoReply] => {}
            [Part::Nudge(nudge)] => {
                if let (Nudge::NothingDone | Nudge::CallAsText, Some(Entry::Model { part, .. })) =
                    (nudge, self.entries.last_mut())
                {
                    *part = ModelPart::Refused;
                }
                self.entries.push(Entry::Host(nudge.clone()));
            }
            [Part::UserMessage(text)] => {
                let follows_results =
                    !was_after_stand_in && matches!(self.entries.last(), Some(Entry::Results(_)));
                let raw = Some(raw).filter(|raw| {
                    self.format.write_text(Speaker::User, text).as_ref() != Some(raw)
                });
                self.entries.push(Entry::User(UserMessage {
                    text: text.clone(),
                    raw,
                    follows_results,
                }));
            }
            _ => match Speaker::of(&raw) {
                Ok(None) => self.entries.push(Entry::System(raw)),
                Ok(Some(Speaker::User)) => self
                    .entries
                    .push(Entry::User(UserMessage { raw: Some(raw), ..UserMessage::default() })),
                _ => self.add_models(raw, marked),
            },
        }
    }

    /// Notes a call, and gives a result unless the provider has supplied it.
    fn hosts_result(&mut self, part: Part) -> Option<(CallResult, CallKind)> {
        match part {
            Part::Call(call, kind) if kind != CallKind::Hosted => self.open.push((call, kind)),
            Part::Result(result) => {
                let place = self.open.iter().position(|(call, _)| call.id == result.id)?;
                let (call, kind) = self.open.remove(place);
                return Some((CallResult { name: call.name, ..result }, kind));
            }
            _ => {}
        }
        None
    }

    fn add_results(&mut self, raw: Value, results: Vec<(CallResult, CallKind)>) {
        if let Some(Entry::Results(last)) = self.entries.last_mut() {
            last.results.extend(results);
            last.raw.get_or_insert_default().push(raw);
        } else {
            self.entries.push(Entry::Results(Results {
                results,
                raw: Some(vec![raw]),
                ending: None,
            }));
        }
    }

    /// One response can be several messages.
    fn add_models(&mut self, message: Value, marked: &[Part]) {
        let (mut part, mut raw) =
            match self.entries.pop_if(|last| matches!(last, Entry::Model { .. })) {
                Some(Entry::Model { part, raw }) => (part, raw),
                _ => (ModelPart::Answer, Vec::new()),
            };
        for each in marked {
            part = match (each, part) {
                (Part::Thought(_), _) => ModelPart::Thought,
                (Part::Opening(_), _) => ModelPart::Step,
                (Part::Call(_, kind), ModelPart::Answer) if *kind != CallKind::Hosted => {
                    ModelPart::Calls
                }
                _ => part,
            };
        }
        raw.push(message);
        self.entries.push(Entry::Model { part, raw });
    }
}

fn take_ending_off(toolset: &Toolset, format: Format, results: &mut Results) {
    let mut endings = results.results.iter().rev();
    results.ending =
        endings.find_map(|(result, _)| toolset.split_ending(&result.content, &result.name).1);
    results.edit(format, |content| {
        let (result, ending) = toolset.split_ending(content, "");
        ending.map(|_| result.into())
    });
    let written = format.write_results(&results.results);
    results.raw.take_if(|raw| *raw == written);
}
