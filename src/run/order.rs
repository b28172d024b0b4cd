//! What the rules of order know of a run. It follows from the events, so a run can be rebuilt.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{
    acting::{Acting, Breach},
    checkpoint::Checkpoint,
    lookups::{Lookups, Missing},
};
use crate::{
    tool::Call,
    toolset::Toolset,
    trace::{Event, EventKind, Reason},
};

/// Why a call may not run.
pub(super) enum Objection {
    Repeated,
    DeclinedBefore,
    TooEarly(Vec<Missing>),
    Action(Breach),
    NoThought,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct OrderState {
    checkpoint: Checkpoint,
    pub lookups: Lookups,
    pub acting: Acting,
    /// The calls that were declined since the user spoke.
    declined: BTreeSet<String>,
    #[serde(skip)]
    response: LatestResponse,
}

#[derive(Clone, Debug, Default)]
struct LatestResponse {
    /// Set if the host names it with each call.
    name: Option<String>,
    /// The calls that have come under that name, each with its place.
    named: BTreeMap<String, usize>,
    /// How many of its calls have not been checked, if the host has shown it whole.
    calls_to_come: usize,
    admitted: BTreeSet<String>,
}

impl OrderState {
    /// Takes a new response: the number of its calls, and the place of the first that is not for reasoning.
    pub fn on_response(&mut self, calls: usize, first_action: Option<usize>) {
        self.begin(LatestResponse { calls_to_come: calls, ..LatestResponse::default() });
        self.checkpoint.on_response(first_action);
    }

    fn begin(&mut self, response: LatestResponse) {
        self.lookups.on_response();
        self.acting.on_response();
        self.response = response;
    }

    /// Where the host shows only calls, a first one tells of a new response.
    pub fn on_call(&mut self, call: Call<'_>) {
        match self.response.calls_to_come.checked_sub(1) {
            _ if call.response.is_some() => drop(self.place(call)),
            Some(left) => self.response.calls_to_come = left,
            None if call.position == 0 => self.begin(LatestResponse::default()),
            None => {}
        }
    }

    /// Gives a call that names its response its place in that.
    pub fn place<'a>(&mut self, call: Call<'a>) -> Call<'a> {
        let Some(name) = call.response else { return call };
        if self.response.name.as_deref() != Some(name) {
            self.begin(LatestResponse { name: Some(name.into()), ..LatestResponse::default() });
        }
        let next = self.response.named.len();
        call.at(*self.response.named.entry(call.identity()).or_insert(next))
    }

    /// Whether a tool that is not for reasoning may run now. Unless it is a repeat, it uses the thought up.
    pub fn admit(&mut self, toolset: &Toolset, call: Call<'_>) -> Result<(), Objection> {
        let (order, identity) = (toolset.order(), call.identity());
        if self.response.admitted.contains(&identity) {
            return Err(Objection::Repeated);
        }
        let has_thought = self.checkpoint.admit(order.is_strict, call.position);
        let missing = self.lookups.missing(order, call);
        if self.declined.contains(&identity) {
            Err(Objection::DeclinedBefore)
        } else if !missing.is_empty() {
            Err(Objection::TooEarly(missing))
        } else if let Some(breach) = self.acting.breach(toolset, call) {
            Err(Objection::Action(breach))
        } else if !has_thought && order.has_checkpoint(call.name) {
            Err(Objection::NoThought)
        } else {
            self.response.admitted.insert(identity);
            self.acting.on_admitted(toolset.actions(), call);
            Ok(())
        }
    }

    /// `is_reasoning` tells of the tool called, and `position` is the call's place in its response.
    pub fn observe(
        &mut self,
        toolset: &Toolset,
        event: &Event,
        is_reasoning: bool,
        position: usize,
    ) {
        let call = |arguments| Call::new(event.tool_name().unwrap_or_default(), arguments);
        if let Some(response) = &event.response {
            let (arguments, was_admitted) = match event.kind() {
                EventKind::Waiting(arguments) => (arguments.as_str(), true),
                EventKind::ToolCall(made) => (made.arguments(), true),
                _ => ("", false),
            };
            self.place(call(arguments).in_response(response));
            self.response.admitted.extend(was_admitted.then(|| call(arguments).identity()));
        }
        self.acting.observe(toolset.actions(), event);
        match event.kind() {
            EventKind::Step(_) => self.checkpoint.on_thought(event.parallel, position),
            EventKind::Waiting(_) => self.checkpoint.on_action(),
            EventKind::ToolCall(made) => {
                match (is_reasoning, made.is_error()) {
                    (true, false) => self.checkpoint.on_thought(event.parallel, position),
                    (true, true) => self.checkpoint.on_reasoning_call(event.parallel),
                    (false, _) => self.checkpoint.on_result(),
                }
                if !made.is_error() {
                    self.lookups.on_success(toolset.order(), call("").name, made.arguments());
                }
            }
            EventKind::Refusal(refusal) if refusal.is_of_reply() => {}
            EventKind::Refusal(_) if is_reasoning => {
                self.checkpoint.on_reasoning_call(event.parallel);
            }
            EventKind::Refusal(refusal) => {
                self.checkpoint.on_action();
                if refusal.is(Reason::Declined) {
                    self.declined.insert(call(refusal.arguments()).identity());
                }
            }
            EventKind::UserMessage(_) => {
                self.checkpoint = self.checkpoint.after_user_message();
                self.declined.clear();
            }
            _ => {}
        }
    }
}
