//! A history that is trimmed, shortened, saved and moved.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex},
};

use futures::executor::block_on;
use proptest::prelude::*;
use reasoning_toolkit::{Format::*, *};
use serde_json::{Value, json};

use crate::{safety::*, support::*};

fn wordy(name: &str) -> FunctionTool {
    create_tool(name, "Says much.", |order: Order| async move {
        Ok(format!("order {} {}", order.id, "é".repeat(300)))
    })
}

/// Each message as `u` for the user's text, `m` for the model's, and its calls and results by id.
fn outline(format: Format, message: &Value) -> Vec<(char, String)> {
    let id = |from: &Value, key: &str| from[key].as_str().unwrap_or_default().to_owned();
    let speaker = if message["role"] == "user" { 'u' } else { 'm' };
    let read = |block: &Value| match block["type"].as_str() {
        Some("function" | "tool_use") => ('c', id(block, "id")),
        Some("function_call") => ('c', id(block, "call_id")),
        Some("function_call_output") => ('r', id(block, "call_id")),
        Some("tool_result") => ('r', id(block, "tool_use_id")),
        _ if block["role"] == "tool" => ('r', id(block, "tool_call_id")),
        _ if block["toolUse"].is_object() => ('c', id(&block["toolUse"], "toolUseId")),
        _ if block["toolResult"].is_object() => ('r', id(&block["toolResult"], "toolUseId")),
        _ if block["functionCall"].is_object() => ('c', id(&block["functionCall"], "name")),
        _ if block["functionResponse"].is_object() => ('r', id(&block["functionResponse"], "name")),
        _ => (speaker, String::new()),
    };
    let key = match format {
        OpenAiChat => "tool_calls",
        Gemini => "parts",
        _ => "content",
    };
    message[key]
        .as_array()
        .map_or_else(|| vec![read(message)], |blocks| blocks.iter().map(read).collect())
}

/// The user starts, results follow their calls at once and in order, no id comes twice, and no text
/// of the user's follows a result.
#[track_caller]
pub fn assert_in_order(format: Format, request: &Value) {
    let messages = messages_in(request).iter().filter(|message| message["role"] != "system");
    let parts: Vec<_> = messages.flat_map(|message| outline(format, message)).collect();
    let (mut open, mut ids, mut last) = (Vec::new(), HashSet::new(), ' ');
    for (kind, id) in &parts {
        match kind {
            'c' => {
                assert!(
                    (last == 'c' || open.is_empty()) && (ids.insert(id) || format == Gemini),
                    "{request}"
                );
                open.push(id);
            }
            'r' => assert_eq!(open.remove(0), id, "{request}"),
            _ => assert!(open.is_empty() && (last, *kind) != ('r', 'u'), "{request}"),
        }
        last = *kind;
    }
    assert!(parts[0].0 == 'u' && open.is_empty() && last != 'm', "{request}");
}

/// `tests/interop/test_requests.py` passes these through each provider's SDK types.
pub fn leave_for_the_sdks(name: &str, requests: &[Value]) {
    let lines: String = requests.iter().map(|request| format!("{request}\n")).collect();
    std::fs::write(format!("{}/moved_{name}.jsonl", env!("CARGO_TARGET_TMPDIR")), lines).unwrap();
}

