//! Reads one value as text, as a confidence, as a next action, or as the user's schema has it.

use serde_json::{Value, json, value::RawValue};

use super::fold;
use crate::{input::compact, trace::NextAction};

/// A string as it is, a list of strings as lines, and anything else as its JSON.
pub(super) fn text(value: &RawValue) -> Option<String> {
    let json = value.get();
    let lines = || serde_json::from_str::<Vec<String>>(json).map(|lines| lines.join("\n"));
    let text = serde_json::from_str(json).or_else(|_| lines()).unwrap_or_else(|_| compact(json));
    let is_empty = !json.starts_with('"') && matches!(text.as_str(), "null" | "{}");
    (!is_empty).then_some(text)
}

/// A number from 0 to 1, if the value clearly stands for one.
pub(super) fn confidence(value: &RawValue) -> Option<f64> {
    let text = serde_json::from_str(value.get()).unwrap_or_else(|_| value.get().to_owned());
    let text = text.trim();
    let confidence = if let Some(percent) = text.strip_suffix('%') {
        hundredths(percent)?
    } else if let Some((part, whole)) = text.split_once('/') {
        number(part)? / number(whole)?
    } else {
        match number(text)? {
            // Up to 10, the scale could be 5, 10 or 100.
            above_ten if above_ten > 10.0 => hundredths(text)?,
            other => other,
        }
    };
    (0.0..=1.0).contains(&confidence).then_some(confidence.abs())
}

fn number(text: &str) -> Option<f64> {
    let text = text.trim();
    // In `1,000` the comma could also group thousands.
    let is_unclear =
        text.split_once(',').is_some_and(|(whole, rest)| whole != "0" && rest.len() == 3);
    text.replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite() && !is_unclear)
}

/// Moves the decimal point in the text, as dividing would turn 33.3 into 0.33299999999999996.
fn hundredths(text: &str) -> Option<f64> {
    format!("{}e-2", number(text)?).parse().ok()
}

pub(super) fn next_action(value: &RawValue) -> Option<NextAction> {
    match fold(&text(value)?).trim_end_matches('.') {
        "continue" => Some(NextAction::Continue),
        "validate" | "validation" => Some(NextAction::Validate),
        "finalanswer" | "final" | "answer" => Some(NextAction::FinalAnswer),
        _ => None,
    }
}

/// What a value that does not fit its `schema` could stand for, each with the kind of its note.
pub(super) fn readings(value: &RawValue, schema: &Value) -> Vec<(&'static str, Value)> {
    let Some(text) = text(value) else { return Vec::new() };
    let choices = schema["enum"].as_array().into_iter().flatten();
    let mut alike = choices.filter(|choice| {
        choice.as_str().is_some_and(|choice| fold(choice) == fold(&text).trim_end_matches('.'))
    });
    let only_choice = alike.next().filter(|_| alike.next().is_none());
    let decoded =
        text.parse().or_else(|_| text.to_lowercase().parse::<bool>().map(Value::from)).ok();
    let alone_in_a_list = value.get().parse::<Value>().ok().map(|item| json!([item]));
    let readings = [
        ("value_spelling", only_choice.cloned()),
        ("value_converted", decoded),
        ("not_text", Some(text.into())),
        ("value_converted", alone_in_a_list),
    ];
    readings.into_iter().filter_map(|(kind, value)| Some((kind, value?))).collect()
}

/// JSON Schema counts 3.0 as an integer, and serde does not.
pub(super) fn whole_if_integer(value: Value, schema: &Value) -> Value {
    let is_integer = schema["type"] == "integer" || schema["type"][0] == "integer";
    let float = value.as_f64().filter(|_| is_integer && value.is_f64());
    float.and_then(|float| format!("{float:.0}").parse().ok()).unwrap_or(value)
}
