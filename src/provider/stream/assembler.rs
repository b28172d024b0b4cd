//! What each provider's stream has in common.

use serde_json::{Map, Value};

pub(super) type Object = Map<String, Value>;

pub(in crate::provider) trait Assembler: Send + Sync {
    /// The text that the event adds to the reply, or the provider's words on a failure.
    fn push(&mut self, event: &Value) -> Result<String, String>;

    fn is_whole(&self) -> bool;

    /// Whether thinking has come apart from the text, where a server might leave it in there.
    fn has_separate_thinking(&self) -> bool {
        false
    }

    /// The response that the events so far make.
    fn body(&self) -> Value;
}

pub(super) fn fields(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}

/// Takes the fields of `newer` but for those to `skip`. A null replaces no value.
pub(super) fn update(target: &mut Object, newer: &Value, skip: &[&str]) {
    for (key, value) in fields(newer).filter(|(key, value)| !value.is_null() && !skip.contains(key))
    {
        target.insert(key.into(), value.clone());
    }
}

/// Adds a `piece` to the text or list under `key`.
pub(super) fn append(target: &mut Object, key: &str, piece: &Value) {
    match (target.get_mut(key), piece) {
        (_, Value::Null) => {}
        (Some(Value::String(text)), Value::String(piece)) => text.push_str(piece),
        (Some(Value::Array(items)), Value::Array(piece)) => items.extend_from_slice(piece),
        _ => drop(target.insert(key.into(), piece.clone())),
    }
}

/// Arguments that came as pieces of JSON. Broken ones stay text, for their tool to refuse.
pub(super) fn parse_arguments(text: String) -> Value {
    if text.trim().is_empty() {
        return Object::new().into();
    }
    serde_json::from_str(&text).unwrap_or(Value::String(text))
}
