//! `log`: look at a log, or make one.

mod compare;
mod example;
mod follow;
mod html;
mod import;
mod sections;
mod shorten;
mod show;
mod source;
mod stats;
mod suite;
mod tool_stats;
mod versions;

use anyhow::Result;
use clap::Subcommand;
use reasoning_toolkit::Config;

pub use self::{shorten::shorten, source::Source};

#[derive(clap::Args)]
#[command(after_help = "\
FILE can be - for standard input.

Examples:
  reasoning-toolkit log import conversations.jsonl > runs.jsonl
  reasoning-toolkit log show runs.jsonl --run 7
  reasoning-toolkit log stats runs.jsonl --json
  reasoning-toolkit log compare before.jsonl after.jsonl
  reasoning-toolkit log html runs.jsonl > runs.html
  reasoning-toolkit log example runs.jsonl --run 7 --max-tokens 600 > example.json
  reasoning-toolkit log suite runs.jsonl > suite.json
  reasoning-toolkit log suite runs.jsonl --run 7 --message 3 > went-wrong.json")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Print a timeline for each run
    Show(show::Args),
    /// Count runs, steps, tool calls, slips and signals
    Stats(stats::Args),
    /// Tell whether one setup solves more tasks than another
    Compare(compare::Args),
    /// Print one self-contained page for reading the runs
    Html(html::Args),
    /// Print a log made from conversations in any provider's form
    Import(import::Args),
    /// Print a run as a few-shot example, for --examples
    Example(example::Args),
    /// Print a suite for eval, from the runs that went well or from one that went wrong
    Suite(suite::Args),
}

pub fn main(args: Args, config: Config) -> Result<()> {
    match args.command {
        Command::Show(args) => show::main(&args),
        Command::Stats(args) => stats::main(&args),
        Command::Compare(args) => compare::main(&args),
        Command::Html(args) => html::main(&args),
        Command::Import(args) => import::main(&args, config),
        Command::Example(args) => example::main(args, &config),
        Command::Suite(args) => suite::main(&args),
    }
}
