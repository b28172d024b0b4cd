//! Says how a value fails a schema. It knows the keywords that tools use, and lets all others pass.

use serde_json::Value;

use super::simplify::{list, types};
use crate::input::shorten;

/// The first way in which `value` does not fit. The schema must be inlined and simplified.
pub(crate) fn misfit(schema: &Value, value: &Value, path: &str) -> Option<String> {
    let items = |keyword| list(schema.get(keyword)).unwrap_or_default();
    let is_outside = |[low, high]: [&str; 2], size: Option<f64>| {
        let beyond = |keyword: &str, test: fn(&f64, &f64) -> bool| {
            size.zip(schema[keyword].as_f64()).is_some_and(|(size, bound)| test(&size, &bound))
        };
        beyond(low, f64::lt) || beyond(high, f64::gt)
    };
    let kinds = types(schema.get("type"));
    let branches = [items("anyOf"), items("oneOf")].concat();
    let problem = if !kinds.is_empty() && !kinds.iter().any(|kind| has_type(value, kind)) {
        format!("must be of the type {}", kinds.join(" or "))
    } else if !items("enum").is_empty() && !items("enum").contains(value) {
        format!("must be one of {}", shorten(&schema["enum"].to_string(), 200))
    } else if is_outside(["minimum", "maximum"], value.as_f64())
        || is_outside(["minItems", "maxItems"], value.as_array().map(|items| items.len() as f64))
        || is_outside(
            ["minLength", "maxLength"],
            value.as_str().map(|text| text.chars().count() as f64),
        )
    {
        "is outside its bounds".into()
    } else if !branches.is_empty()
        && branches.iter().all(|branch| misfit(branch, value, path).is_some())
    {
        "fits none of its alternatives".into()
    } else {
        let whole = items("allOf").iter().find_map(|part| misfit(part, value, path));
        return whole.or_else(|| inner_misfit(schema, value, path));
    };
    Some(format!("`{path}` {problem}"))
}

fn inner_misfit(schema: &Value, value: &Value, path: &str) -> Option<String> {
    if let Value::Array(items) = value {
        return items.iter().find_map(|item| misfit(&schema["items"], item, &format!("{path}[]")));
    }
    let fields = value.as_object()?;
    // A tool may ignore an unknown field, but an example that has one teaches a mistake.
    let takes_others = ["anyOf", "oneOf", "allOf", "patternProperties"]
        .iter()
        .any(|key| schema.get(key).is_some());
    let is_closed = schema
        .get("additionalProperties")
        .map_or(schema["properties"].is_object(), |rest| rest == false);
    let wrong = fields.iter().find_map(|(name, field)| {
        let path = format!("{path}.{}", name.escape_debug());
        match schema["properties"].get(name) {
            Some(property) => misfit(property, field, &path),
            None if is_closed && !takes_others => {
                Some(format!("`{path}` is not one of its fields"))
            }
            None => misfit(&schema["additionalProperties"], field, &path),
        }
    });
    let mut required =
        list(schema.get("required")).unwrap_or_default().iter().filter_map(Value::as_str);
    wrong.or_else(|| {
        Some(format!("`{path}.{}` is missing", required.find(|name| !fields.contains_key(*name))?))
    })
}

fn has_type(value: &Value, kind: &str) -> bool {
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
