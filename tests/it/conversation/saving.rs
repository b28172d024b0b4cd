use reasoning_toolkit::{Format::*, *};
use serde_json::{Value, json};

use super::voices::{plain, reply};
use crate::support::*;

fn shop(seen: &Collector) -> Toolset {
    let guards = Guards::default().checkpoint(["wire"]).strict_checkpoint(true);
    // The run's own memory is too small for what the guards must know.
    agent()
        .host_tool::<Order>("wire", "Pays.")
        .guards(guards)
        .max_run_events(2)
        .sink(seen.sink())
        .build()
        .unwrap()
}

/// Saves and resumes after each action whose number passes `is_saved`.
fn requests_and_events(
    format: Format,
    is_saved: impl Fn(usize) -> bool,
) -> (Vec<Value>, Vec<Value>) {
    let seen = Collector::default();
    let mut chat = talk(&shop(&seen), format).with_max_turns(12).with_prompt_cache(true);
    let mut actions = 0..;
    let mut pause = |chat: &mut Conversation| {
        if is_saved(actions.next().unwrap()) {
            *chat = shop(&seen).resume_conversation(&chat.save()).unwrap();
        }
    };
    let odd_number =
        Line("", vec![("think", json!({ "thought": "Pay.", "confidence": 0.9856906946328695 }))]);
    let script = [
        orders(&[("lookup", 7)]),
        text(""),
        odd_number,
        orders(&[("wire", 7), ("wire", 7), ("lookup", 8)]),
        orders(&[("wire", 7)]),
        thought("Hm."),
        thought("Hm."),
        thought("Hm."),
        text("Paid."),
    ];
    let mut requests = Vec::new();
    for line in script {
        pause(&mut chat);
        requests.extend(play(&mut chat, format, &[line]));
        pause(&mut chat);
        for call in chat.waiting_calls() {
            pause(&mut chat);
            chat.finish_call(call.id(), Reply::ok("wired")).unwrap();
        }
    }
    let outline = |event: &Event| {
        ["id", "kind", "tool_name", "result"].iter().map(|key| json!(event)[key].take()).collect()
    };
    (requests, seen.events().iter().map(outline).collect())
}

#[test]
fn saved_at_any_point_it_ends_with_the_same_requests_and_one_refund() {
    for format in FORMATS {
        let unsaved = requests_and_events(format, |_| false);
        assert_eq!(unsaved.1.iter().filter(|event| event[3] == "wired").count(), 1);
        assert_eq!(forbids_calls(unsaved.0.last().unwrap()), format != Bedrock);
        assert_eq!(requests_and_events(format, |_| true), unsaved);
        for point in 0..19 {
            assert_eq!(requests_and_events(format, |action| action == point), unsaved);
        }
    }
}

const VERSION_1: &str = include_str!("../../fixtures/conversation_v1.json");

#[test]
fn version_1_opens_whole() {
    let tools = agent().host_tool::<Order>("wire", "Pays.").build().unwrap();
    for text in [VERSION_1.into(), format!("\u{feff}{}\r\n", VERSION_1.replace('\n', "\r\n"))] {
        let mut chat = tools.resume_conversation(&text).unwrap();
        let (saved, stored): (Value, Value) =
            (chat.save().parse().unwrap(), VERSION_1.parse().unwrap());
        for key in ["run_id", "format", "system", "prompt_cache", "max_turns", "events"] {
            assert_eq!(saved[key], stored[key]);
        }
        assert_eq!(json!(chat.messages()), stored["messages"]);
        assert_holds(&saved["open_turn"], &stored["open_turn"]);
        chat.finish_call("7d0f6c1e-5b0a-4d53-9d55-0c6f3b6a2a11", Reply::ok("wired")).unwrap();
        assert_has(
            chat.request().unwrap(),
            &["Base.", "wired", "order 8", "Hurry.", "cache_control"],
        );
    }
}

/// It holds a thought, the nudge after it, and a call that waits beside one that is done.
const VERSION_2: &str = include_str!("../../fixtures/conversation_v2.json");

