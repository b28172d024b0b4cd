//! One way to equip the agent.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use reasoning_toolkit::{Config, Guards, Tool, Toolset, ToolsetBuilder, Warning};
use serde_json::Value;

use super::{fingerprint::Fingerprinter, tools::SuiteTools};
use crate::{
    baselines::NONE,
    flags::warn_of_lost_events,
    suite::{Suite, Task},
};

pub fn no_toolkit() -> Config {
    Config::default().map_options(|options| options.think(false).analyze(false))
}

pub struct Setup {
    pub name: String,
    pub tools: Toolset,
    /// For the tasks that have tools of their own, by id.
    tools_by_task: HashMap<String, Toolset>,
    pub warnings: Vec<String>,
    pub(super) fingerprints: Fingerprinter,
}

impl Setup {
    pub(super) fn new(
        name: &str,
        config: Config,
        suite: &Suite,
        suite_tools: &SuiteTools,
        model: &Value,
    ) -> Result<Self> {
        let config = config.without_host_tools();
        let mut builder = config.clone().into_builder()?.on_sink_error(warn_of_lost_events);
        // An agent without the toolkit has none of its guards either.
        if name == NONE {
            builder = builder.guards(Guards::off());
        }
        let own_tools = suite.tasks.iter().flat_map(|task| &task.tools);
        let mentions = serde_json::to_string(&config)?;
        let own_names: BTreeSet<_> = own_tools
            .map(|tool| tool.name.as_str())
            .filter(|name| mentions.contains(name))
            .collect();
        let build = |task| {
            let tools = suite_tools.of_task(task);
            // A guard or an example may name a tool that only other tasks have.
            let elsewhere = own_names
                .iter()
                .copied()
                .filter(|name| tools.iter().all(|tool| tool.name() != *name));
            let builder = builder.clone().host_tools(elsewhere);
            tools.into_iter().fold(builder, ToolsetBuilder::tool).build()
        };
        let tools = build(None)?;
        let with_tools = suite.tasks.iter().filter(|task| !task.tools.is_empty());
        let tools_by_task = with_tools
            .map(|task| Ok((task.id.clone(), build(Some(task))?)))
            .collect::<Result<_>>()?;

        let mut warnings: Vec<_> = tools.warnings().iter().map(Warning::to_string).collect();
        let repeated = suite.tasks_repeated_in(&config.options().examples());
        warnings.extend(
            repeated
                .iter()
                .map(|task| format!("an example repeats task {:?}, and so gives it away", task.id)),
        );

        let fingerprints = Fingerprinter::new(model, &suite.agent, &tools, &config)?;
        Ok(Self { name: name.into(), tools, tools_by_task, warnings, fingerprints })
    }

    pub(super) fn tools_for(&self, task: &Task) -> &Toolset {
        self.tools_by_task.get(&task.id).unwrap_or(&self.tools)
    }
}
