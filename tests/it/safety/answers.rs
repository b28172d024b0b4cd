use futures::executor::block_on;
use reasoning_toolkit::{Format::*, *};
use serde_json::{Value, json};

use super::guards;
use crate::{conversation::streams::*, support::*};

/// What shows after each event, once `respond` has taken the whole.
fn stream(chat: &mut Conversation, events: &[Value]) -> (Vec<String>, Turn) {
    let mut stream = chat.stream();
    let shown =
        events.iter().map(|event| stream.push(event).unwrap().unwrap_or_default()).collect();
    (shown, block_on(chat.respond(&stream.finish().unwrap())).unwrap())
}

#[test]
fn text_whose_stop_reason_speaks_of_a_call_is_asked_for_once_more() {
    for (format, place, reason) in [
        (OpenAiChat, "/choices/0/finish_reason", "tool_calls"),
        (Anthropic, "/stop_reason", "tool_use"),
        (Bedrock, "/stopReason", "tool_use"),
    ] {
        let (mut chat, mut body) =
            (talk(&agent().build().unwrap(), format), text("I will refund it now.").body(format));
        *body.pointer_mut(place).unwrap() = reason.into();
        assert_eq!(block_on(chat.respond(&body)).unwrap().answer(), None);
        nudge_in(&chat.request().unwrap());
        assert_eq!(kinds(&chat.run().events()), ["user_message", "refusal"]);
        assert!(block_on(chat.respond(&body)).unwrap().answer().is_some());
        assert_eq!(
            ModelResponse::read(format, &body).unwrap_err().kind(),
            ErrorKind::MalformedCall
        );
    }
}

#[test]
fn two_messages_of_one_response_stand_apart() {
    let item = |text| response(OpenAiResponses, text, &[])["output"][0].take();
    let delta = |index, text| json!({ "type": "response.output_text.delta", "output_index": index, "delta": text });
    let whole = json!({ "type": "response.completed", "response": { "output": [item("Order 1"), item("2 days")] } });
    let mut chat = talk(&agent().build().unwrap(), OpenAiResponses);
    let (shown, turn) = stream(&mut chat, &[delta(0, "Order 1"), delta(1, "2 days"), whole]);
    assert_eq!([&shown.concat(), turn.answer().unwrap()], ["Order 1\n\n2 days"; 2]);
}

#[test]
fn a_piece_with_a_new_id_and_no_name_goes_on_with_its_call_and_a_channel_stays_behind() {
    let piece = |id, function| {
        chunk(
            json!({ "channel": "commentary", "tool_calls": [{ "index": 0, "id": id, "function": function }] }),
            None,
        )
    };
    let events = [
        piece("a", json!({ "name": "lookup", "arguments": "{\"id" })),
        piece("b", json!({ "arguments": "\":7}" })),
        chunk(json!({}), Some("tool_calls")),
    ];
    let turn = stream(&mut talk(&agent().build().unwrap(), OpenAiChat), &events).1;
    assert_eq!(
        turn.messages()[1..],
        [json!({ "role": "tool", "tool_call_id": "a", "content": "order 7" })]
    );
    assert_eq!(turn.messages()[0].get("channel"), None);
}

#[test]
fn thinking_that_the_prompt_opened_never_shows() {
    for size in [1, 3, 100] {
        let mut chat = talk(&agent().build().unwrap(), OpenAiChat);
        // The second would pass for a mention, but the first has told what the template does.
        for reply in ["Fee 45? é\n</think>\n\nIt is 30.", "Say 30 </think>It is 30."] {
            let (shown, turn) = stream(&mut chat, &in_pieces(reply, size));
            assert_eq!([&shown.concat(), turn.answer().unwrap()], ["It is 30."; 2]);
            chat.say("Again?");
        }
    }
}

#[test]
fn only_the_first_reply_is_held_back_and_only_until_it_tells() {
    let tools = agent().build().unwrap();
    let mut chat = talk(&tools, OpenAiChat);
    assert_eq!(stream(&mut chat, &in_pieces("Hello you", 5)).0, ["", "", "Hello you"]);
    chat.say("Again?");
    let mut chat = tools.resume_conversation(&chat.save()).unwrap();
    let (shown, turn) = stream(&mut chat, &in_pieces("Hello.\n</think>", 6));
    assert_eq!((&*shown[0], turn.answer()), ("Hello.", Some("Hello.\n</think>")));

    let apart =
        [vec![chunk(json!({ "reasoning_content": "Hm." }), None)], in_pieces("Hello you", 5)];
    assert_eq!(stream(&mut talk(&tools, OpenAiChat), &apart.concat()).0, ["", "Hello", " you", ""]);
}

#[test]
fn a_step_that_is_only_announced_does_not_show() {
    for (thought, reply, shown) in [
        ("It is new.", "I have refunded it.", ""),
        ("Next: refund.", "It is done.", ""),
        ("It is old.", "It is too late.", "It is too late."),
    ] {
        let mut chat = talk(&thinks_after_lookup(Guards::default()), OpenAiChat);
        play(&mut chat, OpenAiChat, &[orders(&[("lookup", 7)]), text(thought)]);
        let (seen, turn) = stream(&mut chat, &in_pieces(reply, 4));
        assert_eq!([&seen.concat(), turn.answer().unwrap_or_default()], [shown; 2]);
    }
}

#[test]
fn json_that_could_be_a_call_is_held_only_until_it_closes() {
    let lines = "{\"input\": \"a\", \"output\": \"b\"}\n".repeat(100);
    let mut chat = talk(&agent().build().unwrap(), OpenAiChat).with_think_tag_in_prompt(false);
    let shown = stream(&mut chat, &in_pieces(&lines, 7)).0;
    assert_eq!(shown.concat(), lines);
    assert!(shown.last().unwrap().len() < 300);
}

#[test]
fn a_call_that_the_server_refuses_or_drops_is_a_skipped_thought_or_a_missing_look_up() {
    let groq = json!({ "error": { "code": "tool_use_failed", "message": "Tool choice is none" } });
    let mut chat = talk(&thinks_after_lookup(Guards::default()), OpenAiChat);
    play(&mut chat, OpenAiChat, &[orders(&[("lookup", 7)])]);
    block_on(chat.respond(&groq)).unwrap();
    assert!(!forbids_calls(&chat.request().unwrap()));

    let tools = agent().guards(guards().offer_when_ready(true)).build().unwrap();
    for (body, kind) in
        [(groq, ErrorKind::MalformedCall), (text("").body(OpenAiChat), ErrorKind::Empty)]
    {
        let mut chat = talk(&tools, OpenAiChat);
        block_on(chat.respond(&body)).unwrap();
        assert_has(nudge_in(&chat.request().unwrap()), &["lookup"]);
        assert_eq!(block_on(chat.respond(&body)).unwrap_err().kind(), kind);
    }
}

#[test]
fn a_model_that_has_thought_natively_is_asked_for_no_thought() {
    let mut body = orders(&[("lookup", 7)]).body(Anthropic);
    body["content"][0] = json!({ "type": "thinking", "thinking": "Hm.", "signature": "c2ln" });
    let mut chat = talk(&thinks_after_lookup(Guards::default()), Anthropic);
    block_on(chat.respond(&body)).unwrap();
    assert_eq!(
        take(&mut chat, Anthropic, &text("It is new.")).unwrap().answer(),
        Some("It is new.")
    );
    chat.say("And 8?");
    play(&mut chat, Anthropic, &[orders(&[("lookup", 8)])]);
    assert!(!forbids_calls(&chat.request().unwrap()));
}
