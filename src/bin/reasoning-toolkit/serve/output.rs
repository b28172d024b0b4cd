//! The one response that the client gets, out of all the upstream's turns.

use std::collections::HashSet;

use axum::response::sse::Event;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::{
    assembly::{Assembled, item_event, placed},
    error::ApiError,
    history::{OWN_ID_PREFIX, is_step},
};

/// A run's id starts with `run_`, so an id of the gateway's can be told from an upstream's.
pub const RESPONSE_ID_PREFIX: &str = "resp_run_";

pub struct Output {
    /// The fields that are the gateway's or the client's, whatever the upstream says.
    fixed: Value,
    /// The upstream's latest word on all the other fields.
    upstream: Value,
    /// What the gateway adds to `metadata`, the one place for it that typed SDKs keep.
    remarks: Vec<(&'static str, Value)>,
    /// The client parses each finished text, as the form it asked for.
    is_structured: bool,
    items: Vec<Value>,
    step_ids: HashSet<String>,
    usage: Value,
    stream: Option<mpsc::Sender<Event>>,
    sent: u64,
}

impl Output {
    pub fn new(run_id: &str, request: &Value) -> Self {
        let mut fixed = json!({ "id": format!("resp_{run_id}"), "object": "response" });
        for key in ["instructions", "max_output_tokens", "max_tool_calls"] {
            fixed[key] = request[key].clone();
        }
        fixed["tools"] = request["tools"].as_array().cloned().unwrap_or_default().into();
        fixed["tool_choice"] = Some(request["tool_choice"].clone())
            .filter(|choice| !choice.is_null())
            .unwrap_or("auto".into());
        let (items, step_ids) = Default::default();
        Self {
            fixed,
            upstream: json!({ "model": request["model"] }),
            remarks: Vec::new(),
            is_structured: request["text"]["format"]["type"]
                .as_str()
                .is_some_and(|kind| kind != "text"),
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

    pub fn remark(&mut self, key: &'static str, value: Value) {
        self.remarks.push((key, value));
    }

    /// Takes the next item, and sends what the client has not seen of it.
    pub async fn add(&mut self, assembled: Assembled) {
        let Assembled { mut item, mut opening, mut events, is_closed } = assembled;
        if is_step(&item) {
            self.give_own_id(&mut item);
            (opening, events) = (Some(item.clone()), Vec::new());
        }
        // The message may have been opened without its phase, and an SDK would parse it as the answer.
        if self.is_structured && item["phase"] == "commentary" {
            events.retain(|event| event["type"] != "response.output_text.done");
        }
        let index = self.items.len();
        if let Some(opening) = opening {
            self.send(item_event("added", index, &opening)).await;
        }
        for mut event in events {
            if event["item_id"].is_string() && item["id"].is_string() {
                event["item_id"] = item["id"].clone();
            }
            self.send(placed(event, index)).await;
        }
        if !is_closed {
            self.send(item_event("done", index, &item)).await;
        }
        self.items.push(item);
    }

    /// SDKs tell items apart by id, and some upstreams send none, or the same one in each turn.
    fn give_own_id(&mut self, step: &mut Value) {
        if !step["id"].as_str().is_some_and(|id| !id.is_empty() && self.step_ids.insert(id.into()))
        {
            step["id"] = format!("{OWN_ID_PREFIX}{}", uuid::Uuid::new_v4().simple()).into();
        }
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
        response["output"] = self.items.clone().into();
        response["usage"] = self.usage.clone();
        for (key, value) in &self.remarks {
            if !response["metadata"].is_object() {
                response["metadata"] = json!({});
            }
            response["metadata"][key] = value.clone();
        }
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
        let mut event = json!(error.details);
        event["type"] = "error".into();
        // The API's reference has these fields at the top, and SDKs raise an error on the nested ones.
        event["error"] = json!(error.details);
        self.send(event).await;
        let cause = json!({ "code": error.upstream_code.as_deref().unwrap_or("server_error"), "message": error.details["message"] });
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
