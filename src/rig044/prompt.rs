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
    input::is_blank,
    run::{Next, Offer, Run, Said, Stop, TurnPolicy},
    tool::{Call, Reply},
    toolset::Toolset,
    trace::{Note, lock},
};

/// It lives in the prompt's scratchpad, and is dropped with the prompt.
pub(super) struct Prompt {
    toolset: Toolset,
    run: OnceLock<Run>,
    pub meter: Meter,
    pub policy: Mutex<TurnPolicy>,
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

    pub fn start(context: &HookContext, toolset: Toolset) -> Arc<Self> {
        let (run, policy, judged, cut_off, calls_left, calling_turn, renamed, calls) =
            Default::default();
        let prompt = Arc::new(Self {
            toolset,
            run,
            meter: Meter::default(),
            policy,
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

    /// The place in its turn of a call that is made now.
    pub fn next_position(&self, context: &HookContext) -> usize {
        let (turn, calls) = &mut *lock(&self.calling_turn);
        *calls = if replace(turn, context.turn()) == context.turn() { *calls + 1 } else { 1 };
        *calls - 1
    }

    /// Puts the turn's response before the policy, once, and records what is no call or answer.
    pub fn judge(&self, context: &HookContext, said: Said<'_>, text: &str) -> Result<Next, Stop> {
        if let Some((_, next)) =
            lock(&self.judged).as_ref().filter(|(turn, _)| *turn == context.turn())
        {
            return next.clone();
        }
        let offer = self.offer();
        let next = lock(&self.policy).on_response(&offer, said);
        *lock(&self.judged) = Some((context.turn(), next.clone()));
        match (said, &next) {
            _ if offer.thought_first => self.run().record_asked_thought(text),
            (Said::Calls(_), Ok(_))
            | (Said::Text(_) | Said::Plan(_) | Said::MissingCall(_), Ok(Next::Tell(_)))
                if !is_blank(text) =>
            {
                self.run().record_answer(text)
            }
            (Said::CallAsText, Ok(_)) => {
                self.run().refuse_call_as_text(text).iter().for_each(|refusal| self.note(refusal))
            }
            _ => {}
        }
        next
    }

    /// rig itself sends Claude no signed thinking that was made under another list of tools.
    pub fn offer(&self) -> Offer {
        self.run().offer(&lock(&self.policy), self.toolset.order().offers_when_ready)
    }

    /// Counts a call's outcome. If it is the turn's last, this gives any cue for a thought.
    pub fn take_cue(&self) -> Option<String> {
        let mut left = lock(&self.calls_left);
        *left = left.saturating_sub(1);
        if *left == 0 { lock(&self.policy).take_cue() } else { None }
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
