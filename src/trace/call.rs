//! The record of a call that gave no step.
//!
//! Both kinds are boxed, which keeps every event small in a run's memory.

use std::time::Duration;

use super::reason::Reason;

/// A finished call to a tool that is not a reasoning tool.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolCall(Box<Finished>);

#[derive(Clone, Debug, PartialEq)]
struct Finished {
    arguments: String,
    result: String,
    is_error: bool,
    duration: Option<Duration>,
    cause: String,
}

impl ToolCall {
    pub(crate) fn new(
        arguments: String,
        result: String,
        is_error: bool,
        duration: Option<Duration>,
        cause: String,
    ) -> Self {
        Self(Box::new(Finished { arguments, result, is_error, duration, cause }))
    }

    pub(super) fn texts_mut(&mut self) -> [&mut String; 3] {
        [&mut self.0.arguments, &mut self.0.result, &mut self.0.cause]
    }

    /// The arguments as the model sent them.
    pub fn arguments(&self) -> &str {
        &self.0.arguments
    }

    /// What went back to the model.
    pub fn result(&self) -> &str {
        &self.0.result
    }

    /// Whether the tool failed.
    pub fn is_error(&self) -> bool {
        self.0.is_error
    }

    /// What lay behind a failure: the sources of the tool's error, or the message of its panic.
    /// The model did not see it.
    pub fn cause(&self) -> Option<&str> {
        Some(self.0.cause.as_str()).filter(|cause| !cause.is_empty())
    }

    /// How long the tool took, if that is known.
    pub fn duration(&self) -> Option<Duration> {
        self.0.duration
    }
}

/// A call that was turned down.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal(Box<Refused>);

#[derive(Clone, Debug, PartialEq)]
struct Refused {
    reason: Reason,
    message: String,
    arguments: String,
}

impl Refusal {
    pub(crate) fn new(reason: Reason, message: String, arguments: String) -> Self {
        Self(Box::new(Refused { reason, message, arguments }))
    }

    pub(super) fn texts_mut(&mut self) -> [&mut String; 2] {
        [&mut self.0.arguments, &mut self.0.message]
    }

    /// A stable word for the cause, such as `cut_off` or `checkpoint`.
    pub fn reason(&self) -> &str {
        self.0.reason.name()
    }

    pub(crate) fn is(&self, reason: Reason) -> bool {
        self.0.reason == reason
    }

    /// Whether it turns down a whole reply, which then was no call at all.
    pub(crate) fn is_of_reply(&self) -> bool {
        matches!(
            self.0.reason,
            Reason::Misfit | Reason::Announced | Reason::Narrated | Reason::Truncated
        )
    }

    /// What the model was told.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The arguments as the model sent them. Empty if they were over the size limit.
    pub fn arguments(&self) -> &str {
        &self.0.arguments
    }
}
