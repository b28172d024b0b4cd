use futures::executor::block_on;
use reasoning_toolkit::{Format::*, *};
use serde_json::json;

use crate::support::*;

fn script() -> [Line; 4] {
    [
        Line("One moment.", orders(&[("lookup", 7), ("lookup", 8)]).1),
        text("It is 3 days old."),
        Line("Paying.", orders(&[("refund", 7)]).1),
        text("Paid."),
    ]
}

/// `tests/interop/test_requests.py` passes this snapshot through each provider's SDK types.
#[test]
fn a_thought_follows_the_result_and_passes_the_checkpoint() {
    let mut lines = String::new();
    for format in FORMATS {
        let mut chat = talk(
            &thinks_after_lookup(Guards::default().checkpoint(["refund"]).strict_checkpoint(true)),
            format,
        );
        let requests = play(&mut chat, format, &script());
        assert_eq!(
            requests.iter().map(forbids_calls).collect::<Vec<_>>(),
            [false, format != Bedrock, false, false]
        );
        assert!(
            requests
                .windows(2)
                .all(|pair| messages_in(&pair[1]).starts_with(messages_in(&pair[0])))
        );
        assert_has(messages_in(&requests[1]).last().unwrap(), &["No refund after 30 days."]);

        let events = chat.run().events();
        assert_eq!(
            kinds(&events),
            [
                "user_message",
                "answer",
                "tool_call",
                "tool_call",
                "step",
                "answer",
                "tool_call",
                "answer"
            ]
        );
        assert!(
            events[4].step().unwrap().was_asked_for()
                && !json!(events).to_string().contains("30 days")
        );
        lines += &format!(
            "{}\n{}\n",
            json!([format.name(), requests[1]]),
            json!([format.name(), requests[2]])
        );
    }
    insta::assert_snapshot!("requests", lines);
}

#[test]
fn the_first_request_is_that_of_an_agent_that_has_only_the_rules() {
    let bare = crate::conversation::voices::shop(options().think(false).analyze(false), 30);
    for format in FORMATS {
        let [ours, theirs] = [&thinks_after_lookup(Guards::default()), &bare]
            .map(|tools| talk(tools, format).request().unwrap().to_string());
        assert_eq!(ours, theirs);
        assert_has(ours, &["No refund after 30 days."]);
    }
}

