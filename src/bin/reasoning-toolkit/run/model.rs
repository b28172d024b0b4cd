//! A model that waits out rate limits and server errors.

use std::time::{Duration, SystemTime};

use indicatif::ProgressBar;
use rig_core::{
    DynModel, ProviderResponseError,
    completion::{CompletionRequest, CompletionResponse},
    effect::{EffectKind, HandlerDescriptor, Outcome, family},
    error::{ErrorKind, ErrorReport},
    operation::Completion,
    serve::{Dispatch, Reply, Serve, adapters::ModelAdapter},
};
use serde_json::Value;

use super::failure;
use crate::terminal;

pub const LABEL: &str = "patient";
const FIRST_DELAY: Duration = Duration::from_millis(500);
const MAX_DELAY: Duration = Duration::from_secs(120);

pub struct PatientModel {
    pub model: DynModel<Completion>,
    pub max_retries: u8,
    pub spinner: ProgressBar,
}

impl PatientModel {
    async fn complete(&self, request: CompletionRequest) -> Result<CompletionResponse, String> {
        let mut retries = 0;
        loop {
            let report = match self.model.call(request.clone()).await {
                Ok(response) => return failure::in_reply(&response).map_or(Ok(response), Err),
                Err(error) => ErrorReport::from(error),
            };
            let cause = failure::of_request(&report);
            let Some(response) =
                report.provider_response.as_ref().filter(|response| is_transient(response))
            else {
                return Err(cause);
            };
            let delay = asked_delay(response).unwrap_or(FIRST_DELAY * (1 << retries.min(6)));
            if retries == self.max_retries {
                return Err(format!("{cause} (after {retries} retries)"));
            } else if delay > MAX_DELAY {
                return Err(format!("{cause} (it asks to wait {} seconds)", delay.as_secs()));
            }
            self.spinner.suspend(|| {
                terminal::report("warning", format_args!("{cause}; trying again in {delay:.1?}"))
            });
            tokio::time::sleep(delay).await;
            retries += 1;
        }
    }
}

impl Serve for PatientModel {
    type Family = family::Completion;

    fn descriptor(&self) -> HandlerDescriptor {
        ModelAdapter::new(LABEL, self.model.clone()).descriptor()
    }

    async fn serve(&self, effect: EffectKind, _: Dispatch) -> Reply {
        let outcome = match effect {
            EffectKind::Completion { request, .. } => self.complete(request).await,
            other => Err(format!("a model cannot serve `{}`", other.name())),
        };
        Reply::Outcome(
            outcome
                .map(Outcome::Completion)
                .map_err(|cause| ErrorReport::new(ErrorKind::Provider, cause)),
        )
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
