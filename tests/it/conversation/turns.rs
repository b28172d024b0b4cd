use futures::executor::block_on;
use reasoning_toolkit::{Format::*, *};
use serde_json::{Value, json};

use crate::support::*;

fn with_examples() -> Toolset {
    let example = Example::new("Where is 5?")
        .tool_call("lookup", json!({ "id": 5 }), "order 5")
        .think("Plan", "It is there.")
        .answer("Here.");
    let options = options()
        .analyze(false)
        .instructions_template("Think.")
        .few_shot_examples(example)
        .few_shot_as_turns(true);
    Toolset::builder()
        .toolkit(create_reasoning_tools(options).unwrap())
        .tool(order_tool("lookup"))
        .build()
        .unwrap()
}

/// `tests/interop/test_requests.py` passes this snapshot through each provider's SDK types.
#[test]
fn each_request_extends_the_last_and_the_last_turn_must_answer() {
    let mut lines = String::new();
    for format in FORMATS {
        let tools = with_examples();
        let mut chat = talk(&tools, format).with_max_turns(3).with_prompt_cache(true);
        let script = [
            Line("Hm.", thought("Look.").1),
            Line("Wait.", orders(&[("lookup", 7), ("lookup", 0)]).1),
            text("Done."),
        ];
        let requests = play(&mut chat, format, &script);
        assert!(
            messages_in(&requests[0])[usize::from(format == OpenAiChat)..]
                .starts_with(&tools.few_shot_turns(format).unwrap())
        );
        for pair in requests.windows(2) {
            let [earlier, later] = [0, 1].map(|index| pair[index].to_string());
            let end = earlier.rfind(']').unwrap();
            assert_eq!(earlier[..end], later[..end]);
        }
        assert_eq!(
            requests.iter().map(forbids_calls).collect::<Vec<_>>(),
            [false, false, format != Bedrock]
        );
        assert_eq!(
            kinds(&chat.run().events()),
            ["user_message", "answer", "step", "answer", "tool_call", "tool_call", "answer"]
        );
        lines += &format!("{}\n", json!([format.name(), requests[2]]));
    }
    insta::assert_snapshot!("requests", lines);
}

#[test]
fn a_request_holds_nothing_empty() {
    for format in FORMATS {
        let mut chat = start(Toolset::builder()).conversation(format).with_max_turns(1);
        chat.say("Hi");
        assert_eq!(chat.request().unwrap().as_object().unwrap().len(), 1);
    }
}

#[test]
fn a_turn_that_must_answer_runs_no_tool_and_an_error_changes_nothing() {
    for format in FORMATS {
        let mut chat = talk(&agent().build().unwrap(), format);
        play(&mut chat, format, &vec![thought("Hm."); 3]);
        let (request, saved) = (chat.request().unwrap(), chat.save());
        for line in [orders(&[("refund", 7)]), text("")] {
            let error = take(&mut chat, format, &line).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Stuck);
            assert_eq!(
                std::error::Error::source(&error).unwrap().downcast_ref(),
                Some(&Signal::RepeatedThought)
            );
        }
        assert_eq!(
            block_on(chat.respond(&json!({ "error": "busy" }))).unwrap_err().kind(),
            ErrorKind::Provider
        );
        assert_eq!((chat.request().unwrap(), chat.save()), (request, saved));

        chat.say("Try again.");
        assert!(!forbids_calls(&chat.request().unwrap()));
        assert_eq!(take(&mut chat, format, &text("No.")).unwrap().answer(), Some("No."));
    }
}

#[test]
fn an_empty_reply_or_a_call_as_text_gets_one_more_turn() {
    let markup = r#"<tool_call>{"name":"refund","arguments":{"id":7}}</tool_call>"#;
    for (bad, kind) in [
        ("", ErrorKind::Empty),
        ("So.\n  {\"name\":\"think\",\"arguments\":{}}", ErrorKind::MalformedCall),
        ("<think>Hm.</think>", ErrorKind::Empty),
        (markup, ErrorKind::MalformedCall),
    ] {
        let mut chat = talk(&agent_with(options().guided(false)).build().unwrap(), OpenAiChat);
        play(&mut chat, OpenAiChat, &[orders(&[("lookup", 7)]), text(bad)]);
        let request = chat.request().unwrap();
        assert_roles_take_turns(&request);
        assert_eq!(take(&mut chat, OpenAiChat, &text(bad)).unwrap_err().kind(), kind);
        assert_eq!(chat.request().unwrap(), request);
        assert_eq!(
            kinds(&chat.run().events())[2..],
            ["refusal"][..usize::from(kind == ErrorKind::MalformedCall)]
        );
    }
}

