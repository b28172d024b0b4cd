//! The flags that subcommands share.

use std::{io, path::PathBuf, sync::Once};

use anyhow::Result;
use clap::{Args, ValueEnum};
use reasoning_toolkit::{Config, Detail, Examples, FilteredSink, LogFile, Sink, Toolset};
use serde_json::{Value, json};

use crate::{redact::RedactFlag, terminal};

#[derive(Args)]
#[command(next_help_heading = "Toolkit")]
pub struct ToolkitFlags {
    /// Leave out the think tool
    #[arg(long, global = true)]
    pub no_think: bool,
    /// Leave out the analyze tool
    #[arg(long, global = true)]
    pub no_analyze: bool,
    /// Add nothing to the system prompt
    #[arg(long, global = true)]
    pub no_instructions: bool,
    /// Leave out the examples
    #[arg(long, global = true)]
    pub no_few_shot: bool,
    /// Give the examples as earlier turns, not in the system prompt
    #[arg(long, global = true)]
    pub few_shot_as_turns: bool,
    /// Use your own examples: a folder, or Markdown, text, JSON, JSON Lines, TOML or YAML; can be repeated
    #[arg(long, global = true, value_name = "PATH")]
    pub examples: Vec<PathBuf>,
    /// Keep the default examples, ahead of your own
    #[arg(long, global = true)]
    pub keep_default_examples: bool,
    /// Read options, guards and plain think tools from JSON, TOML or YAML; flags win over it
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

impl ToolkitFlags {
    pub fn config(&self) -> Result<Config> {
        let config = self.config.as_ref().map(Config::from_file).transpose()?.unwrap_or_default();
        let examples: Examples =
            self.examples.iter().map(Examples::from_path).collect::<Result<_, _>>()?;
        Ok(config.map_options(|mut options| {
            if self.no_think {
                options = options.think(false);
            }
            if self.no_analyze {
                options = options.analyze(false);
            }
            if self.no_instructions {
                options = options.add_instructions(false);
            }
            if self.no_few_shot {
                options = options.add_few_shot(false);
            }
            if self.few_shot_as_turns {
                options = options.few_shot_as_turns(true);
            }
            if self.keep_default_examples {
                options = options.keep_default_examples(true);
            }
            if !self.examples.is_empty() {
                options = options.few_shot_examples(examples);
            }
            options
        }))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Log")]
pub struct LogFlags {
    /// Append every event to this JSON Lines file
    #[arg(long, value_name = "FILE")]
    pub log: Option<PathBuf>,
    /// Wait for the disk after each event
    #[arg(long, requires = "log")]
    sync: bool,
    #[command(flatten)]
    pub privacy: PrivacyFlags,
}

impl LogFlags {
    pub fn sink(&self) -> Result<Option<FilteredSink>> {
        let file = self.log.as_ref().map(LogFile::open).transpose()?;
        Ok(file.map(|file| self.privacy.filter(file.sync(self.sync))))
    }

    pub fn toolset(&self, config: Config) -> Result<Toolset> {
        let mut builder = config.into_builder()?.on_sink_error(warn_of_lost_events);
        if let Some(sink) = self.sink()? {
            builder = builder.sink(sink);
        }
        Ok(reviewed(builder.build()?))
    }
}

/// For a command that has none of the agent's tools: those that the settings name are taken to exist.
pub fn without_agent(config: &Config) -> Result<Toolset> {
    let keys = json!(config);
    let require = keys["guards"]["require"].as_object().into_iter().flatten();
    let lookups =
        require.clone().map(|(_, lookups)| lookups).chain([&keys["think_after"], &keys["actions"]]);
    let lookups = lookups.filter_map(Value::as_array).flatten();
    let names = lookups.filter_map(|lookup| lookup.as_str().or(lookup["tool"].as_str()));
    let names = names.chain(require.map(|(tool, _)| tool.as_str()));
    Ok(config.clone().into_builder()?.host_tools(names).build()?)
}

/// Prints what is doubtful in the examples, rules and templates.
pub fn reviewed(tools: Toolset) -> Toolset {
    tools.warnings().iter().for_each(|warning| terminal::report("warning", warning));
    tools
}

/// Warns once, because a full disk fails every event.
pub fn warn_of_lost_events(error: &io::Error) {
    static WARNED: Once = Once::new();
    WARNED.call_once(|| {
        terminal::report("warning", format_args!("events are not being logged: {error}"))
    });
}

#[derive(Args)]
pub struct PrivacyFlags {
    #[command(flatten)]
    pub redact: RedactFlag,
    /// How much text the log and the live steps hold
    #[arg(long, value_enum, default_value = "full", value_name = "LEVEL")]
    detail: Level,
}

#[derive(Clone, Copy, ValueEnum)]
enum Level {
    NoText,
    Titles,
    Full,
}

impl PrivacyFlags {
    pub fn filter(&self, sink: impl Sink) -> FilteredSink {
        self.redact.apply(sink.detail(match self.detail {
            Level::NoText => Detail::NoText,
            Level::Titles => Detail::Titles,
            Level::Full => Detail::Full,
        }))
    }
}
