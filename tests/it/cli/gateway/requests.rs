use serde_json::json;

use super::{Gateway, column, request};
use crate::{
    cli::{cli, scripted::*},
    support::*,
};

#[tokio::test]
async fn two_hundred_conversations_at_once_never_see_each_others_steps() {
    let model = Model::new(|request, _| {
        let (input, name) = (
            request["input"].as_array().unwrap(),
            request["input"][0]["content"].as_str().unwrap(),
        );
        if input.len() < 7 {
            calls("think", json!({ "thought": format!("{name} {}", input.len()) }))
        } else {
            says(column(&request["input"], "output"))
        }
    });
    let gateway = &Gateway::start(&["--upstream", &model.url]);
    let converse = |number| async move {
        let (status, response) =
            gateway.post(request(json!({ "input": format!("user{number}") }))).await;
        let [a, b, c] =
            [1, 3, 5].map(|turn| json!({ "thought": format!("user{number} {turn}") }).to_string());
        assert_eq!((status, column(&response["output"], "output")), (200, json!([a, b, c, null])));
        assert_eq!(
            response["output"][3]["content"][0]["text"],
            json!([null, null, a, null, b, null, c]).to_string()
        );
        assert_eq!(response["usage"]["total_tokens"], 120);
    };
    futures::future::join_all((0..200).map(converse)).await;
}

#[tokio::test]
async fn the_toolkit_takes_options_over_the_operators_and_follows_the_requests_instructions() {
    let model = Model::playing([says("Done.")]);
    let gateway = Gateway::start(&["--upstream", &model.url, "--no-analyze"]);
    let tools = json!([{ "type": "web_search" }, { "type": "reasoning_tools", "fewShotExamples": "{{mine}}" }]);
    let (_, response) =
        gateway.post(request(json!({ "tools": tools, "instructions": "Base.", "x": [1] }))).await;

    let (sent, expected) =
        (&model.requests()[0], toolset(options().analyze(false).few_shot_examples("{{mine}}")));
    assert_eq!(sent["instructions"], expected.system_prompt("Base."));
    assert_eq!(column(&sent["tools"], "type"), json!(["function", "web_search"]));
    assert_eq!((&sent["x"], &response["instructions"]), (&json!([1]), &json!("Base.")));
}

#[tokio::test]
async fn a_request_without_either_tool_passes_through() {
    let model = Model::playing([thinks("The client's own.")]);
    let gateway = Gateway::start(&["--upstream", &model.url]);
    let body = request(
        json!({ "tools": [{ "type": "function", "name": "think" }], "previous_response_id": "resp_up" }),
    );
    let (_, response) = gateway.post(body.clone()).await;
    assert_eq!(model.requests(), [body]);
    assert_eq!(
        (&response["id"], &response["output"][0]["type"]),
        (&json!("resp_up"), &json!("function_call"))
    );
}

#[tokio::test]
async fn what_cannot_be_honoured_is_a_400_that_never_reaches_the_upstream() {
    let model = Model::playing([says("Done.")]);
    let gateway = Gateway::start(&["--upstream", &model.url, "--max-body-bytes", "1000"]);
    let toolkit = |key: &str| json!({ "tools": [{ "type": "reasoning_tools", key: "mine" }] });
    let cases = [
        (json!({ "previous_response_id": "resp_up" }), 400, "previous_response_id"),
        (json!({ "previous_response_id": "resp_run_1", "tools": [] }), 400, "previous_response_id"),
        (json!({ "background": true }), 400, "background"),
        (json!({ "input": 7 }), 400, "input"),
        (
            json!({ "tools": [{ "type": "think" }, { "type": "function", "name": "think" }] }),
            400,
            "two tools",
        ),
        (toolkit("examples_file"), 400, "examples_file"),
        (toolkit("instructions_template"), 400, "instructions_template"),
        (json!({ "input": "x".repeat(1000) }), 413, "1000 bytes"),
    ];
    for (fields, expected, words) in cases {
        let (status, response) = gateway.post(request(fields)).await;
        assert_eq!(
            (status, &response["error"]["type"]),
            (expected, &json!("invalid_request_error"))
        );
        assert_has(&response["error"]["message"], &[words]);
    }
    assert_eq!(gateway.post(json!([])).await.0, 400);
    assert!(model.requests().is_empty());
}

