//! Runs those of an evaluation's runs that are not in the log yet.

use std::{collections::HashSet, path::PathBuf, sync::Arc, time::Duration};

use anyhow::{Context, Result, bail};
use clap::value_parser;
use futures_util::{StreamExt, stream};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use reasoning_toolkit::{Config, Event, Sink, compare::Comparison};

use super::{attempt::Attempt, history::History, setup::Setup, tools::SuiteTool};
use crate::{
    baselines::CONTROL,
    flags::LogFlags,
    run::ModelFlags,
    suite::{Suite, Task},
    terminal,
};

/// With this many in a row, the server is down or the key is wrong.
const MAX_UNSCORED_IN_A_ROW: usize = 10;

#[derive(clap::Args)]
pub struct SuiteFlags {
    /// The tasks and their tools, as JSON, TOML or YAML
    pub suite: PathBuf,
    #[command(flatten)]
    model: ModelFlags,
    /// How often to run each task under each setup
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    pub trials: u16,
    /// How many runs to have under way at once
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    jobs: u16,
    /// Check the suite and count the runs, without asking the model
    #[arg(long)]
    pub dry_run: bool,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub log: LogFlags,
}

pub struct Evaluator<'a> {
    pub suite: Suite,
    flags: &'a SuiteFlags,
    tools: Vec<SuiteTool>,
    history: History,
}

impl<'a> Evaluator<'a> {
    /// Reads the suite and the log, and asks the suite's servers for their tools.
    pub async fn open(flags: &'a SuiteFlags) -> Result<Self> {
        let suite = Suite::read(&flags.suite)?;
        let tools = SuiteTool::all_of(&suite).await?;
        Ok(Self { suite, flags, tools, history: History::read(flags.log.log.as_deref())? })
    }

    pub fn setup(&self, name: &str, config: Config) -> Result<Setup> {
        Setup::new(name, config, &self.suite, &self.tools, &self.flags.model.identity())
            .with_context(|| format!("setup {name}"))
    }

    /// One setup after the other, since a provider caches the start of its prompt.
    pub fn pending<'s>(
        &'s self,
        setups: &[&'s Setup],
        tasks: &[&'s Task],
    ) -> Result<Vec<Attempt<'s>>> {
        let mut pending = Vec::new();
        for setup in setups {
            for task in tasks {
                let finished =
                    self.history.finished_trials(&setup.name, &task.id, |fingerprint| {
                        setup.fingerprints.accepts(task, fingerprint)
                    })?;
                let trials =
                    (1..=self.flags.trials.into()).filter(|trial| !finished.contains(trial));
                pending.extend(trials.map(|trial| Attempt {
                    suite: &self.suite,
                    setup,
                    task,
                    trial,
                }));
            }
        }
        Ok(pending)
    }

    pub async fn run(&self, setups: &[&Setup], tasks: &[&Task]) -> Result<()> {
        let pending = self.pending(setups, tasks)?;
        if pending.is_empty() {
            return Ok(());
        }
        let (model, log) = (self.flags.model.connect()?, self.flags.log.sink()?.map(Arc::new));
        let progress = progress_bar(pending.len())?;
        let (history, reporter) = (self.history.clone(), progress.clone());
        let watcher = Arc::new(self.flags.log.privacy.filter(move |event: &Event| {
            history.add(event);
            report_unsolved(event, &reporter);
        }));
        let sinks: Vec<_> =
            log.into_iter().chain([watcher]).map(|sink| sink as Arc<dyn Sink>).collect();

        let mut unscored_in_a_row = 0;
        for attempts in pending.chunk_by(|one, next| one.setup.name == next.setup.name) {
            let outcomes = stream::iter(attempts).map(|attempt| {
                progress.set_message(attempt.setup.name.clone());
                let run =
                    attempt.setup.tools.start_run_with_id(self.history.new_run_id(attempt.name()));
                sinks.iter().for_each(|sink| run.add_sink(sink.clone()));
                attempt.make(run, &model, &progress)
            });
            let mut outcomes = outcomes.buffer_unordered(self.flags.jobs.into());
            while let Some(outcome) = outcomes.next().await {
                progress.inc(1);
                unscored_in_a_row =
                    if outcome.score().is_some() { 0 } else { unscored_in_a_row + 1 };
                if unscored_in_a_row == MAX_UNSCORED_IN_A_ROW {
                    bail!(
                        "stopped after {MAX_UNSCORED_IN_A_ROW} runs in a row that could not be scored"
                    );
                }
            }
        }
        Ok(())
    }

    /// Each of the `setups` against the first and against any control, on these `tasks` alone.
    pub fn compare(&self, setups: &[&Setup], tasks: &[&Task]) -> Result<Comparison> {
        let tasks: HashSet<_> = tasks.iter().map(|task| task.id.as_str()).collect();
        let mut with_runs = HashSet::new();
        let scoreboard = self.history.scoreboard(|outcome| {
            let is_wanted = setups.iter().any(|setup| setup.name == outcome.setup())
                && tasks.contains(outcome.task())
                && outcome.trial().is_some_and(|trial| trial <= self.flags.trials.into());
            with_runs.extend(is_wanted.then(|| outcome.setup().to_owned()));
            is_wanted
        });
        let first = setups.first().map(|first| first.name.as_str());
        let baselines: Vec<_> =
            first.into_iter().chain([CONTROL]).filter(|name| with_runs.contains(*name)).collect();
        Ok(scoreboard.compare_with(&baselines)?)
    }
}

fn progress_bar(runs: usize) -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len} runs, {eta} left")?;
    let progress =
        ProgressBar::new(runs as u64).with_style(style).with_finish(ProgressFinish::AndClear);
    if !progress.is_hidden() {
        progress.enable_steady_tick(Duration::from_millis(500));
    }
    Ok(progress)
}

fn report_unsolved(event: &Event, progress: &ProgressBar) {
    let Some(outcome) = event.outcome().filter(|outcome| !outcome.is_solved()) else { return };
    let level = if outcome.score().is_some() { "failed" } else { "not scored" };
    let line =
        format!("{}: {}", event.run_id(), outcome.reason().unwrap_or("the reason is withheld"));
    progress.suspend(|| terminal::report(level, terminal::visible_line(&line)));
}
