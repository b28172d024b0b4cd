//! What the upstream is allowed in each turn, and how the client learns why the response ended.

use serde_json::{Value, json};

use super::{Gateway, column, request};
use crate::{cli::scripted::*, support::*};

fn function(name: &str) -> Value {
    json!({ "type": "function", "name": name })
}

/// The upstream's requests and the client's response.
async fn converse(moves: impl Into<Vec<Move>>, flags: &[&str], fields: Value) -> (Value, Value) {
    let model = Model::playing(moves);
    let gateway = Gateway::start(&[&["--upstream", &model.url], flags].concat());
    let (_, response) = gateway.post(request(fields)).await;
    (model.requests().into(), response)
}

#[tokio::test]
async fn allowed_tools_are_translated_and_no_longer_required_after_a_step() {
    let allowing = |mode, tool| json!({ "type": "allowed_tools", "mode": mode, "tools": [tool] });
    let fields = json!({ "tool_choice": allowing("required", json!({ "type": "think" })) });
    let (sent, _) = converse([thinks("Hm."), says("Done.")], &[], fields).await;
    let expected = ["required", "auto"].map(|mode| allowing(mode, function("think")));
    assert_eq!(column(&sent, "tool_choice"), json!(expected));
}

#[tokio::test]
async fn a_client_that_requires_a_call_still_gets_one_in_the_last_turn() {
    let tools = json!([{ "type": "think" }, function("refund")]);
    let fields = json!({ "tools": tools, "tool_choice": "required" });
    let (sent, _) =
        converse([thinks("Hm."), calls("refund", "{}")], &["--max-turns", "2"], fields).await;
    assert_eq!(column(&sent, "tool_choice"), json!(["required", "required"]));
    assert_eq!(sent[1]["tools"], json!([function("refund")]));
}

#[tokio::test]
async fn a_forced_tool_can_pass_its_checkpoint() {
    let folder = Folder::new();
    let config = folder.write("a.toml", "host_tools = ['pay']\nguards.checkpoint = ['pay']");
    let fields =
        json!({ "tools": [{ "type": "think" }, function("pay")], "tool_choice": function("pay") });
    let moves = [calls("pay", "{}"), thinks("Right."), calls("pay", "{}")];
    let (sent, _) = converse(moves, &["--config", config.to_str().unwrap()], fields).await;
    assert_eq!(column(&sent, "tool_choice"), json!(["pay", "think", "pay"].map(function)));
}

#[tokio::test]
async fn choosing_think_forces_think_and_no_other_tool() {
    let think = json!({ "type": "think" });
    let tools = json!([{ "type": "reasoning_tools" }, { "type": "think", "name": "ponder" }]);
    let (sent, _) =
        converse([says("Done.")], &[], json!({ "tools": tools, "tool_choice": think })).await;
    assert_eq!(sent[0]["tool_choice"], function("ponder"));

    let tools = json!([{ "type": "reasoning_tools", "think": false }]);
    let (_, response) =
        converse([says("Done.")], &[], json!({ "tools": tools, "tool_choice": think })).await;
    assert_eq!(response["error"]["param"], "tool_choice");
}

#[tokio::test]
async fn an_mcp_tool_with_our_label_is_the_toolkit() {
    let with = |key: &str, value: Value| json!({ "tools": [{ "type": "mcp", "server_label": "reasoning_toolkit", key: value }] });
    for (fields, names) in [
        (with("require_approval", json!("never")), json!(["think", "analyze"])),
        (with("allowed_tools", json!(["think"])), json!(["think"])),
    ] {
        assert_eq!(
            column(&converse([says("Done.")], &[], fields).await.0[0]["tools"], "name"),
            names
        );
    }
    let (_, response) =
        converse([says("Done.")], &[], with("require_approval", json!("always"))).await;
    assert_has(&response["error"]["message"], &["require_approval"]);
}

