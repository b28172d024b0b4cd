//! The schema of a guided step, as each provider takes it.
//!
//! Some servers sort the keys, so those of each object are named in the order that we need.

use serde_json::{Value, json};

use super::{
    definitions::{cannot_express, check_anthropic_totals, parameters, restricted},
    format::Format,
};
use crate::{
    error::Result,
    schema::{Dialect, Fit, loosen_for_grammar, misfit, odd_fields_as_text, restrict},
    tool::Tool,
};

const MAX_OPENING_CHARS: usize = 150;

/// One alternative of the schema: the tool's name, and its parameters.
pub(crate) fn step_alternative(tool: &dyn Tool, format: Format) -> Result<Value> {
    let mut schema = parameters(tool, format)?;
    loosen_for_grammar(&mut schema);
    if is_claudes(format) {
        // Claude has no looser form of a reply to fall back on.
        odd_fields_as_text(&mut schema, Dialect::AnthropicStrict);
        restrict(&mut schema, Dialect::AnthropicStrict)
            .map_err(|problem| cannot_express(tool, format, &problem))?;
    } else if format != Format::Gemini {
        // For a reply Gemini takes JSON Schema, and passes over the keywords that it does not know.
        schema = restricted(&schema, format).unwrap_or(schema);
    }
    let keywords = schema.ensure_object();
    keywords.entry("required").or_insert(json!([]));
    keywords.entry("additionalProperties").or_insert(false.into());
    let name =
        json!({ "type": "string", "enum": [tool.name()], "description": tool.description() });
    Ok(closed(json!({ "name": name, "parameters": schema })))
}

pub(crate) fn step_schema(
    mut alternatives: Vec<Value>,
    opening_key: Option<&str>,
    format: Format,
) -> Result<Value> {
    let mut fields = json!({});
    if let Some(key) = opening_key {
        fields[key] = json!({ "type": "string", "description": "In a few words" });
        if !is_claudes(format) {
            fields[key]["maxLength"] = MAX_OPENING_CHARS.into();
        }
    }
    fields["step"] = if alternatives.len() == 1 {
        alternatives.remove(0)
    } else {
        json!({ "anyOf": alternatives })
    };
    let schema = closed(fields);
    if is_claudes(format)
        && let Some(fields) = schema.as_object()
    {
        check_anthropic_totals(&[fields.clone().into()])?;
    }
    Ok(schema)
}

/// Whether a server that held the model to this `step_schema` could not have given the `reply`.
pub(crate) fn breaks_sent_schema(step_schema: &Value, reply: &str, format: Format) -> bool {
    let breaks = |reply| misfit(step_schema, &reply, "reply", Fit::Call).is_some();
    format.takes_reply_schema() && serde_json::from_str(reply).ok().is_none_or(breaks)
}

fn is_claudes(format: Format) -> bool {
    matches!(format, Format::Anthropic | Format::AnthropicStrict | Format::Bedrock)
}

/// The keys that OpenAI's two APIs share. It holds a model to the schema only if that is `strict`.
pub(super) fn named(schema: Value) -> Value {
    json!({ "name": "step", "strict": is_strict(&schema), "schema": schema })
}

fn is_strict(schema: &Value) -> bool {
    const KEYWORDS: [&str; 11] = [
        "type",
        "description",
        "properties",
        "required",
        "additionalProperties",
        "items",
        "enum",
        "anyOf",
        "minimum",
        "maximum",
        "maxLength",
    ];
    let Some(keywords) = schema.as_object() else { return false };
    let fields = schema["properties"].as_object();
    let is_closed = schema["additionalProperties"] == false
        && fields.map(|fields| fields.len()) == schema["required"].as_array().map(Vec::len);
    let inner = fields.into_iter().flat_map(|fields| fields.values());
    let mut inner =
        inner.chain(schema.get("items")).chain(schema["anyOf"].as_array().into_iter().flatten());
    keywords.keys().all(|keyword| KEYWORDS.contains(&keyword.as_str()))
        && ["type", "anyOf"].iter().any(|keyword| keywords.contains_key(*keyword))
        && (is_closed || fields.is_none() && !schema["type"].to_string().contains("object"))
        && (schema.get("items").is_some() || !schema["type"].to_string().contains("array"))
        && inner.all(is_strict)
}

fn closed(fields: Value) -> Value {
    let names: Vec<_> =
        fields.as_object().into_iter().flat_map(|fields| fields.keys().cloned()).collect();
    json!({ "type": "object", "properties": fields, "required": names, "additionalProperties": false })
}
