//! Writes the log away from the threads that serve, since a pipe or a lock can hold it up for good.

use std::{
    io,
    sync::{Arc, mpsc},
    time::Duration,
};

use axum::http::StatusCode;
use reasoning_toolkit::{Event, FilteredSink, Run, Sink};
use tokio::{sync::Mutex, task::spawn_blocking, time::timeout};

use super::error::{ApiError, Result};
use crate::flags::warn_of_lost_events;

#[derive(Clone)]
pub struct Log {
    /// Held while writing, so that a stalled log takes one thread however many requests wait.
    sink: Arc<Mutex<FilteredSink>>,
    timeout: Duration,
}

impl Log {
    pub fn new(sink: FilteredSink, timeout: Duration) -> Self {
        Self { sink: Arc::new(Mutex::new(sink)), timeout }
    }

    /// Collects the events that `run` records from now on.
    pub fn follow(&self, run: &Run) -> RunLog {
        let (sender, receiver) = mpsc::channel();
        run.add_sink(move |event: &Event| drop(sender.send(event.clone())));
        RunLog(Some((self.clone(), Mutex::new(receiver))))
    }

    async fn write(self, events: Vec<Event>) {
        let sink = self.sink.lock_owned().await;
        let written = spawn_blocking(move || {
            let errors = events.iter().filter_map(|event| sink.record(event).err());
            errors.for_each(|error| warn_of_lost_events(&error));
        });
        if let Err(panic) = written.await {
            warn_of_lost_events(&io::Error::other(panic));
        }
    }
}

/// The events of one run that are yet to be written. The default has no log.
#[derive(Default)]
pub struct RunLog(Option<(Log, Mutex<mpsc::Receiver<Event>>)>);

impl RunLog {
    pub async fn write(&self) -> Result<()> {
        let Some((log, unwritten)) = &self.0 else { return Ok(()) };
        let events: Vec<_> = unwritten.lock().await.try_iter().collect();
        if events.is_empty() {
            return Ok(());
        }
        // A task of its own, so that the events are written even if the client leaves.
        match tokio::spawn(timeout(log.timeout, log.clone().write(events))).await {
            Ok(Ok(())) => Ok(()),
            _ => Err(ApiError::new(
                StatusCode::GATEWAY_TIMEOUT,
                "log_timeout",
                "The gateway timed out while writing its log.",
            )),
        }
    }
}
