//! `run`: a real agent, through rig's providers.

mod failure;
mod model;

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use clap::value_parser;
use indicatif::ProgressBar;
use reasoning_toolkit::{
    Config, Event, EventKind,
    rig044::{AgentBuilderExt, AgentRunnerExt, stopped_by},
};
use rig_agent::{AgentBuilder, completion::PromptError};
use rig_core::providers::registry::{Format, ProviderRef};
use serde_json::json;

use self::model::PatientModel;
use crate::{flags::LogFlags, terminal, timeline};

/// Anthropic's API takes no request without a limit.
const ANTHROPIC_MAX_TOKENS: u64 = 8192;

#[derive(clap::Args)]
#[command(after_help = "\
Keys and base URLs come from each provider's usual environment variables.

Examples:
  OPENAI_API_KEY=… reasoning-toolkit run --model openai:gpt-4o 'What is 17% of 240?'
  reasoning-toolkit run --model ollama:qwen3 --examples refunds.json --json 'Can I return it?'")]
pub struct Args {
    /// What to ask
    question: String,
    /// The provider and the model, as in anthropic:claude-sonnet-4-5 or llamacpp:smol
    #[arg(long, value_name = "PROVIDER:MODEL", value_parser = ProviderRef::parse)]
    model: ProviderRef,
    /// Your own system prompt, which the instructions follow
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    base: Option<String>,
    /// Print answer, steps and usage as JSON
    #[arg(long)]
    json: bool,
    /// The most requests to make to the model
    #[arg(long, default_value_t = 16, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    max_turns: u16,
    /// The most tokens in each of the model's replies
    #[arg(long, value_name = "N")]
    max_tokens: Option<u64>,
    /// The sampling temperature
    #[arg(long, value_name = "T")]
    temperature: Option<f64>,
    /// Give up on the whole run after this long
    #[arg(long, default_value_t = 300, value_name = "SECONDS", value_parser = value_parser!(u32).range(1..))]
    timeout: u32,
    /// How often to repeat a request after a rate limit or a server error
    #[arg(long, default_value_t = 3, value_name = "N")]
    max_retries: u8,
    #[command(flatten)]
    log: LogFlags,
}

pub async fn main(args: Args, config: Config) -> Result<()> {
    ensure!(!args.question.trim().is_empty(), "the question is empty");
    let tools = args.log.toolset(config)?;
    let model =
        args.model.completion_model().with_context(|| format!("cannot use {}", args.model))?;

    let spinner = ProgressBar::new_spinner().with_message("waiting for the model");
    let patient = PatientModel {
        model: model.clone(),
        max_retries: args.max_retries,
        spinner: spinner.clone(),
    };
    let agent =
        AgentBuilder::new(model).model_route_handler(model::LABEL, patient).toolset(&tools).build();

    let run = tools.start_run();
    run.add_sink(args.log.privacy.filter(live_display(spinner.clone())));
    let mut prompt = agent
        .prompt(args.question)
        .using_model(model::LABEL)
        .max_turns(args.max_turns.into())
        .in_run(&run);
    let is_anthropic = args.model.id().and_then(|id| id.format()) == Some(Format::Anthropic);
    if let Some(max_tokens) = args.max_tokens.or(is_anthropic.then_some(ANTHROPIC_MAX_TOKENS)) {
        prompt = prompt.max_tokens(max_tokens);
    }
    if let Some(temperature) = args.temperature {
        prompt = prompt.temperature(temperature);
    }
    if let Some(base) = args.base {
        prompt = prompt.preamble(base);
    }

    spinner.enable_steady_tick(Duration::from_millis(100));
    let outcome =
        tokio::time::timeout(Duration::from_secs(args.timeout.into()), prompt.run()).await;
    spinner.finish_and_clear();
    let timed_out = |_| anyhow!("timed out after {} seconds; raise --timeout", args.timeout);
    let response = outcome.map_err(timed_out)?.map_err(explain)?;

    let (answer, usage) = (response.output(), response.usage());
    ensure!(!answer.trim().is_empty(), "the model ended its turn without an answer");
    if args.json {
        let usage = json!({
            "input_tokens": usage.input_tokens,
            "output_tokens": usage.output_tokens,
            "total_tokens": usage.total_tokens,
        });
        Ok(terminal::print_json(
            &json!({ "answer": answer, "steps": run.steps(), "usage": usage }),
        )?)
    } else {
        Ok(terminal::print(&answer)?)
    }
}

fn live_display(spinner: ProgressBar) -> impl Fn(&Event) + Send + Sync {
    move |event| {
        if !matches!(event.kind(), EventKind::UserMessage(_) | EventKind::Answer(_)) {
            let lines = timeline::describe(event, console::colors_enabled_stderr());
            // A closed standard error is no reason to lose the answer.
            let _ = spinner.suspend(|| console::Term::stderr().write_line(&lines));
        }
    }
}

fn explain(error: PromptError) -> anyhow::Error {
    if let Some(signal) = stopped_by(&error) {
        return anyhow!("a guard stopped the run: {signal}");
    }
    match error {
        PromptError::MaxTurns { max_turns, .. } => {
            anyhow!("there was no answer after {max_turns} turns; raise --max-turns")
        }
        PromptError::Report(report) => anyhow!(report.message),
        other => other.into(),
    }
}
