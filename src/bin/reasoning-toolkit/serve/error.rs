//! Errors in OpenAI's shape.

use std::fmt;

use axum::{
    Json,
    http::{HeaderMap, HeaderValue, StatusCode},
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};

const MAX_MESSAGE_CHARS: usize = 1000;

pub type Result<T> = std::result::Result<T, ApiError>;

#[derive(Debug)]
pub struct ApiError {
    status: StatusCode,
    headers: Box<HeaderMap>,
    /// `message`, `type`, `param` and `code`.
    pub details: Box<Value>,
    pub upstream_code: Option<Box<str>>,
}

impl ApiError {
    pub fn new(status: StatusCode, code: &str, message: impl ToString) -> Self {
        let kind = if status.is_server_error() { "server_error" } else { "invalid_request_error" };
        let message: String = message.to_string().chars().take(MAX_MESSAGE_CHARS).collect();
        let details = json!({ "message": message, "type": kind, "param": null, "code": code });
        Self { status, headers: Box::default(), details: Box::new(details), upstream_code: None }
    }

    pub fn invalid(param: &str, message: impl ToString) -> Self {
        let mut error = Self::new(StatusCode::BAD_REQUEST, "invalid_value", message);
        error.details["param"] = param.into();
        error
    }

    pub fn bad_upstream(message: impl ToString) -> Self {
        Self::new(StatusCode::BAD_GATEWAY, "upstream_error", message)
    }

    pub fn no_answer(cause: &str) -> Self {
        let mut error = Self::new(
            StatusCode::BAD_GATEWAY,
            "reasoning_loop",
            format!("There was no answer: {cause}."),
        );
        // An SDK would otherwise pay for the same loop twice more.
        error.headers.insert("x-should-retry", HeaderValue::from_static("false"));
        error
    }

    /// The upstream's own error, in this shape whatever shape it came in.
    pub fn from_upstream(status: StatusCode, headers: HeaderMap, body: &[u8]) -> Self {
        let text = String::from_utf8_lossy(body);
        let mut error = Self::new(
            status,
            "upstream_error",
            format!("The upstream answered {status}. {text}").trim(),
        );
        *error.headers = headers;
        if let Ok(body) = serde_json::from_slice::<Value>(body) {
            error.adopt(&body["error"]);
        }
        error
    }

    /// An error that came under a status of success: a whole body, or an event of a stream.
    pub fn reported_in(body: &Value) -> Self {
        let mut details = body.get("error").filter(|error| !error.is_null()).cloned().unwrap_or_else(
            || json!({ "message": body["message"], "code": body["code"], "param": body["param"] }),
        );
        if details.is_string() {
            details = json!({ "message": details });
        }
        if !details["message"].is_string() {
            let message = format!("The upstream failed: {details}");
            details = json!({ "message": message, "code": details["code"] });
        }
        let mut error = Self::bad_upstream(details["message"].as_str().unwrap_or_default());
        error.adopt(&details);
        if error.details["code"].is_null() {
            error.details["code"] = "upstream_error".into();
        }
        error
    }

    fn adopt(&mut self, details: &Value) {
        let fields = details.as_object().filter(|_| details["message"].is_string());
        for (key, value) in fields.into_iter().flatten() {
            self.details[key] = value.clone();
        }
        self.upstream_code = details["code"].as_str().map(Box::from);
    }

    /// Adds the upstream's `headers`, unless the error has its own word on them.
    pub fn with_headers(mut self, mut headers: HeaderMap) -> Self {
        headers.extend(*self.headers);
        self.headers = Box::new(headers);
        self
    }
}

impl fmt::Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.details["message"].fmt(f)
    }
}

impl std::error::Error for ApiError {}

impl From<reqwest::Error> for ApiError {
    fn from(error: reqwest::Error) -> Self {
        if error.is_timeout() {
            return ApiError::new(
                StatusCode::GATEWAY_TIMEOUT,
                "upstream_timeout",
                "The upstream timed out.",
            );
        }
        let what = if error.is_connect() { "cannot be reached" } else { "broke off" };
        // The root cause says what happened, and unlike the whole error does not give the address away.
        let error = anyhow::Error::from(error.without_url());
        ApiError::bad_upstream(format!("The upstream {what}: {}.", error.root_cause()))
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        (self.status, *self.headers, Json(json!({ "error": self.details }))).into_response()
    }
}
