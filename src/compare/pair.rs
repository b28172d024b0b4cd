//! One setup against another, task by task.

use std::{collections::HashMap, fmt};

use serde::Serialize;

use super::{statistics::Estimate, summary::Summary};

/// Five tasks all go the same way by chance alone one time in 16, which is more than 5%.
pub(super) const FEWEST_DIFFERING_TASKS: usize = 6;
/// A difference that is smaller than this would take more tasks to show than anyone has.
const SMALLEST_DIFFERENCE: f64 = 0.05;

/// Whether a setup solves more tasks than its baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// The 95% interval lies above zero, and at least six tasks differ.
    Better,
    /// The same below zero.
    Worse,
    /// These tasks cannot tell. That does not mean that the setups are equal.
    Unclear,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Better => "better",
            Self::Worse => "worse",
            Self::Unclear => "unclear",
        })
    }
}

/// One setup against a baseline, on the tasks that both have. It prints as a sentence, and is an
/// entry of `comparisons` in a [`Comparison`](super::Comparison)'s JSON.
#[derive(Clone, Debug, Serialize)]
pub struct Pair {
    setup: String,
    baseline: String,
    tasks: usize,
    difference: Option<f64>,
    low: Option<f64>,
    high: Option<f64>,
    verdict: Verdict,
    more_harm: bool,
    tasks_needed: Option<usize>,
    pub(super) won: Vec<String>,
    pub(super) lost: Vec<String>,
    /// The wrong actions in a run of the setup, and in one of the baseline.
    #[serde(skip)]
    pub(super) harm_per_run: [f64; 2],
    #[serde(skip)]
    pub(super) notes: Vec<String>,
}

impl Pair {
    pub(super) fn new(setup: &Summary, baseline: &Summary) -> Self {
        let ours: HashMap<_, _> = setup.by_task.iter().map(|score| (&score.task, score)).collect();
        let paired: Vec<_> = baseline
            .by_task
            .iter()
            .filter_map(|theirs| Some((*ours.get(&theirs.task)?, theirs)))
            .collect();
        let differences: Vec<_> =
            paired.iter().map(|(ours, theirs)| ours.rate() - theirs.rate()).collect();
        let tasks_with = |sign: f64| -> Vec<_> {
            let with_sign =
                paired.iter().zip(&differences).filter(|(_, difference)| **difference * sign > 0.0);
            with_sign.map(|((ours, _), _)| ours.task.clone()).collect()
        };
        let (won, lost) = (tasks_with(1.0), tasks_with(-1.0));

        let (estimate, differing) = (Estimate::of(&differences), won.len() + lost.len());
        let verdict = match estimate.filter(|_| differing >= FEWEST_DIFFERING_TASKS) {
            Some(estimate) if estimate.low > 0.0 => Verdict::Better,
            Some(estimate) if estimate.high < 0.0 => Verdict::Worse,
            _ => Verdict::Unclear,
        };

        let mut notes = Vec::new();
        let unpaired = setup.tasks + baseline.tasks - 2 * paired.len();
        if unpaired > 0 {
            notes.push(format!(
                "unpaired tasks, which only one of the two has, are left out: {unpaired}"
            ));
        }
        let unequal = paired.iter().filter(|(ours, theirs)| ours.trials != theirs.trials).count();
        if unequal > 0 {
            notes.push(format!("tasks with unequal numbers of trials: {unequal}"));
        }

        let harms =
            || paired.iter().map(|(ours, theirs)| (ours.harm.per_run(), theirs.harm.per_run()));
        let one_sided = harms().filter(|(ours, theirs)| ours.is_some() != theirs.is_some()).count();
        if one_sided > 0 {
            notes.push(format!(
                "harm is not compared on tasks where only one of the two counted wrong actions: {one_sided}"
            ));
        }
        let (ours, theirs): (Vec<_>, Vec<_>) =
            harms().filter_map(|(ours, theirs)| ours.zip(theirs)).unzip();
        let harm_per_run =
            [ours, theirs].map(|tasks| tasks.iter().sum::<f64>() / tasks.len().max(1) as f64);
        Self {
            setup: setup.name().into(),
            baseline: baseline.name().into(),
            tasks: paired.len(),
            difference: estimate.map(|estimate| estimate.mean),
            low: estimate.map(|estimate| estimate.low),
            high: estimate.map(|estimate| estimate.high),
            verdict,
            // Equal means can differ by a rounding error.
            more_harm: harm_per_run[0] > harm_per_run[1] + 1e-9,
            harm_per_run,
            tasks_needed: estimate
                .filter(|_| verdict == Verdict::Unclear)
                .map(|estimate| tasks_needed(estimate, paired.len(), differing)),
            won,
            lost,
            notes,
        }
    }

    /// The name of the setup that is judged.
    pub fn setup(&self) -> &str {
        &self.setup
    }

    /// The name of the setup that it is judged against.
    pub fn baseline(&self) -> &str {
        &self.baseline
    }

    /// How many tasks have a score under both.
    pub fn tasks(&self) -> usize {
        self.tasks
    }

    /// The mean over tasks of the setup's pass rate less the baseline's, from -1 to 1.
    /// `None` if they have no task in common.
    pub fn difference(&self) -> Option<f64> {
        self.difference
    }

    /// The low and high ends of the difference's 95% interval.
    pub fn interval(&self) -> Option<(f64, f64)> {
        self.low.zip(self.high)
    }

    /// What the difference shows.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// Whether its runs did more wrong actions than the baseline's, on the tasks where both counted
    /// them. Each task has the same weight. Unlike the verdict, this takes any difference.
    pub fn does_more_harm(&self) -> bool {
        self.more_harm
    }

    /// When the verdict is unclear, about how many tasks would show a difference of this size,
    /// or of five points if that is more.
    pub fn tasks_needed(&self) -> Option<usize> {
        self.tasks_needed
    }

    pub(super) fn size_to_show(&self) -> f64 {
        size_to_show(self.difference.unwrap_or(0.0))
    }
}

fn size_to_show(difference: f64) -> f64 {
    difference.abs().max(SMALLEST_DIFFERENCE)
}

fn tasks_needed(estimate: Estimate, tasks: usize, differing: usize) -> usize {
    let size = size_to_show(estimate.mean);
    let differing_share = (differing as f64 / tasks as f64).max(size);
    let enough_differ = FEWEST_DIFFERING_TASKS as f64 / differing_share;
    (estimate.tasks_to_show(size).max(enough_differ).round() as usize).max(tasks + 1)
}
