//! One way to equip the agent.

use anyhow::Result;
use reasoning_toolkit::{Config, Guards, Toolset, ToolsetBuilder, Warning};
use serde_json::Value;

use super::{fingerprint::Fingerprinter, tools::SuiteTool};
use crate::{baselines::NONE, flags::warn_of_lost_events, suite::Suite};

pub fn no_toolkit() -> Config {
    Config::default().map_options(|options| options.think(false).analyze(false))
}

pub struct Setup {
    pub name: String,
    pub tools: Toolset,
    pub warnings: Vec<String>,
    pub(super) fingerprints: Fingerprinter,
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

        let fingerprints = Fingerprinter::new(model, &suite.agent, &tools, &config)?;
        Ok(Self { name: name.into(), tools, warnings, fingerprints })
    }
}
