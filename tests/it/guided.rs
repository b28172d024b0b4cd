//! Guided steps, with a scripted model.

use futures::executor::block_on;
use proptest::prelude::*;
use reasoning_toolkit::{Format::*, *};
use serde_json::{Value, json};

use crate::{conversation::streams::*, safety::refunds_in, support::*};

fn builder(options: ReasoningOptions) -> ToolsetBuilder {
    let reasoning = create_reasoning_tools(options.guided(true)).unwrap();
    Toolset::builder().toolkit(reasoning).tool(order_tool("lookup"))
}

/// The design's agent: a look-up, a thought, and then the refund.
fn in_order() -> Toolset {
    let options = options().think_after(["lookup"]).rules(["No refund after 30 days."]);
    let guards = Guards::default().require("refund", ["lookup"]).offer_when_ready(true);
    builder(options).tool(order_tool("refund")).guards(guards).build().unwrap()
}

pub fn step(name: &str, parameters: Value) -> String {
    json!({ "step": { "name": name, "parameters": parameters } }).to_string()
}

pub fn answer(text: &str) -> String {
    step("answer", json!({ "text": text }))
}

fn script() -> [String; 4] {
    [
        r#"{"missing": "The order's age.", "step": {"name": "lookup", "parameters": {"id": 7}}}"#
            .into(),
        "It is 3 days old. Next: refund.".into(),
        step("refund", json!({ "id": 7 })),
        answer("It is refunded."),
    ]
}

pub fn reply(chat: &mut Conversation, format: Format, text: &str) -> Result<Turn> {
    block_on(chat.respond(&response(format, text, &[])))
}

pub fn schema_in(request: &Value) -> Value {
    let places = [
        "/response_format/json_schema/schema",
        "/text/format/schema",
        "/output_config/format/schema",
        "/generationConfig/responseJsonSchema",
    ];
    let in_bedrock = request.pointer("/outputConfig/textFormat/structure/jsonSchema/schema");
    let schema = places.iter().find_map(|place| request.pointer(place)).cloned();
    schema.or_else(|| in_bedrock?.as_str()?.parse().ok()).unwrap_or_default()
}

/// The fields of a request's form, and then the names of its steps.
pub fn form_in(request: &Value) -> String {
    let schema = schema_in(request);
    let Some(fields) = schema["properties"].as_object() else { return "none".into() };
    let steps = fields["step"]["anyOf"].as_array().cloned().unwrap_or(vec![fields["step"].clone()]);
    let names = steps.iter().map(|step| step["properties"]["name"]["enum"][0].as_str().unwrap());
    fields.keys().map(String::as_str).chain(names).collect::<Vec<_>>().join(" ")
}

/// `tests/interop/test_requests.py` passes this snapshot through each provider's SDK types and schema rules.
#[test]
fn the_form_follows_the_offer_and_each_request_extends_the_last() {
    let mut lines = String::new();
    for format in FORMATS {
        let (mut chat, mut requests) = (talk(&in_order(), format), Vec::new());
        let answers = script().map(|text| {
            requests.push(chat.request().unwrap());
            reply(&mut chat, format, &text).unwrap().answer().map(str::to_owned)
        });
        assert_eq!(answers, [None, None, None, Some("It is refunded.".into())]);
        assert_eq!(
            requests.iter().map(form_in).collect::<Vec<_>>(),
            [
                "missing step answer lookup",
                "none",
                "step answer lookup refund",
                "left step answer lookup refund"
            ]
        );
        for pair in requests.windows(2) {
            assert!(messages_in(&pair[1]).starts_with(messages_in(&pair[0])));
            assert!(
                ["tools", "toolConfig", "tool_choice"].iter().all(|key| pair[1].get(key).is_none())
            );
            assert!(!pair[1].to_string().contains("single call"));
        }
        let steps: Vec<_> =
            chat.run().steps().iter().map(|step| (step.kind(), step.text().to_owned())).collect();
        assert_eq!(
            steps,
            [
                (StepKind::Think, "The order's age.".into()),
                (StepKind::Analyze, script()[1].clone())
            ]
        );

        let replayed = in_order().start_run();
        replayed.replay(format, chat.messages()).unwrap();
        assert_eq!(
            (replayed.steps(), kinds(&replayed.events())),
            (chat.run().steps(), kinds(&chat.run().events()))
        );
        lines += &format!(
            "{}\n{}\n",
            json!([format.name(), requests[0]]),
            json!([format.name(), requests[3]])
        );
    }
    insta::assert_snapshot!("requests", lines);
}

