//! Picks examples from the solved runs of a log.

use std::{cmp::Reverse, collections::HashSet, path::Path};

use anyhow::{Result, ensure};
use reasoning_toolkit::{Config, Event, EventKind, Example};

use crate::{
    log::{Source, shorten},
    redact::RedactFlag,
    size,
    suite::{Task, normalized},
};

const MAX_PICKS: usize = 4;

pub struct Pick {
    pub run_id: String,
    pub task: String,
    pub example: Example,
    /// As it was before any redaction.
    first_message: String,
    has_thought: bool,
    tools: HashSet<String>,
    length: usize,
}

/// Tasks by their ids and first messages, as another suite's log may have other ids.
pub struct Known<'a> {
    ids: HashSet<&'a str>,
    messages: HashSet<String>,
}

impl<'a> Known<'a> {
    pub fn new(tasks: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let (ids, messages) = tasks.map(|(id, message)| (id, normalized(message))).unzip();
        Self { ids, messages }
    }

    pub fn has(&self, (id, message): (&str, &str)) -> bool {
        self.ids.contains(id) || self.messages.contains(&normalized(message))
    }
}

impl Pick {
    pub fn identity(&self) -> (&str, &str) {
        (&self.task, &self.first_message)
    }
}

/// The shortest runs that passed are mostly those with nothing to do. So this prefers runs with a
/// thought, from tasks that also fail, that show tools which the others do not.
pub fn from_log(
    log: &Path,
    held_out: &[&Task],
    max_tokens: usize,
    redact: &RedactFlag,
    config: &Config,
) -> Result<Vec<Pick>> {
    let (mut solved, hard_tasks) = read(log, redact)?;
    let held_out = Known::new(held_out.iter().map(|task| task.identity()));
    solved.retain(|run| !held_out.has(run.identity()));
    ensure!(
        !solved.is_empty(),
        "{} has no solved run, with its text, of a task that is not held out",
        log.display()
    );

    // The costliest form, so that the limit holds for every candidate.
    let config =
        config.clone().map_options(|options| options.analyze(true).few_shot_as_turns(true));
    let (mut picks, mut shown, mut left) = (Vec::<Pick>::new(), HashSet::new(), max_tokens);
    let mut is_sorted = false;
    while picks.len() < MAX_PICKS {
        let merit = |run: &Pick| {
            let new_tools = run.tools.difference(&shown).count();
            (
                run.has_thought,
                new_tools > 0,
                hard_tasks.contains(&run.task),
                new_tools,
                Reverse(run.length),
            )
        };
        if !std::mem::replace(&mut is_sorted, true) {
            solved.sort_by_cached_key(merit);
        }
        let Some(mut run) = solved.pop() else { break };
        // One long run must leave room for another. If it cannot, the next best gets its place.
        let Ok(example) = shorten(&run.example, left.min(max_tokens / 2), &config) else {
            continue;
        };
        left = left.saturating_sub(size::of_examples(&config, example.clone())?);
        run.example = example;
        shown.extend(run.tools.iter().cloned());
        solved.retain(|other| other.task != run.task);
        picks.push(run);
        is_sorted = false;
    }
    ensure!(
        !picks.is_empty(),
        "no solved run of {} fits in half of {max_tokens} tokens; raise --example-tokens",
        log.display()
    );
    Ok(picks)
}

/// The solved runs that make an example, and the tasks that some run failed.
fn read(log: &Path, redact: &RedactFlag) -> Result<(Vec<Pick>, HashSet<String>)> {
    let (mut solved, mut hard_tasks) = (Vec::new(), HashSet::new());
    Source::open(log)?.read_runs(|events| {
        let Some(outcome) = events.last().and_then(Event::outcome) else { return Ok(()) };
        if outcome.is_solved() {
            solved.extend(as_pick(&events, outcome.task(), redact));
        } else if outcome.score().is_some() {
            hard_tasks.insert(outcome.task().to_owned());
        }
        Ok(())
    })?;
    Ok((solved, hard_tasks))
}

fn as_pick(events: &[Event], task: &str, redact: &RedactFlag) -> Option<Pick> {
    let example = Example::from_events(&redact.apply_to(events).ok()?).ok()?;
    let calls = events.iter().filter(|event| matches!(event.kind(), EventKind::ToolCall(_)));
    Some(Pick {
        run_id: events.first()?.run_id().into(),
        task: task.into(),
        first_message: Example::from_events(events).ok()?.user_message().into(),
        has_thought: events.iter().any(|event| event.step().is_some()),
        tools: calls.filter_map(Event::tool_name).map(str::to_owned).collect(),
        length: serde_json::to_string(&example).ok()?.len(),
        example,
    })
}
