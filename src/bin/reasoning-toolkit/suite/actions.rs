//! Which tools act, and which only look something up.

use std::collections::BTreeSet;

use reasoning_toolkit::{
    Config,
    internal::{is_named_as_lookup, with_actions},
};
use serde_json::json;

use super::{Suite, Task};

pub enum Actions {
    /// The suite marks no tool, so each one's name must tell.
    Guessed,
    Marked(BTreeSet<String>),
}

impl Actions {
    pub fn has(&self, tool: &str) -> bool {
        match self {
            Self::Guessed => !is_named_as_lookup(tool),
            Self::Marked(names) => names.contains(tool),
        }
    }

    pub fn are_marked(&self) -> bool {
        matches!(self, Self::Marked(_))
    }
}

impl Suite {
    /// Gives a `config` that names no actions the tools that are marked `acts`, if any are.
    pub fn lend_actions(&self, config: Config) -> Config {
        if self.agent.has_marks && json!(config)["actions"].is_null() {
            with_actions(config, self.marked_in(&self.tasks))
        } else {
            config
        }
    }

    /// What acts in these `tasks`.
    pub fn actions_in(&self, tasks: &[Task]) -> Actions {
        if self.agent.has_marks { Actions::Marked(self.marked_in(tasks)) } else { Actions::Guessed }
    }

    pub(super) fn marked_in(&self, tasks: &[Task]) -> BTreeSet<String> {
        let mocked = self.agent.tools.iter().chain(tasks.iter().flat_map(|task| &task.tools));
        let served = self.agent.servers.values().flat_map(|server| server.actions());
        mocked.filter(|tool| tool.acts).map(|tool| &tool.name).chain(served).cloned().collect()
    }
}
