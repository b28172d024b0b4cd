//! Which of the look-ups that other tools require the model has seen.

use std::collections::{HashSet, VecDeque};

use serde_json::Value;

use crate::{
    tool::Call,
    toolset::{Guards, Requirement},
};

const REMEMBERED: usize = 10_000;

/// A tool, and the name and value of each argument that a rule compares.
type Lookup = (String, Vec<(String, String)>);

#[derive(Debug, Default)]
pub(super) struct Lookups {
    /// The tools that have had a successful result.
    succeeded: HashSet<String>,
    /// Each look-up whose result the model has seen, or will see in its next request.
    all: HashSet<Lookup>,
    oldest_first: VecDeque<Lookup>,
    /// Those of them that came after its latest response.
    unseen: HashSet<Lookup>,
    /// How many calls of that response have not been checked, if the host has shown it whole.
    calls_to_come: usize,
}

impl Lookups {
    pub fn on_success(&mut self, guards: &Guards, tool: &str, arguments: &str) {
        for rule in guards.require.values().flatten().filter(|rule| rule.tool == tool) {
            self.succeeded.insert(tool.into());
            if let Some(lookup) = lookup_for(rule, arguments, |(_, theirs)| theirs)
                && self.all.insert(lookup.clone())
            {
                self.unseen.insert(lookup.clone());
                self.oldest_first.push_back(lookup);
            }
            if self.all.len() > REMEMBERED
                && let Some(oldest) = self.oldest_first.pop_front()
            {
                self.all.remove(&oldest);
                self.unseen.remove(&oldest);
            }
        }
    }

    pub fn on_response(&mut self, calls: usize) {
        self.unseen.clear();
        self.calls_to_come = calls;
    }

    /// Where the host shows only calls, a first one tells of a new response.
    pub fn on_call(&mut self, call: Call<'_>) {
        match self.calls_to_come.checked_sub(1) {
            Some(left) => self.calls_to_come = left,
            None if call.position == 0 => self.unseen.clear(),
            None => {}
        }
    }

    /// The rules that hold this call back.
    pub fn missing<'a>(&self, guards: &'a Guards, call: Call<'_>) -> Vec<&'a Requirement> {
        let is_seen = |lookup| self.all.contains(&lookup) && !self.unseen.contains(&lookup);
        let is_missing = |rule: &&Requirement| {
            !lookup_for(rule, call.arguments, |(own, _)| own).is_some_and(is_seen)
        };
        guards.required_by(call.name).iter().filter(is_missing).collect()
    }

    /// The tools to leave out of the next request.
    pub fn not_ready<'a>(&self, guards: &'a Guards) -> Vec<&'a str> {
        let waiting = guards.require.iter().filter(|(_, rules)| {
            guards.offer_when_ready && rules.iter().any(|rule| !self.succeeded.contains(&rule.tool))
        });
        waiting.map(|(tool, _)| tool.as_str()).collect()
    }
}

/// `side` picks the guarded tool's name for an argument, or the look-up's. A missing value agrees with none.
fn lookup_for<'a>(
    rule: &'a Requirement,
    arguments: &str,
    side: fn((&'a String, &'a String)) -> &'a String,
) -> Option<Lookup> {
    let arguments: Value =
        if rule.same.is_empty() { Value::Null } else { serde_json::from_str(arguments).ok()? };
    let value = |pair: (&'a String, &'a String)| {
        let value = arguments.get(side(pair)).filter(|value| !value.is_null())?;
        Some((pair.1.clone(), value.as_str().map_or_else(|| value.to_string(), str::to_owned)))
    };
    Some((rule.tool.clone(), rule.same.iter().map(value).collect::<Option<_>>()?))
}