#[test]
fn the_flags_switch_missing_and_the_thought_and_the_last_turn_has_only_the_answer() {
    for (think, analyze, forms) in [
        (true, true, ["missing step answer lookup", "none"]),
        (true, false, ["missing step answer lookup"; 2]),
        (false, true, ["step answer lookup", "none"]),
        (false, false, ["step answer lookup"; 2]),
    ] {
        let tools = builder(options().think(think).analyze(analyze)).build().unwrap();
        let mut chat = talk(&tools, OpenAiChat);
        let first = chat.request().unwrap();
        reply(&mut chat, OpenAiChat, &step("lookup", json!({ "id": 7 }))).unwrap();
        assert_eq!([form_in(&first), form_in(&chat.request().unwrap())], forms);
        assert_eq!(tools.system_prompt("").contains("missing"), think);
    }
    let mut last = talk(&in_order(), OpenAiChat).with_max_turns(1);
    assert_eq!(form_in(&last.request().unwrap()), "missing step answer");
    assert!(reply(&mut last, OpenAiChat, &script()[0]).is_err());
}

#[test]
fn what_does_not_fit_never_runs_or_answers_and_is_asked_for_once_more() {
    let native_call = orders(&[("lookup", 7)]).body(OpenAiChat);
    let texts = [
        "I have refunded it.".into(),
        step("refund", json!({ "id": 7 })),
        step("lookup", json!({ "id": "seven" })),
        step("lookup", json!([7])),
        answer(" "),
        [step("lookup", json!({ "id": 7 })), answer("Two.")].concat(),
        r#"[null, {"name": "lookup", "parameters": {"id": 7}}]"#.into(),
    ];
    for body in texts.iter().map(|text| response(OpenAiChat, text, &[])).chain([native_call]) {
        let mut chat = talk(&in_order(), OpenAiChat);
        assert_eq!(block_on(chat.respond(&body)).unwrap().answer(), None, "{body}");
        nudge_in(&chat.request().unwrap());
        let error = block_on(chat.respond(&body)).unwrap_err().to_string();
        let is_empty = body == response(OpenAiChat, &answer(" "), &[]);
        assert_eq!(error.contains("ignores the JSON schema"), !is_empty, "{error}");
        assert_eq!(kinds(&chat.run().events()), ["user_message", "refusal", "refusal"]);
    }
}

#[test]
fn the_server_is_blamed_only_for_a_typed_answer_that_its_schema_forbids() {
    for (value, cause, is_blamed) in
        [(json!("abc"), "invalid IP", false), (json!(5), "string", true)]
    {
        let mut chat = talk(&in_order(), OpenAiChat).with_answer::<std::net::IpAddr>();
        let text = step("answer", json!({ "value": value }));
        reply(&mut chat, OpenAiChat, &text).unwrap();
        let error = reply(&mut chat, OpenAiChat, &text).unwrap_err().to_string();
        assert_has(&error, &[cause]);
        assert_eq!(error.contains("ignores the JSON schema"), is_blamed, "{error}");
    }
}

#[test]
fn a_step_is_read_with_its_keys_in_any_order_in_a_fence_or_after_thinking() {
    let plain =
        r#"{"step": {"parameters": {"id": 7}, "name": "lookup"}, "missing": "Its </think>\nage."}"#;
    for text in [
        plain.into(),
        format!("```json\n{plain}\n```"),
        format!("<think>{{Hm}}</think>\n{plain}"),
        format!("Hm.\n</think>{plain}"),
    ] {
        let mut chat = talk(&in_order(), OpenAiChat);
        reply(&mut chat, OpenAiChat, &text).unwrap();
        assert_eq!(kinds(&chat.run().events()), ["user_message", "step", "tool_call"], "{text}");
    }
}

#[test]
fn a_server_that_sorts_the_keys_changes_no_order() {
    let mut schema = schema_in(&talk(&in_order(), OpenAiChat).request().unwrap());
    let order = |schema: &Value| {
        let keys = |object: &Value| {
            object["properties"].as_object().unwrap().keys().cloned().collect::<Vec<_>>()
        };
        [keys(schema), keys(&schema["properties"]["step"]["anyOf"][1])]
    };
    let written = order(&schema);
    schema.sort_all_objects();
    assert_eq!(order(&schema), written);
}

