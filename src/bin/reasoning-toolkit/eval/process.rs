//! A program that a suite starts. Whatever it starts in turn ends with it.

use std::{collections::VecDeque, io, time::Duration};

use anyhow::Result;
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    process::{Child, Command},
    time::timeout,
};

const KEPT_BYTES: usize = 4096;
const STOP_TIME: Duration = Duration::from_secs(2);

pub struct Process {
    pub child: Child,
    /// Kept apart, as the child forgets its id when it ends, and its group can live on.
    #[cfg(unix)]
    group: Option<rustix::process::Pid>,
}

impl Process {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        #[cfg(unix)]
        command.process_group(0);
        let child = command.kill_on_drop(true).spawn()?;
        Ok(Self {
            #[cfg(unix)]
            group: child.id().and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?)),
            child,
        })
    }

    /// Waits for it to end, then asks it to, and only then makes it, as MCP's specification says.
    pub async fn stop(&mut self) {
        if timeout(STOP_TIME, self.child.wait()).await.is_err() {
            #[cfg(unix)]
            if let Some(group) = self.group {
                let _ = rustix::process::kill_process_group(group, rustix::process::Signal::TERM);
            }
            let _ = timeout(STOP_TIME, self.child.wait()).await;
        }
        self.kill();
        let _ = self.child.wait().await;
    }

    pub fn kill(&mut self) {
        // Both fail only if there is nothing left to end.
        #[cfg(unix)]
        if let Some(group) = self.group.take() {
            let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
        }
        let _ = self.child.start_kill();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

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
