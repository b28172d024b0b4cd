//! An MCP server that a suite starts, and talks to on its standard input and output.

use std::{collections::BTreeMap, io, process::Stdio, time::Duration};

use anyhow::{Context, Result, anyhow};
use reasoning_toolkit::{ErrorKind, Reply, Tool, internal::Process, mcp::Client};
use tokio::{sync::Mutex, task::JoinHandle, time::timeout};

use super::process::Tail;
use crate::suite::{ServerSpec, Suite, ToolSpec};

const LAST_LINES: usize = 5;

pub struct Server {
    name: String,
    client: Client,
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
        let (mut command, mut program) = (spec.command(&suite.folder)?, None);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let connecting = Client::connect(|| {
            let mut process = Process::start(&mut command)
                .map_err(|error| io::Error::other(format!("{}: {error}", spec.program())))?;
            let child = &mut process.child;
            let pipes = child.stdout.take().zip(child.stdin.take()).zip(child.stderr.take());
            let (pipes, chatter) = pipes.ok_or(io::Error::other("it has no pipes"))?;
            let stderr = tokio::spawn(async {
                let mut tail = Tail::default();
                tail.read(chatter, u64::MAX).await;
                tail
            });
            program = Some(Program { process, stderr: Some(stderr) });
            Ok(pipes)
        });
        match (connecting.await, program) {
            (Err(error), Some(mut program)) if error.kind() == ErrorKind::Io => {
                Err(anyhow!(program.last_words().await.unwrap_or_else(|| error.to_string())))
            }
            (client, program) => Ok(Self {
                name: name.into(),
                // `--timeout` bounds the whole run.
                client: client?.with_timeout(Duration::MAX),
                program: Mutex::new(program.context("it was not started")?),
            }),
        }
    }

    pub fn tools(&self) -> Result<Vec<ToolSpec>> {
        let spec = |tool: &dyn Tool| ToolSpec {
            name: tool.name().into(),
            description: tool.description().into(),
            parameters: tool.schema().ensure_object().clone(),
            result: None,
            ends_run: false,
            // The suite has the marks of its servers.
            acts: false,
            read_only_hint: tool.read_only_hint(),
            position: 0,
        };
        Ok(self.client.toolkit()?.tools().iter().map(|tool| spec(tool.as_ref())).collect())
    }

    /// Fails only if the server is gone.
    pub async fn call(&self, tool: &str, arguments: &str) -> Result<Reply> {
        let error = match self.client.call(tool, arguments).await {
            Ok(reply) => return Ok(reply),
            Err(error) => error,
        };
        let said =
            self.program.lock().await.last_words().await.unwrap_or_else(|| error.to_string());
        Err(anyhow!("the MCP server `{}` broke down: {said}", self.name))
    }

    /// Closes the server's input and lets it finish, so that a check sees what it has stored.
    pub async fn stop(&self) {
        self.client.close();
        self.program.lock().await.process.stop().await;
    }
}
