//! Changes the texts, results and arguments in messages where they stand.

use serde_json::{Value, json};

use super::{
    fields::{list, list_mut, plain},
    format::Format,
};
use crate::tool::Part;

/// Empties arguments of more than `max_bytes`, which every later request would pay for.
pub(super) fn drop_long_arguments(format: Format, messages: &mut [Value], max_bytes: usize) {
    let Ok(wire) = format.wire() else { return };
    for arguments in messages.iter_mut().flat_map(|message| wire.arguments_mut(message)) {
        if plain(arguments).len() > max_bytes {
            *arguments = if arguments.is_string() { "{}".into() } else { json!({}) };
        }
    }
}

/// `edit` gives a text's replacement, if it needs one. This says whether any did.
pub(crate) fn edit_results(
    format: Format,
    messages: &mut [Value],
    edit: impl Fn(&str) -> Option<String>,
) -> bool {
    let Ok(wire) = format.wire() else { return false };
    let contents = messages.iter_mut().flat_map(|message| wire.results_mut(message));
    contents.fold(false, |has_changed, content| edit_content(content, &edit) | has_changed)
}

/// Adds `text` to the end of the last result.
pub(crate) fn extend_last_result(format: Format, messages: &mut [Value], text: &str) {
    let Ok(wire) = format.wire() else { return };
    let Some(content) = messages.iter_mut().flat_map(|message| wire.results_mut(message)).last()
    else {
        return;
    };
    if !edit_content(content, &|result| Some([result, text].concat()))
        && let Value::Array(blocks) = content
    {
        // It holds nothing but attachments.
        blocks.push(if format == Format::Bedrock {
            json!({ "text": text })
        } else {
            json!({ "type": "text", "text": text })
        });
    }
}

/// A user's `message` with each of its texts replaced.
pub(crate) fn edit_texts(mut message: Value, edit: impl Fn(&str) -> String) -> Value {
    let replace = |value: Option<&mut Value>| {
        if let Some(Value::String(text)) = value {
            *text = edit(text);
        }
    };
    replace(message.get_mut("content"));
    for key in ["content", "parts"] {
        for block in list_mut(&mut message, key) {
            replace(if block.is_string() { Some(block) } else { block.get_mut("text") });
        }
    }
    message
}

/// Some forms let one message hold results and then words of the user's. This makes it two.
pub(crate) fn split_off_results(format: Format, message: &Value) -> Vec<Value> {
    let parts_of = |message: &Value| format.parts_of(std::slice::from_ref(message));
    let key = format.wire().ok().and_then(|wire| wire.calls_key());
    let (Some(key), [Part::Result(_), .., Part::UserMessage(_)]) = (key, &parts_of(message)[..])
    else {
        return vec![message.clone()];
    };
    let is_result = |block: &Value| {
        matches!(parts_of(&json!({ "role": message["role"], key: [block] }))[..], [Part::Result(_)])
    };
    let halves: [Vec<_>; 2] = list(&message[key]).iter().cloned().partition(is_result).into();
    let with_blocks = |blocks: Vec<Value>| {
        let mut half = message.clone();
        half[key] = blocks.into();
        half
    };
    halves.map(with_blocks).into()
}

fn edit_content(content: &mut Value, edit: &impl Fn(&str) -> Option<String>) -> bool {
    let replacement = match content {
        Value::String(text) => edit(text).map(Value::String),
        Value::Array(blocks) => return edit_blocks(blocks, edit).is_some(),
        // Gemini's response is our envelope around a text, or else the tool's own data.
        Value::Object(fields) => match (fields.len(), fields.values_mut().next()) {
            (1, Some(text)) if text.is_string() => return edit_content(text, edit),
            _ => edit(&content.to_string()).map(|new| json!({ "output": new })),
        },
        _ => None,
    };
    replacement.map(|new| *content = new).is_some()
}

/// The texts count together, and become one. An image stays whole, and Bedrock's data becomes text.
fn edit_blocks(blocks: &mut Vec<Value>, edit: &impl Fn(&str) -> Option<String>) -> Option<()> {
    let text_of = |block: &Value| {
        block["text"].as_str().map(str::to_owned).or_else(|| Some(block.get("json")?.to_string()))
    };
    let new = edit(&blocks.iter().filter_map(text_of).collect::<Vec<_>>().join("\n"))?;
    let place = blocks.iter().position(|block| text_of(block).is_some())?;
    let mut first = blocks[place].as_object()?.clone();
    first.shift_remove("json");
    first.insert("text".into(), new.into());
    blocks.retain(|block| text_of(block).is_none());
    blocks.insert(place, first.into());
    Some(())
}
