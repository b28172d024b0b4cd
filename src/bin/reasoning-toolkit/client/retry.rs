//! Waits out rate limits, server errors and lost connections.

use std::time::{Duration, Instant, SystemTime};

use rig_core::{
    ProviderError, ProviderResponseError,
    completion::{CompletionRequest, CompletionResponse},
};
use serde_json::Value;

use super::{failure::Failure, http::HttpFailure, model::Model};

const FIRST_DELAY: Duration = Duration::from_millis(500);
const MAX_DELAY: Duration = Duration::from_secs(120);

/// The reply, and how long its own request took.
pub async fn complete(
    model: &Model,
    request: CompletionRequest,
    warn: impl Fn(&str),
) -> Result<(CompletionResponse, Duration), Failure> {
    let mut retries = 0;
    loop {
        let started = Instant::now();
        let error = match model.client.call(request.clone()).await {
            Ok(response) => return Ok((response, started.elapsed())),
            Err(error) => error,
        };
        let cause = match Failure::of_request(&error) {
            Failure::Provider(cause) if may_pass(&error) => cause,
            lasting => return Err(lasting),
        };
        let delay = error.provider_response().and_then(asked_delay);
        let delay = delay.unwrap_or(FIRST_DELAY * (1 << retries.min(6)));
        if retries == model.max_retries {
            return Err(Failure::Provider(format!("{cause} (after {retries} retries)")));
        } else if delay > MAX_DELAY {
            let seconds = delay.as_secs();
            return Err(Failure::Provider(format!("{cause} (it asks to wait {seconds} seconds)")));
        }
        warn(&format!("{cause}; trying again in {delay:.1?}"));
        tokio::time::sleep(delay).await;
        retries += 1;
    }
}

fn may_pass(error: &ProviderError) -> bool {
    match (error.provider_response(), HttpFailure::behind(error)) {
        (Some(response), _) => is_transient(response),
        (None, Some(HttpFailure::TooLarge)) => false,
        (None, _) => error.is_retryable(),
    }
}

fn header<'a>(response: &'a ProviderResponseError, name: &str) -> Option<&'a str> {
    response.headers.as_ref()?.get(name)?.to_str().ok()
}

fn is_transient(response: &ProviderResponseError) -> bool {
    let by_status = || {
        matches!(response.status.map(u16::from), Some(408 | 409 | 429 | 500..))
            && !response.body.contains("insufficient_quota")
    };
    header(response, "x-should-retry")
        .and_then(|verdict| verdict.parse().ok())
        .unwrap_or_else(by_status)
}

fn asked_delay(response: &ProviderResponseError) -> Option<Duration> {
    let seconds = |text: &str| Duration::try_from_secs_f64(text.trim().parse().ok()?).ok();
    let until = |text| {
        Some(
            httpdate::parse_http_date(text)
                .ok()?
                .duration_since(SystemTime::now())
                .unwrap_or_default(),
        )
    };
    // Gemini puts it in the body.
    let in_body = || {
        let body: Value = serde_json::from_str(&response.body).ok()?;
        let mut details = body["error"]["details"].as_array()?.iter();
        seconds(details.find_map(|detail| detail["retryDelay"].as_str())?.strip_suffix('s')?)
    };
    let in_millis = header(response, "retry-after-ms").and_then(seconds).map(|delay| delay / 1000);
    in_millis
        .or_else(|| {
            header(response, "retry-after").and_then(|text| seconds(text).or_else(|| until(text)))
        })
        .or_else(in_body)
}
