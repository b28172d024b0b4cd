//! A toolset's tools, as rig registers them.

use std::sync::Arc;

use rig_agent::tool::{DynamicTool, ToolExecutionError, ToolOutput, ToolResult};
use rig_core::message::ToolName;

use crate::{
    provider::{Format, parameters},
    run::call_without_panic,
    tool::{CallContext, Outcome, Reply, Tool},
    toolset::Toolset,
};

/// Marks an error as a refusal of the arguments, on its way through rig to the hook.
const REFUSED: &str = "reasoning_toolkit.refused";

pub(super) fn for_rig(toolset: &Toolset) -> Vec<DynamicTool> {
    toolset.tools().iter().filter_map(|tool| dynamic_tool(tool.clone())).collect()
}

/// rig does not tell a tool which prompt calls it, so the tool runs outside any run, and the hook
/// records the outcome.
fn dynamic_tool(tool: Arc<dyn Tool>) -> Option<DynamicTool> {
    let name = ToolName::new(tool.name()).ok()?;
    // rig adapts schemas to each provider itself. This form only spares it references and noise.
    let schema = parameters(tool.as_ref(), Format::Mcp).unwrap_or_else(|_| tool.schema());
    Some(DynamicTool::new(name, tool.description().to_owned(), schema.into(), move |arguments| {
        let tool = tool.clone();
        Box::pin(async move {
            let reply =
                call_without_panic(tool.as_ref(), &arguments.to_string(), &CallContext::default())
                    .await;
            to_result(&reply).into_result()
        })
    }))
}

pub(super) fn to_result(reply: &Reply) -> ToolResult {
    let error = || ToolExecutionError::other(reply.content()).with_model_feedback(reply.content());
    match reply.outcome {
        Outcome::Step(_) | Outcome::Success => {
            ToolResult::success(ToolOutput::text(reply.content()))
        }
        Outcome::Failure => ToolResult::failed(error()),
        Outcome::Refused { .. } => ToolResult::failed(error().with_code(REFUSED)),
    }
}

pub(super) fn to_reply(result: &ToolResult) -> Reply {
    let content = result.output().render();
    if result.is_success() {
        Reply::ok(content)
    } else if result.is_skipped() {
        Reply::refusal("declined", &content)
    } else if result.error().is_some_and(|error| error.code() == Some(REFUSED)) {
        Reply::refusal("invalid_value", &content)
    } else {
        Reply::error(content)
    }
}
