//! A toolset's tools, as rig registers them.

use std::sync::Arc;

use rig_agent::tool::{DynamicTool, ToolExecutionError, ToolOutput, ToolResult};
use rig_core::message::ToolName;

use super::dispatches::{Caller, Dispatch, Dispatches};
use crate::{
    provider::{Format, parameters},
    run::call_without_panic,
    tool::{CallContext, Reply, Tool},
    toolset::Toolset,
    trace::Reason,
};

/// Marks the result of a tool that could not tell its run, and has left the call to the hook.
const LEFT_TO_THE_HOOK: &str = "reasoning_toolkit.left_to_the_hook";

pub(super) fn for_rig(toolset: &Toolset, dispatches: &Arc<Dispatches>) -> Vec<DynamicTool> {
    toolset
        .tools()
        .iter()
        .filter_map(|tool| dynamic_tool(tool.clone(), dispatches.clone()))
        .collect()
}

/// The tool runs in its run's context. The hook records the outcome, as other hooks leave it.
fn dynamic_tool(tool: Arc<dyn Tool>, dispatches: Arc<Dispatches>) -> Option<DynamicTool> {
    let (name, description) = (ToolName::new(tool.name()).ok()?, tool.description().to_owned());
    // rig adapts schemas to each provider itself. This form only spares it references, noise and
    // alternatives at the top.
    let schema = parameters(tool.as_ref(), Format::OpenAiChat).unwrap_or_else(|_| tool.schema());
    Some(DynamicTool::new_with_context(
        name,
        description,
        schema.into(),
        move |context, arguments| {
            let (tool, caller) = (tool.clone(), dispatches.caller(context));
            Box::pin(async move {
                let (tool, arguments) = (tool.as_ref(), &arguments.to_string());
                let reply = match caller {
                    Caller::Known(dispatch) => call_in_run(tool, arguments, &dispatch).await,
                    Caller::None => {
                        call_without_panic(tool, arguments, &CallContext::default()).await
                    }
                    Caller::Unclear => {
                        return Err(
                            ToolExecutionError::other("not run yet").with_code(LEFT_TO_THE_HOOK)
                        );
                    }
                };
                to_result(&reply).into_result()
            })
        },
    ))
}

pub(super) async fn call_in_run(tool: &dyn Tool, arguments: &str, dispatch: &Dispatch) -> Reply {
    let context = dispatch.run.context(dispatch.call.as_call());
    let reply = call_without_panic(tool, arguments, &context).await;
    dispatch.reply.get_or_init(|| reply).clone()
}

pub(super) fn was_left_to_the_hook(result: &ToolResult) -> bool {
    result.error().is_some_and(|error| error.code() == Some(LEFT_TO_THE_HOOK))
}

pub(super) fn to_result(reply: &Reply) -> ToolResult {
    let content = reply.content();
    if reply.is_error() {
        ToolResult::failed(ToolExecutionError::other(content).with_model_feedback(content))
    } else {
        ToolResult::success(ToolOutput::text(content))
    }
}

pub(super) fn to_reply(result: &ToolResult) -> Reply {
    let content = result.output().render();
    match result.error() {
        _ if result.is_success() => Reply::ok(content),
        _ if result.is_skipped() => Reply::refusal(Reason::Declined, &content),
        // rig keeps the operator's message apart from what the model reads.
        Some(error) if error.message() != content => Reply::error(content).caused_by(error),
        error => match error.and_then(std::error::Error::source) {
            Some(cause) => Reply::error(content).caused_by(cause),
            None => Reply::error(content),
        },
    }
}
