//! The one way into a run's record: guards, then sinks, then memory.

use std::{
    io,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, SystemTime},
};

use super::guard_state::GuardState;
use crate::{
    tool::{Call, Outcome, Reply, is_valid_name},
    toolset::Toolset,
    trace::{
        Event, EventKind, Memory, NextAction, Note, Origin, Refusal, Sink, Step, ToolCall, lock,
    },
};

pub(super) struct Journal {
    pub toolset: Toolset,
    pub origin: Arc<Origin>,
    /// Held while an event is recorded, which keeps events in order.
    writer: Mutex<Writer>,
    /// Apart from `writer`, so that a sink can read the run.
    pub memory: Mutex<Memory>,
    pub last_next_action: Mutex<Option<NextAction>>,
    pub sink_errors: AtomicU64,
}

#[derive(Default)]
struct Writer {
    last_id: u64,
    guards: GuardState,
    own_sinks: Vec<Box<dyn Sink>>,
}

impl Journal {
    pub fn new(toolset: Toolset, run_id: String) -> Self {
        let settings = toolset.settings();
        Self {
            origin: Arc::new(Origin { run_id, agent_name: settings.agent_name.clone() }),
            writer: Mutex::default(),
            memory: Mutex::new(Memory::new(settings.max_run_events, settings.max_run_bytes)),
            last_next_action: Mutex::default(),
            sink_errors: AtomicU64::new(0),
            toolset,
        }
    }

    pub fn add_sink(&self, sink: Box<dyn Sink>) {
        lock(&self.writer).own_sinks.push(sink);
    }

    pub fn has_reasoned_since_result(&self) -> bool {
        lock(&self.writer).guards.has_reasoned_since_result()
    }

    /// Records a call, and returns its reply as the guards leave it.
    pub fn record_call(&self, call: Call<'_>, mut reply: Reply, took: Option<Duration>) -> Reply {
        let guards = &self.toolset.settings().guards;
        let mut writer = lock(&self.writer);
        if reply.step().is_some() && writer.guards.is_budget_spent(guards) {
            reply = Reply::refusal("budget_spent", "The step was not taken.");
        }
        let kind = event_kind(call, &reply, took);
        let is_reasoning = reply.step().is_some() || self.toolset.is_reasoning(call.name);
        let verdict = writer.guards.observe(guards, &kind, is_reasoning);
        self.append(&mut writer, kind, Some(call), reply.notes.clone());
        if let Some(verdict) = verdict {
            self.append(&mut writer, verdict.apply(&mut reply), Some(call), Vec::new());
        }
        reply
    }

    pub fn record_message(&self, kind: EventKind) {
        let mut writer = lock(&self.writer);
        writer.guards.observe(&self.toolset.settings().guards, &kind, false);
        self.append(&mut writer, kind, None, Vec::new());
    }

    pub fn restore(&self, event: Event) {
        let is_reasoning = event.tool_name().is_some_and(|name| self.toolset.is_reasoning(name));
        let mut writer = lock(&self.writer);
        writer.guards.observe(&self.toolset.settings().guards, event.kind(), is_reasoning);
        writer.last_id = writer.last_id.max(event.id());
        self.remember(event);
    }

    fn append(
        &self,
        writer: &mut Writer,
        kind: EventKind,
        call: Option<Call<'_>>,
        notes: Vec<Note>,
    ) {
        writer.last_id = writer.last_id.saturating_add(1);
        let mut event = new_event(&self.origin, writer.last_id, kind, call);
        event.time = Some(SystemTime::now());
        event.notes = notes;

        let settings = self.toolset.settings();
        let sinks =
            settings.sinks.iter().map(Arc::as_ref).chain(writer.own_sinks.iter().map(Box::as_ref));
        for sink in sinks {
            let recorded = catch_unwind(AssertUnwindSafe(|| sink.record(&event)));
            if let Err(error) =
                recorded.unwrap_or_else(|_| Err(io::Error::other("a sink panicked")))
            {
                self.sink_errors.fetch_add(1, Ordering::Relaxed);
                (settings.on_sink_error)(&error);
            }
        }
        self.remember(event);
    }

    fn remember(&self, event: Event) {
        if let Some(next_action) = event.step().and_then(Step::next_action) {
            *lock(&self.last_next_action) = Some(next_action);
        }
        lock(&self.memory).push(event);
    }
}

/// An event that has no time or notes yet.
pub(crate) fn new_event(
    origin: &Arc<Origin>,
    id: u64,
    kind: EventKind,
    call: Option<Call<'_>>,
) -> Event {
    // A model can put any amount of anything into the name of a tool that does not exist.
    let is_unknown =
        matches!(&kind, EventKind::Refusal(refusal) if refusal.reason() == "unknown_tool");
    let tool = call.map(|call| call.name).filter(|name| !is_unknown || is_valid_name(name));
    Event {
        origin: origin.clone(),
        id,
        time: None,
        tool: tool.map(str::to_owned),
        call_id: call.and_then(|call| call.id).map(Box::from),
        kind,
        notes: Vec::new(),
    }
}

pub(crate) fn event_kind(call: Call<'_>, reply: &Reply, took: Option<Duration>) -> EventKind {
    match reply.outcome {
        Outcome::Step(ref step) => EventKind::Step(step.clone()),
        Outcome::Refused { reason } => EventKind::Refusal(Refusal::new(
            reason.into(),
            reply.content().into(),
            if reason == "too_large" { "" } else { call.arguments }.into(),
        )),
        Outcome::Success | Outcome::Failure => EventKind::ToolCall(ToolCall::new(
            call.arguments.into(),
            reply.content().into(),
            reply.is_error(),
            took,
        )),
    }
}
