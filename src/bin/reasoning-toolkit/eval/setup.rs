//! One way to equip the agent.

use anyhow::Result;
use reasoning_toolkit::{Config, Examples, Format, Guards, Toolset, ToolsetBuilder, Warning};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::tools::SuiteTool;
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
    pub warnings: Vec<String>,
    /// Has taken in all that can change a run, but for the task.
    hasher: Sha256,
}

impl Setup {
    pub(super) fn new(
        name: &str,
        config: Config,
        suite: &Suite,
        suite_tools: &[SuiteTool],
        model: &Value,
    ) -> Result<Self> {
        let config = config.without_host_tools();
        let mut builder = config.clone().into_builder()?.on_sink_error(warn_of_lost_events);
        // An agent without the toolkit has none of its guards either.
        if name == NONE {
            builder = builder.guards(Guards::off());
        }
        let tools = suite_tools.iter().cloned().fold(builder, ToolsetBuilder::tool).build()?;

        let mut warnings: Vec<_> = tools.warnings().iter().map(Warning::to_string).collect();
        let repeated = suite.tasks_repeated_in(&config.options().examples());
        warnings.extend(
            repeated
                .iter()
                .map(|task| format!("an example repeats task {:?}, and so gives it away", task.id)),
        );

        // Examples and templates count by their text in the prompt, so that their files can move.
        let settings = config.map_options(|options| {
            options
                .few_shot_examples(Examples::default())
                .instructions_template("")
                .examples_template("")
        });
        let all = json!([
            model,
            suite.agent,
            tools.system_prompt(""),
            tools.few_shot_turns(Format::OpenAiChat)?,
            tools.definitions(Format::Mcp)?,
            format!("{settings:?}"),
        ]);
        Ok(Self {
            name: name.into(),
            tools,
            warnings,
            hasher: Sha256::new_with_prefix(all.to_string()),
        })
    }

    pub(super) fn fingerprint(&self, task: &Task) -> String {
        format!("{:.16x}", self.hasher.clone().chain_update(json!(task).to_string()).finalize())
    }
}
