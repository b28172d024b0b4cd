//! Which of the look-ups that other tools require the model has seen.

use std::collections::{BTreeMap, HashMap, VecDeque};

use serde::{Deserialize, Serialize};

use crate::{
    input::comparable_fields,
    tool::Call,
    toolset::{Arguments, Order, Rule},
};

const REMEMBERED: usize = 10_000;

/// A look-up that must come first, with the arguments in which it must agree.
pub(super) struct Missing {
    pub tool: String,
    pub same: Vec<String>,
    /// Whether the rule may be at fault, and not the model.
    pub needs_same: bool,
}

/// Look-ups are numbered as they come.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Saved", into = "Saved")]
pub(super) struct Lookups {
    by_tool: BTreeMap<String, OfTool>,
    next_number: usize,
    /// From this number on, they came after the model's latest response.
    first_unseen: usize,
}

/// One tool's look-ups, with only the arguments that a rule compares.
#[derive(Clone, Debug, Default)]
struct OfTool {
    oldest_first: VecDeque<(usize, Arguments)>,
    numbers: HashMap<Arguments, usize>,
}

impl Lookups {
    pub fn on_success(&mut self, order: &Order, tool: &str, arguments: &str) {
        let rules: Vec<_> = order.rules().filter(|rule| rule.lookup == tool).collect();
        if rules.is_empty() {
            return;
        }
        let mut arguments = comparable_fields(arguments).unwrap_or_default();
        arguments.retain(|name, _| rules.iter().any(|rule| rule.compares(name)));
        self.add(Lookup { tool: tool.into(), arguments });
    }

    fn add(&mut self, Lookup { tool, arguments }: Lookup) {
        let known = self.by_tool.entry(tool).or_default();
        if !known.numbers.contains_key(&arguments) {
            known.numbers.insert(arguments.clone(), self.next_number);
            known.oldest_first.push_back((self.next_number, arguments));
            self.next_number += 1;
        }
        if self.by_tool.values().map(|known| known.numbers.len()).sum::<usize>() > REMEMBERED {
            self.forget_oldest();
        }
    }

    /// The last look-up of a tool stays, or a tool that was offered would be held back again.
    fn forget_oldest(&mut self) {
        let with_spare = self.by_tool.values_mut().filter(|known| known.numbers.len() > 1);
        if let Some(known) = with_spare.min_by_key(|known| known.oldest_first[0].0)
            && let Some((_, arguments)) = known.oldest_first.pop_front()
        {
            known.numbers.remove(&arguments);
        }
    }

    /// Takes those of `other` that are new, as a rule that came later compares other arguments.
    pub fn add_all(&mut self, other: Self) {
        let has_seen_all = self.first_unseen == self.next_number;
        Saved::from(other).oldest_first.into_iter().for_each(|lookup| self.add(lookup));
        if has_seen_all {
            self.on_response();
        }
    }

    pub fn on_response(&mut self) {
        self.first_unseen = self.next_number;
    }

    /// What holds this call back.
    pub fn missing(&self, order: &Order, call: Call<'_>) -> Vec<Missing> {
        let missing = |rule: &Rule| {
            let own = comparable_fields(call.arguments).unwrap_or_default();
            let fits = |lookup: &Arguments| rule.differences(&own, lookup).is_empty();
            // The likeliest look-up saves a search, unless it has further arguments.
            let likeliest = self.find_seen(&rule.lookup, &rule.lookup_for(&own));
            if likeliest.into_iter().chain(self.seen(&rule.lookup)).any(fits) {
                return None;
            }
            let none = Arguments::new();
            let latest = self.seen(&rule.lookup).next().unwrap_or(&none);
            Some(Missing {
                tool: rule.lookup.clone(),
                same: rule.differences(&own, latest).into_iter().map(str::to_owned).collect(),
                needs_same: rule.needs_same(&own, latest),
            })
        };
        order.required_by(call.name).iter().filter_map(missing).collect()
    }

    fn find_seen(&self, tool: &str, arguments: &Arguments) -> Option<&Arguments> {
        let (found, number) = self.by_tool.get(tool)?.numbers.get_key_value(arguments)?;
        (*number < self.first_unseen).then_some(found)
    }

    /// The newest come first.
    fn seen(&self, tool: &str) -> impl Iterator<Item = &Arguments> {
        let seen =
            self.by_tool.get(tool).into_iter().flat_map(|OfTool { oldest_first, .. }| {
                let count = oldest_first.partition_point(|(number, _)| *number < self.first_unseen);
                oldest_first.range(..count).rev()
            });
        seen.map(|(_, arguments)| arguments)
    }

    /// Each tool that needs a look-up which has never succeeded, with the first such look-up.
    pub fn not_ready<'a>(&self, order: &'a Order) -> Vec<(&'a str, &'a str)> {
        let is_lacking = |rule: &&Rule| !self.by_tool.contains_key(&rule.lookup);
        let lacking = order.require.iter().filter_map(|(tool, rules)| {
            Some((tool.as_str(), rules.iter().find(is_lacking)?.lookup.as_str()))
        });
        lacking.collect()
    }
}

/// The form in a saved conversation.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Saved {
    oldest_first: Vec<Lookup>,
    /// How many of the newest came after the model's latest response.
    unseen: usize,
}

#[derive(Serialize, Deserialize)]
struct Lookup {
    tool: String,
    arguments: Arguments,
}

impl From<Saved> for Lookups {
    fn from(Saved { oldest_first, unseen }: Saved) -> Self {
        let mut lookups = Self::default();
        oldest_first.into_iter().for_each(|lookup| lookups.add(lookup));
        Self { first_unseen: lookups.next_number.saturating_sub(unseen), ..lookups }
    }
}

impl From<Lookups> for Saved {
    fn from(Lookups { by_tool, first_unseen, .. }: Lookups) -> Self {
        let mut by_number = BTreeMap::new();
        for (tool, known) in by_tool {
            for (number, arguments) in known.oldest_first {
                by_number.insert(number, Lookup { tool: tool.clone(), arguments });
            }
        }
        let unseen = by_number.range(first_unseen..).count();
        Self { oldest_first: by_number.into_values().collect(), unseen }
    }
}
