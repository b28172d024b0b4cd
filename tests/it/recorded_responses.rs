//! Real exchanges, where `PROVIDER_REPLIES` names a file of them. Each line has `format`, `response`,
//! the `next_request` that the provider accepted, and its `next_response`.

use reasoning_toolkit::*;
use serde_json::Value;

use crate::{
    conversation::{changeover::sets_it_off, lasting},
    support::*,
};

/// Every value in `json`, with the key that it stands under.
fn walk<'a>(key: &'a str, json: &'a Value, found: &mut Vec<(&'a str, &'a Value)>) {
    found.push((key, json));
    match json {
        Value::Object(fields) => fields.iter().for_each(|(key, inner)| walk(key, inner, found)),
        Value::Array(items) => items.iter().for_each(|item| walk(key, item, found)),
        _ => {}
    }
}

fn values_under(json: &Value, is_wanted: impl Fn(&str) -> bool) -> Vec<&Value> {
    let mut found = Vec::new();
    walk("", json, &mut found);
    found.into_iter().filter(|(key, _)| is_wanted(key)).map(|(_, value)| value).collect()
}

/// A message's role or type, and then its calls and results in order.
fn shape(message: &Value) -> Vec<String> {
    let mut found = Vec::new();
    walk("", message, &mut found);
    let inner = found.into_iter().filter_map(|(key, value)| match (key, value.as_str()) {
        ("type", Some(kind @ ("tool_use" | "tool_result"))) if message["role"].is_string() => {
            // Bedrock's optional `type` would count a call twice.
            values_under(message, |key| key == "toolUse").is_empty().then(|| kind.to_owned())
        }
        ("function" | "functionCall" | "functionResponse" | "toolUse", _) => {
            Some(format!("{key} {}", value["name"]))
        }
        ("toolResult", _) => Some(key.to_owned()),
        _ => None,
    });
    let kind = message["role"].as_str().or(message["type"].as_str()).unwrap();
    [format!("{kind} {}", message["name"])].into_iter().chain(inner).collect()
}

#[test]
#[ignore = "needs PROVIDER_REPLIES"]
fn every_exchange_is_answered_as_its_provider_accepted() {
    let text = std::fs::read_to_string(std::env::var("PROVIDER_REPLIES").unwrap()).unwrap();
    let exchanges = json_lines(&text);
    assert!(!exchanges.is_empty());
    let mut signatures = 0;
    for exchange in &exchanges {
        let (source, response) = (&exchange["source"], &exchange["response"]);
        let format: Format = exchange["format"].as_str().unwrap().parse().unwrap();
        let read = ModelResponse::read(format, response).unwrap();
        let mut names: Vec<_> = read.calls().map(|call| call.name()).collect();
        let calls = distinct_calls(&read);
        names.dedup();
        let tool = |name| create_tool(name, "Any.", |_: Nothing| async { Ok("RAN") });
        let run = start(names.into_iter().map(tool).fold(agent(), ToolsetBuilder::tool));

        let turn = respond(&run, format, response).unwrap();
        let sent = Value::from(turn.messages());
        assert!(calls > 0 && turn.answer().is_none(), "{source}");
        assert_eq!(sent.to_string().matches("RAN\"").count(), calls, "{source}");

        let is_secret = |key: &str| key.ends_with("ignature") || key == "encrypted_content";
        assert_eq!(values_under(&sent, is_secret), values_under(response, is_secret), "{source}");
        signatures += values_under(&sent, is_secret).len();

        let is_link =
            |key: &str| ["tool_call_id", "tool_use_id", "call_id", "toolUseId"].contains(&key);
        for id in values_under(&sent, is_link) {
            let uses = values_under(&sent, |key| key == "id" || is_link(key));
            assert!(id != "" && uses.iter().filter(|other| **other == id).count() == 2, "{source}");
        }

        let request = &exchange["next_request"];
        let accepted =
            ["messages", "input", "contents"].iter().find_map(|key| request[key].as_array());
        let accepted: Vec<_> = accepted.unwrap().iter().map(shape).collect();
        let ours: Vec<_> = turn.messages().iter().map(shape).collect();
        assert!(
            accepted.windows(ours.len()).any(|same| same == ours),
            "{source}: {ours:?} {accepted:?}"
        );

        match ModelResponse::read(format, &exchange["next_response"]) {
            Ok(next) => assert_ne!(next.answer().is_some(), next.calls().len() > 0, "{source}"),
            Err(error) => assert_eq!(exchange["next_response"]["status"], "queued", "{error}"),
        }
    }
    println!("{} exchanges, {signatures} signatures kept", exchanges.len());
}

