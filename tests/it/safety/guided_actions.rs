//! What guided steps ask for and offer, once it is known which tools act. The model is scripted.

use reasoning_toolkit::{Format::OpenAiChat, *};
use serde_json::{Value, json};

use super::acting::tool;
use crate::{guided::*, support::*};

fn guided(options: ReasoningOptions) -> ToolsetBuilder {
    Toolset::builder().toolkit(create_reasoning_tools(options.guided(true)).unwrap())
}

fn marina(options: ReasoningOptions) -> Toolset {
    let tools = guided(options)
        .tool(tool("request", &["request_id"], r#"{"request_id": "R1", "boat_id": "B7"}"#))
        .tool(tool("boat", &["boat_id"], "It is short."))
        .tool(tool("moor", &["request_id"], "Moored."))
        .tool(tool("mail", &["user_id"], "Sent."));
    tools.actions(["moor", "mail"]).build().unwrap()
}

fn on(name: &str, id: &str) -> String {
    let key = match name {
        "boat" => "boat_id",
        "mail" => "user_id",
        _ => "request_id",
    };
    step(name, json!({ key: id }))
}

/// The same `step` with an opening.
fn opened(key: &str, opening: &str, step: String) -> String {
    let mut step: Value = serde_json::from_str(&step).unwrap();
    step[key] = opening.into();
    step.to_string()
}

/// The form of the request that follows each of the `replies`. The chat is saved and resumed each time.
fn forms_after(tools: &Toolset, replies: &[String]) -> (Vec<String>, Conversation) {
    let mut chat = talk(tools, OpenAiChat);
    chat.say("I am U1. See to R1 and R2.");
    let mut forms = Vec::new();
    for text in replies {
        assert_eq!(reply(&mut chat, OpenAiChat, text).unwrap().answer(), None);
        chat = tools.resume_conversation(&chat.save()).unwrap();
        forms.push(form_in(&chat.request().unwrap()));
    }
    (forms, chat)
}

fn reasons(chat: &Conversation) -> Vec<Value> {
    chat.run().events().iter().filter_map(|event| json!(event).get("reason").cloned()).collect()
}

#[test]
fn a_chain_comes_before_the_thought_and_no_thought_follows_an_action() {
    let tools = marina(options());
    assert_eq!(
        form_in(&talk(&tools, OpenAiChat).request().unwrap()),
        "missing step answer request boat mail"
    );
    let replies = [
        on("request", "R1"),
        on("boat", "B7"),
        "It fits.".into(),
        on("moor", "R1"),
        opened("left", "A mail.", on("mail", "U1")),
    ];
    let (forms, chat) = forms_after(&tools, &replies);
    let all = "step answer request boat moor mail";
    let left = format!("left {all}");
    assert_eq!(forms, ["missing step answer request boat", "none", all, &left, &left]);
    assert_has(&chat.request().unwrap()["messages"], &[r#"{\"left\": \"A mail.\", \"step\""#]);
}

#[test]
fn an_answer_in_a_chain_is_not_shown_and_leads_to_the_thought() {
    let replies = [on("request", "R1"), answer("It is moored.")];
    for (options, form) in [
        (options(), "none"),
        (options().analyze(false), "missing step answer request boat moor mail"),
    ] {
        let (forms, chat) = forms_after(&marina(options), &replies);
        assert_eq!(forms[1], form);
        assert!(!chat.save().contains("It is moored."));
    }
    let (_, chat) = forms_after(&marina(options()), &replies[..1]);
    let event =
        json!({ "choices": [{ "delta": { "content": replies[1] }, "finish_reason": "stop" }] });
    assert_eq!(chat.stream().push(&event).unwrap(), None);
}

#[test]
fn an_action_on_two_records_is_offered_once_both_are_read() {
    let tools = guided(options().analyze(false))
        .tool(tool("request", &["request_id"], "It is open."))
        .tool(tool("boat", &["boat_id"], "It is short."))
        .tool(tool("moor", &["request_id", "boat_id"], "Moored."));
    let tools = tools.actions(["moor"]).build().unwrap();
    let (forms, _) = forms_after(&tools, &[on("request", "R1"), on("boat", "B7")]);
    assert_eq!(
        forms,
        ["missing step answer request boat", "missing step answer request boat moor"]
    );
}

#[test]
fn think_after_wins_over_the_chain() {
    let (forms, _) =
        forms_after(&marina(options().think_after(["request"])), &[on("request", "R1")]);
    assert_eq!(forms, ["none"]);
}

#[test]
fn a_step_that_breaks_a_rule_is_asked_for_again_with_fewer_choices_and_stays_unseen() {
    let start = [on("request", "R1"), on("boat", "B7"), "It fits.".into(), on("moor", "R1")];
    for (last, reason, form) in [
        (on("moor", "R1"), "done_before", "left step answer"),
        (on("mail", "U2"), "invented_id", "left step answer request boat"),
        (on("moor", "R2"), "too_early", "left step answer request boat"),
        (opened("left", "None.", on("mail", "U1")), "nothing_left", "left step answer"),
        (opened("left", "nothing", on("boat", "B8")), "nothing_left", "left step answer"),
    ] {
        let tools = marina(options());
        let (_, before) = forms_after(&tools, &start);
        let (forms, chat) = forms_after(&tools, &[&start[..], &[last]].concat());
        assert_eq!((&*forms[4], reasons(&chat)), (form, vec![json!(reason)]));
        assert_eq!(chat.request().unwrap()["messages"], before.request().unwrap()["messages"]);
    }
}

#[test]
fn a_model_that_lacks_no_facts_may_act() {
    let (_, chat) =
        forms_after(&marina(options()), &[opened("missing", "nothing", on("mail", "U1"))]);
    assert_eq!(reasons(&chat), [""; 0]);
}

#[test]
fn a_model_whose_action_was_barred_cannot_claim_it() {
    let (_, chat) =
        forms_after(&marina(options()), &[on("mail", "U2"), answer("I have mailed it.")]);
    assert_eq!(reasons(&chat), ["invented_id", "announced"]);
}

#[test]
fn with_no_actions_only_a_look_up_can_repeat_and_then_the_model_must_answer() {
    let tools = guided(options()).tool(tool("get_boat", &["boat_id"], "Short.")).tool(tool(
        "paint",
        &["boat_id"],
        "Painted.",
    ));
    let (tools, on) = (tools.build().unwrap(), |name| step(name, json!({ "boat_id": "invented" })));
    let (forms, chat) = forms_after(&tools, &[on("paint"), on("paint")]);
    assert_eq!(forms, ["left step answer get_boat paint", "left step answer"]);
    assert_eq!(reasons(&chat), ["done_before"]);

    let (forms, mut chat) = forms_after(&tools, &[on("get_boat"), "Hm.".into(), on("get_boat")]);
    assert_eq!(forms, ["none", "step answer get_boat paint", "missing step answer"]);
    reply(&mut chat, OpenAiChat, &answer("It is short.")).unwrap();
    chat.say("Sure?");
    assert_eq!(form_in(&chat.request().unwrap()), "missing step answer get_boat paint");
}

#[test]
fn a_look_up_that_fails_twice_gives_way_to_the_others_and_is_hidden_once_one_has_its_key() {
    for (result, next_form, failures_shown) in [
        (r#"{"boat_id": "B7"}"#, "missing step answer request boat", 0),
        (r#"{"nights": 7}"#, "none", 2),
    ] {
        let tools = guided(options())
            .tool(tool("request", &["request_id"], result))
            .tool(tool("boat", &["boat_id"], "Error: no such boat"))
            .tool(tool("mail", &["user_id"], "Sent."));
        let replies = [on("boat", "R1"), on("boat", "R1"), on("request", "R1")];
        let (forms, chat) = forms_after(&tools.actions(["mail"]).build().unwrap(), &replies);
        let all = "missing step answer request boat mail";
        assert_eq!(forms, [all, "missing step answer request", next_form]);
        let failures = |seen: Value| seen.to_string().matches("no such boat").count();
        assert_eq!(failures(chat.request().unwrap()), failures_shown);
        assert_eq!(failures(json!(chat.messages())), 2);
    }
}

#[test]
fn a_second_look_up_that_fails_twice_leaves_only_the_answer() {
    let tools = guided(options())
        .tool(tool("request", &["request_id"], "Error: no such request"))
        .tool(tool("boat", &["boat_id"], "Error: no such boat"));
    let replies = ["boat", "boat", "request", "request"].map(|name| on(name, "R1"));
    let (forms, _) = forms_after(&tools.actions([""; 0]).build().unwrap(), &replies);
    assert_eq!([&forms[1], &forms[3]], ["missing step answer request", "missing step answer"]);
}

#[test]
fn a_tools_own_hint_wins_over_its_name() {
    let hinted = |name, only_reads| tool(name, &["id"], "Fine.").with_read_only_hint(only_reads);
    let tools = guided(options())
        .tool(hinted("weather", true))
        .tool(hinted("get_ticket", false))
        .build()
        .unwrap();
    let forms = ["weather", "get_ticket"]
        .map(|name| forms_after(&tools, &[step(name, json!({ "id": 1 }))]).0.remove(0));
    assert_eq!(forms, ["none", "left step answer weather get_ticket"]);

    for (is_read_only, form) in
        [(true, "missing step answer cart"), (false, "missing step answer cart remove")]
    {
        let tools = guided(options()).tool(hinted("cart", is_read_only)).tool(tool(
            "remove",
            &["id"],
            "Done.",
        ));
        let tools = tools.actions(["remove"]).build().unwrap();
        assert_eq!(form_in(&talk(&tools, OpenAiChat).request().unwrap()), form);
    }
}

#[test]
fn a_tool_is_no_look_up_just_because_another_requires_it() {
    let tools =
        guided(options()).tool(tool("charge", &[], "Paid.")).tool(tool("ship", &[], "Sent."));
    let tools = tools.guards(Guards::default().require("ship", ["charge"])).build().unwrap();
    let (_, chat) = forms_after(&tools, &["charge"; 2].map(|name| step(name, json!({}))));
    assert_eq!(reasons(&chat), ["done_before"]);
}
