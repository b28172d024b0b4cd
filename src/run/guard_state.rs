//! What the guards know of a run. It follows from the events alone, so a run can be rebuilt.

use super::{
    repeats::{self, Repeats},
    verdict::Verdict,
};
use crate::{
    toolset::Guards,
    trace::{Event, EventKind, Reason, Refusal, Signal, Step, ToolCall},
};

/// How many reminders come before the signal, but for a repeated thought.
const REMINDERS: usize = 2;
/// How often a call may fail, be refused or repeat itself before the first reminder.
const TRIES: usize = 2;

#[derive(Debug, Default)]
pub(super) struct GuardState {
    steps: usize,
    reasoning_in_a_row: usize,
    refusals_in_a_row: usize,
    /// The calls that have succeeded since the user spoke, with their results.
    results: Repeats,
    /// The thoughts, failures and results that have come since the last progress.
    since_progress: Repeats,
    checkpoint: Checkpoint,
}

#[derive(Debug, Default)]
struct Checkpoint {
    has_reasoned_since_result: bool,
    has_unused_thought: bool,
    /// Whether the model's latest response has called a tool that is not for reasoning.
    has_acted_in_turn: bool,
}

impl GuardState {
    /// Takes an event into account, and judges it. `is_reasoning` tells of the tool called.
    pub fn observe(
        &mut self,
        guards: &Guards,
        event: &Event,
        is_reasoning: bool,
    ) -> Option<Verdict> {
        let verdicts = match event.kind() {
            EventKind::Step(step) => self.on_step(guards, step, event.parallel),
            EventKind::ToolCall(call) => [self.on_result(guards, event, call), None, None],
            EventKind::Refusal(refusal) => self.on_refusal(guards, event, refusal, is_reasoning),
            EventKind::UserMessage(_) => {
                let has_reasoned_since_result = self.checkpoint.has_reasoned_since_result;
                let checkpoint = Checkpoint { has_reasoned_since_result, ..Checkpoint::default() };
                *self = Self { steps: self.steps, checkpoint, ..Self::default() };
                return None;
            }
            _ => return None,
        };
        verdicts.into_iter().flatten().min_by_key(|verdict| matches!(verdict, Verdict::Remind(_)))
    }

    pub fn is_budget_spent(&self, guards: &Guards) -> bool {
        guards.max_steps.is_some_and(|max| self.steps >= max)
    }

    /// Whether a tool that is not for reasoning may run now. Either way, it uses the thought up.
    pub fn admit(&mut self, guards: &Guards, name: &str) -> bool {
        let Checkpoint { has_reasoned_since_result, has_unused_thought, .. } = self.checkpoint;
        self.checkpoint.on_action();
        let has_passed =
            if guards.strict_checkpoint { has_unused_thought } else { has_reasoned_since_result };
        has_passed || !guards.checkpoint.iter().any(|guarded| guarded == name)
    }

    fn on_step(&mut self, guards: &Guards, step: &Step, parallel: bool) -> [Option<Verdict>; 3] {
        self.steps += 1;
        self.refusals_in_a_row = 0;
        self.checkpoint.has_acted_in_turn &= parallel;
        self.checkpoint.has_reasoned_since_result = true;
        self.checkpoint.has_unused_thought = !self.checkpoint.has_acted_in_turn;

        // A log without text says nothing about repeats.
        let can_repeat = guards.detect_repeats && !step.text().is_empty();
        let times = if can_repeat { self.since_progress.count(repeats::of_step(step)) } else { 1 };
        [
            self.is_budget_spent(guards).then_some(Verdict::Remind(Signal::BudgetSpent)),
            judge(Signal::RepeatedThought, times - 1, 1),
            self.on_reasoning_call(guards),
        ]
    }

    fn on_reasoning_call(&mut self, guards: &Guards) -> Option<Verdict> {
        self.reasoning_in_a_row += 1;
        let excess = self.reasoning_in_a_row.saturating_sub(guards.limit_in_a_row());
        judge(Signal::TooManyInARow, excess, REMINDERS)
    }

    fn on_result(&mut self, guards: &Guards, event: &Event, call: &ToolCall) -> Option<Verdict> {
        (self.reasoning_in_a_row, self.refusals_in_a_row) = (0, 0);
        self.checkpoint.has_reasoned_since_result = false;
        self.checkpoint.on_action();

        let same_call = repeats::of_call(event.tool_name(), call.arguments());
        if call.is_error() {
            return self.on_failure(guards, same_call);
        }
        let same_result = repeats::of_result(same_call, call.result());
        let is_progress = self.results.count(same_result) == 1;
        if is_progress {
            self.since_progress = Repeats::default();
        }
        self.since_progress.forget(same_call);
        let excess = self.since_progress.count(same_result).saturating_sub(TRIES);
        judge(Signal::RepeatedCall, excess, REMINDERS).filter(|_| guards.detect_repeated_calls)
    }

    fn on_failure(&mut self, guards: &Guards, same_call: u64) -> Option<Verdict> {
        let excess = self.since_progress.count(same_call).saturating_sub(TRIES);
        judge(Signal::FailingCall, excess, REMINDERS).filter(|_| guards.detect_failures)
    }

    fn on_refusal(
        &mut self,
        guards: &Guards,
        event: &Event,
        refusal: &Refusal,
        is_reasoning: bool,
    ) -> [Option<Verdict>; 3] {
        // The calls of one response count once, as the model has seen none of their refusals yet.
        if !event.parallel || self.refusals_in_a_row == 0 {
            self.refusals_in_a_row += 1;
        }
        let excess = self.refusals_in_a_row.saturating_sub(TRIES);
        let in_a_row =
            judge(Signal::RefusedCalls, excess, REMINDERS).filter(|_| guards.detect_failures);
        let needs_a_step = is_reasoning || refusal.is(Reason::Checkpoint);
        let is_dead_end = needs_a_step && self.is_budget_spent(guards);
        let budget = is_dead_end.then_some(Verdict::Stop(Signal::BudgetSpent));
        if is_reasoning {
            self.checkpoint.has_acted_in_turn &= event.parallel;
            return [budget, self.on_reasoning_call(guards), in_a_row];
        }
        self.checkpoint.on_action();
        let same_call = repeats::of_call(event.tool_name(), refusal.arguments());
        [budget, in_a_row, self.on_failure(guards, same_call)]
    }
}

impl Checkpoint {
    fn on_action(&mut self) {
        (self.has_unused_thought, self.has_acted_in_turn) = (false, true);
    }
}

/// The verdict on something that has come `excess` times too often.
fn judge(signal: Signal, excess: usize, reminders: usize) -> Option<Verdict> {
    match excess {
        0 => None,
        _ if excess <= reminders => Some(Verdict::Remind(signal)),
        _ => Some(Verdict::Stop(signal)),
    }
}
