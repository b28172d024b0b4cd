//! Lets a run that has replayed a history begin at 1 in the log.

use std::{
    io,
    sync::{Arc, OnceLock},
};

use reasoning_toolkit::{Event, Run, Sink};

/// Sends the further events of `run` to the `sinks`, as if it had none so far.
///
/// A reader tells two runs with one id apart by their first event.
pub fn record_from_here(run: &Run, sinks: &[Arc<dyn Sink>]) {
    for sink in sinks.iter().cloned() {
        run.add_sink(Renumbered { sink, skipped: OnceLock::new() });
    }
}

struct Renumbered {
    sink: Arc<dyn Sink>,
    skipped: OnceLock<u64>,
}

impl Sink for Renumbered {
    fn record(&self, event: &Event) -> io::Result<()> {
        let skipped = *self.skipped.get_or_init(|| event.id().saturating_sub(1));
        if skipped == 0 {
            return self.sink.record(event);
        }
        let mut line = serde_json::to_value(event)?;
        line["id"] = event.id().saturating_sub(skipped).into();
        self.sink.record(&serde_json::from_value(line)?)
    }
}
