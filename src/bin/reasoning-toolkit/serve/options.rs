//! The options that a request may set on the gateway's tools.

use reasoning_toolkit::{Examples, ReasoningOptions, ReplyMode, ThinkToolOptions, ThinkWhen};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use super::error::{ApiError, Result};

pub fn of_think(tool: &Value) -> Result<ThinkToolOptions> {
    options_beside_type(tool).map(Think::into_options)
}

pub fn of_toolkit(tool: &Value, operators: ReasoningOptions) -> Result<ReasoningOptions> {
    if tool["type"] == "mcp" {
        return of_mcp_server(tool, operators);
    }
    Ok(options_beside_type::<Overrides>(tool)?.apply(operators))
}

/// Its other fields say how to reach a server, and some SDKs insist on them.
fn of_mcp_server(tool: &Value, operators: ReasoningOptions) -> Result<ReasoningOptions> {
    if !tool["require_approval"].is_null() && tool["require_approval"] != "never" {
        let message = "The gateway asks for no approval, so `require_approval` must be \"never\".";
        return Err(ApiError::invalid("tools", message));
    }
    let allowed = &tool["allowed_tools"];
    match allowed.get("tool_names").unwrap_or(allowed) {
        Value::Null => Ok(operators),
        Value::Array(names) if names.iter().all(|name| name == "think" || name == "analyze") => {
            let has = |name: &str| names.contains(&name.into());
            Ok(operators.think(has("think")).analyze(has("analyze")))
        }
        _ => Err(ApiError::invalid("tools", "`allowed_tools` can list `think` and `analyze`.")),
    }
}

fn options_beside_type<T: DeserializeOwned>(tool: &Value) -> Result<T> {
    let options = tool.as_object().into_iter().flatten().filter(|(key, _)| *key != "type");
    let options = options.map(|(key, value)| (key.clone(), value.clone())).collect();
    serde_json::from_value(options)
        .map_err(|error| ApiError::invalid("tools", format!("In {}: {error}", tool["type"])))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Think {
    name: Option<String>,
    description: Option<String>,
}

impl Think {
    fn into_options(self) -> ThinkToolOptions {
        let mut options = ThinkToolOptions::default().reply_mode(ReplyMode::Json);
        if let Some(name) = self.name {
            options = options.name(name);
        }
        if let Some(description) = self.description {
            // As a variable, a client's text is never run as a template.
            options = options.description("{{text}}").variable("text", description);
        }
        options
    }
}

/// Declares the options that a request may set, each under its setter's name.
macro_rules! overrides {
    ($($setter:ident $(or $alias:literal)?: $kind:ty,)*) => {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Overrides {
            $($(#[serde(alias = $alias)])? $setter: Option<$kind>,)*
        }

        impl Overrides {
            fn apply(self, mut options: ReasoningOptions) -> ReasoningOptions {
                $(if let Some(value) = self.$setter {
                    options = options.$setter(value);
                })*
                options
            }
        }
    };
}

// Templates are left out: they are programs, and would run on the operator's machine.
overrides! {
    think: bool,
    analyze: bool,
    add_instructions or "addInstructions": bool,
    add_few_shot or "addFewShot": bool,
    few_shot_examples or "fewShotExamples": Examples,
    keep_default_examples or "keepDefaultExamples": bool,
    few_shot_as_turns or "fewShotAsTurns": bool,
    think_when or "thinkWhen": ThinkWhen,
    rules: Vec<String>,
    think_name or "thinkName": String,
    think_description or "thinkDescription": String,
    analyze_name or "analyzeName": String,
    analyze_description or "analyzeDescription": String,
    reply_mode or "replyMode": ReplyMode,
    strict_arguments or "strictArguments": bool,
}