#[test]
fn version_2_opens_whole_and_carries_on() {
    let reasoning = create_reasoning_tools(plain().rules(["No refund after 30 days."])).unwrap();
    let tools = Toolset::builder().toolkit(reasoning).tool(order_tool("lookup"));
    let tools = tools.host_tool::<Order>("wire", "Pays.").build().unwrap();
    let mut chat = tools.resume_conversation(VERSION_2).unwrap();
    let (saved, stored): (Value, Value) =
        (chat.save().parse().unwrap(), VERSION_2.parse().unwrap());
    // The hashes cover our own words, which a later release may change.
    let may_change = ["conversation_version", "prompt_hash", "history_hash"];
    for (key, value) in stored.as_object().unwrap() {
        if !may_change.contains(&key.as_str()) {
            assert_holds(&saved[key], value);
        }
    }

    chat.finish_call("63c64e4c-51e2-41de-9f9a-a3085c7a25a7", Reply::ok("wired")).unwrap();
    let request = chat.request().unwrap();
    let messages = messages_in(&request);
    assert_has(&messages[3], &["It is 12 days old."]);
    assert_has(&messages[4], &["user", "take that step"]);
    assert_has(&messages[6], &["wired", "order 8"]);
    // The look-up beside the waiting call is still owed its thought.
    assert!(forbids_calls(&request));
    assert_eq!(reply(&mut chat, Anthropic, "Order 8 is fine."), None);
    assert_eq!(reply(&mut chat, Anthropic, "Paid.").as_deref(), Some("Paid."));
}

const WITH_DIGEST: &str = include_str!("../../fixtures/conversation_v1_digest.json");

/// Its run keeps one event, so all that the guards know is in the digest.
fn forgetful_shop(seen: &Collector) -> Toolset {
    let guards = Guards::default().require("refund", ["lookup"]).detect_repeated_calls(true);
    let tools = agent().host_tool::<Order>("wire", "Pays.").guards(guards);
    tools.max_run_events(1).sink(seen.sink()).build().unwrap()
}

/// A later release may save more, and no less.
#[track_caller]
fn assert_holds(saved: &Value, stored: &Value) {
    match stored.as_object() {
        Some(fields) => fields.iter().for_each(|(key, value)| assert_holds(&saved[key], value)),
        None => assert_eq!(saved, stored),
    }
}

#[test]
fn the_keys_that_can_be_absent_open_whole() {
    let chat = forgetful_shop(&Collector::default()).resume_conversation(WITH_DIGEST).unwrap();
    let (saved, mut stored): (Value, Value) =
        (chat.save().parse().unwrap(), WITH_DIGEST.parse().unwrap());
    // Version 2 has these in `thinking`, and in the policy's `latest` and `opening`.
    let renamed = [
        "is_after_misfit",
        "has_concluded",
        "thought",
        "skips_missing",
        "thinks_natively",
        "is_worth_a_thought",
        "is_held_at_checkpoint",
    ];
    for place in ["/policy", "/digest/guards"] {
        stored
            .pointer_mut(place)
            .unwrap()
            .as_object_mut()
            .unwrap()
            .retain(|key, _| !renamed.contains(&key.as_str()));
    }
    assert_eq!(json!(chat.messages()), stored["messages"]);
    for key in ["think_tag_in_prompt", "answer", "policy", "digest"] {
        assert!(!stored[key].is_null());
        assert_holds(&saved[key], &stored[key]);
    }
}

#[test]
fn the_guards_know_from_a_stored_digest_what_came_before() {
    for (line, events) in [
        (thought("it is  in time."), &["step", "reminder"][..]),
        (thought("It is late."), &["step"]),
        (orders(&[("lookup", 7)]), &["tool_call", "reminder"]),
        (orders(&[("lookup", 8)]), &["tool_call"]),
        (orders(&[("refund", 7)]), &["tool_call"]),
        (orders(&[("refund", 8)]), &["refusal"]),
        (orders(&[("wire", 7)]), &["refusal"]),
        (orders(&[("wire", 8)]), &["waiting"]),
    ] {
        let seen = Collector::default();
        let mut chat =
            forgetful_shop(&seen).resume_conversation(WITH_DIGEST).unwrap().with_answer::<bool>();
        take(&mut chat, OpenAiChat, &line).unwrap();
        assert_eq!(kinds(&seen.events()), events, "{line:?}");
    }
}

#[test]
fn a_prompts_hash_is_the_same_in_every_build() {
    let chat = talk(&Toolset::builder().build().unwrap(), Anthropic);
    // The top 53 bits of the FNV-1a hash of `["Base.",[],[]]` and the byte 0xff.
    assert_eq!(chat.save().parse::<Value>().unwrap()["prompt_hash"], "105e032e7ad461");
}

#[test]
fn a_damaged_or_later_text_is_refused_with_its_cause() {
    let tools = shop(&Collector::default());
    let changed = |old: &str, new: &str| VERSION_1.replacen(old, new, 1);
    for (text, cause) in [
        (String::new(), "EOF"),
        (VERSION_1[..400].into(), "EOF"),
        ("{}".into(), "conversation_version"),
        (changed(r#"version": 1"#, r#"version": 3"#), "version 3"),
        (changed("open_turn", "turn"), "open_turn"),
        (changed("anthropic", "other"), "not a format"),
        (changed("ticket-7", "ticket-8"), "another run"),
    ] {
        assert_has(tools.resume_conversation(&text).unwrap_err(), &[cause]);
    }
}
