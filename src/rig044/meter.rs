//! Records the tokens of each request of a prompt, once.

use std::sync::Mutex;

use rig_core::completion;

use crate::{
    run::Run,
    trace::{Usage, lock},
};

#[derive(Default)]
pub(super) struct Meter {
    recorded: Mutex<Vec<Option<Usage>>>,
}

impl Meter {
    pub fn record(&self, run: &Run, usage: completion::Usage) {
        lock(&self.recorded).push(read(usage));
        run.record_reported(read(usage));
    }

    /// rig shows no hook a response that has an invalid call, but lists all of them at the end.
    pub fn record_missed(&self, run: &Run, all: impl Iterator<Item = completion::Usage>) {
        let mut recorded = std::mem::take(&mut *lock(&self.recorded)).into_iter().peekable();
        for usage in all.map(read) {
            if recorded.next_if_eq(&usage).is_none() {
                run.record_reported(usage);
            }
        }
    }
}

fn read(usage: completion::Usage) -> Option<Usage> {
    Usage::reported(usage.input_tokens, usage.output_tokens)
}
