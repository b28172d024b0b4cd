//! Tells whether a log's runs were made as today's would be.
//!
//! A fingerprint has two parts: what the user chose, and the words that we made of it.
//! Only the first is the user's to keep the same, since a release may word its requests anew.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::tools::SuiteTools;
use crate::suite::Task;

pub enum Fit {
    Same,
    /// Another release made the run, and nothing of the user's is known to have changed.
    Outdated,
    Changed,
}

pub struct Fingerprinter {
    /// Has taken in all the user's choices, but for the task.
    choices: Sha256,
    /// The same without each `same = []` that an upgrade has made the user add, and without
    /// `guided = false`, which once was the default.
    choices_before_upgrade: Sha256,
    wording: String,
}

impl Fingerprinter {
    /// `choices` puts a config's `settings` among the user's other choices.
    pub fn new(
        mut settings: Value,
        choices: impl Fn(&Value) -> Value,
        tools: &SuiteTools,
        wording: &Value,
    ) -> Self {
        let hasher = |value: &Value| Sha256::new_with_prefix(value.to_string());
        settings.sort_all_objects();
        Self {
            choices: hasher(&choices(&settings)),
            choices_before_upgrade: hasher(&choices(&before_upgrade(settings, tools))),
            wording: format!("{:.8x}", hasher(wording).finalize()),
        }
    }

    pub fn of(&self, task: &Task) -> String {
        format!("{}-{}", finish(&self.choices, task), self.wording)
    }

    pub fn fit(&self, task: &Task, fingerprint: &str) -> Fit {
        match fingerprint.split_once('-') {
            _ if fingerprint == self.of(task) => Fit::Same,
            Some((choices, _)) if choices == finish(&self.choices, task) => Fit::Outdated,
            Some((choices, _)) if choices == finish(&self.choices_before_upgrade, task) => {
                Fit::Outdated
            }
            // The old form has our wording mixed in, so it cannot tell what has changed.
            None if !fingerprint.is_empty() => Fit::Outdated,
            _ => Fit::Changed,
        }
    }
}

/// Where two tools share no argument, a look-up's name alone once meant `same = []`.
fn before_upgrade(mut settings: Value, tools: &SuiteTools) -> Value {
    if let Some(keys) = settings.as_object_mut() {
        keys.retain(|key, value| key != "guided" || *value == true);
    }
    let require = settings.pointer_mut("/guards/require").and_then(Value::as_object_mut);
    for (tool, rules) in require.into_iter().flatten() {
        for rule in rules.as_array_mut().into_iter().flatten() {
            let is_needed = rule["tool"].as_str().is_some_and(|name| tools.need_same(tool, name));
            if is_needed && rule["same"] == json!({}) {
                *rule = rule["tool"].take();
            }
        }
    }
    settings
}

fn finish(hasher: &Sha256, task: &Task) -> String {
    format!("{:.16x}", hasher.clone().chain_update(json!(task).to_string()).finalize())
}
