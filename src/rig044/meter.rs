//! Records the tokens of each request of a prompt, once.

use std::sync::Mutex;

use rig_core::completion::{self, CompletionResponse};

use crate::{
    provider::usage_in,
    run::Run,
    trace::{Usage, lock},
};

#[derive(Default)]
pub(super) struct Meter {
    recorded: Mutex<Vec<Option<Usage>>>,
}

impl Meter {
    pub fn record(&self, run: &Run, response: &CompletionResponse) {
        lock(&self.recorded).push(read(response.usage));
        run.record_reported(read(full_usage(response)));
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

/// rig's counts, with what it misses in the provider's own body.
fn full_usage(response: &CompletionResponse) -> completion::Usage {
    let mut usage = response.usage;
    if let Some((ours, (input, output))) =
        usage_in(&response.raw).zip(usage.input_tokens.zip(usage.output_tokens))
    {
        let (input, output) = (input.max(ours.input_tokens()), output.max(ours.output_tokens()));
        (usage.input_tokens, usage.output_tokens, usage.total_tokens) =
            (Some(input), Some(output), Some(input.saturating_add(output)));
    }
    usage
}

fn read(usage: completion::Usage) -> Option<Usage> {
    Usage::reported(usage.input_tokens, usage.output_tokens)
}
