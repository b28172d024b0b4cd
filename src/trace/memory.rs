//! The newest events of a run, bounded by count and by bytes.

use std::{
    collections::VecDeque,
    sync::{Mutex, MutexGuard, PoisonError},
};

use super::{
    event::{Event, EventKind},
    step::Step,
};

#[derive(Debug)]
pub(crate) struct Memory {
    events: VecDeque<Event>,
    bytes: usize,
    max_events: usize,
    max_bytes: usize,
    pub dropped: u64,
}

impl Memory {
    pub fn new(max_events: usize, max_bytes: usize) -> Self {
        Self { events: VecDeque::new(), bytes: 0, max_events, max_bytes, dropped: 0 }
    }

    pub fn push(&mut self, event: Event) {
        let bytes = event.bytes();
        // An event that can never fit must not push out all the others.
        if bytes > self.max_bytes || self.max_events == 0 {
            self.dropped = self.dropped.saturating_add(1);
            return;
        }
        while self.events.len() >= self.max_events || self.bytes > self.max_bytes - bytes {
            let Some(oldest) = self.events.front() else { break };
            self.bytes -= oldest.bytes();
            self.events.pop_front();
            self.dropped = self.dropped.saturating_add(1);
        }
        self.bytes += bytes;
        self.events.push_back(event);
    }

    pub fn events(&self) -> impl Iterator<Item = &Event> {
        self.events.iter()
    }

    pub fn steps(&self) -> impl DoubleEndedIterator<Item = &Step> {
        self.events.iter().filter_map(Event::step)
    }

    /// Whether the user has spoken, and no tool has been called since.
    pub fn is_before_any_tool(&self) -> bool {
        let latest = self.events.iter().rev().find_map(|event| match event.kind {
            EventKind::UserMessage(_) => Some(true),
            EventKind::ToolCall(_) | EventKind::Waiting(_) => Some(false),
            _ => None,
        });
        latest.unwrap_or(false)
    }
}

/// Locks `mutex`, also after a panic elsewhere: one failed call must not end a whole run.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
