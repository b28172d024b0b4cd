//! The rules of order, fitted to the tools. They are safety, and so stand apart from the loop guards.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Guards, Requirement, requirement::Pairs};

/// A call's arguments, each in a form that can be compared.
pub(crate) type Arguments = BTreeMap<String, String>;

#[derive(Clone, Default)]
pub(crate) struct Order {
    pub checkpoint: Vec<String>,
    pub is_strict: bool,
    pub require: BTreeMap<String, Vec<Rule>>,
    pub offers_when_ready: bool,
}

/// A look-up that must come first.
#[derive(Clone)]
pub(crate) struct Rule {
    pub lookup: String,
    same: Same,
}

#[derive(Clone)]
enum Same {
    Pairs(Pairs),
    /// One of the tools has no schema here, so these are compared where both calls have them.
    Among(BTreeSet<String>),
    /// Neither has, so all are.
    Shared,
}

impl Order {
    /// `schema_of` gives a tool's schema, unless the toolset knows only its name.
    pub fn new(guards: &Guards, schema_of: impl Fn(&str) -> Option<Value>) -> Self {
        let required = |tool: &str| -> Option<BTreeSet<String>> {
            Some(serde_json::from_value(schema_of(tool)?["required"].take()).unwrap_or_default())
        };
        let rule = |guarded: &str, Requirement { tool, same }: Requirement| {
            let same = match (same, required(guarded), required(&tool)) {
                (Some(pairs), ..) => Same::Pairs(pairs),
                (None, Some(own), Some(theirs)) => Same::Pairs(
                    own.intersection(&theirs).map(|name| (name.clone(), name.clone())).collect(),
                ),
                (None, own, theirs) => own.or(theirs).map_or(Same::Shared, Same::Among),
            };
            Rule { lookup: tool, same }
        };
        let require = guards.require.iter().map(|(guarded, lookups)| {
            (guarded.clone(), lookups.iter().map(|lookup| rule(guarded, lookup.clone())).collect())
        });
        Self {
            checkpoint: guards.checkpoint.clone(),
            is_strict: guards.strict_checkpoint,
            require: require.collect(),
            offers_when_ready: guards.offer_when_ready,
        }
    }

    pub fn required_by(&self, tool: &str) -> &[Rule] {
        self.require.get(tool).map_or(&[], Vec::as_slice)
    }

    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.require.values().flatten()
    }

    pub fn has_checkpoint(&self, tool: &str) -> bool {
        self.checkpoint.iter().any(|guarded| guarded == tool)
    }

    /// Every tool that a rule names.
    #[cfg(feature = "mcp")]
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let lookups = self.rules().map(|rule| &rule.lookup);
        self.checkpoint.iter().chain(self.require.keys()).chain(lookups).map(String::as_str)
    }
}

impl Rule {
    /// Whether this argument of the look-up's can matter.
    pub fn compares(&self, argument: &str) -> bool {
        match &self.same {
            Same::Pairs(pairs) => pairs.values().any(|theirs| theirs == argument),
            Same::Among(names) => names.contains(argument),
            Same::Shared => true,
        }
    }

    /// The look-up's arguments that differ from the guarded call's `own`.
    pub fn differences<'a>(&'a self, own: &Arguments, lookup: &'a Arguments) -> Vec<&'a str> {
        match &self.same {
            // A missing value agrees with none.
            Same::Pairs(pairs) => pairs
                .iter()
                .filter(|(name, theirs)| {
                    own.get(*name).is_none_or(|value| lookup.get(*theirs) != Some(value))
                })
                .map(|(_, theirs)| theirs.as_str())
                .collect(),
            Same::Among(_) | Same::Shared => lookup
                .iter()
                .filter(|(name, value)| {
                    self.compares(name) && own.get(*name).is_some_and(|own| own != *value)
                })
                .map(|(name, _)| name.as_str())
                .collect(),
        }
    }
}
