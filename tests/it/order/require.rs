use futures::executor::block_on;
use proptest::prelude::*;
use reasoning_toolkit::{Format::*, *};
use serde_json::{Value, json};

use crate::support::*;

fn same_order() -> Guards {
    Guards::off().require("refund", [Requirement::new("lookup").same("id")])
}

#[test]
fn a_tool_runs_only_after_a_successful_look_up_of_the_same_thing() {
    let tools = agent().guards(same_order()).build().unwrap();
    let run = tools.start_run();
    let refund = |run: &Run, id: Value| call(run, "refund", json!({ "id": id }));
    assert_eq!(
        refund(&run, json!(7)).content(),
        "Not run. First call lookup for the same id, and read the result. Then decide."
    );
    assert_has(json!(run.events()), &["too_early"]);
    for id in [0, 7] {
        call(&run, "lookup", json!({ "id": id }));
    }
    run.record_user_message("Yes, do it.");
    for run in [tools.resume_run(run.id(), run.events()), run] {
        for id in [json!(0), json!(8), Value::Null] {
            assert_has(refund(&run, id).content(), &["Not run."]);
        }
        assert_eq!(refund(&run, json!(7)).content(), "order 7");
    }
}

#[test]
fn a_look_up_in_the_same_response_does_not_count_in_any_order_of_the_hosts() {
    let run = start(agent().host_tools(["wire"]).guards(Guards::off().require("wire", ["lookup"])));
    for is_second_try in [false, true] {
        let response = ModelResponse::read(
            OpenAiChat,
            &orders(&[("wire", 7), ("lookup", 7)]).body(OpenAiChat),
        )
        .unwrap();
        run.record_response(&response).unwrap();
        let calls: Vec<_> = response.calls().collect();
        block_on(run.call_all([calls[1]]));
        assert_eq!(run.check_tool_call(calls[0]).is_ok(), is_second_try);
    }
}

#[test]
fn a_rule_that_could_not_work_is_an_error() {
    for (guards, words) in [
        (Guards::off().require("refnud", ["lookup"]), "`refnud`: there is no such tool"),
        (Guards::off().require("refund", ["look"]), "`look`: there is no such tool"),
        (Guards::off().require("refund", ["think"]), "reasoning tool"),
        (Guards::off().require("refund", ["refund"]), "circle"),
        (same_order().require("lookup", ["refund"]), "never run: lookup, refund"),
        (
            Guards::off().require("refund", [Requirement::new("lookup").same_as("id", "key")]),
            "`key`, which is no argument of `lookup`",
        ),
    ] {
        assert_has(agent().guards(guards).build().unwrap_err(), &[words]);
    }
    let misspelt = create_reasoning_tools(options().think_after(["look"])).unwrap();
    assert_has(
        Toolset::builder().toolkit(misspelt).build().unwrap_err(),
        &["`think_after` cannot name `look`"],
    );
}

#[test]
fn rules_load_in_each_form_and_are_written_back() {
    for same in [json!("id"), json!(["id"]), json!({ "id": "id" })] {
        let guards: Guards = serde_json::from_value(
            json!({ "require": { "refund": [{ "tool": "lookup", "same": same }, "other"] } }),
        )
        .unwrap();
        assert_eq!(
            guards,
            Guards::default()
                .require("refund", [Requirement::new("lookup").same("id"), "other".into()])
        );
        assert_eq!(serde_json::from_value::<Guards>(json!(guards)).unwrap(), guards);
    }
    let misspelt = json!({ "require": { "refund": [{ "tool": "lookup", "smae": "id" }] } });
    assert_has(serde_json::from_value::<Guards>(misspelt).unwrap_err(), &["smae"]);
}

#[test]
fn a_tool_is_offered_once_it_is_ready_and_is_guarded_until_then() {
    let guards = Guards::off()
        .require("refund", ["lookup"])
        .require("wire", ["refund"])
        .offer_when_ready(true);
    let tools = agent().host_tool::<Order>("wire", "Pays.").guards(guards).build().unwrap();
    for format in [OpenAiChat, OpenAiResponses, Gemini] {
        let script = [
            orders(&[("lookup", 0), ("wire", 7)]),
            orders(&[("lookup", 7)]),
            orders(&[("refund", 7)]),
            text("Done."),
        ];
        let requests = play(&mut talk(&tools, format), format, &script);
        let offered = |request: &Value| {
            let listed = request.get("tools").unwrap_or(&request["toolConfig"]).to_string();
            ["refund", "wire"].map(|name| listed.contains(name))
        };
        assert_eq!(
            requests.iter().map(offered).collect::<Vec<_>>(),
            [[false; 2], [false; 2], [true, false], [true; 2]]
        );
        assert_has(&requests[1], &["a single call to lookup", "First call refund"]);
    }
}

