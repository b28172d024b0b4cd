//! Reads events back from a log.

use std::{fs::File, io::Read, path::Path};

use super::event::{Event, EventKind};
use crate::{
    error::{Error, Result},
    input::Records,
};

/// Streams the events of a log that a [`LogFile`](crate::LogFile) wrote.
///
/// A line that cannot be read, such as one torn by a crash, yields an error with its file and
/// line, and reading goes on with the next. Fields and kinds from later releases are passed over.
#[derive(Debug)]
pub struct LogReader<'a>(Records<'a>);

impl<'a> LogReader<'a> {
    /// Reads the file at `path`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        let file = File::open(path).map_err(|error| Error::io(error).in_file(&name))?;
        Self::new(name, file)
    }

    /// Reads from `source`, which errors will call `name`.
    pub fn new(name: impl Into<String>, source: impl Read + Send + 'a) -> Result<Self> {
        Records::new(name.into(), source).map(Self)
    }
}

impl Iterator for LogReader<'_> {
    type Item = Result<Event>;

    fn next(&mut self) -> Option<Self::Item> {
        std::iter::from_fn(|| self.0.next())
            .find(|read| !matches!(read, Ok(Event { kind: EventKind::Unknown, .. })))
    }
}
