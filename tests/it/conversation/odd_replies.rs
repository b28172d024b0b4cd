//! One odd habit of a model or a server does not stop the agent.

use futures::executor::block_on;
use reasoning_toolkit::{Format::*, *};
use serde_json::{Value, json};

use super::streams::chunk;
use crate::{guided::step, support::*};

#[derive(Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
struct Verdict {
    #[schemars(range(max = 100))]
    cents: u8,
}

fn guided(options: ReasoningOptions) -> Toolset {
    let reasoning = create_reasoning_tools(options.guided(true)).unwrap();
    Toolset::builder().toolkit(reasoning).tool(order_tool("lookup")).build().unwrap()
}

fn reply(chat: &mut Conversation, format: Format, text: &str) -> Result<Turn> {
    block_on(chat.respond(&response(format, text, &[])))
}

fn as_thinking(text: &str) -> Value {
    json!({ "choices": [{ "message": { "content": "", "reasoning_content": text } }] })
}

#[test]
fn a_step_that_is_the_whole_of_the_thinking_is_taken_and_a_draft_is_not() {
    let lookup = step("lookup", json!({ "id": 7 }));
    for (thinking, runs) in [
        (lookup.clone(), true),
        (format!("I could write {lookup}"), false),
        (format!("{lookup} Or rather not."), false),
        (step("lookup", json!({ "id": "seven" })), false),
    ] {
        let mut chat = talk(&guided(options()), OpenAiChat);
        block_on(chat.respond(&as_thinking(&thinking))).unwrap();
        assert_eq!(kinds(&chat.run().events()).contains(&"tool_call".into()), runs, "{thinking}");
        // It was no native thinking, so the thought is still asked for.
        assert_eq!(chat.request().unwrap().get("response_format").is_none(), runs);
    }
}

#[test]
fn a_stream_shows_an_answer_that_came_as_thinking() {
    let mut chat = talk(&guided(options()), OpenAiChat);
    let answer = step("answer", json!({ "text": "Hello." }));
    let mut stream = chat.stream();
    let events = [
        chunk(json!({ "reasoning_content": answer }), None),
        chunk(json!({}), Some("stop")),
        json!({ "choices": [], "usage": { "prompt_tokens": 1 } }),
    ];
    let shown: String = events.iter().filter_map(|event| stream.push(event).unwrap()).collect();
    let turn = block_on(chat.respond(&stream.finish().unwrap())).unwrap();
    assert_eq!((&*shown, turn.answer()), ("Hello.", Some("Hello.")));
}

