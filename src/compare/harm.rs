//! Actions that ran and were not expected.

use crate::trace::Outcome;

/// The wrong actions of some runs. A run that did not count them is not taken for a harmless one.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Harm {
    actions: u64,
    pub counted_runs: usize,
    pub uncounted_runs: usize,
}

impl Harm {
    pub fn add(&mut self, outcome: &Outcome) {
        match outcome.wrong_actions() {
            Some(actions) => {
                self.actions = self.actions.saturating_add(actions);
                self.counted_runs += 1;
            }
            None => self.uncounted_runs += 1,
        }
    }

    /// Zero only if every run says so.
    pub fn total(self) -> Option<u64> {
        let is_whole = self.counted_runs > 0 && self.uncounted_runs == 0;
        (is_whole || self.actions > 0).then_some(self.actions)
    }

    pub fn per_run(self) -> Option<f64> {
        (self.counted_runs > 0).then(|| self.actions as f64 / self.counted_runs as f64)
    }
}
