//! A request's list of tools, with each schema fitted to the provider.

use std::sync::Arc;

use schemars::{Schema, transform::transform_subschemas};
use serde_json::{Value, json};

use super::{format::Format, gemini::Gemini, mcp};
use crate::{
    error::{Error, ErrorKind, Result},
    schema::{Dialect, inline, restrict, simplify},
    tool::{HAS_EXAMPLE_TURNS, Tool},
};

pub(crate) fn definitions(tools: &[Arc<dyn Tool>], format: Format) -> Result<Vec<Value>> {
    let schemas: Vec<_> =
        tools.iter().map(|tool| parameters(tool.as_ref(), format)).collect::<Result<_>>()?;
    if format == Format::AnthropicStrict {
        check_anthropic_totals(&schemas)?;
    }
    let strict = matches!(dialect(format), Some(Dialect::OpenAiStrict | Dialect::AnthropicStrict));
    let write = |(tool, schema): (&Arc<dyn Tool>, _)| match format.wire() {
        Ok(wire) => wire.definition(tool.as_ref(), schema, strict),
        Err(_) => mcp::definition(tool.as_ref(), schema),
    };
    let listed: Vec<_> = tools.iter().zip(schemas).map(write).collect();
    Ok(if format == Format::Gemini && !tools.is_empty() {
        vec![Gemini::declare(listed)]
    } else {
        listed
    })
}

/// The tool's schema as `format` takes it.
pub(crate) fn parameters(tool: &dyn Tool, format: Format) -> Result<Schema> {
    adapt(tool.schema(), format).map_err(|problem| {
        let message = format!("{format} cannot express tool `{}`: {problem}", tool.name());
        Error::new(ErrorKind::Format, message)
    })
}

fn adapt(mut schema: Schema, format: Format) -> Result<Schema, String> {
    schema.ensure_object().shift_remove(HAS_EXAMPLE_TURNS);
    inline(&mut schema)?;
    simplify(&mut schema);
    let root_union = ["oneOf", "anyOf", "allOf"].into_iter().find(|&key| schema.get(key).is_some());
    if let Some(keyword) = root_union.filter(|_| format != Format::Mcp) {
        return Err(format!("its arguments have `{keyword}` at the top; move that into a field"));
    }
    schema.ensure_object().entry("properties").or_insert_with(|| json!({}));
    if let Some(dialect) = dialect(format) {
        restrict(&mut schema, dialect)?;
    }
    Ok(schema)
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
         use the anthropic format, without `guided`"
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
