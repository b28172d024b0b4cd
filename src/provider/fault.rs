//! Tells a response that can be acted on from one that cannot, and whose fault that is.

use serde_json::Value;

use super::{
    fields::{list, plain},
    format::Format,
    wire::Ending,
};
use crate::{
    error::{Error, ErrorKind, Result},
    input::shorten,
};

const MAX_QUOTED_CHARS: usize = 400;
const MALFORMED: &str = "the server could not parse the model's call";
/// How Ollama's parsers and llama.cpp's give up on what a model wrote.
const PARSER_PHRASES: [&str; 7] = [
    "error parsing tool call",
    "xml syntax error",
    "expected element type <",
    "tool call parsing failed",
    "failed to parse tool call",
    "failed to parse input at pos",
    "output that does not match the expected",
];
/// OpenAI and Groq, llama.cpp, vLLM, Anthropic, Gemini, Bedrock, Ollama, xAI, LM Studio and others.
const CONTEXT_PHRASES: [&str; 14] = [
    "context length exceeded",
    "exceed context size",
    "maximum context length",
    "prompt is too long",
    "exceed context limit",
    "exceeds the maximum number of tokens",
    "input is too long",
    "longer than the context length",
    "maximum prompt length",
    "greater than the context length",
    "model token limit",
    "context window exceeds",
    "prompt too long",
    "exceeds max length",
];
/// Groq and OpenAI call it a rate limit when one request exceeds a minute's tokens. No wait helps.
const TOO_LARGE: &str = "request too large";
/// Not "exceeded your current quota", which Gemini also says of its limit for one minute.
const SPEND_PHRASES: [&str; 7] = [
    "insufficient quota",
    "insufficient credits",
    "insufficient balance",
    "credit balance",
    "spend limit",
    "spending cap",
    "api usage limit",
];
const RATE_PHRASES: [&str; 4] =
    ["rate limit", "too many requests", "resource exhausted", "throttl"];
const DAY_PHRASES: [&str; 3] = ["per day", "perday", "daily"];

/// The model's messages and whether it is done, unless the response cannot be acted on.
pub(super) fn open(format: Format, response: &Value) -> Result<(Vec<Value>, bool)> {
    let opened = format.wire()?.read_response(response);
    let (kind, what, said) = match (error_in(response, opened.is_some()), opened) {
        (Some(said), _) => return Err(reported(response, &said)),
        (None, None) => return Err(in_another_form(format, response)),
        (None, Some((messages, ending))) => match ending {
            Ending::Done => return Ok((messages, true)),
            Ending::Paused => return Ok((messages, false)),
            Ending::Truncated(said) => {
                (ErrorKind::Truncated, "the response was cut off at a limit", said)
            }
            Ending::Refused(said) => (ErrorKind::Refused, "the model or a filter refused", said),
            Ending::Malformed(said) => (ErrorKind::MalformedCall, MALFORMED, said),
            Ending::Failed(said) => (ErrorKind::Provider, "the response was not finished", said),
        },
    };
    Err(Error::new(kind, format!("{what}: {}", quoted(&said))))
}

/// The error for a `body` in which the provider `said` that something went wrong.
pub(super) fn reported(body: &Value, said: &str) -> Error {
    let (kind, what) =
        cause_of(body, said).unwrap_or((ErrorKind::Provider, "the provider sent an error"));
    Error::new(kind, format!("{what}: {}", quoted(said)))
}

/// Whether an error blames the request, so that the same one can never pass.
pub(crate) fn blames_request(body: &Value) -> bool {
    const PHRASES: [&str; 7] = [
        "schema",
        "response format",
        "grammar",
        "invalid request",
        "bad request",
        "unsupported",
        "not support",
    ];
    error_in(body, false).is_some_and(|said| {
        let error = Some(error_of(body)).filter(|error| error.is_object()).unwrap_or(body);
        let words = words_of(error, &said);
        error["code"] == 400 || PHRASES.iter().any(|phrase| words.contains(phrase))
    })
}

/// Proxies pass on errors in any provider's shape, so all are read under every format.
fn error_in(response: &Value, is_in_form: bool) -> Option<String> {
    let body = response.get(0).unwrap_or(response);
    let error = error_of(body);
    let said = match error["message"].as_str() {
        Some(message) => message.to_owned(),
        None if is_in_form => return None,
        None => {
            let places = [error, &body["message"], &body["Message"], &body["detail"]];
            places.into_iter().find_map(Value::as_str).map_or_else(|| plain(error), str::to_owned)
        }
    };
    Some(said).filter(|said| !said.is_empty())
}

/// OpenRouter puts one that comes during generation into the choice.
fn error_of(body: &Value) -> &Value {
    body.get("error").filter(|error| !error.is_null()).unwrap_or(&body["choices"][0]["error"])
}

fn cause_of(body: &Value, said: &str) -> Option<(ErrorKind, &'static str)> {
    let body = body.get(0).unwrap_or(body);
    let error = Some(error_of(body)).filter(|error| error.is_object()).unwrap_or(body);
    let words = words_of(error, said);
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
    let is_limited = error["code"] == 429 || says(&RATE_PHRASES);
    let is_unparsed =
        ["tool_use_failed", "json_validate_failed"].iter().any(|code| error["code"] == *code);
    Some(if is_unparsed || says(&PARSER_PHRASES) {
        (ErrorKind::MalformedCall, MALFORMED)
    } else if says(&CONTEXT_PHRASES) {
        (ErrorKind::ContextFull, "the conversation does not fit the model's context")
    } else if says(&[TOO_LARGE]) {
        (ErrorKind::ContextFull, "the provider takes no request of this size, so shorten it")
    } else if error["code"] == 402 || says(&SPEND_PHRASES) || (is_limited && says(&DAY_PHRASES)) {
        (ErrorKind::OutOfQuota, "a spend limit or a daily quota was reached")
    } else if is_limited {
        (ErrorKind::RateLimited, "the provider's rate limit was reached")
    } else {
        return None;
    })
}

/// An error's message and codes, spelt alike. Its other fields can quote the user or the model.
fn words_of(error: &Value, said: &str) -> String {
    // Gemini tells a day's quota from a minute's only by its id.
    let quotas = list(&error["details"]).iter().flat_map(|detail| list(&detail["violations"]));
    let codes = ["code", "type", "status"].map(|key| &error[key]);
    let codes = codes.into_iter().chain(quotas.map(|quota| &quota["quotaId"]));
    let words: Vec<_> = codes.filter_map(Value::as_str).chain([said]).collect();
    words.join("\n").to_lowercase().replace(['_', '-'], " ")
}

fn in_another_form(format: Format, response: &Value) -> Error {
    let message = match Format::of_response(response) {
        Some(other) => format!("the response is in the format {other}, and not {format}"),
        None => {
            let keys: Vec<_> =
                response.as_object().into_iter().flatten().map(|(key, _)| key.as_str()).collect();
            let keys = quoted(&keys.join(", "));
            format!("this is no whole response in the format {format}; its keys are {keys}")
        }
    };
    Error::new(ErrorKind::Format, message)
}

/// A provider's words, short and with any control characters spelt out.
pub(super) fn quoted(text: &str) -> String {
    format!("{:?}", shorten(text.trim(), MAX_QUOTED_CHARS))
}
