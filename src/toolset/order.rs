//! The rules of order, fitted to the tools. They are safety, and so stand apart from the loop guards.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Guards, Requirement,
    requirement::Pairs,
    signature::{Names, Signature},
};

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
    /// The rule names no arguments, so those of one name must agree.
    Shared(Shared),
}

#[derive(Clone)]
struct Shared {
    /// The look-up's arguments that the guarded tool can have too. `None` if it lists none.
    names: Option<Names>,
    /// Those that the guarded tool requires. A look-up without them was for something else.
    keys: Names,
    /// Whether the look-up is known to need no arguments, so that the calls need share none.
    is_general: bool,
    /// Whether both tools' arguments were known when the toolset was built.
    is_checked: bool,
}

impl Order {
    /// `signature_of` gives a tool's arguments, if the toolset knows them.
    pub(super) fn new(guards: &Guards, signature_of: impl Fn(&str) -> Option<Signature>) -> Self {
        let rule = |guarded: &str, Requirement { tool, same }: Requirement| {
            let shared = || Same::Shared(Shared::new(signature_of(guarded), signature_of(&tool)));
            Rule { same: same.map_or_else(shared, Same::Pairs), lookup: tool }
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
}

impl Rule {
    /// Whether this argument of the look-up's can matter.
    pub fn compares(&self, argument: &str) -> bool {
        match &self.same {
            Same::Pairs(pairs) => pairs.values().any(|theirs| theirs == argument),
            Same::Shared(shared) => shared.names.as_ref().is_none_or(|all| all.contains(argument)),
        }
    }

    /// The arguments of a look-up for just what the guarded call's `own` are about.
    pub fn lookup_for(&self, own: &Arguments) -> Arguments {
        match &self.same {
            Same::Pairs(pairs) => pairs
                .iter()
                .filter_map(|(name, theirs)| Some((theirs.clone(), own.get(name)?.clone())))
                .collect(),
            Same::Shared(_) => {
                own.clone().into_iter().filter(|(name, _)| self.compares(name)).collect()
            }
        }
    }

    /// Whether these calls show what the build could not: that the tools share no argument.
    pub fn needs_same(&self, own: &Arguments, lookup: &Arguments) -> bool {
        matches!(self.same, Same::Shared(Shared { is_checked: false, is_general: false, .. }))
            && !lookup.is_empty()
            && lookup.keys().all(|name| !own.contains_key(name))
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
            Same::Shared(shared) => {
                let given = || lookup.keys().filter(|name| self.compares(name));
                let listed = shared.names.iter().flatten();
                let mut compared: BTreeSet<_> =
                    given().filter(|name| own.contains_key(*name)).chain(&shared.keys).collect();
                // Calls with nothing in common are not known to be about the same thing.
                if compared.is_empty() && !shared.is_general {
                    compared =
                        given().chain(listed.filter(|name| own.contains_key(*name))).collect();
                }
                let differs = |name: &&String| {
                    own.get(*name).is_none_or(|own| lookup.get(*name) != Some(own))
                };
                compared.into_iter().filter(differs).map(String::as_str).collect()
            }
        }
    }
}

impl Shared {
    fn new(guarded: Option<Signature>, lookup: Option<Signature>) -> Self {
        let is_checked = guarded.is_some() && lookup.is_some();
        let is_general = lookup.as_ref().is_some_and(|lookup| lookup.names.is_empty());
        let listed = lookup.filter(|_| !is_general).map(|lookup| lookup.names);
        let (names, keys) = match (listed, guarded) {
            (Some(listed), Some(own)) => (Some(&listed & &own.names), &listed & &own.required),
            (listed, _) => (listed, Names::new()),
        };
        Self { names, keys, is_general, is_checked }
    }
}
