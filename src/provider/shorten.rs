//! Shortens a history's results and arguments where they stand.

use serde_json::{Value, json};

use super::{fields::plain, format::Format};

/// Empties arguments of more than `max_bytes`, which every later request would pay for.
pub(super) fn drop_long_arguments(format: Format, messages: &mut [Value], max_bytes: usize) {
    let Ok(wire) = format.wire() else { return };
    for arguments in messages.iter_mut().flat_map(|message| wire.arguments_mut(message)) {
        if plain(arguments).len() > max_bytes {
            *arguments = if arguments.is_string() { "{}".into() } else { json!({}) };
        }
    }
}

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
        Value::Array(blocks) => return shorten_blocks(blocks, shorten).is_some(),
        // Gemini's response is our envelope around a text, or else the tool's own data.
        Value::Object(fields) => match (fields.len(), fields.values_mut().next()) {
            (1, Some(text)) if text.is_string() => return shorten_content(text, shorten),
            _ => shorten(&content.to_string()).map(|short| json!({ "output": short })),
        },
        _ => None,
    };
    replacement.map(|short| *content = short).is_some()
}

/// The texts count together, and become one. An image stays whole, and Bedrock's data becomes text.
fn shorten_blocks(
    blocks: &mut Vec<Value>,
    shorten: &impl Fn(&str) -> Option<String>,
) -> Option<()> {
    let text_of = |block: &Value| {
        block["text"].as_str().map(str::to_owned).or_else(|| Some(block.get("json")?.to_string()))
    };
    let short = shorten(&blocks.iter().filter_map(text_of).collect::<Vec<_>>().join("\n"))?;
    let place = blocks.iter().position(|block| text_of(block).is_some())?;
    let mut first = blocks[place].as_object()?.clone();
    first.shift_remove("json");
    first.insert("text".into(), short.into());
    blocks.retain(|block| text_of(block).is_none());
    blocks.insert(place, first.into());
    Some(())
}
