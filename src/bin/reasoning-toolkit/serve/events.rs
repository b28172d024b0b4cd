//! Reads one upstream turn as stream events, whether or not it was streamed.

use axum::{body::Bytes, http::header::CONTENT_TYPE};
use futures_util::{
    Stream, StreamExt, TryStreamExt,
    future::ready,
    stream::{self, BoxStream},
};
use reqwest::Response;
use serde_json::{Value, json};
use sse_stream::SseByteStream;

use super::{
    error::{ApiError, Result},
    upstream::{bounded_body, whole_body},
};

/// Each event is a JSON object. A reply that was not streamed is one closing event.
pub fn read(response: Response) -> BoxStream<'static, Result<Value>> {
    let is_stream = response
        .headers()
        .get(CONTENT_TYPE)
        .is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"));
    if is_stream {
        return of_stream(bounded_body(response)).boxed();
    }
    stream::once(async { of_whole(&whole_body(response).await?) }).boxed()
}

fn of_whole(body: &[u8]) -> Result<Value> {
    let response = parse(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body))?;
    let has_output = response["output"].is_array();
    let has_error = response["error"]["message"].is_string() && response["status"] != "failed";
    if has_error || (!has_output && ["error", "message"].iter().any(|key| !response[key].is_null()))
    {
        return Err(ApiError::reported_in(&response));
    }
    if !has_output {
        return Err(not_responses());
    }
    Ok(json!({ "type": "response.completed", "response": response }))
}

fn of_stream(body: impl Stream<Item = Result<Bytes>>) -> impl Stream<Item = Result<Value>> {
    SseByteStream::new(body)
        .map_err(|error| match error {
            sse_stream::Error::Body(error) => {
                error.downcast().map_or_else(|_| not_responses(), |error| *error)
            }
            _ => not_responses(),
        })
        .try_filter_map(|event| ready(Ok(event.data)))
        .try_filter(|data| ready(!matches!(data.trim(), "" | "[DONE]")))
        .and_then(|data| ready(parse(data.as_bytes())))
}

fn parse(json: &[u8]) -> Result<Value> {
    serde_json::from_slice(json).map(Value::Object).map_err(|_| not_responses())
}

fn not_responses() -> ApiError {
    ApiError::bad_upstream("The upstream's reply is not in the form of the Responses API.")
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn in_chunks(body: &str, size: usize) -> Vec<Value> {
        let chunks = body.as_bytes().chunks(size).map(|chunk| Ok(Bytes::copy_from_slice(chunk)));
        of_stream(stream::iter(chunks)).try_collect().await.unwrap()
    }

    #[tokio::test]
    async fn a_byte_order_mark_comments_and_unknown_fields_are_passed_over() {
        let body = "\u{feff}data: {\"a\":\r\ndata: \"é\"}\r\n\r\n: ping\nx: y\n\ndata: [DONE]\n\n";
        for size in 1..=body.len() {
            assert_eq!(in_chunks(body, size).await, [json!({ "a": "é" })]);
        }
    }

    /// A parser that starts again with each chunk would read 40 GB here.
    #[tokio::test]
    async fn a_large_event_can_come_in_small_chunks() {
        let event = json!({ "delta": "x".repeat(2 << 20) });
        assert!(in_chunks(&format!("data: {event}\n\n"), 50).await == [event]);
    }

    #[tokio::test]
    async fn a_failure_of_the_connection_keeps_its_cause() {
        let body = stream::iter([Err(ApiError::bad_upstream("Reset."))]);
        let error = of_stream(body).try_collect::<Vec<_>>().await.unwrap_err();
        assert_eq!(error.details["message"], "Reset.");
    }
}
