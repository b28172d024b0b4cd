//! No wrong action, doubled payment or leak under default settings.

mod actions;
mod answers;
mod histories;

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
