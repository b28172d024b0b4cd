//! Turns recorded conversations into events.

mod conversations;
mod layout;
mod timeline;
mod unpack;

use std::{collections::BTreeMap, io::Read, sync::Arc};

use futures_util::FutureExt;
use serde_json::Value;

use self::{conversations::Conversations, layout::Layout, timeline::Entry};
use crate::{
    error::Result,
    input::Records,
    run::{event_kind, new_event},
    tool::{Call, CallContext, CallResult, Nudge, Reply, Tool, Warning},
    toolset::Toolset,
    trace::{Event, EventKind, Origin, Reason, Step},
};

/// A file can name any number of unknown things, so past this many they are counted together.
const MAX_KINDS_OF_LOSS: usize = 20;

/// Streams recorded conversations as events, one `Vec` for each conversation.
///
/// The input is JSON Lines or a JSON array. A conversation is a request's body or a bare list of
/// messages, in any provider's form or ShareGPT's, or one of τ-bench's results. If it has a `task_id` and a
/// `reward`, or a `task` and a `score`, its last event is an [`Outcome`](crate::Outcome).
///
/// Calls to the toolset's reasoning tools become steps, and other calls keep their recorded results:
/// no tool of yours runs, no guard fires and no sink is called. Events have no time, and a run's id is
/// its position in the input, from 1. After a conversation that cannot be read, the next still can.
///
/// ```
/// use reasoning_toolkit::{ReasoningOptions, Toolset, create_reasoning_tools};
///
/// let recorded = r#"{"messages": [{"role": "user", "content": "Hello"}]}"#;
/// let tools = Toolset::from(create_reasoning_tools(ReasoningOptions::default())?);
/// for events in tools.import("recorded", recorded.as_bytes())? {
///     assert_eq!(events?[0].run_id(), "1");
/// }
/// # Ok::<(), reasoning_toolkit::Error>(())
/// ```
#[derive(Debug)]
pub struct Import<'a> {
    toolset: Toolset,
    conversations: Conversations<'a>,
    count: u64,
    run_prefix: String,
    setup: String,
    fingerprint: String,
    layout: Layout,
    error_prefix: Option<String>,
    losses: Losses,
}

/// How often each thing was left out or in doubt.
#[derive(Debug, Default)]
struct Losses(BTreeMap<String, u64>);

impl Losses {
    fn add(&mut self, what: String) {
        let is_listed = self.0.len() < MAX_KINDS_OF_LOSS || self.0.contains_key(&what);
        *self
            .0
            .entry(if is_listed { what } else { "yet other things left out".into() })
            .or_default() += 1;
    }
}

impl Toolset {
    /// Reads recorded conversations from `source`, which errors will call `name`. See [`Import`].
    pub fn import<'a>(
        &self,
        name: impl Into<String>,
        source: impl Read + Send + 'a,
    ) -> Result<Import<'a>> {
        Import::new(self.clone(), name.into(), source)
    }
}

impl<'a> Import<'a> {
    fn new(toolset: Toolset, name: String, source: impl Read + Send + 'a) -> Result<Self> {
        Ok(Self {
            toolset,
            conversations: Conversations::new(Records::new(name.clone(), source)?),
            count: 0,
            run_prefix: String::new(),
            setup: name,
            fingerprint: String::new(),
            layout: Layout::default(),
            error_prefix: None,
            losses: Losses::default(),
        })
    }

    /// Starts each run's id with `prefix`, so that several imports can share a log.
    #[must_use]
    pub fn run_prefix(mut self, prefix: impl Into<String>) -> Self {
        self.run_prefix = prefix.into();
        self
    }

    /// Names the setup in each outcome. The default is the name of the source.
    #[must_use]
    pub fn setup(mut self, name: impl Into<String>) -> Self {
        self.setup = name.into();
        self
    }

    /// Gives each outcome this [fingerprint](crate::Outcome::with_fingerprint), so that a comparison
    /// notices if another source has the same setup's name.
    #[must_use]
    pub fn fingerprint(mut self, fingerprint: impl Into<String>) -> Self {
        self.fingerprint = fingerprint.into();
        self
    }

    /// Takes the messages from this JSON pointer, such as `/request/messages`.
    #[must_use]
    pub fn messages_at(mut self, pointer: impl Into<String>) -> Self {
        self.layout.messages = Some(pointer.into());
        self
    }

    /// Takes the task's id from this JSON pointer.
    #[must_use]
    pub fn task_at(mut self, pointer: impl Into<String>) -> Self {
        self.layout.task = Some(pointer.into());
        self
    }

