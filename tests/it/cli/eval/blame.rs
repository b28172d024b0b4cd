use std::{thread::sleep, time::Duration};

use super::*;

fn fee_is(answer: &str) -> Value {
    json!({ "expect": { "answer": answer } })
}

#[test]
fn a_call_that_the_server_could_not_parse_is_the_models_failure() {
    let error = |status, error: Value| Move::Raw(status, vec![], json!({ "error": error }));
    let gemini = |reason: &str| {
        let candidate = json!({ "content": { "role": "model", "parts": [{ "text": "45" }] }, "finishReason": reason });
        Move::Raw(200, vec![], json!({ "responseId": "r", "candidates": [candidate] }))
    };
    let call = json!({ "id": "a", "type": "function", "function": { "name": "refund", "arguments": "{}" } });
    let choice = json!({ "index": 0, "finish_reason": "tool_calls", "native_finish_reason": "length",
        "message": { "role": "assistant", "tool_calls": [call] } });
    let bare =
        json!({ "responseId": "r", "candidates": [{ "finishReason": "MALFORMED_FUNCTION_CALL" }] });
    let cases = [
        (
            "llamacpp:m",
            error(400, json!({ "code": "tool_use_failed", "message": "Failed." })),
            "parse",
        ),
        (
            "llamacpp:m",
            error(500, json!({ "message": "error parsing tool call: raw='{'" })),
            "parse",
        ),
        ("llamacpp:m", error(500, json!("XML syntax error on line 7")), "parse"),
        ("llamacpp:m", error(500, json!({ "message": "Failed to parse input at pos 3" })), "parse"),
        (
            "llamacpp:m",
            error(
                500,
                json!({ "message": "The model produced output that does not match the expected peg-native format" }),
            ),
            "parse",
        ),
        (
            "llamacpp:m",
            Move::Raw(200, vec![], json!({ "id": "c", "model": "m", "choices": [choice] })),
            "cut off",
        ),
        ("gemini:m", Move::Raw(200, vec![], bare), "parse"),
        ("gemini:m", gemini("UNEXPECTED_TOOL_CALL"), "parse"),
        ("gemini:m", gemini("MALFORMED_RESPONSE"), "parse"),
        ("gemini:m", gemini("CONTINUATION"), "cut off"),
    ];
    // Gemini takes no parameter without a type.
    let suite = refunds(1).to_string().replace(r#""note":{}"#, r#""note":{"type":"string"}"#);
    let project = Project::new(&suite.parse().unwrap());
    for (name, reply, words) in cases {
        let model = Model::playing([reply]);
        let mut command =
            command(&["eval", "suite.json", "--model", name, "--only", "none", "--json"]);
        command
            .envs(["LLAMACPP_API_BASE_URL", "GOOGLE_GEMINI_BASE_URL"].map(|key| (key, &model.url)));
        command.env("GEMINI_API_KEY", "k").current_dir(project.0.path(""));
        let report: Value = serde_json::from_str(&finish(&mut command, "").output()).unwrap();
        assert_has(&report["setups"][0]["failures"][0]["reason"], &[words]);
        assert_eq!(model.requests().len(), 1, "another try would be another chance");
    }
}

#[test]
fn a_call_left_as_text_and_inline_thinking_are_no_answer() {
    let call = r#"<tool_call>{"name":"think","arguments":{"thought":"Fee 30 or 45?"}}</tool_call>"#;
    assert_has(reason(fee_is("45"), [says(call)]), &["a call as text"]);
    let printed = crate::cli::run::ask("llamacpp", &Model::playing([says(call)]).url, &[]);
    assert_eq!((printed.succeeded, printed.stdout.as_str()), (false, ""));

    for reply in ["<think>45? No.</think>The fee is 30.", "45? No.</think>The fee is 30."] {
        assert_has(reason(fee_is("45"), [says(reply)]), &["in the answer"]);
        assert_eq!(reason(fee_is("30"), [says(reply)]), Value::Null);
        let beside = Move::Both(reply.into(), vec![("refund", "{}".into())]);
        assert_has(reason(fee_is("45"), [beside]), &["in the answer"]);
    }
    assert_eq!(reason(fee_is("45"), [says(r#"{"name": "refund", "fee": 45}"#)]), Value::Null);
}

#[test]
fn time_spent_on_many_turns_is_the_models_and_a_request_that_hangs_is_not() {
    let project = Project::new(&refunds(1));
    let endless = Model::new(|_, _| {
        sleep(Duration::from_millis(100));
        calls("lookup", r#"{"id":1}"#)
    });
    let report =
        project.report(&endless, &["--only", "none", "--timeout", "2", "--max-turns", "999"]);
    assert_has(&report["setups"][0]["failures"][0]["reason"], &["no answer after 2 seconds"]);

    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    for flags in [["--timeout", "1"], ["--request-timeout", "1"]] {
        let mut command = project.command(
            "eval",
            &endless,
            &["suite.json", "--only", "none", "--max-retries", "0"],
        );
        command
            .args(flags)
            .env("LLAMACPP_API_BASE_URL", format!("http://{}", silent.local_addr().unwrap()));
        assert_has(finish(&mut command, "").failure(), &["not scored", "timed out", flags[0]]);
    }
}

#[test]
fn a_run_whose_server_drops_part_of_the_prompt_has_no_score() {
    let is_unscored = |system_words: usize, result_words: usize, counts: [u64; 2]| {
        let mut suite = refunds(1);
        suite["system"] = "word ".repeat(system_words).into();
        suite["tasks"][0]["results"][0]["result"] = "word ".repeat(result_words).into();
        let model = Model::new(move |_, count| {
            let function =
                json!({ "name": (["lookup", "refund"][count]), "arguments": r#"{"id":1}"# });
            let message = json!({ "role": "assistant", "tool_calls": [{ "id": "a", "type": "function", "function": function }] });
            let usage = json!({ "prompt_tokens": counts[count], "completion_tokens": 1, "total_tokens": counts[count] + 1 });
            let choice = json!({ "index": 0, "message": message, "finish_reason": "tool_calls" });
            Move::Raw(
                200,
                vec![],
                json!({ "id": "c", "model": "m", "usage": usage, "choices": [choice] }),
            )
        });
        let Finished { stderr, .. } = Project::new(&suite).eval(&model, &["--only", "none"]);
        stderr.contains("not scored") && stderr.contains("dropped part")
    };
    assert!(!is_unscored(3000, 500, [3500, 4090]));
    assert!(is_unscored(3000, 1000, [3500, 4096]));
    assert!(is_unscored(5000, 1, [4096, 4096]));
}

#[test]
fn a_request_that_is_too_large_for_the_account_is_sent_once_and_has_no_score() {
    let message = "Request too large for model `m` on tokens per minute (TPM): Limit 6000";
    let body = json!({ "error": { "code": "rate_limit_exceeded", "message": message } });
    for status in [413, 429] {
        let model =
            Model::playing([Move::Raw(status, vec![("retry-after", "0".into())], body.clone())]);
        let failure = Project::new(&refunds(1)).eval(&model, &["--only", "none"]).failure();
        assert_has(failure, &["not scored", "Request too large"]);
        assert_eq!(model.requests().len(), 1);
    }
}
