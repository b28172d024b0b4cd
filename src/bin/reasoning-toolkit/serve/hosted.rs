//! The two tool types that the gateway runs itself.

use reasoning_toolkit::{
    Call, Config, Examples, ReasoningOptions, ReplyMode, ThinkToolOptions, ThinkWhen, Toolset,
    create_think_tool,
};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use super::error::{ApiError, Result};
use crate::flags::warn_of_lost_events;

pub fn is_hosted(tool: &Value) -> bool {
    tool["type"] == "think" || tool["type"] == "reasoning_tools"
}

/// The toolset that a request's `tools` ask for, on top of the operator's options.
pub fn toolset(tools: &[Value], config: &Config) -> Result<Toolset> {
    let invalid = |error: reasoning_toolkit::Error| ApiError::invalid("tools", error);
    let of_type = |kind: &'static str| tools.iter().filter(move |tool| tool["type"] == kind);

    let config = match of_type("reasoning_tools").collect::<Vec<_>>()[..] {
        [] => config.clone().map_options(|options| options.think(false).analyze(false)),
        [tool] => {
            let overrides: Overrides = options_beside_type(tool)?;
            config.clone().map_options(|options| overrides.apply(options))
        }
        _ => return Err(ApiError::invalid("tools", "List `reasoning_tools` only once.")),
    };
    let mut builder = config.into_builder().map_err(invalid)?.on_sink_error(warn_of_lost_events);
    for tool in of_type("think") {
        builder = builder.tool(
            create_think_tool(options_beside_type::<Think>(tool)?.into_options())
                .map_err(invalid)?,
        );
    }
    let named =
        of_type("function").chain(of_type("custom")).filter_map(|tool| tool["name"].as_str());
    let toolset = builder.host_tools(named).build().map_err(invalid)?;
    refuse_guarded_built_ins(tools, &toolset)?;
    Ok(toolset)
}

/// A checkpoint cannot hold back a built-in tool such as `shell`, and must not seem to.
fn refuse_guarded_built_ins(tools: &[Value], toolset: &Toolset) -> Result<()> {
    let built_ins = tools.iter().filter(|tool| !is_hosted(tool) && tool["name"].is_null());
    let is_guarded =
        |kind: &&str| toolset.start_run().check_tool_call(Call::new(kind, "")).is_err();
    match built_ins.filter_map(|tool| tool["type"].as_str()).find(is_guarded) {
        None => Ok(()),
        Some(kind) => Err(ApiError::invalid(
            "tools",
            format!(
                "The gateway has a checkpoint on `{kind}`, but can hold back only function and custom tools."
            ),
        )),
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
