//! Real streams, where `PROVIDER_STREAMS` names a file of them. Each line has `format`, `events`,
//! and the `calls` and `text` that they hold.

use reasoning_toolkit::*;
use serde_json::{Value, json};

use super::streams::read;
use crate::support::*;

fn streams() -> Vec<(Format, Value)> {
    let text = std::fs::read_to_string(std::env::var("PROVIDER_STREAMS").unwrap()).unwrap();
    let streams = json_lines(&text);
    assert!(!streams.is_empty());
    streams
        .into_iter()
        .map(|stream| (stream["format"].as_str().unwrap().parse().unwrap(), stream))
        .collect()
}

/// What goes back to the provider.
fn messages(format: Format, body: &Value) -> Value {
    let response = ModelResponse::read(format, body).unwrap();
    response.messages(&vec![Reply::ok("ok"); response.calls().len()]).unwrap().into()
}

fn signatures(json: &Value) -> Vec<&str> {
    let is_sealed =
        |key: &str| ["signature", "thoughtSignature", "encrypted_content", "data"].contains(&key);
    match json {
        Value::Array(items) => items.iter().flat_map(signatures).collect(),
        Value::Object(fields) => fields
            .iter()
            .flat_map(|(key, value)| match value.as_str() {
                Some(text) if is_sealed(key) && !text.is_empty() => vec![text],
                _ => signatures(value),
            })
            .collect(),
        _ => Vec::new(),
    }
}

#[test]
#[ignore = "needs PROVIDER_STREAMS"]
fn each_gives_its_calls_text_and_signatures() {
    let mut signed = 0;
    for (format, stream) in streams() {
        let (events, source) = (stream["events"].as_array().unwrap(), &stream["source"]);
        let (shown, body) = read(format, events);
        let body = body.unwrap();
        let response = ModelResponse::read(format, &body).unwrap();
        let call = |call: Call<'_>| json!({ "name": call.name(), "arguments": call.arguments().parse().unwrap_or(json!({})) });
        assert_eq!(response.calls().map(call).collect::<Value>(), stream["calls"], "{source}");
        assert_eq!(shown, stream["text"], "{source}");
        if let Some(answer) = response.answer() {
            assert_eq!(answer.replace("\n\n", ""), shown.replace("\n\n", ""), "{source}");
        }

        // The Responses API seals an item anew in each event, and the finished item's seal counts.
        let counts = |event: &&Value| {
            format != Format::OpenAiResponses || event["type"] == "response.output_item.done"
        };
        let sent: Vec<_> = events.iter().filter(counts).flat_map(signatures).collect();
        assert_eq!(signatures(&messages(format, &body)), sent, "{source}");
        signed += sent.len();
    }
    println!("{} streams, with {signed} signatures", streams().len());
    assert!(signed > 0);
}

#[test]
#[ignore = "needs PROVIDER_STREAMS"]
fn cut_at_any_event_each_gives_an_error_or_the_whole_reply() {
    for (format, stream) in streams() {
        let events = stream["events"].as_array().unwrap();
        let whole = messages(format, &read(format, events).1.unwrap());
        for end in 0..events.len() {
            if let Ok(body) = read(format, &events[..end]).1 {
                assert_eq!(messages(format, &body), whole, "{} at {end}", stream["source"]);
            }
        }
    }
}
