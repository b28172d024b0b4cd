//! Tells whether a log's runs were made with the same model, suite and setup as today's.

use anyhow::Result;
use reasoning_toolkit::{Config, Format, Toolset};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::first_fingerprint::settings_as_first_written;
use crate::suite::{Agent, Task};

/// These count by their text in the prompt, so that they can be reworded or moved to other files.
const IN_THE_PROMPT: [&str; 4] =
    ["think_after_template", "few_shot_examples", "instructions_template", "examples_template"];

/// Has taken in all that can change a run, but for the task.
pub struct Fingerprinter {
    current: Sha256,
    /// As 0.1.1 worked it out. `None` if a setting is in use that it did not have.
    first: Option<Sha256>,
}

impl Fingerprinter {
    pub fn new(model: &Value, agent: &Agent, tools: &Toolset, config: &Config) -> Result<Self> {
        let mut settings = json!(config).as_object().cloned().unwrap_or_default();
        settings.retain(|key, _| !IN_THE_PROMPT.contains(&key.as_str()));
        if let cues @ [_, ..] = &tools.cue_texts()[..] {
            settings.insert("cues".into(), json!(cues));
        }
        let mut settings = Value::Object(settings);
        settings.sort_all_objects();

        let (prompt, turns) = (tools.system_prompt(""), tools.few_shot_turns(Format::OpenAiChat)?);
        let definitions = tools.definitions(Format::Mcp)?;
        let hasher = |settings: Value| {
            let all = json!([model, agent, prompt, turns, definitions, settings]);
            Sha256::new_with_prefix(all.to_string())
        };
        let first = settings_as_first_written(&json!(config)).map(|text| hasher(text.into()));
        Ok(Self { current: hasher(settings), first })
    }

    pub fn of(&self, task: &Task) -> String {
        finish(&self.current, task)
    }

    pub fn accepts(&self, task: &Task, fingerprint: &str) -> bool {
        self.first.iter().chain([&self.current]).any(|hasher| finish(hasher, task) == fingerprint)
    }
}

fn finish(hasher: &Sha256, task: &Task) -> String {
    format!("{:.16x}", hasher.clone().chain_update(json!(task).to_string()).finalize())
}
