use reasoning_toolkit::*;
use serde_json::{Value, json};

use crate::support::*;

fn import(recorded: impl AsRef<[u8]>) -> Result<Vec<Event>> {
    let runs =
        agent().build()?.import("recorded", recorded.as_ref())?.collect::<Result<Vec<_>>>()?;
    Ok(runs.concat())
}

fn calling(calls: &[(&str, Value)]) -> Value {
    let call = |(name, arguments): &(&str, Value)| json!({ "id": "same", "function": { "name": name, "arguments": arguments.to_string() } });
    json!({ "role": "assistant", "content": null, "tool_calls": calls.iter().map(call).collect::<Value>() })
}

fn result(content: &str) -> Value {
    json!({ "role": "tool", "tool_call_id": "same", "content": content })
}

#[test]
fn each_call_gets_its_own_result_though_ids_repeat() {
    let messages = [
        calling(&[
            ("lookup", json!({ "id": 1 })),
            ("think", json!({ "thought": "Hm." })),
            ("lookup", json!({ "id": 2 })),
        ]),
        result("first"),
        result(""),
        result("second"),
        calling(&[("never_answered", json!({}))]),
        calling(&[("refund", json!({ "id": 3 }))]),
        result("third"),
    ];
    let events = import(json!({ "messages": messages }).to_string()).unwrap();
    let results: Value = events.iter().map(|event| json!(event)["result"].take()).collect();
    assert_eq!(results, json!(["first", null, "second", null, "third"]));
    assert_eq!(events[1].step().unwrap().text(), "Hm.");
    assert!(
        events
            .iter()
            .all(|event| event.time().is_none() && json!(event).get("duration_ms").is_none())
    );
}

#[test]
fn anthropic_form_is_read() {
    let messages = json!([
        { "role": "user", "content": [{ "type": "text", "text": "Look." }, { "type": "image" }] },
        { "role": "assistant", "content": [
            { "type": "thinking", "thinking": "Native.", "signature": "x" },
            { "type": "tool_use", "id": "a", "name": "think", "input": { "title": "T", "thought": "Hm." } },
            { "type": "tool_use", "id": "b", "name": "lookup", "input": { "id": 0 } },
        ] },
        { "role": "user", "content": [
            { "type": "tool_result", "tool_use_id": "b", "content": [{ "type": "text", "text": "gone" }], "is_error": true },
            { "type": "tool_result", "tool_use_id": "a" },
        ] },
        { "role": "assistant", "content": "It is gone." },
    ]);
    let events = import(json!({ "messages": messages }).to_string()).unwrap();
    assert_eq!(kinds(&events), ["user_message", "step", "tool_call", "answer"]);
    assert_eq!(events[0].kind(), &EventKind::UserMessage("Look.\n[image]".into()));
    assert_eq!(
        (&json!(events[2])["result"], &json!(events[2])["is_error"]),
        (&json!("gone"), &json!(true))
    );
}

#[test]
fn transcripts_read_alike_however_they_were_saved() {
    let clean = include_str!("../../examples/data/conversations.jsonl");
    let expected = import(clean).unwrap();
    assert_eq!(expected.last().unwrap().run_id(), "3");
    for saved in as_people_save_records(clean) {
        assert_eq!(import(saved).unwrap(), expected);
    }
}

#[test]
fn a_conversation_that_cannot_be_read_is_named() {
    let cases = [
        (json!({ "turns": [] }), "`messages`"),
        (json!({ "messages": [{ "role": "user", "Content": "Hi" }] }), "no `content`"),
        (
            json!({ "messages": [{ "role": "assistant", "parts": [{ "type": "text" }] }] }),
            "no provider's form",
        ),
        (
            json!({ "messages": [{ "role": "assistant", "content": [{ "toolUse": {} }] }] }),
            "without a name",
        ),
        (
            json!({ "messages": [result("lost")] }),
            "message 1 is the result of a call that was never made",
        ),
        (json!({ "messages": [{ "role": "model" }] }), "role"),
    ];
    for (conversation, words) in cases {
        assert_has(import(format!("\n{conversation}")).unwrap_err(), &["recorded:2: ", words]);
    }
}

#[test]
fn a_models_refusal_is_its_answer() {
    let events =
        import(json!({ "messages": [{ "role": "assistant", "refusal": "No." }] }).to_string())
            .unwrap();
    assert_eq!(events[0].kind(), &EventKind::Answer("No.".into()));
}

fn imported(messages: Value) -> Vec<Value> {
    let events = import(json!({ "messages": messages }).to_string()).unwrap();
    events.iter().map(|event| json!(event)).collect()
}

#[test]
fn tools_that_anthropic_runs_are_kept_in_their_place_in_the_message() {
    let failure = json!({ "type": "web_search_tool_result_error", "error_code": "unavailable" });
    let events = imported(json!([{ "role": "assistant", "content": [
        { "type": "text", "text": "I will look." },
        { "type": "mcp_tool_use", "id": "a", "name": "think", "input": { "thought": "Hm." } },
        { "type": "mcp_tool_result", "tool_use_id": "a", "content": "Noted." },
        { "type": "server_tool_use", "id": "b", "name": "web_search", "input": { "query": "q" } },
        { "type": "web_search_tool_result", "tool_use_id": "b", "content": failure },
        { "type": "text", "text": "The search is down." },
    ] }]));
    let kinds: Vec<_> = events.iter().map(|event| &event["kind"]).collect();
    assert_eq!(kinds, ["answer", "step", "tool_call", "answer"]);
    assert_eq!(
        json!([
            events[2]["tool_name"],
            events[2]["result"],
            events[2]["is_error"],
            events[3]["text"]
        ]),
        json!(["web_search", failure.to_string(), true, "The search is down."])
    );
}

#[test]
fn custom_calls_attachments_and_refusal_parts_are_kept() {
    let call =
        json!({ "type": "custom", "id": "same", "custom": { "name": "sql", "input": "SELECT 1" } });
    let events = imported(json!([
        { "role": "user", "content": [{ "type": "input_audio" }, { "type": "file" }] },
        { "role": "assistant", "tool_calls": [call] },
        result("1"),
        { "role": "assistant", "content": [{ "type": "refusal", "refusal": "No." }] },
    ]));
    assert_eq!(
        json!([events[0]["text"], events[1]["arguments"], events[1]["result"], events[2]["text"]]),
        json!(["[input_audio]\n[file]", r#"{"input":"SELECT 1"}"#, "1", "No."])
    );
}

#[test]
fn a_name_that_is_off_and_half_a_character_are_read() {
    let messages = [
        calling(&[
            ("mcp__reasoning__think", json!({ "thought": "Hm." })),
            ("Analyze", json!({ "file": "a" })),
        ]),
        result(""),
        result("HALF"),
    ];
    let events =
        import(json!({ "messages": messages }).to_string().replace("HALF", r"a \ud83d")).unwrap();
    assert_eq!(kinds(&events), ["step", "tool_call"]);
    assert_eq!(
        (events[0].tool_name(), &json!(events[1])["result"]),
        (Some("think"), &json!("a \u{fffd}"))
    );
    assert!(events[0].notes().iter().any(|note| note.kind() == "tool_name"));
}
