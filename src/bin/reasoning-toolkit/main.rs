//! The `reasoning-toolkit` command. It uses the library's public API alone.

mod baselines;
mod call;
mod client;
mod eval;
mod flags;
mod gates;
mod log;
mod print;
mod redact;
mod run;
mod serve;
mod size;
mod suite;
mod terminal;
mod timeline;
mod tune;

use std::{io, process::ExitCode};

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use tokio::runtime::Builder;

use self::flags::{LogFlags, ToolkitFlags};

/// Gives LLM agents a place to reason.
#[derive(Parser)]
#[command(
    version,
    after_help = "\
Examples:
  reasoning-toolkit prompt --base 'You are a support agent.' --no-analyze
  reasoning-toolkit tools --format anthropic
  echo '{\"name\":\"think\",\"arguments\":{\"thought\":\"Check the fare.\"}}' | reasoning-toolkit call
  reasoning-toolkit run --model ollama:qwen3 --log runs.jsonl 'What is 17% of 240?'
  reasoning-toolkit eval suite.json --model ollama:qwen3 --log runs.jsonl
  reasoning-toolkit log html runs.jsonl > runs.html"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    toolkit: ToolkitFlags,
}

#[derive(Subcommand)]
enum Command {
    /// Print the system prompt
    Prompt(print::Prompt),
    /// Print the tool definitions as JSON
    Tools(print::Tools),
    /// Answer tool calls, as one run over JSON Lines
    Call(call::Args),
    /// Serve the tools to an MCP client, on standard input and output
    #[command(
        after_help = "Example:\n  reasoning-toolkit mcp --examples refunds.json --log steps.jsonl"
    )]
    Mcp(LogFlags),
    /// Ask a real model a question, and watch it reason
    Run(Box<run::Args>),
    /// Run a suite of tasks with and without the toolkit, and tell whether it helps
    Eval(Box<eval::Args>),
    /// Find the options that suit a model, and write a config if it beats no toolkit
    Tune(Box<tune::Args>),
    /// Look at a log, or make one from recorded conversations
    Log(log::Args),
    /// Offer think as a built-in tool, in front of a Responses API server
    Serve(serve::Args),
}

fn main() -> ExitCode {
    match dispatch(parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::report("error", with_causes(&error));
            ExitCode::FAILURE
        }
    }
}

/// The toolkit's flags are global, but the help of a command that only reads a log leaves them out.
fn parse() -> Cli {
    let hide = |command: clap::Command| {
        command.mut_args(|arg| {
            if arg.get_help_heading() == Some("Toolkit") { arg.hide(true) } else { arg }
        })
    };
    let mut command = Cli::command();
    command.build();
    let command = command.mut_subcommand("log", |log| {
        hide(log).mut_subcommands(|each| {
            if matches!(each.get_name(), "import" | "example") { each } else { hide(each) }
        })
    });
    Cli::from_arg_matches(&command.get_matches()).unwrap_or_else(|error| error.exit())
}

fn dispatch(Cli { command, toolkit }: Cli) -> Result<()> {
    let config = toolkit.config()?;
    match command {
        Command::Prompt(args) => print::prompt(&args, config),
        Command::Tools(args) => print::tools(&args, config),
        Command::Log(args) => log::main(args, config),
        Command::Call(args) => block_on(Builder::new_current_thread(), call::main(args, config)),
        Command::Run(args) => block_on(Builder::new_current_thread(), run::main(*args, config)),
        Command::Eval(args) => block_on(Builder::new_current_thread(), eval::main(*args, config)),
        Command::Tune(args) => block_on(Builder::new_current_thread(), tune::main(*args, &toolkit)),
        Command::Serve(args) => block_on(Builder::new_multi_thread(), serve::main(args, config)),
        Command::Mcp(log) => {
            let server = reasoning_toolkit::mcp::serve_stdio(log.toolset(config)?);
            block_on(Builder::new_current_thread(), async { Ok(server.await?) })
        }
    }
}

fn block_on(mut runtime: Builder, work: impl Future<Output = Result<()>>) -> Result<()> {
    let runtime = runtime.enable_all().build()?;
    let outcome = runtime.block_on(work);
    // A thread that still waits on standard input or on DNS must not hold up the exit.
    runtime.shutdown_background();
    outcome
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// The library's errors already say their cause, so the chain ends at one of them.
fn with_causes(error: &anyhow::Error) -> String {
    let mut messages = Vec::new();
    for cause in error.chain() {
        messages.push(cause.to_string());
        if cause.is::<reasoning_toolkit::Error>() {
            break;
        }
    }
    messages.join(": ")
}
