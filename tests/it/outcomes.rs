use reasoning_toolkit::*;
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn outcomes_and_tokens_come_back_from_the_log_as_they_went_in() {
    let run = start(agent());
    run.record_usage(12, 3);
    run.record_outcome(
        Outcome::scored("a", "t", 0.25)
            .unwrap()
            .with_trial(0)
            .with_reason("r")
            .with_fingerprint("f"),
    );
    run.record_outcome(Outcome::unscored("a", "t"));
    let lines = json!(run.events());
    assert_eq!(serde_json::from_value::<Vec<Event>>(lines.clone()).unwrap(), run.events());
    assert_has(
        &lines,
        &[
            r#""kind":"usage","input_tokens":12,"output_tokens":3}"#,
            r#""kind":"outcome","setup":"a","task":"t","trial":0,"score":0.25,"reason":"r","fingerprint":"f"}"#,
            r#""kind":"outcome","setup":"a","task":"t"}"#,
        ],
    );
}

#[test]
fn a_score_outside_0_to_1_is_refused() {
    for score in [-0.1, 87.0, f64::NAN] {
        assert_has(Outcome::scored("a", "t", score).unwrap_err(), &["from 0 to 1"]);
    }
    let line = json!({ "v": 1, "run_id": "r", "id": 1, "kind": "outcome", "setup": "a", "task": "t", "score": 87 });
    assert_has(serde_json::from_value::<Event>(line).unwrap_err(), &["from 0 to 1"]);
}

#[test]
fn a_reason_is_text_that_a_sink_can_be_denied() {
    let (redacted, bare) = (Collector::default(), Collector::default());
    let run = start(
        agent()
            .sink(redacted.sink().redact(|text| text.replace("Ada", "*")))
            .sink(bare.sink().detail(Detail::NoText)),
    );
    run.record_outcome(Outcome::new("a", "t", false).with_reason("Ada got no refund"));
    assert_eq!(redacted.events()[0].outcome().unwrap().reason(), Some("* got no refund"));
    assert_eq!(bare.events()[0].outcome(), Some(&Outcome::new("a", "t", false)));
}

fn tokens_of(format: Format, response: Value) -> Vec<(u64, u64)> {
    let run = start(agent());
    let _ = respond(&run, format, &response);
    tokens(&run.events())
}

#[test]
fn respond_records_all_tokens_that_were_read_and_written() {
    let text = json!([{ "type": "text", "text": "Hi" }]);
    let cases = [
        (
            Format::OpenAiChat,
            json!({
                "choices": [{ "message": { "content": "Hi" } }],
                "usage": { "prompt_tokens": 111, "completion_tokens": 22, "prompt_tokens_details": { "cached_tokens": 100 } },
            }),
        ),
        (
            Format::OpenAiResponses,
            json!({
                "output": [{ "type": "message", "content": text }],
                "usage": { "input_tokens": 111, "output_tokens": 22, "output_tokens_details": { "reasoning_tokens": 20 } },
            }),
        ),
        (
            Format::Anthropic,
            json!({
                "content": text,
                "usage": { "input_tokens": 1, "cache_read_input_tokens": 100, "cache_creation_input_tokens": 10, "output_tokens": 22 },
            }),
        ),
        (
            Format::Gemini,
            json!({
                "candidates": [{ "content": { "parts": [{ "text": "Hi" }] } }],
                "usageMetadata": { "promptTokenCount": 111, "candidatesTokenCount": 2, "thoughtsTokenCount": 20 },
            }),
        ),
        (
            Format::Bedrock,
            json!({
                "output": { "message": { "content": [{ "text": "Hi" }] } },
                "usage": { "inputTokens": 1, "cacheReadInputTokens": 100, "cacheWriteInputTokens": 10, "outputTokens": 22 },
            }),
        ),
        (
            Format::Anthropic,
            json!({
                "content": text, "stop_reason": "max_tokens", "usage": { "input_tokens": 111, "output_tokens": 22 },
            }),
        ),
    ];
    for (format, response) in cases {
        assert_eq!(tokens_of(format, response), [(111, 22)], "{format}");
    }
    assert_eq!(tokens_of(Format::Anthropic, json!({ "content": text })), []);
}
