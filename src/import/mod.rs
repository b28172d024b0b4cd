//! Turns recorded conversations into events.

mod timeline;

use std::{io::Read, sync::Arc};

use futures_util::FutureExt;
use serde::Deserialize;
use serde_json::Value;

use self::timeline::Entry;
use crate::{
    error::Result,
    input::Records,
    run::{event_kind, new_event},
    tool::{Call, CallContext, CallResult, Reply, Tool},
    toolset::Toolset,
    trace::{Event, EventKind, Origin},
};

/// Streams recorded conversations as events, one `Vec` for each conversation.
///
/// The input is JSON Lines with `messages`, in any provider's form. Calls to the
/// toolset's reasoning tools become steps, and other calls keep their recorded results: no tool of
/// yours runs, no guard fires and no sink is called. Events have no time, and a run's id is its
/// position in the input, from 1. After a conversation that cannot be read, the next still can.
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
    records: Records<'a>,
    conversations: u64,
    run_prefix: String,
}

#[derive(Deserialize)]
#[serde(expecting = "a conversation: an object with `messages`")]
struct Transcript {
    #[serde(alias = "Messages")]
    messages: Vec<Value>,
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
            records: Records::new(name, source)?,
            conversations: 0,
            run_prefix: String::new(),
        })
    }

    /// Starts each run's id with `prefix`, so that several imports can share a log.
    #[must_use]
    pub fn run_prefix(mut self, prefix: impl Into<String>) -> Self {
        self.run_prefix = prefix.into();
        self
    }

    fn events(&self, transcript: Transcript) -> Result<Vec<Event>> {
        let entries = timeline::entries(&transcript.messages)
            .map_err(|problem| self.records.error(problem))?;
        let agent_name = self.toolset.settings().agent_name.clone();
        let origin = Arc::new(Origin {
            run_id: format!("{}{}", self.run_prefix, self.conversations),
            agent_name,
        });
        let events = (1..).zip(entries).map(|(id, entry)| match entry {
            Entry::UserMessage(text) => new_event(&origin, id, EventKind::UserMessage(text), None),
            Entry::Answer(text) => new_event(&origin, id, EventKind::Answer(text), None),
            Entry::Call(call, result) => {
                let (call, reply) = self.reread(call.as_call(), result.as_ref());
                let event = new_event(&origin, id, event_kind(call, &reply, None), Some(call));
                Event { notes: reply.notes, ..event }
            }
        });
        Ok(events.collect())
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
        (call, result.map_or_else(|| Reply::ok(""), Reply::from_result))
    }
}

impl Iterator for Import<'_> {
    type Item = Result<Vec<Event>>;

    fn next(&mut self) -> Option<Self::Item> {
        let transcript = self.records.next()?;
        self.conversations += 1;
        Some(transcript.and_then(|transcript| self.events(transcript)))
    }
}
