//! What the model may do in its next response. Requests are written from it, and responses are
//! checked against it.

use super::{Run, policy::TurnPolicy};
use crate::trace::Signal;

#[derive(Clone, Debug)]
pub(crate) struct Offer {
    /// The tools that may be called.
    pub tools: Vec<String>,
    /// Those that the model is not shown, as they need a look-up first.
    pub held: Vec<String>,
    /// The look-ups that lead to those, and that can be made now.
    pub lookups: Vec<String>,
    pub answer: MayAnswer,
    pub thought_first: bool,
    /// Whether a guided step starts with what the model still lacks.
    pub missing_first: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum MayAnswer {
    No,
    /// Told to take its step, a model can say that it does, and make no call.
    WithoutNamingAnAction,
    Yes,
    Must(Limit),
}

/// Why the next response must be the answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Limit {
    /// A guard finds the model stuck.
    Guard(Signal),
    /// It is the last of so many turns.
    Turns(usize),
}

impl Offer {
    pub fn limit(&self) -> Option<Limit> {
        if let MayAnswer::Must(limit) = self.answer { Some(limit) } else { None }
    }

    /// Whether a tool is held back for want of this look-up.
    pub fn waits_for(&self, lookup: &str) -> bool {
        self.lookups.iter().any(|name| name == lookup)
    }

    pub fn forbids_calls(&self) -> bool {
        self.thought_first || self.limit().is_some()
    }
}

impl Run {
    /// `holds_back` says whether the host hides the tools that are not ready.
    pub(crate) fn offer(&self, policy: &TurnPolicy, holds_back: bool) -> Offer {
        let not_ready = if holds_back { self.tools_not_ready() } else { Vec::new() };
        let is_ready = |name: &&str| not_ready.iter().all(|(tool, _)| tool != name);
        let (answer, thought_first) = (policy.may_answer(), policy.is_thought_due());
        let tools = self
            .toolset()
            .names()
            .filter(|name| !matches!(answer, MayAnswer::Must(_)) && is_ready(name));
        let asks = self.toolset().guide().is_some_and(|guide| guide.asks_what_is_missing);
        Offer {
            tools: tools.map(str::to_owned).collect(),
            missing_first: asks
                && policy.may_ask_what_is_missing()
                && !self.0.journal.is_budget_spent(),
            held: not_ready.iter().map(|(tool, _)| (*tool).into()).collect(),
            lookups: not_ready
                .iter()
                .map(|(_, lookup)| *lookup)
                .filter(is_ready)
                .map(str::to_owned)
                .collect(),
            answer,
            thought_first,
        }
    }
}
