//! Writes entries again for another provider. Native thinking is left behind, and a tool that the
//! provider ran becomes an ordinary call.

use std::mem::take;

use super::entry::{Entry, ModelPart, Results, UserMessage};
use crate::{
    input::is_blank,
    provider::{Format, Speaker, carried_call, has_attachment, split_thinking, system_texts},
    tool::{CallKind, CallResult, OwnedCall, Part},
};

pub(super) struct Carried {
    pub entries: Vec<Entry>,
    pub system: Vec<String>,
    /// The calls of the last response, if some lack results. Those that the provider ran have theirs.
    pub open_calls: Vec<(OwnedCall, Option<CallResult>)>,
}

struct Carrier {
    to: Format,
    entries: Vec<Entry>,
    calls_made: usize,
    /// The response that is being put together.
    part: ModelPart,
    texts: Vec<String>,
    calls: Vec<Pending>,
}

struct Pending {
    old_id: String,
    call: OwnedCall,
    result: Option<CallResult>,
}

pub(super) fn carry(
    from: Format,
    to: Format,
    old: impl Iterator<Item = Entry>,
    opens_in_prompt: Option<bool>,
) -> Carried {
    let (entries, part, texts, calls, mut system) = <(_, _, _, _, Vec<_>)>::default();
    let mut carrier = Carrier { to, entries, calls_made: 0, part, texts, calls };
    for entry in old {
        match entry {
            Entry::System(raw) => system.extend(system_texts(&raw)),
            Entry::User(UserMessage { text, raw, .. }) => {
                carrier.add(Entry::User(UserMessage {
                    text,
                    raw: raw.filter(has_attachment),
                    follows_results: false,
                }));
            }
            Entry::Host(_) => carrier.add(entry),
            Entry::Model { part, raw } => {
                carrier.part = part;
                from.parts_of(&raw)
                    .into_iter()
                    .for_each(|part| carrier.add_part(part, opens_in_prompt));
            }
            Entry::Results(Results { results, ending, .. }) => {
                results.into_iter().for_each(|(result, _)| carrier.add_result(result));
                if let Some(Entry::Results(last)) = carrier.entries.last_mut() {
                    last.ending = ending;
                }
            }
        }
    }
    let open_calls =
        carrier.calls.iter().map(|each| (each.call.clone(), each.result.clone())).collect();
    carrier.end_response();
    for entry in
        carrier.entries.iter_mut().rev().take_while(|entry| !matches!(entry, Entry::User(_)))
    {
        if let Entry::Model { raw, .. } = entry {
            to.excuse_signatures(raw);
        }
    }
    Carried { entries: carrier.entries, system, open_calls }
}

impl Carrier {
    fn add(&mut self, entry: Entry) {
        self.end_response();
        self.entries.push(entry);
    }

    fn add_part(&mut self, part: Part, opens_in_prompt: Option<bool>) {
        match part {
            Part::Answer(text) | Part::Commentary(text) => {
                let text = split_thinking(&text, opens_in_prompt).rest;
                self.texts.extend((!is_blank(text)).then(|| text.into()));
            }
            Part::Call(old, _) => {
                let call = carried_call(self.to, self.calls_made, &old);
                self.calls.push(Pending { old_id: old.id, call, result: None });
                self.calls_made += 1;
            }
            Part::Result(result) => self.add_result(result),
            _ => {}
        }
    }

    /// Once all calls have their results, the response is written, with those in the calls' order.
    fn add_result(&mut self, result: CallResult) {
        let is_its_call = |each: &&mut Pending| each.result.is_none() && each.old_id == result.id;
        let Some(pending) = self.calls.iter_mut().find(is_its_call) else { return };
        let OwnedCall { id, name, .. } = pending.call.clone();
        pending.result = Some(CallResult { id, name, ..result });
        let results =
            self.calls.iter().map(|each| Some((each.result.clone()?, CallKind::Function)));
        if let Some(results) = results.collect() {
            self.add(Entry::Results(Results { results, ..Results::default() }));
        }
    }

    fn end_response(&mut self) {
        let text = take(&mut self.texts).join("\n\n");
        let calls: Vec<_> = take(&mut self.calls).into_iter().map(|each| each.call).collect();
        let (part, raw) = match (self.part, &calls[..]) {
            (_, []) if text.is_empty() => return,
            (part, []) => (part, Vec::from_iter(self.to.write_text(Speaker::Model, &text))),
            (part @ (ModelPart::Step | ModelPart::Thought), calls) => {
                (part, self.to.write_calls(&text, calls))
            }
            (_, calls) => (ModelPart::Calls, self.to.write_calls(&text, calls)),
        };
        self.entries.push(Entry::Model { part, raw });
    }
}
