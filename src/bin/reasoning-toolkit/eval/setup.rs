//! One way to equip the agent.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use reasoning_toolkit::{Config, Guards, Tool, Toolset, ToolsetBuilder, Warning};
use serde_json::{Value, json};

use super::{fingerprint::Fingerprinter, stored, tools::SuiteTools};
use crate::{
    baselines::NONE,
    client::ModelFlags,
    flags::warn_of_lost_events,
    suite::{Suite, Task},
};

pub fn no_toolkit() -> Config {
    Config::default().map_options(|options| options.think(false).analyze(false))
}

pub struct Setup {
    pub name: String,
    /// What the model is sent at first, with a stand-in for the user's message.
    pub first_request: Value,
    tools: Toolset,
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
        model: &ModelFlags,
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

        let mut chat = model.conversation(&tools.start_run(), suite.agent.system.as_deref());
        chat.say("?");
        let first_request = chat.request()?;
        let stored = stored::prefixes(model, &suite.agent, &tools, &config);
        let shared = suite_tools.of_task(None);
        let shared: Vec<_> =
            shared.iter().map(|tool| (tool.name(), tool.description(), tool.schema())).collect();
        let mut settings = json!(config);
        settings.sort_all_objects();
        let choices = json!([model.identity(), suite.agent, shared, settings]);
        let fingerprints = Fingerprinter::new(&choices, &first_request, &stored);
        Ok(Self { name: name.into(), first_request, tools, tools_by_task, warnings, fingerprints })
    }

    pub(super) fn tools_for(&self, task: &Task) -> &Toolset {
        self.tools_by_task.get(&task.id).unwrap_or(&self.tools)
    }
}
