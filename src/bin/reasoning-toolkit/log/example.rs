//! `log example`: a run as a few-shot example.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use reasoning_toolkit::{Event, EventKind, Example, Toolset};

use super::source::Source;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The log
    file: PathBuf,
    /// The run
    #[arg(long, value_name = "ID")]
    run: String,
    /// Start with this user message, for a run that recorded none
    #[arg(long, value_name = "TEXT")]
    user: Option<String>,
    /// End with this answer, for a run that recorded none
    #[arg(long, value_name = "TEXT")]
    answer: Option<String>,
}

pub fn main(args: Args) -> Result<()> {
    let mut events = Vec::new();
    Source::open(&args.file)?.read_events(|event| {
        events.extend((event.run_id() == args.run).then_some(event));
        Ok(())
    })?;
    ensure!(!events.is_empty(), "there is no run {:?} in {}", args.run, args.file.display());

    let ends = Toolset::builder().build()?.start_run();
    args.user.into_iter().for_each(|text| ends.record_user_message(text));
    args.answer.into_iter().for_each(|text| ends.record_answer(text));
    let (opening, closing): (Vec<_>, Vec<_>) = ends.events().into_iter().partition(is_user_message);
    let events = [opening, events, closing].concat();
    ensure!(
        events.iter().any(is_user_message),
        "the run has no user message; give one with --user"
    );
    ensure!(events.iter().any(is_answer), "the run has no answer; give one with --answer");

    let example = Example::from_events(&events)?;
    let before = events.iter().take_while(|event| !is_user_message(event));
    let after = events.iter().rev().take_while(|event| !is_answer(event));
    let left_out = before.chain(after).filter(|event| event.tool_name().is_some()).count();
    if left_out > 0 {
        let message = format!(
            "calls outside the first user message and the last answer were left out: {left_out}"
        );
        terminal::report("warning", message);
    }
    Ok(terminal::print_json(&example)?)
}

fn is_user_message(event: &Event) -> bool {
    matches!(event.kind(), EventKind::UserMessage(_))
}

fn is_answer(event: &Event) -> bool {
    matches!(event.kind(), EventKind::Answer(_))
}
