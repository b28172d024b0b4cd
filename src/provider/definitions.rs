//! A request's list of tools, with each schema fitted to the provider.

use std::sync::Arc;

use schemars::{Schema, transform::transform_subschemas};
use serde_json::{Value, json};

use super::{format::Format, gemini::Gemini, mcp};
use crate::{
    error::{Error, ErrorKind, Result},
    schema::{Dialect, flatten_top, inline, restrict, simplify},
    tool::{HAS_EXAMPLE_TURNS, Tool},
};

pub(crate) fn definitions(tools: &[Arc<dyn Tool>], format: Format) -> Result<Vec<Value>> {
    let mut strict_ones = Vec::new();
    let mut listed = Vec::new();
    for tool in tools {
        let plain = parameters(tool.as_ref(), format)?;
        // A tool that is beyond the format's subset goes as plain JSON Schema.
        let mut strict = restricted(&plain, format);
        if format == Format::AnthropicStrict {
            strict_ones.extend(strict.clone());
            if check_anthropic_totals(&strict_ones).is_err() {
                (_, strict) = (strict_ones.pop(), None);
            }
        }
        let (is_strict, schema) = (strict.is_some(), strict.unwrap_or(plain));
        listed.push(match format.wire() {
            Ok(wire) => wire.definition(tool.as_ref(), schema, is_strict),
            Err(_) => mcp::definition(tool.as_ref(), schema),
        });
    }
    Ok(if format == Format::Gemini && !tools.is_empty() {
        vec![Gemini::declare(listed)]
    } else {
        listed
    })
}

/// The tool's schema as plain JSON Schema. Only MCP takes alternatives at its top.
pub(crate) fn parameters(tool: &dyn Tool, format: Format) -> Result<Schema> {
    let mut schema = tool.schema();
    schema.ensure_object().shift_remove(HAS_EXAMPLE_TURNS);
    inline(&mut schema).map_err(|problem| cannot_express(tool, format, &problem))?;
    simplify(&mut schema);
    if format != Format::Mcp {
        flatten_top(&mut schema);
    }
    schema.ensure_object().entry("properties").or_insert_with(|| json!({}));
    Ok(schema)
}

/// The schema in the format's own subset, if the format has one and that can express it.
pub(super) fn restricted(schema: &Schema, format: Format) -> Option<Schema> {
    let (dialect, mut schema) = (dialect(format)?, schema.clone());
    restrict(&mut schema, dialect).ok().map(|()| schema)
}

pub(super) fn cannot_express(tool: &dyn Tool, format: Format, problem: &str) -> Error {
    let message = format!("{format} cannot express tool `{}`: {problem}", tool.name());
    Error::new(ErrorKind::Format, message)
}

/// Anthropic limits the strict tools of a request as a whole.
pub(super) fn check_anthropic_totals(schemas: &[Schema]) -> Result<()> {
    let mut counts = ParameterCounts::default();
    for schema in schemas {
        counts.add(&mut schema.clone());
    }
    let totals = [
        (schemas.len(), 20, "tools"),
        (counts.optional, 24, "optional parameters"),
        (counts.unions, 16, "parameters of a union type, such as `Option`,"),
    ];
    let Some((count, limit, what)) = totals.into_iter().find(|(count, limit, _)| count > limit)
    else {
        return Ok(());
    };
    let message = format!(
        "under a schema, Anthropic allows {limit} {what} in a request, and these tools make {count}; \
         switch `guided` off"
    );
    Err(Error::new(ErrorKind::Format, message))
}

#[derive(Default)]
struct ParameterCounts {
    optional: usize,
    unions: usize,
}

impl ParameterCounts {
    fn add(&mut self, schema: &mut Schema) {
        let required = schema.get("required").and_then(Value::as_array).map_or(0, Vec::len);
        if let Some(Value::Object(properties)) = schema.get("properties") {
            let is_union =
                |property: &&Value| property["type"].is_array() || property["anyOf"].is_array();
            self.optional += properties.len().saturating_sub(required);
            self.unions += properties.values().filter(is_union).count();
        }
        transform_subschemas(&mut |inner: &mut Schema| self.add(inner), schema);
    }
}

/// `None` for the formats that take any schema.
fn dialect(format: Format) -> Option<Dialect> {
    match format {
        Format::OpenAiChatStrict | Format::OpenAiResponsesStrict => Some(Dialect::OpenAiStrict),
        Format::AnthropicStrict => Some(Dialect::AnthropicStrict),
        Format::Gemini => Some(Dialect::Gemini),
        _ => None,
    }
}
