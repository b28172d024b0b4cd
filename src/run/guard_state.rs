//! What the guards know of a run. It follows from the events alone, so a run can be rebuilt.

use std::{
    collections::{VecDeque, hash_map::Entry},
    hash::{BuildHasher, Hash, Hasher},
};

use foldhash::{HashMap, quality::FixedState};

use crate::{
    tool::Reply,
    toolset::Guards,
    trace::{EventKind, Signal, Step},
};

const REMINDERS_IN_A_ROW: usize = 2;
const REMEMBERED_THOUGHTS: usize = 1024;

#[derive(Clone, Copy)]
pub(super) enum Verdict {
    Remind(Signal),
    Stop(Signal),
}

impl Verdict {
    /// Puts the guard's words into the reply, and returns the event that records them.
    pub fn apply(self, reply: &mut Reply) -> EventKind {
        let (Self::Remind(signal) | Self::Stop(signal)) = self;
        let advice = match signal {
            Signal::TooManyInARow => {
                "That is enough reasoning. Act with another tool, or answer now."
            }
            Signal::RepeatedThought => {
                "You have been here before. Try something new, or answer now."
            }
            Signal::BudgetSpent => {
                "No reasoning steps are left. Act with another tool, or answer now."
            }
        };
        reply.content = if reply.is_error() {
            format!("{} {advice}", reply.content).into()
        } else {
            advice.into()
        };
        match self {
            Self::Remind(_) => EventKind::Reminder(signal),
            Self::Stop(_) => {
                reply.signal = Some(signal);
                EventKind::Signal(signal)
            }
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct GuardState {
    steps: usize,
    in_a_row: usize,
    has_reasoned_since_result: bool,
    thoughts: RecentThoughts,
}

impl GuardState {
    /// Takes an event into account, and judges it. `is_reasoning` tells of the tool called.
    pub fn observe(
        &mut self,
        guards: &Guards,
        event: &EventKind,
        is_reasoning: bool,
    ) -> Option<Verdict> {
        let mut times_seen = 0;
        match event {
            EventKind::Step(step) => {
                self.steps += 1;
                self.has_reasoned_since_result = true;
                // A log without text says nothing about repeats.
                if guards.detect_repeats && !step.text().is_empty() {
                    times_seen = self.thoughts.count(step);
                }
            }
            EventKind::Refusal(_) if is_reasoning => {}
            EventKind::ToolCall(_) => {
                self.in_a_row = 0;
                self.has_reasoned_since_result = false;
                return None;
            }
            EventKind::UserMessage(_) => {
                self.in_a_row = 0;
                self.thoughts = RecentThoughts::default();
                return None;
            }
            _ => return None,
        }
        self.in_a_row += 1;

        let excess = self.in_a_row.saturating_sub(guards.max_in_a_row);
        let is_spent = self.is_budget_spent(guards);
        Some(match () {
            () if is_spent && matches!(event, EventKind::Refusal(_)) => {
                Verdict::Stop(Signal::BudgetSpent)
            }
            () if times_seen > 2 => Verdict::Stop(Signal::RepeatedThought),
            () if excess > REMINDERS_IN_A_ROW => Verdict::Stop(Signal::TooManyInARow),
            () if is_spent => Verdict::Remind(Signal::BudgetSpent),
            () if times_seen == 2 => Verdict::Remind(Signal::RepeatedThought),
            () if excess > 0 => Verdict::Remind(Signal::TooManyInARow),
            () => return None,
        })
    }

    pub fn is_budget_spent(&self, guards: &Guards) -> bool {
        guards.max_steps.is_some_and(|max| self.steps >= max)
    }

    pub fn has_reasoned_since_result(&self) -> bool {
        self.has_reasoned_since_result
    }
}

/// How often each of the latest distinct thoughts has come.
#[derive(Debug, Default)]
struct RecentThoughts {
    counts: HashMap<u64, usize>,
    oldest_first: VecDeque<u64>,
}

impl RecentThoughts {
    fn count(&mut self, step: &Step) -> usize {
        let fingerprint = fingerprint(step);
        match self.counts.entry(fingerprint) {
            Entry::Occupied(mut count) => {
                *count.get_mut() += 1;
                return *count.get();
            }
            Entry::Vacant(count) => count.insert(1),
        };
        if self.oldest_first.len() == REMEMBERED_THOUGHTS
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            self.counts.remove(&oldest);
        }
        self.oldest_first.push_back(fingerprint);
        1
    }
}

/// A hash of the step's texts, blind to ASCII letter case and to the kind and amount of white space.
fn fingerprint(step: &Step) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    for text in [step.thought(), step.result(), step.analysis()].into_iter().flatten() {
        text.to_ascii_lowercase().split_ascii_whitespace().for_each(|word| word.hash(&mut hasher));
        // No word is blank, so this marks where the text ends.
        " ".hash(&mut hasher);
    }
    hasher.finish()
}
