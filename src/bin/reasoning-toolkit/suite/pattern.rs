//! Describes calls by their tool and some of their arguments.

use std::fmt;

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{MapAccess, Visitor, value::MapAccessDeserializer},
};
use serde_json::{Map, Value};

pub type Arguments = Map<String, Value>;

/// In a file it is `{"tool": …, "arguments": …}`, or the tool's name alone.
#[derive(Clone, Deserialize, Serialize)]
#[serde(remote = "Self", deny_unknown_fields)]
pub struct Pattern {
    pub tool: String,
    #[serde(default)]
    pub arguments: Arguments,
}

impl Pattern {
    pub fn matches(&self, tool: &str, arguments: &Arguments) -> bool {
        self.tool == tool && is_subset(&self.arguments, arguments)
    }
}

pub fn is_subset(wanted: &Arguments, given: &Arguments) -> bool {
    wanted.iter().all(|(key, wanted)| fits(wanted, given.get(key).unwrap_or(&Value::Null)))
}

fn fits(wanted: &Value, given: &Value) -> bool {
    match (wanted, given) {
        (Value::Object(wanted), Value::Object(given)) => is_subset(wanted, given),
        (Value::Array(wanted), Value::Array(given)) => {
            wanted.len() == given.len()
                && wanted.iter().zip(given).all(|(wanted, given)| fits(wanted, given))
        }
        // 20 is 20.0, but two long ids must not be rounded into one.
        (Value::Number(wanted), Value::Number(given)) if wanted.is_f64() || given.is_f64() => {
            wanted.as_f64() == given.as_f64()
        }
        _ => wanted == given,
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.tool)?;
        if self.arguments.is_empty() {
            Ok(())
        } else {
            write!(f, " with {}", Value::Object(self.arguments.clone()))
        }
    }
}

impl Serialize for Pattern {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

// An untagged enum would hide a misspelt key.
impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct EitherForm;

        impl<'de> Visitor<'de> for EitherForm {
            type Value = Pattern;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a tool's name, or an object with `tool` and `arguments`")
            }

            fn visit_str<E>(self, tool: &str) -> Result<Pattern, E> {
                Ok(Pattern { tool: tool.into(), arguments: Arguments::new() })
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Pattern, A::Error> {
                Pattern::deserialize(MapAccessDeserializer::new(map))
            }
        }

        deserializer.deserialize_any(EitherForm)
    }
}
