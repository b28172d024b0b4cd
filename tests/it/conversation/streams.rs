use proptest::prelude::*;
use reasoning_toolkit::{Format::*, *};
use serde_json::{Value, json};

use crate::support::*;

/// The text that shows, and the whole body.
pub fn read(format: Format, events: &[Value]) -> (String, Result<Value>) {
    let mut stream = start(agent()).conversation(format).with_think_tag_in_prompt(false).stream();
    let shown = events.iter().filter_map(|event| stream.push(event).ok().flatten()).collect();
    (shown, stream.finish())
}

pub fn chunk(delta: Value, reason: Option<&str>) -> Value {
    json!({ "choices": [{ "index": 0, "delta": delta, "finish_reason": reason }] })
}

pub fn in_pieces(text: &str, size: usize) -> Vec<Value> {
    let letters: Vec<_> = text.chars().collect();
    let pieces = letters
        .chunks(size)
        .map(|piece| chunk(json!({ "content": String::from_iter(piece) }), None));
    pieces.chain([chunk(json!({}), Some("stop"))]).collect()
}

#[test]
fn thinking_and_calls_in_the_text_never_show_however_it_is_split() {
    let unchanged = [
        "a < b, é <tool",
        " [1, 2]\n{\"name\": \"Ada\"}",
        "think",
        "Use <think> tags.",
        "lookup(7) is a call.",
    ];
    let changed = [
        ("\n<think>Fee 45? é</think>\n\nIt is 30.", "It is 30."),
        ("<think>Fee 45?", ""),
        (
            r#"Wait. <tool_call>{"name":"think","arguments":{"thought":"45?"}}</tool_call>"#,
            "Wait. ",
        ),
        ("Wait.\n{\"name\": \"think\", \"arguments\": {\"thought\": \"45?\"}}", "Wait.\n"),
        (r#"[think(thought="45?")]"#, ""),
    ];
    for (text, shown) in unchanged.map(|text| (text, text)).into_iter().chain(changed) {
        for size in [1, 2, 5, 1000] {
            let (seen, body) = read(OpenAiChat, &in_pieces(text, size));
            assert_eq!(
                (seen.as_str(), &body.unwrap()["choices"][0]["message"]["content"]),
                (shown, &json!(text))
            );
        }
    }
    let name_last = format!(
        r#"<tool_call>{{"arguments":{{"thought":"{}"}},"name":"think"}}"#,
        "45? ".repeat(200)
    );
    assert_eq!(read(OpenAiChat, &in_pieces(&name_last, 5)).0, "");
    assert_eq!(read(OpenAiChat, &in_pieces("Hello there", 5)[..1]).0, "Hello");
}

#[test]
fn an_error_in_a_stream_fails_it_even_after_its_end() {
    let done = chunk(json!({ "content": "Hi" }), Some("stop"));
    for (format, events) in [
        (OpenAiChat, vec![done.clone(), json!({ "error": { "message": "Down." } }), done]),
        (OpenAiResponses, vec![json!({ "type": "error", "message": "Down." })]),
        (
            OpenAiResponses,
            vec![
                json!({ "type": "response.failed", "response": { "error": { "message": "Down." } } }),
            ],
        ),
        (
            Anthropic,
            vec![
                json!({ "type": "error", "error": { "type": "overloaded_error", "message": "Down." } }),
            ],
        ),
        (Gemini, vec![json!({ "error": { "code": 503, "message": "Down." } })]),
        (Bedrock, vec![json!({ "throttlingException": { "message": "Down." } })]),
    ] {
        assert_has(read(format, &events).1.unwrap_err(), &["Down."]);
    }
    let groq = json!({ "error": { "code": "tool_use_failed", "message": "No." } });
    assert_eq!(read(OpenAiChat, &[groq]).1.unwrap_err().kind(), ErrorKind::MalformedCall);
}

#[test]
fn done_ends_only_a_stream_that_promised_no_reason() {
    let snowflake = json!({ "choices": [{ "delta": { "content": "Hi" } }] });
    assert!(read(OpenAiChat, &[snowflake, json!("[DONE]")]).1.is_ok());
    assert!(
        read(OpenAiChat, &[chunk(json!({ "content": "Hi" }), None), json!("[DONE]")]).1.is_err()
    );
}

#[test]
fn calls_are_told_apart_by_index_or_by_id() {
    let piece = |index: u64, id: &str, name: &str, arguments: &str| {
        chunk(
            json!({ "tool_calls": [{ "index": index, "id": id, "function": { "name": name, "arguments": arguments } }] }),
            None,
        )
    };
    let events = [
        piece(u64::MAX, "a", "lookup", "{\"id"),
        piece(0, "b", "refund", "null"),
        piece(u64::MAX, "", "lookup", "\":7}"),
        piece(0, "c", "refund", "{}"),
        chunk(json!({}), Some("tool_calls")),
    ];
    let response = ModelResponse::read(OpenAiChat, &read(OpenAiChat, &events).1.unwrap()).unwrap();
    let calls: Vec<_> = response.calls().map(|call| (call.name(), call.arguments())).collect();
    assert_eq!(calls, [("lookup", r#"{"id":7}"#), ("refund", "{}"), ("refund", "{}")]);
}

fn any_event() -> impl Strategy<Value = Value> {
    let words = "choices delta content tool_calls function function_call reasoning_details type index text candidates parts finishReason finish_reason \
        content_block_start content_block_delta content_block partial_json message_stop response response.completed output contentBlockDelta toolUse messageStop stopReason <think> é";
    let word = prop::sample::select(words.split_whitespace().collect::<Vec<_>>());
    let leaf = prop_oneof![
        word.clone().prop_map(Value::from),
        (0..2).prop_map(Value::from),
        Just(Value::Null)
    ];
    leaf.prop_recursive(5, 40, 5, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..2).prop_map(Value::from),
            prop::collection::vec((word.clone(), inner), 0..8).prop_map(Value::from_iter)
        ]
    })
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_events_give_an_error_or_a_body(events in prop::collection::vec(any_event(), 0..6)) {
        for &format in Format::ALL {
            prop_assert!(read(format, &events).1.map_or(true, |body| body.is_object()));
        }
    }
}

fn shown_by(chat: &Conversation, events: &[Value]) -> String {
    let mut stream = chat.stream();
    events.iter().filter_map(|event| stream.push(event).unwrap()).collect()
}

#[test]
fn text_that_may_be_thinking_does_not_show_when_it_is_cut_off() {
    let chat = talk(&agent().build().unwrap(), OpenAiChat);
    for (reason, shown) in [("length", ""), ("content_filter", ""), ("stop", "Hm, so")] {
        assert_eq!(shown_by(&chat, &[chunk(json!({ "content": "Hm, so" }), Some(reason))]), shown);
    }
}

#[test]
fn a_reply_that_shows_nothing_of_the_template_does_not_settle_it() {
    for (first, shown) in [
        (orders(&[("lookup", 7)]), "It is new."),
        (text("She said \"hi\"</think>Hello."), "It is new."),
        (text("Hello."), "Hm.</think>It is new."),
    ] {
        let mut chat = talk(&agent().build().unwrap(), OpenAiChat);
        take(&mut chat, OpenAiChat, &first).unwrap();
        chat.say("And?");
        assert_eq!(shown_by(&chat, &in_pieces("Hm.</think>It is new.", 3)), shown);
    }
}
