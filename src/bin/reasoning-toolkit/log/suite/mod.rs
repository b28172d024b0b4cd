//! `log suite`: recorded runs as a suite, for the user to review.

mod draft;
mod exchange;
mod history;

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::{Context, Result, ensure};

use self::{draft::Draft, exchange::Exchange};
use super::source::Source;
use crate::{redact::RedactFlag, terminal};

/// What `eval` reads.
const MAX_SUITE_BYTES: usize = 4 << 20;
const MAX_LISTED_LETTERS: usize = 70;

#[derive(clap::Args)]
pub struct Args {
    /// The log
    file: PathBuf,
    /// Make one task of this run, which went wrong
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// The user's message after which it went wrong, counted from 1; can be repeated
    #[arg(long, value_name = "N", requires = "run")]
    message: Vec<usize>,
    #[command(flatten)]
    redact: RedactFlag,
}

pub fn main(args: &Args) -> Result<()> {
    let (draft, review) = match &args.run {
        Some(id) => (
            of_bad_run(args, id)?,
            "keep under `never` only the calls and arguments that were wrong",
        ),
        None => (of_good_runs(args)?, "drop the look-ups that a task does not need"),
    };
    let text = draft.into_text();
    ensure!(
        text.len() < MAX_SUITE_BYTES,
        "the suite would be over 4 MiB; give it a part of the log"
    );
    terminal::report(
        "to do",
        format_args!("add `system`, paste your own definitions over `tools`, and {review}"),
    );
    Ok(terminal::print(&text)?)
}

fn of_good_runs(args: &Args) -> Result<Draft> {
    let (mut draft, mut skipped) = (Draft::default(), BTreeMap::<_, usize>::new());
    Source::open(&args.file)?.read_runs(|events| {
        if let Err(reason) = draft.add_good_run(&args.redact.apply_to(&events)?) {
            *skipped.entry(reason).or_default() += 1;
        }
        Ok(())
    })?;
    for (reason, count) in &skipped {
        terminal::report("skipped", format_args!("runs that {reason}: {count}"));
    }
    ensure!(
        draft.has_tasks(),
        "no run of {} makes a task; --run makes one of a run that went wrong",
        args.file.display()
    );
    ensure!(draft.has_tools(), "no run calls a tool, so there is nothing to expect");
    Ok(draft)
}

fn of_bad_run(args: &Args, id: &str) -> Result<Draft> {
    let (mut run, mut uses) = (None, 0);
    Source::open(&args.file)?.read_runs(|events| {
        if events.iter().any(|event| event.run_id() == id && event.outcome().is_none()) {
            (run, uses) = (Some(events), uses + 1);
        }
        Ok(())
    })?;
    let run = run.with_context(|| {
        format!("there is no run {id:?} with messages in {}", args.file.display())
    })?;
    if uses > 1 {
        terminal::report("warning", format_args!("{uses} runs have this id, and this is the last"));
    }
    let events = args.redact.apply_to(&run)?;
    let exchanges = Exchange::all_in(&events)
        .context("the run lacks the text of a user's message, or the model's reply to it")?;
    let wrong = chosen_messages(&args.message, &exchanges)?;
    for position in wrong.iter().filter(|&&position| exchanges[position].actions().is_empty()) {
        terminal::report(
            "to do",
            format_args!(
                "no action followed message {}, so write its `expect` yourself",
                position + 1
            ),
        );
    }
    Ok(Draft::of_bad_run(&events, &exchanges, &wrong))
}

/// Their positions, in order, and at least one. If the choice is not clear, this lists the messages.
fn chosen_messages(numbers: &[usize], exchanges: &[Exchange<'_>]) -> Result<Vec<usize>> {
    let mut numbers =
        if numbers.is_empty() && exchanges.len() == 1 { vec![1] } else { numbers.to_vec() };
    numbers.sort_unstable();
    numbers.dedup();
    let count = exchanges.len();
    let is_clear = !numbers.is_empty() && numbers.iter().all(|number| (1..=count).contains(number));
    if !is_clear {
        for (number, exchange) in (1..).zip(exchanges) {
            let start: String = exchange.say.chars().take(MAX_LISTED_LETTERS).collect();
            terminal::report(&format!("message {number}"), terminal::visible_line(&start));
        }
    }
    ensure!(is_clear, "say after which message it went wrong, with a --message from 1 to {count}");
    Ok(numbers.iter().map(|number| number - 1).collect())
}