    /// Takes the score from this JSON pointer: true, false or a number from 0 to 1.
    #[must_use]
    pub fn score_at(mut self, pointer: impl Into<String>) -> Self {
        self.layout.score = Some(pointer.into());
        self
    }

    /// Counts a result that starts with this text as a failure. Chat Completions has no mark for one.
    #[must_use]
    pub fn error_prefix(mut self, text: impl Into<String>) -> Self {
        self.error_prefix = Some(text.into());
        self
    }

    /// What has been left out so far, or is in doubt: each kind once, with a count.
    pub fn warnings(&self) -> Vec<Warning> {
        let warning = |(what, count)| Warning::new(format!("{what}: {count}"));
        self.losses.0.iter().map(warning).collect()
    }

    fn events(&mut self, record: &Value) -> Result<Vec<Event>, String> {
        let mut lost = Vec::new();
        let messages = self.layout.messages(record, |what| lost.push(what))?;
        let entries = timeline::entries(&self.toolset, &messages, |what| lost.push(what))?;
        let outcome = self.layout.outcome(record, &self.setup, |what| lost.push(what))?;

        let agent_name = self.toolset.settings().agent_name.clone();
        let origin =
            Arc::new(Origin { run_id: format!("{}{}", self.run_prefix, self.count), agent_name });
        let mut events = Vec::new();
        for (id, entry) in (1..).zip(entries) {
            events.push(match entry {
                Entry::UserMessage(text) => {
                    new_event(&origin, id, EventKind::UserMessage(text), None)
                }
                Entry::Answer(text) => new_event(&origin, id, EventKind::Answer(text), None),
                Entry::Announcement(text) => {
                    let refusal = Reply::refusal(Reason::Announced, &Nudge::NothingDone.words());
                    new_event(&origin, id, event_kind(Call::new("", &text), &refusal, None), None)
                }
                Entry::Thought(kind, text) => {
                    new_event(&origin, id, EventKind::Step(Step::asked(kind, &text)), None)
                }
                Entry::Call(call, position, result) => {
                    let (call, reply) = self.reread(call.as_call().at(position), result.as_ref());
                    let kind = event_kind(call, &reply, None);
                    if result.is_none() && matches!(kind, EventKind::ToolCall(_)) {
                        lost.push("calls with no result, which count as failed".into());
                    }
                    Event { notes: reply.notes, ..new_event(&origin, id, kind, Some(call)) }
                }
            });
        }
        if let Some(outcome) = outcome {
            events.push(new_event(
                &origin,
                events.len() as u64 + 1,
                EventKind::Outcome(outcome.with_fingerprint(&self.fingerprint)),
                None,
            ));
        }
        if events.is_empty() {
            lost.push("conversations with nothing to record".into());
        }
        lost.into_iter().for_each(|what| self.losses.add(what));
        Ok(events)
    }

    /// A reasoning call is read again, under its tool's own name. Any other keeps its result.
    fn reread<'c>(&'c self, call: Call<'c>, result: Option<&CallResult>) -> (Call<'c>, Reply) {
        // Reasoning tools never wait, so one poll finishes them.
        let read =
            |tool: &dyn Tool| tool.call(call.arguments, &CallContext::default()).now_or_never();
        if let Some(reply) =
            self.toolset.tool(call.name).filter(|tool| tool.is_reasoning()).and_then(read)
        {
            return (call, reply);
        }
        // The recorded agent's tools are not known, so only a step shows that ours was meant.
        if let Some((tool, note)) = self.toolset.meant_by(call.name, &[])
            && let Some(mut reply) = read(tool).filter(|reply| reply.step().is_some())
        {
            reply.notes.push(note);
            return (Call { name: tool.name(), ..call }, reply);
        }
        let has_prefix =
            |text: &str| self.error_prefix.as_ref().is_some_and(|start| text.starts_with(start));
        let reply = match result {
            Some(result) if has_prefix(&result.content) => Reply::error(&result.content),
            Some(result) => Reply::from_result(result),
            None => Reply::error("").with_cause("no result was recorded".into()),
        };
        (call, reply)
    }
}

impl Iterator for Import<'_> {
    type Item = Result<Vec<Event>>;

    fn next(&mut self) -> Option<Self::Item> {
        let record = self.conversations.next(&self.layout)?;
        self.count += 1;
        Some(record.and_then(|record| {
            self.events(&record).map_err(|problem| self.conversations.error(problem))
        }))
    }
}
