//! The tools that the gateway runs itself.

use std::{collections::HashSet, sync::Arc};

use reasoning_toolkit::{
    Call, Config, ReasoningOptions, Tool, Toolset, create_dynamic_tool, create_reasoning_tools,
    create_think_tool,
    internal::{describe_host_tool, is_guarded},
};
use serde_json::Value;

use super::{
    error::{ApiError, Result},
    fields::list,
    history::SERVER_LABEL,
    options,
};

pub fn is_hosted(tool: &Value) -> bool {
    tool["type"] == "think" || is_toolkit(tool)
}

/// Typed SDKs cannot send an unknown type, but they can name an MCP server.
fn is_toolkit(tool: &Value) -> bool {
    tool["type"] == "reasoning_tools"
        || (tool["type"] == "mcp" && tool["server_label"] == SERVER_LABEL)
}

/// Whether the `operators` guards can hold back one of these tools, or one in their namespaces.
pub fn has_guarded(listed: &[Value], operators: &Toolset) -> bool {
    let mut all = listed.iter().chain(listed.iter().flat_map(|tool| list(&tool["tools"])));
    all.any(|tool| {
        tool["name"]
            .as_str()
            .or(tool["type"].as_str())
            .is_some_and(|name| is_guarded(operators, name))
    })
}

/// What a request's `tools` ask for, on top of the operator's options.
pub struct Hosted {
    pub tools: Toolset,
    /// The request has tools that are not the gateway's.
    pub has_other_tools: bool,
    toolkit_options: ReasoningOptions,
    plain_think_names: Vec<String>,
    clients_names: HashSet<String>,
}

impl Hosted {
    pub fn new(listed: &[Value], config: &Config) -> Result<Self> {
        let of_type = |kind: &'static str| listed.iter().filter(move |tool| tool["type"] == kind);
        let operators = config.options().clone();
        let toolkit_options =
            match listed.iter().filter(|tool| is_toolkit(tool)).collect::<Vec<_>>()[..] {
                [] => operators.think(false).analyze(false),
                [tool] => options::of_toolkit(tool, operators)?,
                _ => return Err(ApiError::invalid("tools", "List `reasoning_tools` only once.")),
            };
        let config = config.clone().map_options(|_| toolkit_options.clone());
        let mut builder = config.into_builder().map_err(invalid)?;
        let mut plain_think_names = Vec::new();
        for tool in of_type("think") {
            let tool = create_think_tool(options::of_think(tool)?).map_err(invalid)?;
            plain_think_names.push(tool.name().to_owned());
            builder = builder.tool(tool);
        }
        let named =
            of_type("function").chain(of_type("custom")).filter_map(|tool| tool["name"].as_str());
        let builder = of_type("function").filter_map(described).fold(builder, describe_host_tool);
        let tools = builder.host_tools(named).build().map_err(invalid)?;
        tools.check_for_bare_run().map_err(invalid)?;
        refuse_guarded_built_ins(listed, &tools)?;

        let in_namespaces = listed.iter().flat_map(|tool| list(&tool["tools"]));
        let names = listed.iter().chain(in_namespaces).filter_map(|tool| tool["name"].as_str());
        Ok(Self {
            tools,
            has_other_tools: !listed.iter().all(is_hosted),
            toolkit_options,
            plain_think_names,
            clients_names: names.map(str::to_owned).collect(),
        })
    }

    /// Whether a tool or a choice, as the upstream gets it, is one of the gateway's.
    pub fn is_reasoning(&self, tool: &Value) -> bool {
        tool["type"] == "function"
            && self.tools.tools().iter().any(|own| tool["name"] == own.name())
    }

    /// The tools that a hosted entry of `tool_choice` stands for.
    pub fn names_for(&self, entry: &Value) -> Result<Vec<String>> {
        let names = |tools: &[Arc<dyn Tool>]| -> Vec<String> {
            tools.iter().map(|tool| tool.name().to_owned()).collect()
        };
        let in_toolkit = |options: ReasoningOptions| -> Result<_> {
            Ok(names(create_reasoning_tools(options.add_few_shot(false)).map_err(invalid)?.tools()))
        };
        let options = self.toolkit_options.clone();
        let found = if let Some(name) = entry["name"].as_str() {
            names(self.tools.tools()).into_iter().filter(|own| own == name).collect()
        } else if is_toolkit(entry) {
            let in_toolkit = in_toolkit(options)?;
            return Ok(if in_toolkit.is_empty() { names(self.tools.tools()) } else { in_toolkit });
        } else if self.plain_think_names.is_empty() {
            in_toolkit(options.analyze(false))?
        } else {
            self.plain_think_names.clone()
        };
        if found.is_empty() {
            let message = format!("`tool_choice` asks for {entry}, which is not among the tools.");
            return Err(ApiError::invalid("tool_choice", message));
        }
        Ok(found)
    }

    /// A name that nobody declared is the model's text, which a log without text must not hold.
    pub fn fit_to_log<'a>(&self, call: Call<'a>) -> Call<'a> {
        if self.clients_names.contains(call.name()) || is_guarded(&self.tools, call.name()) {
            return call;
        }
        let unnamed = Call::new("unknown", call.arguments());
        call.call_id().map_or(unnamed, |id| unnamed.id(id))
    }
}

/// Only its name and its schema are used.
fn described(function: &Value) -> Option<impl Tool> {
    let schema = function["parameters"].as_object()?.clone();
    Some(create_dynamic_tool(function["name"].as_str()?, "", schema, |_| async { Ok(()) }))
}

fn invalid(error: reasoning_toolkit::Error) -> ApiError {
    ApiError::invalid("tools", error)
}

/// A checkpoint cannot hold back a built-in tool such as `shell`, and must not seem to.
fn refuse_guarded_built_ins(tools: &[Value], toolset: &Toolset) -> Result<()> {
    let built_ins = tools.iter().filter(|tool| !is_hosted(tool) && tool["name"].is_null());
    match built_ins.filter_map(|tool| tool["type"].as_str()).find(|kind| is_guarded(toolset, kind))
    {
        None => Ok(()),
        Some(kind) => Err(ApiError::invalid(
            "tools",
            format!(
                "The gateway has a guard on `{kind}`, but can hold back only function and custom tools."
            ),
        )),
    }
}
