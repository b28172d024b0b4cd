//! How one setup did.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Serialize;

use super::{
    harm::Harm,
    statistics::{pass_interval, pass_k},
    tally::Tally,
};
use crate::trace::{FailureKind, Outcome};

/// How one setup did. It is an entry of `setups` in a [`Comparison`](super::Comparison)'s JSON.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    name: String,
    pub(super) tasks: usize,
    pub(super) runs: usize,
    pub(super) solved: usize,
    wrong_actions: Option<u64>,
    unscored: usize,
    pass: Vec<f64>,
    pub(super) low: Option<f64>,
    pub(super) high: Option<f64>,
    pub(super) runs_with_thought: usize,
    pub(super) signals: u64,
    pub(super) requests_per_run: Option<f64>,
    tokens_per_run: Option<f64>,
    pub(super) tokens_per_solved: Option<f64>,
    failure_kinds: BTreeMap<FailureKind, usize>,
    failures: Vec<Failure>,
    #[serde(skip)]
    pub(super) harm: Harm,
    #[serde(skip)]
    pub(super) by_task: Vec<TaskScore>,
    #[serde(skip)]
    pub(super) notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
struct Failure {
    task: String,
    trial: Option<u64>,
    run_id: String,
    reason: Option<String>,
}

#[derive(Clone, Debug)]
pub(super) struct TaskScore {
    pub task: String,
    solved: usize,
    pub trials: usize,
    pub harm: Harm,
}

impl TaskScore {
    pub fn rate(&self) -> f64 {
        pass_k(self.solved, self.trials, 1)
    }
}

pub(super) type Ended<'a> = (&'a Tally, &'a Outcome);

impl Summary {
    pub(super) fn new(name: &str, runs: &[Ended<'_>]) -> Self {
        let (scored, unscored) = split_by_score(runs);
        let by_task = by_task(&scored);
        let rates: Vec<_> = by_task.iter().map(TaskScore::rate).collect();
        let (low, high) = pass_interval(&rates).unzip();
        let solved = by_task.iter().map(|task| task.solved).sum();

        let metered: Vec<_> =
            scored.iter().map(|(run, _)| run).filter(|run| run.requests > 0).collect();
        let mean = |of: fn(&Tally) -> u64| {
            let sum: f64 = metered.iter().map(|run| of(run) as f64).sum();
            (!metered.is_empty()).then(|| sum / metered.len() as f64)
        };
        let tokens_per_run = mean(|run| run.tokens);
        let runs_per_solved = (solved > 0).then(|| scored.len() as f64 / solved as f64);

        let failed = || scored.iter().filter(|(_, outcome)| !outcome.is_solved());
        let mut failure_kinds = BTreeMap::new();
        for kind in failed().filter_map(|(_, outcome)| outcome.failure()) {
            *failure_kinds.entry(kind).or_default() += 1;
        }
        let mut harm = Harm::default();
        scored.iter().for_each(|(_, outcome)| harm.add(outcome));

        Self {
            name: name.into(),
            tasks: by_task.len(),
            runs: scored.len(),
            solved,
            wrong_actions: harm.total(),
            unscored: unscored.len(),
            pass: pass(&by_task),
            low,
            high,
            runs_with_thought: scored.iter().filter(|(run, _)| run.has_thought).count(),
            signals: scored.iter().map(|(run, _)| run.signals).sum(),
            requests_per_run: mean(|run| run.requests),
            tokens_per_run,
            tokens_per_solved: tokens_per_run
                .zip(runs_per_solved)
                .map(|(tokens, runs)| tokens * runs),
            failure_kinds,
            failures: failed().map(failure).collect(),
            harm,
            notes: notes(&scored, &unscored, &by_task, harm),
            by_task,
        }
    }

    /// The setup's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How many of its tasks have a run with a score.
    pub fn tasks(&self) -> usize {
        self.tasks
    }

    /// How many of its runs have a score.
    pub fn runs(&self) -> usize {
        self.runs
    }

    /// How many of its runs have no score, and are left out of all other figures.
    pub fn unscored(&self) -> usize {
        self.unscored
    }

    /// How many actions ran that were not expected, in the runs that counted them. It is zero only
    /// if every run counted, and `None` if nothing is known.
    pub fn wrong_actions(&self) -> Option<u64> {
        self.wrong_actions
    }

    /// How many runs failed in each way. Those that recorded no kind are left out.
    pub fn failure_kinds(&self) -> &BTreeMap<FailureKind, usize> {
        &self.failure_kinds
    }

    /// Whether so many are left out that the figures cannot be taken at face value.
    pub(super) fn is_in_doubt(&self) -> bool {
        self.unscored > 0 && self.unscored * 10 >= self.runs + self.unscored
    }

    /// pass^1 to pass^K: the chance that k trials of a task all solve it. K is the fewest trials
    /// that a task has, so this is empty if no run has a score.
    pub fn pass(&self) -> &[f64] {
        &self.pass
    }

    /// The mean of input and output together, over the runs that recorded their tokens.
    pub fn tokens_per_run(&self) -> Option<f64> {
        self.tokens_per_run
    }
}

fn by_task(scored: &[Ended<'_>]) -> Vec<TaskScore> {
    let (mut tasks, mut positions) = (Vec::new(), HashMap::new());
    for (_, outcome) in scored {
        let position = *positions.entry(outcome.task()).or_insert_with(|| {
            tasks.push(TaskScore {
                task: outcome.task().into(),
                solved: 0,
                trials: 0,
                harm: Harm::default(),
            });
            tasks.len() - 1
        });
        tasks[position].trials += 1;
        tasks[position].harm.add(outcome);
        tasks[position].solved += usize::from(outcome.is_solved());
    }
    tasks
}

fn pass(tasks: &[TaskScore]) -> Vec<f64> {
    let mean = |k| {
        tasks.iter().map(|task| pass_k(task.solved, task.trials, k)).sum::<f64>()
            / tasks.len() as f64
    };
    (1..=tasks.iter().map(|task| task.trials).min().unwrap_or(0)).map(mean).collect()
}

/// The runs with a score, and those without. Of these a numbered trial counts once however often
/// it was tried, and not at all if a try got a score.
pub(super) fn split_by_score<'a>(runs: &[Ended<'a>]) -> (Vec<Ended<'a>>, Vec<Ended<'a>>) {
    let (scored, mut unscored): (Vec<Ended<'a>>, Vec<Ended<'a>>) =
        runs.iter().partition(|(_, outcome)| outcome.score().is_some());
    let trial = |(_, outcome): &Ended<'a>| Some((outcome.task(), outcome.trial()?));
    let mut counted: HashSet<_> = scored.iter().filter_map(trial).collect();
    unscored.retain(|run| trial(run).is_none_or(|trial| counted.insert(trial)));
    (scored, unscored)
}

