//! The order of calls that a suite's expectations imply.

use std::collections::{BTreeMap, BTreeSet};

use reasoning_toolkit::{Guards, Requirement};

use crate::{
    eval::SuiteTools,
    suite::{Expect, Task},
};

type Names<'a> = BTreeSet<&'a str>;

/// For each tool, the look-ups that come straight before it.
pub struct Order<'a>(BTreeMap<&'a str, BTreeMap<&'a str, Requirement>>);

impl<'a> Order<'a> {
    /// A tool requires the look-ups that come before it in every task that expects it. One that is
    /// only ever forbidden requires the same as those tasks' last calls.
    pub fn of(tasks: &[&'a Task], tools: &SuiteTools) -> Option<Self> {
        let (mut expected, mut forbidden) = (BTreeMap::new(), BTreeMap::new());
        // A task's own `expect` says nothing of when its calls come among those of its messages.
        let sequences = tasks.iter().flat_map(|task| {
            let messages = task.user.as_slice().iter();
            [messages.filter_map(|message| message.expect.as_ref()).collect(), vec![&task.expect]]
        });
        for sequence in sequences {
            let (mut earlier, mut before_last) = (Names::new(), Names::new());
            for Expect { calls, any_order, .. } in &sequence {
                let at_start = earlier.clone();
                for call in calls {
                    if *any_order {
                        earlier.clone_from(&at_start);
                    }
                    earlier.extend(call.after().iter().map(String::as_str));
                    // To require an action would make the model take it, or go without the tool.
                    before_last =
                        earlier.iter().copied().filter(|tool| !tools.actions.has(tool)).collect();
                    if earlier.insert(&call.tool) {
                        narrow(&mut expected, &call.tool, &before_last);
                    }
                }
                earlier.extend(calls.iter().map(|call| call.tool.as_str()));
            }
            for call in sequence.iter().flat_map(|expect| &expect.never) {
                narrow(&mut forbidden, &call.tool, &before_last);
            }
        }
        let lookups: Names<'_> = expected.values().flatten().copied().collect();
        forbidden.retain(|tool, _| !lookups.contains(tool));
        forbidden.extend(expected);
        let all = forbidden;

        let is_implied = |lookup: &str, among: &Names<'_>| {
            among.iter().filter_map(|other| all.get(other)).any(|theirs| theirs.contains(lookup))
        };
        let direct = all.iter().map(|(tool, lookups)| {
            (
                *tool,
                lookups
                    .iter()
                    .copied()
                    .filter(|lookup| !is_implied(lookup, lookups))
                    .map(|lookup| (lookup, requirement(tool, lookup, tasks, tools)))
                    .collect::<BTreeMap<_, _>>(),
            )
        });
        let rules: BTreeMap<_, _> = direct.filter(|(_, lookups)| !lookups.is_empty()).collect();
        (!rules.is_empty()).then_some(Self(rules))
    }

    pub fn add_to(&self, guards: Guards) -> Guards {
        self.0.iter().fold(guards, |guards, (tool, lookups)| {
            guards.require(*tool, lookups.values().cloned())
        })
    }

    /// Those straight before an action. A thought between two look-ups can invent the second one's result.
    pub fn last_lookups(&self) -> Names<'a> {
        let lookups: Names<'_> = self.0.values().flat_map(BTreeMap::keys).copied().collect();
        self.0
            .iter()
            .filter(|(tool, _)| !lookups.contains(*tool))
            .flat_map(|(_, lookups)| lookups.keys())
            .copied()
            .collect()
    }
}

/// Where the two share no argument's name, those must agree that do so in the `tasks`.
fn requirement(tool: &str, lookup: &str, tasks: &[&Task], tools: &SuiteTools) -> Requirement {
    if !tools.need_same(tool, lookup) {
        return lookup.into();
    }
    let mut agreeing = BTreeMap::new();
    for task in tasks {
        let calls = task.expected_calls().filter(|call| call.tool == tool);
        for (own, value) in calls.flat_map(|call| &call.arguments) {
            let theirs = task.arguments_for(lookup).flatten().filter(|(_, other)| *other == value);
            narrow(&mut agreeing, own, &theirs.map(|(name, _)| name.as_str()).collect());
        }
    }
    let pairs = agreeing.into_iter().filter_map(|(own, theirs)| {
        let theirs = theirs.into_iter().find(|name| tools.always_takes(lookup, name))?;
        tools.always_takes(tool, own).then_some((own, theirs))
    });
    let any = Requirement::new(lookup).with_any_arguments();
    pairs.fold(any, |requirement, (own, theirs)| requirement.same_as(own, theirs))
}

/// Keeps under `key` the names that have come with it every time.
fn narrow<'a>(all: &mut BTreeMap<&'a str, Names<'a>>, key: &'a str, names: &Names<'a>) {
    all.entry(key).or_insert_with(|| names.clone()).retain(|name| names.contains(name));
}
