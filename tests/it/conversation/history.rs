use futures::executor::block_on;
use reasoning_toolkit::{Format::*, *};
use serde_json::{Value, json};

use crate::support::*;

fn with_examples() -> ToolsetBuilder {
    let example = Example::new("Refund 5.").think("Plan", "Yes.").tool_call(
        "refund",
        json!({ "id": 5 }),
        "paid",
    );
    let examples = [Example::new("Hello").think("Plan", "Greet.").answer("Hi."), example];
    let reasoning =
        create_reasoning_tools(options().few_shot_examples(examples).few_shot_as_turns(true));
    Toolset::builder()
        .toolkit(reasoning.unwrap())
        .tool(order_tool("lookup"))
        .tool(order_tool("refund"))
}

/// Each event's kind, tool, and whether it failed or came with another.
fn outline(events: &[Event]) -> Vec<Value> {
    let fields = |event: &Event| {
        ["kind", "tool_name", "is_error", "reason", "parallel"]
            .iter()
            .map(|key| json!(event)[key].take())
            .collect()
    };
    without_usage(events).into_iter().map(fields).collect()
}

#[test]
fn a_replayed_or_imported_request_gives_the_events_that_happened_and_no_others() {
    for format in FORMATS {
        let tools = with_examples()
            .host_tools(["wire"])
            .guards(Guards::off().checkpoint(["refund"]))
            .build()
            .unwrap();
        let mut chat = talk(&tools, format);
        let misfit = Line("", vec![("other", json!({})), ("lookup", json!({ "id": "x" }))]);
        play(
            &mut chat,
            format,
            &[
                orders(&[("lookup", 0), ("lookup", 7)]),
                orders(&[("refund", 7)]),
                text(""),
                misfit,
                orders(&[("wire", 1), ("wire", 2)]),
            ],
        );
        let waiting = chat.waiting_calls();
        chat.finish_call(waiting[0].id(), Reply::error("The bank is closed.")).unwrap();
        chat.decline_call(waiting[1].id(), "No.").unwrap();
        let mut happened = chat.run().events();
        happened.retain(|event| !matches!(event.kind(), EventKind::Waiting(_)));

        let (request, replayed) = (chat.request().unwrap(), tools.start_run());
        replayed.replay(format, messages_in(&request)).unwrap();
        assert_eq!(outline(&replayed.events()), outline(&happened), "{format}");

        // Gemini's calls have no ids, so only their own toolset knows its examples.
        let importer = if format == Gemini { tools } else { agent().build().unwrap() };
        let imported = importer
            .import("request", request.to_string().as_bytes())
            .unwrap()
            .next()
            .unwrap()
            .unwrap();
        assert_eq!(outline(&imported), outline(&happened), "{format}");
    }
}

#[test]
fn it_starts_from_a_history_or_from_an_earlier_request() {
    for format in FORMATS {
        let tools = with_examples().build().unwrap();
        let mut first = talk(&tools, format);
        play(&mut first, format, &[thought("Hm."), orders(&[("refund", 7)])]);
        let request = first.request().unwrap();
        for history in [first.messages(), messages_in(&request)] {
            let mut chat = tools.start_run().conversation(format);
            if history[0]["role"] != "system" {
                chat = chat.with_system("Base.");
            }
            chat.add_messages(history).unwrap();
            assert_eq!(chat.request().unwrap(), request);
            assert_eq!(kinds(&chat.run().events()), ["user_message", "step", "tool_call"]);
        }
        let mut chat = tools.start_run().conversation(format);
        assert_has(
            chat.add_messages(&first.messages()[..first.messages().len() - 1]).unwrap_err(),
            &["no result"],
        );
        assert_eq!((chat.messages().len(), chat.run().events().len()), (0, 0));
    }
}

