//! Appends events to a JSON Lines file.

use std::{
    fs::{File, OpenOptions},
    io::{self, Read, Seek, SeekFrom, Write},
    path::{self, Path, PathBuf},
    sync::Mutex,
};

use same_file::Handle;

use super::{event::Event, memory::lock, sink::Sink};
use crate::{
    error::{Error, ErrorKind, Result},
    input::BYTE_ORDER_MARK,
};

/// A [`Sink`] that appends each event to a file, as one line of JSON.
///
/// The line is with the operating system before the call's reply is returned, so a killed process
/// loses nothing that it acknowledged. Threads and processes can share one file. If the file is
/// renamed or deleted, as by logrotate, the next event starts a new one at the same path.
///
/// ```
/// use reasoning_toolkit::{LogFile, LogReader, Toolset};
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("agent.jsonl");
///
/// let tools = Toolset::builder().sink(LogFile::open(&path)?).build()?;
/// tools.start_run().record_user_message("Where is my order?");
///
/// assert_eq!(LogReader::open(&path)?.count(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct LogFile {
    path: PathBuf,
    target: Mutex<Target>,
    sync: bool,
}

#[derive(Debug)]
enum Target {
    File(Handle),
    /// Pipes and devices cannot be locked, read back or synced.
    Stream(File),
}

impl LogFile {
    /// Opens `path` for appending. On Unix, a new file is readable by its owner alone.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let in_file = |error: Error| error.in_file(path.as_ref().display());
        // The process may change its folder later.
        let path = path::absolute(&path).map_err(Error::io).map_err(in_file)?;
        let target = Mutex::new(Target::open(&path).map_err(in_file)?);
        Ok(Self { path, target, sync: false })
    }

    /// Also waits for the disk after each event, so that a power cut loses nothing. Off by default.
    #[must_use]
    pub fn sync(mut self, sync: bool) -> Self {
        self.sync = sync;
        self
    }

    /// Writes `line`, which starts with a spare line feed.
    fn append(&self, line: &[u8]) -> io::Result<()> {
        let mut target = lock(&self.target);
        if target.has_left(&self.path) {
            *target = Target::open(&self.path).map_err(io::Error::other)?;
        }
        let file = match &mut *target {
            Target::File(handle) => handle.as_file_mut(),
            Target::Stream(stream) => return stream.write_all(&line[1..]),
        };
        // Where the file system has no locks, one appending write still keeps lines apart.
        let is_locked = file.lock().is_ok();
        let written = ends_mid_line(file)
            .and_then(|torn| file.write_all(if torn { line } else { &line[1..] }));
        if is_locked {
            file.unlock()?;
        }
        written?;
        if self.sync { file.sync_data() } else { Ok(()) }
    }
}

impl Target {
    fn open(path: &Path) -> Result<Self> {
        let is_regular = path.metadata().map_or(true, |metadata| metadata.is_file());
        let mut options = OpenOptions::new();
        options.read(is_regular).append(true).create(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = options.open(path).map_err(Error::io)?;

        if !is_regular {
            return Ok(Self::Stream(file));
        }
        if let Some(form) = foreign_form(&mut file).map_err(Error::io)? {
            let message = format!("the file holds {form}; a log can only grow as UTF-8 JSON Lines");
            return Err(Error::new(ErrorKind::Parse, message));
        }
        Handle::from_file(file).map(Self::File).map_err(Error::io)
    }

    /// A process that has given up its rights cannot tell, and keeps the file that it has.
    fn has_left(&self, path: &Path) -> bool {
        let Self::File(held) = self else { return false };
        Handle::from_path(path)
            .map_or_else(|error| error.kind() == io::ErrorKind::NotFound, |now| now != *held)
    }
}

impl Sink for LogFile {
    fn record(&self, event: &Event) -> io::Result<()> {
        let mut line = vec![b'\n'];
        serde_json::to_writer(&mut line, event)?;
        line.push(b'\n');
        self.append(&line).map_err(|error| {
            io::Error::new(error.kind(), format!("{}: {error}", self.path.display()))
        })
    }
}

/// Asked before every write, because another process can die in mid-line at any time.
fn ends_mid_line(file: &mut File) -> io::Result<bool> {
    if file.metadata()?.len() == 0 {
        return Ok(false);
    }
    let mut last = [0];
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut last)?;
    Ok(last != *b"\n")
}

/// Names the forms that can be read as a log, but that an appended line would spoil.
fn foreign_form(file: &mut File) -> io::Result<Option<&'static str>> {
    let mut start = Vec::new();
    file.take(4).read_to_end(&mut start)?;
    Ok(match start.strip_prefix(BYTE_ORDER_MARK.as_bytes()).unwrap_or(&start) {
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [b'{', 0, ..] | [0, b'{', ..] => Some("UTF-16 text"),
        [b'[', ..] => Some("a JSON array"),
        _ => None,
    })
}
