//! The suite's tools, as the agent calls them.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
};

use anyhow::Result;
use reasoning_toolkit::{CallContext, Reply, Tool, Toolset, async_trait, schemars::Schema};

use super::server::Server;
use crate::{
    suite::{Arguments, Suite, Task, ToolSpec},
    terminal,
};

#[derive(Clone)]
pub struct SuiteTool {
    spec: Arc<ToolSpec>,
    /// The name of the MCP server that has it.
    server: Option<String>,
}

/// What the tools of one run share. It is the run's state.
pub struct Workbench {
    pub task: Task,
    pub servers: BTreeMap<String, Server>,
    /// Once a tool has set this, the model is asked no more.
    pub is_over: AtomicBool,
    /// Why a server stopped answering, which is no fault of the model's.
    pub breakdown: Mutex<Option<String>>,
}

pub struct SuiteTools {
    /// Those that all tasks have: the suite's own, then those of its servers.
    shared: Vec<SuiteTool>,
    /// The parameters of every tool, by its name. Tasks can each define a name in their own way.
    parameters: BTreeMap<String, BTreeSet<BTreeSet<String>>>,
    /// Why a task does not fit its tools, by its id.
    flaws: BTreeMap<String, String>,
}

impl SuiteTools {
    /// Fails if the suite cannot work with them.
    pub async fn of(suite: &Suite) -> Result<Self> {
        let mut placed = Vec::new();
        for spec in suite.agent.tools.iter().cloned() {
            placed
                .push((format!("tools/{}/name", spec.position), SuiteTool { spec, server: None }));
        }
        for (name, server) in Server::start_all(suite).await? {
            let specs = server.tools().map_err(|error| suite.error_at("mcpServers", error))?;
            suite.review_marks(&name, &specs)?;
            for spec in specs {
                placed.push((
                    "mcpServers".into(),
                    SuiteTool { spec: spec.into(), server: Some(name.clone()) },
                ));
            }
            server.stop().await;
        }

        let shared = checked(suite, placed)?;
        let mut all = Self { shared, parameters: BTreeMap::new(), flaws: BTreeMap::new() };
        for (position, task) in suite.tasks.iter().enumerate() {
            let own = task.tools.iter().cloned().map(|spec| {
                (
                    format!("tasks/{position}/tools/{}/name", spec.position),
                    SuiteTool { spec, server: None },
                )
            });
            checked(suite, own.collect())?;
            let tools = all.of_task(Some(task));
            let specs: Vec<_> = tools.iter().map(|tool| &*tool.spec).collect();
            if let Some(flaw) = suite.review_calls(position, &specs)? {
                terminal::report("warning", format_args!("{flaw}; the task is not run"));
                all.flaws.insert(task.id.clone(), flaw);
            }
            for spec in specs {
                all.parameters.entry(spec.name.clone()).or_default().insert(spec.parameter_names());
            }
        }
        Ok(all)
    }

    /// Why no run of the task with this `id` can be scored.
    pub fn flaw_of(&self, id: &str) -> Option<&str> {
        self.flaws.get(id).map(String::as_str)
    }

    /// Whether `tool` can require `lookup` only with `same`, as they have no argument to compare.
    pub fn need_same(&self, tool: &str, lookup: &str) -> bool {
        self.parameters_of(lookup).any(|theirs| {
            !theirs.is_empty() && self.parameters_of(tool).any(|own| own.is_disjoint(theirs))
        })
    }

    fn parameters_of(&self, tool: &str) -> impl Iterator<Item = &BTreeSet<String>> {
        self.parameters.get(tool).into_iter().flatten()
    }

    /// A task's own tool takes the place of a shared one with its name.
    pub fn of_task(&self, task: Option<&Task>) -> Vec<SuiteTool> {
        let own = task.map_or(&[][..], |task| &task.tools);
        let shared = self
            .shared
            .iter()
            .filter(|tool| own.iter().all(|spec| spec.name != tool.name()))
            .cloned();
        shared.chain(own.iter().cloned().map(|spec| SuiteTool { spec, server: None })).collect()
    }
}

fn checked(suite: &Suite, placed: Vec<(String, SuiteTool)>) -> Result<Vec<SuiteTool>> {
    let mut tools: Vec<SuiteTool> = Vec::new();
    for (place, tool) in placed {
        if tools.iter().any(|other| other.name() == tool.name()) {
            return Err(suite.error_at(&place, format!("two tools are named `{}`", tool.name())));
        }
        Toolset::builder()
            .tool(tool.clone())
            .build()
            .map_err(|error| suite.error_at(&place, error))?;
        tools.push(tool);
    }
    Ok(tools)
}

impl SuiteTool {
    async fn unmocked(&self, arguments: &str, bench: &Workbench) -> Reply {
        match (self.server.as_ref().and_then(|name| bench.servers.get(name)), &self.spec.result) {
            (Some(server), _) => {
                server.call(self.name(), arguments).await.unwrap_or_else(|error| {
                    bench
                        .breakdown
                        .lock()
                        .unwrap_or_else(PoisonError::into_inner)
                        .get_or_insert(format!("{error:#}"));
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

    fn read_only_hint(&self) -> Option<bool> {
        self.spec.read_only_hint
    }

    async fn call(&self, text: &str, context: &CallContext<'_>) -> Reply {
        let Some(bench) = context.state::<Workbench>() else {
            return Reply::error("There is no task.");
        };
        let Ok(arguments) =
            serde_json::from_str::<Option<Arguments>>(text).map(Option::unwrap_or_default)
        else {
            return Reply::error("Call again with one whole JSON object as arguments.");
        };
        let mock = bench.task.results.iter().find(|mock| mock.matches(self.name(), &arguments));
        // A server's client checks the arguments itself.
        let is_mocked = mock.is_some() || self.server.is_none();
        if let Some(problem) = self.spec.misfit(&arguments).filter(|_| is_mocked) {
            return Reply::error(format!("Bad arguments: {problem}."));
        }
        let reply = match mock {
            Some(mock) => mock.reply(),
            None => self.unmocked(text, &bench).await,
        };
        if self.spec.ends_run && !reply.is_error() {
            bench.is_over.store(true, Ordering::Relaxed);
        }
        reply
    }
}
