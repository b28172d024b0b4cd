//! A suite: the tasks on which `eval` tries a model, and the tools that it gets.

mod actions;
mod answer;
mod check;
mod definition;
mod expect;
mod extra;
mod made_call;
mod messages;
mod missing;
mod mock;
mod pairing;
mod pattern;
mod review;
mod score;
mod server;
mod task;
mod texts;
mod times;
mod tool;

use std::{
    collections::BTreeMap,
    ops::Not,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::Result;
use reasoning_toolkit::{Examples, internal::DataFile};
use serde::{Deserialize, Serialize};

pub use self::{
    check::Check, expect::Expect, pattern::Arguments, score::Score, server::ServerSpec, task::Task,
    texts::Texts, tool::ToolSpec,
};

pub struct Suite {
    pub agent: Agent,
    pub tasks: Vec<Task>,
    /// Where the suite's programs run.
    pub folder: PathBuf,
    file: DataFile,
}

/// What all tasks share.
#[derive(Serialize)]
pub struct Agent {
    pub system: Option<String>,
    pub tools: Vec<Arc<ToolSpec>>,
    pub servers: BTreeMap<String, ServerSpec>,
    pub check: Option<Check>,
    /// A mark on one task's tool changes how every task is scored.
    #[serde(skip_serializing_if = "Not::not")]
    has_marks: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a suite, with `system`, `tools` and `tasks`")]
struct File {
    system: Option<String>,
    #[serde(default, deserialize_with = "tool::read_tools")]
    tools: Vec<Arc<ToolSpec>>,
    #[serde(default, alias = "mcpServers", alias = "servers")]
    mcp_servers: BTreeMap<String, ServerSpec>,
    check: Option<Check>,
    tasks: Vec<Task>,
}

impl Suite {
    /// Checks all but the names of tools, of which the servers can bring more.
    pub fn read(path: &Path) -> Result<Self> {
        let file = DataFile::read(path)?;
        let File { system, tools, mcp_servers, check, tasks } = file.parse()?;
        let folder = std::path::absolute(path)?.parent().map(Path::to_owned).unwrap_or_default();
        let mut suite = Self {
            agent: Agent { system, tools, servers: mcp_servers, check, has_marks: false },
            tasks,
            folder,
            file,
        };
        suite.agent.has_marks = !suite.marked_in(&suite.tasks).is_empty();
        suite.review()?;
        Ok(suite)
    }

    /// The tasks whose solution the examples give away.
    pub fn tasks_repeated_in(&self, examples: &Examples) -> Vec<&Task> {
        let typed: Vec<_> =
            examples.iter().map(|example| normalized(example.user_message())).collect();
        let texts: Vec<_> = examples.texts().map(normalized).collect();
        let is_repeated = |task: &&Task| {
            let message = normalized(task.first_message());
            typed.contains(&message) || texts.iter().any(|text| text.contains(&message))
        };
        self.tasks.iter().filter(is_repeated).collect()
    }
}

/// The words in lower case, with one space around each.
pub fn normalized(text: &str) -> String {
    let words =
        text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    format!(" {} ", words.collect::<Vec<_>>().join(" ").to_lowercase())
}
