//! Keeps the bytes of documents and images out of a run's record.

use serde_json::Value;

const MARK: &str = "[base64]";

/// A string as it is, nothing for null, and anything else as JSON with a mark for each file's bytes.
pub(super) fn plain_without_binary(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => {
            let mut copy = other.clone();
            mark_binary(&mut copy);
            copy.to_string()
        }
    }
}

fn mark_binary(value: &mut Value) {
    let is_file = value["type"] == "base64"
        || value["mimeType"].is_string()
        || value["mime_type"].is_string();
    match value {
        Value::Object(fields) => {
            for (key, field) in fields {
                let is_bytes =
                    key == "encrypted_content" || is_file && (key == "data" || key == "blob");
                if is_bytes && field.is_string() {
                    *field = MARK.into();
                }
                mark_binary(field);
            }
        }
        Value::Array(items) => items.iter_mut().for_each(mark_binary),
        Value::String(url) if url.starts_with("data:") && url.contains(";base64,") => {
            *url = MARK.into()
        }
        _ => {}
    }
}
