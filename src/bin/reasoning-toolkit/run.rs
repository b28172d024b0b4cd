//! `run`: a real agent, asked one question.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use reasoning_toolkit::{Config, Event, EventKind};
use serde_json::json;

use crate::{
    client::{Agent, ModelFlags},
    flags::LogFlags,
    terminal, timeline,
};

#[derive(clap::Args)]
#[command(after_help = "\
Keys and base URLs come from environment variables:
  openai     OPENAI_API_KEY, OPENAI_BASE_URL, OPENAI_ORG_ID, OPENAI_PROJECT_ID
  anthropic  ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL
  gemini     GEMINI_API_KEY, GOOGLE_GEMINI_BASE_URL
  ollama     OLLAMA_API_KEY, OLLAMA_API_BASE_URL
  llamacpp   LLAMACPP_API_KEY, LLAMACPP_API_BASE_URL
Others, such as groq and openrouter, are in docs/agents.md.

Examples:
  OPENAI_API_KEY=… reasoning-toolkit run --model openai:gpt-4o 'What is 17% of 240?'
  reasoning-toolkit run --model ollama:qwen3 --examples refunds.json --json 'Can I return it?'")]
pub struct Args {
    /// What to ask
    question: String,
    #[command(flatten)]
    model: ModelFlags,
    /// Your own system prompt, which the instructions follow
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    base: Option<String>,
    /// Print answer, steps and usage as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    log: LogFlags,
}

pub async fn main(args: Args, config: Config) -> Result<()> {
    ensure!(!args.question.trim().is_empty(), "the question is empty");
    let tools = args.log.toolset(config)?;
    args.model.check_takes(&tools)?;
    let model = args.model.connect()?;

    let (run, spinner) =
        (tools.start_run(), ProgressBar::new_spinner().with_message("waiting for the model"));
    run.add_sink(args.log.privacy.filter(live_display(spinner.clone())));
    let mut agent =
        Agent::new(&model, model.flags.conversation(&run, args.base.as_deref()), &spinner);
    spinner.enable_steady_tick(Duration::from_millis(100));
    let outcome = agent.ask(&args.question, || false).await;
    spinner.finish_and_clear();

    let text = outcome?.context("the run ended without an answer")?;
    if args.json {
        let tokens = agent.tokens();
        let usage = json!({
            "input_tokens": tokens.map(|(input, _)| input),
            "output_tokens": tokens.map(|(_, output)| output),
            "total_tokens": tokens.map(|(input, output)| input.saturating_add(output)),
        });
        Ok(terminal::print_json(&json!({ "answer": text, "steps": run.steps(), "usage": usage }))?)
    } else {
        Ok(terminal::print(&text)?)
    }
}

fn live_display(spinner: ProgressBar) -> impl Fn(&Event) + Send + Sync {
    move |event| {
        if !matches!(
            event.kind(),
            EventKind::UserMessage(_) | EventKind::Answer(_) | EventKind::Usage(_)
        ) {
            let lines = timeline::describe(event, console::colors_enabled_stderr());
            // A closed standard error is no reason to lose the answer.
            let _ = spinner.suspend(|| console::Term::stderr().write_line(&lines));
        }
    }
}
