//! How a run did on a task.

use super::failure::FailureKind;
use crate::error::{Error, ErrorKind, Result};

/// How a run did on a task, under a setup such as "none" or "toolkit".
///
/// [Record](crate::Run::record_outcome) one for each run. `log compare` and the feature `compare`
/// then tell whether one setup solves more tasks than another.
///
/// ```
/// use reasoning_toolkit::{Outcome, Toolset};
///
/// let run = Toolset::builder().build()?.start_run();
/// run.record_outcome(Outcome::new("toolkit", "late-return", false).with_reason("it gave a refund"));
/// assert_eq!(run.events()[0].outcome().unwrap().score(), Some(0.0));
/// # Ok::<(), reasoning_toolkit::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Outcome(Box<Facts>);

#[derive(Clone, Debug, Default, PartialEq)]
struct Facts {
    setup: String,
    task: String,
    trial: Option<u64>,
    score: Option<f64>,
    reason: String,
    fingerprint: String,
    failure: Option<FailureKind>,
    wrong_actions: Option<u64>,
}

impl Outcome {
    /// A run that solved its task, or did not.
    pub fn new(setup: impl Into<String>, task: impl Into<String>, solved: bool) -> Self {
        let mut outcome = Self::unscored(setup, task);
        outcome.0.score = Some(solved.into());
        outcome
    }

    /// A run with a score from 0 to 1, of which only 1 counts as solved. Any other number is an error.
    pub fn scored(setup: impl Into<String>, task: impl Into<String>, score: f64) -> Result<Self> {
        if !(0.0..=1.0).contains(&score) {
            let message = format!("a score must be from 0 to 1, and {score:?} is not");
            return Err(Error::new(ErrorKind::Options, message));
        }
        let mut outcome = Self::unscored(setup, task);
        outcome.0.score = Some(score);
        Ok(outcome)
    }

    /// A run that says nothing about its setup, as when the provider was down. It is counted apart.
    pub fn unscored(setup: impl Into<String>, task: impl Into<String>) -> Self {
        Self(Box::new(Facts { setup: setup.into(), task: task.into(), ..Facts::default() }))
    }

    /// Numbers this try at the task.
    pub fn with_trial(mut self, trial: u64) -> Self {
        self.0.trial = Some(trial);
        self
    }

    /// Says why the run failed, or has no score.
    pub fn with_reason(mut self, reason: impl Into<String>) -> Self {
        self.0.reason = reason.into();
        self
    }

    /// Says what kind of mistake failed the run. A comparison counts the kinds for each setup.
    pub fn with_failure(mut self, kind: FailureKind) -> Self {
        self.0.failure = Some(kind);
        self
    }

    /// Says how many actions ran that were not expected. Give 0 too, as a run without it is not counted.
    pub fn with_wrong_actions(mut self, count: u64) -> Self {
        self.0.wrong_actions = Some(count);
        self
    }

    /// Tells versions of the setup and the task apart, as a hash or a commit does. A comparison
    /// says so when it has mixed two of them.
    pub fn with_fingerprint(mut self, fingerprint: impl Into<String>) -> Self {
        self.0.fingerprint = fingerprint.into();
        self
    }

    /// The setup's name.
    pub fn setup(&self) -> &str {
        &self.0.setup
    }

    /// The task's id, by which the runs of two setups are paired.
    pub fn task(&self) -> &str {
        &self.0.task
    }

    /// The number of this try at the task.
    pub fn trial(&self) -> Option<u64> {
        self.0.trial
    }

    /// From 0 to 1, unless the run is [unscored](Self::unscored).
    pub fn score(&self) -> Option<f64> {
        self.0.score
    }

    /// Whether the score is 1.
    pub fn is_solved(&self) -> bool {
        // A score that was summed from parts can fall just short.
        self.0.score.is_some_and(|score| score > 1.0 - 1e-6)
    }

    /// Why the run failed, or has no score.
    pub fn reason(&self) -> Option<&str> {
        Some(self.0.reason.as_str()).filter(|text| !text.is_empty())
    }

    /// The kind of mistake that failed the run, if that was recorded.
    pub fn failure(&self) -> Option<FailureKind> {
        self.0.failure
    }

    /// How many actions ran that were not expected, if they were counted.
    pub fn wrong_actions(&self) -> Option<u64> {
        self.0.wrong_actions
    }

    /// The [version](Self::with_fingerprint) of the setup and the task.
    pub fn fingerprint(&self) -> Option<&str> {
        Some(self.0.fingerprint.as_str()).filter(|text| !text.is_empty())
    }

    pub(super) fn reason_mut(&mut self) -> &mut String {
        &mut self.0.reason
    }

    pub(super) fn text_bytes(&self) -> usize {
        let Facts { setup, task, reason, fingerprint, .. } = &*self.0;
        setup.len() + task.len() + reason.len() + fingerprint.len()
    }
}
