//! `log example`: a run as a few-shot example.

use std::{ops::RangeInclusive, path::PathBuf};

use anyhow::{Context, Result, ensure};
use reasoning_toolkit::{
    Config, Event, EventKind, Example, Toolset, compare::Scoreboard, internal::starts_a_run,
};

use super::{shorten::shorten, source::Source};
use crate::{redact::RedactFlag, size, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// The log
    file: PathBuf,
    /// The run
    #[arg(long, value_name = "ID")]
    run: String,
    /// Take only these events, such as 5-12 or 5-; `log show --numbers` has their numbers
    #[arg(long, value_name = "FROM-TO", value_parser = parse_range, allow_hyphen_values = true)]
    events: Option<RangeInclusive<u64>>,
    /// Start with this user message, for a run that recorded none
    #[arg(long, value_name = "TEXT")]
    user: Option<String>,
    /// End with this answer, for a run that recorded none
    #[arg(long, value_name = "TEXT")]
    answer: Option<String>,
    /// Shorten results, and then small talk, until the example is at most this long
    #[arg(long, value_name = "N")]
    max_tokens: Option<usize>,
    #[command(flatten)]
    redact: RedactFlag,
}

fn parse_range(text: &str) -> Result<RangeInclusive<u64>> {
    let (from, to) =
        text.split_once('-').context("expected two numbers with a dash, as in 5-12")?;
    let number = |text: &str, otherwise| if text.is_empty() { Ok(otherwise) } else { text.parse() };
    let range = number(from, 1)?..=number(to, u64::MAX)?;
    ensure!(!range.is_empty(), "the range ends before it starts");
    Ok(range)
}

pub fn main(args: Args, config: &Config) -> Result<()> {
    let events = read_run(&args)?;
    let ends = Toolset::builder().build()?.start_run();
    args.user.into_iter().for_each(|text| ends.record_user_message(text));
    args.answer.into_iter().for_each(|text| ends.record_answer(text));
    let (opening, closing): (Vec<_>, Vec<_>) = ends.events().into_iter().partition(is_user_message);
    let events = [opening, events, closing].concat();
    ensure!(
        events.iter().any(is_user_message),
        "the run has no user message; give one with --user"
    );
    ensure!(events.iter().any(can_end), "the run has no answer; give one with --answer");

    let mut example = Example::from_events(&events)?;
    let before = events.iter().take_while(|event| !is_user_message(event));
    let after = events.iter().rev().take_while(|event| !can_end(event));
    let left_out = before.chain(after).filter(|event| event.tool_name().is_some()).count();
    if left_out > 0 {
        let message = format!(
            "calls before the first user message or after the last answer or action were left out: {left_out}"
        );
        terminal::report("warning", message);
    }
    if let Some(max_tokens) = args.max_tokens {
        example = shorten(&example, max_tokens, config)?;
    }
    terminal::report(
        "size",
        format_args!("{} tokens", size::of_examples(config, example.clone())?),
    );
    Ok(terminal::print_json(&example)?)
}

/// The chosen events, redacted before any cut could split a secret.
fn read_run(args: &Args) -> Result<Vec<Event>> {
    let (mut events, mut uses, mut runs) = (Vec::new(), 0, Scoreboard::default());
    Source::open(&args.file)?.read_events(|event| {
        if event.run_id() != args.run {
            return Ok(());
        }
        if starts_a_run(&runs, &event) {
            uses += 1;
            events.clear();
        }
        runs.add(&event);
        if args.events.as_ref().is_none_or(|range| range.contains(&event.id())) {
            events.push(event);
        }
        Ok(())
    })?;
    if uses > 1 {
        terminal::report(
            "warning",
            format_args!(
                "{uses} runs have this id, and this is the last; `log import --run-prefix` keeps imports apart"
            ),
        );
    }
    ensure!(uses > 0, "there is no run {:?} in {}", args.run, args.file.display());
    ensure!(!events.is_empty(), "the run has no event in that range");
    Ok(args.redact.apply_to(&events)?)
}

fn is_user_message(event: &Event) -> bool {
    matches!(event.kind(), EventKind::UserMessage(_))
}

fn can_end(event: &Event) -> bool {
    matches!(event.kind(), EventKind::Answer(_) | EventKind::ToolCall(_))
}
