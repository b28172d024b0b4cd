//! Puts a tool's result into text for the model.

use rmcp::model::{CallToolResult, ContentBlock};
use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use crate::input::compact;

/// rmcp's own type refuses a block of an unknown kind, and rounds long numbers.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Written<'a> {
    content: Option<Vec<Value>>,
    #[serde(borrow)]
    structured_content: Option<&'a RawValue>,
    is_error: Option<bool>,
}

/// The result with all that it says in blocks of text. `None` if it is not a tool's result.
pub(super) fn as_text(result: &RawValue) -> Option<CallToolResult> {
    let Written { content, structured_content, is_error } =
        serde_json::from_str(result.get()).ok()?;
    if content.is_none() && structured_content.is_none() {
        return None;
    }
    let mut texts: Vec<_> = content.iter().flatten().map(text_of).collect();
    let structured = structured_content.map(RawValue::get).filter(|json| !repeats(&texts, json));
    texts.extend(structured.map(compact));
    let blocks = texts.into_iter().map(ContentBlock::text).collect();
    Some(match is_error {
        Some(true) => CallToolResult::error(blocks),
        _ => CallToolResult::success(blocks),
    })
}

/// A block without text is named.
fn text_of(block: &Value) -> String {
    let field = |key| block[key].as_str().or(block["resource"][key].as_str());
    field("text").map(str::to_owned).unwrap_or_else(|| {
        let about = ["type", "name", "uri", "description"].into_iter().filter_map(field);
        format!("[{}]", about.collect::<Vec<_>>().join(" "))
    })
}

/// Whether the `texts` already hold all of the `structured` content.
fn repeats(texts: &[String], structured: &str) -> bool {
    let Ok(structured) = serde_json::from_str::<Value>(structured) else { return false };
    let says = |text: &String, value: &Value| {
        value == text || serde_json::from_str::<Value>(text).is_ok_and(|read| read == *value)
    };
    let is_said = |value| texts.iter().any(|text| says(text, value));
    // The Python SDK wraps what is no object in `result`, and gives each item of a list a block.
    let wrapped =
        structured.as_object().filter(|all| all.len() == 1).and_then(|all| all.get("result"));
    let is_listed = |items: &Vec<Value>| {
        !items.is_empty()
            && items.len() == texts.len()
            && texts.iter().zip(items).all(|(text, item)| says(text, item))
    };
    is_said(&structured)
        || wrapped.is_some_and(|value| is_said(value) || value.as_array().is_some_and(is_listed))
}
