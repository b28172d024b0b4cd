//! What the host adds to the history.

use serde_json::Value;

use super::Conversation;
use crate::{
    error::{Error, ErrorKind, Result},
    input::is_blank,
    provider::{Format, Speaker, read_message},
    tool::{
        CallKind, Part,
        wording::{NO_REPLY, is_nudge},
    },
    toolset::{Origin, Toolset},
};

impl Conversation {
    /// Adds a message of the user's. While a call waits, it follows that call's result.
    pub fn say(&mut self, text: impl Into<String>) {
        let text = text.into();
        if let Some(open) = &mut self.open_turn {
            return open.said_meanwhile.push(text);
        }
        self.add_user_text(&as_users_text(&text));
        self.run.record_user_message(text);
        self.policy = self.policy.afresh();
    }

    /// Adds messages in the provider's form: an earlier history, or a user's message with an image.
    ///
    /// The run [replays](crate::Run::replay) them, so no tool of yours runs. A system message at
    /// the start of a new conversation sets its prompt, and its own example turns are left out.
    /// It fails, and adds nothing, if a message is in another format, or a call and its result do not pair up.
    pub fn add_messages(&mut self, messages: &[Value]) -> Result<()> {
        self.check_none_waits()?;
        let is_first = self.messages.is_empty();
        let system = messages.first().filter(|first| first["role"] == "system");
        let system = system
            .and_then(|first| first["content"].as_str())
            .filter(|_| is_first && self.system.is_empty());
        let start = usize::from(system.is_some());
        check_history(self.format, messages, start)?;
        let parts = self.run.toolset().read_history(self.format, messages)?;
        let examples =
            if is_first { self.run.toolset().few_shot_turns(self.format)? } else { Vec::new() };
        let mut added = without_examples(&messages[start..], &examples);
        if let Some(prompt) = system {
            self.system = prompt.into();
            self.frame.take();
        }
        for (parts, message) in self.read_parts(&added, Origin::Outside).into_iter().zip(&mut added)
        {
            if let [Part::UserMessage(text)] = &parts[..]
                && is_nudge(text)
            {
                *message =
                    self.format.write_text(Speaker::User, &as_users_text(text)).unwrap_or_default();
            }
        }
        // Without the thought that it asks for being due, the reply to a cue would pass for the answer.
        added.last_mut().into_iter().for_each(|last| strip_cues(last, self.run.toolset()));
        if matches!(parts.first(), Some(Part::UserMessage(_))) {
            self.end_models_turn();
        }
        self.format.append(&mut self.messages, added);
        self.policy = self.policy.afresh();
        if let Some(last) = parts.last().cloned()
            && let Some(reply) = self.run.record_parts(parts).last()
            && matches!(last, Part::Result(_))
        {
            self.policy.on_signal(reply.signal());
        }
        Ok(())
    }

    pub(super) fn parts_of(&self, message: &Value) -> Vec<Part> {
        Part::join_texts(read_message(self.format, 0, message).unwrap_or_default(), "")
    }

    /// The parts of each message, with our own words marked, and taken off the results.
    pub(super) fn read_parts(&self, messages: &[Value], origin: Origin) -> Vec<Vec<Part>> {
        let mut by_message: Vec<_> =
            messages.iter().map(|message| self.parts_of(message)).collect();
        let mut all = by_message.concat();
        self.run.toolset().mark_own_words(&mut all, origin);
        by_message.iter_mut().flatten().zip(all).for_each(|(part, marked)| *part = marked);
        by_message
    }

    pub(super) fn add_user_text(&mut self, text: &str) {
        self.end_models_turn();
        self.format.append(&mut self.messages, self.format.write_text(Speaker::User, text));
    }

    fn end_models_turn(&mut self) {
        let stand_in = self.missing_reply();
        self.format.append(&mut self.messages, stand_in);
    }

    /// What must come before a message of the user's. Mistral and Gemini refuse one straight after a
    /// result, and some forms would join it to words of ours.
    pub(super) fn missing_reply(&self) -> Option<Value> {
        match self.last_part()? {
            Part::Result(_) => {}
            Part::UserMessage(text) if is_nudge(&text) => {}
            _ => return None,
        }
        self.format.write_text(Speaker::Model, NO_REPLY)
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

/// Several providers refuse a blank text, and a space keeps the user's words apart from ours.
fn as_users_text(text: &str) -> String {
    match text {
        _ if is_blank(text) => "(empty message)".into(),
        _ if is_nudge(text) => format!("{text} "),
        _ => text.into(),
    }
}

/// Fails unless a provider would take the `messages` from `start` on.
fn check_history(format: Format, messages: &[Value], start: usize) -> Result<()> {
    let fail =
        |number, problem| Err(Error::new(ErrorKind::Format, format!("message {number} {problem}")));
    let unanswered = |open: &[(usize, String, CallKind)]| {
        let call = open.iter().find(|(.., kind)| *kind != CallKind::Hosted);
        call.map_or(Ok(()), |(number, ..)| fail(*number, "has a call that has no result"))
    };
    let mut open = Vec::new();
    for (number, message) in (1..).zip(messages).skip(start) {
        format.check_message(number, message)?;
        if format.is_chat_completions() && message["role"] == "assistant" {
            unanswered(&open)?;
        }
        for part in Part::join_texts(read_message(format, number, message)?, "") {
            match part {
                Part::Call(call, kind) => open.push((number, call.id, kind)),
                Part::Result(result) => match open.iter().position(|(_, id, _)| *id == result.id) {
                    Some(position) => drop(open.remove(position)),
                    None => return fail(number, "is the result of a call that was never made"),
                },
                Part::UserMessage(_) => unanswered(&open)?,
                _ => {}
            }
        }
    }
    unanswered(&open)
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

pub(super) fn strip_cues(json: &mut Value, toolset: &Toolset) {
    match json {
        Value::String(text) => text.truncate(toolset.strip_cue(text).unwrap_or(text).len()),
        Value::Array(items) => items.iter_mut().for_each(|item| strip_cues(item, toolset)),
        Value::Object(fields) => fields.values_mut().for_each(|field| strip_cues(field, toolset)),
        _ => {}
    }
}

pub(super) fn is_prompt(message: &Value) -> bool {
    Speaker::of(message) == Ok(None)
}
