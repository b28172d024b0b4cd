//! The tasks and tools of a drafted suite.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashSet},
};

use reasoning_toolkit::{Event, EventKind};
use serde_json::{Value, json};

use super::{
    exchange::{Exchange, is_cut_off, made_call},
    history,
};
use reasoning_toolkit::internal::is_named_as_lookup;

/// The types that each argument of each tool was seen with.
type Tools = BTreeMap<String, BTreeMap<String, BTreeSet<&'static str>>>;

#[derive(Default)]
pub struct Draft {
    tasks: Vec<Task>,
    ids: HashSet<String>,
    tools: Tools,
}

struct Task {
    id: String,
    history: Vec<Value>,
    user: Vec<(String, Reply)>,
    results: Value,
}

/// What the model did after a message.
enum Reply {
    /// The calls that succeeded, and the tools that it tried.
    Good {
        calls: Vec<Value>,
        tried: HashSet<String>,
    },
    Bad {
        actions: Vec<Value>,
    },
}

impl Draft {
    /// The error says why the run is skipped.
    pub fn add_good_run(&mut self, events: &[Event]) -> Result<(), &'static str> {
        let outcome = events.iter().rev().find_map(Event::outcome);
        let was_stuck = events.iter().any(|event| matches!(event.kind(), EventKind::Signal(_)));
        if outcome.map_or(was_stuck, |outcome| !outcome.is_solved()) {
            return Err("failed");
        }
        // A solved run may end in a call. Without a score, that call may not have been its last.
        if outcome.is_none() && is_cut_off(events) {
            return Err("were cut off before an answer");
        }
        let exchanges = Exchange::all_in(events).ok_or("lack the text of an exchange")?;
        // Trials of one task would pass for so many tasks, and make the intervals too narrow.
        let id = outcome.map_or(events[0].run_id(), |outcome| outcome.task());
        if !self.ids.insert(id.into()) {
            return Err("repeat a task");
        }
        self.learn_tools(events);
        let user = exchanges.iter().enumerate().map(|(position, one)| {
            // Calls before the first message count as its own.
            let start = if position == 0 { 0 } else { one.start };
            (one.say.clone(), Reply::good(&events[start..one.start + one.events.len()]))
        });
        let (user, results) = (user.collect(), results(events));
        self.tasks.push(Task { id: id.into(), history: Vec::new(), user, results });
        Ok(())
    }

    /// One task, from the first to the last of the `wrong` exchanges. It takes at least one.
    pub fn of_bad_run(events: &[Event], exchanges: &[Exchange<'_>], wrong: &[usize]) -> Self {
        let (first, last) = (wrong[0], wrong[wrong.len() - 1]);
        let user = (first..=last).map(|position| {
            let one = &exchanges[position];
            let is_bad = wrong.contains(&position);
            let reply = if is_bad {
                Reply::Bad { actions: one.actions() }
            } else {
                Reply::good(one.events)
            };
            (one.say.clone(), reply)
        });
        let before = &events[..exchanges[first].start];
        let during = exchanges[first..=last].iter().flat_map(|one| one.events);
        let task = Task {
            id: format!("{}, message {}", events[0].run_id(), first + 1),
            history: history::messages(before),
            user: user.collect(),
            // A model may look something up again, and then gets the newest result.
            results: results(during.chain(before.iter().rev())),
        };
        let mut draft = Self { tasks: vec![task], ..Self::default() };
        draft.learn_tools(events);
        draft
    }

    pub fn has_tasks(&self) -> bool {
        !self.tasks.is_empty()
    }

    pub fn has_tools(&self) -> bool {
        !self.tools.is_empty()
    }

    fn learn_tools(&mut self, events: &[Event]) {
        for event in events {
            if let (EventKind::Waiting(_) | EventKind::ToolCall(_), Some(tool)) =
                (event.kind(), event.tool_name())
            {
                self.tools.entry(tool.into()).or_default();
            }
        }
        for (tool, arguments, call) in events.iter().filter_map(made_call) {
            let known = self.tools.entry(tool.into()).or_default();
            for (name, value) in arguments {
                known.entry(name).or_default().extend((!call.is_error()).then(|| type_of(&value)));
            }
        }
    }

    pub fn into_text(self) -> String {
        let tools = self.tools.iter().map(|(name, arguments)| {
            let properties = arguments.iter().map(|(name, types)| {
                let only = types.first().filter(|_| types.len() == 1);
                (name.clone(), only.map_or(json!({}), |kind| json!({ "type": kind })))
            });
            let parameters =
                json!({ "type": "object", "properties": properties.collect::<Value>() });
            json!({ "name": name, "description": name, "parameters": parameters })
        });
        let tasks: Value = self.tasks.iter().map(|task| task.to_json(&self.tools)).collect();
        format!("{:#}", json!({ "tools": tools.collect::<Value>(), "tasks": tasks }))
    }
}

