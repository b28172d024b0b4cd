//! Keeps two evaluations from making the same runs for one log.

use std::{
    fs::{self, File, TryLockError},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use reasoning_toolkit::LogFile;
use same_file::Handle;

/// A file beside the log, since each writer locks the log itself for each line.
pub struct LogLock {
    path: PathBuf,
    _held: Handle,
}

impl LogLock {
    /// `None` for a log that nothing can carry on from, such as a pipe.
    pub fn take(log: &Path) -> Result<Option<Self>> {
        if !log.exists() {
            LogFile::open(log)?;
        }
        if !log.is_file() {
            return Ok(None);
        }
        let path = log.canonicalize()?.with_added_extension("lock");
        let file = File::options().append(true).create(true).open(&path);
        let file = file.with_context(|| format!("cannot make {}", path.display()))?;
        let is_free = !matches!(file.try_lock(), Err(TryLockError::WouldBlock));
        let held = Handle::from_file(file)?;
        // The last holder may have removed the file after we opened it.
        ensure!(
            is_free && Handle::from_path(&path).is_ok_and(|now| now == held),
            "another evaluation is writing to {}",
            log.display()
        );
        Ok(Some(Self { path, _held: held }))
    }
}

impl Drop for LogLock {
    fn drop(&mut self) {
        // One that stays behind is not locked, and so holds nobody up.
        let _ = fs::remove_file(&self.path);
    }
}
