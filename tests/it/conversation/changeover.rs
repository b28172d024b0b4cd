//! The change to guided steps for a model that describes its calls. The model is scripted.

use futures::executor::block_on;
use reasoning_toolkit::{Format::*, *};
use serde_json::{Value, json};

use crate::{guided::*, support::*};

const NARRATION: &str = "Think: I need the order.\nAnalyze: It is on its way.";

fn shop(options: ReasoningOptions) -> ToolsetBuilder {
    let reasoning = create_reasoning_tools(options).unwrap();
    Toolset::builder().toolkit(reasoning).tool(order_tool("get_order")).tool(order_tool("refund"))
}

fn chat() -> Conversation {
    talk(&shop(options()).build().unwrap(), OpenAiChat)
}

fn says(chat: &mut Conversation, text: &str) -> Option<String> {
    reply(chat, OpenAiChat, text).unwrap().answer().map(str::to_owned)
}

fn is_guided(chat: &Conversation) -> bool {
    chat.request().unwrap().get("response_format").is_some()
}

fn cut_off(text: &str) -> Value {
    let mut body = response(OpenAiChat, text, &[]);
    body["choices"][0]["finish_reason"] = "length".into();
    body
}

/// Whether a new conversation of these `tools` would try a guided step after this `body`.
pub fn sets_it_off(tools: &Toolset, body: &Value) -> bool {
    let mut chat = talk(tools, OpenAiChat);
    drop(block_on(chat.respond(body)));
    chat.run().events().iter().any(|event| json!(event)["reason"] == "narrated")
}

#[test]
fn the_signs_are_a_call_as_text_a_label_or_a_name_that_is_no_word() {
    let tools = shop(options()).build().unwrap();
    let narrations = [
        r#"<tool_call>{"name": "refund", "arguments": {"id": 7}}"#,
        "Sure.\n\n**Think:** Check it.",
        "### Step 2: Analyze\nIt is fine.",
        "1. THINK: Check it.",
        "It is open.\nNext action: refund.",
        "I will call `get_order` now.",
    ];
    for text in narrations {
        assert!(sets_it_off(&tools, &response(OpenAiChat, text, &[])), "{text}");
        assert!(sets_it_off(&tools, &cut_off(text)), "{text}");
        assert!(!sets_it_off(&tools, &Line(text, orders(&[("get_order", 7)]).1).body(OpenAiChat)));
    }
    let answers = [
        "I think we can ship it",
        "Here is what I think: ship it.",
        "## What I think\nShip it.",
        "Think about it.\nAnalysis: fine.",
        "Refund: 40 euros. To get order 7, see get_orders.",
        "<think>Think: get_order?</think>No.",
    ];
    for text in answers {
        assert!(!sets_it_off(&tools, &response(OpenAiChat, text, &[])), "{text}");
        assert!(!sets_it_off(&tools, &cut_off(text)), "{text}");
    }
}

#[test]
fn a_step_that_calls_makes_the_change_last_also_after_a_resume() {
    let (tools, guided) =
        (shop(options()).build().unwrap(), shop(options().guided(true)).build().unwrap());
    let (mut chat, mut from_the_start) = (talk(&tools, OpenAiChat), talk(&guided, OpenAiChat));
    assert_eq!(says(&mut chat, NARRATION), None);
    for text in [step("get_order", json!({ "id": 7 })), "It is in time.".into(), answer("Yes.")] {
        chat = tools.resume_conversation(&chat.save()).unwrap();
        assert_eq!(chat.request().unwrap(), from_the_start.request().unwrap());
        assert_eq!(says(&mut chat, &text), says(&mut from_the_start, &text));
    }
    chat.say("And 8?");
    assert!(is_guided(&chat));
    let events = chat.run().events();
    assert_eq!(
        kinds(&events)[..6],
        ["user_message", "refusal", "guided", "tool_call", "step", "answer"]
    );
    assert_eq!(json!(without_usage(&events)[1])["arguments"], NARRATION);

    let forbidden = shop(options().guided(false)).build().unwrap();
    assert!(!is_guided(&forbidden.resume_conversation(&chat.save()).unwrap()));
    assert!(!is_guided(&chat.into_format(OpenAiChat).unwrap()));
}

#[test]
fn a_step_that_answers_changes_nothing() {
    let (mut chat, mut plain) = (chat(), chat());
    says(&mut chat, "I have get_order for that.");
    assert_eq!(
        says(&mut chat, &answer("I can find orders.")),
        says(&mut plain, "I can find orders.")
    );
    chat.say("Do.");
    plain.say("Do.");
    assert_eq!(chat.request().unwrap()["tools"], plain.request().unwrap()["tools"]);
    assert_eq!(chat.messages()[1]["content"], plain.messages()[1]["content"]);
    assert!(!kinds(&chat.run().events()).contains(&"guided".into()));
}

#[test]
fn a_model_that_makes_real_calls_gets_the_same_bytes_as_with_guided_off() {
    let lines = [
        thought("Look."),
        Line("I call get_order.", orders(&[("get_order", 7)]).1),
        text("I think so."),
    ];
    for format in FORMATS {
        let [default, off] = [options(), options().guided(false)].map(|options| {
            let mut chat = talk(&shop(options).build().unwrap(), format);
            let mut requests = play(&mut chat, format, &lines);
            chat.say("Thanks.");
            requests.push(chat.request().unwrap());
            json!(requests).to_string()
        });
        assert_eq!(default, off);
    }
}

