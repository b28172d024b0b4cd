//! One way to equip the agent.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use reasoning_toolkit::{Config, Guards, Tool, Toolset, ToolsetBuilder, Warning, internal};
use serde_json::{Value, json};

use super::{fingerprint::Fingerprinter, tools::SuiteTools};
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
        let config = if name == NONE { config } else { suite.lend_actions(config) };
        let config = internal::without_host_tools(config);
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
        let build = |task| -> Result<_> {
            let tools = suite_tools.of_task(task);
            // A guard or an example may name a tool that only other tasks have.
            let elsewhere = own_names
                .iter()
                .copied()
                .filter(|name| tools.iter().all(|tool| tool.name() != *name));
            let builder = builder.clone().host_tools(elsewhere);
            let tools = tools.into_iter().fold(builder, ToolsetBuilder::tool).build()?;
            model.check_takes(&tools)?;
            Ok(tools)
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
        let shared = suite_tools.of_task(None);
        let shared: Vec<_> =
            shared.iter().map(|tool| (tool.name(), tool.description(), tool.schema())).collect();
        let choices = |settings: &Value| json!([model.identity(), suite.agent, shared, settings]);
        // A cue does not show in the first request.
        let cues = internal::cues(&tools);
        let wording =
            if cues.is_empty() { first_request.clone() } else { json!([first_request, cues]) };
        let fingerprints = Fingerprinter::new(json!(config), choices, suite_tools, &wording);
        let setup =
            Self { name: name.into(), first_request, tools, tools_by_task, warnings, fingerprints };
        setup.review_histories(suite, model)?;
        Ok(setup)
    }

    /// Fails before any request if a task's history cannot be sent to this `model`.
    fn review_histories(&self, suite: &Suite, model: &ModelFlags) -> Result<()> {
        let tasks = suite.tasks.iter().enumerate();
        for (position, task) in tasks.filter(|(_, task)| !task.history.is_empty()) {
            let run = self.tools_for(task).start_run();
            model.conversation_after(&task.history, &run, suite.agent.system.as_deref()).map_err(
                |error| suite.task_error(position, "history", &format!("in `history`, {error}")),
            )?;
        }
        Ok(())
    }

    pub(super) fn tools_for(&self, task: &Task) -> &Toolset {
        self.tools_by_task.get(&task.id).unwrap_or(&self.tools)
    }
}
