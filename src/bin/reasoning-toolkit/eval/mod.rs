//! `eval`: runs a suite under several setups, and compares them.

mod attempt;
mod check;
mod evaluator;
mod fingerprint;
mod first_fingerprint;
mod history;
mod server;
mod setup;
mod tools;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use reasoning_toolkit::{
    Config,
    compare::{Comparison, Verdict},
};
use serde_json::json;

pub use self::{
    evaluator::{Evaluator, SuiteFlags},
    setup::{Setup, no_toolkit},
};
use crate::{
    baselines::{CONTROL, NONE},
    terminal,
};

const TOOLKIT: &str = "toolkit";

#[derive(clap::Args)]
#[command(after_help = "\
The setups are `none`, which has no toolkit, and `toolkit`, which has the toolkit's flags and config.
A suite can start programs, as MCP servers and as checks. `run --help` lists the providers' variables.

Examples:
  reasoning-toolkit eval suite.json --model ollama:qwen3 --log runs.jsonl
  reasoning-toolkit eval suite.json --model openai:gpt-4o --examples mine.json --control --trials 4
  reasoning-toolkit eval suite.json --model openai:gpt-4o --setup short=short.toml --fail-on-worse")]
pub struct Args {
    /// Add a setup from a config file; can be repeated
    #[arg(long, value_name = "NAME=CONFIG", value_parser = parse_setup)]
    setup: Vec<(String, PathBuf)>,
    /// Add the setup `control`: the toolkit's rules and examples with no reasoning tool
    #[arg(long)]
    control: bool,
    /// Run these setups alone
    #[arg(long, value_name = "NAME,…", value_delimiter = ',')]
    only: Vec<String>,
    /// Exit with an error if a setup is worse than the first
    #[arg(long)]
    fail_on_worse: bool,
    /// Exit with an error if a setup with the toolkit has a lower pass rate, such as 0.8
    #[arg(long, value_name = "RATE", value_parser = parse_rate)]
    fail_under: Option<f64>,
    #[command(flatten)]
    flags: SuiteFlags,
}

fn parse_setup(text: &str) -> Result<(String, PathBuf)> {
    let parts = text.split_once('=').filter(|(name, path)| !name.is_empty() && !path.is_empty());
    let (name, path) = parts.context("expected a name and a file, as in short=short.toml")?;
    ensure!(![NONE, TOOLKIT, CONTROL].contains(&name), "the name `{name}` is taken");
    Ok((name.into(), path.into()))
}

fn parse_rate(text: &str) -> Result<f64> {
    text.parse()
        .ok()
        .filter(|rate| (0.0..=1.0).contains(rate))
        .context("expected a number from 0 to 1")
}

pub async fn main(args: Args, config: Config) -> Result<()> {
    let configs = args.configs(config)?;
    let evaluator = Evaluator::open(&args.flags).await?;
    let mut setups = Vec::new();
    for (name, config) in configs {
        let setup = evaluator.setup(name, config)?;
        setup.warnings.iter().for_each(|warning| {
            terminal::report("warning", format_args!("setup {name}: {warning}"))
        });
        setups.push(setup);
    }
    let (setups, tasks): (Vec<_>, Vec<_>) =
        (setups.iter().collect(), evaluator.suite.tasks.iter().collect());
    let left = evaluator.pending(&setups, &tasks)?.len();
    if args.flags.dry_run {
        return print_count(setups.len(), tasks.len(), left, &args.flags);
    }

    let finished = evaluator.run(&setups, &tasks).await;
    let comparison = evaluator.compare(&setups, &tasks)?;
    if finished.is_ok() || comparison.setups().iter().any(|setup| !setup.pass().is_empty()) {
        terminal::print_report(&comparison, args.flags.json)?;
    }
    finished?;
    args.judge(&comparison)
}

impl Args {
    fn configs(&self, toolkit: Config) -> Result<Vec<(&str, Config)>> {
        let control = self.control.then(|| (CONTROL, toolkit.clone().into_control()));
        let mut configs = vec![(NONE, no_toolkit()), (TOOLKIT, toolkit)];
        configs.extend(control);
        for (name, path) in &self.setup {
            ensure!(
                configs.iter().all(|(other, _)| other != name),
                "two setups are named `{name}`"
            );
            configs.push((name, Config::from_file(path)?));
        }
        let names: Vec<_> = configs.iter().map(|(name, _)| *name).collect();
        for name in &self.only {
            ensure!(
                names.contains(&name.as_str()),
                "there is no setup `{name}`; there are {}",
                names.join(", ")
            );
        }
        configs.retain(|(name, _)| {
            self.only.is_empty() || self.only.iter().any(|wanted| wanted == name)
        });
        ensure!(configs.len() > 1 || !self.fail_on_worse, "--fail-on-worse needs two setups");
        Ok(configs)
    }

    fn judge(&self, comparison: &Comparison) -> Result<()> {
        for setup in comparison.setups() {
            let name = setup.name();
            let rate = *setup
                .pass()
                .first()
                .with_context(|| format!("no run of `{name}` could be scored"))?;
            if let Some(least) = self.fail_under.filter(|_| ![NONE, CONTROL].contains(&name)) {
                // A mean can fall a rounding error short of the rate that it equals.
                ensure!(
                    rate + 1e-9 >= least,
                    "`{name}` has a pass rate of {rate:.3}, under {least}"
                );
            }
        }
        let first = comparison.setups().first().map(|first| first.name());
        let judged = comparison
            .pairs()
            .iter()
            .filter(|pair| Some(pair.baseline()) == first && pair.setup() != CONTROL);
        for pair in judged.filter(|_| self.fail_on_worse) {
            ensure!(
                pair.verdict() != Verdict::Worse,
                "`{}` is worse than `{}`",
                pair.setup(),
                pair.baseline()
            );
        }
        Ok(())
    }
}

fn print_count(setups: usize, tasks: usize, left: usize, flags: &SuiteFlags) -> Result<()> {
    let (trials, runs) = (flags.trials, setups * tasks * usize::from(flags.trials));
    Ok(if flags.json {
        terminal::print_json(
            &json!({ "setups": setups, "tasks": tasks, "trials": trials, "runs": runs, "runs_left": left }),
        )
    } else {
        terminal::print(&format!(
            "{runs} runs (setups × tasks × trials: {setups} × {tasks} × {trials}), of which {left} are still to do"
        ))
    }?)
}
