//! A run, cut at the user's messages.

use reasoning_toolkit::{Event, EventKind, ToolCall};
use serde_json::{Map, Value, json};

use reasoning_toolkit::internal::is_named_as_lookup;

pub type Arguments = Map<String, Value>;
pub type MadeCall<'a> = (&'a str, Arguments, &'a ToolCall);

/// What the user said, and what happened before the user spoke again.
pub struct Exchange<'a> {
    /// Messages in a row make one, as a suite expects a reply to each.
    pub say: String,
    /// The position of its first event in the run.
    pub start: usize,
    pub events: &'a [Event],
}

impl<'a> Exchange<'a> {
    /// Those that the model went on from. `None` if there are none, or a message has no text.
    pub fn all_in(events: &'a [Event]) -> Option<Vec<Self>> {
        let (mut all, mut waiting, mut start) = (Vec::<Self>::new(), Vec::new(), 0);
        for (position, event) in events.iter().enumerate() {
            match event.kind() {
                EventKind::UserMessage(text) => {
                    if waiting.is_empty() {
                        start = position;
                    }
                    waiting.push(text.as_str());
                }
                EventKind::Answer(_) | EventKind::ToolCall(_) | EventKind::Waiting(_)
                    if !waiting.is_empty() =>
                {
                    if let Some(last) = all.last_mut() {
                        last.events = &events[last.start..start];
                    }
                    let say = std::mem::take(&mut waiting).join("\n");
                    all.push(Self { say, start, events: &events[start..] });
                }
                _ => {}
            }
        }
        (!all.is_empty() && all.iter().all(|one| !one.say.trim().is_empty())).then_some(all)
    }

    /// Each call that is no look-up, as a pattern. One that failed or still waits was meant too.
    pub fn actions(&self) -> Vec<Value> {
        let mut actions = Vec::new();
        for event in self.events {
            let text = match event.kind() {
                EventKind::ToolCall(call) => call.arguments(),
                EventKind::Waiting(arguments) => arguments,
                _ => continue,
            };
            let Some(tool) = event.tool_name().filter(|tool| !is_named_as_lookup(tool)) else {
                continue;
            };
            let action = json!({ "tool": tool, "arguments": arguments(text).unwrap_or_default() });
            if !actions.contains(&action) {
                actions.push(action);
            }
        }
        actions
    }
}

/// Whether the model was still at work when the run ended, or when the user spoke again.
pub fn is_cut_off(events: &[Event]) -> bool {
    let (mut is_at_work, mut is_asked) = (false, false);
    for event in events {
        match event.kind() {
            EventKind::UserMessage(_) if is_at_work => return true,
            EventKind::UserMessage(_) => is_asked = true,
            EventKind::Answer(_) => (is_at_work, is_asked) = (false, false),
            EventKind::Step(_)
            | EventKind::ToolCall(_)
            | EventKind::Refusal(_)
            | EventKind::Waiting(_) => is_at_work = true,
            _ => {}
        }
    }
    is_at_work || is_asked
}

pub fn made_call(event: &Event) -> Option<MadeCall<'_>> {
    let EventKind::ToolCall(call) = event.kind() else { return None };
    Some((event.tool_name()?, arguments(call.arguments())?, call))
}

fn arguments(text: &str) -> Option<Arguments> {
    serde_json::from_str(if text.trim().is_empty() { "{}" } else { text }).ok()
}