#[test]
fn a_result_points_once_to_the_look_up_that_it_makes_ready() {
    let guards = Guards::off().require("lookup", ["find"]).require("refund", ["lookup"]);
    let build = |offer| {
        let guards = guards.clone().offer_when_ready(offer);
        agent().tool(order_tool("find")).guards(guards).build().unwrap()
    };
    let script = [("find", 0), ("find", 7), ("find", 8), ("lookup", 7), ("refund", 7)];
    let pointers = |offer| {
        let mut chat = talk(&build(offer), OpenAiChat);
        script.map(|call| {
            let turn = take(&mut chat, OpenAiChat, &orders(&[call])).unwrap();
            turn.messages()[1].to_string().contains("lookup")
        })
    };
    assert_eq!(pointers(true), [false, true, false, false, false]);
    assert_eq!(pointers(false), [false; 5]);

    for format in FORMATS {
        let (tools, script) = (build(true), [orders(&[("find", 7)]), text("Done.")]);
        let mut chat = talk(&tools, format);
        assert_has(messages_in(&play(&mut chat, format, &script)[1]).last().unwrap(), &["lookup"]);
        let replayed = tools.start_run();
        replayed.replay(format, chat.messages()).unwrap();
        for events in [chat.run().events(), replayed.events()] {
            assert_has(json!(events), &[r#""result":"order 7""#]);
        }
    }
}

#[test]
fn a_look_up_that_is_repeated_for_want_of_the_action_runs_once() {
    let mut chat =
        talk(&agent().guards(same_order().offer_when_ready(true)).build().unwrap(), OpenAiChat);
    let mut respond = |name| {
        block_on(chat.respond(&repeating(name, 7)))
            .map(|turn| turn.messages().len())
            .map_err(|error| error.kind())
    };
    assert_eq!(
        ["refund", "lookup", "lookup"].map(&mut respond),
        [Err(ErrorKind::Truncated), Ok(2), Err(ErrorKind::Truncated)]
    );
}

const CHAIN: [&str; 3] = ["find", "lookup", "refund"];

proptest! {
    #![proptest_config(seeded(200))]

    /// Order 0 fails. Each response says whether the conversation is saved before it, or the user speaks.
    #[test]
    fn a_guarded_tool_runs_exactly_when_its_look_up_was_seen(
        responses in prop::collection::vec((prop::collection::vec((0..3_usize, 0..3_u32), 1..5), any::<[bool; 3]>()), 1..8),
        form in 0..5_usize,
    ) {
        let guards = same_order().require("lookup", ["find"]);
        let tools = Toolset::builder().tool(order_tool("find")).host_tool::<Order>("lookup", "Looks.").tool(order_tool("refund"));
        let (tools, format) = (tools.guards(guards).build().unwrap(), FORMATS[form]);
        let (mut chat, mut seen) = (talk(&tools, format), Vec::new());
        for (calls, [is_saved, is_saved_midway, user_speaks]) in responses {
            if is_saved {
                chat = tools.resume_conversation(&chat.save()).unwrap();
            }
            if user_speaks {
                chat.say("Go on.");
            }
            let start = chat.run().events().len();
            play(&mut chat, format, &[orders(&calls.iter().map(|&(tool, id)| (CHAIN[tool], id)).collect::<Vec<_>>())]);
            if is_saved_midway {
                chat = tools.resume_conversation(&chat.save()).unwrap();
            }
            for call in chat.waiting_calls() {
                chat.finish_call(call.id(), if call.arguments().contains('0') { Reply::error("no") } else { Reply::ok("found") }).unwrap();
            }

            let is_ready = |&(tool, id): &(usize, u32)| match tool {
                0 => true,
                _ => seen.contains(&(tool - 1, id)),
            };
            let mut expected: Vec<_> = calls.into_iter().filter(is_ready).collect();
            let mut ran: Vec<_> = chat.run().events()[start..].iter().filter_map(|event| {
                let EventKind::ToolCall(call) = event.kind() else { return None };
                Some((CHAIN.iter().position(|name| event.tool_name() == Some(name))?, serde_json::from_str::<Order>(call.arguments()).ok()?.id))
            }).collect();
            expected.sort();
            expected.dedup();
            ran.sort();
            prop_assert_eq!(&ran, &expected);
            seen.extend(ran.into_iter().filter(|&(_, id)| id != 0));
        }
    }
}
