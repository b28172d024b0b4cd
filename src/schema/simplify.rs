//! Rewrites that keep a schema's meaning, and that every provider is better off with.

use std::{collections::HashSet, hash::Hash};

use schemars::{
    Schema,
    transform::{ReplaceConstValue, Transform},
};
use serde_json::{Map, Value};

use super::{inline::merge, subschemas::each_schema};

/// Every pair of them is compared.
const MAX_COMPARED_BRANCHES: usize = 1000;

pub(crate) fn simplify(schema: &mut Schema) {
    ReplaceConstValue::default().transform(schema);
    let steps: [fn(&mut Map<String, Value>); 6] =
        [unwrap_all_of, modernize, give_items, flatten_enum, relax_one_of, drop_noise];
    each_schema(schema, &mut |keywords| steps.iter().for_each(|step| step(keywords)));
}

/// Writes the keywords of older drafts as draft 2020-12 has them, which Anthropic insists on.
fn modernize(schema: &mut Map<String, Value>) {
    for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if schema.get(flag).is_some_and(Value::is_boolean)
            && schema.shift_remove(flag) == Some(true.into())
        {
            rename(schema, bound, flag);
        }
    }
    if schema.get("items").is_some_and(Value::is_array) {
        rename(schema, "items", "prefixItems");
        rename(schema, "additionalItems", "items");
    }
    if let Some(Value::Object(dependencies)) = schema.shift_remove("dependencies") {
        for (name, needs) in dependencies {
            let keyword = if needs.is_array() { "dependentRequired" } else { "dependentSchemas" };
            if let Value::Object(all) = schema.entry(keyword).or_insert(Map::new().into()) {
                all.insert(name, needs);
            }
        }
    }
}

fn rename(schema: &mut Map<String, Value>, old: &str, new: &str) {
    if let Some(value) = schema.shift_remove(old) {
        schema.insert(new.into(), value);
    }
}

/// OpenAI refuses a list without `items`.
fn give_items(schema: &mut Map<String, Value>) {
    if types(schema.get("type")).contains(&"array") && !schema.contains_key("unevaluatedItems") {
        schema.entry("items").or_insert(Map::new().into());
    }
}

/// Adds a line to a schema's description.
pub(super) fn describe(schema: &mut Map<String, Value>, sentence: &str) {
    let description = match schema.get("description").and_then(Value::as_str) {
        Some(description) => format!("{description}\n{sentence}"),
        None => sentence.to_owned(),
    };
    schema.insert("description".into(), description.into());
}

/// Older generators wrap a reference in `allOf` to describe it.
fn unwrap_all_of(schema: &mut Map<String, Value>) {
    unwrap_lone_branch(schema, "allOf");
}

/// Merges the only branch under `keyword` into the schema, and says whether it could.
pub(super) fn unwrap_lone_branch(schema: &mut Map<String, Value>, keyword: &str) -> bool {
    let Some([Value::Object(only)]) = list(schema.get(keyword)) else { return false };
    let mut own = schema.clone();
    own.shift_remove(keyword);
    let Some(merged) = merge(&own, only) else { return false };
    *schema = merged;
    true
}

/// Doc comments on an enum's variants make schemars write `oneOf`, which few providers take.
fn flatten_enum(schema: &mut Map<String, Value>) {
    let Some(branches) = list(schema.get("oneOf")) else { return };
    let is_plain_choice = |branch: &Value| {
        let is_known =
            |key: &String| ["type", "enum", "description", "title"].contains(&key.as_str());
        branch["enum"].is_array()
            && branch["type"] == "string"
            && branch.as_object().is_some_and(|keywords| keywords.keys().all(is_known))
    };
    if schema.contains_key("enum") || !branches.iter().all(is_plain_choice) {
        return;
    }
    let (mut values, mut meanings) = (Vec::new(), Vec::new());
    for branch in branches {
        let choices = list(branch.get("enum")).unwrap_or_default();
        if let Some(meaning) = branch["description"].as_str().filter(|text| !text.is_empty()) {
            let names: Vec<_> = choices.iter().filter_map(Value::as_str).collect();
            meanings.push(format!("{}: {meaning}", names.join(", ")));
        }
        values.extend_from_slice(choices);
    }
    // `oneOf` forbids a value that two branches have.
    if values.iter().collect::<HashSet<_>>().len() < values.len() {
        return;
    }
    if !meanings.is_empty() {
        describe(schema, &meanings.join("\n"));
    }
    schema.shift_remove("oneOf");
    schema.insert("type".into(), "string".into());
    schema.insert("enum".into(), values.into());
}

/// `anyOf` is taken more widely, and means the same when no value can fit two branches.
fn relax_one_of(schema: &mut Map<String, Value>) {
    if !schema.contains_key("anyOf")
        && list(schema.get("oneOf")).is_some_and(are_exclusive)
        && let Some(branches) = schema.shift_remove("oneOf")
    {
        schema.insert("anyOf".into(), branches);
    }
}

/// Drops what only names Rust types, or says nothing.
fn drop_noise(schema: &mut Map<String, Value>) {
    let is_number =
        types(schema.get("type")).iter().any(|&kind| kind == "number" || kind == "integer");
    schema.retain(|key, value| match key.as_str() {
        "$schema" | "$id" | "$comment" | "title" => false,
        "format" => !is_number,
        "default" => !value.is_null(),
        "description" => value != "",
        _ => true,
    });
}

fn are_exclusive(branches: &[Value]) -> bool {
    branches.len() <= MAX_COMPARED_BRANCHES
        && branches.iter().enumerate().all(|(position, first)| {
            branches[position + 1..].iter().all(|second| exclude_each_other(first, second))
        })
}

/// True only where it is certain: by type, by value, by a tag, or by a key that one forbids.
fn exclude_each_other(first: &Value, second: &Value) -> bool {
    let kinds = |schema| {
        let kinds = types(Value::get(schema, "type")).into_iter();
        kinds.map(|kind| if kind == "integer" { "number" } else { kind }).collect::<Vec<_>>()
    };
    let is_ruled_out_by_key = |needs: &Value, other: &Value| {
        let mut required =
            list(needs.get("required")).unwrap_or_default().iter().filter_map(Value::as_str);
        required.any(|name| match other["properties"].get(name) {
            Some(theirs) => exclude_each_other(&needs["properties"][name], theirs),
            None => {
                other["additionalProperties"] == false && other.get("patternProperties").is_none()
            }
        })
    };
    are_disjoint(&kinds(first), &kinds(second))
        || are_disjoint(
            list(first.get("enum")).unwrap_or_default(),
            list(second.get("enum")).unwrap_or_default(),
        )
        || (first["type"] == "object"
            && (is_ruled_out_by_key(first, second) || is_ruled_out_by_key(second, first)))
}

fn are_disjoint<T: Eq + Hash>(first: &[T], second: &[T]) -> bool {
    let [first, second] = [first, second].map(HashSet::<_>::from_iter);
    !first.is_empty() && !second.is_empty() && first.is_disjoint(&second)
}

pub(super) fn list(value: Option<&Value>) -> Option<&[Value]> {
    value?.as_array().map(Vec::as_slice)
}

/// What stands under a keyword such as `properties`.
pub(super) fn entries<'a>(
    schema: &'a Value,
    keyword: &str,
) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
    schema[keyword].as_object().into_iter().flatten()
}

/// The value of a `type` keyword, which is one name or a list of them.
pub(super) fn types(value: Option<&Value>) -> Vec<&str> {
    list(value)
        .unwrap_or(value.map_or(&[], std::slice::from_ref))
        .iter()
        .filter_map(Value::as_str)
        .collect()
}
