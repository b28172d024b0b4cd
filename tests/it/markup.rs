use futures::executor::block_on;
use reasoning_toolkit::*;
use serde_json::json;

use crate::support::*;

/// The model gives the same `text` again if it is asked once more.
fn respond(text: &str) -> Result<Turn> {
    let mut chat = talk(&agent_with(options().guided(false)).build().unwrap(), Format::OpenAiChat);
    let body = json!({ "choices": [{ "message": { "content": text } }] });
    let mut turn = block_on(chat.respond(&body));
    if turn.as_ref().is_ok_and(|turn| turn.answer().is_none()) {
        turn = block_on(chat.respond(&body));
    }
    assert!(!kinds(&chat.run().events()).contains(&"tool_call".into()), "nothing may run");
    turn
}

#[test]
fn a_call_in_any_common_markup_is_no_answer() {
    for text in [
        r#"<tool_call>{"name":"think","arguments":{"thought":"Fee 30 or 45?"}}</tool_call>"#,
        r#"Let me see. <tool_call>[{"name": "lookup", "arguments": {"id": 1"#,
        r#"<tool_call> {"arguments": {"id": 1}, "name": "lookup"}</tool_call>"#,
        "<tool_call>\n<function=refund>\n<parameter=id>1</parameter>",
        "<tool_call>refund\n<arg_key>id</arg_key>",
        r#"[TOOL_CALLS]refund[ARGS]{"id": 1}"#,
        r#"<|python_tag|>{"type": "function", "name": "refund", "parameters": {"id": 1}}"#,
        r#"<|channel|>commentary to=functions.refund <|message|>{"id":1}"#,
        r#"<|tool_call_begin|>functions.refund:0<|tool_call_argument_begin|>{}"#,
        "<｜tool▁call▁begin｜>function<｜tool▁sep｜>refund\n```json\n{}",
        r#"<function_calls><invoke name="refund">"#,
        "```tool_code\nprint(default_api.refund(id=1))\n```",
        "I will pay.\n```json\n{\n  \"name\": \"refund\",\n  \"arguments\": {\"id\": 1}\n}\n```",
        r#"  {"name": "refund", "parameters": {"id": 1}}"#,
        "[refund(id=1)]",
        r#"<｜DSML｜invoke name="refund"><｜DSML｜parameter name="id">1"#,
        "<||DSML||tool_calls>\n<||DSML||invoke name=\"refund\">",
        "Now. <|DSML|function_calls><|DSML|invoke name=\"refund\">",
        r#"<toolcall>{"name": "refund", "arguments": {}}</toolcall>"#,
        r#"<think>Pay.</think>{"name": "refund", "arguments": {}}"#,
    ] {
        assert_eq!(respond(text).unwrap_err().kind(), ErrorKind::MalformedCall, "{text}");
    }
}

#[test]
fn json_and_talk_of_tags_stay_answers() {
    for text in [
        r#"{"name": "refund", "amount": 45}"#,
        r#"{"name": "refund", "description": "Pays.", "parameters": {}}"#,
        r#"{"name": "sum", "arguments": {"of": "refund"}}"#,
        r#"<tool_call>{"name":"weather","arguments":{}}</tool_call> is the form."#,
        "refund (full) is on its way (today)",
        "Its thoughts stand between <think> and </think>.",
        "It ends at `</think>`.",
        "The model writes </think> when it is done.",
        "Its log ends so:\n```\n</think>\n```",
    ] {
        assert_eq!(respond(text).unwrap().answer(), Some(text));
    }
}

#[test]
fn inline_thinking_is_left_out_of_the_answer_and_stays_in_the_history() {
    for text in [
        "\n<think>45? No.</think>\n\n30.",
        "45? No.</think>30.",
        "[THINK]45?[/THINK]30.",
        "<|channel>thought\n45? No.<channel|>30.",
        "45? No. </think> 30.",
    ] {
        let turn = respond(text).unwrap();
        assert_eq!((turn.answer(), &turn.messages()[0]["content"]), (Some("30."), &json!(text)));
    }
    assert_eq!(respond("<think>45, or").unwrap_err().kind(), ErrorKind::Empty);
}
