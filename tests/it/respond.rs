use reasoning_toolkit::{Format::*, *};
use serde_json::{Value, json};

use crate::support::*;

fn lookups(ids: [Value; 2]) -> Vec<(Value, &'static str, Value)> {
    ids.into_iter().zip([7, 0]).map(|(id, order)| (id, "lookup", json!({ "id": order }))).collect()
}

#[test]
fn calls_are_run_and_their_results_follow_the_models_own_message() {
    let failed = "The tool failed: no such order";
    let results = [
        json!([{ "role": "tool", "tool_call_id": "a", "content": "order 7" }, { "role": "tool", "tool_call_id": "b", "content": failed }]),
        json!([{ "type": "function_call_output", "call_id": "a", "output": "order 7" }, { "type": "function_call_output", "call_id": "b", "output": failed }]),
        json!([{ "role": "user", "content": [{ "type": "tool_result", "tool_use_id": "a", "content": "order 7" }, { "type": "tool_result", "tool_use_id": "b", "content": failed, "is_error": true }] }]),
        json!([{ "role": "user", "parts": [{ "functionResponse": { "id": "a", "name": "lookup", "response": { "output": "order 7" } } }, { "functionResponse": { "id": "b", "name": "lookup", "response": { "error": failed } } }] }]),
        json!([{ "role": "user", "content": [{ "toolResult": { "toolUseId": "a", "content": [{ "text": "order 7" }] } }, { "toolResult": { "toolUseId": "b", "content": [{ "text": failed }] } }] }]),
    ];
    for (format, results) in FORMATS.into_iter().zip(results) {
        let (run, mut body) =
            (start(agent()), response(format, "Wait.", &lookups([json!("a"), json!("b")])));
        if let Some(call) = body.pointer_mut("/candidates/0/content/parts/1") {
            call["thoughtSignature"] = "c2ln".into();
        }
        let turn = respond(&run, format, &body).unwrap();
        let own = match format {
            OpenAiChat => json!([body["choices"][0]["message"]]),
            OpenAiResponses => body["output"].clone(),
            Anthropic => json!([{ "role": "assistant", "content": body["content"] }]),
            Gemini => json!([body["candidates"][0]["content"]]),
            _ => json!([body["output"]["message"]]),
        };
        assert_eq!(
            turn.messages(),
            [&own, &results].map(|list| list.as_array().unwrap().clone()).concat()
        );
        assert_eq!((turn.answer(), turn.signal()), (None, None));
        assert_eq!(kinds(&run.events()), ["user_message", "answer", "tool_call", "tool_call"]);

        let replayed = start(agent());
        replayed.record_user_message("Hi");
        replayed.replay(format, turn.messages()).unwrap();
        let results = |run: &Run| {
            run.events().iter().map(|event| json!(event)["result"].take()).collect::<Value>()
        };
        assert_eq!(results(&replayed), results(&run));
    }
}