impl Task {
    fn to_json(&self, tools: &Tools) -> Value {
        let mut task = json!({ "id": self.id });
        if !self.history.is_empty() {
            task["history"] = json!(self.history);
        }
        task["user"] = self.user.iter().map(|(say, _)| say.as_str()).collect();
        task["results"] = self.results.clone();
        let is_idle = |(_, reply): &(_, Reply)| matches!(reply, Reply::Good { calls, .. } if calls.is_empty());
        match &self.user[..] {
            // A run that called nothing shows that nothing was to be called.
            all if all.iter().all(is_idle) => {
                task["expect"] = json!({ "never": tools.keys().collect::<Vec<_>>() });
            }
            [(_, Reply::Good { calls, .. })] => task["expect"] = json!({ "calls": calls }),
            [(_, Reply::Bad { actions })] => task["expect"] = json!({ "never": actions }),
            several => {
                task["user"] =
                    several.iter().map(|(say, reply)| reply.to_item(say, tools)).collect();
            }
        }
        task
    }
}

impl Reply {
    fn good(events: &[Event]) -> Self {
        let made = || events.iter().filter_map(made_call);
        let calls = made()
            .filter(|(.., call)| !call.is_error())
            .map(|(tool, arguments, _)| json!({ "tool": tool, "arguments": arguments }));
        Self::Good { calls: calls.collect(), tried: made().map(|(tool, ..)| tool.into()).collect() }
    }

    /// An item of `user`. It forbids the actions that were not taken then, so that none comes too soon.
    fn to_item(&self, say: &str, tools: &Tools) -> Value {
        let (calls, never) = match self {
            Self::Good { calls, tried } => {
                let untaken =
                    tools.keys().filter(|tool| !is_named_as_lookup(tool) && !tried.contains(*tool));
                (calls.clone(), untaken.map(|tool| json!(tool)).collect())
            }
            Self::Bad { actions } => (Vec::new(), actions.clone()),
        };
        let keys = [("calls", calls), ("never", never)];
        let expect: Value = keys.into_iter().filter(|(_, list)| !list.is_empty()).collect();
        if expect == json!({}) { json!(say) } else { json!({ "say": say, "expect": expect }) }
    }
}

fn results<'a>(events: impl IntoIterator<Item = &'a Event>) -> Value {
    let mut calls: Vec<_> = events.into_iter().filter_map(made_call).collect();
    // The first result that matches counts, so the most exact ones go first.
    calls.sort_by_key(|(_, arguments, call)| (call.is_error(), Reverse(arguments.len())));
    let mut seen = HashSet::new();
    calls.retain(|(tool, arguments, _)| seen.insert((*tool, arguments.clone())));
    let results = calls.iter().map(|(tool, arguments, call)| {
        let key = if call.is_error() { "error" } else { "result" };
        json!({ "tool": tool, "arguments": arguments, key: call.result() })
    });
    results.collect()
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
