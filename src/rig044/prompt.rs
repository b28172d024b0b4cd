//! What the hooks know of one prompt.

use std::{
    collections::HashMap,
    mem::replace,
    sync::{Arc, Mutex, OnceLock},
};

use rig_agent::agent::HookContext;
use rig_core::effect::EffectId;

use super::{dispatches::Dispatch, meter::Meter};
use crate::{
    run::{Run, SignalPolicy},
    tool::{Call, Reply},
    toolset::Toolset,
    trace::{Note, Signal, lock},
};

/// It lives in the prompt's scratchpad, and is dropped with the prompt.
pub(super) struct Prompt {
    toolset: Toolset,
    run: OnceLock<Run>,
    pub meter: Meter,
    pub policy: Mutex<SignalPolicy>,
    /// The first signal of the turn that is under way.
    pub signal: Mutex<Option<Signal>>,
    /// The last turn whose text was recorded.
    pub spoken_turn: Mutex<usize>,
    /// The last turn in which a call was made.
    calling_turn: Mutex<usize>,
    /// Calls whose name was mended, by the tool's name and the call's id, if rig knew that yet.
    pub renamed: Mutex<Vec<(String, String, Note)>>,
    /// The calls that have no outcome yet. `None` is one that a guard refused, and has recorded.
    pub calls: Mutex<HashMap<EffectId, Option<Arc<Dispatch>>>>,
}

impl Prompt {
    pub fn find(context: &HookContext) -> Option<Arc<Self>> {
        context.scratchpad().get()
    }

    pub fn start(context: &HookContext, toolset: Toolset) -> Arc<Self> {
        let (run, policy, signal, spoken_turn, calling_turn, renamed, calls) = Default::default();
        let prompt = Arc::new(Self {
            toolset,
            run,
            meter: Meter::default(),
            policy,
            signal,
            spoken_turn,
            calling_turn,
            renamed,
            calls,
        });
        context.scratchpad().insert(prompt.clone());
        prompt
    }

    pub fn run(&self) -> &Run {
        self.run.get_or_init(|| self.toolset.start_run())
    }

    pub fn use_run(&self, run: &Run) -> Result<(), &'static str> {
        // The run would bring its own guards and sinks, in place of the agent's.
        if !run.toolset().is_same(&self.toolset) {
            return Err("`in_run` was given a run of another toolset than the agent's");
        }
        self.run.set(run.clone()).map_err(|_| "`in_run` takes one run for a prompt")
    }

    /// Whether a call that is made now follows another of the same turn.
    pub fn is_parallel(&self, context: &HookContext) -> bool {
        replace(&mut *lock(&self.calling_turn), context.turn()) == context.turn()
    }

    pub fn take_rename_note(&self, call: Call<'_>) -> Option<Note> {
        let mut renamed = lock(&self.renamed);
        let is_it = |(name, id, _): &(String, String, Note)| {
            name == call.name && (id.is_empty() || Some(id.as_str()) == call.id)
        };
        let position = renamed.iter().position(is_it)?;
        Some(renamed.remove(position).2)
    }

    pub fn note_signal(&self, reply: &Reply) {
        let mut signal = lock(&self.signal);
        *signal = signal.or(reply.signal());
    }
}

// No hook runs for a call that is dropped before it ends, and its tool may already have acted.
impl Drop for Prompt {
    fn drop(&mut self) {
        for dispatch in lock(&self.calls).values().flatten() {
            let reply = dispatch.reply.get().cloned().unwrap_or_else(Reply::cancelled);
            let took = Some(dispatch.started.elapsed());
            dispatch.run.record_tool_call(dispatch.call.as_call(), reply, took);
        }
    }
}