#[test]
fn a_step_that_is_cut_off_runs_nothing_and_a_missing_that_runs_on_is_dropped() {
    let cut = |text: &str| {
        let mut body = response(Anthropic, text, &[]);
        body["stop_reason"] = "max_tokens".into();
        body
    };
    let mut chat = talk(&in_order(), Anthropic);
    assert_eq!(
        block_on(chat.respond(&cut(&script()[0]))).unwrap_err().kind(),
        ErrorKind::Truncated
    );
    block_on(chat.respond(&cut(r#"{"missing": "The age, the age, the"#))).unwrap();
    assert_eq!(form_in(&chat.request().unwrap()), "step answer lookup");
    let reasons: Vec<_> =
        chat.run().events().iter().map(|event| json!(event)["reason"].take()).collect();
    assert_eq!(reasons[1..], ["truncated", "misfit"]);
}

#[test]
fn a_step_written_into_a_thought_does_not_run_and_stays_out_of_the_history() {
    let mut chat = talk(&in_order(), OpenAiChat);
    reply(&mut chat, OpenAiChat, &script()[0]).unwrap();
    reply(&mut chat, OpenAiChat, &format!("It is new.\n```json\n{}\n```", script()[2])).unwrap();
    assert_eq!(chat.messages()[3]["content"], "It is new.");
    assert_eq!(refunds_in(&chat.run().events()), [0; 0]);
}

#[test]
fn a_users_tool_named_answer_keeps_its_name() {
    let tools = builder(options().analyze(false)).tool(order_tool("answer")).build().unwrap();
    let mut chat = talk(&tools, OpenAiChat);
    assert_eq!(form_in(&chat.request().unwrap()), "missing step final_answer lookup answer");
    assert_eq!(
        reply(&mut chat, OpenAiChat, &step("answer", json!({ "id": 7 }))).unwrap().answer(),
        None
    );
    let last = reply(&mut chat, OpenAiChat, &step("final_answer", json!({ "text": "Done." })));
    assert_eq!(last.unwrap().answer(), Some("Done."));
}

#[test]
fn a_stream_shows_the_decoded_answer_wherever_it_is_cut_and_nothing_else() {
    let written = r#"{"missing": "a \"text\": {", "step": {"name": "answer", "parameters": {"text": "\"é\"\n\\u \u00e9 \ud83d\ude00 😀}"}}}"#;
    let name_last = r#"{"step": {"parameters": {"text": "Late."}, "name": "answer"}}"#;
    let tool = create_tool("note", "Notes.", |_: serde_json::Map<_, _>| async { Ok(()) });
    let tools = builder(options()).tool(tool).build().unwrap();
    for text in [
        written.into(),
        format!("<think>\"a\"</think>```json\n{written}```"),
        format!("Hm.\n</think>{written}"),
        name_last.into(),
        step("note", json!({ "text": "Secret" })),
        "Prose.".into(),
    ] {
        let halves = text.char_indices().map(|(cut, _)| {
            let [start, end] =
                [&text[..cut], &text[cut..]].map(|piece| json!({ "content": piece }));
            vec![chunk(start, None), chunk(end, Some("stop"))]
        });
        for events in halves.chain([in_pieces(&text, 1)]) {
            let mut chat = talk(&tools, OpenAiChat);
            let mut stream = chat.stream();
            let shown: Vec<_> =
                events.iter().filter_map(|event| stream.push(event).unwrap()).collect();
            let turn = block_on(chat.respond(&stream.finish().unwrap())).unwrap();
            assert_eq!(shown.concat(), turn.answer().unwrap_or_default(), "{text}");
            if text == written && events.len() > 2 {
                assert_eq!(
                    shown.len(),
                    "\"é\"\n\\u é 😀 😀}".chars().count(),
                    "each letter shows as it comes"
                );
            }
        }
    }
}

#[test]
fn examples_take_the_form_and_the_template_can_be_replaced() {
    let example = Example::new("Is 5 late?")
        .think("Plan", "Its date.")
        .tool_call("lookup", json!({ "id": 5 }), "order 5")
        .analyze("order 5", "It is on time.", NextAction::FinalAnswer)
        .answer("No.");
    let own = options()
        .few_shot_examples(example)
        .guided_template("{{#each tools}}{{name}}: {{parameters}}{{/each}}");
    let first = r#"{"missing": "Its date.", "step": {"name": "lookup", "parameters": {"id":5}}}"#;
    let prompt = builder(own.clone()).build().unwrap().system_prompt("");
    assert!(prompt.starts_with("lookup: id: integer\n"), "{prompt}");
    assert_has(prompt, &[first, "\nResult of lookup: \"order 5\"\nYou: It is on time.\n"]);

    let request =
        talk(&builder(own.few_shot_as_turns(true)).build().unwrap(), OpenAiChat).request().unwrap();
    assert_roles_take_turns(&request);
    assert_eq!(request["messages"][2], json!({ "role": "assistant", "content": first }));
}

#[test]
fn where_it_cannot_work_it_is_an_error() {
    assert_has(in_order().check_for_bare_run().unwrap_err(), &["`guided`", "Conversation"]);
    let map = || {
        create_tool("map", "Takes.", |_: std::collections::HashMap<String, u8>| async { Ok(()) })
    };
    for (tools, format, words) in [
        (builder(options()).host_tools(["wire"]), OpenAiChat, "`wire`"),
        (builder(options()).tool(map()), Anthropic, "free keys"),
    ] {
        assert_has(talk(&tools.build().unwrap(), format).request().unwrap_err(), &[words]);
    }
    let loose =
        talk(&builder(options()).tool(map()).build().unwrap(), OpenAiChat).request().unwrap();
    assert_eq!(loose["response_format"]["json_schema"]["strict"], false);
    let deep_seek = talk(&in_order(), DeepSeek).request().unwrap();
    assert_eq!(deep_seek["response_format"], json!({ "type": "json_object" }));
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn saving_at_every_point_changes_no_request(moves in prop::collection::vec(0..7_usize, 1..12), format in prop::sample::select(&FORMATS[..])) {
        let tools = builder(options()).host_tool::<Order>("refund", "Pays.").guards(Guards::default().require("refund", ["lookup"])).build().unwrap();
        let replies = [&script()[..], &["".into(), step("lookup", json!({ "id": 0 }))]].concat();
        let [plain, resumed] = [false, true].map(|is_saved| {
            let (mut chat, mut requests) = (talk(&tools, format), Vec::new());
            for &next in &moves {
                match replies.get(next) {
                    Some(text) => drop(reply(&mut chat, format, text)),
                    None => chat.say("Go on."),
                }
                for _ in 0..2 {
                    if is_saved {
                        chat = tools.resume_conversation(&chat.save()).unwrap();
                    }
                    // Only a call that waits, or an answer that was given, rules a request out.
                    let has_answered = matches!(chat.run().events().last().unwrap().kind(), EventKind::Answer(_));
                    let request = chat.request().ok();
                    assert_eq!(request.is_none(), has_answered || !chat.waiting_calls().is_empty());
                    requests.push(request);
                    for call in chat.waiting_calls() {
                        chat.finish_call(call.id(), Reply::ok("Paid.")).unwrap();
                    }
                }
            }
            requests
        });
        prop_assert_eq!(plain, resumed);
    }
}

#[test]
fn a_step_that_a_checkpoint_refuses_gets_its_thought() {
    let (lookup, refund) =
        (|id| step("lookup", json!({ "id": id })), step("refund", json!({ "id": 7 })));
    let guards = || Guards::default().checkpoint(["refund"]);
    let tools = builder(options().think_after(["lookup"]))
        .tool(order_tool("find"))
        .tool(order_tool("refund"))
        .guards(guards());
    let mut chat = talk(&tools.build().unwrap(), OpenAiChat);
    for text in [lookup(7), "It is new.".into(), step("find", json!({ "id": 8 })), refund.clone()] {
        reply(&mut chat, OpenAiChat, &text).unwrap();
    }
    assert_eq!(
        (refunds_in(&chat.run().events()).len(), form_in(&chat.request().unwrap())),
        (0, "none".into())
    );
    for text in ["Order 8 changes nothing.", &refund] {
        reply(&mut chat, OpenAiChat, text).unwrap();
    }
    assert_eq!(refunds_in(&chat.run().events()).len(), 1);

    let tools = builder(options().analyze(false)).tool(order_tool("refund")).guards(guards());
    let mut chat = talk(&tools.build().unwrap(), OpenAiChat);
    for text in ["Prose.", &refund] {
        reply(&mut chat, OpenAiChat, text).unwrap();
    }
    assert_eq!(form_in(&chat.request().unwrap()), "none");
}

#[test]
fn a_step_that_fits_gives_the_next_misfit_its_own_second_try() {
    let mut chat = talk(&builder(options().analyze(false)).build().unwrap(), OpenAiChat);
    for text in ["", "Prose.", &step("lookup", json!({ "id": 7 })), "Prose."] {
        assert_eq!(reply(&mut chat, OpenAiChat, text).unwrap().answer(), None);
    }
    assert_eq!(
        reply(&mut chat, OpenAiChat, "Prose.").unwrap_err().kind(),
        ErrorKind::MalformedCall
    );
}