#[test]
fn dropping_thoughts_leaves_the_history_of_a_model_that_had_none() {
    for format in FORMATS {
        let tools = agent().build().unwrap();
        let lookup = |id: &str| (json!(id), "lookup", json!({ "id": 7 }));
        let think = |id: &str| (json!(id), "think", json!({ "thought": "Secret." }));
        let after = |turns: &[Vec<(Value, &str, Value)>]| {
            let mut chat = talk(&tools, format);
            for calls in turns {
                let mut body = response(format, "", calls);
                if let Some(blocks) = body.get_mut("content").and_then(Value::as_array_mut) {
                    blocks.insert(
                        0,
                        json!({ "type": "thinking", "thinking": "", "signature": "Secret" }),
                    );
                }
                if let Some(items) = body.get_mut("output").and_then(Value::as_array_mut) {
                    items[0] =
                        json!({ "type": "reasoning", "id": "rs_1", "encrypted_content": "Secret" });
                    items[1]["id"] = "fc_Secret".into();
                }
                block_on(chat.respond(&body)).unwrap();
                assert_eq!(chat.drop_old_thoughts().unwrap_err().kind(), ErrorKind::OutOfOrder);
            }
            play(&mut chat, format, &[text("Done.")]);
            chat.say("More.");
            chat.drop_old_thoughts().unwrap();
            chat.request().unwrap()
        };
        let dropped = after(&[vec![think("c")], vec![think("d"), lookup("b")], vec![lookup("a")]]);
        assert_eq!(dropped, after(&[vec![lookup("b")], vec![lookup("a")]]));
        assert_eq!(
            (
                dropped.to_string().matches("order 7").count(),
                dropped.to_string().contains("Secret")
            ),
            (2, false)
        );
    }
}

#[test]
fn a_strict_checkpoint_holds_after_a_resume_and_in_any_order_of_the_hosts() {
    let guards = |strict| Guards::default().checkpoint(["wire"]).strict_checkpoint(strict);
    let tools = agent().host_tools(["wire"]).guards(guards(true)).build().unwrap();
    let run = tools.start_run();
    think(&run, "Yes.");
    run.check_tool_call(Call::new("wire", "{}")).unwrap();
    assert!(
        tools.resume_run(run.id(), run.events()).check_tool_call(Call::new("wire", "{}")).is_err()
    );

    for (strict, is_thought_first) in [(true, true), (true, false), (false, true), (false, false)] {
        let run = start(agent().host_tools(["wire"]).guards(guards(strict)));
        let mut line = orders(&[("wire", 1)]);
        line.1.insert(usize::from(!is_thought_first), thought("Yes.").1.remove(0));
        let response = ModelResponse::read(OpenAiChat, &line.body(OpenAiChat)).unwrap();
        run.record_response(&response).unwrap();
        let (own, hosts): (Vec<_>, Vec<_>) =
            response.calls().partition(|call| call.name() == "think");
        block_on(run.call_all(own));
        assert_eq!(run.check_tool_call(hosts[0]).is_ok(), is_thought_first);
    }
}

#[test]
fn dropping_thoughts_keeps_an_answer_and_takes_its_signature() {
    let answer = json!({ "role": "assistant", "content": "42", "tool_calls": [], "reasoning_details": [{ "signature": "s" }] });
    let mut chat = talk(&agent().build().unwrap(), OpenAiChat);
    chat.add_messages(&[answer]).unwrap();
    chat.drop_old_thoughts().unwrap();
    assert_eq!(
        chat.messages()[1],
        json!({ "role": "assistant", "content": "42", "tool_calls": [] })
    );
}

#[test]
fn another_calls_result_does_not_answer_a_call() {
    let items = [
        json!({ "type": "web_search_call", "id": "w" }),
        json!({ "type": "function_call", "call_id": "a", "name": "lookup", "arguments": "{}" }),
    ];
    assert_has(
        talk(&agent().build().unwrap(), OpenAiResponses).add_messages(&items).unwrap_err(),
        &["no result"],
    );
}

#[test]
fn a_blank_text_beside_a_call_does_not_go_back() {
    for format in [Anthropic, Bedrock] {
        let mut chat = talk(&agent().build().unwrap(), format);
        play(&mut chat, format, &[Line("\n", thought("Hm.").1)]);
        assert_eq!(chat.messages()[1]["content"].as_array().unwrap().len(), 1);
    }
}
