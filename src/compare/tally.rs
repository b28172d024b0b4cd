//! The little that a comparison needs to know of a run.

use crate::trace::{Event, EventKind, Outcome};

#[derive(Clone, Debug, Default)]
pub(super) struct Tally {
    pub run_id: String,
    pub outcome: Option<Outcome>,
    pub has_thought: bool,
    pub signals: u64,
    pub requests: u64,
    pub tokens: u64,
}

impl Tally {
    pub fn add(&mut self, event: &Event) {
        match event.kind() {
            EventKind::Step(_) => self.has_thought = true,
            EventKind::Signal(_) => self.signals += 1,
            EventKind::Usage(usage) => {
                self.requests += 1;
                let tokens = usage.input_tokens().saturating_add(usage.output_tokens());
                self.tokens = self.tokens.saturating_add(tokens);
            }
            EventKind::Outcome(outcome) => self.outcome = Some(outcome.clone()),
            _ => {}
        }
    }

    /// Whether `event` belongs to another run that has the same id.
    pub fn is_ended_by(&self, event: &Event) -> bool {
        // A host can score a run later, in a process that counts its events from 1 again.
        let is_late_score = event.outcome().is_some() && self.outcome.is_none();
        event.id() == 1 && !is_late_score
    }
}
