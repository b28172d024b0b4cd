//! A thought becomes an action, and an answer is never taken for less.

use futures::executor::block_on;
use reasoning_toolkit::{Format::*, *};
use serde_json::{Value, json};

use super::{streams::in_pieces, voices::*};
use crate::{guided::step, safety::refunds_in, support::*};

/// What a stream shows of `text`, which must be the answer if there is one.
fn streamed(chat: &mut Conversation, text: &str) -> Option<String> {
    let mut stream = chat.stream();
    let events = in_pieces(text, 3);
    let shown: String = events.iter().filter_map(|event| stream.push(event).unwrap()).collect();
    let turn = block_on(chat.respond(&stream.finish().unwrap())).unwrap();
    assert_eq!(shown, turn.answer().unwrap_or_default(), "{text}");
    turn.answer().map(str::to_owned)
}

fn last_event(chat: &Conversation) -> Value {
    json!(without_usage(&chat.run().events()).last().unwrap())
}

#[test]
fn only_an_answer_in_place_of_a_planned_or_claimed_action_goes_back_and_only_once() {
    for (thought, said, is_answer) in [
        ("Next: refund.", "Shall I refund order 7?", true),
        ("Next: refund.", "Shall I go ahead? It takes a day.", true),
        ("It is old.", "A refund is not possible after 30 days.", true),
        ("It is old.", "Our refund desk opens at nine.", true),
        ("It is new.", "I will refund it once you send it back.", true),
        ("No refund is due.", "It is too late.", true),
        ("The refund window has closed.", "It is too late.", true),
        ("So I must not refund it.", "It is too late.", true),
        ("Next: ask whether to refund it.", "Please say if you want that.", true),
        ("I could refund it. Next: answer.", "It is yours to keep.", true),
        ("I must avoid a refund.", "It is too late.", true),
        ("Next step: refund only after the user confirms.", "Please confirm.", true),
        ("It is old, so it should not be refunded.", "It is too late.", true),
        ("It can be refunded.", "You have time.", true),
        ("I will say that it could be refunded.", "You have time.", true),
        ("It is old.", "I have refunded nothing.", true),
        ("It is new, so it should be refunded.", "It should be refunded.", false),
        ("It is new.", "I have refunded it: shop.example/r?id=1", false),
        ("Next: refund.", "It is on its way.", false),
        ("It is new.\n**Next step:**\nRefund order 7.", "It is on its way.", false),
        ("It is new, so I will call `refund`.", "All done.", false),
        ("It is new.", "I have refunded it.", false),
        ("It is new.", "Good news! I'll now refund it.", false),
    ] {
        for is_guided in [false, true] {
            let mut chat = talk(&shop(if is_guided { guided() } else { plain() }, 30), OpenAiChat);
            let said = if is_guided {
                reply(&mut chat, OpenAiChat, &step("lookup", json!({ "id": 7 })));
                step("answer", json!({ "text": said }))
            } else {
                play(&mut chat, OpenAiChat, &[orders(&[("lookup", 7)])]);
                said.to_owned()
            };
            reply(&mut chat, OpenAiChat, thought);
            assert_eq!(streamed(&mut chat, &said).is_some(), is_answer, "{thought} / {said}");
            if !is_answer {
                assert_eq!(last_event(&chat)["reason"], "announced");
                let names_the_plan = nudge_in(&chat.request().unwrap()).contains("refund");
                assert_eq!(names_the_plan, is_guided && thought != "It is new.", "{thought}");
                assert!(streamed(&mut chat, &said).is_some());
            }
        }
    }
}

#[test]
fn a_bad_reply_in_between_lets_no_false_claim_through() {
    for reason in ["stop", "tool_calls"] {
        let mut chat = talk(&shop(plain(), 30), OpenAiChat);
        play(&mut chat, OpenAiChat, &[orders(&[("lookup", 7)]), text("Next: refund."), text("")]);
        let mut claim = text("It is done.").body(OpenAiChat);
        claim["choices"][0]["finish_reason"] = reason.into();
        assert_eq!(block_on(chat.respond(&claim)).unwrap().answer(), None);
    }
}

#[test]
fn a_thought_that_comes_after_the_user_has_spoken_again_is_no_answer() {
    let mut chat = talk(&shop(plain(), 30), OpenAiChat).with_think_tag_in_prompt(false);
    play(&mut chat, OpenAiChat, &[orders(&[("lookup", 7)])]);
    chat.request().unwrap();
    chat.say("Hello?");
    assert_eq!(chat.stream().push(&in_pieces("Secret.", 9)[0]).unwrap(), None);
    assert_eq!(
        take(&mut chat, OpenAiChat, &text("Secret.")).unwrap_err().kind(),
        ErrorKind::OutOfOrder
    );
    chat.request().unwrap();
    assert!(reply(&mut chat, OpenAiChat, "Yes?").is_some());
}

