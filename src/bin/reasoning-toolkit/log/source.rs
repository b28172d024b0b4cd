//! The input of a `log` command, with its progress and its warnings.

use std::{
    collections::HashMap,
    fs::File,
    io::{self, Read},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use reasoning_toolkit::{ErrorKind, Event, LogReader};

use super::follow::Following;
use crate::terminal;

const PROGRESS_FROM_BYTES: u64 = 8 << 20;

pub type Bytes = Box<dyn Read + Send>;

pub struct Source {
    name: String,
    bytes: Bytes,
    progress: ProgressBar,
}

pub struct Tally {
    pub readable: u64,
    pub unreadable: u64,
}

impl Source {
    pub fn open(path: &Path) -> Result<Self> {
        if path == "-" {
            return Ok(Self::new("standard input", io::stdin()));
        }
        let file = open_file(path)?;
        let size = file.metadata()?.len();
        if size < PROGRESS_FROM_BYTES {
            return Ok(Self::new(path.display(), file));
        }
        let style = ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}, {eta} left")?;
        let progress =
            ProgressBar::new(size).with_style(style).with_finish(ProgressFinish::AndClear);
        Ok(Self {
            progress: progress.clone(),
            ..Self::new(path.display(), progress.wrap_read(file))
        })
    }

    /// Never ends: at the end of the file it waits for more.
    pub fn follow(path: &Path) -> Result<Self> {
        if path.is_file() {
            Ok(Self::new(path.display(), Following::new(path, open_file(path)?)?))
        } else {
            Self::open(path)
        }
    }

    fn new(name: impl ToString, bytes: impl Read + Send + 'static) -> Self {
        Self { name: name.to_string(), bytes: Box::new(bytes), progress: ProgressBar::hidden() }
    }

    /// The name for errors, and the bytes. The progress bar follows them.
    pub fn into_parts(self) -> (String, Bytes) {
        (self.name, self.bytes)
    }

    /// Warns of each line that it cannot read, and fails if it could read none of them.
    pub fn read_events(self, take: impl FnMut(Event) -> Result<()>) -> Result<Tally> {
        let name = self.name.clone();
        let tally = self.read(LogReader::new, take)?;
        ensure!(
            tally.readable > 0 || tally.unreadable == 0,
            "{name} holds no event that can be read"
        );
        Ok(tally)
    }

    /// Hands over each run when its outcome comes, and the runs without one at the end.
    pub fn read_runs(self, mut take: impl FnMut(Vec<Event>) -> Result<()>) -> Result<()> {
        let (mut open, mut count) = (HashMap::<String, (usize, Vec<Event>)>::new(), 0);
        self.read_events(|event| {
            let (id, is_last) = (event.run_id().to_owned(), event.outcome().is_some());
            if event.id() == 1
                && !is_last
                && let Some((_, earlier)) = open.remove(&id)
            {
                take(earlier)?;
            }
            count += 1;
            open.entry(id.clone()).or_insert((count, Vec::new())).1.push(event);
            is_last.then(|| open.remove(&id)).flatten().map_or(Ok(()), |(_, run)| take(run))
        })?;
        let mut rest: Vec<_> = open.into_values().collect();
        rest.sort_by_key(|(first, _)| *first);
        rest.into_iter().try_for_each(|(_, run)| take(run))
    }

    pub fn read<T, Records: Iterator<Item = reasoning_toolkit::Result<T>>>(
        self,
        records: impl FnOnce(String, Bytes) -> reasoning_toolkit::Result<Records>,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<Tally> {
        let mut tally = Tally { readable: 0, unreadable: 0 };
        for record in records(self.name, self.bytes)? {
            match record {
                Ok(record) => {
                    tally.readable += 1;
                    take(record)?;
                }
                Err(error) if error.kind() == ErrorKind::Io => return Err(error.into()),
                Err(error) => {
                    tally.unreadable += 1;
                    self.progress.suspend(|| terminal::report("warning", error));
                }
            }
        }
        Ok(tally)
    }
}

fn open_file(path: &Path) -> Result<File> {
    File::open(path).with_context(|| path.display().to_string())
}
