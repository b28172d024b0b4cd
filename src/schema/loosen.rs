//! Rewrites after which a schema says in words what a provider would refuse as a keyword.
//!
//! Arguments are checked against the schema as it was written, so nothing goes unchecked.

use schemars::Schema;
use serde_json::{Map, Value, json};

use super::{
    dialect::{Dialect, in_words},
    misfit::{Fit, misfit},
    restrict::restrict,
    simplify::{describe, entries, list, types},
    subschemas::each_schema,
};

type Keywords = Map<String, Value>;

/// llama.cpp writes a rule for each repetition, and fails on a few thousand.
const MAX_REPETITIONS: u64 = 500;
const UNIONS: [&str; 3] = ["allOf", "anyOf", "oneOf"];
const CONDITIONS: [&str; 6] =
    ["not", "if", "then", "else", "dependentRequired", "dependentSchemas"];

/// Leaves a plain object at the top, with the fields of all its alternatives.
pub(crate) fn flatten_top(schema: &mut Schema) {
    let keywords = schema.ensure_object();
    let rules =
        take(keywords, |key| UNIONS.contains(&key) || CONDITIONS.contains(&key) || key == "enum");
    if rules.is_empty() {
        return;
    }
    let mut fields =
        keywords.get("properties").and_then(Value::as_object).cloned().unwrap_or_default();
    let mut required = list(keywords.get("required")).unwrap_or_default().to_vec();
    let (mut offered, rules) = (Map::new(), Value::from(rules));
    gather_fields(&rules, &mut offered);
    for (name, forms) in offered {
        fields.entry(name).or_insert(match list(Some(&forms)).unwrap_or_default() {
            [] => json!({}),
            [only] => only.clone(),
            _ => json!({ "anyOf": forms }),
        });
    }
    for name in fields.keys().map(|name| json!(name)) {
        if !required.contains(&name) && always_requires(&rules, &name) {
            required.push(name);
        }
    }
    keywords.insert("properties".into(), fields.into());
    if !required.is_empty() {
        keywords.insert("required".into(), required.into());
    }
    describe(keywords, &format!("Must also fit the JSON Schema {rules}"));
}

/// Adds each field that the schema or its alternatives name, with the list of its forms.
fn gather_fields(schema: &Value, offered: &mut Keywords) {
    for (name, form) in entries(schema, "properties") {
        if let Value::Array(forms) = offered.entry(name).or_insert(json!([]))
            && !forms.contains(form)
        {
            forms.push(form.clone());
        }
    }
    for name in list(schema.get("required")).unwrap_or_default().iter().filter_map(Value::as_str) {
        offered.entry(name).or_insert(json!([]));
    }
    let branches = UNIONS.iter().filter_map(|key| list(schema.get(key))).flatten();
    for branch in branches.chain(schema.get("then")).chain(schema.get("else")) {
        gather_fields(branch, offered);
    }
}

fn always_requires(schema: &Value, name: &Value) -> bool {
    let requires = |branch: &Value| always_requires(branch, name);
    let in_all = |key: &str| list(schema.get(key)).is_some_and(|all| all.iter().all(requires));
    list(schema.get("required")).is_some_and(|names| names.contains(name))
        || list(schema.get("allOf")).is_some_and(|parts| parts.iter().any(requires))
        || in_all("anyOf")
        || in_all("oneOf")
}

/// Leaves what a server can make a grammar of, in a schema that will stand inside another.
pub(crate) fn loosen_for_grammar(schema: &mut Schema) {
    schema.remove("$defs");
    each_schema(schema, &mut |keywords| {
        // It would point into the outer schema.
        if keywords.shift_remove("$ref").is_some() {
            describe(keywords, "A value of the same form as one that holds it.");
        }
        if !keywords.contains_key("anyOf")
            && let Some(branches) = keywords.shift_remove("oneOf")
        {
            keywords.insert("anyOf".into(), branches);
        }
    });
    each_schema(schema, &mut |keywords| {
        for (keyword, value) in keywords.clone() {
            let is_too_much = match keyword.as_str() {
                "minLength" | "maxLength" | "minItems" | "maxItems" => {
                    value.as_u64().is_none_or(|count| count > MAX_REPETITIONS)
                }
                other => other == "pattern",
            };
            if let Some(sentence) = in_words(&keyword, &value).filter(|_| is_too_much) {
                keywords.shift_remove(&keyword);
                describe(keywords, &sentence);
            }
        }
        let rules = take(keywords, |key| {
            CONDITIONS.contains(&key)
                || ["propertyNames", "contains", "minContains", "maxContains"].contains(&key)
        });
        if !rules.is_empty() {
            describe(keywords, &format!("Must also fit the JSON Schema {}", Value::from(rules)));
        }
    });
}

/// Asks for each field that `dialect` cannot express as text, which `fit_arguments` reads back.
pub(crate) fn odd_fields_as_text(schema: &mut Schema, dialect: Dialect) {
    let is_anything = |rest: &Value| rest == true || *rest == json!({});
    let has_fields = entries(schema.as_value(), "properties").next().is_some();
    if has_fields || schema.get("additionalProperties").is_none_or(is_anything) {
        take(schema.ensure_object(), |key| {
            ["additionalProperties", "patternProperties", "unevaluatedProperties"].contains(&key)
        });
    }
    let Some(Value::Object(fields)) = schema.get_mut("properties") else { return };
    for field in fields.values_mut() {
        let mut own = Schema::try_from(field.clone()).unwrap_or_default();
        if restrict(&mut own, dialect).is_ok() {
            continue;
        }
        // Where a text fits as it is, it would reach the tool as a text.
        let takes_text = types(field.get("type")).contains(&"string")
            || misfit(field, &json!("{}"), "", Fit::Call).is_none();
        let what = if takes_text { "A text" } else { "JSON, written as a string," };
        let description = format!("{what} that fits the JSON Schema {field}");
        *field = json!({ "type": "string", "description": description });
    }
}

fn take(keywords: &mut Keywords, is_wanted: impl Fn(&str) -> bool) -> Keywords {
    let (taken, kept) = std::mem::take(keywords).into_iter().partition(|(key, _)| is_wanted(key));
    *keywords = kept;
    taken
}