#[tokio::test]
async fn the_key_goes_to_the_chosen_upstream_alone_and_into_no_log() {
    let (other, folder) = (Model::playing([says("Wrong.")]), Folder::new());
    let chosen = Model::playing([
        thinks("Hm."),
        Move::Raw(307, vec![("location", other.url.clone())], json!({})),
    ]);
    let log = folder.path("log");
    let (a, b) = (format!("a={}", other.url), format!("b={}", chosen.url));
    let gateway =
        Gateway::start(&["--upstream", &a, "--upstream", &b, "--log", log.to_str().unwrap()]);

    let (status, response) = gateway.post(request(json!({ "model": "b@m@1" }))).await;
    assert_eq!(status, 502);
    assert_has(response, &["follows no redirect"]);
    assert_has(gateway.post(request(json!({ "model": "c@m" }))).await.1, &["one of: a, b."]);

    assert!(other.requests().is_empty());
    assert_eq!(chosen.requests()[0]["model"], "m@1");
    assert!(
        chosen.headers().iter().all(
            |sent| sent["authorization"] == "Bearer secret-key" && !sent.contains_key("cookie")
        )
    );
    assert_eq!(kinds(&read_log(&log)), ["user_message", "step"]);
    assert!(!std::fs::read_to_string(log).unwrap().contains("secret-key"));
}

#[tokio::test]
async fn a_forced_choice_is_lifted_and_the_limits_are_for_the_whole_response() {
    let model =
        Model::new(
            |request, turn| {
                if request["tool_choice"] == "none" { says("Done.") } else { thinks(turn) }
            },
        );
    let gateway = Gateway::start(&["--upstream", &model.url, "--max-turns", "3"]);
    gateway.post(request(json!({ "tool_choice": { "type": "think" } }))).await;
    assert_eq!(
        column(&json!(model.requests()), "tool_choice"),
        json!([{ "type": "function", "name": "think" }, "auto", "none"])
    );

    let (_, response) = gateway.post(request(json!({ "max_output_tokens": 50 }))).await;
    assert_eq!(column(&json!(model.requests()[3..]), "max_output_tokens"), json!([50, 30]));
    assert_eq!(
        (&response["status"], &response["max_output_tokens"]),
        (&json!("incomplete"), &json!(50))
    );
}

#[tokio::test]
async fn guards_count_across_requests_and_each_event_is_logged_once() {
    let mixed =
        Move::Calls(vec![("think", r#"{"thought":"Again."}"#.into()), ("lookup", "{}".into())]);
    let (model, folder) = (Model::playing([mixed]), Folder::new());
    let log = folder.path("log");
    let gateway = Gateway::start(&["--upstream", &model.url, "--log", log.to_str().unwrap()]);
    let mut input = vec![json!({ "role": "user", "content": "Hi" })];
    for _ in 0..2 {
        let (_, response) = gateway.post(request(json!({ "input": input }))).await;
        input.extend(response["output"].as_array().unwrap().clone());
        input.push(
            json!({ "type": "function_call_output", "call_id": "call_1", "output": "No.", "status": "failed" }),
        );
    }
    assert_has(&input[4]["output"], &["been here before"]);
    assert_eq!(kinds(&read_log(log)), ["user_message", "step", "tool_call", "step", "reminder"]);
}

#[tokio::test]
async fn broken_arguments_are_not_replayed_as_they_came() {
    let model = Model::playing([calls("think", r#"{"thought":"cut"#), says("Done.")]);
    let (_, response) = Gateway::start(&["--upstream", &model.url]).post(request(json!({}))).await;
    assert_eq!(response["output"][0]["status"], "failed");
    assert_eq!(
        model.requests()[1]["input"][1]["arguments"],
        json!({ "input": r#"{"thought":"cut"# }).to_string()
    );
}

#[tokio::test]
async fn an_upstream_that_is_silent_or_speaks_something_else_gives_an_error() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let gateway = Gateway::start(&[
        "--upstream",
        &format!("http://{}", silent.local_addr().unwrap()),
        "--timeout",
        "1",
    ]);
    assert_eq!(gateway.post(request(json!({}))).await.0, 504);

    let model = Model::playing([
        Move::Raw(200, vec![], json!({ "choices": [] })),
        Move::Raw(503, vec![], json!("down")),
    ]);
    let gateway = Gateway::start(&["--upstream", &model.url]);
    for (expected, words) in [(502, "not in the form"), (503, "down")] {
        let (status, response) = gateway.post(request(json!({}))).await;
        assert_eq!(status, expected);
        assert_has(&response["error"]["message"], &[words]);
    }
}

#[test]
fn bad_upstreams_are_refused_at_the_start() {
    assert_has(cli(&["serve", "--upstream", "localhost:8080"], "").failure(), &["http or https"]);
    assert_has(
        cli(&["serve", "--upstream", "http://me:key@127.0.0.1"], "").failure(),
        &["holds no key"],
    );
}

#[tokio::test]
async fn arguments_that_were_refused_for_their_size_do_not_go_upstream_again() {
    let long = calls("think", json!({ "thought": "x".repeat(2 << 20) }));
    let model = Model::playing([long, says("Done.")]);
    let (status, _) = Gateway::start(&["--upstream", &model.url]).post(request(json!({}))).await;
    let second = model.requests()[1].to_string();
    assert_eq!((status, second.len() < 10_000), (200, true));
    assert_has(second, &["The arguments are over"]);
}
