//! What providers do that their SDKs and docs tell of.

use reasoning_toolkit::Format;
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
        let run = start(agent());
        futures::executor::block_on(run.respond(format, &body)).unwrap();
        assert_eq!(tokens(&run.events()), [(100, 50)]);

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