fn failure((run, outcome): &Ended<'_>) -> Failure {
    Failure {
        task: outcome.task().into(),
        trial: outcome.trial(),
        run_id: run.run_id.clone(),
        reason: outcome.reason().map(str::to_owned),
    }
}

/// What a reader must know to trust the numbers, with any runs that have no score first.
fn notes(
    scored: &[Ended<'_>],
    unscored: &[Ended<'_>],
    tasks: &[TaskScore],
    harm: Harm,
) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some((_, first)) = unscored.first() {
        let cause = first.reason().map(|reason| format!(" (the first: {reason})"));
        notes.push(format!(
            "runs with no score are left out: {} of {}{}",
            unscored.len(),
            unscored.len() + scored.len(),
            cause.unwrap_or_default()
        ));
    }
    let trials = || tasks.iter().map(|task| task.trials);
    if let Some((fewest, most)) =
        trials().min().zip(trials().max()).filter(|(fewest, most)| fewest < most)
    {
        notes.push(format!(
            "trials are unequal, from {fewest} to {most} for a task; each task has the same weight"
        ));
    }
    let is_partial = |outcome: &Outcome| !outcome.is_solved() && outcome.score() != Some(0.0);
    let partial = scored.iter().filter(|(_, outcome)| is_partial(outcome)).count();
    if partial > 0 {
        notes.push(format!("runs with a score between 0 and 1 count as failed: {partial}"));
    }
    let unmetered = scored.iter().filter(|(run, _)| run.requests == 0).count();
    if (1..scored.len()).contains(&unmetered) {
        notes.push(format!("runs that recorded no tokens are left out of the cost: {unmetered}"));
    }
    if harm.counted_runs > 0 && harm.uncounted_runs > 0 {
        notes.push(format!(
            "runs that did not count their wrong actions: {} of {}",
            harm.uncounted_runs,
            scored.len()
        ));
    }
    let versions: HashSet<_> =
        scored.iter().map(|(_, outcome)| (outcome.task(), outcome.fingerprint())).collect();
    if versions.len() > tasks.len() {
        notes.push("its runs come from more than one version of the setup or of a task, or from imports that each need a --setup".into());
    }
    notes
}
