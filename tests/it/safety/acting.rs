//! The three rules that follow from `actions`.

use std::collections::BTreeSet;

use futures::executor::block_on;
use proptest::prelude::*;
use reasoning_toolkit::{Format::*, *};
use serde_json::{Value, json};

use crate::support::*;

/// A tool that requires the `arguments` without a `?`, and gives this `result`.
pub fn tool(name: &str, arguments: &[&str], result: &'static str) -> FunctionTool {
    let fields = arguments.iter().map(|name| (name.trim_end_matches('?'), json!({})));
    let required: Vec<_> = arguments.iter().filter(|name| !name.ends_with('?')).collect();
    let schema = schemars::json_schema!({ "type": "object", "properties": fields.collect::<Value>(), "required": required });
    create_dynamic_tool(name, "Does its job.", schema, move |_| async move {
        if result.starts_with("Error") { Err(result.into()) } else { Ok(result) }
    })
}

/// The reason for the call's refusal, or else `ran`.
fn fate(run: &Run, name: &str, arguments: Value) -> String {
    call(run, name, arguments);
    json!(run.events().last())["reason"].as_str().unwrap_or("ran").into()
}

fn with_actions(tools: impl IntoIterator<Item = FunctionTool>, actions: &[&str]) -> ToolsetBuilder {
    let builder = Toolset::builder().guards(Guards::off()).actions(actions.iter().copied());
    tools.into_iter().fold(builder, ToolsetBuilder::tool)
}

#[test]
fn a_name_that_the_agent_lacks_is_an_error_and_a_config_keeps_its_list() {
    for (name, cause) in [("refnud", "no such tool"), ("think", "a reasoning tool")] {
        assert_has(agent().actions([name]).build().unwrap_err(), &["`actions`", name, cause]);
    }
    for actions in [json!(["refund"]), json!([])] {
        let (folder, keys) = (Folder::new(), json!({ "actions": actions }));
        let config = Config::from_file(folder.write("agent.json", keys.to_string())).unwrap();
        assert_eq!(json!(config), keys);
    }
}

#[test]
fn an_action_runs_once_until_the_user_speaks_unless_it_has_surely_failed() {
    let tools =
        [tool("send", &["to"], "sent"), tool("pay", &[], "Error"), tool("click", &[], "ok")];
    let run = start(with_actions(tools, &["send", "pay"]));
    let send = |to: Value| fate(&run, "send", json!({ "to": to }));
    assert_eq!([json!(7), json!("7"), json!(8)].map(send), ["ran", "done_before", "ran"]);
    run.record_user_message("Again, please.");
    assert_eq!([json!(7), json!(7)].map(send), ["ran", "done_before"]);
    assert_eq!(
        ["pay", "pay", "click", "click"].map(|name| fate(&run, name, json!({}))),
        ["ran"; 4]
    );
}

#[test]
fn an_action_that_crashed_or_still_runs_may_have_acted() {
    let crash = create_tool("pay", "Pays.", |order: Order| async move {
        assert_eq!(order.id, 0, "the bank is gone");
        Ok(())
    });
    let tools = with_actions([crash], &["pay", "send"]).host_tools(["send"]).build().unwrap();
    let (run, send) = (tools.start_run_with_id("a"), Call::new("send", "{}"));
    assert_eq!([1, 1].map(|id| fate(&run, "pay", json!({ "id": id }))), ["ran", "done_before"]);
    run.check_tool_call(send).unwrap();
    for run in [tools.resume_run("a", run.events()), run] {
        assert!(run.check_tool_call(send).is_err() && run.check_tool_call(send).is_err());
        run.finish_tool_call(send, Reply::error("No line."), None);
        run.check_tool_call(send).unwrap();
    }
}

