//! Whether the model has thought before it acts.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Checkpoint {
    /// If it has reasoned since the last result: from which place on the latest response has that behind it.
    reasoned_from: Option<usize>,
    has_unused_thought: bool,
    /// Whether the latest response has called a tool that is not for reasoning.
    has_acted_in_turn: bool,
    /// The place of the first such call. With it, a host may take the calls in any order.
    first_action: Option<usize>,
}

impl Checkpoint {
    pub fn after_user_message(&self) -> Self {
        Self { reasoned_from: self.reasoned_from.map(|_| 0), ..Self::default() }
    }

    pub fn on_response(&mut self, first_action: Option<usize>) {
        (self.reasoned_from, self.first_action) = (self.reasoned_from.map(|_| 0), first_action);
    }

    pub fn on_reasoning_call(&mut self, is_parallel: bool) {
        self.has_acted_in_turn &= is_parallel;
    }

    pub fn on_thought(&mut self, is_parallel: bool, position: usize) {
        self.on_reasoning_call(is_parallel);
        if self.first_action.is_some_and(|action| action < position) {
            self.reasoned_from.get_or_insert(position);
        } else {
            (self.reasoned_from, self.has_unused_thought) = (Some(0), !self.has_acted_in_turn);
        }
    }

    pub fn on_action(&mut self) {
        (self.has_unused_thought, self.has_acted_in_turn) = (false, true);
    }

    pub fn on_result(&mut self) {
        self.reasoned_from = None;
        self.on_action();
    }

    /// Whether the call at `position` has a thought behind it. Either way, it uses the thought up.
    pub fn admit(&mut self, is_strict: bool, position: usize) -> bool {
        let has_passed = if is_strict {
            self.has_unused_thought && self.first_action.is_none_or(|first| first == position)
        } else {
            self.reasoned_from.is_some_and(|from| from <= position)
        };
        self.on_action();
        has_passed
    }
}
