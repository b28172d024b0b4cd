//! The commands of a suite that score runs.

use std::{
    cell::OnceCell,
    io::{BufWriter, Seek},
    path::Path,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use reasoning_toolkit::internal::Process;
use serde_json::Value;
use tokio::{process::Command, time::timeout};

use super::process::Tail;
use crate::{
    redact::RedactFlag,
    suite::{Check, Texts},
    terminal,
};

const MAX_REASON_CHARS: usize = 400;
const MAX_OUTPUT_MEBIBYTES: u64 = 16;
/// Python, Node and Ruby crash with this status.
const CRASH_STATUS: i32 = 1;
const SHELL: [&str; 2] = if cfg!(windows) { ["cmd", "/C"] } else { ["sh", "-c"] };

pub struct Checks {
    redact: RedactFlag,
    /// The first command that may have crashed, and may as well have failed its run.
    unclear: OnceCell<String>,
}

impl Checks {
    pub fn new(redact: RedactFlag) -> Self {
        Self { redact, unclear: OnceCell::new() }
    }

    /// Why the `run` fails the check, if it does. An error means that the check could not tell.
    pub async fn objection(
        &self,
        check: &Check,
        folder: &Path,
        run: &Value,
        time: Duration,
        show: impl Fn(&str),
    ) -> Result<Option<String>> {
        let mut process = start(check.command(), folder, run)?;
        let (mut stdout, mut stderr) = Default::default();
        let status = timeout(time, finish(&mut process, &mut stdout, &mut stderr)).await;
        let [stdout, stderr] = [stdout, stderr].map(|output| self.redact.cover(&output.text()));
        if !stderr.is_empty() {
            show(&stderr);
        }
        let status = status.context("the check timed out")??;
        let said = last_words(&stdout).or_else(|| last_words(&stderr));
        let said = said.map(|said| format!(": {said}")).unwrap_or_default();
        if !status.success() && status.code() != Some(check.fails_with()) {
            bail!("the check broke down ({status}){said}");
        }
        if status.code() == Some(CRASH_STATUS) && !stderr.trim().is_empty() {
            self.unclear.get_or_init(|| check.command().as_slice().join(" "));
            bail!("the check may have crashed{said}");
        }
        Ok((!status.success()).then(|| format!("the check failed{said}")))
    }

    /// Going on could leave out just the runs that failed, and so flatter every setup.
    pub fn ensure_all_were_clear(&self) -> Result<()> {
        let Some(command) = self.unclear.get() else { return Ok(()) };
        bail!(
            "the check `{}` wrote to stderr and exited with 1, as a crash does. If it crashed, mend \
             it. If it meant to fail the run, have it write to stdout alone, or exit with another \
             status and name that in `fails_with`",
            terminal::visible_line(command)
        )
    }
}

fn start(command: &Texts, folder: &Path, run: &Value) -> Result<Process> {
    let words: Vec<&str> = match command {
        Texts::One(line) => SHELL.into_iter().chain([line.as_str()]).collect(),
        Texts::Several(words) => words.iter().map(String::as_str).collect(),
    };
    let (program, arguments) = words.split_first().context("the check is empty")?;
    // A file, and not a pipe, so that the check is free to leave its input unread.
    let mut input = BufWriter::new(tempfile::tempfile()?);
    serde_json::to_writer(&mut input, run)?;
    let mut input = input.into_inner()?;
    input.rewind()?;

    let mut command = Command::new(program);
    command.args(arguments).current_dir(folder).stdin(input);
    Process::start(command.stdout(Stdio::piped()).stderr(Stdio::piped()))
        .with_context(|| format!("cannot start the check `{program}`"))
}

async fn finish(process: &mut Process, stdout: &mut Tail, stderr: &mut Tail) -> Result<ExitStatus> {
    let pipes = process.child.stdout.take().zip(process.child.stderr.take());
    let (out, err) = pipes.context("the check has no pipes")?;
    let within_limit = |is_within: bool| {
        ensure!(is_within, "the check wrote more than {MAX_OUTPUT_MEBIBYTES} MiB");
        Ok(())
    };
    let (status, (), ()) = tokio::try_join!(
        async {
            let status = process.child.wait().await?;
            // A child that it left behind would hold the pipes open.
            process.kill();
            anyhow::Ok(status)
        },
        async { within_limit(stdout.read(out, MAX_OUTPUT_MEBIBYTES << 20).await) },
        async { within_limit(stderr.read(err, MAX_OUTPUT_MEBIBYTES << 20).await) },
    )?;
    Ok(status)
}

fn last_words(output: &str) -> Option<String> {
    Some(output.trim().lines().next_back()?.chars().take(MAX_REASON_CHARS).collect())
}
