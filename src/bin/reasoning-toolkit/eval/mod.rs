//! `eval`: runs a suite under several setups, and compares them.

mod attempt;
mod check;
mod evaluator;
mod fingerprint;
mod history;
mod lock;
mod numbering;
mod process;
mod report;
mod server;
mod setup;
mod tools;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use reasoning_toolkit::{Config, internal};

use self::report::{DryRun, Report};
pub use self::{
    evaluator::{Evaluator, SuiteFlags, compare},
    report::Origin,
    setup::{Setup, no_toolkit},
};
use crate::{
    baselines::{CONTROL, NONE},
    gates::Gates,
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
    #[command(flatten)]
    flags: SuiteFlags,
    #[command(flatten)]
    gates: Gates,
}

fn parse_setup(text: &str) -> Result<(String, PathBuf)> {
    let parts = text.split_once('=').filter(|(name, path)| !name.is_empty() && !path.is_empty());
    let (name, path) = parts.context("expected a name and a file, as in short=short.toml")?;
    ensure!(![NONE, TOOLKIT, CONTROL].contains(&name), "the name `{name}` is taken");
    Ok((name.into(), path.into()))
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
    let before = evaluator.count(&setups, &tasks)?;
    if args.flags.dry_run {
        let count = DryRun::new(setups.len(), tasks.len(), args.flags.trials.into(), &before);
        return Ok(terminal::print_report(&count, args.flags.json)?);
    }
    // New runs of a baseline say nothing about today's agent.
    let mut judged = setups.clone();
    judged.retain(|setup| ![NONE, CONTROL].contains(&setup.name.as_str()));
    let left_to_judge = evaluator.count(&judged, &tasks)?.left;

    let finished = evaluator.run(&setups, &tasks).await;
    let origin = Origin::new(&before, &evaluator.count(&setups, &tasks)?);
    let scoreboard = evaluator.scoreboard(&setups, &tasks);
    let comparison = compare(&scoreboard, &setups)?;
    let has_figures = comparison.setups().iter().any(|setup| setup.runs() > 0);
    // A reader that has left, as `head` does, must not skip the gates.
    let printed = (finished.is_ok() || has_figures).then(|| {
        terminal::print_report(&Report { comparison: &comparison, origin }, args.flags.json)
    });
    finished?;
    for setup in comparison.setups() {
        ensure!(setup.runs() > 0, "no run of `{}` could be scored", setup.name());
    }
    // Only a gate that is set objects to having nothing to judge.
    ensure!(
        !args.gates.is_set() || evaluator.count(&judged, &tasks)?.left < left_to_judge,
        "no run that the gate judges is new, so it cannot tell how the agent does today; use a \
         new log, or judge the stored runs with `log compare`"
    );
    args.gates.judge(&scoreboard, &comparison, &[], 0)?;
    Ok(printed.unwrap_or(Ok(()))?)
}

impl Args {
    fn configs(&self, toolkit: Config) -> Result<Vec<(&str, Config)>> {
        let control = self.control.then(|| (CONTROL, internal::into_control(toolkit.clone())));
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
        self.gates.check(&configs.iter().map(|(name, _)| *name).collect::<Vec<_>>(), &[])?;
        Ok(configs)
    }
}
