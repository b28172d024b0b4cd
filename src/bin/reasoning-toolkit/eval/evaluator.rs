//! Runs those of an evaluation's runs that are not in the log yet.

use std::{collections::HashSet, path::PathBuf, sync::Arc, time::Duration};

use anyhow::{Context, Result, anyhow, bail};
use clap::value_parser;
use futures_util::{StreamExt, stream};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use reasoning_toolkit::{
    Config, Event, Sink,
    compare::{Comparison, Scoreboard},
};

use super::{
    attempt::Attempt,
    check::Checks,
    history::{History, Trials},
    lock::LogLock,
    process::interrupted,
    setup::Setup,
    tools::SuiteTools,
};
use crate::{
    baselines::CONTROL,
    client::ModelFlags,
    flags::LogFlags,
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

pub struct Count {
    /// The runs that have no score yet.
    pub left: usize,
    /// Those that have one, but from another release, whose requests may differ.
    pub outdated: usize,
}

pub struct Evaluator<'a> {
    pub suite: Suite,
    flags: &'a SuiteFlags,
    pub tools: SuiteTools,
    history: History,
    checks: Checks,
    _lock: Option<LogLock>,
}

impl<'a> Evaluator<'a> {
    /// Reads the suite and the log, and asks the suite's servers for their tools.
    pub async fn open(flags: &'a SuiteFlags) -> Result<Self> {
        let suite = Suite::read(&flags.suite)?;
        let tools = SuiteTools::of(&suite).await?;
        let log = flags.log.log.as_deref();
        let _lock = log.filter(|_| !flags.dry_run).map(LogLock::take).transpose()?.flatten();
        let checks = Checks::new(flags.log.privacy.redact.clone());
        Ok(Self { suite, flags, tools, history: History::read(log)?, checks, _lock })
    }

    pub fn setup(&self, name: &str, config: Config) -> Result<Setup> {
        Setup::new(name, config, &self.suite, &self.tools, &self.flags.model)
            .with_context(|| format!("setup {name}"))
    }

    /// What the log has of the runs of these `setups` on these `tasks`. Fails if it does not fit.
    pub fn count(&self, setups: &[&Setup], tasks: &[&Task]) -> Result<Count> {
        let wanted = 1..=u64::from(self.flags.trials);
        let among_wanted =
            |trials: &HashSet<u64>| trials.iter().filter(|trial| wanted.contains(trial)).count();
        let left = usize::from(self.flags.trials) * setups.len() * tasks.len();
        let mut count = Count { left, outdated: 0 };
        for setup in setups {
            for task in tasks {
                let trials = self.history.trials(setup, task)?;
                count.left -= among_wanted(&trials.scored);
                count.outdated += among_wanted(&trials.outdated);
            }
        }
        Ok(count)
    }

    /// The runs that are left: either those that were tried before, or the others.
    fn pending<'s>(
        &'s self,
        setup: &'s Setup,
        tasks: &[&'s Task],
        were_tried: bool,
    ) -> Result<impl Iterator<Item = Attempt<'s>> + use<'s>> {
        let known: Result<Vec<_>> =
            tasks.iter().map(|&task| Ok((task, self.history.trials(setup, task)?))).collect();
        Ok(known?.into_iter().flat_map(move |(task, Trials { scored, unscored, .. })| {
            let is_left = move |trial: &u64| {
                !scored.contains(trial) && unscored.contains(trial) == were_tried
            };
            (1..=self.flags.trials.into()).filter(is_left).map(move |trial| Attempt {
                suite: &self.suite,
                checks: &self.checks,
                setup,
                task,
                trial,
                flaw: self.tools.flaw_of(&task.id),
            })
        }))
    }

    pub async fn run(&self, setups: &[&Setup], tasks: &[&Task]) -> Result<()> {
        let left = self.count(setups, tasks)?.left;
        if left == 0 {
            return Ok(());
        }
        // Checks and servers have process groups of their own, which Ctrl-C does not reach.
        tokio::select! {
            finished = self.make_runs(setups, tasks, left) => finished,
            stopped = interrupted() => stopped.and(Err(anyhow!("interrupted"))),
        }
    }

    async fn make_runs(&self, setups: &[&Setup], tasks: &[&Task], left: usize) -> Result<()> {
        let (model, log) = (self.flags.model.connect()?, self.flags.log.sink()?.map(Arc::new));
        let progress = progress_bar(left)?;
        let (history, reporter) = (self.history.clone(), progress.clone());
        let watcher = Arc::new(self.flags.log.privacy.filter(move |event: &Event| {
            history.add(event);
            report_unsolved(event, &reporter);
        }));
        let sinks: Vec<_> =
            log.into_iter().chain([watcher]).map(|sink| sink as Arc<dyn Sink>).collect();

        // One setup after the other, since a provider caches the start of its prompt. Runs that
        // got no score before come last: their own tasks may be why, so they stop nothing.
        let mut batches = Vec::new();
        for were_tried in [false, true] {
            for setup in setups {
                batches.push((setup, were_tried, self.pending(setup, tasks, were_tried)?));
            }
        }
        let mut unscored_in_a_row = 0;
        for (setup, were_tried, attempts) in batches {
            progress.set_message(terminal::visible_line(&setup.name));
            let outcomes = stream::iter(attempts).map(|attempt| {
                let run = setup
                    .tools_for(attempt.task)
                    .start_run_with_id(self.history.new_run_id(attempt.name()));
                attempt.make(run, &sinks, &model, &progress)
            });
            let mut outcomes = outcomes.buffer_unordered(self.flags.jobs.into());
            while let Some(outcome) = outcomes.next().await {
                progress.inc(1);
                self.checks.ensure_all_were_clear()?;
                // It has asked the server nothing.
                if self.tools.flaw_of(outcome.task()).is_some() {
                    continue;
                }
                unscored_in_a_row =
                    if outcome.score().is_some() || were_tried { 0 } else { unscored_in_a_row + 1 };
                if unscored_in_a_row == MAX_UNSCORED_IN_A_ROW {
                    bail!(
                        "stopped after {MAX_UNSCORED_IN_A_ROW} runs in a row that could not be scored"
                    );
                }
            }
        }
        Ok(())
    }

    /// The runs of these `setups` on these `tasks` alone.
    pub fn scoreboard(&self, setups: &[&Setup], tasks: &[&Task]) -> Scoreboard {
        let tasks: HashSet<_> = tasks.iter().map(|task| task.id.as_str()).collect();
        self.history.scoreboard(|outcome| {
            setups.iter().any(|setup| setup.name == outcome.setup())
                && tasks.contains(outcome.task())
                && outcome.trial().is_some_and(|trial| trial <= self.flags.trials.into())
        })
    }
}

/// Each of the `setups` against the first, and against any control.
pub fn compare(scoreboard: &Scoreboard, setups: &[&Setup]) -> Result<Comparison> {
    let all = scoreboard.compare();
    let has_runs = |name: &&str| all.setups().iter().any(|setup| setup.name() == *name);
    let first = setups.first().map(|first| first.name.as_str());
    let baselines: Vec<_> = first.into_iter().chain([CONTROL]).filter(has_runs).collect();
    Ok(scoreboard.compare_with(&baselines)?)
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
