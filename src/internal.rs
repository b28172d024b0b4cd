//! What the binary shares with the library. It is no part of the API, and can change at any time.
//!
//! Each function opens the private method of its name, which has the documentation.
#![allow(missing_docs)]

use std::path::PathBuf;

use crate::{Config, Event, ReasoningOptions, Tool, Toolset, ToolsetBuilder, compare::Scoreboard};
pub use crate::{
    compare::rounding::figure,
    input::DataFile,
    mcp::process::Process,
    schema::{Fit, misfit_of_arguments},
    toolset::is_named_as_lookup,
};

pub fn files(config: &Config) -> &[PathBuf] {
    config.files()
}

pub fn into_control(config: Config) -> Config {
    config.into_control()
}

pub fn into_guided(options: ReasoningOptions) -> ReasoningOptions {
    options.into_guided()
}

pub fn without_host_tools(config: Config) -> Config {
    config.without_host_tools()
}

pub fn with_actions(config: Config, names: impl IntoIterator<Item = String>) -> Config {
    config.with_actions(names)
}

pub fn describe_host_tool(builder: ToolsetBuilder, tool: impl Tool) -> ToolsetBuilder {
    builder.describe_host_tool(tool)
}

pub fn cues(tools: &Toolset) -> Vec<&str> {
    tools.in_use(true).all_cues().collect()
}

pub fn is_guarded(tools: &Toolset, tool: &str) -> bool {
    tools.is_guarded(tool)
}

pub fn reasoning_tool<'a>(tools: &'a Toolset, name: &str) -> Option<&'a dyn Tool> {
    tools.reasoning_tool(name)
}

pub fn starts_a_run(runs: &Scoreboard, event: &Event) -> bool {
    runs.starts_a_run(event)
}

pub fn settle_unscored(runs: &Scoreboard, is_solved: impl Fn(&str) -> Option<bool>) -> Scoreboard {
    runs.settle_unscored(is_solved)
}
