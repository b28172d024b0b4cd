//! An MCP server that a suite starts, and talks to on its standard input and output.

use std::{
    collections::BTreeMap,
    io::{Read, Seek},
    process::Stdio,
    time::Duration,
};

use anyhow::{Context, Result, anyhow};
use reasoning_toolkit::Reply;
use rmcp::{
    RoleClient, ServiceError, ServiceExt,
    model::{CallToolRequestParams, CallToolResult},
    service::RunningService,
};
use serde_json::json;
use tokio::{
    process::{Child, Command},
    sync::Mutex,
    time::timeout,
};

use super::check::last_words;
use crate::suite::{Arguments, ServerSpec, Suite, ToolSpec};

/// Long enough for `npx` or `uvx` to fetch a server.
const START_TIME: Duration = Duration::from_secs(120);
const STOP_TIME: Duration = Duration::from_secs(2);

pub struct Server {
    name: String,
    client: RunningService<RoleClient, ()>,
    process: Mutex<Child>,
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
        // A server's chatter would tear the progress bar, and matters only if it does not start.
        let mut chatter = tempfile::tempfile()?;
        let mut process = Command::new(&spec.command)
            .args(&spec.args)
            .envs(&spec.env)
            .current_dir(suite.folder.join(spec.cwd.clone().unwrap_or_default()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(chatter.try_clone()?)
            .kill_on_drop(true)
            .spawn()
            .with_context(|| spec.command.clone())?;
        let pipes = process.stdout.take().zip(process.stdin.take()).context("it has no pipes")?;
        match timeout(START_TIME, ().serve(pipes)).await.context("it does not answer")? {
            Ok(client) => Ok(Self { name: name.into(), client, process: Mutex::new(process) }),
            Err(error) => {
                let mut said = Vec::new();
                chatter.rewind()?;
                chatter.take(1 << 20).read_to_end(&mut said)?;
                Err(anyhow!(
                    last_words(&String::from_utf8_lossy(&said))
                        .unwrap_or_else(|| error.to_string())
                ))
            }
        }
    }

    pub async fn list_tools(&self) -> Result<Vec<ToolSpec>> {
        let failed = || format!("the MCP server `{}` does not list its tools", self.name);
        let tools = timeout(START_TIME, self.client.list_all_tools())
            .await
            .with_context(failed)?
            .with_context(failed)?;
        let spec = |tool: rmcp::model::Tool| ToolSpec {
            description: tool
                .description
                .filter(|text| !text.trim().is_empty())
                .unwrap_or(tool.name.clone())
                .into(),
            name: tool.name.into(),
            parameters: (*tool.input_schema).clone(),
            result: None,
            ends_run: false,
            position: 0,
        };
        Ok(tools.into_iter().map(spec).collect())
    }

    /// Fails only if the server is gone. What it says against a call is for the model to read.
    pub async fn call(&self, tool: &str, arguments: &Arguments) -> Result<Reply> {
        let request = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments.clone());
        match self.client.call_tool(request).await {
            Ok(result) if result.is_error == Some(true) => Ok(Reply::error(text_of(&result))),
            Ok(result) => Ok(Reply::ok(text_of(&result))),
            Err(ServiceError::McpError(refusal)) => Ok(Reply::error(refusal.message)),
            Err(error) => {
                Err(error).with_context(|| format!("the MCP server `{}` broke down", self.name))
            }
        }
    }

    /// Closes the server's input and lets it finish, so that a check sees what it has stored.
    pub async fn stop(&self) {
        self.client.cancellation_token().cancel();
        let mut process = self.process.lock().await;
        if timeout(STOP_TIME, process.wait()).await.is_err() {
            // It fails only if the process has ended after all.
            let _ = process.kill().await;
        }
    }
}

fn text_of(result: &CallToolResult) -> String {
    if let (true, Some(structured)) = (result.content.is_empty(), &result.structured_content) {
        return structured.to_string();
    }
    let texts = result.content.iter().map(|block| {
        let block = json!(block);
        let text = block["text"].as_str().or(block["resource"]["text"].as_str());
        text.map_or_else(
            || format!("[{}]", block["type"].as_str().unwrap_or_default()),
            str::to_owned,
        )
    });
    texts.collect::<Vec<_>>().join("\n")
}
