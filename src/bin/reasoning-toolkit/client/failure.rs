//! Whose fault it is when a model gives no answer, and which flag may help.

use std::{error::Error as _, time::Duration};

use reasoning_toolkit::{Error, ErrorKind, FailureKind, Signal};

use super::http::Response;

const MAX_QUOTED_CHARS: usize = 400;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// No reply to the whole request came, even after retries. This says nothing about the model.
    #[error("{0}")]
    Provider(String),
    /// The provider did its part, and the model still gave no answer.
    #[error("{1}")]
    Model(FailureKind, String),
}

impl Failure {
    /// The model had `written` so many tokens of its `limit` when `respond` gave this `error`.
    pub(super) fn of_response(
        error: &Error,
        response: &Response,
        written: Option<u64>,
        limit: Option<u64>,
    ) -> Self {
        let details = &response.body["stop_details"];
        let kind = match error.kind() {
            ErrorKind::Truncated | ErrorKind::ContextFull => FailureKind::CutOff,
            ErrorKind::MalformedCall => FailureKind::CallAsText,
            _ => FailureKind::Stuck,
        };
        let reason = match error.kind() {
            ErrorKind::Stuck if error.source().is_some_and(|cause| cause.is::<Signal>()) => {
                format!("a guard stopped the run: {error}")
            }
            ErrorKind::Stuck => format!("{error}; raise --max-turns"),
            ErrorKind::Truncated => format!("{error}; {}", why_cut_off(written, limit)),
            ErrorKind::Refused if details["category"] == "reasoning_extraction" => format!(
                "{error}; it will not write out its reasoning, so switch the toolkit off with \
                 --no-think --no-analyze, and use the model's native thinking"
            ),
            ErrorKind::Refused if let Some(why) = details["explanation"].as_str() => {
                format!("{error}: {why:.MAX_QUOTED_CHARS$}")
            }
            ErrorKind::Refused | ErrorKind::Empty | ErrorKind::MalformedCall => error.to_string(),
            // Under these statuses the limit is the account's, and not the model's.
            ErrorKind::ContextFull if !matches!(response.real_status(), 413 | 429) => {
                error.to_string()
            }
            _ => {
                return Self::Provider(match response.status.as_u16() {
                    200..300 => error.to_string(),
                    401 => format!("{error} (HTTP 401); check the API key"),
                    status => format!("{error} (HTTP {status})"),
                });
            }
        };
        Self::Model(kind, reason)
    }

    /// A model that talks the time away has failed. One request that hangs says nothing about it.
    pub(super) fn of_timeout(timeout: Duration, replies: &[Duration]) -> Self {
        let seconds = timeout.as_secs();
        if replies.iter().sum::<Duration>() <= timeout / 2 {
            return Self::Provider(format!("timed out after {seconds} seconds; raise --timeout"));
        }
        Self::Model(
            FailureKind::Stuck,
            format!(
                "there was no answer after {seconds} seconds, most of which went on {} replies; raise \
             --timeout",
                replies.len()
            ),
        )
    }
}

/// Most servers give one reason for a full context and for the limit on a reply.
fn why_cut_off(written: Option<u64>, limit: Option<u64>) -> String {
    match (written, limit) {
        // A model that thinks can stop a little short of the limit, and 0 is no true count.
        (Some(written @ 1..), Some(limit)) if written < limit - limit / 10 => format!(
            "it took {written} of the {limit} tokens allowed, so the model's context may be full"
        ),
        (_, Some(_)) => "raise --max-tokens".into(),
        (_, None) => "the model's context is full, or the server has a limit of its own".into(),
    }
}
