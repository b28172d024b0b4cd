use futures::executor::block_on;
use reasoning_toolkit::{Format::*, *};
use serde_json::{Value, json};

use super::streams::in_pieces;
use crate::{guided, support::*};

#[derive(Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
struct Verdict {
    cents: u8,
}

fn answers(arguments: Value) -> Line {
    Line("", vec![("answer", arguments)])
}

#[test]
fn it_works_after_a_thought_and_a_resume_and_the_log_has_it_as_the_answer() {
    let tools = thinks_after_lookup(Guards::default());
    for format in FORMATS {
        let mut chat = talk(&tools, format).with_answer::<Verdict>();
        let requests =
            play(&mut chat, format, &[orders(&[("lookup", 7)]), text("No refund is due.")]);
        assert_has(&requests[0], &[r#""name":"answer""#, "cents"]);
        let mut chat = tools.resume_conversation(&chat.save()).unwrap().with_answer::<Verdict>();
        let turn = take(&mut chat, format, &answers(json!({ "cents": 0 }))).unwrap();
        assert_eq!(turn.answer_as(), Some(Verdict { cents: 0 }));
        assert_eq!(
            chat.run().events().last().unwrap().kind(),
            &EventKind::Answer(r#"{"cents":0}"#.into())
        );
        chat.say("Thanks.");
        super::lasting::assert_in_order(format, &chat.request().unwrap());
    }
}

#[test]
fn prose_or_a_value_that_does_not_fit_goes_back_once_with_the_reason() {
    for (line, words) in [
        (text("It is 5 cents."), "it is prose"),
        (answers(json!({ "cents": "five" })), "integer"),
        (answers(json!({ "cents": 300 })), "bounds"),
        (answers(json!({ "cents": 5.5 })), "integer"),
        (answers(json!("{")), "not one JSON object"),
    ] {
        let mut chat = talk(&agent().build().unwrap(), OpenAiChat).with_answer::<Verdict>();
        assert_eq!(take(&mut chat, OpenAiChat, &line).unwrap().answer(), None);
        assert_has(chat.messages().last().unwrap(), &[words]);
        assert_has(take(&mut chat, OpenAiChat, &line).unwrap_err(), &[words]);
        let as_text = take(&mut chat, OpenAiChat, &text(r#"{"cents": 5}"#)).unwrap();
        assert_eq!(as_text.answer_as(), Some(Verdict { cents: 5 }));
    }
}

#[test]
fn the_last_turn_asks_for_the_answer_and_forces_it_where_no_provider_refuses_that() {
    let mut requests = Vec::new();
    for format in FORMATS {
        let mut chat =
            talk(&agent().build().unwrap(), format).with_answer::<Verdict>().with_max_turns(1);
        let request = chat.request().unwrap();
        let choice =
            json!([request["tool_choice"], request["toolConfig"]["functionCallingConfig"]]);
        assert_eq!(choice.to_string().contains("answer"), format == Gemini);
        assert!(!forbids_calls(&request));
        assert_has(messages_in(&request).last().unwrap(), &["`answer`"]);
        assert_eq!(
            take(&mut chat, format, &orders(&[("refund", 7)])).unwrap_err().kind(),
            ErrorKind::Stuck
        );
        assert!(
            take(&mut chat, format, &answers(json!({ "cents": 1 }))).unwrap().answer().is_some()
        );
        requests.push(json!([format.name(), request]));
    }
    super::lasting::leave_for_the_sdks("to_a_typed_answer", &requests);
}

#[test]
fn an_answer_beside_a_call_has_not_seen_its_result() {
    let mut chat = talk(&agent().build().unwrap(), Anthropic).with_answer::<Verdict>();
    let both = Line("", [orders(&[("lookup", 7)]).1, answers(json!({ "cents": 1 })).1].concat());
    let turn = take(&mut chat, Anthropic, &both).unwrap();
    assert_eq!(turn.answer(), None);
    assert_has(&turn.messages()[1], &["order 7", "give the answer alone"]);
}

#[test]
fn a_guided_answer_is_the_steps_parameters_and_any_type_will_do() {
    let mut chat = talk(&toolset(options().guided(true)), OpenAiChat).with_answer::<Vec<Verdict>>();
    assert_has(chat.request().unwrap(), &["answer(value: [{cents: integer}])"]);
    let mut stream = chat.stream();
    for event in in_pieces(&guided::step("answer", json!({ "value": [{ "cents": 1 }] })), 3) {
        assert_eq!(stream.push(&event).unwrap(), None);
    }
    let turn = block_on(chat.respond(&stream.finish().unwrap())).unwrap();
    assert_eq!(turn.answer_as(), Some(vec![Verdict { cents: 1 }]));
    chat.say("Again.");
    assert_has(&chat.request().unwrap()["messages"][2], &[r#"\"parameters\": {\"value\": [{"#]);
}

#[test]
fn an_optional_answer_that_lacks_its_wrapper_is_not_taken_for_none() {
    let mut chat = talk(&agent().build().unwrap(), OpenAiChat).with_answer::<Option<Verdict>>();
    assert_eq!(
        take(&mut chat, OpenAiChat, &answers(json!({ "cents": 5 }))).unwrap().answer(),
        None
    );
    assert_eq!(take(&mut chat, OpenAiChat, &answers(json!({}))).unwrap().answer(), Some("null"));
}
