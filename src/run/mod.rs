//! One conversation: its events, its guards and the host's state.

mod acting;
mod announcement;
mod calls;
mod checkpoint;
mod ids;
mod journal;
mod lookups;
mod loop_guards;
mod moves;
mod offer;
mod order;
mod policy;
mod progress;
mod refusals;
mod repeats;
mod replay;
mod response;
mod start;
mod thinking;
mod verdict;

use std::{
    fmt,
    sync::{Arc, Mutex, atomic::Ordering},
};

#[cfg(feature = "rig044")]
pub(crate) use self::calls::call_without_panic;
pub(crate) use self::journal::{Digest, event_kind, new_event};
#[cfg(feature = "rig044")]
pub(crate) use self::policy::Stop;
use self::{ids::Mentions, journal::Journal, replay::OpenCalls};
pub(crate) use self::{
    moves::{Fault, Misfit, Move},
    offer::{Ask, MayAnswer, Offer, Opening},
    policy::{MAX_TURNS, Next, Terms, TurnPolicy},
    thinking::Thinking,
};
use crate::{
    prompt::Section,
    tool::State,
    toolset::Toolset,
    trace::{Event, EventKind, Outcome, Sink, Step, Usage, lock},
};

/// One conversation: its events, its guards, and any values of yours.
///
/// Clones share all that, and dropping the last one frees it. It needs no particular async runtime.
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
/// assert_eq!(reply.content(), "Noted. Now answer the user.");
/// assert_eq!(run.steps()[0].next_action(), Some(NextAction::FinalAnswer));
/// # Ok::<(), reasoning_toolkit::Error>(()) }).unwrap();
/// ```
#[derive(Clone)]
pub struct Run(Arc<Shared>);

struct Shared {
    journal: Journal,
    state: State,
    open_calls: Mutex<OpenCalls>,
}

impl Run {
    fn new(toolset: Toolset, id: String) -> Self {
        let (state, open_calls) = Default::default();
        Self(Arc::new(Shared { journal: Journal::new(toolset, id), state, open_calls }))
    }

    fn restore(&self, events: impl IntoIterator<Item = Event>) {
        events
            .into_iter()
            .filter(|event| event.run_id() == self.id())
            .for_each(|event| self.0.journal.restore(event));
    }

