//! What to do about a reply with neither an answer nor a call.

use std::sync::{
    Mutex, PoisonError,
    atomic::{AtomicBool, Ordering},
};

use reasoning_toolkit::{EventKind, NextAction, Run, rig044::answer_in};
use rig_agent::agent::{AgentHook, HookContext, ModelTurnAction, ModelTurnFinished};
use rig_core::message::AssistantContent;

/// A model that has answered beside its final analysis often has nothing to add.
pub struct EarlierAnswer {
    run: Run,
    texts: Mutex<Texts>,
}

#[derive(Default)]
struct Texts {
    /// From the last reply, whose calls had not run yet.
    latest: Option<String>,
    answer: Option<String>,
}

impl EarlierAnswer {
    pub fn new(run: Run) -> Self {
        Self { run, texts: Mutex::default() }
    }

    /// Takes each reply in turn, and puts the earlier answer into an empty one.
    pub fn keep_or_restore(&self, reply: &mut Vec<AssistantContent>) {
        let mut texts = self.texts.lock().unwrap_or_else(PoisonError::into_inner);
        let newest = texts.latest.take().or(texts.answer.take());
        texts.answer = newest.filter(|_| self.has_just_concluded());
        if is_empty(reply) {
            reply.extend(texts.answer.take().map(AssistantContent::text));
        } else {
            texts.latest = Some(answer_in(reply)).filter(|text| !text.trim().is_empty());
        }
    }

    /// Text beside any other call, such as "Let me think.", is no answer.
    fn has_just_concluded(&self) -> bool {
        let last_call = self.run.events().into_iter().rfind(|event| {
            matches!(
                event.kind(),
                EventKind::Step(_) | EventKind::ToolCall(_) | EventKind::Refusal(_)
            )
        });
        last_call.and_then(|event| event.step()?.next_action()) == Some(NextAction::FinalAnswer)
    }
}

#[derive(Default)]
pub struct AskOnceMore {
    has_asked: AtomicBool,
}

impl AgentHook for AskOnceMore {
    async fn on_model_turn_finished(
        &self,
        _: &HookContext,
        turn: ModelTurnFinished<'_>,
    ) -> ModelTurnAction {
        if is_empty(turn.content) && !self.has_asked.swap(true, Ordering::Relaxed) {
            // The same request would get the same reply at temperature 0.
            ModelTurnAction::retry_with_feedback("You have not answered yet. Please go on.")
        } else {
            ModelTurnAction::Continue
        }
    }
}

fn is_empty(reply: &[AssistantContent]) -> bool {
    !reply.iter().any(|part| matches!(part, AssistantContent::ToolCall(_)))
        && answer_in(reply).trim().is_empty()
}
