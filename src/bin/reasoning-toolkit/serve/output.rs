//! The one response that the client gets, out of all the upstream's turns.

use std::collections::HashSet;

use axum::response::sse::Event;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::{error::ApiError, history::OWN_ID_PREFIX};

/// A run's id starts with `run_`, so an id of the gateway's can be told from an upstream's.
pub const RESPONSE_ID_PREFIX: &str = "resp_run_";

pub struct Output {
    /// The fields that are the gateway's or the client's, whatever the upstream says.
    fixed: Value,
    /// The upstream's latest word on all the other fields.
    upstream: Value,
    /// An item is null from when its place is taken until it is done.
    items: Vec<Value>,
    step_ids: HashSet<String>,
    usage: Value,
    stream: Option<mpsc::Sender<Event>>,
    sent: u64,
}

impl Output {
    pub fn new(run_id: &str, request: &Value) -> Self {
        let mut fixed = json!({ "id": format!("resp_{run_id}"), "object": "response" });
        for key in ["instructions", "max_output_tokens"] {
            fixed[key] = request[key].clone();
        }
        let (items, step_ids) = Default::default();
        Self {
            fixed,
            upstream: json!({ "model": request["model"] }),
            items,
            step_ids,
            usage: Value::Null,
            stream: None,
            sent: 0,
        }
    }

    pub fn stream_to(&mut self, stream: mpsc::Sender<Event>) {
        self.stream = Some(stream);
    }

    /// Takes in a response object from the upstream.
    pub fn update(&mut self, response: &Value) {
        for (key, value) in
            response.as_object().into_iter().flatten().filter(|(key, _)| *key != "output")
        {
            self.upstream[key] = value.clone();
        }
    }

    pub fn add_usage(&mut self, usage: &Value) {
        sum(&mut self.usage, usage);
    }

    pub fn output_tokens(&self) -> u64 {
        self.usage["output_tokens"].as_u64().unwrap_or_default()
    }

    pub fn items(&self) -> &[Value] {
        &self.items
    }

    /// Gives a new item its place, and returns that.
    pub async fn open_item(&mut self, item: &Value) -> usize {
        let index = self.items.len();
        self.items.push(Value::Null);
        self.send(
            json!({ "type": "response.output_item.added", "output_index": index, "item": item }),
        )
        .await;
        index
    }

    pub async fn close_item(&mut self, index: usize, item: Value) {
        self.send(
            json!({ "type": "response.output_item.done", "output_index": index, "item": item }),
        )
        .await;
        self.items[index] = item;
    }

    pub async fn add_step(&mut self, mut step: Value) {
        // SDKs tell items apart by id, and some upstreams send none, or the same one in each turn.
        if !step["id"].as_str().is_some_and(|id| !id.is_empty() && self.step_ids.insert(id.into()))
        {
            step["id"] = format!("{OWN_ID_PREFIX}{}", uuid::Uuid::new_v4().simple()).into();
        }
        let index = self.open_item(&step).await;
        self.close_item(index, step).await;
    }

    /// Opens the stream, unless an earlier turn has.
    pub async fn begin(&mut self) {
        if self.sent == 0 {
            for kind in ["response.created", "response.in_progress"] {
                let mut response = self.response("in_progress");
                response["output"] = json!([]);
                self.write(json!({ "type": kind, "response": response })).await;
            }
        }
    }

    /// Sends a stream event, if the client asked for a stream.
    pub async fn send(&mut self, event: Value) {
        self.begin().await;
        self.write(event).await;
    }

    async fn write(&mut self, mut event: Value) {
        event["sequence_number"] = self.sent.into();
        self.sent += 1;
        if let Some(stream) = &self.stream {
            // A line break in the name would start another field of the event.
            let name = event["type"].as_str().unwrap_or_default().replace(['\r', '\n'], "");
            // If the client has left, the whole conversation is about to be dropped.
            let _ = stream.send(Event::default().event(name).data(event.to_string())).await;
        }
    }

    fn response(&self, status: &str) -> Value {
        let mut response = self.upstream.clone();
        self.fixed
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(key, value)| response[key] = value.clone());
        response["status"] = status.into();
        response["output"] = self.items.iter().filter(|item| !item.is_null()).cloned().collect();
        response["usage"] = self.usage.clone();
        response
    }

    /// Ends with the upstream's last status, and returns the whole response.
    pub async fn finish(&mut self) -> Value {
        let status =
            ["incomplete", "failed"].into_iter().find(|status| self.upstream["status"] == *status);
        let status = status.unwrap_or("completed");
        let response = self.response(status);
        if self.stream.is_some() {
            self.send(json!({ "type": format!("response.{status}"), "response": response })).await;
        }
        response
    }

    /// Ends a stream whose status line has long gone out.
    pub async fn fail(&mut self, error: &ApiError) {
        let mut event = error.details.clone();
        event["type"] = "error".into();
        // The API's reference has these fields at the top, and SDKs raise an error on the nested ones.
        event["error"] = error.details.clone();
        self.send(event).await;
        let cause = json!({ "code": "server_error", "message": error.details["message"] });
        self.update(&json!({ "status": "failed", "error": cause }));
        self.finish().await;
    }
}

/// Adds up numbers at any depth, so that kinds of token that are new to the gateway count too.
fn sum(total: &mut Value, part: &Value) {
    match (total, part) {
        (Value::Object(total), Value::Object(part)) => {
            part.iter().for_each(|(key, part)| sum(total.entry(key).or_insert(Value::Null), part));
        }
        (total @ Value::Number(_), Value::Number(part)) => {
            *total = match total.as_u64().zip(part.as_u64()) {
                Some((total, part)) => total.saturating_add(part).into(),
                None => json!(total.as_f64().zip(part.as_f64()).map(|(total, part)| total + part)),
            };
        }
        (_, Value::Null) => {}
        (total, part) => *total = part.clone(),
    }
}
