//! Reads values whose form differs from server to server.

use serde_json::Value;

use super::binary::plain_without_binary;
use crate::tool::Part;

/// Blocks that leave a mark in the text where they stood.
const ATTACHMENTS: &[&str] = &[
    "image",
    "image_url",
    "input_image",
    "document",
    "file",
    "input_file",
    "input_audio",
    "container_upload",
    "search_result",
];

/// Where servers of Chat Completions put the text of native thinking.
pub(super) const THINKING_KEYS: [&str; 3] = ["reasoning", "reasoning_content", "reasoning_text"];

/// A list as it is, and nothing for anything else.
pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn list_mut<'a>(value: &'a mut Value, key: &str) -> &'a mut [Value] {
    value.get_mut(key).and_then(Value::as_array_mut).map_or(&mut [], Vec::as_mut_slice)
}

/// A string as it is, nothing for null, and anything else as JSON.
pub(super) fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

pub(super) fn kind(block: &Value) -> &str {
    block["type"].as_str().unwrap_or_default()
}

/// The blocks of a message's `content`, which can also be one string.
pub(super) fn blocks(content: &Value) -> &[Value] {
    match content {
        Value::Array(blocks) => blocks,
        Value::Null => &[],
        lone => std::slice::from_ref(lone),
    }
}

/// A block's words, or a mark such as `[image]`.
pub(super) fn block_text(block: &Value) -> Option<String> {
    match block["text"].as_str().or(block["refusal"].as_str()) {
        Some(text) => Some(text.to_owned()),
        None if kind(block).is_empty() => Some(plain_without_binary(block)),
        None => ATTACHMENTS.contains(&kind(block)).then(|| format!("[{}]", kind(block))),
    }
}

/// The kind of the first image, file or the like in a message of any form.
pub(super) fn attachment_in(message: &Value) -> Option<&str> {
    const BY_KEY: [&str; 7] =
        ["image", "document", "video", "audio", "searchResult", "inlineData", "fileData"];
    let lists = [
        &message["content"],
        &message["parts"],
        &message["output"],
        &message["toolResult"]["content"],
        &message["functionResponse"]["parts"],
    ];
    lists.into_iter().flat_map(list).find_map(|block| {
        let by_kind = Some(kind(block)).filter(|kind| ATTACHMENTS.contains(kind));
        let by_key = || {
            BY_KEY.into_iter().find(|key| kind(block).is_empty() && field(block, key).is_object())
        };
        // A page that the provider fetched is a result like any other.
        by_kind
            .or_else(by_key)
            .or_else(|| attachment_in(block).filter(|_| !kind(block).ends_with("_tool_result")))
    })
}

/// A block's words, or else that it was not read.
pub(super) fn read_text_block(block: &Value) -> Option<Part> {
    block_text(block).map(Part::Answer).or_else(|| unread(kind(block)))
}

/// `None` for native thinking and for marks of a cache, which are no part of a run.
pub(super) fn unread(kind: &str) -> Option<Part> {
    let lower = kind.to_lowercase();
    let is_no_part =
        ["think", "thought", "reasoning", "cache"].iter().any(|word| lower.contains(word));
    (!is_no_part).then(|| Part::Unread(kind.into()))
}

/// The same for a block that has no `type`, and is told by its key.
pub(super) fn unread_by_key(block: &Value) -> Option<Part> {
    block.as_object()?.iter().filter(|(_, value)| !value.is_null()).find_map(|(key, _)| unread(key))
}

/// A tool's result. Any other list than one of content blocks is the tool's own data.
pub(super) fn result_text(content: &Value) -> String {
    let is_content = |block| ["text", "image", "image_url", "document"].contains(&kind(block));
    match content {
        Value::Array(blocks) if blocks.iter().all(is_content) => {
            blocks.iter().filter_map(block_text).collect::<Vec<_>>().join("\n")
        }
        other => plain_without_binary(other),
    }
}

/// The sum of those of the `counts` that are there.
pub(super) fn sum<'a>(counts: impl IntoIterator<Item = &'a Value>) -> Option<u64> {
    counts.into_iter().filter_map(Value::as_u64).reduce(u64::saturating_add)
}

/// An object of those `fields` that have a value.
pub(super) fn object<const N: usize>(fields: [(&str, Option<Value>); N]) -> Value {
    fields.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}

/// Providers refuse an empty text or list where they would take none.
pub(super) fn filled(value: impl Into<Value>) -> Option<Value> {
    Some(value.into())
        .filter(|value| *value != "" && value.as_array().is_none_or(|items| !items.is_empty()))
}

/// Gemini's API takes every key in camelCase or in snake_case, and Google's SDKs write both.
pub(super) fn field<'a>(value: &'a Value, camel_case: &str) -> &'a Value {
    value.get(camel_case).unwrap_or_else(|| {
        let mut snake_case = String::new();
        for letter in camel_case.chars() {
            snake_case.extend(letter.is_ascii_uppercase().then_some('_'));
            snake_case.push(letter.to_ascii_lowercase());
        }
        &value[snake_case]
    })
}
