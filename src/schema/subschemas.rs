//! Visits the schemas within a schema.

use schemars::{
    Schema,
    transform::{Transform, transform_subschemas},
};
use serde_json::{Map, Value};

/// Transforms those directly within, also under the keywords that schemars passes over.
pub(super) fn transform_inner(transform: &mut impl Transform, schema: &mut Schema) {
    transform_subschemas(transform, schema);
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
        let inner = match (keyword.as_str(), value) {
            ("dependentSchemas" | "dependencies", Value::Object(named)) => {
                named.values_mut().collect()
            }
            ("unevaluatedProperties" | "unevaluatedItems", rest) => vec![rest],
            _ => continue,
        };
        let inner = inner.into_iter().filter_map(|value| value.try_into().ok());
        inner.for_each(|inner| transform.transform(inner));
    }
}

/// Changes the keywords of the schema, and then those of each within it.
pub(super) fn each_schema(schema: &mut Schema, change: &mut dyn FnMut(&mut Map<String, Value>)) {
    if let Some(keywords) = schema.as_object_mut() {
        change(keywords);
    }
    transform_inner(&mut |inner: &mut Schema| each_schema(inner, change), schema);
}
