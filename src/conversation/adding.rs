//! What the host adds to the history.

use serde_json::Value;

use super::{
    Conversation,
    entry::{Entry, UserMessage},
    sorting::into_entries,
};
use crate::{
    error::{Error, ErrorKind, Result},
    provider::{Format, read_message},
    run::{Thinking, TurnPolicy},
    tool::{CallKind, Part},
    toolset::Origin,
};

impl Conversation {
    /// Adds a message of the user's. While a call waits, it follows that call's result.
    pub fn say(&mut self, text: impl Into<String>) {
        let text = text.into();
        if let Some(open) = &mut self.open_turn {
            return open.said_meanwhile.push(text);
        }
        self.history
            .push(Entry::User(UserMessage { text: text.clone(), ..UserMessage::default() }));
        self.run.record_user_message(text);
        self.change_over_for_message();
        self.policy = TurnPolicy::default();
    }

    /// Adds messages in the provider's form: an earlier history, or a user's message with an image.
    ///
    /// The run [replays](crate::Run::replay) them, so no tool of yours runs. A system message at
    /// the start of a new conversation sets its prompt, and its own example turns are left out.
    /// It fails, and adds nothing, if a message is in another format, or a call and its result do not pair up.
    pub fn add_messages(&mut self, messages: &[Value]) -> Result<()> {
        self.check_none_waits()?;
        let is_first = self.history.entries().is_empty();
        let system = messages.first().filter(|first| first["role"] == "system");
        let system = system
            .and_then(|first| first["content"].as_str())
            .filter(|_| is_first && self.system.is_empty());
        let start = usize::from(system.is_some());
        check_history(self.format, messages, start)?;
        let parts = self.run.toolset().read_history(self.format, messages)?;
        let examples =
            if is_first { self.run.toolset().few_shot_turns(self.format)? } else { Vec::new() };
        let added = without_examples(&messages[start..], &examples);
        if let Some(prompt) = system {
            self.system = prompt.into();
        }
        // The next request tells the run of any new system message.
        self.frame.take();
        let entries = into_entries(self.run.toolset(), self.format, &added, Origin::Outside);
        entries.into_iter().for_each(|entry| self.history.push(entry));
        self.policy = TurnPolicy::default();
        self.change_over_for_message();
        let last_reply = self.run.record_parts(parts).pop();
        if let Some(Entry::Results(_)) = self.history.entries().last() {
            last_reply.iter().for_each(|reply| self.policy.on_reply(reply));
            self.renew_ending();
        } else {
            self.run.with_thinking(Thinking::excuse);
        }
        Ok(())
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