    /// Gives the run a value of yours, such as a tenant or a database handle.
    ///
    /// Its tools get it from [`CallContext::state`](crate::CallContext::state). A run holds one
    /// value of each type, and never logs it. So give it again to a run that you resume.
    #[must_use]
    pub fn with_state<T: Send + Sync + 'static>(self, value: T) -> Self {
        self.0.state.set(value);
        self
    }

    /// The value of this type that the run was given [`with_state`](Self::with_state).
    pub fn state<T: Send + Sync + 'static>(&self) -> Option<Arc<T>> {
        self.0.state.get()
    }

    /// Records what the user said. The loop guards start afresh, so report every message.
    pub fn record_user_message(&self, text: impl Into<String>) {
        self.0.journal.record_message(EventKind::UserMessage(text.into()));
    }

    /// Tells the run your system prompt, from which an [action](crate::ToolsetBuilder::actions)
    /// may take an id. Until then, a run cannot know that an id is made up, and lets any pass.
    ///
    /// A [`Conversation`](crate::Conversation) and rig do this themselves. The prompt is not logged,
    /// so give it again to a run that you resume.
    pub fn set_system_prompt(&self, prompt: &str) {
        if self.toolset().actions().checks_ids() {
            let mut mentions = Mentions::default();
            // A small model copies the ids of the examples.
            mentions
                .add(&Section::Examples.cut_from(&self.toolset().system_prompt_with(prompt, "")));
            self.0.journal.with_order(|order| order.acting.prompt = Some(mentions));
        }
    }

    /// Records the model's answer to the user.
    pub fn record_answer(&self, text: impl Into<String>) {
        self.0.journal.record_message(EventKind::Answer(text.into()));
    }

    /// Records the tokens of one request. A [`Conversation`](crate::Conversation) and rig do that themselves.
    pub fn record_usage(&self, input_tokens: u64, output_tokens: u64) {
        self.record_reported(Some(Usage::new(input_tokens, output_tokens)));
    }

    pub(crate) fn record_reported(&self, usage: Option<Usage>) {
        if let Some(usage) = usage {
            self.0.journal.record_message(EventKind::Usage(usage));
        }
    }

    /// Records how the run did on its task. Of several outcomes, the last one counts.
    pub fn record_outcome(&self, outcome: Outcome) {
        self.0.journal.record_message(EventKind::Outcome(outcome));
    }

    /// Sends this run's further events to `sink` too, beside the toolset's sinks.
    ///
    /// The run keeps the sink, so a sink that keeps a clone of the run keeps both for ever. If it
    /// needs the run, use [`watch`](Self::watch).
    pub fn add_sink(&self, sink: impl Sink) {
        self.0.journal.add_sink(Arc::new(sink));
    }

    /// Like [`add_sink`](Self::add_sink), for a closure that also needs the run.
    ///
    /// ```
    /// # let run = reasoning_toolkit::Toolset::builder().build()?.start_run();
    /// run.watch(|run, event| eprintln!("event {} follows {} steps", event.id(), run.steps().len()));
    /// # Ok::<(), reasoning_toolkit::Error>(())
    /// ```
    pub fn watch(&self, watcher: impl Fn(&Run, &Event) + Send + Sync + 'static) {
        let shared = Arc::downgrade(&self.0);
        self.add_sink(move |event: &Event| {
            if let Some(shared) = shared.upgrade() {
                watcher(&Self(shared), event);
            }
        });
    }

    /// Calls `hear` whenever a call has passed the guards and [starts](Sink::call_started).
    pub fn on_call_start(&self, hear: impl Fn(&Event) + Send + Sync + 'static) {
        struct Starts<F>(F);

        impl<F: Fn(&Event) + Send + Sync + 'static> Sink for Starts<F> {
            fn record(&self, _: &Event) -> std::io::Result<()> {
                Ok(())
            }

            fn call_started(&self, event: &Event) {
                self.0(event);
            }
        }

        self.add_sink(Starts(hear));
    }

    pub(crate) fn usage(&self) -> Usage {
        self.0.journal.usage()
    }

    pub(crate) fn digest(&self) -> Option<Digest> {
        self.0.journal.digest()
    }

    pub(crate) fn restore_digest(&self, digest: Digest) {
        self.0.journal.restore_digest(digest);
    }

    pub(crate) fn with_thinking<T>(&self, ask: impl FnOnce(&mut Thinking) -> T) -> T {
        self.0.journal.with_thinking(ask)
    }

    /// The toolset as the model has it now.
    fn toolset_in_use(&self) -> &Toolset {
        self.toolset().in_use(self.with_thinking(|thinking| thinking.has_changed_over))
    }

    fn may_think(&self) -> bool {
        !self.0.journal.is_budget_spent()
    }

    /// The tool whose call the host should now ask a thought about.
    fn thought_owed_after(&self, toolset: &Toolset) -> Option<String> {
        let tool = self.with_thinking(|thinking| thinking.owed_after().map(str::to_owned));
        tool.filter(|_| self.may_think() && toolset.all_cues().next().is_some())
    }

    fn actions_never_done(&self) -> Vec<String> {
        self.0.journal.with_deeds(|deeds| deeds.never_done(self.toolset()))
    }

    pub(crate) fn toolset(&self) -> &Toolset {
        &self.0.journal.toolset
    }

    /// The run's id.
    pub fn id(&self) -> &str {
        &self.0.journal.origin.run_id
    }

    /// The steps that are still in memory, oldest first.
    pub fn steps(&self) -> Vec<Step> {
        lock(&self.0.journal.memory).steps().cloned().collect()
    }

    /// The events that are still in memory, oldest first.
    pub fn events(&self) -> Vec<Event> {
        lock(&self.0.journal.memory).events().cloned().collect()
    }

    /// How many events the run has dropped to stay within its
    /// [memory limits](crate::ToolsetBuilder::max_run_events). Sinks saw them all.
    pub fn dropped_events(&self) -> u64 {
        lock(&self.0.journal.memory).dropped
    }

    /// How many times a sink has failed to take one of this run's events.
    pub fn sink_errors(&self) -> u64 {
        self.0.journal.sink_errors.load(Ordering::Relaxed)
    }
}

// Without the events, so that printing a run leaks no thought.
impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run").field("id", &self.id()).finish_non_exhaustive()
    }
}
