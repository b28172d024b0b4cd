//! What providers do that their SDKs and docs tell of.

use futures::executor::block_on;
use reasoning_toolkit::{ErrorKind::*, Format};
use serde_json::{Value, json};

use super::{run::ask, scripted::*};
use crate::support::*;

fn gives(body: Value) -> Move {
    Move::Raw(200, vec![], body)
}

#[test]
fn an_error_under_http_200_is_retried_if_its_own_status_would_be() {
    let error = |code| json!({ "code": code, "message": "Down." });
    let in_choice = json!({ "choices": [{ "finish_reason": "error", "error": error(502), "message": { "content": "Hal" } }] });
    for body in [json!({ "error": error(502) }), in_choice] {
        let model = Model::playing([gives(body), says("Done.")]);
        assert_eq!(ask("llamacpp", &model.url, &[]).output(), "Done.\n");
    }
    let model = Model::playing([gives(json!({ "error": error(400) }))]);
    assert_has(ask("llamacpp", &model.url, &[]).failure(), &["Down."]);
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn a_model_that_thinks_its_tokens_away_has_no_full_context() {
    for (usage, thinking) in [
        (json!({ "prompt_tokens": 10, "completion_tokens": 3, "total_tokens": 110 }), None),
        (json!({ "prompt_tokens": 10, "completion_tokens": 0, "total_tokens": 10 }), None),
        (json!({ "prompt_tokens": 10, "completion_tokens": 97, "total_tokens": 107 }), Some("Hm.")),
    ] {
        let choice = json!({ "finish_reason": "length", "message": { "role": "assistant", "content": "", "reasoning_content": thinking } });
        let model = Model::playing([gives(json!({ "choices": [choice], "usage": usage }))]);
        assert_has(
            ask("llamacpp", &model.url, &["--max-tokens", "100"]).failure(),
            &["raise --max-tokens"],
        );
    }
}

#[test]
fn thinking_and_compaction_are_counted() {
    let compaction = json!({ "type": "compaction", "input_tokens": 90, "output_tokens": 48 });
    let message = json!({ "type": "message", "input_tokens": 10, "output_tokens": 2 });
    for (provider, format, usage) in [
        (
            "llamacpp",
            Format::OpenAiChat,
            json!({ "prompt_tokens": 100, "completion_tokens": 2, "total_tokens": 150 }),
        ),
        (
            "anthropic",
            Format::Anthropic,
            json!({ "input_tokens": 10, "output_tokens": 2, "iterations": [compaction, message] }),
        ),
    ] {
        let mut body = text("Done.").body(format);
        (body["usage"], body["id"], body["model"], body["role"], body["type"]) =
            (usage, "m".into(), "m".into(), "assistant".into(), "message".into());
        let mut chat = talk(&agent().build().unwrap(), format);
        block_on(chat.respond(&body)).unwrap();
        assert_eq!(tokens(&chat.run().events()), [(100, 50)]);

        let model = Model::playing([gives(body)]);
        assert_has(
            ask(provider, &model.url, &["--json"]).output().replace(' ', ""),
            &[r#""total_tokens":150"#],
        );
    }
}

#[test]
fn anthropic_alone_is_asked_to_cache_the_prompt() {
    for provider in ["anthropic", "llamacpp"] {
        let model = Model::playing([says("Done.")]);
        ask(provider, &model.url, &[]).output();
        let request = &model.requests()[0];
        let marks = [&request["cache_control"], &request["system"][0]["cache_control"]];
        assert_eq!(marks.map(Value::is_object), [provider == "anthropic"; 2], "{request}");
    }
}

#[test]
fn an_error_body_has_the_kind_of_its_cause_and_only_what_may_pass_is_retried() {
    let error =
        |key: &str, code: Value, message| json!({ "error": { key: code, "message": message } });
    let openai = |code: &str, message| error("code", code.into(), message);
    let anthropic = |kind: &str, message| error("type", kind.into(), message);
    let gemini = |quota: &str| {
        json!([{ "error": { "code": 429, "status": "RESOURCE_EXHAUSTED", "message": "You exceeded your current quota.",
            "details": [{ "violations": [{ "quotaId": quota }] }, { "retryDelay": "0s" }] } }])
    };
    let mut broken_call = openai("tool_use_failed", "Failed to call a function.");
    broken_call["error"]["failed_generation"] = "The rate limit is 5 per day".into();
    let in_choice = json!({ "choices": [{ "finish_reason": "error", "message": {}, "error": { "code": 429, "message": "Busy." } }] });
    let cases = [
        (400, openai("context_length_exceeded", "Too long."), ContextFull),
        (500, anthropic("exceed_context_size_error", "Too long."), ContextFull),
        (400, anthropic("invalid_request_error", "prompt is too long: 9 > 8"), ContextFull),
        (400, json!({ "message": "This model's maximum context length is 8" }), ContextFull),
        (400, json!({ "error": "the prompt is longer than the context length" }), ContextFull),
        (400, json!({ "error": "This model's maximum prompt length is 8" }), ContextFull),
        (400, json!({ "error": "n_keep is greater than the context length" }), ContextFull),
        (400, json!({ "error": "Your request exceeded model token limit" }), ContextFull),
        (400, json!({ "error": "context window exceeds limit" }), ContextFull),
        (400, json!({ "error": "Prompt too long" }), ContextFull),
        (400, json!({ "error": "Prompt exceeds max length" }), ContextFull),
        (429, openai("rate_limit_exceeded", "Request too large for m."), ContextFull),
        (429, openai("rate_limit_exceeded", "Limit on tokens per min."), RateLimited),
        (429, anthropic("rate_limit_error", "Slow down."), RateLimited),
        (429, gemini("GenerateRequestsPerMinutePerProjectPerModel"), RateLimited),
        (429, json!({ "message": "Too many requests, please wait." }), RateLimited),
        (200, in_choice, RateLimited),
        (429, gemini("GenerateRequestsPerDayPerProjectPerModel"), OutOfQuota),
        (429, openai("insufficient_quota", "You exceeded your current quota."), OutOfQuota),
        (429, openai("rate_limit_exceeded", "Limit on tokens per day (TPD)."), OutOfQuota),
        (
            429,
            anthropic("rate_limit_error", "It would exceed your monthly spend limit."),
            OutOfQuota,
        ),
        (402, error("code", 402.into(), "Pay first."), OutOfQuota),
        (400, broken_call, MalformedCall),
        (529, anthropic("overloaded_error", "Overloaded"), Provider),
        (503, json!({ "error": "Down for the daily backup." }), Provider),
    ];
    for (status, body, kind) in cases {
        let mut chat = talk(&agent().build().unwrap(), Format::OpenAiChat);
        assert_eq!(block_on(chat.respond(&body)).unwrap_err().kind(), kind, "{body}");

        let model = Model::playing([Move::Raw(status, vec![("retry-after", "0".into())], body)]);
        let message = ask("llamacpp", &model.url, &["--max-retries", "1"]).failure();
        let is_retried = matches!(kind, RateLimited | Provider);
        assert_eq!(model.requests().len(), 1 + usize::from(is_retried), "{message}");
    }
}
