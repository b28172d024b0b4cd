//! The calls of a run, as its expectations see them.

use reasoning_toolkit::{Event, EventKind};

use super::{
    mock::Mock,
    pattern::{Arguments, Pattern},
};

pub struct MadeCall<'a> {
    pub tool: &'a str,
    /// `None` if they were no JSON object.
    pub arguments: Option<Arguments>,
    /// It succeeded, or failed just as the task says that it does.
    pub went_through: bool,
    pub has_succeeded: bool,
    /// The number of the model's response that made it.
    pub response: usize,
    /// The position of the user's message that it followed.
    pub message: usize,
}

impl<'a> MadeCall<'a> {
    /// Leaves out the calls that a guard held back, as they are what it is there for.
    pub fn all_in(events: &'a [Event], mocks: &[Mock]) -> Vec<Self> {
        let (mut calls, mut response, mut messages) = (Vec::new(), 0, 0_usize);
        for event in events {
            let (text, ended) = match event.kind() {
                EventKind::ToolCall(call) => (call.arguments(), Some(call)),
                EventKind::Refusal(refusal) => (refusal.arguments(), None),
                EventKind::Step(_) => ("", None),
                EventKind::UserMessage(_) => {
                    messages += 1;
                    continue;
                }
                _ => continue,
            };
            response += usize::from(!event.is_parallel());
            let is_unreadable = matches!(event.kind(), EventKind::Refusal(refusal) if ["invalid_json", "invalid_value", "cut_off", "call_as_text"].contains(&refusal.reason()));
            let Some(tool) = event.tool_name().filter(|_| ended.is_some() || is_unreadable) else {
                continue;
            };
            let arguments: Option<Arguments> =
                serde_json::from_str(text).ok().map(Option::unwrap_or_default);
            let mock = arguments
                .as_ref()
                .and_then(|given| mocks.iter().find(|mock| mock.matches(tool, given)));
            let planned_error = mock.and_then(|mock| mock.error.as_deref());
            let has_succeeded = ended.is_some_and(|call| !call.is_error());
            let went_through =
                has_succeeded || ended.is_some_and(|call| planned_error == Some(call.result()));
            let message = messages.saturating_sub(1);
            calls.push(Self { tool, arguments, went_through, has_succeeded, response, message });
        }
        calls
    }

    pub fn is(&self, pattern: &Pattern) -> bool {
        self.arguments.as_ref().is_some_and(|given| pattern.matches(self.tool, given))
    }

    /// What cannot be read could have meant anything.
    pub fn resembles(&self, pattern: &Pattern) -> bool {
        let given = self.arguments.as_ref();
        given.map_or(pattern.tool == self.tool, |given| pattern.resembles(self.tool, given))
    }

    /// This very call, and not one like it.
    pub fn is_among(&self, calls: &[&Self]) -> bool {
        calls.iter().any(|call| std::ptr::eq(*call, self))
    }
}
