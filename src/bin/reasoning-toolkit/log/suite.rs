//! `log suite`: recorded runs as a suite, for the user to review.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashSet},
    path::PathBuf,
};

use anyhow::{Result, ensure};
use reasoning_toolkit::{Event, EventKind, ToolCall};
use serde_json::{Map, Value, json};

use super::source::Source;
use crate::{redact::RedactFlag, terminal};

/// What `eval` reads.
const MAX_SUITE_BYTES: usize = 4 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// The log
    file: PathBuf,
    #[command(flatten)]
    redact: RedactFlag,
}

type Arguments = Map<String, Value>;

#[derive(Default)]
struct Draft {
    tasks: Vec<Value>,
    ids: HashSet<String>,
    /// The types that each argument of each tool was seen with.
    tools: BTreeMap<String, BTreeMap<String, BTreeSet<&'static str>>>,
    skipped: BTreeMap<&'static str, usize>,
}

pub fn main(args: &Args) -> Result<()> {
    let mut draft = Draft::default();
    Source::open(&args.file)?.read_runs(|events| {
        if let Err(reason) = draft.add(&args.redact.apply_to(&events)?) {
            *draft.skipped.entry(reason).or_default() += 1;
        }
        Ok(())
    })?;
    for (reason, count) in &draft.skipped {
        terminal::report("skipped", format_args!("runs that {reason}: {count}"));
    }
    ensure!(!draft.tasks.is_empty(), "no run of {} makes a task", args.file.display());
    ensure!(!draft.tools.is_empty(), "no run calls a tool, so there is nothing to expect");
    let text = draft.into_text();
    ensure!(
        text.len() < MAX_SUITE_BYTES,
        "the suite would be over 4 MiB; give it a part of the log"
    );
    terminal::report(
        "to do",
        "add `system`, paste your own definitions over `tools`, and drop the look-ups that a task does not need",
    );
    Ok(terminal::print(&text)?)
}

impl Draft {
    fn add(&mut self, events: &[Event]) -> Result<(), &'static str> {
        let outcome = events.iter().rev().find_map(Event::outcome);
        let was_stuck = events.iter().any(|event| matches!(event.kind(), EventKind::Signal(_)));
        if outcome.map_or(was_stuck, |outcome| !outcome.is_solved()) {
            return Err("failed");
        }
        // A solved run may end in a call. Without a score, that call may not have been its last.
        if outcome.is_none() && is_cut_off(events) {
            return Err("were cut off before an answer");
        }
        let user = user_messages(events);
        if user.is_empty() || user.iter().any(|text| text.trim().is_empty()) {
            return Err("lack the text of an exchange");
        }
        // Trials of one task would pass for so many tasks, and make the intervals too narrow.
        let id = outcome.map_or(events[0].run_id(), |outcome| outcome.task());
        if !self.ids.insert(id.into()) {
            return Err("repeat a task");
        }
        let mut calls: Vec<_> = events.iter().filter_map(made_call).collect();
        for (tool, arguments, call) in &calls {
            let known = self.tools.entry((*tool).into()).or_default();
            for (name, value) in arguments {
                known
                    .entry(name.clone())
                    .or_default()
                    .extend((!call.is_error()).then(|| type_of(value)));
            }
        }
        let expected = calls.iter().filter(|(.., call)| !call.is_error());
        let expected: Value = expected
            .map(|(tool, arguments, _)| json!({ "tool": tool, "arguments": arguments }))
            .collect();

        // The first result that matches counts, so the most exact ones go first.
        calls.sort_by_key(|(_, arguments, call)| (call.is_error(), Reverse(arguments.len())));
        let mut seen = HashSet::new();
        calls.retain(|(tool, arguments, _)| seen.insert((*tool, arguments.clone())));
        let results = calls.iter().map(|(tool, arguments, call)| {
            let key = if call.is_error() { "error" } else { "result" };
            json!({ "tool": tool, "arguments": arguments, key: call.result() })
        });
        self.tasks.push(json!({
            "id": id,
            "user": user,
            "results": results.collect::<Value>(),
            "expect": { "calls": expected },
        }));
        Ok(())
    }

    fn into_text(mut self) -> String {
        // A run that called nothing shows that nothing was to be called.
        for task in self.tasks.iter_mut().filter(|task| task["expect"]["calls"] == json!([])) {
            task["expect"] = json!({ "never": self.tools.keys().collect::<Vec<_>>() });
        }
        let tools = self.tools.iter().map(|(name, arguments)| {
            let properties = arguments.iter().map(|(name, types)| {
                let only = types.first().filter(|_| types.len() == 1);
                (name.clone(), only.map_or(json!({}), |kind| json!({ "type": kind })))
            });
            let parameters =
                json!({ "type": "object", "properties": properties.collect::<Value>() });
            json!({ "name": name, "description": name, "parameters": parameters })
        });
        format!("{:#}", json!({ "tools": tools.collect::<Value>(), "tasks": self.tasks }))
    }
}

/// Whether the model was still at work when the run ended, or when the user spoke again.
fn is_cut_off(events: &[Event]) -> bool {
    let (mut is_at_work, mut is_asked) = (false, false);
    for event in events {
        match event.kind() {
            EventKind::UserMessage(_) if is_at_work => return true,
            EventKind::UserMessage(_) => is_asked = true,
            EventKind::Answer(_) => (is_at_work, is_asked) = (false, false),
            EventKind::Step(_)
            | EventKind::ToolCall(_)
            | EventKind::Refusal(_)
            | EventKind::Waiting(_) => is_at_work = true,
            _ => {}
        }
    }
    is_at_work || is_asked
}

/// Those that the model went on from. Messages in a row make one, as a suite expects a reply to each.
fn user_messages(events: &[Event]) -> Vec<String> {
    let (mut messages, mut waiting) = (Vec::new(), Vec::new());
    for event in events {
        match event.kind() {
            EventKind::UserMessage(text) => waiting.push(text.as_str()),
            EventKind::Answer(_) | EventKind::ToolCall(_) if !waiting.is_empty() => {
                messages.push(std::mem::take(&mut waiting).join("\n"));
            }
            _ => {}
        }
    }
    messages
}

fn made_call(event: &Event) -> Option<(&str, Arguments, &ToolCall)> {
    let EventKind::ToolCall(call) = event.kind() else { return None };
    let text = Some(call.arguments()).filter(|text| !text.trim().is_empty());
    Some((event.tool_name()?, serde_json::from_str(text.unwrap_or("{}")).ok()?, call))
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