#[test]
fn a_record_is_read_by_any_of_its_look_ups_and_even_a_failed_one() {
    let tools = [
        tool("get_order", &["order_id"], "found"),
        tool("get_parcel", &["order_id", "note?"], "Error"),
        tool("get_seat", &["order_id", "row_id"], "found"),
        tool("change", &["order_id?", "note?"], "done"),
    ];
    let run = start(with_actions(tools, &["change"]));
    let refusal = call(&run, "change", json!({ "order_id": 1 }));
    assert_has(
        refusal.content(),
        &["get_order for the same order_id, or get_parcel for the same order_id,"],
    );
    assert_eq!(fate(&run, "change", json!({ "note": "names no record" })), "ran");
    for (lookup, order, then) in
        [("get_seat", 1, "too_early"), ("get_order", 1, "ran"), ("get_parcel", 2, "ran")]
    {
        call(&run, lookup, json!({ "order_id": order, "note": "a", "row_id": 1 }));
        assert_eq!(fate(&run, "change", json!({ "order_id": order, "note": "b" })), then);
    }
    assert_eq!(fate(&run, "change", json!({ "order_id": 3 })), "too_early");
}

#[test]
fn each_record_of_an_action_is_read() {
    let tools = [
        tool("get_order", &["order_id"], "found"),
        tool("get_user", &["user_id"], "found"),
        tool("get_owner", &["order_id", "user_id"], "found"),
        tool("refund", &["order_id", "user_id"], "done"),
    ];
    let tools = with_actions(tools, &["refund"]).build().unwrap();
    let ids = json!({ "order_id": 1, "user_id": 2 });
    for (lookups, then) in [
        (&["get_user"][..], "too_early"),
        (&["get_order"], "too_early"),
        (&["get_user", "get_order"], "ran"),
        (&["get_owner"], "ran"),
    ] {
        let run = tools.start_run();
        for lookup in lookups {
            call(&run, lookup, &ids);
        }
        assert_eq!(fate(&run, "refund", ids.clone()), then, "{lookups:?}");
    }
}

#[test]
fn a_refusal_names_the_records_that_are_still_unread() {
    let tools = [
        tool("get_order", &["order_id"], "found"),
        tool("get_user", &["user_id"], "found"),
        tool("refund", &["order_id", "user_id?"], "done"),
    ];
    let tools = with_actions(tools, &["refund"]).build().unwrap();
    let both = "get_order for the same order_id; and get_user for the same user_id";
    assert_eq!(tools.explain_actions(), format!("refund needs {both}"));

    let (run, ids) = (tools.start_run(), json!({ "order_id": 1, "user_id": 2 }));
    assert_has(call(&run, "refund", &ids).content(), &[both]);
    call(&run, "get_order", json!({ "order_id": 1 }));
    assert_has(call(&run, "refund", &ids).content(), &["call get_user for the same user_id,"]);
    assert_eq!(fate(&run, "refund", json!({ "order_id": 1 })), "ran");
}

#[test]
fn only_ids_tie_an_action_to_a_look_up() {
    for (lookup, needs) in [
        (&["room_id"][..], "find for the same room_id"),
        (&["guestId", "room_id", "city?"], "find for the same guestId and room_id"),
        (&["start", "end"], "no look-up"),
        (&["city"], "no look-up"),
        (&["query"], "no look-up"),
        (&["room_id", "start"], "no look-up"),
        (&["room_id?"], "no look-up"),
        (&["id"], "no look-up"),
    ] {
        let arguments = ["room_id", "guestId", "start", "end", "city", "query"];
        let tools = [tool("find", lookup, "found"), tool("book", &arguments, "done")];
        let tools = with_actions(tools, &["book"]).build().unwrap();
        assert_eq!(tools.explain_actions(), format!("book needs {needs}"));
        let then =
            fate(&tools.start_run(), "book", arguments.map(|name| (name, 1)).into_iter().collect());
        assert_eq!(then, if needs == "no look-up" { "ran" } else { "too_early" }, "{lookup:?}");
    }
}

