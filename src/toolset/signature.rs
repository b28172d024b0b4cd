//! The names of a tool's arguments.

use std::{collections::BTreeSet, fmt};

use serde_json::Value;

use crate::{
    provider::{Format, parameters},
    tool::Tool,
};

pub(crate) type Names = BTreeSet<String>;

#[derive(Default)]
pub(super) struct Signature {
    pub names: Names,
    pub required: Names,
}

impl Signature {
    /// `None` if the schema takes arguments, and names none of them.
    pub fn of(tool: &dyn Tool) -> Option<Self> {
        let schema = Value::from(parameters(tool, Format::Mcp).ok()?);
        let required = schema["required"].as_array().into_iter().flatten();
        let required: Names = required.filter_map(Value::as_str).map(str::to_owned).collect();
        let names = &listed_in(&schema) | &required;
        let is_map = schema.get("additionalProperties").is_some_and(|others| others != false);
        (!names.is_empty() || !is_map).then_some(Self { names, required })
    }

    /// Whether the names can tell if a call of `guarded` is about what this look-up found.
    ///
    /// A name that is optional in both, such as a locale, cannot stand in for a key that it requires.
    pub fn can_vouch_for(&self, guarded: &Self) -> bool {
        let is_key = |name| {
            self.required.is_empty()
                || self.required.contains(name)
                || guarded.required.contains(name)
        };
        self.names.is_empty() || self.names.intersection(&guarded.names).any(is_key)
    }
}

fn listed_in(schema: &Value) -> Names {
    let own = schema["properties"].as_object().into_iter().flat_map(|listed| listed.keys());
    let branches = ["allOf", "anyOf", "oneOf"].into_iter().filter_map(|key| schema[key].as_array());
    own.cloned().chain(branches.flatten().flat_map(listed_in)).collect()
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({})", Vec::from_iter(self.names.iter().map(String::as_str)).join(", "))
    }
}
