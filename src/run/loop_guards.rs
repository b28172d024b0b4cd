//! What the loop guards know of a run. It follows from the events alone, so a run can be rebuilt.

use serde::{Deserialize, Serialize};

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

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct LoopGuards {
    steps: usize,
    reasoning_in_a_row: usize,
    refusals_in_a_row: usize,
    /// The calls that have run since the user spoke, with their results.
    results: Repeats,
    /// The thoughts, failures and results that have come since the last progress.
    since_progress: Repeats,
    /// Whether a call has waited for the host since the user spoke.
    has_waited: bool,
}

impl LoopGuards {
    /// Takes an event into account, and judges it. `is_reasoning` tells of the tool called.
    pub fn observe(
        &mut self,
        guards: &Guards,
        event: &Event,
        is_reasoning: bool,
    ) -> Option<Verdict> {
        let verdicts = match event.kind() {
            EventKind::Step(step) => self.on_step(guards, step),
            EventKind::Waiting(_) => {
                self.has_waited = true;
                return None;
            }
            // The host's no is no mistake of the model's, and a server can send a call twice.
            EventKind::Refusal(refusal)
                if self.has_waited && refusal.is(Reason::Declined)
                    || refusal.is(Reason::Repeated) =>
            {
                return None;
            }
            // The turn policy sets the limit on these.
            EventKind::Refusal(refusal) if refusal.is_of_reply() => return None,
            EventKind::ToolCall(call) => [self.on_result(guards, event, call), None, None],
            EventKind::Refusal(refusal) => self.on_refusal(guards, event, refusal, is_reasoning),
            EventKind::UserMessage(_) => {
                *self = Self { steps: self.steps, ..Self::default() };
                return None;
            }
            _ => return None,
        };
        verdicts.into_iter().flatten().min_by_key(|verdict| matches!(verdict, Verdict::Remind(_)))
    }

    /// Whether an event that is still to be observed is a result that the model has not had yet.
    pub fn is_new_result(&self, event: &Event) -> bool {
        let EventKind::ToolCall(call) = event.kind() else { return false };
        let same_call = repeats::of_call(event.tool_name(), call.arguments());
        !self.results.has(repeats::of_result(same_call, call.result()))
    }

    pub fn is_budget_spent(&self, guards: &Guards) -> bool {
        guards.max_steps.is_some_and(|max| self.steps >= max)
    }

    fn on_step(&mut self, guards: &Guards, step: &Step) -> [Option<Verdict>; 3] {
        self.steps = self.steps.saturating_add(1);
        self.refusals_in_a_row = 0;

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
        self.reasoning_in_a_row = self.reasoning_in_a_row.saturating_add(1);
        let excess = self.reasoning_in_a_row.saturating_sub(guards.limit_in_a_row());
        judge(Signal::TooManyInARow, excess, REMINDERS)
    }

    fn on_result(&mut self, guards: &Guards, event: &Event, call: &ToolCall) -> Option<Verdict> {
        (self.reasoning_in_a_row, self.refusals_in_a_row) = (0, 0);

        let same_call = repeats::of_call(event.tool_name(), call.arguments());
        let same_result = repeats::of_result(same_call, call.result());
        let is_new = self.results.count(same_result) == 1;
        if call.is_error() {
            return self.on_failure(guards, same_call);
        }
        if is_new {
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
            self.refusals_in_a_row = self.refusals_in_a_row.saturating_add(1);
        }
        let excess = self.refusals_in_a_row.saturating_sub(TRIES);
        let in_a_row =
            judge(Signal::RefusedCalls, excess, REMINDERS).filter(|_| guards.detect_failures);
        let needs_a_step = is_reasoning || refusal.is(Reason::Checkpoint);
        let is_dead_end = needs_a_step && self.is_budget_spent(guards);
        let budget = is_dead_end.then_some(Verdict::Stop(Signal::BudgetSpent));
        if is_reasoning {
            return [budget, self.on_reasoning_call(guards), in_a_row];
        }
        let same_call = repeats::of_call(event.tool_name(), refusal.arguments());
        [budget, in_a_row, self.on_failure(guards, same_call)]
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
