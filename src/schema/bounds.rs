//! Compares values as JSON Schema does: numbers by their worth, and objects in any order.

use std::{cmp::Ordering, collections::HashSet};

use serde_json::{Number, Value};

/// Floats hold every whole number below this one.
const EXACT_FLOATS: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// The first of the schema's keywords for a size, a range or a count that `value` breaks.
pub(super) fn broken_bound(schema: &Value, value: &Value) -> Option<&'static str> {
    let (size, least, most): (Number, _, _) = match value {
        Value::Number(number) => (number.clone(), "minimum", "maximum"),
        Value::String(text) => (text.chars().count().into(), "minLength", "maxLength"),
        Value::Array(items) => (items.len().into(), "minItems", "maxItems"),
        Value::Object(fields) => (fields.len().into(), "minProperties", "maxProperties"),
        _ => return None,
    };
    let is_broken = |keyword: &&str| match (*keyword, &schema[*keyword], value) {
        ("uniqueItems", Value::Bool(true), Value::Array(items)) => {
            items.iter().map(canonical).collect::<HashSet<_>>().len() < items.len()
        }
        (keyword, Value::Number(bound), _) if keyword == least => compare(&size, bound).is_lt(),
        (keyword, Value::Number(bound), _) if keyword == most => compare(&size, bound).is_gt(),
        ("exclusiveMinimum", Value::Number(low), Value::Number(own)) => compare(own, low).is_le(),
        ("exclusiveMaximum", Value::Number(high), Value::Number(own)) => compare(own, high).is_ge(),
        ("multipleOf", Value::Number(step), Value::Number(own)) => !is_multiple(own, step),
        _ => false,
    };
    [least, most, "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "uniqueItems"]
        .into_iter()
        .find(is_broken)
}

pub(super) fn is_among(value: &Value, choices: &[Value]) -> bool {
    let own = canonical(value);
    choices.contains(value) || choices.iter().any(|choice| canonical(choice) == own)
}

/// The same for `1` and `1.0`. Maps are equal in any order, and hash so.
fn canonical(value: &Value) -> Value {
    match value {
        Value::Number(number) => whole(number).map_or_else(|| value.clone(), Value::from),
        Value::Array(items) => items.iter().map(canonical).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| (name, canonical(field))).collect()
        }
        _ => value.clone(),
    }
}

/// The whole number that a float such as `2.0` is sure to stand for.
pub(super) fn whole(number: &Number) -> Option<i64> {
    let float = number.as_f64().filter(|_| number.is_f64())?;
    (float.fract() == 0.0 && float.abs() < EXACT_FLOATS).then_some(float as i64)
}

fn compare(first: &Number, second: &Number) -> Ordering {
    match (first.as_i128(), second.as_i128()) {
        (Some(first), Some(second)) => first.cmp(&second),
        _ => first.as_f64().partial_cmp(&second.as_f64()).unwrap_or(Ordering::Equal),
    }
}

fn is_multiple(number: &Number, step: &Number) -> bool {
    if let (Some(number), Some(step)) = (number.as_i128(), step.as_i128()) {
        return step == 0 || number % step == 0;
    }
    // As floats, 19.99 is not quite 1999 times 0.01.
    let times = number.as_f64().zip(step.as_f64()).map_or(0.0, |(number, step)| number / step);
    !times.is_finite() || (times - times.round()).abs() <= 4.0 * f64::EPSILON * times.abs()
}

pub(super) fn has_type(value: &Value, kind: &str) -> bool {
    match value {
        Value::Null => kind == "null",
        Value::Bool(_) => kind == "boolean",
        Value::Number(number) => {
            kind == "number"
                || kind == "integer" && number.as_f64().is_some_and(|number| number.fract() == 0.0)
        }
        Value::String(_) => kind == "string",
        Value::Array(_) => kind == "array",
        Value::Object(_) => kind == "object",
    }
}
