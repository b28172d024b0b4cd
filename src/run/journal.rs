//! The one way into a run's record: guards, then sinks, then memory.

use std::{
    collections::VecDeque,
    io,
    mem::take,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicU64, Ordering},
    },
    thread::{self, ThreadId},
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

use super::{
    announcement::Deeds,
    loop_guards::LoopGuards,
    order::OrderState,
    progress::{Progress, Stage},
    thinking::Thinking,
    verdict::Verdict,
};
use crate::{
    tool::{Call, Reply, ReplyKind, Tool, is_valid_name},
    toolset::Toolset,
    trace::{Event, EventKind, Memory, Note, Origin, Reason, Refusal, Sink, ToolCall, Usage, lock},
};

/// No lock but `delivery` is held while a sink runs, so a sink can use the run as anyone can.
pub(super) struct Journal {
    pub toolset: Toolset,
    pub origin: Arc<Origin>,
    ledger: Mutex<Ledger>,
    /// Held while events go to the sinks, which keeps them in order.
    delivery: Mutex<()>,
    own_sinks: Mutex<Vec<Arc<dyn Sink>>>,
    pub memory: Mutex<Memory>,
    pub sink_errors: AtomicU64,
}

/// What follows from all of a run's events. It is saved with a conversation that has lost some of
/// them, so these types keep the names of their fields.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Digest {
    last_id: u64,
    dropped_events: u64,
    usage: Usage,
    order: OrderState,
    guards: LoopGuards,
    deeds: Deeds,
    progress: Progress,
}

#[derive(Default)]
struct Ledger {
    last_id: u64,
    usage: Usage,
    order: OrderState,
    guards: LoopGuards,
    deeds: Deeds,
    progress: Progress,
    thinking: Thinking,
    undelivered: VecDeque<Event>,
    /// The thread that is inside a sink.
    deliverer: Option<ThreadId>,
}

impl Journal {
    pub fn new(toolset: Toolset, run_id: String) -> Self {
        let settings = toolset.settings();
        Self {
            origin: Arc::new(Origin { run_id, agent_name: settings.agent_name.clone() }),
            ledger: Mutex::default(),
            delivery: Mutex::default(),
            own_sinks: Mutex::default(),
            memory: Mutex::new(Memory::new(settings.max_run_events, settings.max_run_bytes)),
            sink_errors: AtomicU64::new(0),
            toolset,
        }
    }

    pub fn add_sink(&self, sink: Arc<dyn Sink>) {
        lock(&self.own_sinks).push(sink);
    }

    /// Asks or tells the rules of order something that is no event.
    pub fn with_order<T>(&self, ask: impl FnOnce(&mut OrderState) -> T) -> T {
        ask(&mut lock(&self.ledger).order)
    }

    pub fn with_thinking<T>(&self, ask: impl FnOnce(&mut Thinking) -> T) -> T {
        ask(&mut lock(&self.ledger).thinking)
    }

    pub fn with_deeds<T>(&self, ask: impl FnOnce(&Deeds) -> T) -> T {
        ask(&lock(&self.ledger).deeds)
    }

    pub fn stage(&self) -> Stage {
        lock(&self.ledger).progress.stage.clone()
    }

    pub fn is_budget_spent(&self) -> bool {
        lock(&self.ledger).guards.is_budget_spent(&self.toolset.settings().guards)
    }

    pub fn usage(&self) -> Usage {
        lock(&self.ledger).usage
    }

    /// `None` while the events in memory tell all of it.
    pub fn digest(&self) -> Option<Digest> {
        let dropped_events = Some(lock(&self.memory).dropped).filter(|&count| count > 0)?;
        let Ledger { last_id, usage, order, guards, deeds, progress, .. } = &*lock(&self.ledger);
        Some(Digest {
            last_id: *last_id,
            dropped_events,
            usage: *usage,
            order: order.clone(),
            guards: guards.clone(),
            deeds: deeds.clone(),
            progress: progress.clone(),
        })
    }

    /// Call it after the events that were still in memory have been restored.
    pub fn restore_digest(
        &self,
        Digest { last_id, dropped_events, usage, mut order, guards, deeds, progress }: Digest,
    ) {
        let mut ledger = lock(&self.ledger);
        order.lookups.add_all(take(&mut ledger.order.lookups));
        order.acting.add_all(take(&mut ledger.order.acting));
        *ledger = Ledger {
            last_id: last_id.max(ledger.last_id),
            usage,
            order,
            guards,
            deeds,
            progress,
            ..Ledger::default()
        };
        let mut memory = lock(&self.memory);
        memory.dropped = memory.dropped.saturating_add(dropped_events);
    }

    pub fn announce_start(&self, call: Call<'_>) {
        let event =
            new_event(&self.origin, 0, EventKind::Started(call.arguments.into()), Some(call));
        let (event, own_sinks) =
            (Event { time: Some(SystemTime::now()), ..event }, lock(&self.own_sinks).clone());
        for sink in self.toolset.settings().sinks.iter().chain(&own_sinks) {
            self.send(|| {
                sink.call_started(&event);
                Ok(())
            });
        }
    }

    pub fn record_waiting(&self, call: Call<'_>, notes: Vec<Note>) {
        let mut ledger = lock(&self.ledger);
        self.append(&mut ledger, EventKind::Waiting(call.arguments.into()), Some(call), notes);
        self.deliver(ledger);
    }