#[test]
#[ignore = "needs PROVIDER_REPLIES"]
fn every_exchange_moves_to_each_other_format() {
    let text = std::fs::read_to_string(std::env::var("PROVIDER_REPLIES").unwrap()).unwrap();
    let mut requests = Vec::new();
    for exchange in json_lines(&text) {
        let (source, response) = (&exchange["source"], &exchange["response"]);
        let from: Format = exchange["format"].as_str().unwrap().parse().unwrap();
        let read = ModelResponse::read(from, response).unwrap();
        let names: std::collections::BTreeSet<_> = read.calls().map(|call| call.name()).collect();
        let tool = |name| create_tool(name, "Any.", |_: Nothing| async { Ok("RAN") });
        let tools = names
            .into_iter()
            .map(tool)
            .fold(Toolset::builder(), ToolsetBuilder::tool)
            .build()
            .unwrap();
        for to in FORMATS.into_iter().filter(|to| *to != from) {
            let mut chat = talk(&tools, from);
            futures::executor::block_on(chat.respond(response)).unwrap();
            let answer = futures::executor::block_on(chat.respond(&exchange["next_response"]));
            chat.say("Thanks.");
            let request = chat
                .into_format(to)
                .unwrap_or_else(|error| panic!("{source}: {error}"))
                .request()
                .unwrap();
            lasting::assert_in_order(to, &request);
            assert!(
                request.to_string().matches("RAN\"").count() >= distinct_calls(&read),
                "{source}"
            );
            assert!(
                values_under(&request, |key| key.ends_with("ignature")
                    || key == "encrypted_content")
                .is_empty(),
                "{source}"
            );
            if let Some(answer) = answer.ok().as_ref().and_then(Turn::answer) {
                assert_has(&request, &[serde_json::json!(answer).to_string().trim_matches('"')]);
            }
            requests.push(serde_json::json!([to.name(), request]));
        }
    }
    println!("{} moves", requests.len());
    lasting::leave_for_the_sdks("from_recordings", &requests);
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Nothing {}

/// A call that repeats an earlier one of its response does not run.
fn distinct_calls(response: &ModelResponse) -> usize {
    response
        .calls()
        .map(|call| (call.name(), call.arguments()))
        .collect::<std::collections::HashSet<_>>()
        .len()
}

#[test]
#[ignore = "needs PROVIDER_REPLIES"]
fn no_reply_passes_for_a_narration() {
    let text = std::fs::read_to_string(std::env::var("PROVIDER_REPLIES").unwrap()).unwrap();
    let mut answers = 0;
    for exchange in json_lines(&text) {
        let format: Format = exchange["format"].as_str().unwrap().parse().unwrap();
        let bodies = [&exchange["response"], &exchange["next_response"]];
        let replies: Vec<_> =
            bodies.iter().filter_map(|body| ModelResponse::read(format, body).ok()).collect();
        let names: std::collections::BTreeSet<_> =
            replies.iter().flat_map(|reply| reply.calls().map(|call| call.name())).collect();
        let tools =
            names.into_iter().map(order_tool).fold(agent(), ToolsetBuilder::tool).build().unwrap();
        // Only Chat Completions is watched, so each answer is also tried in that form.
        let in_chat: Vec<_> = replies
            .iter()
            .filter_map(|reply| Some(response(Format::OpenAiChat, reply.answer()?, &[])))
            .collect();
        answers += in_chat.len();
        for body in in_chat.iter().chain(bodies) {
            assert!(!sets_it_off(&tools, body), "{}: {body}", exchange["source"]);
        }
    }
    assert!(answers > 20);
}