#[test]
fn trimmed_shortened_saved_and_moved_at_any_point_each_request_is_in_order_and_no_tool_runs_twice()
{
    let requests = Mutex::new(Vec::new());
    let moves = prop::collection::vec((0..10_usize, 0..5_usize, scripts()), 1..24);
    proptest!(seeded(64), |(moves in moves, asks_for_thoughts: bool)| {
        let (seen, mut format) = (Collector::default(), OpenAiChat);
        let reasoning = create_reasoning_tools(options().think(false).analyze(false).think_after(asks_for_thoughts.then_some("lookup")));
        let tools = Toolset::builder().toolkit(reasoning.unwrap()).tool(wordy("lookup")).host_tool::<Order>("refund", "Pays.");
        let tools = tools.guards(guards()).max_run_events(3).sink(seen.sink()).build().unwrap();
        let (mut chat, mut taken) = (talk(&tools, format), Script::new());
        let pay = |chat: &mut Conversation| {
            chat.waiting_calls().iter().for_each(|call| chat.finish_call(call.id(), Reply::ok("Paid.")).unwrap());
        };
        for (action, number, script) in moves {
            match action {
                0 => chat.keep_last_turns(number + 1).unwrap(),
                1 => chat.shorten_results(number * 60),
                2 => chat = tools.resume_conversation(&chat.save()).unwrap(),
                3 => (chat, format) = (chat.into_format(FORMATS[number]).unwrap(), FORMATS[number]),
                4 => chat.say("And then?"),
                5 => pay(&mut chat),
                6 => drop(take(&mut chat, format, &text(["So.", ""][number % 2]))),
                _ => taken.extend(take(&mut chat, format, &Line(["Wait.", "Hm."][number % 2], orders(&script[0]).1)).is_ok().then(|| script[0].clone())),
            }
            if let Ok(request) = chat.request() {
                assert_in_order(format, &request);
                requests.lock().unwrap().push(json!([format.name(), request]));
            }
        }
        pay(&mut chat);
        let mut paid = rightly_paid(&taken).concat();
        paid.sort();
        prop_assert_eq!(refunds_in(&seen.events()), paid);
        prop_assert!(seen.events().iter().map(Event::id).eq(1..=seen.events().len() as u64));
    });
    leave_for_the_sdks("at_random", &requests.into_inner().unwrap());
}

#[test]
fn only_the_users_own_messages_count_as_turns_and_signed_thinking_goes() {
    let mut chat = talk(&thinks_after_lookup(Guards::default()), Anthropic);
    play(&mut chat, Anthropic, &[text("Hello.")]);
    chat.say("Second");
    play(&mut chat, Anthropic, &[orders(&[("lookup", 7)]), text("It is new."), text("")]);
    let signed = json!({ "content": [{ "type": "thinking", "thinking": "", "signature": "c2ln" }, { "type": "text", "text": "Done." }] });
    block_on(chat.respond(&signed)).unwrap();
    chat.say("Third");
    let whole = chat.request().unwrap();
    chat.keep_last_turns(3).unwrap();
    assert_eq!(chat.request().unwrap(), whole);

    chat.keep_last_turns(2).unwrap();
    let history = json!(chat.messages()).to_string();
    assert!(
        chat.messages()[0]["content"] == "Second"
            && history.contains("order 7")
            && !history.contains("c2ln")
    );
    assert_eq!(chat.keep_last_turns(0).unwrap_err().kind(), ErrorKind::OutOfOrder);
}

#[test]
fn a_shortened_result_keeps_its_cue_and_stays_whole_in_the_run() {
    let reasoning = create_reasoning_tools(options().think_after(["lookup"])).unwrap();
    let tools = Toolset::builder().toolkit(reasoning).tool(wordy("lookup")).build().unwrap();
    for format in FORMATS {
        let mut chat = talk(&tools, format);
        play(&mut chat, format, &[orders(&[("lookup", 7)])]);
        for _ in 0..2 {
            chat.shorten_results(150);
            let last = chat.messages().last().unwrap().to_string();
            assert_has(&last, &["order 7", r"was cut.]\n\n", "think in a few"]);
            assert_eq!(last.matches('é').count(), 107);
        }
        assert_has(json!(chat.run().events()), &[&"é".repeat(300)]);
    }
}

#[test]
fn what_cannot_be_carried_is_named_and_the_conversation_is_not_lost() {
    let picture = json!({ "role": "user", "content": [{ "type": "image_url", "image_url": { "url": "data:," } }] });
    let mut chat = talk(&agent().build().unwrap(), OpenAiChat);
    chat.add_messages(std::slice::from_ref(&picture)).unwrap();
    let saved = chat.save();
    for (format, words) in [(Gemini, "message 2 holds an attachment (`image_url`)"), (Mcp, "MCP")] {
        let error = chat.into_format(format).unwrap_err();
        assert_has(&error, &[words]);
        chat = error.into_conversation();
        assert_eq!(chat.save(), saved);
    }
    assert_eq!(chat.into_format(OpenAiChatStrict).unwrap().messages()[1], picture);
}

#[test]
fn a_chat_that_opens_with_a_greeting_starts_with_the_user_on_bedrock() {
    let mut chat = agent().build().unwrap().start_run().conversation(OpenAiChat);
    chat.add_messages(&[json!({ "role": "assistant", "content": "Welcome!" })]).unwrap();
    chat.say("Where is order 7?");
    let chat = chat.into_format(Bedrock).unwrap();
    let request = chat.request().unwrap();
    assert_in_order(Bedrock, &request);
    assert_eq!(messages_in(&request)[1..], *chat.messages());
}

