use futures::executor::block_on;
use proptest::prelude::*;
use reasoning_toolkit::{Format::*, *};
use serde_json::{Value, json};

use super::*;
use crate::support::*;

fn with_host_tool() -> ToolsetBuilder {
    Toolset::builder().tool(order_tool("lookup")).host_tool::<Order>("refund", "Pays.")
}

fn last_reason(run: &Run) -> Value {
    json!(run.events().last())["reason"].take()
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn an_action_runs_once_and_only_for_what_was_looked_up(script in scripts(), rules in rules(), format in prop::sample::select(&FORMATS[..])) {
        let [own, hosts] = [agent(), with_host_tool()].map(|tools| rules.on(tools).build().unwrap());
        let (mut chat, mut waiting, bare) = (talk(&own, format), talk(&hosts, format), own.start_run());
        // `actions` needs the schemas to tell which look-up reads the record.
        let named = match rules {
            Rules::Written => start(rules.on(Toolset::builder().host_tools(["lookup", "refund"]))),
            Rules::FromActions => hosts.start_run(),
        };
        for (calls, paid) in script.iter().zip(rules.rightly_paid(&script)) {
            let runs = [chat.run(), waiting.run(), &bare, &named].map(|run| (run.clone(), run.events().len()));
            take(&mut chat, format, &orders(calls)).unwrap();
            take(&mut waiting, format, &orders(calls)).unwrap();
            for call in waiting.waiting_calls() {
                waiting.finish_call(call.id(), Reply::ok("Paid.")).unwrap();
            }
            let response = ModelResponse::read(format, &orders(calls).body(format)).unwrap();
            block_on(bare.call_all(response.calls()));
            for call in response.calls() {
                if named.check_tool_call(call).is_ok() {
                    named.finish_tool_call(call, Reply::ok("Done."), None);
                }
            }
            for (way, (run, start)) in runs.iter().enumerate() {
                prop_assert_eq!(&refunds_in(&run.events()[*start..]), &paid, "way {}", way);
            }
        }
    }
}

#[test]
fn what_must_agree_is_each_shared_argument_unless_same_says_otherwise() {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    #[expect(dead_code)]
    struct Noted {
        id: serde_json::Number,
        note: Option<String>,
    }
    let long = |last| format!(r#"{{"id": 123456789012345678901234567{last}}}"#);
    let (first, second) = (r#"{"id": 1, "note": "a"}"#, r#"{"id": 2, "note": "a"}"#);
    for (rule, lookup, refund, is_paid) in [
        (json!("lookup"), first, second, false),
        (json!("lookup"), first, r#"{"note": "b", "id": 1}"#, false),
        (json!("lookup"), first, r#"{"id": 1}"#, true),
        (json!({ "tool": "lookup", "same": "id" }), first, r#"{"note": "b", "id": 1}"#, true),
        (json!("lookup"), &long(1), &long(2), false),
        (json!({ "tool": "lookup", "same": "id" }), &long(1), &long(2), false),
        (json!("lookup"), &long(1), &long(1), true),
        (json!({ "tool": "lookup", "same": [] }), first, second, true),
        (json!({ "tool": "lookup", "same": "note" }), first, second, true),
    ] {
        let guards: Guards =
            serde_json::from_value(json!({ "require": { "refund": [rule] } })).unwrap();
        assert_eq!(serde_json::from_value::<Guards>(json!(guards)).unwrap(), guards);
        let tool = |name| create_tool(name, "Works.", |_: Noted| async { Ok("done") });
        let run =
            start(Toolset::builder().tool(tool("lookup")).tool(tool("refund")).guards(guards));
        call(&run, "lookup", lookup);
        assert_eq!(!call(&run, "refund", refund).is_error(), is_paid, "{rule} {refund}");
    }
}

#[test]
fn a_repeat_is_known_however_its_json_is_written_and_may_come_in_the_next_response() {
    let run = start(agent());
    let spellings = [r#"{"id":7,"a":[1]}"#, r#"{ "a": [1.0], "id": 7, "b": null }"#];
    let replies = block_on(
        run.call_all([spellings; 4].concat().into_iter().map(|json| Call::new("refund", json))),
    );
    assert_has(replies[1].content(), &["Not run.", "repeats"]);
    assert!(replies.iter().all(|reply| reply.signal().is_none()));
    call(&run, "refund", spellings[0]);
    assert_eq!(refunds_in(&run.events()), [7, 7]);
}

#[test]
fn a_declined_call_is_not_put_to_the_person_again_until_the_user_speaks() {
    let tools = with_host_tool().build().unwrap();
    let mut chat = talk(&tools, OpenAiChat);
    take(&mut chat, OpenAiChat, &orders(&[("refund", 7)])).unwrap();
    chat.decline_call(chat.waiting_calls()[0].id(), "No.").unwrap();

    let mut chat = tools.resume_conversation(&chat.save()).unwrap();
    take(&mut chat, OpenAiChat, &orders(&[("refund", 7)])).unwrap();
    assert_eq!((chat.waiting_calls(), last_reason(chat.run())), (vec![], json!("declined_before")));
    chat.say("The manager agrees now.");
    take(&mut chat, OpenAiChat, &orders(&[("refund", 7)])).unwrap();
    assert_eq!(chat.waiting_calls().len(), 1);
}

#[test]
fn a_waiting_call_that_no_longer_fits_goes_back_to_the_model() {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    #[expect(dead_code)]
    struct Cents {
        cents: u32,
    }
    let mut chat = talk(&with_host_tool().build().unwrap(), Anthropic);
    take(&mut chat, Anthropic, &orders(&[("refund", 7)])).unwrap();
    for (tools, words) in [
        (Toolset::builder(), "no such tool"),
        (agent(), "has changed"),
        (Toolset::builder().host_tool::<Cents>("refund", "Pays."), "`arguments.cents` is missing"),
    ] {
        let resumed = tools.build().unwrap().resume_conversation(&chat.save()).unwrap();
        assert_eq!(resumed.waiting_calls(), []);
        assert_has(resumed.request().unwrap(), &[words]);
    }
}

#[test]
fn a_bare_run_does_not_pass_over_a_host_tool() {
    let run = start(with_host_tool());
    assert_has(call(&run, "refund", json!({ "id": 7 })).content(), &["The host runs this tool"]);
    let refusal = run.check_tool_call(Call::new("refund", r#"{"id": "lots"}"#)).unwrap_err();
    assert_has(refusal.content(), &["Bad arguments"]);
    assert_has(call(&run, "other", "{}").content(), &["Call one of: lookup, refund."]);
}

#[test]
fn tools_that_the_host_only_names_are_forbidden_in_the_last_turn_and_cannot_be_held_back() {
    let named = || Toolset::builder().host_tools(["lookup", "refund"]);
    let chat = talk(&named().build().unwrap(), OpenAiChat).with_max_turns(1);
    assert!(forbids_calls(&chat.request().unwrap()));

    let tools = named().guards(guards().offer_when_ready(true)).build().unwrap();
    assert_has(talk(&tools, OpenAiChat).request().unwrap_err(), &["`refund`", "host_tool"]);
}
