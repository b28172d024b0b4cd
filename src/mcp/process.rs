//! A program that we start. Whatever it starts in turn ends with it.

use std::{
    io,
    mem::replace,
    thread,
    time::{Duration, Instant},
};

use tokio::{
    process::{Child, Command},
    runtime::Handle,
};

/// How long each way of ending a program gets to work.
const STOP_TIME: Duration = Duration::from_secs(2);
const POLL_TIME: Duration = Duration::from_millis(2);

/// A program in a process group of its own. Dropping it kills the group.
#[derive(Debug)]
pub struct Process {
    /// The program itself.
    pub child: Child,
    /// Kept apart, as the child forgets its id when it ends, and its group can live on.
    #[cfg(unix)]
    group: Option<rustix::process::Pid>,
    stopping_since: Option<Instant>,
    was_asked_to_end: bool,
}

impl Process {
    /// Starts the program.
    pub fn start(command: &mut Command) -> io::Result<Self> {
        #[cfg(unix)]
        command.process_group(0);
        let child = command.kill_on_drop(true).spawn()?;
        Ok(Self {
            #[cfg(unix)]
            group: child.id().and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?)),
            child,
            stopping_since: None,
            was_asked_to_end: false,
        })
    }

    /// Ends a program whose input is closed, and gives it time to finish.
    #[cfg(feature = "cli")]
    pub async fn stop(&mut self) {
        while !self.advance_stop() {
            tokio::time::sleep(POLL_TIME).await;
        }
    }

    /// Waits for it to end, then asks it to, and only then makes it, as MCP's specification says.
    /// It needs no runtime, and gives `true` once nothing is left to do.
    fn advance_stop(&mut self) -> bool {
        let waited = self.stopping_since.get_or_insert_with(Instant::now).elapsed();
        let has_ended = !matches!(self.child.try_wait(), Ok(None));
        if has_ended || waited >= 2 * STOP_TIME {
            self.kill();
        } else if waited >= STOP_TIME && !replace(&mut self.was_asked_to_end, true) {
            #[cfg(unix)]
            if let Some(group) = self.group {
                let _ = rustix::process::kill_process_group(group, rustix::process::Signal::TERM);
            }
        }
        has_ended || waited >= 3 * STOP_TIME
    }

    /// Ends it at once.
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

/// A process that gets time to finish when it is dropped.
#[derive(Debug)]
pub(super) struct StopOnDrop {
    process: Option<Process>,
    runtime: Handle,
}

impl StopOnDrop {
    pub fn new(process: Process) -> Self {
        Self { process: Some(process), runtime: Handle::current() }
    }
}

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        // A runtime that shuts down waits for its blocking tasks, and drops those that have not
        // begun. So the work is in a destructor, and is done at the end of `main` too.
        let stopping = self.process.take().map(Stopping);
        self.runtime.spawn_blocking(move || drop(stopping));
    }
}

/// Dropping it blocks until the process has ended.
struct Stopping(Process);

impl Drop for Stopping {
    fn drop(&mut self) {
        while !self.0.advance_stop() {
            thread::sleep(POLL_TIME);
        }
    }
}
