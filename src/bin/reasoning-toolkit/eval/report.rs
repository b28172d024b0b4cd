//! What `eval` prints.

use std::fmt::{self, Display, Formatter};

use reasoning_toolkit::compare::Comparison;
use serde::Serialize;

use super::evaluator::Count;

#[derive(Serialize)]
pub struct Report<'a> {
    #[serde(flatten)]
    pub comparison: &'a Comparison,
    #[serde(flatten)]
    pub origin: Origin,
}

/// How far a report's figures are today's.
#[derive(Serialize)]
pub struct Origin {
    /// Those that got their score from this command.
    new_runs: usize,
    outdated_runs: usize,
}

impl Origin {
    pub fn new(before: &Count, after: &Count) -> Self {
        Self { new_runs: before.left.saturating_sub(after.left), outdated_runs: after.outdated }
    }
}

#[derive(Serialize)]
pub struct DryRun {
    setups: usize,
    tasks: usize,
    trials: usize,
    runs: usize,
    runs_left: usize,
    outdated_runs: usize,
}

impl DryRun {
    pub fn new(setups: usize, tasks: usize, trials: usize, count: &Count) -> Self {
        let runs = setups * tasks * trials;
        Self { setups, tasks, trials, runs, runs_left: count.left, outdated_runs: count.outdated }
    }
}

impl Display for Report<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n\n{}", self.comparison, self.origin)
    }
}

impl Display for Origin {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "New runs: {}.", self.new_runs)?;
        write_outdated(f, self.outdated_runs)
    }
}

impl Display for DryRun {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { setups, tasks, trials, runs, runs_left, outdated_runs } = self;
        write!(
            f,
            "{runs} runs (setups × tasks × trials: {setups} × {tasks} × {trials}), of which \
             {runs_left} are still to do"
        )?;
        write_outdated(f, *outdated_runs)
    }
}

fn write_outdated(f: &mut Formatter<'_>, runs: usize) -> fmt::Result {
    if runs == 0 {
        return Ok(());
    }
    write!(
        f,
        "\nwarning: another release made {runs} of the log's runs, and its requests may differ \
         from this one's; use a new log to measure this release alone"
    )
}
