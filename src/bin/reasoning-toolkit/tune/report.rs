//! What was tried, what the held-out tasks showed, and what it cost.

use std::{cmp::Reverse, fmt, path::PathBuf};

use reasoning_toolkit::{
    compare::{Comparison, Summary},
    internal::figure,
};
use serde::Serialize;

use super::{candidates::Candidate, pick::Pick, split::Split};
use crate::{eval::Origin, terminal::visible_line};

/// How a candidate did on the tasks that it got before it was dropped.
#[derive(Serialize)]
pub struct Tried {
    name: String,
    pub tasks: usize,
    runs: usize,
    pass_rate: Option<f64>,
    wrong_actions: Option<u64>,
    tokens_per_run: Option<f64>,
}

impl Tried {
    pub fn new(candidate: &Candidate) -> Self {
        Self {
            name: candidate.setup.name.clone(),
            tasks: 0,
            runs: 0,
            pass_rate: None,
            wrong_actions: None,
            tokens_per_run: None,
        }
    }

    /// `at_worst` has the runs without a score as failed, lest a setup gain by hanging on hard tasks.
    pub fn update(&mut self, comparison: &Comparison, at_worst: &Comparison, tasks: usize) {
        let [summary, at_worst] = [comparison, at_worst]
            .map(|all| all.setups().iter().find(|setup| setup.name() == self.name));
        self.tasks = tasks;
        self.runs = summary.map_or(0, Summary::runs);
        self.pass_rate = at_worst.and_then(|summary| summary.pass().first().copied());
        self.wrong_actions = summary.and_then(Summary::wrong_actions);
        self.tokens_per_run = summary.and_then(Summary::tokens_per_run);
    }

    pub fn has_solved_any(&self) -> bool {
        self.pass_rate.is_some_and(|pass| pass > 0.0)
    }

    /// The pass rate, then the least harm, and then cheapness. Equal rates can differ by a rounding error.
    pub fn merit(&self) -> impl Ord + use<> {
        let tokens = self.tokens_per_run.map_or(u64::MAX, |tokens| tokens as u64);
        let harm = self.wrong_actions.unwrap_or(u64::MAX);
        (self.pass_rate.map(|pass| (pass * 1e9).round() as u64), Reverse(harm), Reverse(tokens))
    }
}

#[derive(Serialize)]
pub struct Report {
    /// The winner comes first.
    tried: Vec<Tried>,
    picked_runs: Vec<String>,
    held_out_tasks: Vec<String>,
    held_out: Comparison,
    /// The setups that did fewer wrong actions than the winner.
    more_harm_than: Vec<String>,
    runs: usize,
    #[serde(flatten)]
    origin: Origin,
    tokens: Option<u64>,
    written: Option<String>,
}

impl Report {
    pub fn new(
        tried: Vec<Tried>,
        picked: &[Pick],
        split: &Split<'_>,
        held_out: Comparison,
        more_harm_than: Vec<String>,
        origin: Origin,
        written: Option<&PathBuf>,
    ) -> Self {
        let choosing = tried.iter().map(|tried| (tried.runs, tried.tokens_per_run));
        let judging = held_out.setups().iter().map(|setup| (setup.runs(), setup.tokens_per_run()));
        let costs: Vec<_> = choosing.chain(judging).collect();
        let tokens = costs.iter().filter_map(|&(runs, tokens)| Some(tokens? * runs as f64));
        Self {
            runs: costs.iter().map(|(runs, _)| runs).sum(),
            tokens: tokens.reduce(|sum, tokens| sum + tokens).map(|sum| sum.round() as u64),
            picked_runs: picked.iter().map(|pick| pick.run_id.clone()).collect(),
            held_out_tasks: split.held_out.iter().map(|task| task.id.clone()).collect(),
            written: written.map(|path| path.display().to_string()),
            tried,
            held_out,
            more_harm_than,
            origin,
        }
    }

    pub fn harm_warning(&self) -> Option<String> {
        let winner = &self.tried.first().filter(|_| !self.more_harm_than.is_empty())?.name;
        let others = self.more_harm_than.join("`, `");
        Some(format!(
            "`{winner}` does more harm than `{others}`; read its wrong actions before you use it"
        ))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.picked_runs.is_empty() {
            writeln!(
                f,
                "Picked examples from the runs {}.\n",
                visible_line(&self.picked_runs.join(", "))
            )?;
        }
        let width = self.tried.iter().map(|tried| tried.name.len()).max().unwrap_or(0);
        writeln!(f, "{:width$}  tasks  pass^1  wrong_actions  tokens/run", "tried")?;
        for Tried { name, tasks, pass_rate, wrong_actions, tokens_per_run, .. } in &self.tried {
            let (pass, tokens) = (figure(*pass_rate, 2), figure(*tokens_per_run, 0));
            let harm = wrong_actions.map_or("-".into(), |count| count.to_string());
            writeln!(f, "{name:width$}  {tasks:>5}  {pass:>6}  {harm:>13}  {tokens:>10}")?;
        }
        writeln!(f, "\nOn the {} tasks held out:\n{}\n", self.held_out_tasks.len(), self.held_out)?;
        match self.tokens {
            Some(tokens) => writeln!(f, "It took {} runs and {tokens} tokens.", self.runs)?,
            None => writeln!(f, "It took {} runs. The provider counted no tokens.", self.runs)?,
        }
        writeln!(f, "{}", self.origin)?;
        if let Some(path) = &self.written {
            return write!(
                f,
                "Wrote {}. Load it with --config or `Config::from_file`.",
                visible_line(path)
            );
        }
        f.write_str("No gain over no toolkit was shown, so nothing was written.")?;
        match self.held_out.pairs().first().and_then(|pair| pair.tasks_needed()) {
            Some(needed) => write!(
                f,
                " Half of the tasks are held out, so a suite of about {} would tell.",
                2 * needed
            ),
            None => Ok(()),
        }
    }
}