#[test]
fn a_step_or_a_typed_answer_is_read_in_any_fence() {
    for fence in ["```\n$\n```", "```JSON\n$\n```", "```json5\r\n$\r\n```\n", "~~~json $~~~"] {
        let mut chat = talk(&guided(options()), OpenAiChat);
        let text = fence.replace('$', &step("answer", json!({ "text": "`Hi`" })));
        assert_eq!(reply(&mut chat, OpenAiChat, &text).unwrap().answer(), Some("`Hi`"), "{fence}");

        let mut chat = talk(&agent().build().unwrap(), OpenAiChat).with_answer::<Verdict>();
        let turn = reply(&mut chat, OpenAiChat, &fence.replace('$', r#"{"cents": 5}"#)).unwrap();
        assert_eq!(turn.answer_as(), Some(Verdict { cents: 5 }), "{fence}");
    }
}

#[test]
fn a_server_that_reports_a_missed_schema_is_asked_once_more() {
    let claude = json!({ "content": [], "stop_reason": "schema_enforcement_failed" });
    let groq = json!({ "error": { "code": "json_validate_failed", "message": "Failed to generate JSON." } });
    for (format, body) in [(Anthropic, claude), (OpenAiChat, groq)] {
        for mut chat in [
            talk(&guided(options()), format),
            talk(&agent().build().unwrap(), format).with_answer::<Verdict>(),
        ] {
            assert_eq!(block_on(chat.respond(&body)).unwrap().answer(), None);
            let error = block_on(chat.respond(&body)).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::MalformedCall);
            assert!(!error.to_string().contains("ignores"), "{error}");
        }
    }
}

#[test]
fn a_server_is_not_blamed_for_a_rule_that_it_never_got() {
    let too_much = step("answer", json!({ "cents": 200 }));
    for (format, wire, text, is_blamed) in [
        (DeepSeek, OpenAiChat, "Prose.", false),
        (Anthropic, Anthropic, &too_much, false),
        (Anthropic, Anthropic, "Prose.", true),
        (OpenAiChat, OpenAiChat, &too_much, true),
    ] {
        let mut chat = talk(&guided(options()), format).with_answer::<Verdict>();
        reply(&mut chat, wire, text).unwrap();
        let error = reply(&mut chat, wire, text).unwrap_err().to_string();
        assert_eq!(error.contains("ignores the JSON schema"), is_blamed, "{format}: {error}");
    }
}

#[test]
fn deepseek_reads_the_word_json_whatever_the_prompt() {
    for options in [options(), options().add_instructions(false)] {
        assert_has(&talk(&guided(options), DeepSeek).request().unwrap()["messages"], &["json"]);
    }
}

#[test]
fn arguments_that_were_refused_for_their_size_are_in_no_later_request() {
    let tools = agent().max_argument_bytes(1000).build().unwrap();
    let line = Line(
        "",
        vec![
            ("lookup", json!({ "id": 7, "note": "x".repeat(2000) })),
            ("lookup", json!({ "id": 8 })),
        ],
    );
    for format in FORMATS {
        let mut chat = talk(&tools, format);
        take(&mut chat, format, &line).unwrap();

        let (run, response) = (tools.start_run(), ModelResponse::read(format, &line.body(format)));
        let response = response.unwrap();
        let bare = response.messages(&block_on(run.call_all(response.calls()))).unwrap();
        for history in [json!(chat.messages()), json!(bare)].map(|history| history.to_string()) {
            assert!(history.len() < 1000, "{format}");
            assert_has(history, &["over 1000 bytes", ":8}", "order 8"]);
        }
    }
}

#[test]
fn a_resumed_conversation_needs_its_answers_type_again() {
    let tools = agent().build().unwrap();
    let saved = talk(&tools, OpenAiChat).with_answer::<std::net::IpAddr>().save();
    let bad = Line("", vec![("answer", json!({ "value": "abc" }))]);

    let mut chat = tools.resume_conversation(&saved).unwrap();
    assert_has(chat.request().unwrap_err(), &["with_answer"]);
    assert_has(take(&mut chat, OpenAiChat, &bad).unwrap_err(), &["with_answer"]);

    let mut chat = chat.with_answer::<std::net::IpAddr>();
    assert_eq!(take(&mut chat, OpenAiChat, &bad).unwrap().answer(), None);
}

#[test]
fn a_call_that_was_dropped_or_crashed_may_have_taken_effect() {
    let hangs = create_tool("refund", "Hangs.", |_: Order| std::future::pending::<Result<(), _>>());
    let crashes = create_tool("wire", "Crashes.", |order: Order| async move {
        assert_eq!(order.id, 0);
        Ok(())
    });
    let tools = Toolset::builder().tool(hangs).tool(crashes).build().unwrap();
    for (format, tool) in
        FORMATS.into_iter().flat_map(|format| [(format, "refund"), (format, "wire")])
    {
        let mut chat = talk(&tools, format);
        futures::FutureExt::now_or_never(chat.respond(&orders(&[(tool, 7)]).body(format)));
        let result = chat.messages().last().unwrap().to_string();
        assert_has(&result, &["may have taken effect", "Check"]);
        assert!(!result.contains("failed"), "{result}");

        let replayed = tools.start_run();
        replayed.replay(format, chat.messages()).unwrap();
        assert_eq!(json!(replayed.events()[1])["is_error"], true);
    }
}

#[test]
fn geminis_chat_endpoint_gets_a_stand_in_signature_on_moved_calls() {
    for (format, signatures) in [(GeminiChat, 1), (OpenAiChat, 0)] {
        let mut chat = talk(&agent().build().unwrap(), Anthropic);
        play(&mut chat, Anthropic, &[orders(&[("lookup", 7), ("lookup", 8)])]);
        let request = chat.into_format(format).unwrap().request().unwrap().to_string();
        let signature = r#"{"google":{"thought_signature":"skip_thought_signature_validator"}}"#;
        assert_eq!(request.matches(signature).count(), signatures);
    }
}

#[test]
fn a_slip_with_one_reading_is_mended_in_a_step_and_in_a_typed_answer() {
    let mut chat = talk(&guided(options().analyze(false)), OpenAiChat).with_answer::<Verdict>();
    reply(&mut chat, OpenAiChat, &step("lookup", json!({ "id": "7" }))).unwrap();
    assert_has(json!(chat.run().events()), &["order 7", "value_converted"]);
    let turn = reply(&mut chat, OpenAiChat, &step("answer", json!({ "cents": "5" }))).unwrap();
    assert_eq!(turn.answer_as(), Some(Verdict { cents: 5 }));
}