#[test]
fn an_action_that_has_run_may_be_reported() {
    let mut chat = talk(&shop(options().guided(true), 30), OpenAiChat);
    reply(&mut chat, OpenAiChat, &step("refund", json!({ "id": 7 })));
    reply(&mut chat, OpenAiChat, "It went through. The step was refund.");
    assert!(
        streamed(&mut chat, &step("answer", json!({ "text": "I have refunded it." }))).is_some()
    );
}

#[test]
fn a_refused_answer_does_not_use_up_the_thought() {
    let strict = Guards::default().checkpoint(["refund"]).strict_checkpoint(true);
    let mut chat = talk(&thinks_after_lookup(strict), OpenAiChat);
    let (lookup, refund) = (orders(&[("lookup", 7)]), orders(&[("refund", 7)]));
    play(&mut chat, OpenAiChat, &[lookup, text("Next: refund."), text("It is done."), refund]);
    assert_eq!(refunds_in(&chat.run().events()), [7]);
}

#[test]
fn a_thought_is_cut_only_at_a_real_step_which_is_then_its_plan() {
    let refund = step("refund", json!({ "id": 7 }));
    let whole = r#"The result has "missing": ["receipt"] and "step": 2. Next: decline."#;
    for (thought, kept) in [
        (whole.to_owned(), whole),
        (format!("It is new. {refund}"), "It is new."),
        (
            format!("It is new.\n```JSON\n{{\"missing\": \"a \\\"b\\\"\", {}\n```", &refund[1..]),
            "It is new.",
        ),
    ] {
        let mut chat = talk(&shop(guided(), 30), OpenAiChat);
        reply(&mut chat, OpenAiChat, &step("lookup", json!({ "id": 7 })));
        reply(&mut chat, OpenAiChat, &thought);
        assert_eq!(chat.run().steps()[0].text(), kept);
        let answer = reply(&mut chat, OpenAiChat, &step("answer", json!({ "text": "Done." })));
        assert_eq!(answer.is_some(), kept == whole);
    }
}

#[test]
fn what_a_stream_has_shown_is_the_answer() {
    let start = r#"{"step": {"name": "answer", "parameters": {"text": ""#;
    for (rest, answer) in [
        (r#"Refunded."}}} Done."#, "Refunded."),
        (r#"Refunded."}}"#, "Refunded."),
        (r#"Refunded."}, "why": 1}}"#, "Refunded."),
        ("One.\nTwo \\q.\"}}}", "One.\nTwo \\q."),
        (r#"It says "paid", so "yes"."}}}"#, r#"It says "paid", so "yes"."#),
    ] {
        let mut chat = talk(&shop(guided(), 30), OpenAiChat);
        assert_eq!(streamed(&mut chat, &[start, rest].concat()).as_deref(), Some(answer));
    }
}

#[test]
fn a_step_that_is_not_allowed_is_a_refusal() {
    let reasoning = create_reasoning_tools(guided()).unwrap();
    let tools =
        Toolset::builder().toolkit(reasoning).tool(order_tool("lookup")).tool(order_tool("refund"));
    let mut chat = talk(&tools.guards(crate::safety::guards()).build().unwrap(), OpenAiChat);
    reply(&mut chat, OpenAiChat, &step("refund", json!({ "id": 7 })));
    let event = last_event(&chat);
    assert_eq!(
        ["kind", "reason", "tool_name", "arguments"].map(|key| &event[key]),
        ["refusal", "misfit", "refund", r#"{"id":7}"#]
    );
}

#[test]
fn that_nothing_is_missing_is_no_thought_and_passes_no_checkpoint() {
    for nothing in ["none", " None. ", "nothing", "N/A", ""] {
        let reasoning = create_reasoning_tools(options().guided(true).analyze(false)).unwrap();
        let tools = Toolset::builder().toolkit(reasoning).tool(order_tool("refund"));
        let tools = tools.guards(Guards::default().checkpoint(["refund"])).build().unwrap();
        let refund =
            json!({ "missing": nothing, "step": { "name": "refund", "parameters": { "id": 7 } } });
        let mut chat = talk(&tools, OpenAiChat);
        reply(&mut chat, OpenAiChat, &refund.to_string());
        assert_eq!(kinds(&chat.run().events()), ["user_message", "refusal"]);

        reply(&mut chat, OpenAiChat, "It is in time.");
        reply(&mut chat, OpenAiChat, &refund.to_string());
        assert_eq!(kinds(&chat.run().events())[2..], ["step", "tool_call"]);
    }
}

#[test]
fn an_option_that_has_no_effect_under_guided_is_an_error() {
    for (name, options) in [
        ("reply_mode", options().reply_mode(ReplyMode::Echo)),
        ("recap_steps", options().recap_steps(2)),
        ("strict_arguments", options().strict_arguments(true)),
        ("think_name", options().think_name("ponder")),
        ("analyze_description", options().analyze_description("Mine.")),
        ("think_when", options().think_when(ThinkWhen::Complex)),
        ("keep_default_examples", options().keep_default_examples(true)),
        ("examples_template", options().examples_template("Mine.")),
    ] {
        assert_has(create_reasoning_tools(options.guided(true)).unwrap_err(), &[name, "`guided`"]);
    }
}
