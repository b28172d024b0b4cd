//! A file's records, with the messages of a bare list gathered into one.

use serde_json::Value;

use super::layout::Layout;
use crate::{
    error::{Error, Result},
    input::Records,
};

#[derive(Debug)]
pub(super) struct Conversations<'a> {
    records: Records<'a>,
    /// The record that was found to follow a bare list.
    ahead: Option<Record>,
    line: usize,
}

#[derive(Debug)]
struct Record {
    value: Result<Value>,
    line: usize,
    array_number: u64,
}

impl<'a> Conversations<'a> {
    pub fn new(records: Records<'a>) -> Self {
        Self { records, ahead: None, line: 1 }
    }

    pub fn next(&mut self, layout: &Layout) -> Option<Result<Value>> {
        let first = self.ahead.take().or_else(|| self.read())?;
        self.line = first.line;
        let mut messages = match first.value {
            Ok(message) if layout.is_message(&message) => vec![message],
            other => return Some(other),
        };
        // One message that cannot be read spoils its list, but the list must still be used up.
        let mut failure = None;
        while let Some(next) = self.read() {
            let is_own_record = next
                .value
                .as_ref()
                .is_ok_and(|value| !layout.is_message(value) && value["type"].is_null());
            if next.array_number != first.array_number || is_own_record {
                self.ahead = Some(next);
                break;
            }
            match next.value {
                Ok(message) => messages.push(message),
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        Some(failure.map_or(Ok(messages.into()), Err))
    }

    /// An error about the conversation that was read last.
    pub fn error(&self, problem: String) -> Error {
        self.records.error(problem).at_line(self.line)
    }

    fn read(&mut self) -> Option<Record> {
        let value = self.records.next()?;
        Some(Record {
            value,
            line: self.records.record_line(),
            array_number: self.records.array_number(),
        })
    }
}