#[tokio::test]
async fn max_tool_calls_counts_steps_over_all_turns_and_leaves_the_clients_tools() {
    let two = ["A.", "B."].map(|thought| ("think", json!({ "thought": thought }).to_string()));
    let moves = [thinks("Hm."), Move::Calls(two.into()), says("Done.")];
    let fields = json!({ "tools": [{ "type": "think" }, function("pay")], "max_tool_calls": 2 });
    let (sent, response) = converse(moves, &[], fields).await;
    assert_eq!(column(&sent, "max_tool_calls"), json!([2, 1, null]));
    assert_eq!(sent[2]["tools"], json!([function("pay")]));
    assert_eq!(
        column(&response["output"], "status"),
        json!(["completed", "completed", "failed", null])
    );
    assert_eq!(response["metadata"], json!({ "reasoning_toolkit_forced_by": "max_tool_calls" }));
}

#[tokio::test]
async fn the_metadata_tells_a_forced_or_missing_answer_from_a_plain_one() {
    let forced_by = |cause| json!({ "reasoning_toolkit_forced_by": cause });
    for (steps, text, max_turns, expected) in [
        (1, "Done.", "9", json!(null)),
        (1, "Done.", "2", forced_by("max_turns")),
        (3, "Done.", "9", forced_by("repeated_thought")),
        (1, " ", "9", json!({ "reasoning_toolkit_no_answer": "true" })),
    ] {
        let moves = [vec![thinks("Same."); steps], vec![says(text)]].concat();
        let (_, response) = converse(moves, &["--max-turns", max_turns], json!({})).await;
        assert_eq!((&response["status"], &response["metadata"]), (&json!("completed"), &expected));
    }
}

#[tokio::test]
async fn the_calls_of_a_turn_are_replayed_together_and_the_same_in_the_next_request() {
    let two = ["A.", "B."].map(|thought| ("think", json!({ "thought": thought }).to_string()));
    let moves = [Move::Calls(two.into()), thinks("C."), says("Done.")];
    let (sent, response) = converse(moves, &[], json!({})).await;
    let (call, output) = ("function_call", "function_call_output");
    assert_eq!(
        column(&sent[2]["input"], "type"),
        json!([null, call, call, output, output, call, output])
    );

    let steps = &response["output"].as_array().unwrap()[..3];
    let (again, _) = converse([says("Done.")], &[], json!({ "input": steps })).await;
    assert_eq!(again[0]["input"], json!(sent[2]["input"].as_array().unwrap()[1..]));
}

#[tokio::test]
async fn the_instructions_join_a_leading_system_item() {
    let expected = toolset(options()).system_prompt("Base.");
    let forms: [fn(&str) -> Value; 2] =
        [|text| json!(text), |text| json!([{ "type": "input_text", "text": text }])];
    for content in forms {
        let input = json!([{ "role": "system", "content": content("Base.") }]);
        let fields = json!({ "tools": [{ "type": "reasoning_tools" }], "input": input });
        let (sent, _) = converse([says("Done.")], &[], fields).await;
        assert_eq!(sent[0]["input"], json!([{ "role": "system", "content": content(&expected) }]));
        assert_eq!(sent[0].get("instructions"), None);
    }
}

#[tokio::test]
async fn think_does_not_run_where_the_client_ruled_it_out_and_the_response_echoes_the_client() {
    let tools = json!([{ "type": "think" }, function("refund")]);
    for choice in [
        json!("none"),
        json!({ "type": "allowed_tools", "mode": "auto", "tools": [function("refund")] }),
    ] {
        let (_, response) = converse(
            [thinks("Hm."), says("Done.")],
            &[],
            json!({ "tools": tools, "tool_choice": choice }),
        )
        .await;
        assert_eq!(response["output"][0]["status"], "failed");
        assert_has(&response["output"][0]["output"], &["not allowed"]);
        assert_eq!((&response["tools"], &response["tool_choice"]), (&tools, &choice));
    }
}
