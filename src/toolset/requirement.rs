//! What must come before a call.

use std::{collections::BTreeMap, fmt};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{MapAccess, Visitor, value::MapAccessDeserializer},
};

pub(crate) type Pairs = BTreeMap<String, String>;

/// A look-up that a tool [requires](crate::Guards::require). A tool's name converts into one.
///
/// Arguments of one name must agree whenever both calls have them. So looking up order A1 does not
/// admit a refund of B2. If the look-up takes arguments and the tools share none, the toolset fails
/// to build. Say then which are [the same](Self::same_as), or that [any will do](Self::with_any_arguments).
///
/// In a file it is that name, or `{"tool": "get_order", "same": "order_id"}`. `same` also takes a
/// list, or an object from the guarded tool's arguments to the look-up's. An empty list lets any
/// look-up do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(remote = "Self", deny_unknown_fields)]
#[must_use]
pub struct Requirement {
    pub(crate) tool: String,
    /// From each argument of the guarded tool to the look-up's argument that must agree with it.
    #[serde(default, deserialize_with = "read_pairs")]
    pub(crate) same: Option<Pairs>,
}

impl Requirement {
    /// A successful result of `tool`, for the same arguments.
    pub fn new(tool: impl Into<String>) -> Self {
        Self { tool: tool.into(), same: None }
    }

    /// Lets any successful result do, whatever its arguments.
    pub fn with_any_arguments(self) -> Self {
        Self { same: Some(Pairs::new()), ..self }
    }

    /// Names an argument that must agree. Only those that you name are then compared.
    pub fn same(self, argument: &str) -> Self {
        self.same_as(argument, argument)
    }

    /// The same where the look-up has another name for the argument.
    pub fn same_as(mut self, argument: &str, in_lookup: &str) -> Self {
        self.same.get_or_insert_default().insert(argument.into(), in_lookup.into());
        self
    }

    /// The two ways to mend a rule whose tools share no argument.
    pub(crate) fn remedies(lookup: &str) -> String {
        format!(
            "Name the arguments that must agree: `{{ tool = \"{lookup}\", same = {{ ARGUMENT = \"ITS_NAME_IN_THE_LOOKUP\" }} }}`, or `Requirement::same_as` in code. Or let any look-up do: `{{ tool = \"{lookup}\", same = [] }}`, or `Requirement::with_any_arguments`."
        )
    }
}

impl From<&str> for Requirement {
    fn from(tool: &str) -> Self {
        Self::new(tool)
    }
}

impl From<String> for Requirement {
    fn from(tool: String) -> Self {
        Self::new(tool)
    }
}

fn read_pairs<'de, D: Deserializer<'de>>(same: D) -> Result<Option<Pairs>, D::Error> {
    #[derive(Deserialize)]
    #[serde(
        untagged,
        expecting = "expected an argument's name, a list of them, or an object of names"
    )]
    enum Same {
        One(String),
        Several(Vec<String>),
        Renamed(BTreeMap<String, String>),
    }

    Ok(Some(match Same::deserialize(same)? {
        Same::One(name) => [(name.clone(), name)].into(),
        Same::Several(names) => names.into_iter().map(|name| (name.clone(), name)).collect(),
        Same::Renamed(pairs) => pairs,
    }))
}

impl Serialize for Requirement {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.same.is_none() {
            self.tool.serialize(serializer)
        } else {
            Self::serialize(self, serializer)
        }
    }
}

// An untagged enum would hide a misspelt key.
impl<'de> Deserialize<'de> for Requirement {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct NameOrObject;

        impl<'de> Visitor<'de> for NameOrObject {
            type Value = Requirement;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a tool's name, or an object with `tool` and `same`")
            }

            fn visit_str<E>(self, tool: &str) -> Result<Requirement, E> {
                Ok(tool.into())
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Requirement, A::Error> {
                Requirement::deserialize(MapAccessDeserializer::new(map))
            }
        }

        deserializer.deserialize_any(NameOrObject)
    }
}
