//! `prompt` and `tools`: what goes into a request.

use anyhow::Result;
use clap::{
    Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
use reasoning_toolkit::{Config, Format};

use crate::{
    flags::{reviewed, without_agent},
    size, terminal,
};

#[derive(Args)]
#[command(after_help = "\
Examples:
  reasoning-toolkit prompt --base 'You are a support agent.' --examples refunds.json
  reasoning-toolkit prompt --size --examples examples/
  reasoning-toolkit prompt --turns openai-chat")]
pub struct Prompt {
    /// Your own system prompt, which the instructions follow
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    base: Option<String>,
    /// Print the examples as earlier turns, in JSON, in place of the prompt
    #[arg(long, value_name = "FORMAT", value_parser = format_parser(), ignore_case = true)]
    #[arg(conflicts_with = "base")]
    turns: Option<Format>,
    /// Print the o200k_base tokens of the instructions, each example and the definitions
    #[arg(long, conflicts_with_all = ["base", "turns"])]
    size: bool,
}

#[derive(Args)]
#[command(after_help = "Example:\n  reasoning-toolkit tools --format gemini --no-analyze")]
pub struct Tools {
    /// The provider's API
    #[arg(long, value_parser = format_parser(), ignore_case = true, default_value = "openai-chat")]
    format: Format,
}

fn format_parser() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::ALL.iter().map(|format| format.name()))
        .try_map(|name| name.parse::<Format>())
}

pub fn prompt(args: &Prompt, mut config: Config) -> Result<()> {
    if args.turns.is_some() {
        config = config.map_options(|options| options.few_shot_as_turns(true));
    }
    let tools = reviewed(without_agent(&config)?);
    match (args.turns, tools.system_prompt(args.base.as_deref().unwrap_or_default())) {
        _ if args.size => terminal::print(&size::table(&config)?)?,
        (Some(format), _) => terminal::print_json(&tools.few_shot_turns(format)?)?,
        (None, prompt) if !prompt.is_empty() => terminal::print(&prompt)?,
        _ => {}
    }
    Ok(())
}

pub fn tools(args: &Tools, config: Config) -> Result<()> {
    Ok(terminal::print_json(&reviewed(without_agent(&config)?).definitions(args.format)?)?)
}
