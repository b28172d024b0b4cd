//! What the host adds to the history, and takes out of it.

use serde_json::Value;

use super::{Conversation, out_of_order};
use crate::{
    error::{Error, ErrorKind, Result},
    input::is_blank,
    provider::{Speaker, read_message, without_calls},
    tool::{
        CallKind, Part,
        wording::{AFTER_THOUGHT, NO_REPLY},
    },
    toolset::Toolset,
};

impl Conversation {
    /// Adds a message of the user's. While a call waits, it follows that call's result.
    pub fn say(&mut self, text: impl Into<String>) {
        let text = text.into();
        if let Some(open) = &mut self.open_turn {
            return open.said_meanwhile.push(text);
        }
        // Several providers refuse a blank text.
        self.add_user_text(if is_blank(&text) { "(empty message)" } else { &text });
        self.run.record_user_message(text);
        self.reset_policy();
    }

    /// Adds messages in the provider's form: an earlier history, or a user's message with an image.
    ///
    /// The run [replays](crate::Run::replay) them, so no tool of yours runs. A system message at
    /// the start of a new conversation sets its prompt, and its own example turns are left out.
    /// It fails, and adds nothing, if a message is in another format or a call lacks its result.
    pub fn add_messages(&mut self, mut messages: &[Value]) -> Result<()> {
        self.check_none_waits()?;
        let parts = self.run.toolset().read_history(self.format, messages)?;
        if has_unanswered_call(&parts) {
            return Err(Error::new(ErrorKind::Format, "a call in these messages has no result"));
        }
        let mut added = Vec::new();
        if self.messages.is_empty() {
            if let [first, rest @ ..] = messages
                && let Some(prompt) = first["content"]
                    .as_str()
                    .filter(|_| first["role"] == "system" && self.system.is_empty())
            {
                (self.system, messages) = (prompt.into(), rest);
                self.frame.take();
            }
            added = without_examples(messages, &self.run.toolset().few_shot_turns(self.format)?);
        } else {
            added.extend_from_slice(messages);
        }
        // Without the thought that it asks for being due, the reply to a cue would pass for the answer.
        added.last_mut().into_iter().for_each(|last| strip_cues(last, self.run.toolset()));
        if matches!(parts.first(), Some(Part::UserMessage(_))) {
            self.end_models_turn();
        }
        self.format.append(&mut self.messages, added);
        self.reset_policy();
        if let Some(last) = parts.last().cloned()
            && let Some(reply) = self.run.record_parts(parts).last()
            && matches!(last, Part::Result(_))
        {
            self.policy.on_signal(reply.signal());
        }
        Ok(())
    }

    /// Takes the thoughts out of the history, with their replies and cues. The run keeps its steps.
    ///
    /// Native thinking goes too, as its signatures vouch for all that came before it. The next
    /// request misses the provider's cache, so do it seldom. It fails while the model is at work
    /// on a message, as it then needs its latest thoughts.
    pub fn drop_old_thoughts(&mut self) -> Result<()> {
        if self.policy.has_begun() {
            return Err(out_of_order("thoughts can be dropped once the model has answered"));
        }
        self.messages = without_calls(self.format, &self.without_asked_thoughts(), |name| {
            self.run.toolset().is_reasoning(name)
        })?;
        Ok(())
    }

    fn without_asked_thoughts(&self) -> Vec<Value> {
        let go_on = self.format.write_text(Speaker::User, AFTER_THOUGHT);
        let is_models_text = |message: &mut Value| {
            read_message(self.format, 0, message).is_ok_and(|parts| {
                parts.iter().all(|part| matches!(part, Part::Answer(_) | Part::Commentary(_)))
            })
        };
        let mut kept = Vec::new();
        for message in &self.messages {
            if Some(message) == go_on.as_ref() {
                while kept.pop_if(is_models_text).is_some() {}
            } else {
                kept.push(message.clone());
            }
        }
        kept.iter_mut().for_each(|message| strip_cues(message, self.run.toolset()));
        kept
    }

    pub(super) fn add_user_text(&mut self, text: &str) {
        self.end_models_turn();
        self.format.append(&mut self.messages, self.format.write_text(Speaker::User, text));
    }

    /// Mistral refuses a message of the user's straight after a result, and so does Gemini.
    fn end_models_turn(&mut self) {
        if matches!(self.last_part(), Some(Part::Result(_))) {
            self.format
                .append(&mut self.messages, self.format.write_text(Speaker::Model, NO_REPLY));
        }
    }

    pub(super) fn last_part(&self) -> Option<Part> {
        let mut parts =
            read_message(self.format, self.messages.len(), self.messages.last()?).ok()?;
        // A message that holds results reads as those, and then any text of the user's.
        if parts.len() > 1 {
            parts.pop_if(|part| matches!(part, Part::UserMessage(text) if text.is_empty()));
        }
        parts.pop()
    }
}

fn has_unanswered_call(parts: &[Part]) -> bool {
    let mut open = Vec::new();
    for part in parts {
        match part {
            Part::Call(call, kind) => open.push((&call.id, kind)),
            Part::Result(result) => {
                if let Some(position) = open.iter().position(|(id, _)| **id == result.id) {
                    open.remove(position);
                }
            }
            _ => {}
        }
    }
    open.iter().any(|(_, kind)| **kind != CallKind::Hosted)
}

/// Where the roles must take turns, the last message of the `examples` can have more joined to it.
fn without_examples(messages: &[Value], examples: &[Value]) -> Vec<Value> {
    let Some((last, earlier)) = examples.split_last() else { return messages.into() };
    let Some([first, rest @ ..]) = messages.strip_prefix(earlier) else { return messages.into() };
    if first == last {
        return rest.into();
    }
    let own = last.as_object().into_iter().flatten().find_map(|(key, blocks)| {
        let own = first[key].as_array()?.strip_prefix(blocks.as_array()?.as_slice())?;
        Some(serde_json::json!({ "role": first["role"], key: own }))
    });
    own.map_or_else(|| messages.into(), |own| [&[own], rest].concat())
}

fn strip_cues(json: &mut Value, toolset: &Toolset) {
    match json {
        Value::String(text) => text.truncate(toolset.strip_cue(text).unwrap_or(text).len()),
        Value::Array(items) => items.iter_mut().for_each(|item| strip_cues(item, toolset)),
        Value::Object(fields) => fields.values_mut().for_each(|field| strip_cues(field, toolset)),
        _ => {}
    }
}