#[test]
fn a_list_of_other_records_is_no_look_up_of_their_owner() {
    let names = ["list_invoices", "searchNotes", "get_patient", "set_phone"];
    let tools = with_actions(names.map(|name| tool(name, &["patient_id"], "ok")), &["set_phone"]);
    assert_eq!(
        tools.build().unwrap().explain_actions(),
        "set_phone needs get_patient for the same patient_id"
    );
}

#[test]
fn the_explanation_follows_a_require() {
    let tools = ["get", "check", "create", "pay", "ship"].map(|name| tool(name, &["id"], "ok"));
    let guards =
        Guards::off().require("pay", ["get", "check"]).require("create", Vec::<Requirement>::new());
    let tools = with_actions(tools, &["create", "pay", "ship"]).guards(guards).build().unwrap();
    assert_eq!(
        Vec::from_iter(tools.explain_actions().lines()),
        [
            "create needs no look-up",
            "pay needs get and check",
            "ship needs check for the same id, or get for the same id"
        ]
    );
}

#[test]
fn an_id_comes_from_the_user_the_prompt_or_a_result() {
    let example = Example::new("Pay E5.").tool_call("pay", json!({ "order_id": "E5" }), "done");
    let reasoning = options().rules(["Fees go to R9."]).few_shot_examples(example);
    let tools = [
        tool("list", &[], r#"{"text": "Open:\nL3", "id": 12345678901234567890123}"#),
        tool("find", &[], "Error: F4 is unknown"),
        tool("pay", &[], "done"),
    ];
    let run =
        start(with_actions(tools, &["pay"]).toolkit(create_reasoning_tools(reasoning).unwrap()));
    assert_eq!(fate(&run, "pay", json!({ "order_id": "unchecked" })), "ran");
    run.set_system_prompt("The user is mia_li_36.");
    run.record_user_message("请退款A17, and w-20.");
    run.record_answer("Or M6?");
    call(&run, "list", "{}");
    call(&run, "find", "{}");
    for id in ["mia_li_36", "A17", "a-17", "#W20", "L3", "R9", ""] {
        assert_eq!(fate(&run, "pay", json!({ "order_id": id })), "ran", "{id}");
    }
    for id in ["A1", "A170", "w-17", "mia_li_37", "F4", "E5", "M6"] {
        for arguments in [json!({ "orderId": id }), json!({ "all": [{ "ids": ["A17", id] }] })] {
            assert_eq!(fate(&run, "pay", arguments), "invented_id", "{id}");
        }
        assert_eq!(fate(&run, "pay", json!({ "paid": id, "id": null })), "ran");
    }
    assert!(!call(&run, "pay", r#"{"id": 12345678901234567890123}"#).is_error());
    assert!(call(&run, "pay", r#"{"id": 12345678901234567890124}"#).is_error());
}

#[test]
fn a_schema_gives_an_id_by_its_choices_and_not_by_its_description() {
    let id = json!({ "anyOf": [{ "enum": ["T1"] }, { "type": "string" }], "description": "Such as T2." });
    let schema = schemars::json_schema!({ "type": "object", "properties": { "team_id": id } });
    let assign = create_dynamic_tool("assign", "Assigns.", schema, |_| async { Ok(()) });
    let run = start(with_actions([assign], &["assign"]));
    run.set_system_prompt("");
    assert_eq!(
        ["T1", "T2"].map(|id| fate(&run, "assign", json!({ "team_id": id }))),
        ["ran", "invented_id"]
    );
}

#[test]
fn an_empty_require_lifts_the_record_and_the_id_but_not_the_once() {
    let guards = Guards::off().require("refund", Vec::<Requirement>::new());
    let run = start(agent().actions(["refund"]).guards(guards));
    run.set_system_prompt("");
    assert_eq!([7, 7].map(|id| fate(&run, "refund", json!({ "id": id }))), ["ran", "done_before"]);
}

#[test]
fn a_require_chooses_the_look_up_and_keeps_the_check_of_ids() {
    let tools = [
        tool("find", &["email"], "It is on L1."),
        tool("get_list", &["list_id"], "found"),
        tool("leave", &["email", "list_id"], "done"),
    ];
    let run =
        start(with_actions(tools, &["leave"]).guards(Guards::off().require("leave", ["find"])));
    run.set_system_prompt("");
    let leave = |list| fate(&run, "leave", json!({ "email": "a@b.c", "list_id": list }));
    assert_eq!(leave("L1"), "too_early");
    call(&run, "find", json!({ "email": "a@b.c" }));
    assert_eq!(["L2", "L1"].map(leave), ["invented_id", "ran"]);
}

#[test]
fn a_replay_knows_these_refusals_from_results() {
    let tools = with_actions([order_tool("refund")], &["refund"]).build().unwrap();
    let mut chat = talk(&tools, OpenAiChat);
    chat.say("Refund 1.");
    play(&mut chat, OpenAiChat, &[1, 1, 2].map(|id| orders(&[("refund", id)])));
    let replayed = tools.start_run();
    replayed.replay(OpenAiChat, chat.messages()).unwrap();
    let reasons: Vec<_> =
        replayed.events().iter().filter_map(|event| json!(event).get("reason").cloned()).collect();
    assert_eq!(reasons, ["done_before", "invented_id"]);
}

proptest! {
    #![proptest_config(seeded(96))]

    /// `notify` has no look-up, so only its id holds it back. A run keeps so few events that a save must tell the rest.
    #[test]
    fn the_rules_hold_across_messages_and_resumes(
        moves in prop::collection::vec((0..6_usize, 1..4_u32), 1..30),
        kept in prop::sample::select(&[2, 1000][..]),
    ) {
        let seen = Collector::default();
        let notify = create_tool("notify", "Notifies.", |_: serde_json::Map<_, _>| async { Ok("sent") });
        let tools = with_actions([order_tool("lookup"), order_tool("refund"), notify], &["refund", "notify"]);
        let tools = tools.max_run_events(kept).sink(seen.sink()).build().unwrap();
        let mut chat = talk(&tools, OpenAiChat).with_max_turns(99);
        let (mut given, mut read, mut done) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        for (choice, id) in moves {
            let (name, may_run) = match choice {
                0 => { chat = tools.resume_conversation(&chat.save()).unwrap(); continue }
                1 => { chat.say(format!("It is about {id}.")); given.insert(id); done.clear(); continue }
                2 => { given.insert(id); read.insert(id); ("lookup", true) }
                3 => ("notify", given.contains(&id) && done.insert(("notify", id))),
                _ => ("refund", read.contains(&id) && done.insert(("refund", id))),
            };
            block_on(chat.respond(&orders(&[(name, id)]).body(OpenAiChat))).unwrap();
            prop_assert_eq!(kinds(&seen.events()).pop().unwrap(), if may_run { "tool_call" } else { "refusal" });
        }
    }
}

#[test]
fn an_id_can_come_from_a_system_message_that_was_added_later() {
    let tools = with_actions([order_tool("refund")], &["refund"]).build().unwrap();
    let mut chat = talk(&tools, OpenAiChat);
    play(&mut chat, OpenAiChat, &[text("Hello.")]);
    let added = [
        json!({ "role": "system", "content": "Open:\n11" }),
        json!({ "role": "developer", "content": [{ "type": "text", "text": "And 12." }] }),
    ];
    chat.add_messages(&added).unwrap();
    chat.say("Refund them.");
    play(&mut chat, OpenAiChat, &[orders(&[("refund", 11), ("refund", 12), ("refund", 13)])]);
    assert_eq!(super::refunds_in(&chat.run().events()), [11, 12]);
}

#[test]
fn an_error_can_say_that_the_action_may_have_happened() {
    let pay = create_dynamic_tool("pay", "Pays.", json!({ "type": "object" }), |_| async {
        Err::<String, _>(InDoubt::new("the bank is slow").into())
    });
    let run = start(with_actions([pay], &["pay"]));
    assert_eq!(["pay"; 2].map(|name| fate(&run, name, json!({}))), ["ran", "done_before"]);
}
