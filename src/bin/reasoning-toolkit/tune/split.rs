//! Which tasks to choose on, and which to judge on.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use reasoning_toolkit::Examples;
use sha2::{Digest, Sha256};

use crate::suite::{Suite, Task};

/// No verdict rests on fewer.
const FEWEST_HELD_OUT: usize = 6;
const FEWEST_TO_CHOOSE_ON: usize = 2;

pub struct Split<'a> {
    /// In a random order, so that the first few are a fair sample.
    pub to_choose_on: Vec<&'a Task>,
    pub held_out: Vec<&'a Task>,
}

impl<'a> Split<'a> {
    /// Holds out half of the tasks. A task that one of the `examples` gives away is in neither half.
    pub fn new(suite: &'a Suite, examples: &Examples, seed: u64) -> Result<Self> {
        let given_away: HashSet<_> =
            suite.tasks_repeated_in(examples).into_iter().map(|task| &task.id).collect();
        let is_fair = |task: &&Task| !given_away.contains(&task.id);
        let mut tasks: Vec<_> = suite.tasks.iter().filter(is_fair).collect();
        let fewest = FEWEST_HELD_OUT + FEWEST_TO_CHOOSE_ON;
        ensure!(
            tasks.len() >= fewest,
            "tuning takes at least {fewest} tasks that no example repeats, and the suite has {}; \
             30 or more are better",
            tasks.len()
        );
        // A hash gives the same order in every release, which a log that carries on relies on.
        tasks.sort_by_cached_key(|task| Sha256::digest(format!("{seed} {}", task.id)));
        let to_choose_on = tasks.split_off(tasks.len().div_ceil(2).max(FEWEST_HELD_OUT));
        Ok(Self { to_choose_on, held_out: tasks })
    }

    /// Does not choose on these tasks, unless too few would be left.
    pub fn leave_out(&mut self, is_given_away: impl Fn(&Task) -> bool) {
        let fair: Vec<_> =
            self.to_choose_on.iter().copied().filter(|task| !is_given_away(task)).collect();
        if fair.len() >= FEWEST_TO_CHOOSE_ON {
            self.to_choose_on = fair;
        }
    }
}
