//! Which of the look-ups that other tools require the model has seen.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::{
    input::comparable_fields,
    tool::Call,
    toolset::{Arguments, Order, Rule},
};

const REMEMBERED: usize = 10_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Lookup {
    tool: String,
    /// Only those that a rule compares.
    arguments: Arguments,
}

/// A look-up that must come first, with the arguments in which it must agree.
pub(super) struct Missing {
    pub tool: String,
    pub same: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Lookups {
    oldest_first: VecDeque<Lookup>,
    /// How many of the newest came after the model's latest response.
    unseen: usize,
}

impl Lookups {
    pub fn on_success(&mut self, order: &Order, tool: &str, arguments: &str) {
        let rules: Vec<_> = order.rules().filter(|rule| rule.lookup == tool).collect();
        if rules.is_empty() {
            return;
        }
        let mut arguments = comparable_fields(arguments).unwrap_or_default();
        arguments.retain(|name, _| rules.iter().any(|rule| rule.compares(name)));
        let lookup = Lookup { tool: tool.into(), arguments };
        if !self.oldest_first.contains(&lookup) {
            self.oldest_first.push_back(lookup);
            self.unseen = self.unseen.saturating_add(1);
        }
        // The last look-up of its tool stays, or a tool that was offered would be held back again.
        if self.oldest_first.len() > REMEMBERED {
            let all = &self.oldest_first;
            let is_spare = |old: &usize| all.range(old + 1..).any(|new| new.tool == all[*old].tool);
            (0..all.len()).find(is_spare).and_then(|old| self.oldest_first.remove(old));
        }
    }

    /// Takes those of `other` that are new, as a rule that came later compares other arguments.
    pub fn add_all(&mut self, other: Self) {
        let new: Vec<_> = other
            .oldest_first
            .into_iter()
            .filter(|lookup| !self.oldest_first.contains(lookup))
            .collect();
        self.oldest_first.extend(new);
    }

    pub fn on_response(&mut self) {
        self.unseen = 0;
    }

    /// What holds this call back.
    pub fn missing(&self, order: &Order, call: Call<'_>) -> Vec<Missing> {
        let missing = |rule: &Rule| {
            let own = comparable_fields(call.arguments).unwrap_or_default();
            let seen = self.oldest_first.iter().rev().skip(self.unseen);
            let mut seen = seen.filter(|lookup| lookup.tool == rule.lookup).peekable();
            let none = Arguments::new();
            let latest = seen.peek().map_or(&none, |lookup| &lookup.arguments);
            let same = rule.differences(&own, latest).into_iter().map(str::to_owned).collect();
            seen.all(|lookup| !rule.differences(&own, &lookup.arguments).is_empty())
                .then(|| Missing { tool: rule.lookup.clone(), same })
        };
        order.required_by(call.name).iter().filter_map(missing).collect()
    }

    /// Each tool that needs a look-up which has never succeeded, with the first such look-up.
    pub fn not_ready<'a>(&self, order: &'a Order) -> Vec<(&'a str, &'a str)> {
        let is_lacking =
            |rule: &&Rule| self.oldest_first.iter().all(|done| done.tool != rule.lookup);
        let lacking = order.require.iter().filter_map(|(tool, rules)| {
            Some((tool.as_str(), rules.iter().find(is_lacking)?.lookup.as_str()))
        });
        lacking.collect()
    }
}