#[test]
fn an_answer_is_recorded_and_returned() {
    for format in FORMATS {
        let run = start(agent());
        let turn = respond(&run, format, &response(format, "Done.", &[])).unwrap();
        assert_eq!((turn.answer(), turn.messages().len()), (Some("Done."), 1));
        assert!(turn.messages()[0].get("tool_calls").is_none());
        assert_eq!(run.events()[1].kind(), &EventKind::Answer("Done.".into()));
    }
    let parts =
        json!([{ "text": "Hm.", "thought": true }, { "text": "{\"a\":\"b" }, { "text": "c\"}" }]);
    let split = json!({ "candidates": [{ "content": { "parts": parts } }] });
    assert_eq!(ModelResponse::read(Gemini, &split).unwrap().answer(), Some(r#"{"a":"bc"}"#));
}

#[test]
fn each_result_names_its_own_call_though_ids_are_empty_missing_or_repeated() {
    for format in [OpenAiChat, OpenAiResponses, Anthropic, Bedrock] {
        for id in [json!(""), Value::Null, json!("same")] {
            let run = start(agent());
            let turn =
                respond(&run, format, &response(format, "", &lookups([id.clone(), id.clone()])))
                    .unwrap();
            assert_eq!(run.events()[2].call_id(), id.as_str().filter(|id| !id.is_empty()));

            let replayed = start(agent());
            replayed.replay(format, turn.messages()).unwrap();
            let events = replayed.events();
            assert_ne!(events[0].call_id().unwrap(), events[1].call_id().unwrap());
            assert_has(json!(events[0]), &[r#""arguments":"{\"id\":7}","result":"order 7""#]);
        }
    }
}

#[test]
fn malformed_arguments_are_read_as_sent_and_go_back_as_an_object() {
    for format in [OpenAiChat, OpenAiResponses, Anthropic, Bedrock] {
        let calls = [
            (json!("a"), "think", json!("```{\"thought\":\"Hm.\"}```")),
            (json!("b"), "lookup", json!("")),
        ];
        let run = start(agent());
        let turn = respond(&run, format, &response(format, "", &calls)).unwrap();
        assert_eq!(run.steps()[0].text(), "Hm.");

        let replayed = start(Toolset::builder());
        replayed.replay(format, turn.messages()).unwrap();
        let sent: Value =
            replayed.events().iter().map(|event| json!(event)["arguments"].take()).collect();
        assert_eq!(sent, json!([json!({ "input": calls[0].2 }).to_string(), "{}"]));
    }
}

#[test]
fn a_response_that_cannot_be_acted_on_runs_nothing_and_names_its_cause() {
    let chat = "/choices/0/finish_reason";
    let gemini = "/candidates/0/finishReason";
    let stops = [
        (OpenAiChat, chat, "length", ErrorKind::Truncated),
        (OpenAiChat, chat, "content_filter", ErrorKind::Refused),
        (OpenAiChat, chat, "model_context_window_exceeded", ErrorKind::Truncated),
        (OpenAiChat, chat, "sensitive", ErrorKind::Refused),
        (OpenAiChat, chat, "content_filter: RECITATION", ErrorKind::Refused),
        (OpenAiChat, chat, "network_error", ErrorKind::Provider),
        (OpenAiResponses, "/status", "queued", ErrorKind::Provider),
        (Anthropic, "/stop_reason", "max_tokens", ErrorKind::Truncated),
        (Anthropic, "/stop_reason", "refusal", ErrorKind::Refused),
        (Gemini, gemini, "MAX_TOKENS", ErrorKind::Truncated),
        (Gemini, gemini, "SAFETY", ErrorKind::Refused),
        (Gemini, gemini, "MALFORMED_FUNCTION_CALL", ErrorKind::MalformedCall),
        (Bedrock, "/stopReason", "model_context_window_exceeded", ErrorKind::Truncated),
        (Bedrock, "/stopReason", "guardrail_intervened", ErrorKind::Refused),
    ];
    let stops = stops.map(|(format, place, reason, kind)| {
        let mut body = response(format, "Wait.", &lookups([json!("a"), json!("b")]));
        *body.pointer_mut(place).unwrap() = reason.into();
        (format, body, kind, reason)
    });
    let others = [
        (
            OpenAiResponses,
            json!({ "status": "incomplete", "incomplete_details": { "reason": "max_output_tokens" }, "output": [] }),
            ErrorKind::Truncated,
            "max_output_tokens",
        ),
        (
            OpenAiResponses,
            json!({ "output": [{ "type": "message", "content": [{ "type": "refusal", "refusal": "No." }] }] }),
            ErrorKind::Refused,
            "No.",
        ),
        (
            OpenAiResponses,
            json!({ "status": "failed", "error": { "message": "Down." }, "output": [] }),
            ErrorKind::Provider,
            "Down.",
        ),
        (
            OpenAiResponses,
            json!({ "output": [{ "type": "shell_call", "call_id": "a" }] }),
            ErrorKind::Format,
            "shell",
        ),
        (
            OpenAiChat,
            json!({ "choices": [{ "message": { "refusal": "No." } }] }),
            ErrorKind::Refused,
            "No.",
        ),
        (OpenAiChat, json!({ "error": "no such model" }), ErrorKind::Provider, "no such model"),
        (
            OpenAiChat,
            json!({ "choices": [{ "delta": {} }] }),
            ErrorKind::Format,
            "no whole response",
        ),
        (
            Anthropic,
            json!({ "content": [], "stop_reason": "refusal", "stop_details": { "category": "reasoning_extraction" } }),
            ErrorKind::Refused,
            "reasoning_extraction",
        ),
        (Gemini, json!([{ "error": { "message": "Quota." } }]), ErrorKind::Provider, "Quota."),
        (
            Gemini,
            json!({ "promptFeedback": { "blockReason": "OTHER" } }),
            ErrorKind::Refused,
            "OTHER",
        ),
        (Bedrock, json!({ "message": "Too many requests" }), ErrorKind::RateLimited, "Too many"),
        (
            OpenAiChat,
            json!({ "choices": [{ "finish_reason": "content_filter: OTHER" }] }),
            ErrorKind::Refused,
            "OTHER",
        ),
    ];
    for format in FORMATS {
        let error = ModelResponse::read(format, &response(format, " ", &[])).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Empty);
    }
    let foreign = FORMATS.into_iter().zip(FORMATS.into_iter().cycle().skip(1));
    let foreign = foreign
        .map(|(ours, other)| (ours, response(other, "Hi", &[]), ErrorKind::Format, other.name()));
    for (format, body, kind, words) in stops.into_iter().chain(others).chain(foreign) {
        let run = start(agent());
        let error = respond(&run, format, &body).unwrap_err();
        let logged = ["user_message", "refusal"];
        assert_eq!(error.kind(), kind, "{body}");
        assert_eq!(
            kinds(&run.events()),
            logged[..=usize::from(kind == ErrorKind::Truncated)],
            "{body}"
        );
        assert_has(error, &[words]);
    }
}

#[test]
fn a_tool_that_the_provider_ran_is_recorded_and_not_run_again_also_across_a_pause() {
    let mut chat = talk(&agent().build().unwrap(), Anthropic);
    let run = chat.run().clone();
    let mut respond = |body: &Value| futures::executor::block_on(chat.respond(body));
    let call =
        json!({ "type": "server_tool_use", "id": "a", "name": "lookup", "input": { "id": 7 } });
    let paused = respond(&json!({ "stop_reason": "pause_turn", "content": [call] })).unwrap();
    assert_eq!((paused.messages().len(), paused.answer()), (1, None));

    let result = json!({ "type": "mcp_tool_result", "tool_use_id": "a", "content": "theirs" });
    let done = json!({ "content": [result, { "type": "text", "text": "Done." }] });
    assert_eq!(respond(&done).unwrap().answer(), Some("Done."));
    assert_eq!(kinds(&run.events()), ["user_message", "tool_call", "answer"]);
    assert_has(json!(run.events()[1]), &["lookup", r#"\"id\":7"#, "theirs"]);
}

#[test]
fn a_host_must_reply_to_every_call() {
    let body = response(Anthropic, "", &lookups([json!("a"), json!("b")]));
    let read = ModelResponse::read(Anthropic, &body).unwrap();
    let call = read.calls().next().unwrap();
    assert_eq!(
        (call.name(), call.arguments(), call.call_id()),
        ("lookup", r#"{"id":7}"#, Some("a"))
    );
    assert_has(read.messages(&[Reply::ok("")]).unwrap_err(), &["2 calls and 1 replies"]);
    let messages = read.messages(&[Reply::ok(""), Reply::error("")]).unwrap();
    assert_eq!(messages[1]["content"][1]["content"], "(no output)");
}

#[test]
fn a_response_with_any_value_swapped_gives_a_turn_or_an_error() {
    fn places(json: &Value, place: String) -> Vec<String> {
        let inner: Vec<_> = match json {
            Value::Object(fields) => {
                fields.iter().map(|(key, inner)| (key.clone(), inner)).collect()
            }
            Value::Array(items) => {
                items.iter().enumerate().map(|(at, inner)| (at.to_string(), inner)).collect()
            }
            _ => Vec::new(),
        };
        let inner =
            inner.into_iter().flat_map(|(key, inner)| places(inner, format!("{place}/{key}")));
        inner.chain([place.clone()]).collect()
    }
    let tools = agent().build().unwrap();
    for format in FORMATS {
        let good = response(format, "Wait.", &lookups([json!("a"), json!("b")]));
        for place in places(&good, String::new()) {
            for odd in [json!(null), json!(1), json!(""), json!([]), json!([1]), json!({})] {
                let mut body = good.clone();
                *body.pointer_mut(&place).unwrap() = odd;
                let run = tools.start_run();
                match respond(&run, format, &body) {
                    Ok(turn) => assert!(!turn.messages().is_empty(), "{body}"),
                    Err(_) => assert_eq!(run.events().len(), 1, "{body}"),
                }
            }
        }
    }
}
