//! What each provider's subset of JSON Schema does with a keyword.

use serde_json::Value;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    OpenAiStrict,
    AnthropicStrict,
    Gemini,
}

pub(super) enum Treatment {
    Keep,
    /// The keyword has to go, and this sentence says what it said.
    Describe(String),
    /// The keyword never affected which values are valid.
    Drop,
    Refuse,
}

impl Dialect {
    pub(super) fn treatment(self, keyword: &str, value: &Value) -> Treatment {
        match keyword {
            "type" | "description" | "properties" | "required" | "items" | "enum" | "anyOf" => {
                Treatment::Keep
            }
            "additionalProperties" if self != Self::Gemini => Treatment::Keep,
            "$ref" | "$defs" if self == Self::OpenAiStrict => Treatment::Keep,
            "minimum" | "maximum" if self != Self::AnthropicStrict => Treatment::Keep,
            "default" if self != Self::OpenAiStrict => Treatment::Keep,
            "examples" | "deprecated" | "readOnly" | "writeOnly" => Treatment::Drop,
            "uniqueItems" if value == false => Treatment::Drop,
            _ if keyword.starts_with("x-") => Treatment::Drop,
            _ => in_words(keyword, value).map_or(Treatment::Refuse, Treatment::Describe),
        }
    }
}

/// What a keyword says, if a short sentence can say it.
pub(super) fn in_words(keyword: &str, value: &Value) -> Option<String> {
    Some(match keyword {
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
        "minProperties" => format!("At least {value} fields."),
        "maxProperties" => format!("At most {value} fields."),
        "uniqueItems" => "No item twice.".into(),
        "pattern" => format!("Matches the pattern {}", value.as_str().unwrap_or_default()),
        "format" => format!("Format: {}.", value.as_str().unwrap_or_default()),
        "default" => format!("Default: {value}."),
        _ => return None,
    })
}
