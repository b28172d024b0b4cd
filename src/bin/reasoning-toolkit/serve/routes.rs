//! The gateway's one route.

use std::{convert::Infallible, sync::Arc};

use axum::{
    Json, Router,
    body::{Body, Bytes},
    extract::{ConnectInfo, DefaultBodyLimit, RawQuery, State, rejection::BytesRejection},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response, Sse, sse::KeepAlive},
    routing::post,
};
use futures_util::stream;
use serde_json::Value;
use tokio::sync::mpsc;

use super::{
    Gateway,
    connection::Receipt,
    conversation::Conversation,
    error::{ApiError, Result},
    fields::list,
    history, hosted,
    output::RESPONSE_ID_PREFIX,
    request::stateless,
    upstream::{Upstream, only, reply_headers},
};

const BUFFERED_EVENTS: usize = 64;

pub fn router(gateway: Gateway) -> Router {
    let elsewhere = |status| async move {
        ApiError::new(status, "unknown_url", "The gateway serves POST /v1/responses alone.")
    };
    Router::new()
        .route("/v1/responses", post(create_response))
        .method_not_allowed_fallback(move || elsewhere(StatusCode::METHOD_NOT_ALLOWED))
        .fallback(move || elsewhere(StatusCode::NOT_FOUND))
        .layer(DefaultBodyLimit::max(gateway.max_body_bytes))
        .with_state(Arc::new(gateway))
}

async fn create_response(
    State(gateway): State<Arc<Gateway>>,
    ConnectInfo(receipt): ConnectInfo<Receipt>,
    RawQuery(query): RawQuery,
    headers: HeaderMap,
    bytes: std::result::Result<Bytes, BytesRejection>,
) -> Result<Response> {
    let bytes = bytes.map_err(|rejection| match rejection.status() {
        status @ StatusCode::PAYLOAD_TOO_LARGE => ApiError::new(
            status,
            "request_too_large",
            format!("The request is over {} bytes.", gateway.max_body_bytes),
        ),
        status => ApiError::new(status, "invalid_body", rejection.body_text()),
    })?;
    receipt.confirm();
    let mut body = serde_json::from_slice(&bytes).map(Value::Object).map_err(|error| {
        ApiError::new(
            StatusCode::BAD_REQUEST,
            "invalid_json",
            format!("The body is not a JSON object: {error}."),
        )
    })?;

    let asked_for = body["model"].as_str().unwrap_or_default().to_owned();
    let (upstream, model) = gateway.upstreams.choose(&asked_for)?;
    let upstream = upstream.for_client(&headers, query.as_deref());
    let is_renamed = model != asked_for;
    if is_renamed {
        body["model"] = model.into();
    }
    let tools = list(&body["tools"]);
    if !tools.iter().any(hosted::is_hosted) && !hosted::has_guarded(tools, &gateway.operators) {
        return pass_through(&upstream, body, (!is_renamed).then_some(bytes)).await;
    }

    let wants_stream = body["stream"] == true;
    let mut conversation = Conversation::new(&gateway, upstream, body)?;
    // Asked before a stream starts, so that a refusal such as a 429 keeps its status.
    let reply = conversation.ask().await?;
    if !wants_stream {
        return match conversation.finish(reply).await {
            Ok(response) => Ok((conversation.headers, Json(response)).into_response()),
            Err(error) => Err(error.with_headers(conversation.headers)),
        };
    }
    let headers = conversation.headers.clone();
    let (sender, mut receiver) = mpsc::channel(BUFFERED_EVENTS);
    tokio::spawn(conversation.stream(reply, sender));
    let events = stream::poll_fn(move |context| {
        receiver.poll_recv(context).map(|event| event.map(Ok::<_, Infallible>))
    });
    Ok((headers, Sse::new(events).keep_alive(KeepAlive::default())).into_response())
}

/// Sends `unchanged` bytes if it can. Steps from earlier responses must still be turned back.
async fn pass_through(
    upstream: &Upstream,
    mut body: Value,
    mut unchanged: Option<Bytes>,
) -> Result<Response> {
    if body["previous_response_id"].as_str().is_some_and(|id| id.starts_with(RESPONSE_ID_PREFIX)) {
        return Err(stateless("previous_response_id"));
    }
    if list(&body["input"]).iter().any(history::is_step) {
        body["input"] = history::for_upstream(list(&body["input"]), &[]).into();
        unchanged = None;
    }
    let reply = upstream.send(unchanged.unwrap_or_else(|| body.to_string().into())).await?;
    let mut headers = reply_headers(&reply);
    headers
        .extend(only(reply.headers(), |name| matches!(name, "content-type" | "content-encoding")));
    Ok((reply.status(), headers, Body::from_stream(reply.bytes_stream())).into_response())
}
