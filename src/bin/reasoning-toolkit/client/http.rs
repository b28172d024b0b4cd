//! One POST, whose reply is read up to a limit.

use std::time::Duration;

use reqwest::{Client, ClientBuilder, StatusCode, Url, header::HeaderMap, redirect::Policy};
use serde_json::{Value, json};

const MAX_REPLY_BYTES: usize = 32 << 20;

#[derive(Debug, thiserror::Error)]
pub enum HttpFailure {
    #[error("cannot reach the server: {0}")]
    Unreachable(String),
    #[error("the connection was lost: {0}")]
    Lost(String),
    #[error("the request timed out; raise --request-timeout")]
    TimedOut,
    #[error("the server's reply is over {} MiB", MAX_REPLY_BYTES >> 20)]
    TooLarge,
    #[error("the server's reply is not JSON: {0}")]
    NotJson(serde_json::Error),
}

pub struct Http {
    client: Client,
    url: Url,
}

pub struct Response {
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// Under a status of failure, this is always `{"error": …}`.
    pub body: Value,
}

impl Http {
    pub fn new(url: Url, headers: HeaderMap, timeout: Option<Duration>) -> anyhow::Result<Self> {
        // A redirect would take most providers' keys along to another server.
        let origin = url.origin();
        let redirects = Policy::custom(move |next| match next.url().origin() == origin {
            true => Policy::default().redirect(next),
            false => next.stop(),
        });
        let client = Client::builder().default_headers(headers).redirect(redirects);
        Ok(Self { client: timeout.into_iter().fold(client, ClientBuilder::timeout).build()?, url })
    }

    pub async fn post(&self, request: &Value) -> Result<Response, HttpFailure> {
        let mut response = self.client.post(self.url.clone()).json(request).send().await?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            if bytes.len() + chunk.len() > MAX_REPLY_BYTES {
                return Err(HttpFailure::TooLarge);
            }
            bytes.extend_from_slice(&chunk);
        }
        let (status, text) = (response.status(), String::from_utf8_lossy(&bytes));
        let body = match status.is_success() {
            true => serde_json::from_str(&text).map_err(HttpFailure::NotJson)?,
            false => json!({ "error": error_in(&text, status) }),
        };
        Ok(Response { status, headers: response.headers().clone(), body })
    }
}

/// A proxy's page is an error too, and so is whatever else comes under such a status.
fn error_in(text: &str, status: StatusCode) -> Value {
    let body: Value = serde_json::from_str(text).unwrap_or_default();
    let body = body.get(0).unwrap_or(&body);
    let error = body.get("error").unwrap_or(body);
    match error["message"].as_str() {
        Some(message) if !message.is_empty() => error.clone(),
        _ if text.trim().is_empty() => status.to_string().into(),
        _ => error.as_str().filter(|said| !said.is_empty()).unwrap_or(text).into(),
    }
}

// Names the server alone, since the rest of a base URL can hold a secret.
impl From<reqwest::Error> for HttpFailure {
    fn from(error: reqwest::Error) -> Self {
        if error.is_timeout() && !error.is_connect() {
            return Self::TimedOut;
        }
        let server = error.url().map(|url| format!(" ({})", url.origin().ascii_serialization()));
        let failure = if error.is_connect() { Self::Unreachable } else { Self::Lost };
        let error = anyhow::Error::new(error.without_url());
        failure(format!("{}{}", error.root_cause(), server.unwrap_or_default()))
    }
}
