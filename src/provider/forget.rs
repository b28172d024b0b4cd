//! Takes calls out of a history, with their results, and leaves what providers still accept.

use std::collections::VecDeque;

use serde_json::{Value, json};

use super::{
    fields::{kind, list, plain},
    format::Format,
    wire::{Speaker, Wire},
};
use crate::{
    error::Result,
    tool::{CallKind, Part},
};

/// Takes out the thinking that Claude has signed through a proxy, which is bound to the list of tools.
pub(crate) fn drop_bound_thinking(messages: &mut [Value]) {
    let is_claudes = |detail: &Value| plain(&detail["format"]).starts_with("anthropic");
    for message in messages.iter_mut().filter_map(Value::as_object_mut) {
        if message.get("reasoning_details").is_some_and(|all| list(all).iter().any(is_claudes)) {
            message.retain(|key, _| key != "reasoning_details" && key != "reasoning");
        }
    }
}

/// Native thinking goes too, as its signatures vouch for all that came before it.
pub(crate) struct Sieve<F> {
    format: Format,
    wire: &'static dyn Wire,
    is_dropped: F,
    /// The id of each call whose result is still to come, and whether it stays.
    open: VecDeque<(String, bool)>,
}

impl<F: Fn(&str) -> bool> Sieve<F> {
    /// `is_dropped` tells by their tool's name which calls go.
    pub fn new(format: Format, is_dropped: F) -> Result<Self> {
        Ok(Self { format, wire: format.wire()?, is_dropped, open: VecDeque::new() })
    }

    /// Takes the history's next messages.
    pub fn sift(&mut self, messages: &mut Vec<Value>) {
        let mut kept = Vec::new();
        for (position, message) in messages.iter().enumerate() {
            let rest = match self.wire.calls_key() {
                Some(key) => self.message(message.clone(), key),
                None => self.item(message.clone(), messages.get(position + 1)),
            };
            self.format.append(&mut kept, rest);
        }
        *messages = kept;
    }

    fn parts(&self, message: &Value) -> Vec<Part> {
        self.wire.read_message(message).unwrap_or_default()
    }

    fn keeps(&mut self, part: &Part) -> bool {
        match part {
            Part::Call(call, kind) => {
                let stays = *kind == CallKind::Hosted || !(self.is_dropped)(&call.name);
                self.open.push_back((call.id.clone(), stays));
                stays
            }
            Part::Result(result) => {
                let position = self.open.iter().position(|(id, _)| *id == result.id);
                position
                    .and_then(|position| self.open.remove(position))
                    .is_none_or(|(_, stays)| stays)
            }
            _ => true,
        }
    }

    /// A message whose calls all go takes the remark beside them along.
    fn message(&mut self, mut message: Value, key: &str) -> Option<Value> {
        let role = message["role"].clone();
        // OpenRouter keeps signed thinking beside the content. Gemini needs the signatures of its calls back.
        let is_geminis = |detail: &Value| {
            kind(detail) == "reasoning.encrypted" && plain(&detail["format"]).starts_with("google")
        };
        let details =
            message.as_object_mut()?.shift_remove("reasoning_details").unwrap_or_default();
        let signatures: Vec<_> =
            list(&details).iter().filter(|detail| is_geminis(detail)).cloned().collect();
        let Some(blocks) =
            message.get_mut(key).and_then(Value::as_array_mut).filter(|blocks| !blocks.is_empty())
        else {
            return self.parts(&message).iter().all(|part| self.keeps(part)).then_some(message);
        };
        let (mut has_lost_call, mut has_call) = (false, false);
        blocks.retain(|block| {
            let parts = self.parts(&json!({ "role": role, key: [block] }));
            let stays = !parts.is_empty() && parts.iter().all(|part| self.keeps(part));
            if matches!(parts.first(), Some(Part::Call(..))) {
                *if stays { &mut has_call } else { &mut has_lost_call } = true;
            }
            stays
        });
        if blocks.is_empty() || (has_lost_call && !has_call) {
            return None;
        }
        if has_call && !has_lost_call && !signatures.is_empty() {
            message["reasoning_details"] = signatures.into();
        }
        Some(message)
    }

    /// In the Responses API, an item that has its `id` needs the reasoning item before it.
    fn item(&mut self, mut item: Value, next: Option<&Value>) -> Option<Value> {
        if kind(&item) == "reasoning" {
            let next = self.parts(next?);
            return matches!(next.first()?, Part::Call(_, CallKind::Hosted)).then_some(item);
        }
        let parts = self.parts(&item);
        if !parts.iter().all(|part| self.keeps(part)) {
            return None;
        }
        match &parts[..] {
            [Part::Call(_, CallKind::Function | CallKind::FreeText)] => {
                item.as_object_mut()?.shift_remove("id");
            }
            [Part::Answer(text) | Part::Commentary(text)] => {
                let phase = item.get_mut("phase").map(Value::take);
                item = self.wire.write_text(Speaker::Model, text);
                item.as_object_mut()?.extend(phase.map(|phase| ("phase".into(), phase)));
            }
            _ => {}
        }
        Some(item)
    }
}
