//! Answers MCP requests from a toolset.

use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock,
        GetPromptRequestParams, GetPromptResponse, GetPromptResult, Implementation,
        ListPromptsResult, ListToolsResult, PaginatedRequestParams, Prompt, PromptMessage, Role,
        ServerCapabilities, ServerConfig, Tool,
    },
    service::RequestContext,
};
use serde_json::{Map, Value, json};

use super::runs::Runs;
use crate::{
    error::{Error, ErrorKind, Result},
    provider::Format,
    tool::{Call, Reply, ReplyKind, wording::NOT_RUN},
    toolset::Toolset,
    trace::Reason,
};

const PROMPT_NAME: &str = "instructions";
const RUN_ID: &str = "run_id";
const MAX_RUN_ID_BYTES: usize = 128;

pub(super) struct Server {
    tools: Vec<Tool>,
    /// Tools that have an argument named `run_id` of their own, which must reach them.
    own_run_id: Vec<String>,
    instructions: Option<String>,
    runs: Runs,
}

impl Server {
    pub fn new(toolset: Toolset) -> Result<Self> {
        toolset.check_for_bare_run()?;
        toolset.check_none_must_wait("over MCP")?;
        // Examples that are turns have left the instructions, and would be lost without a word.
        toolset.few_shot_turns(Format::Mcp)?;

        let (mut tools, mut own_run_id) = (Vec::new(), Vec::new());
        for (tool, mut definition) in toolset.tools().iter().zip(toolset.definitions(Format::Mcp)?)
        {
            match definition["inputSchema"]["properties"].as_object_mut() {
                Some(properties) if !properties.contains_key(RUN_ID) => {
                    let description =
                        "Any id: the same for all calls on one user request, new for the next";
                    properties.insert(
                        RUN_ID.into(),
                        json!({ "type": "string", "description": description }),
                    );
                }
                _ => own_run_id.push(tool.name().to_owned()),
            }
            let passes_checkpoint = tool.is_reasoning() && !toolset.order().checkpoint.is_empty();
            if passes_checkpoint || toolset.is_followed(tool.name()) {
                match &mut definition["inputSchema"]["required"] {
                    Value::Array(required) => required.push(RUN_ID.into()),
                    none => *none = json!([RUN_ID]),
                }
            }
            let listed = serde_json::from_value(definition);
            tools.push(listed.map_err(|error| {
                Error::new(ErrorKind::Format, error.to_string()).caused_by(error)
            })?);
        }
        check_order_can_hold(&toolset, &own_run_id)?;
        let instructions = Some(toolset.system_prompt("")).filter(|text| !text.is_empty());
        Ok(Self { tools, own_run_id, instructions, runs: Runs::new(toolset) })
    }

    async fn call(&self, name: &str, mut arguments: Map<String, Value>) -> Reply {
        let is_ours = !self.own_run_id.iter().any(|tool| tool == name);
        let run_id = match is_ours.then(|| arguments.shift_remove(RUN_ID)).flatten() {
            None | Some(Value::Null) => String::new(),
            Some(Value::Number(id)) => id.to_string(),
            Some(Value::String(id)) if id.len() <= MAX_RUN_ID_BYTES => id,
            Some(_) => {
                return Reply::error("Call again with a short string as run_id, or without it.");
            }
        };
        let run_id = Some(run_id.trim()).filter(|id| !id.is_empty());
        let ((run, response), arguments) =
            (self.runs.get(run_id), Value::Object(arguments).to_string());
        let call = Call::new(name, &arguments).in_response(&response);
        if run_id.is_none() && run.toolset().is_guarded(name) {
            let message = format!(
                "{NOT_RUN} This tool needs a run_id. Give the same one to each call for this request, also to the look-ups and thoughts before it."
            );
            return run.finish_tool_call(
                call,
                Reply::refusal(Reason::InvalidValue, &message),
                None,
            );
        }
        run.call_one(call).await
    }
}

/// The server can follow only its own tools, and only by a `run_id` that is not theirs.
fn check_order_can_hold(toolset: &Toolset, own_run_id: &[String]) -> Result<()> {
    for name in toolset.names().filter(|name| toolset.is_followed(name)) {
        let problem = if toolset.tool(name).is_none() {
            "whose calls this server never sees"
        } else if own_run_id.iter().any(|tool| tool == name) {
            "whose own argument `run_id` hides the run of its calls"
        } else {
            continue;
        };
        let message = format!(
            "over MCP, `actions`, `require` and `checkpoint` cannot name `{name}`, {problem}"
        );
        return Err(Error::new(ErrorKind::Options, message));
    }
    Ok(())
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_tools().enable_prompts().build();
        let mut info = ServerConfig::new(capabilities).with_server_info(Implementation::new(
            env!("CARGO_PKG_NAME"),
            env!("CARGO_PKG_VERSION"),
        ));
        info.instructions = self.instructions.clone();
        info
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.clone()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let call = self.call(&request.name, request.arguments.unwrap_or_default());
        // Dropping the call stops its tool, and records it as cancelled.
        let reply = context.ct.run_until_cancelled(call).await;
        let reply = reply.unwrap_or_else(Reply::cancelled);
        if reply.kind == ReplyKind::Refused(Reason::UnknownTool) {
            return Err(ErrorData::invalid_params(reply.content().to_owned(), None));
        }
        let content = vec![ContentBlock::text(reply.content())];
        // The protocol has no way to force an answer, and an error is the next strongest thing.
        let is_error = reply.is_error() || reply.signal().is_some();
        Ok(if is_error { CallToolResult::error(content) } else { CallToolResult::success(content) }
            .into())
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        let prompt = |_| Prompt::new(PROMPT_NAME, Some("How to use this server's tools"), None);
        Ok(ListPromptsResult::with_all_items(self.instructions.iter().map(prompt).collect()))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        let instructions = self.instructions.as_ref().filter(|_| request.name == PROMPT_NAME);
        let instructions = instructions
            .ok_or_else(|| ErrorData::invalid_params("There is no such prompt.", None))?;
        Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, instructions)]).into())
    }
}
