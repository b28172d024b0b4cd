//! What the hooks know of one prompt.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, OnceLock},
    time::Instant,
};

use rig_agent::agent::HookContext;
use rig_core::effect::EffectId;

use crate::{
    run::Run,
    tool::{Call, Reply},
    trace::{Signal, lock},
};

/// It lives in the prompt's scratchpad, and is dropped with the prompt.
#[derive(Default)]
pub(super) struct Prompt {
    pub run: OnceLock<Run>,
    /// The first signal, and the turn in which it came.
    pub signal: OnceLock<(Signal, usize)>,
    /// The calls to other tools that have no outcome yet.
    pub dispatches: Mutex<HashMap<EffectId, Dispatch>>,
}

pub(super) enum Dispatch {
    /// A guard said no, and has recorded that.
    Refused,
    Running {
        name: String,
        arguments: String,
        id: String,
        started: Instant,
    },
}

impl Prompt {
    pub fn of(context: &HookContext) -> Arc<Self> {
        context.scratchpad().get().unwrap_or_default()
    }

    /// The signal of an earlier turn, which this turn must answer.
    pub fn overdue_signal(&self, context: &HookContext) -> Option<Signal> {
        self.signal.get().filter(|(_, turn)| *turn < context.turn()).map(|(signal, _)| *signal)
    }
}

// No hook runs for a call that is dropped before it ends, and its tool may already have acted.
impl Drop for Prompt {
    fn drop(&mut self) {
        let Some(run) = self.run.get() else { return };
        for dispatch in lock(&self.dispatches).values() {
            if let Dispatch::Running { name, arguments, id, started } = dispatch {
                let call = Call::new(name, arguments).id(id);
                run.record_tool_call(call, Reply::cancelled(), Some(started.elapsed()));
            }
        }
    }
}
