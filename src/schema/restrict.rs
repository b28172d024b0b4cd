//! Fits a schema into a provider's subset of JSON Schema, or says why it does not fit.

use schemars::Schema;
use serde_json::{Map, Value, json};

use super::{
    bounds::has_type,
    dialect::{Dialect, Treatment},
    simplify::{describe, list, types, unwrap_lone_branch},
};

type Keywords = Map<String, Value>;

const TOP: &str = "arguments";

pub(crate) fn restrict(schema: &mut Schema, dialect: Dialect) -> Result<(), String> {
    visit(schema.ensure_object(), TOP, dialect)
}

fn visit(schema: &mut Keywords, path: &str, dialect: Dialect) -> Result<(), String> {
    let here = |problem| format!("`{path}` {problem}");
    let is_nullable = dialect == Dialect::Gemini && take_null(schema);
    check_shape(schema).map_err(here)?;
    if dialect == Dialect::OpenAiStrict {
        require_all(schema, path)?;
    }
    sort_out_keywords(schema, dialect).map_err(here)?;

    for (keyword, value) in schema.iter_mut() {
        let inner: Vec<_> = match (keyword.as_str(), value) {
            ("properties" | "$defs", Value::Object(named)) => {
                named.iter_mut().map(|(name, inner)| (format!("{path}.{name}"), inner)).collect()
            }
            ("anyOf", Value::Array(branches)) => {
                branches.iter_mut().map(|branch| (path.to_owned(), branch)).collect()
            }
            ("items", items) => vec![(format!("{path}[]"), items)],
            _ => continue,
        };
        for (path, inner) in inner {
            let inner = inner.as_object_mut().ok_or_else(|| format!("`{path}` {NEEDS_A_TYPE}"))?;
            visit(inner, &path, dialect)?;
        }
    }

    match dialect {
        Dialect::OpenAiStrict => finish_strict(schema),
        Dialect::AnthropicStrict => {
            finish_strict(schema);
            split_enum_by_type(schema).map_err(here)?;
            drop_type_beside_alternatives(schema);
        }
        Dialect::Gemini if path != TOP && schema.get("properties") == Some(&json!({})) => {
            return Err(here("is an object without fields".into()));
        }
        Dialect::Gemini => finish_gemini(schema, is_nullable).map_err(here)?,
    }
    Ok(())
}

const NEEDS_A_TYPE: &str = "takes any value; give it a type";

fn check_shape(schema: &Keywords) -> Result<(), String> {
    let has = |keyword| schema.contains_key(keyword);
    let kinds = types(schema.get("type"));
    let has_free_keys = has("patternProperties")
        || schema.get("additionalProperties").map_or(!has("properties"), |rest| rest != false);
    let problem = if has("prefixItems") {
        "is a tuple; use a struct with named fields"
    } else if has("properties") && (has("anyOf") || has("oneOf")) {
        "mixes fields with alternatives; move the alternatives into a field"
    } else if kinds.contains(&"object") && has_free_keys && !has("anyOf") && !has("oneOf") {
        "is a map with free keys; use a list of key and value pairs"
    } else if !["type", "enum", "anyOf", "oneOf", "allOf", "$ref"].into_iter().any(has) {
        NEEDS_A_TYPE
    } else {
        return Ok(());
    };
    Err(problem.into())
}

fn sort_out_keywords(schema: &mut Keywords, dialect: Dialect) -> Result<(), String> {
    for (keyword, value) in schema.clone() {
        match dialect.treatment(&keyword, &value) {
            Treatment::Keep => continue,
            Treatment::Drop => {}
            Treatment::Describe(sentence) => describe(schema, &sentence),
            Treatment::Refuse if keyword == "$ref" || keyword == "$defs" => {
                return Err("holds a recursive type".into());
            }
            Treatment::Refuse => return Err(format!("uses the keyword `{keyword}`")),
        }
        schema.shift_remove(&keyword);
    }
    Ok(())
}

/// OpenAI wants every field sent, so an optional one needs a value that stands for its absence.
fn require_all(schema: &mut Keywords, path: &str) -> Result<(), String> {
    let Some(Value::Object(properties)) = schema.get("properties") else { return Ok(()) };
    let required = list(schema.get("required")).unwrap_or_default();
    for (name, property) in properties {
        let is_required = required.iter().any(|required| required == name);
        if !is_required && !takes_null(property) && property.get("default").is_none() {
            return Err(format!(
                "`{path}.{name}` is optional, but has no default and cannot be null; make it an `Option`"
            ));
        }
    }
    let names = properties.keys().cloned().collect();
    schema.insert("required".into(), names);
    Ok(())
}

