//! Describes calls by their tool and some of their arguments.

use std::fmt;

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{MapAccess, Visitor, value::MapAccessDeserializer},
};
use serde_json::{Map, Value};

use super::{texts::Texts, times::Times};

pub type Arguments = Map<String, Value>;

/// In a file it is `{"tool": …, "arguments": …}`, or the tool's name alone.
#[derive(Clone, Deserialize, Serialize)]
#[serde(remote = "Self", deny_unknown_fields)]
pub struct Pattern {
    pub tool: String,
    #[serde(default)]
    pub arguments: Arguments,
    /// The tools whose results the model had seen when it made the call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Texts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) times: Option<Times>,
}

impl Pattern {
    pub fn matches(&self, tool: &str, arguments: &Arguments) -> bool {
        self.tool == tool && is_subset(&self.arguments, arguments)
    }

    /// Whether a tool that reads its arguments loosely could take the call for this one.
    pub fn resembles(&self, tool: &str, arguments: &Arguments) -> bool {
        self.tool == tool && has_all(&self.arguments, arguments, is_alike)
    }

    pub fn after(&self) -> &[String] {
        self.after.as_ref().map_or(&[], Texts::as_slice)
    }

    /// How many calls it takes.
    pub(super) fn least(&self) -> usize {
        match self.times {
            Some(Times::Exactly(count)) => count.get().into(),
            _ => 1,
        }
    }
}

type Equality = fn(&Value, &Value) -> bool;

pub fn is_subset(wanted: &Arguments, given: &Arguments) -> bool {
    has_all(wanted, given, is_equal)
}

fn has_all(wanted: &Arguments, given: &Arguments, equality: Equality) -> bool {
    wanted
        .iter()
        .all(|(key, wanted)| fits(wanted, given.get(key).unwrap_or(&Value::Null), equality))
}

fn fits(wanted: &Value, given: &Value, equality: Equality) -> bool {
    match (wanted, given) {
        (Value::Object(wanted), Value::Object(given)) => has_all(wanted, given, equality),
        (Value::Array(wanted), Value::Array(given)) => {
            wanted.len() == given.len()
                && wanted.iter().zip(given).all(|(wanted, given)| fits(wanted, given, equality))
        }
        _ => equality(wanted, given),
    }
}

fn is_equal(wanted: &Value, given: &Value) -> bool {
    match (wanted, given) {
        // 20 is 20.0, but two long ids must not be rounded into one.
        (Value::Number(wanted), Value::Number(given)) if wanted.is_f64() || given.is_f64() => {
            wanted.as_f64() == given.as_f64()
        }
        _ => wanted == given,
    }
}

/// Also when one of them is the other's JSON in a string, as `"500"` is for 500.
fn is_alike(wanted: &Value, given: &Value) -> bool {
    let decoded = |value: &Value| serde_json::from_str::<Value>(value.as_str()?).ok();
    match (wanted.is_string(), given.is_string()) {
        (false, true) => decoded(given).is_some_and(|given| fits(wanted, &given, is_alike)),
        (true, false) => decoded(wanted).is_some_and(|wanted| fits(&wanted, given, is_alike)),
        _ => is_equal(wanted, given),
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
                Ok(Pattern {
                    tool: tool.into(),
                    arguments: Arguments::new(),
                    after: None,
                    times: None,
                })
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Pattern, A::Error> {
                Pattern::deserialize(MapAccessDeserializer::new(map))
            }
        }

        deserializer.deserialize_any(EitherForm)
    }
}
