//! Names the cause when a model gives no answer.

use std::time::Duration;

use reasoning_toolkit::{
    Error, ErrorKind, Signal,
    internal::{Stop, fault_in},
    rig044::stopped_by,
};
use rig_agent::completion::PromptError;
use rig_core::{
    ProviderError,
    completion::{CompletionResponse, FinishReason},
    message::AssistantContent,
};
use serde_json::Value;

use super::{http::HttpFailure, meter::Meter};

const MAX_QUOTED_CHARS: usize = 400;

/// How OpenAI, llama.cpp, vLLM, Anthropic and Gemini say that a request is too long.
const FULL_CONTEXT_PHRASES: [&str; 5] = [
    "context_length_exceeded",
    "exceed_context_size_error",
    "maximum context length",
    "prompt is too long",
    "exceeds the maximum number of tokens",
];

#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    /// No reply came, even after retries. This says nothing about the model.
    #[error("{0}")]
    Provider(String),
    #[error(transparent)]
    Model(#[from] ModelFailure),
}

/// The provider did its part, and the model still gave no answer.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ModelFailure {
    #[error("a guard stopped the run: {0}")]
    Stuck(Signal),
    #[error("there was no answer after {0} turns; raise --max-turns")]
    OutOfTurns(usize),
    #[error("the reply was truncated {0}")]
    Truncated(&'static str),
    #[error("the conversation does not fit the model's context: {0}")]
    ContextFull(String),
    #[error("the model ended its turn without an answer")]
    Empty,
    #[error("the model refused: {0}")]
    Refused(String),
    #[error("{0}")]
    MalformedCall(String),
    #[error(
        "there was no answer after {0} seconds, most of which went on {1} replies; raise --timeout"
    )]
    OutOfTime(u64, usize),
}

impl Failure {
    pub(super) fn of_request(error: &ProviderError) -> Self {
        let Some(response) = error.provider_response() else {
            let of_http = HttpFailure::behind(error).map(HttpFailure::to_string);
            return Self::Provider(
                of_http.unwrap_or_else(|| format!("the request failed: {error}")),
            );
        };
        let body: Value = serde_json::from_str(&response.body).unwrap_or_default();
        if let Some(failure) = ModelFailure::of_malformed_call(&body) {
            return failure.into();
        }
        let said = quoted(body["error"]["message"].as_str().unwrap_or(&response.body));
        let status = response.status.map(u16::from);
        let what = match status {
            Some(401) => "the server refused the API key",
            Some(403) => "the server denied access",
            Some(429) => "the server's rate limit or quota was reached",
            _ if FULL_CONTEXT_PHRASES.iter().any(|phrase| response.body.contains(phrase)) => {
                return ModelFailure::ContextFull(said).into();
            }
            Some(500..) => "the server failed",
            _ => "the server refused the request",
        };
        let status = status.map(|status| format!(" (HTTP {status})")).unwrap_or_default();
        Self::Provider(format!("{what}{status}: {said}"))
    }

    /// A model that talks the time away has failed. One request that hangs says nothing about it.
    pub(super) fn of_timeout(timeout: Duration, meter: &Meter) -> Self {
        let seconds = timeout.as_secs();
        if meter.time > timeout / 2 {
            return ModelFailure::OutOfTime(seconds, meter.replies).into();
        }
        Self::Provider(format!("timed out after {seconds} seconds; raise --timeout"))
    }

    pub(super) fn of_prompt(error: PromptError) -> Self {
        match (stopped_by(&error), error) {
            (Some(signal), _) => ModelFailure::Stuck(signal).into(),
            (_, PromptError::MaxTurns { max_turns, .. }) => {
                ModelFailure::OutOfTurns(max_turns).into()
            }
            (_, PromptError::Cancelled { reason, .. })
                if reason == Error::from(Stop::CallAsText).to_string() =>
            {
                ModelFailure::MalformedCall(reason).into()
            }
            (_, other) => Self::Provider(other.to_string()),
        }
    }
}

impl ModelFailure {
    /// A refusal and a cut-off reply both come with HTTP 200.
    pub(super) fn in_reply(response: &CompletionResponse, max_tokens: Option<u64>) -> Option<Self> {
        if response.raw["stop_details"]["category"] == "reasoning_extraction" {
            return Some(Self::Refused(
                "it will not write out its reasoning (reasoning_extraction); switch the toolkit \
                 off with --no-think --no-analyze, and use the model's native thinking"
                    .into(),
            ));
        }
        if response.raw["stop_reason"] == "model_context_window_exceeded" {
            return Some(Self::ContextFull("the reply was truncated".into()));
        }
        if let Some(failure) = Self::of_malformed_call(&response.raw) {
            return Some(failure);
        }
        let refusal = refusal_text(&response.raw);
        let is_cut_off =
            fault_in(&response.raw).is_some_and(|fault| fault.kind() == ErrorKind::Truncated);
        match response.finish_reason() {
            reason if is_cut_off || reason == Some(FinishReason::Length) => {
                Some(Self::cut_off(response, max_tokens))
            }
            reason if reason == Some(FinishReason::ContentFilter) || refusal.is_some() => {
                let said =
                    refusal.or(response.error.as_deref()).unwrap_or("a content filter stopped it");
                Some(Self::Refused(quoted(said)))
            }
            _ => None,
        }
    }

    fn of_malformed_call(body: &Value) -> Option<Self> {
        let fault = fault_in(body).filter(|fault| fault.kind() == ErrorKind::MalformedCall)?;
        Some(Self::MalformedCall(fault.to_string()))
    }

    /// Most servers give one reason for a full context and for the limit on a reply.
    fn cut_off(response: &CompletionResponse, max_tokens: Option<u64>) -> Self {
        let names_the_limit =
            [&response.raw["stop_reason"], &response.raw["candidates"][0]["finishReason"]]
                .into_iter()
                .any(|reason| *reason == "max_tokens" || *reason == "MAX_TOKENS");
        // A model that thinks can stop a little short of the limit, and not all servers count its thinking.
        let has_thought = response.usage.reasoning_tokens.is_some_and(|tokens| tokens > 0)
            || response.choice.iter().any(|part| matches!(part, AssistantContent::Reasoning(_)));
        let written = response
            .usage
            .output_tokens
            .filter(|&written| written > 0 && !names_the_limit && !has_thought);
        match (written, max_tokens) {
            (Some(written), Some(limit)) if written < limit => Self::ContextFull(format!(
                "the reply was truncated after {written} of the {limit} tokens allowed"
            )),
            (_, Some(_)) => Self::Truncated("at the token limit; raise --max-tokens"),
            (_, None) => Self::Truncated("by a full context, or by the server's own token limit"),
        }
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
