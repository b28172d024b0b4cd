//! An MCP server that a suite starts, and talks to on its standard input and output.

use std::{collections::BTreeMap, process::Stdio, time::Duration};

use anyhow::{Context, Result, anyhow};
use reasoning_toolkit::Reply;
use rmcp::{
    RoleClient, ServiceError,
    model::{CallToolRequestParams, CallToolResult, ProtocolVersion},
    service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService},
};
use serde_json::json;
use tokio::{sync::Mutex, task::JoinHandle, time::timeout};

use super::process::{Process, Tail};
use crate::suite::{Arguments, ServerSpec, Suite, ToolSpec};

/// Long enough for `npx` or `uvx` to fetch a server.
const START_TIME: Duration = Duration::from_secs(120);
const LAST_LINES: usize = 5;

pub struct Server {
    name: String,
    client: RunningService<RoleClient, ()>,
    program: Mutex<Program>,
}

struct Program {
    process: Process,
    /// Its chatter would tear the progress bar, and matters only if it breaks down.
    stderr: Option<JoinHandle<Tail>>,
}

impl Program {
    async fn last_words(&mut self) -> Option<String> {
        self.process.stop().await;
        let text = timeout(Duration::from_secs(1), self.stderr.take()?).await.ok()?.ok()?.text();
        let lines: Vec<_> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        Some(lines[lines.len().saturating_sub(LAST_LINES)..].join(" | "))
            .filter(|words| !words.is_empty())
    }
}

impl Server {
    pub async fn start_all(suite: &Suite) -> Result<BTreeMap<String, Self>> {
        let mut servers = BTreeMap::new();
        for (name, spec) in &suite.agent.servers {
            let server = Self::start(name, spec, suite).await;
            servers.insert(
                name.clone(),
                server.with_context(|| format!("cannot start the MCP server `{name}`"))?,
            );
        }
        Ok(servers)
    }

    async fn start(name: &str, spec: &ServerSpec, suite: &Suite) -> Result<Self> {
        // An older server can die of a probe for the stateless revision, so that comes second.
        let stateless = ClientLifecycleMode::Discover {
            preferred_versions: vec![ProtocolVersion::V_2026_07_28],
        };
        let mut failure = None;
        for lifecycle in [ClientLifecycleMode::Initialize, stateless] {
            let mut command = spec.command(&suite.folder)?;
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
            let mut process =
                Process::start(&mut command).with_context(|| spec.program().to_owned())?;
            let child = &mut process.child;
            let (pipes, chatter) = child
                .stdout
                .take()
                .zip(child.stdin.take())
                .zip(child.stderr.take())
                .context("it has no pipes")?;
            let stderr = tokio::spawn(async {
                let mut tail = Tail::default();
                tail.read(chatter, u64::MAX).await;
                tail
            });
            let mut program = Program { process, stderr: Some(stderr) };
            let error = match timeout(START_TIME, ().serve_with_lifecycle(pipes, lifecycle))
                .await
                .context("it does not answer")?
            {
                Ok(client) => {
                    return Ok(Self { name: name.into(), client, program: Mutex::new(program) });
                }
                Err(error) => error,
            };
            let was_refused = matches!(error, ClientInitializeError::JsonRpcError(_));
            let said = program.last_words().await.filter(|_| !was_refused);
            failure.get_or_insert(said.unwrap_or_else(|| error.to_string()));
            if !was_refused {
                break;
            }
        }
        Err(anyhow!(failure.unwrap_or_default()))
    }

    /// Each tool under the server's name for it, and as the model gets it.
    pub async fn list_tools(&self) -> Result<Vec<(String, ToolSpec)>> {
        let failed = || format!("the MCP server `{}` does not list its tools", self.name);
        let tools = timeout(START_TIME, self.client.list_all_tools()).await.with_context(failed)?;
        let tools = match tools {
            Ok(tools) => tools,
            Err(refusal @ ServiceError::McpError(_)) => return Err(refusal).with_context(failed),
            Err(error) => return Err(self.breakdown(error).await),
        };
        let spec = |tool: rmcp::model::Tool| ToolSpec {
            description: tool
                .description
                .filter(|text| !text.trim().is_empty())
                .unwrap_or(tool.name.clone())
                .into(),
            name: name_for_models(&tool.name),
            parameters: (*tool.input_schema).clone(),
            result: None,
            ends_run: false,
            position: 0,
        };
        Ok(tools.into_iter().map(|tool| (tool.name.to_string(), spec(tool))).collect())
    }

    /// Fails only if the server is gone. What it says against a call is for the model to read.
    pub async fn call(&self, tool: &str, arguments: &Arguments) -> Result<Reply> {
        let request = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments.clone());
        match self.client.call_tool(request).await {
            Ok(result) if result.is_error == Some(true) => Ok(Reply::error(text_of(&result))),
            Ok(result) => Ok(Reply::ok(text_of(&result))),
            Err(ServiceError::McpError(refusal)) => Ok(Reply::error(refusal.message)),
            Err(error) => Err(self.breakdown(error).await),
        }
    }

    async fn breakdown(&self, error: ServiceError) -> anyhow::Error {
        let said =
            self.program.lock().await.last_words().await.unwrap_or_else(|| error.to_string());
        anyhow!("the MCP server `{}` broke down: {said}", self.name)
    }

    /// Closes the server's input and lets it finish, so that a check sees what it has stored.
    pub async fn stop(&self) {
        self.client.cancellation_token().cancel();
        self.program.lock().await.process.stop().await;
    }
}

/// MCP allows names that providers refuse, such as `orders.get`.
fn name_for_models(name: &str) -> String {
    let start =
        if name.starts_with(|first: char| first.is_ascii_alphabetic()) { "" } else { "tool_" };
    let valid =
        |letter: char| if letter.is_ascii_alphanumeric() || letter == '-' { letter } else { '_' };
    start.chars().chain(name.chars().map(valid)).take(64).collect()
}

fn text_of(result: &CallToolResult) -> String {
    if let (true, Some(structured)) = (result.content.is_empty(), &result.structured_content) {
        return structured.to_string();
    }
    let texts = result.content.iter().map(|block| {
        let block = json!(block);
        let text = block["text"].as_str().or(block["resource"]["text"].as_str());
        text.map_or_else(
            || {
                let about = ["type", "name", "uri", "description"]
                    .map(|key| block[key].as_str().or(block["resource"][key].as_str()));
                format!("[{}]", about.into_iter().flatten().collect::<Vec<_>>().join(" "))
            },
            str::to_owned,
        )
    });
    texts.collect::<Vec<_>>().join("\n")
}
