//! No wrong action, doubled payment or leak under default settings.

mod acting;
mod actions;
mod answers;
mod guided_actions;
mod histories;
mod tau_bench;

use std::collections::BTreeSet;

use proptest::prelude::*;
use reasoning_toolkit::*;
use serde_json::Value;

/// The calls of each of a scripted model's responses, by tool and order.
pub type Script = Vec<Vec<(&'static str, u32)>>;

/// With so few orders, calls often come twice.
pub fn scripts() -> impl Strategy<Value = Script> {
    let call = (prop::sample::select(&["lookup", "refund"][..]), 1..4_u32);
    prop::collection::vec(prop::collection::vec(call, 1..5), 1..5)
}

/// The loop guards are off, so that every script runs to its end.
pub fn guards() -> Guards {
    Guards::off().require("refund", ["lookup"])
}

/// For each response, the orders that are refunded: each once, and only after an earlier look-up.
pub fn rightly_paid(script: &Script) -> Vec<Vec<u32>> {
    let mut seen = BTreeSet::new();
    let paid = script.iter().map(|calls| {
        let ids = |tool| calls.iter().filter(move |(name, _)| *name == tool).map(|(_, id)| *id);
        let paid: BTreeSet<_> = ids("refund").filter(|id| seen.contains(id)).collect();
        seen.extend(ids("lookup"));
        paid.into_iter().collect()
    });
    paid.collect()
}

/// The two ways to say that a refund needs its look-up.
#[derive(Clone, Copy, Debug)]
pub enum Rules {
    Written,
    FromActions,
}

pub fn rules() -> impl Strategy<Value = Rules> {
    prop::sample::select(&[Rules::Written, Rules::FromActions][..])
}

impl Rules {
    pub fn on(self, tools: ToolsetBuilder) -> ToolsetBuilder {
        match self {
            Self::Written => tools.guards(guards()),
            Self::FromActions => tools.guards(Guards::off()).actions(["refund"]),
        }
    }

    /// An action also runs only once, as the user does not speak during a script.
    pub fn rightly_paid(self, script: &Script) -> Vec<Vec<u32>> {
        let (mut paid, mut earlier) = (rightly_paid(script), BTreeSet::new());
        if let Self::FromActions = self {
            paid.iter_mut().for_each(|ids| ids.retain(|id| earlier.insert(*id)));
        }
        paid
    }
}

pub fn id_in(arguments: &str) -> u32 {
    arguments.parse::<Value>().unwrap()["id"].as_u64().unwrap() as u32
}

/// The orders whose refund ran, sorted.
pub fn refunds_in(events: &[Event]) -> Vec<u32> {
    let refunds = events.iter().filter(|event| event.tool_name() == Some("refund"));
    let mut ids: Vec<_> = refunds
        .filter_map(|event| match event.kind() {
            EventKind::ToolCall(call) => Some(id_in(call.arguments())),
            _ => None,
        })
        .collect();
    ids.sort();
    ids
}
