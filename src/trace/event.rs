//! One thing that happened in a run.

use std::{borrow::Cow, sync::Arc, time::SystemTime};

use serde::{Deserialize, Serialize};

use super::{
    call::{Refusal, ToolCall},
    outcome::Outcome,
    signal::Signal,
    step::Step,
    usage::Usage,
};

/// One thing that happened in a run. As JSON it is a line of the log format.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub(crate) origin: Arc<Origin>,
    pub(crate) id: u64,
    pub(crate) time: Option<SystemTime>,
    pub(crate) tool: Option<String>,
    pub(crate) call_id: Option<Box<str>>,
    pub(crate) parallel: bool,
    /// The host's name for the response in which the call came.
    pub(crate) response: Option<Box<str>>,
    pub(crate) kind: EventKind,
    pub(crate) notes: Vec<Note>,
}

/// What an [`Event`] holds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum EventKind {
    /// The model reasoned.
    Step(Step),
    /// Any other tool ran.
    ToolCall(ToolCall),
    /// A call was turned down, and its tool did nothing.
    Refusal(Refusal),
    /// A guard's first stage: it told the model to act or answer.
    Reminder(Signal),
    /// A guard's second stage: it told the host.
    Signal(Signal),
    /// The user spoke.
    UserMessage(String),
    /// The model answered the user.
    Answer(String),
    /// Something that a later release wrote.
    Unknown,
    /// The model answered one request.
    Usage(Usage),
    /// The host scored the run.
    Outcome(Outcome),
    /// A call has passed the guards, and waits for the host. This holds its arguments.
    Waiting(String),
    /// A call has passed the guards, and starts. This holds its arguments. Only
    /// [`Sink::call_started`](crate::Sink::call_started) gets it.
    Started(String),
    /// The conversation has changed to [guided steps](crate::ReasoningOptions::guided), as its model
    /// described calls in place of making them.
    Guided,
}

impl Event {
    /// The event's place in its run, counted from 1.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// The run's id.
    pub fn run_id(&self) -> &str {
        &self.origin.run_id
    }

    /// The agent's name, if it was given one.
    pub fn agent_name(&self) -> Option<&str> {
        self.origin.agent_name.as_deref()
    }

    /// When the event was recorded. Imported events have no time.
    pub fn time(&self) -> Option<SystemTime> {
        self.time
    }

    /// The name of the tool that was called.
    pub fn tool_name(&self) -> Option<&str> {
        self.tool.as_deref()
    }

    /// The provider's id for the call. Providers can use one twice in a run.
    pub fn call_id(&self) -> Option<&str> {
        self.call_id.as_deref()
    }

    /// Whether the call came in one response with an earlier call, whose result the model had not seen.
    pub fn is_parallel(&self) -> bool {
        self.parallel
    }

    /// What happened.
    pub fn kind(&self) -> &EventKind {
        &self.kind
    }

    /// The step, if this event is one.
    pub fn step(&self) -> Option<&Step> {
        match &self.kind {
            EventKind::Step(step) => Some(step),
            _ => None,
        }
    }

    /// The outcome, if this event is one.
    pub fn outcome(&self) -> Option<&Outcome> {
        match &self.kind {
            EventKind::Outcome(outcome) => Some(outcome),
            _ => None,
        }
    }

    /// What was read differently from how the model sent it.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// About how much memory the event takes.
    pub(super) fn bytes(&self) -> usize {
        let texts = match &self.kind {
            EventKind::Step(step) => step.text_bytes(),
            EventKind::ToolCall(call) => {
                call.arguments().len() + call.result().len() + call.cause().map_or(0, str::len)
            }
            EventKind::Refusal(refusal) => refusal.arguments().len() + refusal.message().len(),
            EventKind::UserMessage(text)
            | EventKind::Answer(text)
            | EventKind::Waiting(text)
            | EventKind::Started(text) => text.len(),
            EventKind::Outcome(outcome) => outcome.text_bytes(),
            EventKind::Reminder(_)
            | EventKind::Signal(_)
            | EventKind::Usage(_)
            | EventKind::Guided
            | EventKind::Unknown => 0,
        };
        let names = self.tool_name().map_or(0, str::len)
            + self.call_id().map_or(0, str::len)
            + self.response.as_deref().map_or(0, str::len);
        let notes = self.notes.iter().map(|note| size_of::<Note>() + note.message.len());
        size_of::<Self>() + texts + names + notes.sum::<usize>()
    }
}

/// What all the events of a run share.
#[derive(Debug, PartialEq)]
pub(crate) struct Origin {
    pub run_id: String,
    pub agent_name: Option<String>,
}

impl Origin {
    const GENERATED_PREFIX: &str = "run_";

    pub fn generate_run_id() -> String {
        format!("{}{}", Self::GENERATED_PREFIX, uuid::Uuid::new_v4().simple())
    }

    #[cfg(feature = "tracing")]
    pub fn has_generated_run_id(&self) -> bool {
        let rest = self.run_id.strip_prefix(Self::GENERATED_PREFIX);
        rest.is_some_and(|rest| uuid::Uuid::try_parse(rest).is_ok())
    }
}

/// Says that part of a call was read differently from how the model sent it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub(crate) kind: Cow<'static, str>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) message: String,
}

impl Note {
    pub(crate) fn new(kind: &'static str, message: impl Into<String>) -> Self {
        Self { kind: kind.into(), message: message.into() }
    }

    /// A stable word for the sort of slip, such as `code_fence` or `confidence_dropped`.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// The same in a sentence.
    pub fn message(&self) -> &str {
        &self.message
    }
}
