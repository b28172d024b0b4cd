//! Changes the texts of a history's results where they stand.

use serde_json::{Value, json};

use super::format::Format;

/// `shorten` gives a text's replacement, if it needs one. This says whether any did.
pub(crate) fn shorten_results(
    format: Format,
    messages: &mut [Value],
    shorten: impl Fn(&str) -> Option<String>,
) -> bool {
    let Ok(wire) = format.wire() else { return false };
    let contents = messages.iter_mut().flat_map(|message| wire.results_mut(message));
    contents.fold(false, |has_changed, content| shorten_content(content, &shorten) | has_changed)
}

fn shorten_content(content: &mut Value, shorten: &impl Fn(&str) -> Option<String>) -> bool {
    let replacement = match content {
        Value::String(text) => shorten(text).map(Value::String),
        // Blocks. An image stays whole, and Bedrock's data becomes text.
        Value::Array(blocks) => {
            return blocks.iter_mut().fold(false, |has_changed, block| {
                if let Some(short) = block.get("json").and_then(|data| shorten(&data.to_string())) {
                    *block = json!({ "text": short });
                    return true;
                }
                block.get_mut("text").is_some_and(|text| shorten_content(text, shorten))
                    | has_changed
            });
        }
        // Gemini's response is our envelope around a text, or else the tool's own data.
        Value::Object(fields) => match (fields.len(), fields.values_mut().next()) {
            (1, Some(text)) if text.is_string() => return shorten_content(text, shorten),
            _ => shorten(&content.to_string()).map(|short| json!({ "output": short })),
        },
        _ => None,
    };
    replacement.map(|short| *content = short).is_some()
}
