//! A schema in the few words of a function's signature, for a model that is not shown the schema.

use schemars::Schema;
use serde_json::Value;

use super::{
    loosen::flatten_top,
    simplify::{list, types},
};

/// As in `order_id: string, note?: string (Why it is refunded)`. The schema must be inlined and simplified.
pub(crate) fn signature(object: &Value) -> String {
    let mut flat = Schema::try_from(object.clone()).unwrap_or_default();
    flatten_top(&mut flat);
    fields_of(flat.as_value())
}

fn fields_of(object: &Value) -> String {
    let required = list(object.get("required")).unwrap_or_default();
    let fields = object["properties"].as_object().into_iter().flatten().map(|(name, field)| {
        let mark = if required.iter().any(|required| required == name) { "" } else { "?" };
        let about =
            field["description"].as_str().map(|text| format!(" ({})", text.replace('\n', " ")));
        format!("{name}{mark}: {}{}", type_of(field), about.unwrap_or_default())
    });
    fields.collect::<Vec<_>>().join(", ")
}

fn type_of(schema: &Value) -> String {
    let branches = list(schema.get("anyOf").or(schema.get("oneOf")));
    let kinds: Vec<_> = match (list(schema.get("enum")), branches) {
        (Some(values), _) => values.iter().map(Value::to_string).collect(),
        (_, Some(branches)) => branches.iter().map(type_of).collect(),
        _ => types(schema.get("type"))
            .into_iter()
            .map(|kind| match kind {
                "array" => format!("[{}]", type_of(&schema["items"])),
                "object" if schema["properties"].is_object() => {
                    format!("{{{}}}", fields_of(schema))
                }
                kind => kind.into(),
            })
            .collect(),
    };
    if kinds.is_empty() { "any".into() } else { kinds.join(" | ") }
}
