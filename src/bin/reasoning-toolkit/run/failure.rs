//! Names the cause when a model gives no usable reply.

use rig_core::{
    completion::{CompletionResponse, FinishReason},
    error::{ErrorKind, ErrorReport},
};
use serde_json::Value;

const MAX_QUOTED_CHARS: usize = 400;

pub fn of_request(report: &ErrorReport) -> String {
    let Some(response) = &report.provider_response else {
        let cause = report.source_chain.last().filter(|cause| !report.message.contains(*cause));
        let cause = cause.map(|cause| format!(": {cause}")).unwrap_or_default();
        let what = if report.kind == ErrorKind::Http {
            "cannot reach the server"
        } else {
            "the request failed"
        };
        return format!("{what}: {}{cause}", report.message);
    };
    let what = match response.status.map(u16::from) {
        Some(401 | 403) => "the server refused the API key",
        Some(429) => "the server's rate limit or quota was reached",
        Some(500..) => "the server failed",
        _ => "the server refused the request",
    };
    let body: Value = serde_json::from_str(&response.body).unwrap_or_default();
    let said = body["error"]["message"].as_str().unwrap_or(&response.body);
    let status =
        response.status.map(|status| format!(" (HTTP {})", status.as_u16())).unwrap_or_default();
    format!("{what}{status}: {}", quoted(said))
}

/// A refusal and a cut-off reply both come with HTTP 200.
pub fn in_reply(response: &CompletionResponse) -> Option<String> {
    if response.raw["stop_details"]["category"] == "reasoning_extraction" {
        return Some(
            "the model refuses to write out its reasoning (reasoning_extraction); switch the toolkit \
             off with --no-think --no-analyze, and use the model's native thinking"
                .into(),
        );
    }
    let refusal = refusal_text(&response.raw);
    match response.finish_reason() {
        Some(FinishReason::Length) => {
            Some("the reply was truncated at the token limit; raise --max-tokens".into())
        }
        reason if reason == Some(FinishReason::ContentFilter) || refusal.is_some() => {
            let said =
                refusal.or(response.error.as_deref()).unwrap_or("a content filter stopped it");
            Some(format!("the model refused: {}", quoted(said)))
        }
        _ => None,
    }
}

/// OpenAI's refusal, in Chat Completions or Responses form.
fn refusal_text(raw: &Value) -> Option<&str> {
    let parts = raw["output"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|item| item["content"].as_array())
        .flatten();
    parts
        .chain([&raw["choices"][0]["message"]])
        .find_map(|part| part["refusal"].as_str().filter(|text| !text.is_empty()))
}

fn quoted(text: &str) -> String {
    text.trim().chars().take(MAX_QUOTED_CHARS).collect()
}
