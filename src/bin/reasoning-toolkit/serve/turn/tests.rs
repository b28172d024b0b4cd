use futures_util::{FutureExt, stream};
use proptest::{
    prelude::*,
    sample::select,
    test_runner::{self, RngSeed},
};
use reasoning_toolkit::Config;
use serde_json::json;

use super::*;
use crate::serve::assembly::item_event;

fn call(name: &str, id: &str, number: usize) -> Value {
    let arguments = json!({ "thought": format!("No. {number}") }).to_string();
    json!({ "type": "function_call", "id": id, "call_id": id, "name": name, "arguments": arguments })
}

fn message(id: &str, text: &str) -> Value {
    let content = json!([{ "type": "output_text", "text": text, "annotations": [] }]);
    json!({ "type": "message", "id": id, "role": "assistant", "content": content })
}

/// The item's `added`, delta and `done` events.
fn events_of(item: &Value, index: Option<usize>) -> [Value; 3] {
    let (key, empty, kind, delta) = match item["type"].as_str() {
        Some("message") => ("content", json!([]), "output_text", &item["content"][0]["text"]),
        _ => ("arguments", json!(""), "function_call_arguments", &item["arguments"]),
    };
    let mut announced = item.clone();
    announced[key] = empty;
    let delta =
        json!({ "type": format!("response.{kind}.delta"), "item_id": item["id"], "delta": delta });
    [item_event("added", 0, &announced), delta, item_event("done", 0, item)].map(|mut event| {
        event["output_index"] = json!(index);
        event
    })
}

/// The client's items, and how many steps were taken.
fn relay(events: &[Value], listed: &[Value]) -> Result<(Vec<Value>, usize)> {
    let tools = [json!({ "type": "think" }), json!({ "type": "function", "name": "refund" })];
    let hosted = Hosted::new(&tools, &Config::default())?;
    let (run, log) = (hosted.tools.start_run(), RunLog::default());
    let output = &mut Output::new(run.id(), &json!({}));
    let closing = json!({ "type": "response.completed", "response": { "output": listed } });
    let events = stream::iter(events.iter().cloned().chain([closing]).map(Ok));
    let turn = Turn {
        run: &run,
        hosted: &hosted,
        log: &log,
        output,
        must_answer: false,
        choice: &serde_json::Value::Null,
        calls_left: None,
    };
    turn.relay(events).now_or_never().unwrap()?;
    Ok((output.items().to_vec(), run.steps().len()))
}

#[test]
fn a_call_that_is_listed_in_another_place_under_new_ids_is_delivered_once() {
    let streamed = [message("m", "\n\n"), call("refund", "a", 1)];
    let events = [events_of(&streamed[0], Some(0)), events_of(&streamed[1], Some(1))].concat();
    assert_eq!(relay(&events, &[call("refund", "b", 1)]).unwrap().0, streamed);
}

#[test]
fn a_message_that_is_never_closed_keeps_its_text_when_a_call_takes_its_index() {
    let refund = call("refund", "a", 1);
    let events = [&events_of(&message("m", "Wait."), Some(0))[..2], &events_of(&refund, Some(0))];
    let (items, _) = relay(&events.concat(), std::slice::from_ref(&refund)).unwrap();
    assert_eq!((words(&items[0]["content"]).as_str(), &items[1..]), ("Wait.", &[refund][..]));
}

#[test]
fn a_call_that_is_cut_off_is_an_error_and_never_run() {
    let mut events = events_of(&call("refund", "a", 1), Some(0));
    events[1]["delta"] = r#"{"amount": 1"#.into();
    assert!(relay(&events[..2], &[]).unwrap_err().to_string().contains("never finished"));
}

#[test]
fn an_item_that_is_only_listed_keeps_its_place_before_a_call() {
    let listed = [json!({ "type": "reasoning", "id": "r" }), call("refund", "a", 1)];
    assert_eq!(relay(&events_of(&listed[1], Some(0)), &listed).unwrap().0, listed);
}

#[test]
fn text_on_either_side_of_a_step_is_commentary() {
    let (items, _) =
        relay(&[], &[message("a", "So."), call("think", "t", 1), message("b", "Hm.")]).unwrap();
    assert_eq!([&items[0]["phase"], &items[2]["phase"]], ["commentary"; 2]);
}

/// One item, and the ways in which a server is careless with it.
#[derive(Clone, Debug)]
struct Careless {
    name: &'static str,
    /// Two calls with the same number have the same arguments.
    number: usize,
    ids: [&'static str; 2],
    index: Option<usize>,
    /// Which of `added`, delta and `done` are sent.
    sent: &'static [usize],
    is_listed: bool,
}

fn careless() -> impl Strategy<Value = Careless> {
    let id = || select(&["", "a", "b", "c"][..]);
    let sent: &[&[usize]] = &[&[0, 1, 2], &[0, 2], &[0, 1], &[2], &[0, 1, 2, 2], &[]];
    let names = select(&["think", "refund", "message"][..]);
    (names, 0..3usize, [id(), id()], prop::option::of(0..3usize), select(sent), any::<bool>())
        .prop_map(|(name, number, ids, index, sent, is_listed)| Careless {
            name,
            number,
            ids,
            index,
            sent,
            is_listed,
        })
}

#[test]
fn each_call_reaches_the_client_once_or_is_answered_once_whatever_its_ids_and_indexes() {
    let rng_seed = RngSeed::Fixed(7);
    let config = test_runner::Config {
        cases: 1000,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    };
    proptest!(config, |(turn in prop::collection::vec(careless(), 0..6), lists_calls: bool)| {
        let (mut events, mut listed, mut expected) = (Vec::new(), Vec::new(), Vec::new());
        for (place, each) in turn.iter().enumerate() {
            let is_call = each.name != "message";
            // Where nothing lists the calls, the stream alone must tell them apart.
            let is_alone = is_call && !lists_calls;
            let number = if is_alone { place } else { each.number };
            let sent = if is_alone && !each.sent.contains(&2) { &[0, 1, 2] } else { each.sent };
            let [streamed, closing] =
                each.ids.map(|id| if is_call { call(each.name, id, number) } else { message(id, "So.") });
            let all = events_of(&streamed, each.index);
            events.extend(sent.iter().map(|&stage| all[stage].clone()));
            expected.extend(is_call.then(|| format!("{} {}", closing["name"], closing["arguments"])));
            listed.extend(if is_call { lists_calls } else { each.is_listed }.then_some(closing));
        }

        let (items, steps) = relay(&events, &listed).unwrap();
        let calls = items.iter().filter(|item| item["type"] != "message");
        let mut seen = std::collections::HashSet::new();
        for call in calls.clone() {
            let is_repeat = !seen.insert((&call["name"], &call["arguments"]));
            prop_assert_eq!(history::is_step(call), call["name"] == "think" || is_repeat);
        }
        let mut delivered: Vec<_> = calls.map(|call| format!("{} {}", call["name"], call["arguments"])).collect();
        delivered.sort();
        expected.sort();
        prop_assert_eq!(delivered, expected);
        prop_assert_eq!(steps, turn.iter().filter(|each| each.name == "think").count());
    });
}
