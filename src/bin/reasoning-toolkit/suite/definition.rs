//! Reads a tool's definition back from any provider's form.

use serde_json::{Map, Value, json};

/// The keys under which Chat Completions, Bedrock and Gemini keep the definition itself.
const WRAPPERS: [&str; 4] =
    ["function", "toolSpec", "functionDeclarations", "function_declarations"];
const SCHEMA_KEYS: [&str; 5] =
    ["parameters", "input_schema", "inputSchema", "parametersJsonSchema", "parameters_json_schema"];
/// Keys that say nothing of what a tool is called with.
const OTHER_KEYS: [&str; 16] = [
    "type",
    "strict",
    "title",
    "annotations",
    "icons",
    "execution",
    "_meta",
    "outputSchema",
    "output_schema",
    "response",
    "responseJsonSchema",
    "behavior",
    "cache_control",
    "defer_loading",
    "input_examples",
    "allowed_callers",
];

/// A tool, in no provider's form.
pub struct Definition {
    pub name: String,
    /// Most providers let it be left out.
    pub description: Option<String>,
    pub parameters: Map<String, Value>,
}

/// The tools in one entry of a request's list.
pub fn read_definitions(entry: &Value) -> Result<Vec<Definition>, String> {
    let fields = entry.as_object().ok_or("a tool must be an object")?;
    let wrapper = WRAPPERS.into_iter().find(|key| fields.contains_key(*key));
    let own_keys = [&["name", "description"][..], &SCHEMA_KEYS].concat();
    let is_known = |key: &str| {
        OTHER_KEYS.contains(&key)
            || wrapper.map_or(own_keys.contains(&key), |wrapper| key == wrapper)
    };
    if let Some(key) = fields.keys().find(|key| !is_known(key)) {
        return Err(format!("unknown field `{key}` in a tool"));
    }
    match wrapper.map(|key| &entry[key]) {
        Some(Value::Array(several)) => {
            let each: Result<Vec<_>, _> = several.iter().map(read_definitions).collect();
            Ok(each?.into_iter().flatten().collect())
        }
        Some(one) => read_definitions(one),
        None => Ok(vec![read_one(entry)?]),
    }
}

fn read_one(tool: &Value) -> Result<Definition, String> {
    let text = |key| match &tool[key] {
        Value::String(text) => Ok(Some(text.clone())),
        Value::Null => Ok(None),
        _ => Err(format!("a tool's `{key}` must be text")),
    };
    let name =
        text("name")?.ok_or("a tool needs a `name`; one that the provider runs cannot be used")?;
    let schema = SCHEMA_KEYS.iter().map(|key| &tool[key]).find(|schema| !schema.is_null());
    let schema = schema.map(|schema| schema.get("json").unwrap_or(schema).clone());
    let mut schema = schema.unwrap_or_else(|| json!({ "type": "object", "properties": {} }));
    from_openapi(&mut schema);
    let Value::Object(parameters) = schema else {
        return Err(format!("the parameters of `{name}` must be a JSON Schema object"));
    };
    Ok(Definition { name, description: text("description")?, parameters })
}

/// Gemini writes types in capitals, and has an order for fields.
fn from_openapi(schema: &mut Value) {
    let Some(keywords) = schema.as_object_mut() else { return };
    keywords.shift_remove("propertyOrdering");
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("type", Value::String(kind)) => kind.make_ascii_lowercase(),
            ("properties", Value::Object(named)) => named.values_mut().for_each(from_openapi),
            ("anyOf", Value::Array(branches)) => branches.iter_mut().for_each(from_openapi),
            ("items", items) => from_openapi(items),
            _ => {}
        }
    }
}
