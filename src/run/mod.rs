//! One conversation: the way from a call to its reply.

mod guard_state;
mod journal;
mod start;

use std::{
    fmt,
    panic::AssertUnwindSafe,
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use futures_util::{FutureExt, TryFutureExt, future::join_all};

use self::journal::Journal;
pub(crate) use self::journal::{event_kind, new_event};
use crate::{
    input::nests_too_deeply,
    tool::{Call, CallContext, MAX_REFUSAL_CHARS, Reply, Tool},
    toolset::Toolset,
    trace::{Event, EventKind, NextAction, Sink, Step, lock},
};

/// One conversation's state: its events and its guards.
///
/// Clones share that state, and dropping the last one frees it. It needs no particular async runtime.
///
/// ```
/// use reasoning_toolkit::{NextAction, ReasoningOptions, Toolset, create_reasoning_tools};
/// # futures::executor::block_on(async {
///
/// let tools = Toolset::from(create_reasoning_tools(ReasoningOptions::default())?);
/// let run = tools.start_run();
/// run.record_user_message("Is there room for three?");
///
/// let arguments = r#"{"result":"4 seats","analysis":"Enough.","next_action":"final_answer"}"#;
/// let reply = run.call("analyze", arguments).await;
/// assert_eq!(reply.content(), "Noted. Next: final_answer.");
/// assert_eq!(run.last_next_action(), Some(NextAction::FinalAnswer));
/// # Ok::<(), reasoning_toolkit::Error>(()) }).unwrap();
/// ```
#[derive(Clone)]
pub struct Run(Arc<Journal>);

impl Run {
    fn new(toolset: Toolset, id: String) -> Self {
        Self(Arc::new(Journal::new(toolset, id)))
    }

    fn restore(&self, events: impl IntoIterator<Item = Event>) {
        events
            .into_iter()
            .filter(|event| event.run_id() == self.id())
            .for_each(|event| self.0.restore(event));
    }

    /// Runs one call from the model, and records it. `arguments` is the provider's raw text.
    ///
    /// It cannot fail: bad arguments, an unknown tool, an error and a panic all give a reply that
    /// the model can act on. A call that you cancel, as with a time-out, is recorded as failed.
    pub async fn call(&self, name: &str, arguments: &str) -> Reply {
        self.call_one(Call::new(name, arguments)).await
    }

    pub(crate) async fn call_one(&self, call: Call<'_>) -> Reply {
        match self.admit(call) {
            Ok(tool) => self.execute(tool, call).await,
            Err(refusal) => refusal,
        }
    }

    /// Runs the calls of one turn concurrently. The replies come back in the calls' order.
    ///
    /// First the calls are checked in order, and reasoning calls are recorded on the way. So a
    /// thought passes a checkpoint for the calls after it, but has seen no result of this turn.
    /// Then the other tools run, and each is recorded as it ends.
    ///
    /// ```
    /// # use reasoning_toolkit::*;
    /// # futures::executor::block_on(async {
    /// # let run = Toolset::from(create_reasoning_tools(ReasoningOptions::default())?).start_run();
    /// let calls = [
    ///     Call::new("think", r#"{"title":"Plan","thought":"Ask for the weather."}"#).id("call_1"),
    ///     Call::new("get_weather", "{}").id("call_2"),
    /// ];
    /// let replies = run.call_all(calls).await;
    /// assert_eq!(replies[1].content(), "There is no such tool. Call one of: think, analyze.");
    /// # Ok::<(), Error>(()) }).unwrap();
    /// ```
    pub fn call_all<'a>(
        &self,
        calls: impl IntoIterator<Item = Call<'a>>,
    ) -> impl Future<Output = Vec<Reply>> + Send {
        // Collected at once, so that the future is `Send` whatever the iterator is.
        self.call_turn(calls.into_iter().collect())
    }

    async fn call_turn(&self, calls: Vec<Call<'_>>) -> Vec<Reply> {
        let mut pending = Vec::with_capacity(calls.len());
        for call in calls {
            let admitted = match self.admit(call) {
                Ok(tool) if tool.is_reasoning() => Err(self.execute(tool, call).await),
                other => other,
            };
            pending.push(async move {
                match admitted {
                    Ok(tool) => self.execute(tool, call).await,
                    Err(finished) => finished,
                }
            });
        }
        join_all(pending).await
    }

    /// Asks whether the host may run one of its own tools now. If the limits or a
    /// [checkpoint](crate::Guards::checkpoint) say no, this records the refusal, which is the error
    /// and goes to the model.
    pub fn check_tool_call(&self, call: Call<'_>) -> Result<(), Reply> {
        let refusal = self.refusal_for_size(call).or_else(|| self.refusal_for_action(call));
        refusal.map_or(Ok(()), |refusal| Err(self.0.record_call(call, refusal, None)))
    }

    /// Records a call that the host ran itself, with [`Reply::ok`] or [`Reply::error`] as its
    /// result. The guards count it as tool use.
    pub fn record_tool_call(&self, call: Call<'_>, reply: Reply, duration: Option<Duration>) {
        self.0.record_call(call, reply, duration);
    }

    /// Records what the user said. The loop guards start afresh, so report every message.
    pub fn record_user_message(&self, text: impl Into<String>) {
        self.0.record_message(EventKind::UserMessage(text.into()));
    }

    /// Records the model's answer to the user.
    pub fn record_answer(&self, text: impl Into<String>) {
        self.0.record_message(EventKind::Answer(text.into()));
    }

    /// Sends this run's further events to `sink` too, beside the toolset's sinks.
    pub fn add_sink(&self, sink: impl Sink) {
        self.0.add_sink(Box::new(sink));
    }

    /// The run's id.
    pub fn id(&self) -> &str {
        &self.0.origin.run_id
    }

    /// The steps that are still in memory, oldest first.
    pub fn steps(&self) -> Vec<Step> {
        lock(&self.0.memory).steps().cloned().collect()
    }

    /// The events that are still in memory, oldest first.
    pub fn events(&self) -> Vec<Event> {
        lock(&self.0.memory).events().cloned().collect()
    }

    /// What the latest analysis decided.
    pub fn last_next_action(&self) -> Option<NextAction> {
        *lock(&self.0.last_next_action)
    }

    /// How many events the run has dropped to stay within its
    /// [memory limits](crate::ToolsetBuilder::max_run_events). Sinks saw them all.
    pub fn dropped_events(&self) -> u64 {
        lock(&self.0.memory).dropped()
    }

    /// How many times a sink has failed to take one of this run's events.
    pub fn sink_errors(&self) -> u64 {
        self.0.sink_errors.load(Ordering::Relaxed)
    }

    /// The tool to run, or else the recorded refusal.
    fn admit(&self, call: Call<'_>) -> Result<&dyn Tool, Reply> {
        let toolset = &self.0.toolset;
        let refusal = match (toolset.tool(call.name), self.refusal_for_size(call)) {
            (_, Some(refusal)) => refusal,
            (None, None) => unknown_tool(toolset.tools().iter().map(|tool| tool.name())),
            (Some(tool), None) if tool.is_reasoning() => return Ok(tool),
            (Some(tool), None) => match self.refusal_for_action(call) {
                Some(refusal) => refusal,
                None => return Ok(tool),
            },
        };
        Err(self.0.record_call(call, refusal, None))
    }

    /// Records a call to a tool that is not among `available`.
    #[cfg(feature = "rig044")]
    pub(crate) fn refuse_unknown(&self, call: Call<'_>, available: &[String]) -> Reply {
        self.0.record_call(call, unknown_tool(available.iter().map(String::as_str)), None)
    }

    fn refusal_for_size(&self, call: Call<'_>) -> Option<Reply> {
        let max_bytes = self.0.toolset.settings().max_argument_bytes;
        (call.arguments.len() > max_bytes).then(|| {
            let message =
                format!("The arguments are over {max_bytes} bytes. Call again with shorter ones.");
            Reply::refusal("too_large", &message)
        })
    }

    fn refusal_for_action(&self, call: Call<'_>) -> Option<Reply> {
        if nests_too_deeply(call.arguments) {
            return Some(Reply::too_deep());
        }
        let toolset = &self.0.toolset;
        let is_guarded = toolset.settings().guards.checkpoint.iter().any(|name| name == call.name);
        if !is_guarded || self.0.has_reasoned_since_result() {
            return None;
        }
        let reasoning = toolset.tools().first().map_or("", |tool| tool.name());
        let message = format!(
            "Not run. First use {reasoning} to check that this action is right, then call again."
        );
        Some(Reply::refusal("checkpoint", &message))
    }

    async fn execute(&self, tool: &dyn Tool, call: Call<'_>) -> Reply {
        let journal = &self.0;
        let context = CallContext {
            origin: Some(&journal.origin),
            call_id: call.id,
            memory: Some(&journal.memory),
        };
        let mut running =
            Running { journal, call, started: (!tool.is_reasoning()).then(Instant::now) };
        let reply = call_without_panic(tool, call.arguments, &context).await;
        journal.record_call(call, reply, running.started.take().map(|started| started.elapsed()))
    }
}