    /// Records a call, and returns its reply as the guards leave it.
    pub fn record_call(
        &self,
        mut call: Call<'_>,
        mut reply: Reply,
        took: Option<Duration>,
    ) -> Reply {
        let settings = self.toolset.settings();
        let guards = &settings.guards;
        let is_refused = matches!(reply.kind, ReplyKind::Refused(_));
        if is_refused && call.arguments.len() > settings.max_argument_bytes {
            call.arguments = "";
        }
        let mut ledger = lock(&self.ledger);
        if reply.step().is_some() && ledger.guards.is_budget_spent(guards) {
            reply = Reply::refusal(Reason::BudgetSpent, "The step was not taken.");
        }
        let kind = event_kind(call, &reply, took);
        let held = ledger.order.lookups.not_ready(self.toolset.order());
        if let Some(verdict) = self.append(&mut ledger, kind, Some(call), reply.notes.clone()) {
            // The name of a tool that does not exist is the model's text, and is logged once.
            let call = Some(call).filter(|_| reply.kind != ReplyKind::Refused(Reason::UnknownTool));
            self.append(&mut ledger, verdict.apply(&mut reply), call, Vec::new());
        }
        let still_held = ledger.order.lookups.not_ready(self.toolset.order());
        let is_offered = |tool: &&str| still_held.iter().all(|(held, _)| held != tool);
        let mut now_offered = held.iter().map(|(tool, _)| *tool).filter(is_offered);
        reply.now_offered = now_offered
            .find(|tool| self.toolset.unlocking_lookups().contains(tool))
            .map(str::to_owned);
        self.deliver(ledger);
        reply
    }

    pub fn record_message(&self, kind: EventKind) {
        let mut ledger = lock(&self.ledger);
        self.append(&mut ledger, kind, None, Vec::new());
        self.deliver(ledger);
    }

    pub fn restore(&self, event: Event) {
        let mut ledger = lock(&self.ledger);
        self.observe(&mut ledger, &event, 0);
        ledger.last_id = ledger.last_id.max(event.id());
        lock(&self.memory).push(event);
    }

    fn observe(&self, ledger: &mut Ledger, event: &Event, position: usize) -> Option<Verdict> {
        let tool = event.tool_name().and_then(|name| self.toolset.tool(name));
        let is_reasoning = tool.is_some_and(Tool::is_reasoning);
        if let EventKind::Usage(usage) = event.kind() {
            ledger.usage = ledger.usage.plus(*usage);
        }
        let is_new = ledger.guards.is_new_result(event);
        ledger.progress.observe(self.toolset.actions(), event, is_new);
        ledger.deeds.observe(&self.toolset, event);
        ledger.thinking.observe(&self.toolset, event, is_new);
        ledger.order.observe(&self.toolset, event, is_reasoning, position);
        ledger.guards.observe(&self.toolset.settings().guards, event, is_reasoning)
    }

    fn append(
        &self,
        ledger: &mut Ledger,
        kind: EventKind,
        call: Option<Call<'_>>,
        notes: Vec<Note>,
    ) -> Option<Verdict> {
        let call = call.map(|call| ledger.order.place(call));
        ledger.last_id = ledger.last_id.saturating_add(1);
        let event = new_event(&self.origin, ledger.last_id, kind, call);
        let event = Event { time: Some(SystemTime::now()), notes, ..event };
        let verdict = self.observe(ledger, &event, call.map_or(0, |call| call.position));
        ledger.undelivered.push_back(event);
        verdict
    }

    /// Returns when all events so far have reached the sinks, unless a sink is the caller.
    fn deliver(&self, ledger: MutexGuard<'_, Ledger>) {
        let this_thread = thread::current().id();
        if ledger.deliverer == Some(this_thread) {
            return;
        }
        drop(ledger);
        let _in_order = lock(&self.delivery);
        let next_event = || {
            let mut ledger = lock(&self.ledger);
            ledger.deliverer = (!ledger.undelivered.is_empty()).then_some(this_thread);
            ledger.undelivered.pop_front()
        };
        while let Some(event) = next_event() {
            let own_sinks = lock(&self.own_sinks).clone();
            for sink in self.toolset.settings().sinks.iter().chain(&own_sinks) {
                self.send(|| sink.record(&event));
            }
            lock(&self.memory).push(event);
        }
    }

    fn send(&self, to_sink: impl FnOnce() -> io::Result<()>) {
        let recorded = catch_unwind(AssertUnwindSafe(to_sink));
        if let Err(error) = recorded.unwrap_or_else(|_| Err(io::Error::other("a sink panicked"))) {
            self.sink_errors.fetch_add(1, Ordering::Relaxed);
            // If the report panics too, there is nobody left to tell.
            let _ =
                catch_unwind(AssertUnwindSafe(|| (self.toolset.settings().on_sink_error)(&error)));
        }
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
        matches!(&kind, EventKind::Refusal(refusal) if refusal.is(Reason::UnknownTool));
    let tool = call
        .map(|call| call.name)
        .filter(|name| !name.is_empty() && (!is_unknown || is_valid_name(name)));
    Event {
        origin: origin.clone(),
        id,
        time: None,
        tool: tool.map(str::to_owned),
        call_id: call.and_then(|call| call.id).map(Box::from),
        parallel: call.is_some_and(|call| call.position > 0),
        response: call.and_then(|call| call.response).map(Box::from),
        kind,
        notes: Vec::new(),
    }
}

pub(crate) fn event_kind(call: Call<'_>, reply: &Reply, took: Option<Duration>) -> EventKind {
    let finished = |cause: &str| {
        let (arguments, result) = (call.arguments.into(), reply.content().into());
        EventKind::ToolCall(ToolCall::new(arguments, result, reply.is_error(), took, cause.into()))
    };
    match &reply.kind {
        ReplyKind::Step(step) => EventKind::Step(step.clone()),
        ReplyKind::Refused(reason) => EventKind::Refusal(Refusal::new(
            reason.clone(),
            reply.content().into(),
            call.arguments.into(),
        )),
        ReplyKind::Success => finished(""),
        ReplyKind::Failure { cause } => finished(cause),
    }
}
