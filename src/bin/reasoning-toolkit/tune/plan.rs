//! How to spend the runs: each round drops half of the setups, and doubles the tasks.

use std::{fmt, iter::successors};

use anyhow::{Result, ensure};
use serde::Serialize;

use super::split::Split;

/// On fewer, a good setup is too often dropped by chance.
const FEWEST_TASKS_IN_A_ROUND: usize = 4;

#[derive(Serialize)]
pub struct Plan {
    pub rounds: Vec<Round>,
    held_out_count: usize,
    trials: usize,
    runs: usize,
}

#[derive(Serialize)]
pub struct Round {
    pub setups: usize,
    /// Those of the earlier rounds are among them, and are not run again.
    pub tasks: usize,
}

impl Plan {
    /// The plan with the most tasks that fits the `budget`.
    pub fn new(
        setups: usize,
        split: &Split<'_>,
        trials: usize,
        budget: Option<usize>,
    ) -> Result<Self> {
        let with = |tasks| Self::choosing_on(tasks, setups, split.held_out.len(), trials);
        let budget = budget.unwrap_or(usize::MAX);
        let mut plans = (1..=split.to_choose_on.len()).rev().map(with);
        let plan = plans.find(|plan| plan.runs <= budget).unwrap_or_else(|| with(1));
        ensure!(
            plan.runs <= budget,
            "a budget of {budget} runs is too small; it takes {}",
            plan.runs
        );
        Ok(plan)
    }

    fn choosing_on(tasks: usize, setups: usize, held_out: usize, trials: usize) -> Self {
        let halved = successors(Some(setups), |setups| Some(setups.div_ceil(2)));
        let setups: Vec<_> = halved.take_while(|&setups| setups > 1).collect();
        let (mut rounds, mut done, mut runs) = (Vec::new(), 0, 2 * held_out);
        for (&setups, rounds_to_come) in setups.iter().zip((0..setups.len()).rev()) {
            let tasks = tasks.div_ceil(1 << rounds_to_come).max(FEWEST_TASKS_IN_A_ROUND).min(tasks);
            runs += setups * (tasks - done);
            done = tasks;
            rounds.push(Round { setups, tasks });
        }
        Self { rounds, held_out_count: held_out, trials, runs: runs * trials }
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} runs: ", self.runs)?;
        for Round { setups, tasks } in &self.rounds {
            write!(f, "{setups} setups on {tasks} tasks, then ")?;
        }
        write!(f, "the best against none on {} tasks held out", self.held_out_count)
    }
}