#[test]
fn a_chat_that_moves_after_a_remark_does_not_end_in_it() {
    let remark = json!({
        "type": "message", "role": "assistant", "phase": "commentary",
        "content": [{ "type": "output_text", "text": "One moment." }],
    });
    for format in FORMATS {
        let mut chat = talk(&agent().build().unwrap(), OpenAiResponses);
        block_on(chat.respond(&json!({ "status": "completed", "output": [remark] }))).unwrap();
        let mut chat = chat.into_format(format).unwrap();
        assert_in_order(format, &chat.request().unwrap());
        assert_has(json!(chat.run().events()), &["One moment."]);

        take(&mut chat, format, &text("It has shipped.")).unwrap();
        assert_has(json!(chat.into_format(Anthropic).unwrap().messages()), &["It has shipped."]);
    }
}

#[test]
fn a_moved_call_waits_under_its_id_and_gemini_is_told_that_it_has_no_signature() {
    let mut chat = talk(&agent().host_tool::<Order>("wire", "Pays.").build().unwrap(), OpenAiChat);
    take(
        &mut chat,
        OpenAiChat,
        &Line("<think>Secret</think>Paying.", orders(&[("lookup", 0), ("wire", 7)]).1),
    )
    .unwrap();
    let waiting = chat.waiting_calls();
    let mut chat = chat.into_format(Gemini).unwrap();
    chat.finish_call(waiting[0].id(), Reply::ok("Paid.")).unwrap();
    let call = |name, id| json!({ "name": name, "args": { "id": id } });
    assert_eq!(
        chat.messages()[1]["parts"],
        json!([
            { "text": "Paying." },
            { "functionCall": call("lookup", 0), "thoughtSignature": "skip_thought_signature_validator" },
            { "functionCall": call("wire", 7) },
        ])
    );
    assert_has(
        &chat.messages()[2],
        &[r#""error":"The tool failed: no such order""#, r#""output":"Paid.""#],
    );
}

#[test]
fn a_save_holds_no_more_events_than_the_run_and_all_its_tokens_and_declines() {
    let tools = agent().host_tool::<Order>("wire", "Pays.").max_run_events(4).build().unwrap();
    let mut chat = talk(&tools, Anthropic);
    for (name, id) in [("wire", 1), ("lookup", 2), ("lookup", 3), ("lookup", 4), ("wire", 1)] {
        let mut body = orders(&[(name, id)]).body(Anthropic);
        body["usage"] = json!({ "input_tokens": 100, "output_tokens": 10 });
        chat = tools.resume_conversation(&chat.save()).unwrap();
        block_on(chat.respond(&body)).unwrap();
        chat.waiting_calls().iter().for_each(|call| chat.decline_call(call.id(), "No.").unwrap());
    }
    assert_eq!((chat.usage().input_tokens(), chat.usage().output_tokens()), (500, 50));
    let events = &chat.save().parse::<Value>().unwrap()["events"];
    assert_eq!(
        (events.as_array().unwrap().len(), &events[3]["reason"]),
        (4, &json!("declined_before"))
    );
    assert_eq!(chat.run().dropped_events(), 8);
}

#[test]
fn a_sink_hears_that_an_admitted_call_starts_before_its_tool_runs() {
    struct Listener(Arc<Mutex<Vec<String>>>);
    impl Sink for Listener {
        fn record(&self, _: &Event) -> std::io::Result<()> {
            Ok(())
        }
        fn call_started(&self, event: &Event) {
            self.0.lock().unwrap().push(format!(
                "{} {:?}",
                event.tool_name().unwrap(),
                event.kind()
            ));
        }
    }
    let heard = Arc::new(Mutex::new(Vec::new()));
    let so_far = heard.clone();
    let count = create_tool("count", "Counts.", move |_: Order| {
        std::future::ready(Ok(so_far.lock().unwrap().len()))
    });
    let run = start(
        agent()
            .tool(count)
            .guards(guards())
            .sink(Listener(heard.clone()).redact(|text| text.replace("Ann", "*"))),
    );
    think(&run, "Hm.");
    call(&run, "refund", json!({ "id": 7 }));
    assert_eq!(call(&run, "count", json!({ "id": 7, "for": "Ann" })).content(), "1");
    assert_eq!(*heard.lock().unwrap(), [r#"count Started("{\"id\":7,\"for\":\"*\"}")"#]);
}

#[test]
fn a_dynamic_tool_gets_only_arguments_that_fit() {
    let schema = json!({ "type": "object", "required": ["cents"], "properties": { "cents": { "$ref": "#/$defs/Cents" } },
        "$defs": { "Cents": { "type": "integer", "exclusiveMinimum": 0 } } });
    let run =
        start(
            Toolset::builder()
                .tool(create_dynamic_tool("pay", "Pays.", schema, |_| async { Ok("paid") })),
        );
    for (arguments, words) in [
        (r#"{"dollars":"lots"}"#, "`arguments.cents` is missing"),
        (r#"{"cents":"five"}"#, "integer"),
        (r#"{"cents":0}"#, "bounds"),
        (r#"{"cents":5"#, "cut off"),
        (r#"{"cents":5}"#, "paid"),
    ] {
        assert_has(call(&run, "pay", arguments).content(), &[words]);
    }
    let broken = create_dynamic_tool("pay", "Pays.", json!("a schema"), |_| async { Ok(()) });
    assert_has(Toolset::builder().tool(broken).build().unwrap_err(), &["must take an object"]);
}

#[test]
fn our_words_stay_ours_after_thoughts_are_dropped_or_the_user_interrupts() {
    let tools = thinks_after_lookup(Guards::default());
    let thought = || vec![orders(&[("lookup", 7)]), text("Secret. Next: refund.")];
    for format in FORMATS {
        let mut chat = talk(&tools, format);
        let first = chat.messages()[0].clone();
        play(&mut chat, format, &thought());
        play(
            &mut chat,
            format,
            &[text("I will refund it."), orders(&[("refund", 7)]), text("Done.")],
        );
        chat.drop_old_thoughts().unwrap();
        chat.keep_last_turns(1).unwrap();
        assert_eq!(chat.messages()[0], first);

        let mut chat = talk(&tools, format);
        play(&mut chat, format, &thought());
        chat.say("Stop.");
        play(&mut chat, format, &[text("Stopped.")]);
        chat.drop_old_thoughts().unwrap();
        assert!(!json!(chat.messages()).to_string().contains("Secret"));
        chat.say("Thanks.");
        assert_in_order(format, &chat.request().unwrap());
    }
}

#[test]
fn a_resume_with_other_tools_drops_signed_thinking() {
    let (tools, mut body) = (agent().build().unwrap(), orders(&[("lookup", 7)]).body(Anthropic));
    let thinking = json!({ "type": "thinking", "thinking": "Hm.", "signature": "signed" });
    body["content"].as_array_mut().unwrap().insert(0, thinking);
    let mut chat = talk(&tools, Anthropic);
    block_on(chat.respond(&body)).unwrap();
    for (tools, stays) in [(tools, true), (agent().tool(wordy("find")).build().unwrap(), false)] {
        let request = tools.resume_conversation(&chat.save()).unwrap().request().unwrap();
        assert_eq!(request.to_string().contains("signed"), stays);
    }
}

#[test]
fn a_result_of_many_blocks_is_shortened_as_one_and_geminis_signature_stays() {
    let signature =
        json!({ "type": "reasoning.encrypted", "format": "google-gemini-v1", "data": "signed" });
    let call = json!({ "id": "a", "type": "function", "function": { "name": "lookup", "arguments": "{\"id\":7}" } });
    let calling =
        json!({ "role": "assistant", "tool_calls": [call], "reasoning_details": [signature] });
    let result = json!({ "role": "tool", "tool_call_id": "a", "content": vec![json!({ "type": "text", "text": "Row." }); 500] });
    let mut chat = talk(&agent().build().unwrap(), OpenAiChat);
    let between = json!({ "role": "assistant", "content": "Wait." });
    assert_has(
        chat.add_messages(&[calling.clone(), between, result.clone()]).unwrap_err(),
        &["has no result"],
    );
    chat.add_messages(&[calling.clone(), result.clone()]).unwrap();
    chat.shorten_results(100);
    assert_eq!(chat.messages()[1], calling);
    assert!(chat.messages()[2].to_string().len() < 250);

    let mut without_tools = talk(&Toolset::builder().build().unwrap(), OpenAiChat);
    without_tools.add_messages(&[calling, result]).unwrap();
    assert_has(without_tools.into_format(Bedrock).unwrap_err(), &["has tools"]);
}
