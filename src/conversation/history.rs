//! A conversation's entries, with what follows from them and is dear to work out.

use std::{collections::HashSet, sync::OnceLock};

use serde_json::Value;

use super::entry::Entry;
use crate::{
    input::stable_hash,
    provider::Format,
    tool::{Ending, Part},
};

pub(super) struct History {
    format: Format,
    entries: Vec<Entry>,
    /// No new call may take one of these.
    call_ids: HashSet<String>,
    messages: OnceLock<Vec<Value>>,
}

impl History {
    pub fn new(format: Format, entries: Vec<Entry>) -> Self {
        let (call_ids, messages) = Default::default();
        let mut history = Self { format, entries: Vec::new(), call_ids, messages };
        entries.into_iter().for_each(|entry| history.push(entry));
        history
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn call_ids(&self) -> &HashSet<String> {
        &self.call_ids
    }

    /// What `write` makes of the entries. It is kept until they change.
    pub fn messages(&self, write: impl FnOnce(&[Entry]) -> Vec<Value>) -> &[Value] {
        self.messages.get_or_init(|| write(&self.entries))
    }

    /// Where the user's latest message stands.
    pub fn latest_message(&self) -> usize {
        self.entries.iter().rposition(|entry| matches!(entry, Entry::User(_))).unwrap_or(0)
    }

    /// The entries, with our words taken out of the first `count`.
    pub fn without_own_words(&self, count: usize) -> Vec<Entry> {
        let (over, current) = self.entries.split_at(count);
        let over = over.iter().cloned().filter_map(|entry| entry.without_own_words(self.format));
        over.chain(current.iter().cloned()).collect()
    }

    pub fn push(&mut self, entry: Entry) {
        if let Entry::Model { raw, .. } = &entry {
            if raw.is_empty() {
                return;
            }
            for part in self.format.parts_of(raw) {
                if let Part::Call(call, _) = part {
                    self.call_ids.insert(call.id);
                }
            }
        }
        self.entries.push(entry);
        self.messages.take();
    }

    /// Sets what the host adds to the results that the history ends in, if it does.
    pub fn end_with(&mut self, ending: Option<Ending>) {
        if let Some(Entry::Results(last)) = self.entries.last_mut() {
            last.ending = ending;
            self.messages.take();
        }
    }

    pub fn edit<T>(&mut self, edit: impl FnOnce(&mut Vec<Entry>) -> T) -> T {
        let mut entries = std::mem::take(&mut self.entries);
        let outcome = edit(&mut entries);
        *self = Self::new(self.format, entries);
        outcome
    }
}

/// Tells whether a resume writes a history in other words.
pub(super) fn hash_of_history(messages: &[Value]) -> String {
    let mut messages = Value::from(messages);
    messages.sort_all_objects();
    format!("{:x}", stable_hash([messages.to_string().as_str()]))
}
