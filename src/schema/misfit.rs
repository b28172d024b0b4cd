//! Says how a value fails a schema. It knows the keywords that tools use, and lets all others pass.

use serde_json::Value;

use super::simplify::{list, types};
use crate::input::shorten;

/// How closely a value must follow its schema.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub enum Fit {
    /// A tool may ignore an unknown field, but an example that has one teaches a mistake.
    Example,
    /// As most tools take it: with unknown fields unless they are forbidden, and null for an absent one.
    Call,
    /// The same for some of a call's fields.
    Part,
}

/// Like `misfit`, for a tool's schema as it was written.
pub fn misfit_of_arguments(
    schema: &serde_json::Map<String, Value>,
    arguments: &serde_json::Map<String, Value>,
    fit: Fit,
) -> Option<String> {
    let mut schema = schema.clone().into();
    if let Err(problem) = super::inline(&mut schema) {
        return Some(format!("they cannot be checked, as the tool's schema is broken ({problem})"));
    }
    super::simplify(&mut schema);
    misfit(schema.as_value(), &arguments.clone().into(), "arguments", fit)
}

/// The first way in which `value` does not fit. The schema must be inlined and simplified.
pub(crate) fn misfit(schema: &Value, value: &Value, path: &str, fit: Fit) -> Option<String> {
    let items = |keyword| list(schema.get(keyword)).unwrap_or_default();
    let is_outside = |[low, high]: [&str; 2], size: Option<f64>| {
        let beyond = |keyword: &str, test: fn(&f64, &f64) -> bool| {
            size.zip(schema[keyword].as_f64()).is_some_and(|(size, bound)| test(&size, &bound))
        };
        beyond(low, f64::lt) || beyond(high, f64::gt)
    };
    if value.is_null() && schema["nullable"] == true {
        return None;
    }
    let kinds = types(schema.get("type"));
    let branches = [items("anyOf"), items("oneOf")].concat();
    let problem = if !kinds.is_empty() && !kinds.iter().any(|kind| has_type(value, kind)) {
        format!("must be of the type {}", kinds.join(" or "))
    } else if !items("enum").is_empty() && !items("enum").contains(value) {
        format!("must be one of {}", shorten(&schema["enum"].to_string(), 200))
    } else if value.as_f64().is_some_and(|number| {
        let bound = |keyword: &str| schema[keyword].as_f64();
        bound("exclusiveMinimum").is_some_and(|low| number <= low)
            || bound("exclusiveMaximum").is_some_and(|high| number >= high)
    }) || is_outside(["minimum", "maximum"], value.as_f64())
        || is_outside(["minItems", "maxItems"], value.as_array().map(|items| items.len() as f64))
        || is_outside(
            ["minLength", "maxLength"],
            value.as_str().map(|text| text.chars().count() as f64),
        )
    {
        "is outside its bounds".into()
    } else if !branches.is_empty()
        && branches.iter().all(|branch| misfit(branch, value, path, fit).is_some())
    {
        "fits none of its alternatives".into()
    } else {
        let whole = items("allOf").iter().find_map(|part| misfit(part, value, path, fit));
        return whole.or_else(|| inner_misfit(schema, value, path, fit));
    };
    Some(format!("`{path}` {problem}"))
}

fn inner_misfit(schema: &Value, value: &Value, path: &str, fit: Fit) -> Option<String> {
    if let Value::Array(items) = value {
        return items
            .iter()
            .find_map(|item| misfit(&schema["items"], item, &format!("{path}[]"), fit));
    }
    let fields = value.as_object()?;
    let takes_others = ["anyOf", "oneOf", "allOf", "patternProperties"]
        .iter()
        .any(|key| schema.get(key).is_some());
    let is_closed = schema
        .get("additionalProperties")
        .map_or(fit == Fit::Example && schema["properties"].is_object(), |rest| rest == false);
    let required = list(schema.get("required")).unwrap_or_default();
    let is_absent = |name: &str, field: &Value| {
        field.is_null()
            && fit != Fit::Example
            && (fit == Fit::Part || !required.contains(&name.into()))
    };
    let wrong =
        fields.iter().filter(|(name, field)| !is_absent(name, field)).find_map(|(name, field)| {
            let path = format!("{path}.{}", name.escape_debug());
            match schema["properties"].get(name) {
                Some(property) => misfit(property, field, &path, fit),
                None if is_closed && !takes_others => {
                    Some(format!("`{path}` is not one of its fields"))
                }
                None => misfit(&schema["additionalProperties"], field, &path, fit),
            }
        });
    let mut required = required.iter().filter(|_| fit != Fit::Part).filter_map(Value::as_str);
    wrong.or_else(|| {
        Some(format!("`{path}.{}` is missing", required.find(|name| !fields.contains_key(*name))?))
    })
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
