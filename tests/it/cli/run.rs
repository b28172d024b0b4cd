use serde_json::{Value, json};

use super::{Finished, cli, command, finish, scripted::*};
use crate::support::*;

fn ask(provider: &str, url: &str, flags: &[&str]) -> Finished {
    let mut command = command(&["run", "--model", &format!("{provider}:m"), "Hi"]);
    let variables =
        [("LLAMACPP_API_BASE_URL", url), ("ANTHROPIC_BASE_URL", url), ("ANTHROPIC_API_KEY", "key")];
    finish(command.args(flags).envs(variables), "")
}

fn failing(status: u16, headers: &[(&'static str, &str)], message: &str) -> Move {
    let headers = headers.iter().map(|(name, value)| (*name, value.to_string())).collect();
    Move::Raw(status, headers, json!({ "error": { "message": message } }))
}

#[test]
fn steps_go_to_stderr_and_the_answer_to_stdout() {
    for provider in ["llamacpp", "anthropic"] {
        let model = Model::playing([thinks("Red \u{1b}[31m"), says("Done.")]);
        let finished = ask(provider, &model.url, &["--max-tokens", "50", "--base", "Base."]);
        assert_has(&finished.stderr, &["think  Plan", r"Red \u001b[31m"]);
        assert_eq!(finished.output(), "Done.\n");
        assert_has(&model.requests()[0], &["Base.", "tokens\":50"]);
    }
}

#[test]
fn json_has_answer_steps_and_usage_and_the_log_has_the_whole_run() {
    let (model, folder) = (Model::playing([thinks("Hm."), says("Done.")]), Folder::new());
    let log = folder.path("log");
    let output = ask("llamacpp", &model.url, &["--json", "--log", log.to_str().unwrap()]).output();
    let expected = json!({
        "answer": "Done.",
        "steps": [{ "kind": "think", "title": "Plan", "thought": "Hm." }],
        "usage": { "input_tokens": 20, "output_tokens": 4, "total_tokens": 24 },
    });
    assert_eq!(serde_json::from_str::<Value>(&output).unwrap(), expected);
    assert_eq!(kinds(&read_log(&log)), ["user_message", "step", "answer"]);
}

#[test]
fn rate_limits_and_server_errors_are_retried_after_the_delay_that_they_ask_for() {
    for provider in ["llamacpp", "anthropic"] {
        let model = Model::playing([
            thinks("Hm."),
            failing(429, &[("retry-after", "0.03")], "Slow down."),
            failing(529, &[("retry-after-ms", "20"), ("retry-after", "9")], "Busy."),
            failing(503, &[("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT")], "Down."),
            says("Done."),
        ]);
        let finished = ask(provider, &model.url, &[]);
        assert_has(
            &finished.stderr,
            &["Slow down.; trying again in 30.0ms", "in 20.0ms", "in 0.0ns"],
        );
        assert_eq!(finished.output(), "Done.\n");
        assert_eq!(model.requests()[1], model.requests()[4]);
    }
}

#[test]
fn each_failure_names_its_cause_after_a_bounded_number_of_requests() {
    let chat = |message: Value, reason| {
        Move::Raw(
            200,
            vec![],
            json!({ "id": "c", "model": "m", "choices": [{ "index": 0, "message": message, "finish_reason": reason }] }),
        )
    };
    let refusal = |category| {
        let details =
            json!({ "type": "refusal", "category": category, "explanation": "Not this." });
        Move::Raw(
            200,
            vec![],
            json!({ "id": "m", "type": "message", "role": "assistant", "model": "m", "content": [],
            "stop_reason": "refusal", "stop_details": details, "usage": { "input_tokens": 1, "output_tokens": 0 } }),
        )
    };
    let cases = [
        ("llamacpp", failing(429, &[("retry-after", "0")], "Slow down."), 4, "after 3 retries"),
        ("llamacpp", failing(429, &[("retry-after", "3600")], "Later."), 1, "wait 3600 seconds"),
        ("llamacpp", failing(429, &[], "insufficient_quota"), 1, "quota"),
        ("llamacpp", failing(401, &[], "Who?"), 1, "API key"),
        (
            "llamacpp",
            chat(json!({ "role": "assistant", "content": "It is" }), "length"),
            1,
            "truncated",
        ),
        (
            "llamacpp",
            chat(json!({ "role": "assistant", "refusal": "No." }), "stop"),
            1,
            "refused: No.",
        ),
        ("llamacpp", says(""), 1, "without an answer"),
        ("llamacpp", thinks("Same."), 4, "repeating a thought"),
        ("llamacpp", calls("missing", "{}"), 6, "calls that are refused"),
        ("anthropic", refusal("cyber"), 1, "refused: Not this."),
        (
            "anthropic",
            refusal("reasoning_extraction"),
            1,
            "--no-think --no-analyze, and use the model's native thinking",
        ),
    ];
    for (provider, reply, requests, words) in cases {
        let model = Model::playing([reply]);
        assert_has(ask(provider, &model.url, &[]).failure(), &[words]);
        assert_eq!(model.requests().len(), requests, "{words}");
    }
}

#[test]
fn running_out_of_turns_names_the_flag() {
    let model = Model::playing([calls("missing", "{}")]);
    assert_has(ask("llamacpp", &model.url, &["--max-turns", "2"]).failure(), &["--max-turns"]);
    assert_eq!(model.requests().len(), 2);
}

#[test]
fn a_missing_key_a_silent_server_and_a_dead_one_are_named() {
    assert_has(cli(&["run", "--model", "anthropic:m", "Hi"], "").failure(), &["ANTHROPIC_API_KEY"]);

    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", silent.local_addr().unwrap());
    assert_has(ask("llamacpp", &url, &["--timeout", "1"]).failure(), &["timed out"]);
    drop(silent);
    assert_has(ask("llamacpp", &url, &[]).failure(), &["cannot reach the server"]);
}
