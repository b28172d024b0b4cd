//! Reads one upstream turn as stream events, whether or not it was streamed.

use axum::http::header::CONTENT_TYPE;
use eventsource_stream::{EventStreamError, Eventsource};
use futures_util::{
    StreamExt, TryStreamExt,
    future::ready,
    stream::{self, BoxStream},
};
use reqwest::Response;
use serde_json::{Value, json};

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
    if !is_stream {
        return stream::once(async {
            let response = parse(&whole_body(response).await?)?;
            if !response["output"].is_array() {
                return Err(not_responses());
            }
            Ok(json!({ "type": "response.completed", "response": response }))
        })
        .boxed();
    }
    bounded_body(response)
        .eventsource()
        .map_err(|error| match error {
            EventStreamError::Transport(error) => error,
            _ => not_responses(),
        })
        .try_filter(|event| ready(!matches!(event.data.trim(), "" | "[DONE]")))
        .and_then(|event| ready(parse(event.data.as_bytes())))
        .boxed()
}

fn parse(json: &[u8]) -> Result<Value> {
    serde_json::from_slice(json).map(Value::Object).map_err(|_| not_responses())
}

fn not_responses() -> ApiError {
    ApiError::bad_upstream("The upstream's reply is not in the form of the Responses API.")
}
