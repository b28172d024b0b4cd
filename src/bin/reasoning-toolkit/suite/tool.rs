//! A suite's tools, in its own form or as a provider takes them.

use std::{collections::BTreeSet, ops::Not, sync::Arc};

use reasoning_toolkit::internal::{Fit, misfit_of_arguments};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::{
    definition::{Definition, read_definitions},
    mock::as_text,
    pattern::Arguments,
};

#[derive(Serialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub parameters: Arguments,
    /// For the calls that none of a task's results match.
    pub result: Option<String>,
    pub ends_run: bool,
    #[serde(skip_serializing_if = "Not::not")]
    pub acts: bool,
    /// What its MCP server says of it.
    #[serde(skip)]
    pub read_only_hint: Option<bool>,
    /// Of its entry in the file.
    #[serde(skip)]
    pub position: usize,
}

impl ToolSpec {
    pub fn parameter_names(&self) -> BTreeSet<String> {
        let properties = self.parameters.get("properties").and_then(Value::as_object);
        properties.into_iter().flat_map(Arguments::keys).cloned().collect()
    }

    /// Why a real tool would refuse these `arguments`.
    pub fn misfit(&self, arguments: &Arguments) -> Option<String> {
        misfit_of_arguments(&self.parameters, arguments, Fit::Call)
    }
}

/// One entry of `tools`, which in Gemini's form holds several.
#[derive(Deserialize)]
#[serde(expecting = "a tool, with `name`, `description` and `parameters`")]
struct Entry {
    #[serde(default, deserialize_with = "as_text")]
    result: Option<String>,
    #[serde(default, alias = "endsRun")]
    ends_run: bool,
    #[serde(default)]
    acts: bool,
    #[serde(flatten)]
    definition: Arguments,
}

#[derive(Deserialize)]
#[serde(try_from = "Entry")]
struct Read(Vec<ToolSpec>);

impl TryFrom<Entry> for Read {
    type Error = String;

    fn try_from(Entry { result, ends_run, acts, definition }: Entry) -> Result<Self, String> {
        let spec = |Definition { name, description, parameters }| ToolSpec {
            description: description.unwrap_or_else(|| name.clone()),
            name,
            parameters,
            result: result.clone(),
            ends_run,
            acts,
            read_only_hint: None,
            position: 0,
        };
        Ok(Self(read_definitions(&Value::Object(definition))?.into_iter().map(spec).collect()))
    }
}

pub(super) fn read_tools<'de, D: Deserializer<'de>>(
    list: D,
) -> Result<Vec<Arc<ToolSpec>>, D::Error> {
    let entries = Vec::<Read>::deserialize(list)?.into_iter().enumerate();
    let specs = entries.flat_map(|(position, Read(specs))| {
        specs.into_iter().map(move |spec| Arc::new(ToolSpec { position, ..spec }))
    });
    Ok(specs.collect())
}
