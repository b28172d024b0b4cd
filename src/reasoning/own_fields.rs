//! The fields that a user adds to a reasoning tool.

use schemars::Schema;
use serde_json::{Map, Value, json};

use super::lenient::{Fields, Problem, fold};
use crate::{
    error::{Error, ErrorKind, Result},
    schema::{Fit, inline, misfit, simplify},
    tool::is_valid_name,
};

type Object = Map<String, Value>;

/// Any other keyword at the top would be lost when the fields join ours.
const KEYWORDS: [&str; 9] = [
    "type",
    "properties",
    "required",
    "additionalProperties",
    "title",
    "description",
    "$schema",
    "$defs",
    "definitions",
];
const TYPES: [&str; 7] = ["string", "number", "integer", "boolean", "array", "object", "null"];
/// The user's fields stand before the first of these, so that the model fills them in before it decides.
const DECISIONS: [&str; 2] = ["action", "next_action"];

#[derive(Clone, Debug, Default)]
pub(super) struct OwnFields {
    properties: Object,
    required: Vec<String>,
}

impl OwnFields {
    /// Reads the `schema` that was given for `option`, to a tool whose fields are `ours`.
    pub fn new(option: &str, schema: Option<&Object>, ours: &[&str]) -> Result<Self> {
        let read = schema.map(|schema| Self::read_schema(schema, ours)).transpose();
        read.map(Option::unwrap_or_default)
            .map_err(|problem| Error::new(ErrorKind::Options, format!("`{option}` {problem}")))
    }

    fn read_schema(given: &Object, ours: &[&str]) -> Result<Self, String> {
        if let Some(key) = given.keys().find(|key| !KEYWORDS.contains(&key.as_str())) {
            return Err(format!(
                "takes the JSON Schema of an object, with its fields under `properties`, and not {key:?}"
            ));
        }
        let mut schema = Schema::from(given.clone());
        inline(&mut schema).map_err(|problem| format!("cannot be used: {problem}"))?;
        simplify(&mut schema);
        let schema = schema.to_value();
        let properties = schema["properties"]
            .as_object()
            .filter(|fields| !fields.is_empty())
            .filter(|_| given.get("type").is_none_or(|kind| kind == "object"));
        let properties =
            properties.ok_or("must describe an object with at least one field")?.clone();
        if schema.get("$defs").is_some() {
            return Err("cannot have a type that holds itself".into());
        }
        let required: Option<Vec<String>> = serde_json::from_value(schema["required"].clone())
            .map_err(|_| "needs a list of names under `required`")?;
        let required = required.unwrap_or_default();
        if let Some(name) = required.iter().find(|name| !properties.contains_key(*name)) {
            return Err(format!("requires {name:?}, which is not among its `properties`"));
        }
        let mut taken: Vec<_> = ours.iter().map(|name| fold(name)).collect();
        for (name, field) in &properties {
            let problem = if !is_valid_name(name) {
                "is no plain name"
            } else if taken.contains(&fold(name)) {
                "clashes with another field of the tool"
            } else if !is_schema(field) {
                "needs a schema, with a known `type`, a list for any `enum`, and numbers for bounds"
            } else {
                taken.push(fold(name));
                continue;
            };
            return Err(format!("has the field {name:?}, which {problem}"));
        }
        Ok(Self { properties, required })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.properties.keys().map(String::as_str)
    }

    pub fn add_to(&self, schema: &mut Schema) {
        if let Some(Value::Object(ours)) = schema.get_mut("properties") {
            insert_before_decision(ours, &self.properties);
        }
        if let Some(Value::Array(required)) = schema.get_mut("required") {
            required.extend(self.required.iter().cloned().map(Value::from));
        }
    }

    pub fn read(&self, sent: &mut Fields) -> Result<Object, Problem> {
        let mut read = Object::new();
        for (name, schema) in &self.properties {
            match sent.own(name, schema)? {
                Some(value) => drop(read.insert(name.clone(), value)),
                None if self.required.contains(name)
                    && misfit(schema, &Value::Null, name, Fit::Call).is_some() =>
                {
                    return Err(Problem::OwnField(format!("`{name}` is missing")));
                }
                None => {}
            }
        }
        Ok(read)
    }

    /// Why a step of an example with these `fields` would teach a mistake.
    pub fn misfit(&self, fields: &Object) -> Option<String> {
        let schema = json!({ "properties": self.properties, "required": self.required });
        misfit(&schema, &fields.clone().into(), "fields", Fit::Example)
    }

    /// What templates see of them.
    pub fn view(&self) -> Vec<Value> {
        let view = |(name, schema): (&String, &Value)| {
            let choices =
                schema["enum"].as_array().into_iter().flatten().filter(|choice| !choice.is_null());
            let choices: Vec<_> = choices
                .map(|choice| choice.as_str().map_or_else(|| choice.to_string(), str::to_owned))
                .collect();
            json!({ "name": name, "description": schema["description"].as_str().unwrap_or_default(), "choices": choices.join(", ") })
        };
        self.properties.iter().map(view).collect()
    }
}

pub(super) fn insert_before_decision(ours: &mut Object, own: &Object) {
    let is_later = |key: &String| DECISIONS.contains(&key.as_str()) || key == "confidence";
    for (name, value) in own {
        if !ours.contains_key(name) {
            ours.shift_insert(
                ours.keys().position(is_later).unwrap_or(ours.len()),
                name.clone(),
                value.clone(),
            );
        }
    }
}

fn is_schema(field: &Value) -> bool {
    let is_type = |kind: &Value| kind.as_str().is_some_and(|kind| TYPES.contains(&kind));
    let has_known_type = field.get("type").is_none_or(|kind| {
        is_type(kind) || kind.as_array().is_some_and(|kinds| kinds.iter().all(is_type))
    });
    let is_bound = |key: &str| key.starts_with("min") || key.starts_with("max");
    let has_numbers = field
        .as_object()
        .into_iter()
        .flatten()
        .all(|(key, value)| !is_bound(key) || value.is_number());
    (field.is_object() || *field == true)
        && has_numbers
        && has_known_type
        && field.get("enum").is_none_or(Value::is_array)
}