#[test]
fn there_is_no_request_on_the_users_turn_or_for_mcp() {
    for format in FORMATS {
        let mut chat = start(agent()).conversation(format);
        for _ in 0..2 {
            assert_eq!(chat.request().unwrap_err().kind(), ErrorKind::OutOfOrder);
            assert_eq!(
                take(&mut chat, format, &orders(&[("refund", 7)])).unwrap_err().kind(),
                ErrorKind::OutOfOrder
            );
            chat.say(" ");
            play(&mut chat, format, &[text("Yes?")]);
        }
    }
    assert_has(
        talk(&agent().build().unwrap(), Mcp).request().unwrap_err(),
        &["MCP has no messages"],
    );
}

#[test]
fn a_null_stop_reason_is_unfinished_and_a_missing_one_is_not() {
    let places = [
        (OpenAiChat, "/choices/0", "finish_reason"),
        (Anthropic, "", "stop_reason"),
        (Gemini, "/candidates/0", "finishReason"),
        (Bedrock, "", "stopReason"),
    ];
    for (format, place, key) in places {
        let (run, mut body) =
            (start(agent()), Line("Your refund i", orders(&[("refund", 7)]).1).body(format));
        body.pointer_mut(place).unwrap()[key] = Value::Null;
        assert_has(respond(&run, format, &body).unwrap_err(), &["not finished", "null"]);
        assert_eq!(kinds(&run.events()), ["user_message"]);
        body.pointer_mut(place).unwrap().as_object_mut().unwrap().remove(key);
        assert!(respond(&run, format, &body).is_ok());
    }
}

#[test]
fn a_slipped_name_and_a_copied_id_are_mended_in_the_history() {
    for format in FORMATS {
        let calls = [
            (json!("shot00001"), "functions.think", json!({ "thought": "Hm." })),
            (json!("b"), "git.hub", json!({})),
        ];
        let turn = respond(&start(agent()), format, &response(format, "", &calls)).unwrap();
        let sent = json!(turn.messages()).to_string();
        assert_has(&sent, &[r#""name":"think""#, r#""name":"git_hub""#, "no such tool"]);
        assert!(
            !sent.contains("functions.") && (format == Gemini || !sent.contains("shot0")),
            "{sent}"
        );
    }
}

#[test]
fn deepseek_gets_reasoning_content_in_every_message_of_the_models() {
    let mut chat = talk(&with_examples(), DeepSeek);
    play(&mut chat, OpenAiChat, &[thought("Hm."), text("")]);
    for message in messages_in(&chat.request().unwrap()) {
        assert_eq!(message["reasoning_content"] == "", message["role"] == "assistant", "{message}");
    }
}

#[test]
fn a_dropped_turn_keeps_what_its_tools_did() {
    let hangs = create_tool("refund", "Hangs.", |_: Order| std::future::pending::<Result<(), _>>());
    let mut chat = talk(
        &Toolset::builder().tool(order_tool("lookup")).tool(hangs).build().unwrap(),
        OpenAiChat,
    );
    let body = orders(&[("lookup", 7), ("refund", 7)]).body(OpenAiChat);
    assert!(futures::FutureExt::now_or_never(chat.respond(&body)).is_none());
    assert_has(chat.request().unwrap(), &["order 7", "cancelled"]);
}

#[test]
fn it_can_move_between_threads() {
    fn is_send(_: impl Send) {}
    let mut chat = talk(&agent().build().unwrap(), OpenAiChat);
    is_send(chat.respond(&Value::Null));
    is_send(chat.stream());
    assert_eq!(std::thread::spawn(move || chat.messages().len()).join().unwrap(), 1);
}