#[test]
fn a_thought_survives_saving_never_streams_and_is_known_again_in_a_history() {
    let tools = thinks_after_lookup(Guards::default());
    for format in FORMATS {
        let mut chat = talk(&tools, format).with_think_tag_in_prompt(false);
        for (number, line) in script().into_iter().enumerate() {
            chat = tools.resume_conversation(&chat.save()).unwrap();
            if format == OpenAiChat {
                let shown = chat
                    .stream()
                    .push(&json!({ "choices": [{ "delta": { "content": "So." }, "finish_reason": "stop" }] }))
                    .unwrap();
                assert_eq!(shown.is_none(), number == 1);
            }
            assert_eq!(take(&mut chat, format, &line).unwrap().answer().is_some(), number == 3);
        }
        let replayed = tools.start_run();
        replayed.replay(format, chat.messages()).unwrap();
        let imported = tools
            .import("chat", json!(chat.messages()).to_string().as_bytes())
            .unwrap()
            .next()
            .unwrap()
            .unwrap();
        for events in [replayed.events(), imported] {
            assert_eq!(kinds(&events), kinds(&chat.run().events()));
            assert!(!json!(events).to_string().contains("30 days"));
        }
        chat.drop_old_thoughts().unwrap();
        let history = json!(chat.messages()).to_string();
        assert!(!history.contains("days"), "{history}");
        assert_eq!(
            history.matches(r#""role":"user""#).count(),
            if [OpenAiChat, OpenAiResponses].contains(&format) { 1 } else { 3 }
        );
        assert_eq!(history.matches("order 7").count(), 2);
    }
}

#[test]
fn half_a_thought_is_kept_without_its_half_call() {
    let mut chat = talk(&thinks_after_lookup(Guards::default()), OpenAiChat);
    play(&mut chat, OpenAiChat, &[orders(&[("lookup", 7)])]);
    let mut body = Line("It is 3 da", orders(&[("refund", 7)]).1).body(OpenAiChat);
    body["choices"][0]["finish_reason"] = "length".into();
    let turn = block_on(chat.respond(&body)).unwrap();
    assert_eq!(turn.messages()[0], json!({ "role": "assistant", "content": "It is 3 da" }));
    assert_eq!(kinds(&chat.run().events()), ["user_message", "tool_call", "step"]);
    assert_eq!(block_on(chat.respond(&body)).unwrap_err().kind(), ErrorKind::Truncated);
}

#[test]
fn a_call_left_in_a_thought_stays_out_of_the_history() {
    let mut chat = talk(&thinks_after_lookup(Guards::default()), OpenAiChat);
    let markup = "It is new.\n<tool_call>{\"name\": \"refund\", \"arguments\": {}}</tool_call>";
    play(&mut chat, OpenAiChat, &[orders(&[("lookup", 7)]), text(markup)]);
    assert_eq!(chat.messages()[3]["content"], "It is new.");
}

#[test]
fn no_thought_is_asked_for_without_a_turn_or_a_step_to_spare() {
    for (guards, turns, is_asked) in [
        (Guards::default(), 4, true),
        (Guards::default(), 3, false),
        (Guards::default().max_steps(0), 9, false),
    ] {
        let mut chat = talk(&thinks_after_lookup(guards), OpenAiChat).with_max_turns(turns);
        play(&mut chat, OpenAiChat, &[orders(&[("lookup", 7)])]);
        assert_eq!(forbids_calls(&chat.request().unwrap()), is_asked);
    }
}

#[test]
fn the_cue_can_be_replaced_and_a_bare_run_says_that_it_cannot_ask() {
    let options = options()
        .think_after(["lookup"])
        .think_after_template("{{default_cue}} Mind {{shop}}.")
        .variable("shop", "Fern");
    let tools = Toolset::builder()
        .toolkit(create_reasoning_tools(options.clone()).unwrap())
        .tool(order_tool("lookup"))
        .build()
        .unwrap();
    let mut chat = talk(&tools, OpenAiChat);
    play(&mut chat, OpenAiChat, &[orders(&[("lookup", 7)])]);
    assert_has(&chat.messages()[2], &["order 7", "call no tool", "Mind Fern."]);
    assert_has(
        create_reasoning_tools(options.think_after_template(" ")).unwrap_err(),
        &["gives no text"],
    );

    let held_back =
        agent().guards(Guards::off().require("refund", ["lookup"]).offer_when_ready(true));
    for (run, option) in
        [(tools.start_run(), "think_after"), (start(held_back), "offer_when_ready")]
    {
        assert_has(
            run.record_response(
                &ModelResponse::read(OpenAiChat, &text("Hi").body(OpenAiChat)).unwrap(),
            )
            .unwrap_err(),
            &[option, "Conversation"],
        );
    }
}

#[test]
fn a_history_that_ends_with_a_cue_does_not_make_a_thought_the_answer() {
    let tools = thinks_after_lookup(Guards::default());
    let (mut old, mut new) = (talk(&tools, OpenAiChat), tools.start_run().conversation(OpenAiChat));
    play(&mut old, OpenAiChat, &[orders(&[("lookup", 7)])]);
    new.add_messages(old.messages()).unwrap();
    assert_eq!(new.request().unwrap()["messages"][3], old.request().unwrap()["messages"][3]);
    assert_eq!(take(&mut new, OpenAiChat, &text("It is new.")).unwrap().answer(), None);
}

#[test]
fn repeating_the_look_up_as_a_checkpoint_asks_leads_to_a_thought() {
    let mut chat = talk(&thinks_after_lookup(Guards::default().checkpoint(["refund"])), OpenAiChat);
    let (lookup, refund) = (orders(&[("lookup", 7)]), orders(&[("refund", 7)]));
    play(
        &mut chat,
        OpenAiChat,
        &[
            lookup.clone(),
            text("Hm."),
            orders(&[("lookup", 0)]),
            refund.clone(),
            lookup,
            text("Yes."),
            refund,
        ],
    );
    assert_eq!(kinds(&chat.run().events())[4..], ["refusal", "tool_call", "step", "tool_call"]);
}
