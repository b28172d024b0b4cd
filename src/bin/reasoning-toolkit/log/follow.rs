//! Reads whatever file is at a path, for ever, as `tail -F` does.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use same_file::Handle;

const INTERVAL: Duration = Duration::from_millis(200);
/// Enough to hold a line's time or id.
const REMEMBERED_BYTES: usize = 4096;

pub struct Following {
    path: PathBuf,
    file: Handle,
    /// A file that was emptied may have grown back past our place, so its length proves nothing.
    last_read: Vec<u8>,
}

impl Following {
    pub fn new(path: &Path, file: File) -> io::Result<Self> {
        Ok(Self { path: path.into(), file: Handle::from_file(file)?, last_read: Vec::new() })
    }

    fn was_rewritten(&mut self) -> io::Result<bool> {
        let (file, mut now) = (self.file.as_file_mut(), Vec::new());
        file.seek(SeekFrom::Current(-(self.last_read.len() as i64)))?;
        file.take(self.last_read.len() as u64).read_to_end(&mut now)?;
        Ok(now != self.last_read)
    }

    /// Ends a torn line, so that it does not spoil the new file's first.
    fn start_over(&mut self, mut buffer: &mut [u8]) -> io::Result<usize> {
        self.file.as_file_mut().rewind()?;
        self.last_read.clear();
        io::Write::write(&mut buffer, b"\n")
    }
}

impl Read for Following {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !buffer.is_empty() {
            if self.was_rewritten()? {
                return self.start_over(buffer);
            }
            // Asked before the read, so that the old file's last lines are not missed.
            let successor = Handle::from_path(&self.path).ok().filter(|now| *now != self.file);
            match (self.file.as_file_mut().read(buffer)?, successor) {
                (0, None) => thread::sleep(INTERVAL),
                (0, Some(successor)) => {
                    self.file = successor;
                    return self.start_over(buffer);
                }
                (read, _) => {
                    self.last_read.extend(&buffer[..read]);
                    self.last_read.drain(..self.last_read.len().saturating_sub(REMEMBERED_BYTES));
                    return Ok(read);
                }
            }
        }
        Ok(0)
    }
}