#[test]
fn it_does_not_happen_where_it_is_forbidden_or_cannot_work() {
    let cases = [
        (shop(options().guided(false)), OpenAiChat, 32),
        (shop(options().think(false).analyze(false)), OpenAiChat, 32),
        (shop(options()).host_tools(["only_named"]), OpenAiChat, 32),
        (shop(options()), OpenAiChat, 1),
        (shop(options()), Anthropic, 32),
    ];
    for (tools, format, turns) in cases {
        let mut chat = talk(&tools.build().unwrap(), format).with_max_turns(turns);
        assert_eq!(
            reply(&mut chat, format, "See get_order.").unwrap().answer(),
            Some("See get_order.")
        );
    }
}

#[test]
fn a_server_that_refuses_or_ignores_the_schema_is_not_asked_again() {
    let refusal = json!({ "error": { "message": "response_format is not supported" } });
    for body in [refusal, response(OpenAiChat, "Plain prose.", &[])] {
        let mut chat = chat();
        let first = chat.request().unwrap();
        says(&mut chat, NARRATION);
        assert!(block_on(chat.respond(&json!({ "error": { "message": "Overloaded" } }))).is_err());
        assert!(is_guided(&chat));
        assert_eq!(block_on(chat.respond(&body)).unwrap().answer(), None);
        assert_eq!(chat.request().unwrap(), first);
        assert_eq!(says(&mut chat, NARRATION).unwrap(), NARRATION);
    }
}

#[test]
fn earlier_calls_of_the_reasoning_tools_are_not_shown_as_steps() {
    let mut chat = talk(&shop(options().think_name("ponder")).build().unwrap(), OpenAiChat);
    let ponder = Line("", vec![("ponder", json!({ "title": "Plan", "thought": "Look." }))]);
    play(&mut chat, OpenAiChat, &[ponder, orders(&[("get_order", 7)]), text("Ponder: fine.")]);
    let request = chat.request().unwrap();
    assert_roles_take_turns(&request);
    assert!(!request.to_string().contains("ponder"), "{request}");
    assert_has(&request, &["Result of get_order"]);
}

#[test]
fn what_a_stream_has_shown_stands_and_the_change_waits_for_the_next_message() {
    let stream = |chat: &mut Conversation| {
        let (_, mut stream) = (chat.request().unwrap(), chat.stream());
        let events = [
            json!({ "delta": { "content": NARRATION } }),
            json!({ "delta": {}, "finish_reason": "stop" }),
        ];
        let shown: String = events
            .iter()
            .filter_map(|choice| stream.push(&json!({ "choices": [choice] })).unwrap())
            .collect();
        let turn = block_on(chat.respond(&stream.finish().unwrap())).unwrap();
        assert_eq!(turn.answer().unwrap_or_default(), shown);
        shown
    };
    let (mut held, mut at_once) = (chat(), chat().with_think_tag_in_prompt(false));
    assert_eq!([stream(&mut held), stream(&mut at_once)], ["", NARRATION]);
    at_once.say("And?");
    assert!(is_guided(&held) && is_guided(&at_once));
}

#[test]
fn the_text_of_a_reply_that_was_cut_off_is_in_the_log() {
    let mut chat = chat();
    let error = block_on(chat.respond(&cut_off("It goes on and"))).unwrap_err();
    let last = json!(chat.run().events().last());
    assert_eq!(error.kind(), ErrorKind::Truncated);
    assert_eq!([&last["reason"], &last["arguments"]], ["truncated", "It goes on and"]);
}

#[test]
fn a_typed_answer_that_fits_is_no_narration() {
    let typed = || chat().with_answer::<Vec<String>>();
    assert_eq!(says(&mut typed(), r#"["get_order"]"#).unwrap(), r#"["get_order"]"#);
    let mut chat = typed();
    assert_eq!(says(&mut chat, NARRATION), None);
    assert!(is_guided(&chat));
}

#[test]
fn a_trial_outlasts_a_long_opening_but_not_the_users_next_message() {
    let mut chat = chat();
    says(&mut chat, NARRATION);
    block_on(chat.respond(&cut_off(r#"{"missing": "The age, the age, the"#))).unwrap();
    assert!(is_guided(&chat));
    assert_has(json!(chat.run().events()), &["the age, the"]);
    chat.say("Hello?");
    assert!(!is_guided(&chat));
}

#[test]
fn a_step_that_only_repeats_a_real_call_changes_nothing() {
    let mut chat = chat();
    play(&mut chat, OpenAiChat, &[orders(&[("refund", 7)]), text("I did not need get_order.")]);
    assert_eq!(says(&mut chat, &step("refund", json!({ "id": 7 }))), None);
    assert_eq!(says(&mut chat, &answer("Paid.")).unwrap(), "Paid.");
    chat.say("Thanks.");
    assert!(!is_guided(&chat));
    assert_eq!(crate::safety::refunds_in(&chat.run().events()), [7]);
}
