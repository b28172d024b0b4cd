//! Steps as the client sees them, and back again.
//!
//! The client keeps the conversation. It sees a call that the gateway answered as one finished
//! `mcp_call` item, and the upstream sees the same as a function call and its output.

use std::collections::{HashMap, HashSet};

use reasoning_toolkit::{Call, Reply, Run, Signal};
use serde_json::Value;

use super::{
    fields::{list, text},
    items::{self, can_be_answered, is_from_model, is_output},
    log::{Log, RunLog},
};

pub const SERVER_LABEL: &str = "reasoning_toolkit";
/// Marks the step after which the upstream was asked again, so that its turns can be told apart.
pub const ENDS_TURN: &str = "ends_turn";
/// Starts the id of an item for which the upstream gave none that can be used.
pub const OWN_ID_PREFIX: &str = "mcp_";

pub fn is_step(item: &Value) -> bool {
    item["type"] == "mcp_call" && item["server_label"] == SERVER_LABEL
}

/// Keeps the call's other fields, such as its ids, because some upstreams want them back verbatim.
pub fn to_step(mut call: Value, made: Call<'_>, reply: &Reply) -> Value {
    call["arguments"] = made.arguments().into();
    call["type"] = "mcp_call".into();
    call["server_label"] = SERVER_LABEL.into();
    call["output"] = reply.content().into();
    call["status"] = if reply.is_error() { "failed" } else { "completed" }.into();
    call
}

/// The items as the upstream takes them: the calls of one turn together, and then their outputs.
/// `earlier` is what the upstream gets before them.
pub fn for_upstream(items: &[Value], earlier: &[Value]) -> Vec<Value> {
    let is_call = |item: &Value| is_step(item) || can_be_answered(item);
    let is_same_turn = |item: &Value, next: &Value| {
        let goes_on = is_call(item) && item[ENDS_TURN] != true;
        (goes_on && is_call(next)) || ((goes_on || is_output(item)) && is_output(next))
    };
    // Upstreams refuse a call id that any other call has, in whichever turn.
    let clients = earlier.iter().chain(items).filter(|item| !is_step(item));
    let mut taken_ids = clients.map(|item| text(&item["call_id"])).collect();
    items.chunk_by(is_same_turn).flat_map(|turn| calls_then_outputs(turn, &mut taken_ids)).collect()
}

fn calls_then_outputs(turn: &[Value], taken_ids: &mut HashSet<String>) -> Vec<Value> {
    if !turn.iter().any(is_step) {
        return turn.to_vec();
    }
    let (mut calls, mut outputs) = (Vec::new(), Vec::new());
    for item in turn {
        let parts = if is_step(item) { from_step(item, taken_ids) } else { vec![item.clone()] };
        for part in parts {
            if is_output(&part) { &mut outputs } else { &mut calls }.push(part);
        }
    }
    // Some templates pair the two by their order alone.
    let places: HashMap<_, _> = calls.iter().map(|call| text(&call["call_id"])).zip(0..).collect();
    outputs.sort_by_key(|output| places.get(&text(&output["call_id"])).unwrap_or(&usize::MAX));
    [calls, outputs].concat()
}

/// The call and its output.
fn from_step(item: &Value, taken_ids: &mut HashSet<String>) -> Vec<Value> {
    let is_the_calls = |key: &str, value: &Value| match key {
        "server_label"
        | "arguments"
        | "output"
        | "error"
        | "approval_request_id"
        | "status"
        | ENDS_TURN => false,
        "id" => !text(value).starts_with(OWN_ID_PREFIX),
        _ => !value.is_null(),
    };
    let fields = item.as_object().cloned().unwrap_or_default();
    let mut call: Value =
        fields.into_iter().filter(|(key, value)| is_the_calls(key, value)).collect();
    // A typed SDK drops `call_id`, which an `mcp_call` does not have. Any id will pair the two.
    if text(&call["call_id"]).is_empty() || !taken_ids.insert(text(&call["call_id"])) {
        call["call_id"] = item["id"].clone();
    }
    if was_custom(item) {
        let arguments: Value = serde_json::from_str(&text(&item["arguments"])).unwrap_or_default();
        (call["type"], call["input"]) =
            ("custom_tool_call".into(), text(&arguments["input"]).into());
    } else {
        (call["type"], call["arguments"]) = ("function_call".into(), item["arguments"].clone());
    }
    let replies = [Reply::ok(text(&item["output"]))];
    items::read(&[call]).and_then(|call| call.messages(&replies).ok()).unwrap_or_default()
}

/// A typed SDK drops `input` too, but keeps the id, whose prefix OpenAI checks against the type.
fn was_custom(step: &Value) -> bool {
    step["input"].is_string() || text(&step["id"]).starts_with("ctc_")
}

/// All that the client's developer says to the model.
pub fn instructions(body: &Value, input: &[Value]) -> String {
    let messages =
        input.iter().filter(|item| item["role"] == "system" || item["role"] == "developer");
    let texts = messages
        .map(|message| &message["content"])
        .flat_map(|content| list(content).iter().map(|part| &part["text"]).chain([content]));
    texts.chain([&body["instructions"]]).filter_map(Value::as_str).collect::<Vec<_>>().join("\n")
}

/// Takes `run` through the conversation so far, so that its guards count across requests. Only
/// what came after the model's last item is new, and goes to the `log`.
///
/// A guard's reminder is added to the client's output that it is about, the same in every request.
/// A signal on a new one is returned.
pub fn replay(run: &Run, input: &mut [Value], log: Option<&Log>) -> (RunLog, Option<Signal>) {
    let (old, new) =
        input.split_at_mut(input.iter().rposition(is_from_model).map_or(0, |last| last + 1));
    replay_items(run, old);
    let log = log.map(|log| log.follow(run)).unwrap_or_default();
    (log, replay_items(run, new))
}

fn replay_items(run: &Run, input: &mut [Value]) -> Option<Signal> {
    let mut signal = None;
    for item in input {
        let Some(reply) = items::record(run, item) else { continue };
        signal = signal.or(reply.signal());
        if item["type"] == "function_call_output" && item["output"].is_string() {
            item["output"] = reply.content().into();
        }
    }
    signal
}
