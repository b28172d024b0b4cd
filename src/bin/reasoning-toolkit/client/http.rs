//! An HTTP client for rig that reads no reply past a limit.

use std::{future::ready, time::Duration};

use axum::body::Bytes;
use futures_util::stream;
use reqwest::{ClientBuilder, StatusCode};
use rig_core::{
    ProviderError,
    http_client::{
        BoxedStream, Error, HeaderMap, HttpClientExt, LazyBody, MultipartForm, Request, Response,
        Result, StreamingResponse,
    },
};
use serde_json::Value;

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
}

impl HttpFailure {
    pub fn behind(error: &ProviderError) -> Option<&Self> {
        let ProviderError::Http(error) = error else { return None };
        let Error::Instance(error) = error.as_ref() else { return None };
        error.downcast_ref()
    }
}

#[derive(Clone)]
pub struct LimitedClient(reqwest::Client);

impl LimitedClient {
    pub fn new(headers: HeaderMap, timeout: Option<Duration>) -> reqwest::Result<Self> {
        let client = reqwest::Client::builder().default_headers(headers);
        timeout.into_iter().fold(client, ClientBuilder::timeout).build().map(Self)
    }

    async fn fetch(self, request: Request<Bytes>) -> Result<Response<Bytes>> {
        let request = request.try_into().map_err(without_secrets)?;
        let mut response = self.0.execute(request).await.map_err(without_secrets)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(without_secrets)? {
            if body.len() + chunk.len() > MAX_REPLY_BYTES {
                return Err(Error::instance(HttpFailure::TooLarge));
            }
            body.extend_from_slice(&chunk);
        }
        let (status, headers) = (real_status(response.status(), &body), response.headers().clone());
        if !status.is_success() {
            let body = String::from_utf8_lossy(&body).into_owned();
            return Err(Error::non_success_with_details(status, headers, body));
        }
        let mut whole = Response::new(body.into());
        (*whole.status_mut(), *whole.headers_mut()) = (status, headers);
        Ok(whole)
    }
}

/// OpenRouter sends an error that comes during generation under 200, with its status in the body.
fn real_status(status: StatusCode, body: &[u8]) -> StatusCode {
    let body: Value = serde_json::from_slice(body).unwrap_or_default();
    let error = [&body["error"], &body["choices"][0]["error"]]
        .into_iter()
        .find(|error| error["message"].is_string());
    let Some(error) = error.filter(|_| status.is_success()) else { return status };
    let code =
        error["code"].as_u64().and_then(|code| StatusCode::from_u16(code.try_into().ok()?).ok());
    code.filter(|code| code.as_u16() >= 400).unwrap_or(StatusCode::BAD_GATEWAY)
}

/// Names the server alone, since Gemini's key is part of the URL.
fn without_secrets(error: reqwest::Error) -> Error {
    if error.is_timeout() && !error.is_connect() {
        return Error::instance(HttpFailure::TimedOut);
    }
    let server = error.url().map(|url| format!(" ({})", url.origin().ascii_serialization()));
    let failure = if error.is_connect() { HttpFailure::Unreachable } else { HttpFailure::Lost };
    let error = anyhow::Error::new(error.without_url());
    Error::instance(failure(format!("{}{}", error.root_cause(), server.unwrap_or_default())))
}

impl HttpClientExt for LimitedClient {
    fn send<T, U>(
        &self,
        request: Request<T>,
    ) -> impl Future<Output = Result<Response<LazyBody<U>>>> + Send + 'static
    where
        T: Into<Bytes> + Send,
        U: From<Bytes> + Send + 'static,
    {
        let response = self.clone().fetch(request.map(Into::into));
        async { Ok(response.await?.map(|body| Box::pin(ready(Ok(body.into()))) as LazyBody<U>)) }
    }

    /// Some providers only stream. Nobody watches the pieces, so they come as one.
    async fn send_streaming<T: Into<Bytes> + Send>(
        &self,
        request: Request<T>,
    ) -> Result<StreamingResponse> {
        let response = self.clone().fetch(request.map(Into::into)).await?;
        Ok(response.map(|body| Box::pin(stream::iter([Ok(body)])) as BoxedStream))
    }

    fn send_multipart<U: From<Bytes> + Send + 'static>(
        &self,
        _: Request<MultipartForm>,
    ) -> impl Future<Output = Result<Response<LazyBody<U>>>> + Send + 'static {
        ready(Err(Error::Instance("this client uploads no files".into())))
    }
}
