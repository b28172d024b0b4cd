//! `log import`: a log made from recorded conversations.

use std::{io, path::PathBuf};

use anyhow::{Result, bail, ensure};
use clap::builder::NonEmptyStringValueParser;
use reasoning_toolkit::{Config, Error, ErrorKind, Event, Import, Sink};
use sha2::{Digest, Sha256};

use super::source::Source;
use crate::{flags::PrivacyFlags, terminal};

#[derive(clap::Args)]
#[command(after_help = "\
Calls to think and analyze become steps. If yours have other names, give them in --config.

Examples:
  reasoning-toolkit log import results.json --setup baseline --error-prefix Error > baseline.jsonl
  reasoning-toolkit log import mine.jsonl --messages /request/messages --task /case --score /grade/ok")]
pub struct Args {
    /// JSON or JSON Lines: requests, lists of messages, or τ-bench's results
    file: PathBuf,
    /// Name the setup of the runs that have a score [default: the file's name]
    #[arg(long, value_name = "NAME")]
    setup: Option<String>,
    /// A JSON pointer to the messages in each record
    #[arg(long, value_name = "POINTER", value_parser = parse_pointer)]
    messages: Option<String>,
    /// A JSON pointer to the task's id [default: /task_id or /task]
    #[arg(long, value_name = "POINTER", value_parser = parse_pointer)]
    task: Option<String>,
    /// A JSON pointer to the score, from 0 to 1 [default: /reward or /score]
    #[arg(long, value_name = "POINTER", value_parser = parse_pointer)]
    score: Option<String>,
    /// Count a tool's result that starts with this text as a failure
    #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
    error_prefix: Option<String>,
    /// Put this before each run's number, so that several imports can share a log
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    run_prefix: String,
    #[command(flatten)]
    privacy: PrivacyFlags,
}

fn parse_pointer(text: &str) -> Result<String> {
    ensure!(text.starts_with('/'), "a JSON pointer starts with a slash, as in /request/messages");
    Ok(text.into())
}

impl Args {
    fn configure<'a>(&self, mut import: Import<'a>) -> Import<'a> {
        let file_name = self
            .file
            .file_stem()
            .filter(|_| self.file != *"-")
            .map(|stem| stem.to_string_lossy().into());
        // `old/results.jsonl` and `new/results.jsonl` get one name, and must not pass for one setup.
        if let Some(path) = self.file.canonicalize().ok().filter(|_| self.setup.is_none()) {
            import = import.fingerprint(format!(
                "{:.16x}",
                Sha256::digest(path.as_os_str().as_encoded_bytes())
            ));
        }
        import = self.setup.clone().or(file_name).into_iter().fold(import, Import::setup);
        import = self.messages.iter().fold(import, Import::messages_at);
        import = self.task.iter().fold(import, Import::task_at);
        import = self.score.iter().fold(import, Import::score_at);
        self.error_prefix.iter().fold(import, Import::error_prefix).run_prefix(&self.run_prefix)
    }
}

struct StandardOutput;

impl Sink for StandardOutput {
    fn record(&self, event: &Event) -> io::Result<()> {
        terminal::print(&serde_json::to_string(event)?)
    }
}

pub fn main(args: &Args, config: Config) -> Result<()> {
    let tools = crate::flags::without_agent(&config)?;
    let output = args.privacy.filter(StandardOutput);
    let (name, bytes) = Source::open(&args.file)?.into_parts();
    let mut import = args.configure(tools.import(name, bytes)?);

    let (mut readable, mut problems) = (0, Problems::default());
    for conversation in &mut import {
        match conversation {
            Ok(events) => {
                readable += 1;
                events.iter().try_for_each(|event| output.record(event))?;
            }
            Err(error) if error.kind() == ErrorKind::Io => return Err(error.into()),
            Err(error) => problems.add(error),
        }
    }
    import.warnings().iter().for_each(|warning| terminal::report("warning", warning));

    let (unreadable, total) = (problems.count, readable + problems.count);
    ensure!(total > 0, "{} holds no conversation", args.file.display());
    let summary = format!("{unreadable} of {total} conversations could not be read");
    if let Some(error) = problems.last.as_ref().filter(|_| problems.repeats + 1 == total) {
        bail!("{summary}: {error}");
    }
    problems.report_last();
    ensure!(unreadable == 0, summary);
    Ok(())
}

/// Reports a problem once for all the records in a row that have it.
#[derive(Default)]
struct Problems {
    count: u64,
    last: Option<Error>,
    repeats: u64,
}

impl Problems {
    fn add(&mut self, error: Error) {
        self.count += 1;
        if self.last.as_ref().is_some_and(|last| cause(last) == cause(&error)) {
            self.repeats += 1;
        } else {
            self.report_last();
            (self.last, self.repeats) = (Some(error), 0);
        }
    }

    fn report_last(&mut self) {
        match (self.last.take(), self.repeats) {
            (None, _) => {}
            (Some(error), 0) => terminal::report("warning", error),
            (Some(error), more) => {
                terminal::report("warning", format_args!("{error} (and so for {more} more)"))
            }
        }
    }
}

/// The message without its file and line.
fn cause(error: &Error) -> String {
    let place =
        format!("{}:{}: ", error.file().unwrap_or_default(), error.line().unwrap_or_default());
    error.to_string().replacen(&place, "", 1)
}
