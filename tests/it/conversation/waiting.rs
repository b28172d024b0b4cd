use reasoning_toolkit::{Format::*, *};
use serde_json::json;

use crate::support::*;

fn shop() -> Toolset {
    Toolset::builder()
        .tool(order_tool("lookup"))
        .host_tool::<Order>("refund", "Pays back.")
        .build()
        .unwrap()
}

#[test]
fn a_hosts_call_waits_and_its_result_keeps_its_place() {
    for format in FORMATS {
        let mut chat = talk(&shop(), format);
        assert_has(
            &play(&mut chat, format, &[orders(&[("refund", 7), ("lookup", 8)])])[0],
            &["Pays back."],
        );
        assert_has(chat.request().unwrap_err(), &["`refund` waits"]);
        assert!(chat.waiting_calls()[0].said_since().is_empty());
        chat.say("Hurry.");
        let mut chat = shop().resume_conversation(&chat.save()).unwrap();
        assert_eq!(chat.waiting_calls()[0].said_since(), ["Hurry."]);

        let [call] = &chat.waiting_calls()[..] else { panic!() };
        assert_eq!((call.name(), call.arguments()), ("refund", r#"{"id":7}"#));
        chat.finish_call(call.id(), Reply::ok("Paid.")).unwrap();
        assert_eq!(
            chat.finish_call(call.id(), Reply::ok("Paid.")).unwrap_err().kind(),
            ErrorKind::OutOfOrder
        );

        let request = chat.request().unwrap();
        assert!(
            ["Paid.", "order 8", "Hurry."]
                .map(|text| request.to_string().find(text).unwrap())
                .is_sorted()
        );
        assert_eq!(
            kinds(&chat.run().events()),
            ["user_message", "waiting", "tool_call", "tool_call", "user_message"]
        );
        if format == OpenAiChat {
            assert_roles_take_turns(&request);
        }
    }
}

#[test]
fn a_decline_is_an_event_and_no_failure() {
    let mut chat = talk(&shop(), Anthropic);
    let mut ids = std::collections::HashSet::new();
    for order in 1..=6 {
        play(&mut chat, Anthropic, &[orders(&[("refund", order)])]);
        let call = chat.waiting_calls().remove(0);
        assert!(ids.insert(call.id().to_owned()));
        chat.decline_call(call.id(), "It is too old.").unwrap();
    }
    let request = chat.request().unwrap();
    assert!(!forbids_calls(&request) && !request.to_string().contains("is_error"));
    let events = chat.run().events();
    assert_eq!(kinds(&events)[1..], ["waiting", "refusal"].repeat(6));
    assert_has(json!(events[2]), &[r#""reason":"declined""#, "It is too old."]);
}

#[test]
fn a_call_that_does_not_fit_or_pass_the_guards_never_reaches_the_host() {
    let tools =
        agent().host_tool::<Order>("wire", "Pays.").guards(Guards::default().checkpoint(["wire"]));
    let mut chat = talk(&tools.build().unwrap(), OpenAiChat);
    play(
        &mut chat,
        OpenAiChat,
        &[orders(&[("wire", 7)]), thought("Yes."), Line("", vec![("wire", json!({}))])],
    );
    assert_has(chat.request().unwrap(), &["First use think", "`arguments.id` is missing"]);
    assert_has(agent().host_tool::<Order>("lookup", "Again.").build().unwrap_err(), &["two tools"]);
}

#[test]
fn a_waiting_calls_arguments_are_redacted_for_a_sink() {
    let seen = Collector::default();
    let mut chat = talk(&shop(), OpenAiChat);
    chat.run().add_sink(seen.sink().redact(|text| text.replace("4242", "***")));
    play(&mut chat, OpenAiChat, &[orders(&[("refund", 4242)])]);
    assert_eq!(seen.events()[0].kind(), &EventKind::Waiting(r#"{"id":"***"}"#.into()));
}
