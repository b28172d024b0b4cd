//! The tools that the client or the upstream runs.

use serde_json::{Value, json};

use super::{Gateway, column, request};
use crate::{cli::scripted::*, safety::*, support::*};

/// One upstream turn with exactly these items.
fn turn(items: Value) -> Move {
    Move::Raw(200, vec![], json!({ "status": "completed", "output": items }))
}

fn thought() -> Value {
    json!({ "type": "function_call", "call_id": "t", "name": "think", "arguments": r#"{"thought":"Hm."}"# })
}

/// A call of each kind that has an output of its own, that output, and what the log should say.
fn calls_with_outputs() -> [(Value, Value, Value); 5] {
    [
        (
            json!({ "type": "custom_tool_call", "call_id": "c", "name": "sql", "input": "SELECT 1" }),
            json!({ "type": "custom_tool_call_output", "call_id": "c", "output": [{ "type": "input_text", "text": "1" }] }),
            json!(["sql", r#"{"input":"SELECT 1"}"#, "1"]),
        ),
        (
            json!({ "type": "shell_call", "call_id": "c", "action": { "commands": ["ls"] } }),
            json!({ "type": "shell_call_output", "call_id": "c", "output": [{ "stdout": "a" }] }),
            json!(["shell", r#"{"action":{"commands":["ls"]}}"#, r#"[{"stdout":"a"}]"#]),
        ),
        (
            json!({ "type": "local_shell_call", "id": "lsh", "call_id": "c", "action": {} }),
            json!({ "type": "local_shell_call_output", "id": "c", "output": "a" }),
            json!(["local_shell", r#"{"action":{}}"#, "a"]),
        ),
        (
            json!({ "type": "computer_call", "call_id": "c", "action": { "type": "wait" } }),
            json!({ "type": "computer_call_output", "call_id": "c", "output": { "type": "computer_screenshot", "image_url": "data:" } }),
            json!(["computer", r#"{"action":{"type":"wait"}}"#, null]),
        ),
        (
            json!({ "type": "tool_search_call", "call_id": "c", "execution": "client", "arguments": { "q": "a" } }),
            json!({ "type": "tool_search_output", "call_id": "c", "tools": [] }),
            json!(["tool_search", r#"{"q":"a"}"#, null]),
        ),
    ]
}

#[tokio::test]
async fn any_call_that_waits_for_its_output_goes_to_the_client_and_is_logged_once_with_it() {
    for (call, output, expected) in calls_with_outputs() {
        let (model, folder) =
            (Model::playing([turn(json!([thought(), call])), says("Done.")]), Folder::new());
        let log = folder.path("log");
        let gateway = Gateway::start(&["--upstream", &model.url, "--log", log.to_str().unwrap()]);
        let (_, response) = gateway.post(request(json!({}))).await;
        assert_eq!(column(&response["output"], "type"), json!(["mcp_call", call["type"]]));

        gateway.post(request(json!({ "input": [response["output"][0], call, output] }))).await;
        let events = read_log(log);
        assert_eq!(kinds(&events), ["user_message", "step", "tool_call", "answer"], "{call}");
        let logged = json!(events[2]);
        assert_eq!(json!([logged["tool_name"], logged["arguments"], logged["result"]]), expected);
    }
}

#[tokio::test]
async fn a_call_that_the_upstream_ran_itself_does_not_end_the_response() {
    let search = json!([{ "type": "web_search_call", "id": "ws", "action": { "query": "a" } }]);
    let pairs = calls_with_outputs().map(|(call, output, _)| json!([call, output]));
    for mut items in pairs.into_iter().chain([search]) {
        items.as_array_mut().unwrap().push(thought());
        let (model, folder) = (Model::playing([turn(items.clone()), says("Done.")]), Folder::new());
        let log = folder.path("log");
        let gateway = Gateway::start(&["--upstream", &model.url, "--log", log.to_str().unwrap()]);
        gateway.post(request(json!({}))).await;
        assert_eq!(
            kinds(&read_log(log)),
            ["user_message", "tool_call", "step", "answer"],
            "{items}"
        );
    }
}

#[tokio::test]
async fn a_request_for_approval_goes_to_the_client() {
    let approval = json!({ "type": "mcp_approval_request", "id": "a", "name": "refund" });
    let model = Model::playing([turn(json!([thought(), approval])), says("Done.")]);
    let (_, response) = Gateway::start(&["--upstream", &model.url]).post(request(json!({}))).await;
    assert_eq!(column(&response["output"], "type"), json!(["mcp_call", "mcp_approval_request"]));
}

fn guarding(tool: &str, model: &Model) -> Gateway {
    let folder = Folder::new();
    let config =
        folder.write("a.toml", format!("host_tools = ['{tool}']\nguards.checkpoint = ['{tool}']"));
    Gateway::start(&["--upstream", &model.url, "--config", config.to_str().unwrap()])
}

#[tokio::test]
async fn a_checkpoint_holds_back_the_clients_own_function() {
    let model =
        Model::playing([calls("refund", "{}"), thinks("It is right."), calls("refund", "{}")]);
    let gateway = guarding("refund", &model);
    let tools = json!([{ "type": "think" }, { "type": "function", "name": "refund" }]);
    let (_, response) = gateway.post(request(json!({ "tools": tools }))).await;
    assert_eq!(
        column(&response["output"], "type"),
        json!(["mcp_call", "mcp_call", "function_call"])
    );
    assert_has(&model.requests()[1]["input"][2]["output"], &["Not run."]);
}

#[tokio::test]
async fn a_checkpoint_holds_back_a_custom_tool_and_its_call_is_replayed_as_it_came() {
    let input = "[".repeat(100);
    let call = json!({ "type": "custom_tool_call", "id": "ctc_1", "call_id": "c", "name": "sql", "input": input });
    let model = Model::playing([turn(json!([call])), thinks("It is right."), turn(json!([call]))]);
    let gateway = guarding("sql", &model);
    let tools = json!([{ "type": "think" }, { "type": "custom", "name": "sql" }]);
    let (_, response) = gateway.post(request(json!({ "tools": tools }))).await;
    assert_eq!(
        column(&response["output"], "type"),
        json!(["mcp_call", "mcp_call", "custom_tool_call"])
    );
    let sent = &model.requests()[1]["input"];
    assert_eq!((&sent[1], &sent[2]["type"]), (&call, &json!("custom_tool_call_output")));
    assert_has(&sent[2]["output"], &["Not run."]);

    // A typed SDK keeps only the fields of an `mcp_call`.
    let mut step = response["output"][0].clone();
    step.as_object_mut().unwrap().retain(|key, _| key != "input" && key != "call_id");
    gateway.post(request(json!({ "tools": tools, "input": [step] }))).await;
    let sent = &model.requests()[3]["input"][0];
    assert_eq!((&sent["type"], &sent["input"]), (&call["type"], &call["input"]));
}

#[tokio::test]
async fn a_checkpoint_on_a_built_in_tool_is_an_error_and_not_ignored() {
    let model = Model::playing([says("Done.")]);
    let gateway = guarding("shell", &model);
    let with = |kind: &str| request(json!({ "tools": [{ "type": "think" }, { "type": kind }] }));
    let (status, response) = gateway.post(with("shell")).await;
    assert_eq!((status, model.requests().len()), (400, 0));
    assert_has(response, &["`shell`", "has a guard"]);
    assert_eq!(gateway.post(with("web_search")).await.0, 200);
}

#[tokio::test]
async fn a_thought_under_a_name_that_is_off_never_reaches_the_client_as_a_call() {
    let model = Model::playing([
        calls("think<|channel|>commentary", r#"{"thought":"Hm."}"#),
        says("Done."),
    ]);
    let (_, response) = Gateway::start(&["--upstream", &model.url]).post(request(json!({}))).await;
    assert_eq!(column(&response["output"], "type"), json!(["mcp_call", "message"]));
}

#[tokio::test]
async fn a_clients_call_that_keeps_failing_gets_a_reminder_and_then_forces_an_answer() {
    let model = Model::playing([says("Done.")]);
    let gateway = Gateway::start(&["--upstream", &model.url]);
    let round = [
        json!({ "type": "function_call", "call_id": "c", "name": "pay", "arguments": "{}" }),
        json!({ "type": "function_call_output", "call_id": "c", "output": "Declined.", "status": "failed" }),
    ];
    for rounds in [3, 5] {
        gateway.post(request(json!({ "input": vec![round.clone(); rounds].concat() }))).await;
    }
    let requests = model.requests();
    assert_has(&requests[0]["input"][5]["output"], &["Declined.", "answer now"]);
    assert_eq!(column(&json!(requests), "tool_choice"), json!([null, "none"]));
}

#[test]
fn the_order_holds_for_a_request_that_lists_no_think_tool() {
    order_holds(Rules::Written, crate::cli::safety::CONFIG);
}

#[test]
fn the_rules_for_actions_hold_for_the_clients_tools() {
    order_holds(Rules::FromActions, crate::cli::safety::ACTIONS);
}

#[tokio::test]
async fn an_actions_id_can_come_from_the_instructions() {
    let folder = Folder::new();
    let config = folder.write("config.json", crate::cli::safety::ACTIONS);
    let refunds = [11, 12, 13, 14].map(|id| ("refund", json!({ "id": id }).to_string()));
    let model = Model::playing([Move::Calls(refunds.into())]);
    let gateway = Gateway::start(&["--upstream", &model.url, "--config", config.to_str().unwrap()]);
    let input = json!([
        { "role": "developer", "content": [{ "type": "input_text", "text": "So is 12." }] },
        { "role": "user", "content": "Refund those, and 13." },
    ]);
    let tools = json!([{ "type": "function", "name": "refund" }]);
    let body = json!({ "instructions": "Order 11 is open.", "tools": tools, "input": input });
    let response = gateway.post(request(body)).await.1;
    let for_client = response["output"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|item| item["type"] == "function_call");
    let ids: Vec<_> = for_client.map(|call| id_in(call["arguments"].as_str().unwrap())).collect();
    assert_eq!(ids, [11, 12, 13]);
}

fn order_holds(rules: Rules, config: &str) {
    let folder = Folder::new();
    let config = folder.write("config.json", config);
    let script = std::sync::Arc::new(std::sync::Mutex::new(Vec::<Move>::new()));
    let moves = script.clone();
    let model = Model::new(move |_, _| moves.lock().unwrap().pop().unwrap_or(says("Done.")));
    let gateway = Gateway::start(&["--upstream", &model.url, "--config", config.to_str().unwrap()]);
    let parameters = json!({ "type": "object", "properties": { "id": {} }, "required": ["id"] });
    let tools = ["lookup", "refund"]
        .map(|name| json!({ "type": "function", "name": name, "parameters": parameters }));
    let runtime = tokio::runtime::Runtime::new().unwrap();
    proptest::proptest!(seeded(24), |(responses in scripts())| {
        let mut input = vec![json!({ "role": "user", "content": "Hi" })];
        for (calls, paid) in responses.iter().zip(rules.rightly_paid(&responses)) {
            let calls = calls.iter().map(|(name, id)| (*name, json!({ "id": id }).to_string()));
            script.lock().unwrap().push(Move::Calls(calls.collect()));
            let response = runtime.block_on(gateway.post(request(json!({ "tools": tools, "input": input })))).1;
            let output = response["output"].as_array().unwrap();
            let for_client = || output.iter().filter(|item| item["type"] == "function_call");
            let mut refunds: Vec<_> = for_client().filter(|call| call["name"] == "refund").map(|call| id_in(call["arguments"].as_str().unwrap())).collect();
            refunds.sort();
            assert_eq!(refunds, paid);
            input.extend(output.iter().cloned());
            input.extend(for_client().map(|call| json!({ "type": "function_call_output", "call_id": call["call_id"], "output": call["arguments"] })));
        }
    });
}
