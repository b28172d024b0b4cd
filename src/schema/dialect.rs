//! What each provider's subset of JSON Schema does with a keyword.

use serde_json::Value;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    OpenAiStrict,
    AnthropicStrict,
    Gemini,
}

pub(super) enum Fate {
    Keep,
    /// The keyword has to go, and this sentence says what it said.
    Describe(String),
    /// The keyword never affected which values are valid.
    Drop,
    Refuse,
}

impl Dialect {
    pub(super) fn fate(self, keyword: &str, value: &Value) -> Fate {
        let sentence = match keyword {
            "type" | "description" | "properties" | "required" | "items" | "enum" | "anyOf" => {
                return Fate::Keep;
            }
            "additionalProperties" if self != Self::Gemini => return Fate::Keep,
            "$ref" | "$defs" if self == Self::OpenAiStrict => return Fate::Keep,
            "minimum" | "maximum" if self != Self::AnthropicStrict => return Fate::Keep,
            "default" if self != Self::OpenAiStrict => return Fate::Keep,
            "examples" | "deprecated" | "readOnly" | "writeOnly" => return Fate::Drop,
            "uniqueItems" if value == false => return Fate::Drop,
            _ if keyword.starts_with("x-") => return Fate::Drop,

            "additionalProperties" => "No other fields.".into(),
            "minimum" => format!("At least {value}."),
            "maximum" => format!("At most {value}."),
            "exclusiveMinimum" => format!("More than {value}."),
            "exclusiveMaximum" => format!("Less than {value}."),
            "multipleOf" => format!("A multiple of {value}."),
            "minLength" => format!("At least {value} characters."),
            "maxLength" => format!("At most {value} characters."),
            "minItems" => format!("At least {value} items."),
            "maxItems" => format!("At most {value} items."),
            "uniqueItems" => "No item twice.".into(),
            "pattern" => format!("Matches the pattern {}", value.as_str().unwrap_or_default()),
            "format" => format!("Format: {}.", value.as_str().unwrap_or_default()),
            "default" => format!("Default: {value}."),
            _ => return Fate::Refuse,
        };
        Fate::Describe(sentence)
    }
}
