//! The output of a program that a suite starts, and the signals that end an evaluation.

use std::collections::VecDeque;

use anyhow::Result;
use tokio::io::{AsyncRead, AsyncReadExt};

const KEPT_BYTES: usize = 4096;

/// The end of a program's output, which is where a verdict or an exception stands.
#[derive(Default)]
pub struct Tail(VecDeque<u8>);

impl Tail {
    /// Reads up to the end, and says whether that came within `max_bytes`.
    pub async fn read(&mut self, mut output: impl AsyncRead + Unpin, max_bytes: u64) -> bool {
        let (mut buffer, mut total) = (vec![0; 64 << 10], 0);
        while let Ok(read @ 1..) = output.read(&mut buffer).await {
            self.0.extend(&buffer[read.saturating_sub(KEPT_BYTES)..read]);
            self.0.drain(..self.0.len().saturating_sub(KEPT_BYTES));
            total += read as u64;
            if total > max_bytes {
                return false;
            }
        }
        true
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&Vec::from(self.0.clone())).trim().into()
    }
}

#[cfg(unix)]
pub async fn interrupted() -> Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    tokio::select! {
        pressed = tokio::signal::ctrl_c() => Ok(pressed?),
        _ = terminate.recv() => Ok(()),
    }
}

#[cfg(not(unix))]
pub async fn interrupted() -> Result<()> {
    Ok(tokio::signal::ctrl_c().await?)
}