fn takes_null(schema: &Value) -> bool {
    schema == true
        || types(schema.get("type")).contains(&"null")
        || list(schema.get("anyOf")).is_some_and(|branches| branches.iter().any(takes_null))
}

fn finish_strict(schema: &mut Keywords) {
    if types(schema.get("type")).contains(&"object") && !schema.contains_key("anyOf") {
        schema.entry("properties").or_insert_with(|| json!({}));
        schema.entry("required").or_insert_with(|| json!([]));
        schema.insert("additionalProperties".into(), false.into());
    }
    // OpenAI allows nothing beside a reference.
    if schema.len() > 1
        && let Some(reference) = schema.shift_remove("$ref")
    {
        schema.insert("anyOf".into(), json!([{ "$ref": reference }]));
    }
}

/// Anthropic refuses a list of types beside `enum`, so each type becomes an alternative.
fn split_enum_by_type(schema: &mut Keywords) -> Result<(), String> {
    let (Some(kinds), Some(values)) = (list(schema.get("type")), list(schema.get("enum"))) else {
        return Ok(());
    };
    if schema.contains_key("anyOf") {
        return Err("has several types, listed values and alternatives; keep only `anyOf`".into());
    }
    let branches = kinds.iter().filter_map(|kind| {
        let values: Vec<_> = values
            .iter()
            .filter(|value| has_type(value, kind.as_str().unwrap_or_default()))
            .collect();
        match values[..] {
            [] => None,
            [Value::Null] => Some(json!({ "type": kind })),
            _ => Some(json!({ "type": kind, "enum": values })),
        }
    });
    let branches: Vec<_> = branches.collect();
    if branches.is_empty() {
        return Err("lists no value of its own types".into());
    }
    schema.retain(|keyword, _| keyword != "type" && keyword != "enum");
    schema.insert("anyOf".into(), branches.into());
    unwrap_lone_branch(schema, "anyOf");
    Ok(())
}

/// Anthropic refuses `type` beside `anyOf`. Each alternative has a type of its own by now, so only
/// those that the outer one rules out must go.
fn drop_type_beside_alternatives(schema: &mut Keywords) {
    let outer = schema.get("type").cloned();
    let Some(Value::Array(branches)) = schema.get_mut("anyOf").filter(|_| outer.is_some()) else {
        return;
    };
    let is_allowed = |kind: &&str| {
        types(outer.as_ref())
            .iter()
            .any(|outer| outer == kind || (*outer, *kind) == ("number", "integer"))
    };
    branches.retain(|branch| {
        branch.get("type").is_none() || types(branch.get("type")).iter().any(is_allowed)
    });
    schema.shift_remove("type");
}

/// Gemini has no `null` type. Takes it out, and says whether it was there.
fn take_null(schema: &mut Keywords) -> bool {
    let mut found = false;
    for (keyword, null) in
        [("type", json!("null")), ("enum", Value::Null), ("anyOf", json!({ "type": "null" }))]
    {
        if let Some(Value::Array(items)) = schema.get_mut(keyword) {
            found |= items.contains(&null);
            items.retain(|item| *item != null);
        }
    }
    if let Some([only]) = list(schema.get("type")) {
        schema.insert("type".into(), only.clone());
    }
    if unwrap_lone_branch(schema, "anyOf") {
        found |= take_null(schema);
    }
    found
}

fn finish_gemini(schema: &mut Keywords, is_nullable: bool) -> Result<(), String> {
    if list(schema.get("enum")).is_some_and(|values| !values.iter().all(Value::is_string)) {
        return Err("lists values that are not strings".into());
    }
    if schema.get("type").is_some_and(|kind| kind.is_array() || kind == "null") {
        return Err("has several types, or only `null`; use `anyOf`, or one type".into());
    }
    if is_nullable {
        schema.insert("nullable".into(), true.into());
    }
    // Without this, Gemini does not promise to write fields in the schema's order.
    if let Some(Value::Object(properties)) = schema.get("properties")
        && properties.len() > 1
    {
        let order = properties.keys().cloned().collect();
        schema.insert("propertyOrdering".into(), order);
    }
    Ok(())
}
