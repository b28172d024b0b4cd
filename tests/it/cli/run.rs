use serde_json::{Value, json};

use super::{Finished, cli, command, finish, scripted::*};
use crate::support::*;

pub fn ask(provider: &str, url: &str, flags: &[&str]) -> Finished {
    let mut command = command(&["run", "--model", &format!("{provider}:m"), "Hi"]);
    let urls = [
        "LLAMACPP_API_BASE_URL",
        "ANTHROPIC_BASE_URL",
        "OPENAI_BASE_URL",
        "GOOGLE_GEMINI_BASE_URL",
    ];
    let keys = ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"];
    command.envs(urls.map(|name| (name, url))).envs(keys.map(|name| (name, "secret-key")));
    finish(command.args(flags), "")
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
    assert_eq!(tokens(&read_log(&log)), [(10, 2); 2]);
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
            &[r#""Slow down." (HTTP 429); trying again in 30.0ms"#, "in 20.0ms", "in 0.0ns"],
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
        ("llamacpp", failing(403, &[], "model_not_found"), 1, r#""model_not_found" (HTTP 403)"#),
        (
            "anthropic",
            failing(400, &[], "prompt is too long"),
            1,
            "does not fit the model's context",
        ),
        (
            "llamacpp",
            chat(json!({ "role": "assistant", "content": "It is" }), "length"),
            1,
            "cut off",
        ),
        (
            "llamacpp",
            chat(json!({ "role": "assistant", "refusal": "No." }), "stop"),
            1,
            r#"refused: "No.""#,
        ),
        ("llamacpp", says(""), 2, "neither text nor a call"),
        ("llamacpp", thinks("Same."), 4, "repeating a thought"),
        ("llamacpp", calls("missing", "{}"), 6, "calls that are refused"),
        ("anthropic", refusal("cyber"), 1, r#"refused: "cyber": Not this."#),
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
    assert_eq!(model.requests().iter().map(forbids_calls).collect::<Vec<_>>(), [false, true]);
}

#[test]
fn without_an_asked_delay_the_waits_grow_and_differ() {
    let model = Model::playing([failing(500, &[], "Down.")]);
    let stderr = ask("llamacpp", &model.url, &["--max-retries", "2"]).failure();
    let seconds = |line: &str| {
        let wait = line.split_once("trying again in ")?.1.strip_suffix('s')?;
        wait.strip_suffix('m').map_or(wait.parse(), |ms| ms.parse().map(|ms: f64| ms / 1e3)).ok()
    };
    let waits: Vec<f64> = stderr.lines().filter_map(seconds).collect();
    assert!(matches!(waits[..], [0.5..=1.0, 1.0..=2.0]) && waits != [0.5, 1.0], "{stderr}");
}

#[test]
fn the_limit_and_the_temperature_go_where_each_format_has_them() {
    for (provider, limit, temperature) in [
        ("llamacpp", "/max_tokens", "/temperature"),
        ("anthropic", "/max_tokens", "/temperature"),
        ("openai", "/max_output_tokens", "/temperature"),
        ("gemini", "/generationConfig/maxOutputTokens", "/generationConfig/temperature"),
    ] {
        let model = Model::playing([failing(400, &[], "No.")]);
        ask(provider, &model.url, &["--max-tokens", "50", "--temperature", "0.5"]).failure();
        let sent = [limit, temperature].map(|place| model.requests()[0].pointer(place).cloned());
        assert_eq!(sent, [Some(json!(50)), Some(json!(0.5))], "{provider}");
    }
}

#[test]
fn a_missing_key_a_silent_server_and_a_dead_one_are_named() {
    assert_has(cli(&["run", "--model", "anthropic:m", "Hi"], "").failure(), &["ANTHROPIC_API_KEY"]);

    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", silent.local_addr().unwrap());
    assert_has(ask("llamacpp", &url, &["--timeout", "1"]).failure(), &["timed out"]);
    drop(silent);
    assert_has(
        ask("llamacpp", &url, &["--max-retries", "0"]).failure(),
        &["cannot reach the server", &url],
    );
}

#[test]
fn max_tokens_is_advised_only_when_the_reply_reached_it() {
    let choice = json!({ "index": 0, "message": { "role": "assistant", "content": "It" }, "finish_reason": "length" });
    let usage = json!({ "prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 12 });
    let chat = json!({ "id": "c", "model": "m", "choices": [choice], "usage": usage });
    let anthropic = json!({ "id": "m", "type": "message", "role": "assistant", "model": "m",
        "content": [{ "type": "text", "text": "It" }], "stop_reason": "model_context_window_exceeded",
        "usage": { "input_tokens": 1, "output_tokens": 2 } });
    let cases = [
        ("llamacpp", &chat, &["--max-tokens", "2"][..], true),
        ("llamacpp", &chat, &["--max-tokens", "50"], false),
        ("llamacpp", &chat, &[], false),
        ("anthropic", &anthropic, &[], false),
    ];
    for (provider, body, flags, is_advised) in cases {
        let model = Model::playing([Move::Raw(200, vec![], body.clone())]);
        let message = ask(provider, &model.url, flags).failure();
        let said = (message.contains("--max-tokens"), message.contains("context"));
        assert_eq!(said, (is_advised, !is_advised), "{message}");
    }
}

fn beside_analysis(text: &str, next_action: &str) -> Move {
    let analysis = json!({ "result": "r", "analysis": text, "next_action": next_action });
    Move::Both(text.into(), vec![("analyze", analysis.to_string())])
}

fn beside_thought(text: &str) -> Move {
    Move::Both(text.into(), vec![("think", json!({ "thought": "Hm." }).to_string())])
}

#[test]
fn an_empty_reply_gives_way_to_an_earlier_answer_or_is_asked_for_again() {
    let concludes = |text| beside_analysis(text, "final_answer");
    let scripts = [
        vec![concludes("42"), says("")],
        vec![concludes("42"), concludes(" "), says("")],
        vec![concludes("41"), says("42")],
        vec![says(""), says("42")],
        vec![beside_thought("Let me think."), says("42")],
        vec![beside_thought("Let me think."), says(""), says("42")],
        vec![beside_thought("Let me think."), concludes(" "), says(""), says("42")],
        vec![beside_analysis("Let me check.", "validate"), says(""), says("42")],
        vec![concludes("41"), thinks("No."), says(""), says("42")],
    ];
    for provider in ["llamacpp", "anthropic", "openai"] {
        for (number, script) in scripts.iter().enumerate() {
            let model = Model::playing(script.clone());
            assert_eq!(ask(provider, &model.url, &[]).output(), "42\n", "{provider} {number}");
            assert_eq!(model.requests().len(), script.len(), "{provider} {number}");
        }
    }
}

#[test]
fn commentary_stays_out_of_the_answer_also_in_the_log() {
    let reply = |messages: &[(&str, &str)]| {
        let output = messages.iter().map(|(phase, text)| {
            json!({ "type": "message", "id": phase, "role": "assistant", "phase": phase,
                "content": [{ "type": "output_text", "text": text }] })
        });
        let body = json!({ "id": "r", "object": "response", "status": "completed", "output": output.collect::<Value>() });
        Move::Raw(200, vec![], body)
    };
    let (remark, answer) = (("commentary", "Let me think."), ("final_answer", "42"));
    for script in [vec![reply(&[remark, answer])], vec![reply(&[remark]), reply(&[answer])]] {
        let (model, folder) = (Model::playing(script), Folder::new());
        let log = folder.path("log");
        assert_eq!(ask("openai", &model.url, &["--log", log.to_str().unwrap()]).output(), "42\n");
        assert_eq!(json!(read_log(&log).last())["text"], "42");
    }
}

#[test]
fn an_empty_reasoning_content_goes_back_as_it_came() {
    let mut body = thought("Hm.").body(reasoning_toolkit::Format::OpenAiChat);
    body["choices"][0]["message"]["reasoning_content"] = "".into();
    let model = Model::playing([Move::Raw(200, vec![], body), says("Done.")]);
    assert_eq!(ask("llamacpp", &model.url, &[]).output(), "Done.\n");
    assert_eq!(model.requests()[1]["messages"][2]["reasoning_content"], "");
}
