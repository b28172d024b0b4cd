//! What the hooks know of one prompt.

use std::{
    collections::HashMap,
    mem::{replace, take},
    sync::{Arc, Mutex, OnceLock},
};

use rig_agent::agent::HookContext;
use rig_core::effect::EffectId;

use super::{dispatches::Dispatch, meter::Meter};
use crate::{
    input::is_blank,
    run::{Ask, Move, Next, Offer, Run, Stop, Terms, Thinking, TurnPolicy},
    tool::{Call, Reply},
    toolset::Toolset,
    trace::{Note, lock},
};

/// It lives in the prompt's scratchpad, and is dropped with the prompt.
pub(super) struct Prompt {
    toolset: Toolset,
    run: OnceLock<Run>,
    pub meter: Meter,
    max_turns: usize,
    policy: Mutex<TurnPolicy>,
    user_said: OnceLock<String>,
    /// Set once the run knows where else an id can come from.
    pub has_id_sources: OnceLock<()>,
    /// Whether the latest results end as the offer says. rig lets no hook add to some.
    has_ending: Mutex<bool>,
    /// The policy's word on the latest turn, by its number. Several hooks can be first to ask.
    judged: Mutex<Option<(usize, Result<Next, Stop>)>>,
    /// The last turn that was cut off, and how many of its calls may run all the same.
    pub cut_off: Mutex<Option<(usize, usize)>>,
    /// How many calls of that turn have no outcome yet.
    pub calls_left: Mutex<usize>,
    /// The last turn in which a call was made, and how many it has had.
    calling_turn: Mutex<(usize, usize)>,
    /// Calls whose name was mended, by the tool's name and the call's id, if rig knew that yet.
    pub renamed: Mutex<Vec<(String, String, Note)>>,
    /// The calls that have no outcome yet. `None` is one that a guard refused, and has recorded.
    pub calls: Mutex<HashMap<EffectId, Option<Arc<Dispatch>>>>,
}

impl Prompt {
    pub fn find(context: &HookContext) -> Option<Arc<Self>> {
        context.scratchpad().get()
    }

    pub fn start(context: &HookContext, toolset: Toolset, max_turns: usize) -> Arc<Self> {
        let (run, policy, judged, cut_off, calls_left, calling_turn, renamed, calls) =
            Default::default();
        let prompt = Arc::new(Self {
            toolset,
            run,
            meter: Meter::default(),
            max_turns,
            policy,
            user_said: OnceLock::new(),
            has_id_sources: OnceLock::new(),
            has_ending: Mutex::new(false),
            judged,
            cut_off,
            calls_left,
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

    pub fn take_user_message(&self, text: String) {
        self.run().record_user_message(self.user_said.get_or_init(|| text));
    }

    pub fn begin_request(&self) {
        self.run().begin_response(0, None);
        if !take(&mut *lock(&self.has_ending)) {
            self.run().with_thinking(Thinking::excuse);
        }
    }

    /// The place in its turn of a call that is made now.
    pub fn next_position(&self, context: &HookContext) -> usize {
        let (turn, calls) = &mut *lock(&self.calling_turn);
        *calls = if replace(turn, context.turn()) == context.turn() { *calls + 1 } else { 1 };
        *calls - 1
    }

    /// Puts the turn's response before the policy, once, and records what is no call or answer.
    pub fn judge(&self, context: &HookContext, made: &Move, text: &str) -> Result<Next, Stop> {
        if let Some((_, next)) =
            lock(&self.judged).as_ref().filter(|(turn, _)| *turn == context.turn())
        {
            return next.clone();
        }
        let offer = self.offer();
        let next = lock(&self.policy).on_response(&offer, made);
        *lock(&self.judged) = Some((context.turn(), next.clone()));
        self.run().with_thinking(Thinking::excuse);
        match (made, &next) {
            _ if offer.ask == Ask::Thought => self.run().record_asked_thought(text),
            (Move::Calls { .. }, Ok(_)) if !is_blank(text) => self.run().record_answer(text),
            (Move::Faulty(fault), Ok(Next::Tell(_))) => {
                let signal = self.run().refuse(fault).signal();
                lock(&self.policy).on_signal(signal);
            }
            _ => {}
        }
        next
    }

    /// rig itself sends Claude no signed thinking that was made under another list of tools.
    pub fn offer(&self) -> Offer {
        let holds_back = self.toolset.order().offers_when_ready;
        lock(&self.policy).offer(
            self.run(),
            &self.toolset,
            Terms { ask: Ask::Tools, holds_back, max_turns: self.max_turns },
        )
    }

    /// Counts a call's outcome. If it is the turn's last, this gives what the host adds to it.
    pub fn take_ending(&self) -> Option<String> {
        let mut left = lock(&self.calls_left);
        *left = left.saturating_sub(1);
        let ending = (*left == 0).then(|| self.offer().ending)??;
        *lock(&self.has_ending) = true;
        self.toolset.write_ending(&ending, self.user_said.get().map_or("", String::as_str))
    }

    pub fn take_rename_note(&self, call: Call<'_>) -> Option<Note> {
        let mut renamed = lock(&self.renamed);
        let is_it = |(name, id, _): &(String, String, Note)| {
            name == call.name && (id.is_empty() || Some(id.as_str()) == call.id)
        };
        let position = renamed.iter().position(is_it)?;
        Some(renamed.remove(position).2)
    }

    pub fn note(&self, reply: &Reply) {
        lock(&self.policy).on_reply(reply);
    }
}

// No hook runs for a call that is dropped before it ends, and its tool may already have acted.
impl Drop for Prompt {
    fn drop(&mut self) {
        for dispatch in lock(&self.calls).values().flatten() {
            let reply = dispatch.reply.get().cloned().unwrap_or_else(Reply::cancelled);
            let took = Some(dispatch.started.elapsed());
            dispatch.run.finish_tool_call(
                dispatch.call.as_call().at(dispatch.position),
                reply,
                took,
            );
        }
    }
}
