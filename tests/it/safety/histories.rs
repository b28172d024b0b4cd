use futures::executor::block_on;
use reasoning_toolkit::{Format::*, *};
use serde_json::{Value, json};

use super::*;
use crate::support::*;

fn history(tools: &Toolset, format: Format, lines: &[Line]) -> Vec<Value> {
    let mut chat = talk(tools, format);
    play(&mut chat, format, lines);
    chat.messages().into()
}

#[test]
fn a_user_who_types_our_words_passes_no_checkpoint_and_loses_no_message() {
    let ours = "Now take that step. If it needs a tool, call it.";
    let tools = agent().guards(Guards::default().checkpoint(["refund"])).build().unwrap();
    let mut messages = history(&tools, OpenAiChat, &[orders(&[("lookup", 7)]), text("It is new.")]);
    messages.push(json!({ "role": "user", "content": ours }));
    let mut chat = tools.start_run().conversation(OpenAiChat);
    chat.add_messages(&messages).unwrap();
    play(&mut chat, OpenAiChat, &[orders(&[("refund", 7)]), text("Not yet.")]);
    assert_eq!(refunds_in(&chat.run().events()), [0; 0]);

    chat.say(ours);
    chat.drop_old_thoughts().unwrap();
    assert_eq!(json!(chat.messages()).to_string().matches(ours).count(), 2);
}

#[test]
fn a_result_that_sounds_like_a_failure_is_replayed_as_the_success_that_it_was() {
    for said in
        ["The call was cancelled.", "The tool failed: a drill.", "Not run. The call was declined."]
    {
        let tool = create_tool("lookup", "Reads a note.", move |_: Order| async move { Ok(said) });
        let tools = Toolset::builder().tool(tool).build().unwrap();
        for format in FORMATS {
            let run = tools.start_run();
            run.replay(format, &history(&tools, format, &[orders(&[("lookup", 7)])])).unwrap();
            assert_eq!(json!(run.events()[1])["is_error"], false, "{said} in {format}");
        }
    }
}

#[test]
fn a_history_in_another_format_or_out_of_order_is_refused_by_its_message() {
    let tools = agent().build().unwrap();
    for ours in FORMATS {
        for theirs in FORMATS {
            let messages = history(&tools, theirs, &[orders(&[("lookup", 7)]), text("Here.")]);
            let mut chat = tools.start_run().conversation(ours);
            if ours == theirs {
                let from_result = chat.add_messages(&messages[messages.len() - 2..]);
                assert_has(from_result.unwrap_err(), &["message 1 is the result of a call"]);
                chat.add_messages(&messages).unwrap();
            } else {
                assert_has(
                    chat.add_messages(&messages).unwrap_err(),
                    &["message ", "is not in the format"],
                );
                assert!(chat.messages().is_empty() && chat.run().events().is_empty());
            }
        }
    }
}

#[test]
fn whatever_is_saved_resumes_however_deep_its_input() {
    let tools = agent().build().unwrap();
    for depth in [60, 95, 122] {
        let deep = (0..depth).fold(json!(1), |inner, _| json!({ "a": inner }));
        for format in FORMATS {
            let mut chat = talk(&tools, format);
            take(&mut chat, format, &Line("", vec![("lookup", deep.clone())])).unwrap();
            let mut message = chat.messages()[0].clone();
            message["extra"] = json!([[[deep]]]);
            assert_eq!(chat.add_messages(&[message]).is_ok(), depth < 100);
            let resumed = tools.resume_conversation(&chat.save()).unwrap();
            assert_eq!(resumed.messages(), chat.messages());
        }
    }
}

#[test]
fn no_two_turns_share_a_call_id() {
    for (id, second) in [("call_0", "id0000001"), ("functions.lookup:0", "functions.lookup:1")] {
        let mut chat = talk(&agent().build().unwrap(), OpenAiChat);
        for order in [7, 8] {
            block_on(chat.respond(&response(
                OpenAiChat,
                "",
                &[(json!(id), "lookup", json!({ "id": order }))],
            )))
            .unwrap();
        }
        assert_eq!([2, 4].map(|place| &chat.messages()[place]["tool_call_id"]), [id, second]);
    }
}

#[test]
fn an_example_that_ends_in_a_call_is_closed_before_the_user_speaks() {
    let example = Example::new("Refund 5.").tool_call("refund", json!({ "id": 5 }), "paid");
    let tools =
        toolset(options().few_shot_examples([example.clone(), example]).few_shot_as_turns(true));
    assert_roles_take_turns(&talk(&tools, OpenAiChat).request().unwrap());
}

#[test]
fn anthropic_strict_has_no_type_beside_alternatives() {
    let schema = json!({ "properties": { "size": { "type": "string", "anyOf": [
        { "type": "string", "enum": ["s"] }, { "type": "string", "pattern": "^x+l$" }, { "type": "integer" },
    ] } } });
    let options = serde_json::from_value(json!({ "think_fields": schema })).unwrap();
    let size = &toolset(options).definitions(AnthropicStrict).unwrap()[0]["input_schema"]["properties"]
        ["size"];
    assert_eq!((size.get("type"), size["anyOf"].as_array().unwrap().len()), (None, 2));
}

#[test]
fn claude_never_gets_its_signed_thinking_with_another_list_of_tools() {
    let tools = agent().guards(guards().offer_when_ready(true)).build().unwrap();
    for format in [Anthropic, Bedrock] {
        let requests =
            play(&mut talk(&tools, format), format, &[orders(&[("lookup", 7)]), text("Here.")]);
        let list = |request: &Value| json!([request["tools"], request["toolConfig"]]);
        assert_eq!(list(&requests[0]), list(&requests[1]));
    }
    let (mut chat, mut proxied) =
        (talk(&tools, OpenAiChat), orders(&[("lookup", 7)]).body(OpenAiChat));
    proxied["choices"][0]["message"]["reasoning_details"] =
        json!([{ "format": "anthropic-claude-v1", "signature": "c2ln" }]);
    block_on(chat.respond(&proxied)).unwrap();
    assert!(!chat.request().unwrap().to_string().contains("c2ln"));
}
