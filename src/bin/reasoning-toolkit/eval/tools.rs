//! The suite's tools, as the agent calls them.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
};

use anyhow::Result;
use reasoning_toolkit::{CallContext, Reply, Tool, Toolset, async_trait, schemars::Schema};

use super::server::Server;
use crate::suite::{Arguments, MadeCall, Suite, Task, ToolSpec};

#[derive(Clone)]
pub struct SuiteTool {
    spec: ToolSpec,
    /// The name of the MCP server that has it.
    server: Option<String>,
}

/// What the tools of one run share. It is the run's state.
pub struct Workbench {
    pub task: Task,
    pub servers: BTreeMap<String, Server>,
    pub calls: Mutex<Vec<MadeCall>>,
    pub is_over: Arc<AtomicBool>,
    /// Why a server stopped answering, which is no fault of the model's.
    pub breakdown: Mutex<Option<String>>,
}

impl SuiteTool {
    /// The suite's own tools, then those of its servers. Fails if the suite cannot work with them.
    pub async fn all_of(suite: &Suite) -> Result<Vec<Self>> {
        let mut placed = Vec::new();
        for (position, spec) in suite.agent.tools.iter().cloned().enumerate() {
            placed.push((format!("tools/{position}/name"), Self { spec, server: None }));
        }
        for (name, server) in Server::start_all(suite).await? {
            for spec in server.list_tools().await? {
                placed.push(("mcpServers".into(), Self { spec, server: Some(name.clone()) }));
            }
            server.stop().await;
        }

        let mut tools: Vec<Self> = Vec::new();
        for (place, tool) in placed {
            if tools.iter().any(|other| other.name() == tool.name()) {
                return Err(
                    suite.error_at(&place, format!("two tools are named `{}`", tool.name()))
                );
            }
            Toolset::builder()
                .tool(tool.clone())
                .build()
                .map_err(|error| suite.error_at(&place, error))?;
            tools.push(tool);
        }
        suite.review_calls(&tools.iter().map(|tool| &tool.spec).collect::<Vec<_>>())?;
        Ok(tools)
    }

    async fn unmocked(&self, arguments: &Arguments, bench: &Workbench) -> Reply {
        match (self.server.as_ref().and_then(|name| bench.servers.get(name)), &self.spec.result) {
            (Some(server), _) => {
                server.call(self.name(), arguments).await.unwrap_or_else(|error| {
                    *bench.breakdown.lock().unwrap_or_else(PoisonError::into_inner) =
                        Some(format!("{error:#}"));
                    bench.is_over.store(true, Ordering::Relaxed);
                    Reply::error("The tool's server has stopped.")
                })
            }
            (None, Some(result)) => Reply::ok(result),
            (None, None) => Reply::error("Nothing was found for these arguments."),
        }
    }
}

#[async_trait]
impl Tool for SuiteTool {
    fn name(&self) -> &str {
        &self.spec.name
    }

    fn description(&self) -> &str {
        &self.spec.description
    }

    fn schema(&self) -> Schema {
        self.spec.parameters.clone().into()
    }

    async fn call(&self, arguments: &str, context: &CallContext<'_>) -> Reply {
        let Some(bench) = context.state::<Workbench>() else {
            return Reply::error("There is no task.");
        };
        let Ok(arguments) =
            serde_json::from_str::<Option<Arguments>>(arguments).map(Option::unwrap_or_default)
        else {
            return Reply::error("Call again with one whole JSON object as arguments.");
        };
        let mocked =
            bench.task.results.iter().find_map(|mock| mock.reply_to(self.name(), &arguments));
        let is_mocked = mocked.is_some();
        let reply = match mocked {
            Some(reply) => reply,
            None => self.unmocked(&arguments, &bench).await,
        };
        if self.spec.ends_run && !reply.is_error() {
            bench.is_over.store(true, Ordering::Relaxed);
        }
        let call = MadeCall {
            tool: self.name().into(),
            arguments,
            went_through: is_mocked || !reply.is_error(),
        };
        bench.calls.lock().unwrap_or_else(PoisonError::into_inner).push(call);
        reply
    }
}
