//! Reads fields whose form differs between clients and servers.

use serde_json::Value;

/// A list as it is, and nothing for anything else.
pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A string as it is, nothing for null, and anything else as JSON.
pub fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// The text in a message's content, which is a string or a list of parts.
pub fn words(content: &Value) -> String {
    let Value::Array(parts) = content else { return text(content) };
    let texts = parts.iter().filter_map(|part| part["text"].as_str().or(part["refusal"].as_str()));
    texts.collect::<Vec<_>>().join("\n")
}
