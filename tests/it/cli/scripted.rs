//! A scripted model on loopback, in Chat Completions, Anthropic and Responses form.

use std::sync::{Arc, Mutex};

use axum::{
    Json, Router,
    body::Bytes,
    http::{HeaderMap, StatusCode, Uri},
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};
use tokio::{net::TcpListener, runtime::Runtime};

#[derive(Clone)]
pub enum Move {
    /// Names and raw arguments. Every turn uses the same call ids, as some servers do.
    Calls(Vec<(&'static str, String)>),
    Say(String),
    /// Text beside calls.
    Both(String, Vec<(&'static str, String)>),
    Raw(u16, Vec<(&'static str, String)>, Value),
    /// A body of Chat Completions, streamed as one chunk.
    Chunk(Value),
}

pub fn calls(name: &'static str, arguments: impl ToString) -> Move {
    Move::Calls(vec![(name, arguments.to_string())])
}

pub fn thinks(thought: impl ToString) -> Move {
    calls("think", json!({ "title": "Plan", "thought": thought.to_string() }))
}

pub fn says(text: impl ToString) -> Move {
    Move::Say(text.to_string())
}

pub struct Model {
    pub url: String,
    seen: Arc<Mutex<Vec<(HeaderMap, Bytes)>>>,
    paths: Arc<Mutex<Vec<String>>>,
    runtime: Option<Runtime>,
}

impl Model {
    /// Plays `moves` in order, and the last one for ever.
    pub fn playing(moves: impl Into<Vec<Move>>) -> Self {
        let moves = moves.into();
        Self::new(move |_, turn| moves[turn.min(moves.len() - 1)].clone())
    }

    /// `script` gets each request, and how many came before it.
    pub fn new(script: impl Fn(&Value, usize) -> Move + Clone + Send + Sync + 'static) -> Self {
        let seen = Arc::<Mutex<Vec<_>>>::default();
        let paths = Arc::<Mutex<Vec<_>>>::default();
        let (requests, asked_paths) = (seen.clone(), paths.clone());
        let router =
            Router::new().fallback(move |uri: Uri, headers: HeaderMap, body: Bytes| async move {
                let request: Value = serde_json::from_slice(&body).unwrap();
                let mut requests = requests.lock().unwrap();
                let (next, wants_stream) =
                    (script(&request, requests.len()), request["stream"] == true);
                requests.push((headers, body));
                asked_paths.lock().unwrap().push(uri.to_string());
                respond(uri.path(), next, wants_stream)
            });
        let runtime = Runtime::new().unwrap();
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        runtime
            .spawn(async { axum::serve(TcpListener::from_std(listener).unwrap(), router).await });
        Self { url, seen, paths, runtime: Some(runtime) }
    }

    pub fn requests(&self) -> Vec<Value> {
        self.bodies().iter().map(|body| serde_json::from_slice(body).unwrap()).collect()
    }

    pub fn bodies(&self) -> Vec<Bytes> {
        self.seen.lock().unwrap().iter().map(|(_, body)| body.clone()).collect()
    }

    pub fn paths(&self) -> Vec<String> {
        self.paths.lock().unwrap().clone()
    }

    pub fn headers(&self) -> Vec<HeaderMap> {
        self.seen.lock().unwrap().iter().map(|(headers, _)| headers.clone()).collect()
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.runtime.take().unwrap().shutdown_background();
    }
}

fn respond(path: &str, next: Move, wants_stream: bool) -> Response {
    let (text, calls) = match next {
        Move::Say(text) => (Some(text), Vec::new()),
        Move::Calls(calls) => (None, calls),
        Move::Both(text, calls) => (Some(text), calls),
        Move::Chunk(mut body) => {
            let mut delta = body["choices"][0]["message"].take();
            for (index, call) in
                delta["tool_calls"].as_array_mut().into_iter().flatten().enumerate()
            {
                call["index"] = index.into();
            }
            body["choices"][0]["delta"] = delta;
            return ([("content-type", "text/event-stream")], format!("data: {body}\n\n"))
                .into_response();
        }
        Move::Raw(status, headers, body) => {
            let headers: HeaderMap = headers
                .into_iter()
                .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
                .collect();
            return (StatusCode::from_u16(status).unwrap(), headers, Json(body)).into_response();
        }
    };
    let (whole, events) = match path.rsplit('/').next() {
        Some("completions") => chat(text, &calls),
        Some("messages") => anthropic(text, &calls),
        _ => (responses(text, &calls), Vec::new()),
    };
    if !wants_stream {
        return Json(whole).into_response();
    }
    let frame = |event: &Value| {
        format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or("message"))
    };
    ([("content-type", "text/event-stream")], events.iter().map(frame).collect::<String>())
        .into_response()
}

type Calls<'a> = &'a [(&'static str, String)];

fn chat(text: Option<String>, calls: Calls<'_>) -> (Value, Vec<Value>) {
    let call = |(index, (name, arguments)): (usize, &(&str, String))| json!({ "index": index, "id": format!("call_{index}"), "type": "function", "function": { "name": name, "arguments": arguments } });
    let message = json!({ "role": "assistant", "content": text, "tool_calls": calls.iter().enumerate().map(call).collect::<Value>() });
    let reason = if calls.is_empty() { "stop" } else { "tool_calls" };
    let usage = json!({ "prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 12 });
    let reply = |key: &str| json!({ "id": "c", "model": "m", "usage": usage, "choices": [{ "index": 0, key: message, "finish_reason": reason }] });
    (reply("message"), vec![reply("delta")])
}

fn anthropic(text: Option<String>, calls: Calls<'_>) -> (Value, Vec<Value>) {
    let text = text.map(|text| {
        (json!({ "type": "text", "text": text }), json!({ "type": "text_delta", "text": text }))
    });
    let uses = calls.iter().enumerate().map(|(index, (name, arguments))| {
        let input = serde_json::from_str(arguments).unwrap_or(json!(arguments));
        let block = json!({ "type": "tool_use", "id": format!("call_{index}"), "name": name, "input": input });
        (block, json!({ "type": "input_json_delta", "partial_json": arguments }))
    });
    let (blocks, deltas): (Vec<_>, Vec<_>) = text.into_iter().chain(uses).unzip();
    let reason = if calls.is_empty() { "end_turn" } else { "tool_use" };
    let usage = json!({ "input_tokens": 10, "output_tokens": 2 });
    let message = |content: &[Value], reason: Option<&str>| json!({ "id": "m", "type": "message", "role": "assistant", "model": "m", "content": content, "stop_reason": reason, "usage": usage });

    let mut events = vec![json!({ "type": "message_start", "message": message(&[], None) })];
    for (index, (mut block, delta)) in blocks.clone().into_iter().zip(deltas).enumerate() {
        let (key, empty) =
            if block["type"] == "text" { ("text", json!("")) } else { ("input", json!({})) };
        block[key] = empty;
        events
            .push(json!({ "type": "content_block_start", "index": index, "content_block": block }));
        events.push(json!({ "type": "content_block_delta", "index": index, "delta": delta }));
        events.push(json!({ "type": "content_block_stop", "index": index }));
    }
    events.push(
        json!({ "type": "message_delta", "delta": { "stop_reason": reason }, "usage": usage }),
    );
    events.push(json!({ "type": "message_stop" }));
    (message(&blocks, Some(reason)), events)
}

fn responses(text: Option<String>, calls: Calls<'_>) -> Value {
    let message = text.map(|text| json!({ "type": "message", "id": "msg", "role": "assistant", "content": [{ "type": "output_text", "text": text }] }));
    let calls = calls.iter().enumerate().map(|(index, (name, arguments))| {
        json!({ "type": "function_call", "id": format!("fc_{index}"), "call_id": format!("call_{index}"), "name": name, "arguments": arguments })
    });
    let usage = json!({ "input_tokens": 10, "output_tokens": 20, "total_tokens": 30 });
    json!({ "id": "resp_up", "object": "response", "status": "completed", "output": message.into_iter().chain(calls).collect::<Value>(), "usage": usage })
}
