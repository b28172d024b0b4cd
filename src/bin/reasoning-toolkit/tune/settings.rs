//! A config file in the making. It names no other file, so it can be moved.

use std::{io::Write, path::Path};

use anyhow::{Context, Result, bail};
use reasoning_toolkit::{Config, DataFile, Examples};
use serde_json::{Map, Value, json};

use crate::flags::ToolkitFlags;

#[derive(Clone)]
pub struct Settings {
    keys: Map<String, Value>,
    extension: String,
}

impl Settings {
    /// The user's config and flags, in the syntax that the name of `out` asks for.
    pub fn new(flags: &ToolkitFlags, out: &Path) -> Result<Self> {
        let extension = out.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        if !["json", "toml", "yaml", "yml"].contains(&extension.as_str()) {
            bail!("the name of --out must end in .json, .toml, .yaml or .yml");
        }
        let mut settings = Self { keys: Map::new(), extension };
        if let Some(path) = &flags.config {
            settings.read(path)?;
        }
        let switches = [
            (flags.no_think, "think", false),
            (flags.no_instructions, "add_instructions", false),
            (flags.no_few_shot, "add_few_shot", false),
            (flags.keep_default_examples, "keep_default_examples", true),
        ];
        for (_, key, value) in switches.into_iter().filter(|(is_given, ..)| *is_given) {
            settings.set(key, value);
        }
        if settings.keys.shift_remove("examples_file").is_some() || !flags.examples.is_empty() {
            let options = flags.config()?.options().clone();
            let options = options.think(true).add_instructions(true).add_few_shot(true);
            settings
                .set("few_shot_examples", listed(&options.keep_default_examples(false).examples()));
        }
        Ok(settings)
    }

    fn read(&mut self, path: &Path) -> Result<()> {
        let keys: Map<String, Value> = DataFile::read(path)?.parse()?;
        for (key, value) in keys.into_iter().filter(|(_, value)| !value.is_null()) {
            self.set(&snake_case(&key), value);
        }
        for key in ["instructions_template", "examples_template"] {
            if let Some(Value::String(file)) = self.keys.shift_remove(&format!("{key}_file")) {
                self.set(key, DataFile::read(&path.parent().unwrap_or(path).join(file))?.text());
            }
        }
        Ok(())
    }

    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.keys.insert(key.into(), value.into());
    }

    /// Puts these after the user's own examples.
    pub fn add_examples(&mut self, examples: &Examples) {
        let own = self.keys.shift_remove("few_shot_examples").map(|own| match own {
            Value::Array(list) => list,
            one => vec![one],
        });
        self.set("few_shot_examples", [own.unwrap_or_default(), listed(examples)].concat());
    }

    pub fn text(&self) -> Result<String> {
        if self.extension == "toml" {
            return toml::to_string(&self.keys)
                .context("TOML cannot hold these settings, as it has no null; end --out in .json");
        }
        // JSON is YAML too.
        Ok(serde_json::to_string_pretty(&self.keys)? + "\n")
    }

    /// Goes through a file, so that what is measured is exactly what would be written.
    pub fn load(&self) -> Result<Config> {
        let mut file = tempfile::NamedTempFile::with_suffix(format!(".{}", self.extension))?;
        file.write_all(self.text()?.as_bytes())?;
        Config::from_file(file.path()).context("the settings do not fit in one config file")
    }
}

fn listed(examples: &Examples) -> Vec<Value> {
    examples.iter().map(|example| json!(example)).chain(examples.texts().map(Value::from)).collect()
}

/// A config file may spell each key in two ways, and must not hold both.
fn snake_case(key: &str) -> String {
    let spelt = |letter: char| match letter {
        'A'..='Z' => format!("_{}", letter.to_ascii_lowercase()),
        _ => letter.to_string(),
    };
    key.chars().map(spelt).collect()
}