/// Records a call that is dropped before it ends, since the tool may already have acted.
struct Running<'a> {
    journal: &'a Journal,
    call: Call<'a>,
    started: Option<Instant>,
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        if let Some(started) = self.started {
            self.journal.record_call(self.call, Reply::cancelled(), Some(started.elapsed()));
        }
    }
}

pub(crate) fn call_without_panic<'a>(
    tool: &'a dyn Tool,
    arguments: &'a str,
    context: &'a CallContext<'a>,
) -> impl Future<Output = Reply> + Send {
    let crashed = |_| Reply::error("The tool crashed. Try another way, or tell the user.");
    AssertUnwindSafe(tool.call(arguments, context)).catch_unwind().unwrap_or_else(crashed)
}

fn unknown_tool<'a>(available: impl Iterator<Item = &'a str>) -> Reply {
    let names = available.take(MAX_REFUSAL_CHARS).collect::<Vec<_>>().join(", ");
    let advice = if names.is_empty() {
        "Answer without tools".into()
    } else {
        format!("Call one of: {names}")
    };
    Reply::refusal("unknown_tool", &format!("There is no such tool. {advice}."))
}

// Without the events, so that printing a run leaks no thought.
impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run").field("id", &self.id()).finish_non_exhaustive()
    }
}
