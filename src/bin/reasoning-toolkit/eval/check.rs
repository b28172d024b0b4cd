//! A command of the suite's that scores a run.

use std::{
    io::{BufWriter, Seek},
    path::Path,
    time::Duration,
};

use anyhow::{Context, Result, bail};
use serde_json::Value;
use tokio::{process::Command, time::timeout};

use crate::suite::Texts;

const MAX_REASON_CHARS: usize = 400;
const SHELL: [&str; 2] = if cfg!(windows) { ["cmd", "/C"] } else { ["sh", "-c"] };

/// Why the `run` fails the check, if it does. An error means that the check could not tell.
pub async fn objection(
    check: &Texts,
    folder: &Path,
    run: &Value,
    time: Duration,
) -> Result<Option<String>> {
    let words: Vec<&str> = match check {
        Texts::One(line) => SHELL.into_iter().chain([line.as_str()]).collect(),
        Texts::Several(words) => words.iter().map(String::as_str).collect(),
    };
    let (program, arguments) = words.split_first().context("the check is empty")?;

    // A file, and not a pipe, so that the check is free to leave its input unread.
    let mut input = BufWriter::new(tempfile::tempfile()?);
    serde_json::to_writer(&mut input, run)?;
    let mut input = input.into_inner()?;
    input.rewind()?;

    let output = Command::new(program)
        .args(arguments)
        .current_dir(folder)
        .stdin(input)
        .kill_on_drop(true)
        .output();
    let output = timeout(time, output)
        .await
        .context("the check timed out")?
        .with_context(|| format!("cannot start the check `{program}`"))?;
    let said = last_words(&output.stdout).or_else(|| last_words(&output.stderr));
    let said = said.map(|said| format!(": {said}")).unwrap_or_default();
    match output.status.code() {
        Some(0) => Ok(None),
        Some(1) => Ok(Some(format!("the check failed{said}"))),
        _ => bail!("the check broke down ({}){said}", output.status),
    }
}

/// A program's last line, which is where a script's verdict or an exception stands.
pub fn last_words(output: &[u8]) -> Option<String> {
    let output = String::from_utf8_lossy(output);
    Some(output.trim().lines().next_back()?.chars().take(MAX_REASON_CHARS).collect())
}
